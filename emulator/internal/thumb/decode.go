package thumb

import (
	"math/bits"
	"sync"
)

// encodings is built on first use, in some tens of microseconds, and then only read.
var encodings = sync.OnceValue(newIndex)

// Decode decodes the instruction at addr under the IT state it. The second
// halfword matters only if the first is [Wide].
func Decode(addr uint32, first, second uint16, it ITState) Inst {
	in := Inst{
		Addr: addr, Bits: uint32(first), Size: 2, IT: it, Cond: AL,
		Rd: NoReg, Rn: NoReg, Rm: NoReg, Ra: NoReg, Rt: NoReg, Rt2: NoReg,
		Sd: NoSReg, Sn: NoSReg, Sm: NoSReg,
	}
	code := uint32(first) << 16
	if Wide(first) {
		code |= uint32(second)
		in.Bits, in.Size = code, 4
	}
	if it.Active() {
		in.Cond = min(Cond(it>>4), AL)
	}

	form, runs := encodings().find(code)
	if form == nil {
		return in
	}
	var f fields
	f.read(runs, code)
	if f.has('z') && f.get('z') != f.get('m') {
		return in
	}
	in.Op = form.op
	in.setRegisters(&f, form.traits)
	in.setImmediate(&f, form.traits)
	in.setShift(&f)
	in.setParticulars(&f)
	in.setAccess(&f, form.traits)
	return in
}

func (in *Inst) setRegisters(f *fields, t trait) {
	in.Rd, in.Rn, in.Rm, in.Ra = f.reg('d'), f.reg('n'), f.reg('m'), f.reg('a')
	in.Rt, in.Rt2 = f.reg('t'), f.reg('v')
	in.Sd, in.Sn, in.Sm = f.single('F', 'f'), f.single('G', 'g'), f.single('H', 'h')
	in.List = RegSet(f.get('l'))
	if f.has('x') {
		in.Rd, in.Rn = f.reg('x'), f.reg('x')
	}
	if t&fromSP != 0 {
		in.Rn = SP
	}
	if t&toSP != 0 {
		in.Rd = SP
	}
	in.Double = t&double != 0
	in.SetFlags = f.get('s') != 0 || t&flags != 0 || t&flagsOutside != 0 && !in.IT.Active()
}

func (in *Inst) setImmediate(f *fields, t trait) {
	in.Imm = f.get('I')<<12 | f.get('i')
	switch {
	case t&modified != 0:
		in.Imm, in.ImmCarry = expandImmediate(in.Imm)
	case t&words != 0:
		in.Imm *= 4
	case t&halfwords != 0:
		in.Imm *= 2
	}
	if f.cleared('u') || t&negative != 0 {
		in.Imm = -in.Imm
	}
}

// expandImmediate is ThumbExpandImm (A5.3.2).
func expandImmediate(imm12 uint32) (value uint32, rotated bool) {
	if imm12 < 0x400 {
		return imm12 & 0xFF * [...]uint32{1, 0x00010001, 0x01000100, 0x01010101}[imm12>>8], false
	}
	return bits.RotateLeft32(0x80|imm12&0x7F, -int(imm12>>7)), true
}

// setShift is DecodeImmShift (A7.4.2).
func (in *Inst) setShift(f *fields) {
	if rotation := uint8(f.get('r')); rotation != 0 {
		in.Shift, in.Amount = ShiftROR, 8*rotation
		return
	}
	in.Shift, in.Amount = Shift(f.get('y')), uint8(f.get('k'))
	if in.Op == PKHTB || in.Shift != ShiftLSL && (in.Op == SSAT || in.Op == USAT) {
		in.Shift = ShiftASR
	}
	switch {
	case in.Amount != 0 || in.Shift == ShiftLSL:
	case in.Shift == ShiftROR:
		in.Shift, in.Amount = ShiftRRX, 1
	default:
		in.Amount = 32
	}
}

// setParticulars decodes the fields that only a few operations have.
func (in *Inst) setParticulars(f *fields) {
	b := uint8(f.get('b'))
	switch in.Op {
	case ADR:
		in.Imm += in.alignedPC()
	case B, BL:
		in.setBranch(f)
	case CBZ, CBNZ:
		in.Imm += in.Addr + 4
	case BFC, BFI:
		in.Lsb, in.Amount = in.Amount, 0
		in.Width = max(b+1, in.Lsb) - in.Lsb
	case SBFX, UBFX:
		in.Lsb, in.Amount, in.Width = in.Amount, 0, b+1
	case SSAT, SSAT16:
		in.Width = b + 1
	case USAT, USAT16:
		in.Width = b
	case PUSH, POP:
		// The ninth bit of a narrow list is LR for one and PC for the other.
		if in.Size == 2 && in.List.Has(8) {
			in.List ^= 1<<8 | 1<<LR
			if in.Op == POP {
				in.List ^= 1<<LR | 1<<PC
			}
		}
	case CPS:
		in.Imm = in.Bits & 0xFF
	case BKPT:
		in.Cond = AL // even inside an IT block (A7.7.17)
	case MSR:
		in.Mask = b
	case VMOV:
		if in.Sm == NoSReg {
			in.Imm = expandFloat(in.Imm)
		}
	case VCVTToFixedS, VCVTToFixedU, VCVTFromFixedS, VCVTFromFixedU:
		in.Sm, in.Width = in.Sd, 16<<b
		in.Imm = uint32(in.Width) - (in.Imm<<1 | f.get('j'))
	default:
	}
}

func (in *Inst) alignedPC() uint32 { return (in.Addr + 4) &^ 3 }

// setBranch assembles the target of a B or BL (A7.7.12).
func (in *Inst) setBranch(f *fields) {
	offset, j1, j2 := f.get('i'), f.get('j')>>1, f.get('j')&1
	var width int
	switch {
	case in.Size == 2 && f.has('c'):
		width = 8
	case in.Size == 2:
		width = 11
	case f.has('c'):
		sign := offset >> 17
		offset, width = sign<<19|j2<<18|j1<<17|offset&(1<<17-1), 20
	default:
		sign := offset >> 21
		offset = sign<<23 | (j1^sign^1)<<22 | (j2^sign^1)<<21 | offset&(1<<21-1)
		width = 24
	}
	in.Imm = in.Addr + 4 + uint32(int32(offset<<(32-width))>>(31-width))
	if f.has('c') {
		in.Cond = Cond(f.get('c'))
	}
}

// expandFloat is VFPExpandImm (A6.4.1).
func expandFloat(imm8 uint32) uint32 {
	return imm8&0x80<<24 | (0x40000000 - imm8&0x40<<19) | imm8&0x3F<<19
}
