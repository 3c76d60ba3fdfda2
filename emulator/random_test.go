package emulator

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// encodings holds, for each operation, encodings found by decoding random bits.
var encodings = sync.OnceValue(func() (byOp [thumb.NumOps][]uint32) {
	add := func(bits uint32) {
		first, second := uint16(bits), uint16(0)
		if bits > 0xFFFF {
			first, second = uint16(bits>>16), uint16(bits)
		}
		if in := thumb.Decode(0, first, second, 0); !in.Unpredictable() && len(byOp[in.Op]) < 4000 {
			byOp[in.Op] = append(byOp[in.Op], in.Bits)
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 1_500_000 {
		bits := r.Uint32() | 0xE8000000
		switch r.IntN(12) { // these fields are all ones, or fixed, in many forms
		case 0:
			bits = r.Uint32N(0xE800)
		case 1, 2:
			bits = bits&0x03FFFFFF | 0xF800F000
		case 3:
			bits = bits&0x00FFF1FF | 0xEE000A00
		case 4:
			bits = bits&0x004FF1EF | 0xEEB00A40
		case 5:
			bits = bits&0x01FFF1FF | 0xEC000A00
		case 6:
			bits = bits&0x00FFFFFF | 0xE8000F00
		case 7:
			bits = bits&0x03FF7FFF | 0xF0000000
		case 8:
			bits = bits&0x00FF0F0F | 0xF3000000
		}
		add(bits)
	}
	for reg := range uint32(13) {
		for _, sysm := range []uint32{0, 3, 5, 8, 9, 16, 16, 17, 18, 19, 20} {
			add(0xF3EF8000 | reg<<8 | sysm)
			add(0xF3808800 | reg<<16 | sysm)
		}
		add(0xEEF10A10 | reg<<12) // VMRS
		add(0xEEF1FA10)
		add(0xF000F800 | reg%4)                                                                                 // BL
		for _, form := range []uint32{0xE8D00F4F, 0xE8D00F5F, 0xE8C00F4E, 0xE8C00F5E, 0xE8D0F001, 0xE8D0F011} { // LDREXB to TBH
			add(form | reg<<16)
		}
		add(0xEEE10A10 | reg<<12) // VMSR
	}
	for _, bits := range []uint32{0xF3BF8F2F, 0xF3BF8F4F, 0xF3BF8F5F, 0xF3BF8F6F, 0xF3AF80F0, 0xB662, 0xB672, 0xB661, 0xB671, 0xBF10, 0xBF20, 0xBF30, 0xBF40} {
		add(bits)
	}
	return byOp
})

// opsWhere returns the operations that a test of an instruction accepts.
func opsWhere(accepts func(*thumb.Inst) bool) (ops []thumb.Op) {
	for op := range thumb.NumOps {
		if accepts(&thumb.Inst{Op: op}) {
			ops = append(ops, op)
		}
	}
	return ops
}

func inClass(classes ...thumb.Class) func(*thumb.Inst) bool {
	return func(in *thumb.Inst) bool { return slices.Contains(classes, in.Op.Class()) }
}

// randomProgram returns a loop of random instructions, most of which do not trap.
func randomProgram(r *rand.Rand) []byte {
	var code []byte
	emit := func(bits uint32) {
		if bits > 0xFFFF {
			code = binary.LittleEndian.AppendUint16(code, uint16(bits>>16))
		}
		code = binary.LittleEndian.AppendUint16(code, uint16(bits))
	}
	// Half of the programs stay within one family, so that results feed each other.
	arithmetic := opsWhere(inClass(thumb.ClassData, thumb.ClassConstant, thumb.ClassShift))
	families := [][]thumb.Op{
		arithmetic,
		opsWhere(func(in *thumb.Inst) bool {
			return in.BaseInteger() && !inClass(thumb.ClassLoadStore, thumb.ClassBranch)(in)
		}),
		opsWhere(func(in *thumb.Inst) bool { return in.Op.Class() == thumb.ClassLoadStore && !in.FP() }),
		opsWhere((*thumb.Inst).FP),
		append(opsWhere(inClass(thumb.ClassBranch, thumb.ClassHint, thumb.ClassSystem, thumb.ClassBarrier)),
			thumb.LDREX, thumb.LDREXB, thumb.LDREXH, thumb.STREX, thumb.STREXB, thumb.STREXH,
			thumb.LDM, thumb.LDMDB, thumb.STM, thumb.STMDB, thumb.PUSH, thumb.POP),
	}
	transfers := []thumb.Op{thumb.LDR, thumb.LDRB, thumb.LDRH, thumb.LDRSB, thumb.LDRSH, thumb.LDRD, thumb.STR, thumb.STRB, thumb.STRH}
	family := opsWhere(func(*thumb.Inst) bool { return true })
	if r.IntN(2) == 0 {
		family = families[r.IntN(len(families))]
	}
	others := 2 + r.IntN(12)
	switch r.IntN(8) {
	case 0, 1:
		for range 4 + r.IntN(8) {
			emitFlagWork(r, emit)
		}
		family = arithmetic
	case 2, 3:
		for range 1 + r.IntN(8) {
			emitPointerWork(r, emit)
		}
		others = 0
	}
	for range others {
		op := family[r.IntN(len(family))]
		switch r.IntN(16) {
		case 0, 1:
			op = thumb.IT
		case 2, 3:
			emit(r.Uint32N(0x4400)) // narrow arithmetic, which sets flags
			continue
		case 4:
			emit(0xD000 | r.Uint32N(14)<<8 | uint32(uint8(r.IntN(6)-1))) // a short conditional branch
			continue
		case 5:
			op = transfers[r.IntN(len(transfers))]
		}
		pool := encodings()[op]
		emit(pool[r.IntN(len(pool))])
	}
	for range min(4, 2*others) { // the end of any IT block
		emit(0xBF00)
	}
	emit(0xE000 | uint32(-len(code)/2-2)&0x7FF)
	return code
}

// emitFlagWork emits an instruction on three registers that sets, tests or
// carries flags, or an access that may leave a block between two such.
func emitFlagWork(r *rand.Rand, emit func(uint32)) {
	a, b := r.Uint32N(3), r.Uint32N(3)
	forms := []uint32{
		0x2800 | a<<8 | r.Uint32N(256),             // cmp a, #imm
		0x4280 | a<<3 | b,                          // cmp b, a
		0x4200 | a<<3 | b,                          // tst b, a
		r.Uint32N(0x60)<<6 | a<<3 | b,              // a shift by an immediate
		0x1800 | r.Uint32N(2)<<9 | a<<6 | b<<3 | b, // adds or subs b, b, a
		0x2000 | a<<8 | r.Uint32N(2),               // movs a, #imm
		0x4140 | a<<3 | b,                          // adcs b, a
		0xEB600000 | a<<16 | b<<8 | a,              // sbc b, a, a
		0x9800 | a<<8 | r.Uint32N(4),               // ldr a, [sp, #imm]
		0x5C20 | a<<6 | b,                          // ldrb b, [r4, a]
		0xD000 | r.Uint32N(14)<<8,                  // a conditional branch over one halfword
	}
	if r.IntN(3) == 0 {
		emit(0xBF08 | r.Uint32N(14)<<4) // it
	}
	emit(forms[r.IntN(len(forms))])
}

// emitPointerWork emits what loops over memory or polls a device do, with the pointers in r4 and r5 and the data in r0 and r1.
func emitPointerWork(r *rand.Rand, emit func(uint32)) {
	pointer, data, size := 4+r.Uint32N(2), r.Uint32N(2), r.Uint32N(3)
	load := min(r.Uint32N(3), 1)
	offset, index := r.Uint32N(6)<<size, 0xC00|r.Uint32N(2)<<9 // down or up from the pointer
	if r.IntN(3) == 0 {
		index = []uint32{0x900, 0xB00, 0xD00, 0xF00}[r.IntN(4)] // with writeback, after or before
	} else if index == 0xE00 { // that would be an unprivileged access
		index, offset = 0, offset|1<<23
	}
	transfer := 0xF8000000 | size<<21 | load<<20 | pointer<<16 | data<<12 | index | offset
	forms := []uint32{
		transfer, transfer, transfer, transfer, transfer,
		0x3000 | r.Uint32N(2)<<11 | pointer<<8 | 4*r.Uint32N(5), // adds or subs pointer, #imm
		0xC003 | load<<11 | pointer<<8,                          // stmia or ldmia pointer!, {r0, r1}
		0x4200 | data<<3 | r.Uint32N(2),                         // tst
	}
	if r.IntN(6) == 0 {
		emit(0xD000 | r.Uint32N(2)<<8) // a conditional branch over an increment
		emit(0x3001 | data<<8)
	}
	emit(forms[r.IntN(len(forms))])
}

func randomRegisters(r *rand.Rand, regs *cpu.Registers, code uint32) {
	edges := []uint32{0, 1, 2, 31, 32, 33, 0xFF, 0x100, 0x7FFF, 0x8000, 0x80008000, 0x7FFFFFFF, 0x80000000, 0x80000001, 0xFFFFFFFE, 0xFFFFFFFF}
	pointers, places := r.IntN(12), []uint32{testRAM + 0x1800, testRAM + 0x1800, testRAM + 0x1800, testRAM + 0x2FE0, testRAM2 + 0x800, code + 0x300}
	if r.IntN(4) == 0 {
		places[0], places[1], places[2] = testDevice+0x100, testDevice+0x100, code
	}
	for i := range cpu.PC {
		switch n := r.IntN(12); {
		case n < pointers, i == cpu.SP:
			regs.R[i] = places[r.IntN(len(places))] + 4*r.Uint32N(16)
			if i != cpu.SP && r.IntN(8) == 0 {
				regs.R[i] += r.Uint32N(4)
			}
		case n == 11:
			regs.R[i] = code + 2*r.Uint32N(8) + 1
		case n%3 == 0:
			regs.R[i] = edges[r.IntN(len(edges))]
		default:
			regs.R[i] = uint32(int32(r.Uint32()) >> r.IntN(32))
		}
	}
	if r.IntN(4) != 0 { // close to the ends of memories, for emitPointerWork
		ends := []uint32{testRAM + 0x20, testRAM2, testRAM2 + 0xFC0, testRAM + 0x1800, testDevice + 0x100, testDevice + 0x100}
		regs.R[4], regs.R[5] = ends[r.IntN(len(ends))]+4*r.Uint32N(16), ends[r.IntN(len(ends))]+4*r.Uint32N(16)
	}
	// Zeros, the ends of the subnormals and the normals, infinities, NaNs, and 2³¹ and 2³².
	floats := []uint32{0, 1, 0x007FFFFF, 0x00800000, 0x00800001, 0x3F7FFFFF, 0x3F800000, 0x3F000000, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC00000, 0x4F000000, 0x4F800000}
	for i := range regs.S {
		switch regs.S[i] = r.Uint32(); r.IntN(4) {
		case 0:
			regs.S[i] = regs.S[i]&(1<<31) | floats[r.IntN(len(floats))]
		case 1, 2:
			regs.S[i] = regs.S[i]&0x807FFFFF&(^uint32(0)<<r.IntN(24)) | (115+r.Uint32N(40))<<23
		}
	}
	regs.SetAPSR(r.Uint32())
	if regs.FPSCR = r.Uint32() & 0xF0000000; r.IntN(3) == 0 {
		regs.FPSCR = r.Uint32() & 0xF7C0009F
	}
	regs.Exclusive, regs.Event, regs.Primask = r.IntN(2) == 0, r.IntN(2) == 0, r.IntN(8) == 0
	regs.Control = cpu.FPCA | uint8(r.IntN(16)/15)
}
