// Package a64 assembles the few AArch64 instructions that the translator uses. It knows nothing
// of the guest. Encodings follow chapter C4 of Arm's manual for the A profile (DDI 0487).
package a64

import (
	"encoding/binary"

	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
)

// A Reg is a general register, or a vector register where an instruction takes one.
type Reg uint8

// The registers with names of their own.
const (
	LR Reg = 30

	// ZR reads as zero. As a base, and in arithmetic with an immediate, its number means the stack pointer.
	ZR Reg = 31
)

// A Width says whether an instruction works on 32 or on 64 bits. It is that bit of the encoding.
type Width uint32

// The widths, by the letters of their registers.
const (
	W Width = 0
	X Width = 1 << 31
)

// Bits returns the number of bits.
func (w Width) Bits() uint8 { return 32 << (w >> 31) }

// A Cond is a condition on the flags. The numbers are those of Thumb.
type Cond uint8

// The conditions, in the order of their encoding.
const (
	EQ Cond = iota
	NE
	HS
	LO
	MI
	PL
	VS
	VC
	HI
	LS
	GE
	LT
	GT
	LE
)

// Not returns the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }

// An Asm assembles one run of code.
type Asm struct {
	label.Table

	// FlagWrites counts the instructions so far that change the flags, and the
	// labels, at which the flags may come from elsewhere.
	FlagWrites int

	// Written gains bit n when register n is changed. A label or a call sets every bit.
	Written uint32

	origin int32
	code   []byte

	// The branches whose targets are not filled in yet. The short ones are conditional.
	long, short []fixup
}

// A fixup is a branch to a label from an offset in the buffer.
type fixup struct {
	at    int32
	label label.Label
}

// Begin starts new code, which will lie at origin in its buffer.
func (a *Asm) Begin(origin int32) {
	a.Clear()
	a.origin, a.code, a.long, a.short = origin, a.code[:0], a.long[:0], a.short[:0]
}

// Here returns the offset in the buffer of the next instruction.
func (a *Asm) Here() int32 { return a.origin + int32(len(a.code)) }

// Bind puts a label at the next instruction.
func (a *Asm) Bind(l label.Label) {
	a.Place(l, a.Here())
	a.forget()
}

func (a *Asm) forget() {
	a.FlagWrites++
	a.Written = ^uint32(0)
}

// Code resolves the labels, and returns the code. It is valid until Begin.
func (a *Asm) Code() []byte {
	for _, f := range a.long {
		a.resolve(f, 26, 0)
	}
	for _, f := range a.short {
		a.resolve(f, 19, 5)
	}
	a.long, a.short = a.long[:0], a.short[:0]
	return a.code
}

// resolve fills in a branch's distance, which is a field of some bits at a position.
func (a *Asm) resolve(f fixup, bits, position uint8) {
	target, _ := a.Offset(f.label)
	branch := a.code[f.at-a.origin:]
	distance := uint32(target-f.at) >> 2 & (1<<bits - 1)
	binary.LittleEndian.PutUint32(branch, binary.LittleEndian.Uint32(branch)|distance<<position)
}

// shortReach is how far a conditional branch can go.
const shortReach = 1 << 20

// KeepInReach must be called at least every few thousand instructions. Before the oldest conditional
// branch can no longer reach a label, it sends all of them through unconditional branches placed here.
func (a *Asm) KeepInReach() {
	if len(a.short) == 0 || a.Here()-a.short[0].at < shortReach/3 {
		return
	}
	after := a.Label()
	a.Jump(after)
	for _, f := range a.short {
		if _, bound := a.Offset(f.label); !bound {
			veneer := a.LabelAt(a.Here())
			a.Jump(f.label)
			f.label = veneer
		}
		a.resolve(f, 19, 5)
	}
	a.short = a.short[:0]
	a.Place(after, a.Here())
}

func (a *Asm) word(w uint32) { a.code = binary.LittleEndian.AppendUint32(a.code, w) }

// fields returns the three register fields that most instructions have.
func fields(d, n, m Reg) uint32 { return uint32(m)<<16 | uint32(n)<<5 | uint32(d) }

// result emits an instruction that writes the general register d.
func (a *Asm) result(encoding uint32, d, n, m Reg) {
	a.Written |= 1 << d
	a.word(encoding | fields(d, n, m))
}

// Jump jumps to a label.
func (a *Asm) Jump(l label.Label) {
	a.long = append(a.long, fixup{a.Here(), l})
	a.word(0x14000000)
}

// Call calls a label.
func (a *Asm) Call(l label.Label) {
	a.long = append(a.long, fixup{a.Here(), l})
	a.word(0x94000000)
	a.forget()
}

// JumpIf jumps if the condition holds.
func (a *Asm) JumpIf(c Cond, l label.Label) { a.conditional(0x54000000|uint32(c), 1, l) }

// JumpIfZero jumps if a register is zero, or with zero false, if it is not.
func (a *Asm) JumpIfZero(w Width, r Reg, zero bool, l label.Label) {
	const notZero = 1 << 24
	encoding := 0x34000000 | uint32(w) | uint32(r)
	if !zero {
		encoding |= notZero
	}
	a.conditional(encoding, notZero, l)
}

// conditional emits a conditional branch, of which the bit invert reverses the sense.
func (a *Asm) conditional(encoding, invert uint32, l label.Label) {
	if target, bound := a.Offset(l); bound && a.Here()-target >= shortReach {
		const overTheNext = 2 << 5
		a.word(encoding ^ invert | overTheNext)
		a.Jump(l)
		return
	}
	a.short = append(a.short, fixup{a.Here(), l})
	a.word(encoding)
}

// JumpVia jumps to the address in a register.
func (a *Asm) JumpVia(r Reg) { a.word(0xD61F0000 | fields(0, r, 0)) }

// Ret returns to the address in LR.
func (a *Asm) Ret() { a.word(0xD65F0000 | fields(0, LR, 0)) }

// Nop does nothing.
func (a *Asm) Nop() { a.word(0xD503201F) }

// Isb discards the instructions that the processor has fetched ahead.
func (a *Asm) Isb() { a.word(0xD5033FDF) }

// A System is a system register.
type System uint32

// The system registers, as their encoding.
const (
	NZCV System = 0xB4200
	FPCR System = 0xB4400
	FPSR System = 0xB4420
)

// Mrs reads a system register.
func (a *Asm) Mrs(d Reg, s System) { a.result(0xD5300000|uint32(s), d, 0, 0) }

// Msr writes a system register.
func (a *Asm) Msr(s System, r Reg) {
	if s == NZCV {
		a.FlagWrites++
	}
	a.word(0xD5100000 | uint32(s) | uint32(r))
}
