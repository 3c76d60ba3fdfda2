package semantics

import (
	"encoding/binary"
	"math/bits"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// MaxTransfer is the most bytes that one instruction transfers: all 32 floating-point registers.
const MaxTransfer = 32 * 4

// Address returns the lowest address that a load, a store or a table branch accesses.
func Address(in *thumb.Inst, r *cpu.Registers) uint32 {
	return optional(r, in.Rn) + optional(r, in.Rm)<<in.Amount + in.Access.Offset
}

// Transfer executes a load, a store or a table branch. An exclusive access is taken for a plain one.
func Transfer(in *thumb.Inst, r *cpu.Registers, data []byte) {
	switch store := in.Access.Store; {
	case in.FP():
		transferSingles(in, r, data)
	case in.List != 0 && store:
		storeList(in, r, data)
	case in.List != 0:
		loadList(in, r, data)
	case store:
		storeItem(in, r, data)
	case in.Rt == thumb.NoReg:
		r.R[cpu.PC] = pcAsOperand(in) + 2*item(data, in.Access.Size)
	default:
		loadItem(in, r, data)
	}
}

// Stored fills data with the bytes that a store writes, and leaves the registers as they are.
func Stored(in *thumb.Inst, r *cpu.Registers, data []byte) {
	Transfer(in, r, data)
	if in.Access.Writeback {
		*reg(r, in.Rn) -= in.Access.Step
	}
}

// item returns the little-endian value of the first one, two or four bytes of data.
func item(data []byte, size uint8) uint32 {
	switch size {
	case 4:
		return binary.LittleEndian.Uint32(data)
	case 2:
		return uint32(binary.LittleEndian.Uint16(data))
	default:
		return uint32(data[0])
	}
}

func writeBack(in *thumb.Inst, r *cpu.Registers) {
	if in.Access.Writeback {
		*reg(r, in.Rn) += in.Access.Step
	}
}

// extended returns what a load of an item puts in its register.
func extended(in *thumb.Inst, v uint32) uint32 {
	if in.Access.Signed {
		unused := (32 - 8*in.Access.Size) % 32
		return uint32(int32(v<<unused) >> unused)
	}
	return v
}

// Complete ends a load or a store of one register other than the PC, whose access the caller has made.
func Complete(in *thumb.Inst, r *cpu.Registers, loaded uint32) {
	writeBack(in, r)
	if !in.Access.Store {
		*reg(r, in.Rt) = extended(in, loaded)
	}
}

// loadItem loads one register, or the two of an LDRD.
func loadItem(in *thumb.Inst, r *cpu.Registers, data []byte) {
	v := extended(in, item(data, in.Access.Size))
	writeBack(in, r)
	*reg(r, in.Rt) = v
	switch {
	case in.Rt2 != thumb.NoReg:
		*reg(r, in.Rt2) = binary.LittleEndian.Uint32(data[4:])
	case in.Rt == thumb.PC:
		r.Jump(v)
	}
}

// storeItem stores one register, or the two of an STRD.
func storeItem(in *thumb.Inst, r *cpu.Registers, data []byte) {
	switch v := *reg(r, in.Rt); in.Access.Size {
	case 4:
		binary.LittleEndian.PutUint32(data, v)
	case 2:
		binary.LittleEndian.PutUint16(data, uint16(v))
	default:
		data[0] = byte(v)
	}
	if in.Rt2 != thumb.NoReg {
		binary.LittleEndian.PutUint32(data[4:], *reg(r, in.Rt2))
	}
	writeBack(in, r)
}

func loadList(in *thumb.Inst, r *cpu.Registers, data []byte) {
	writeBack(in, r)
	for list := uint16(in.List); list != 0; list &= list - 1 {
		r.R[bits.TrailingZeros16(list)] = binary.LittleEndian.Uint32(data)
		data = data[4:]
	}
	if in.List.Has(thumb.PC) {
		r.Jump(r.R[cpu.PC])
	}
}

func storeList(in *thumb.Inst, r *cpu.Registers, data []byte) {
	for list := uint16(in.List); list != 0; list &= list - 1 {
		binary.LittleEndian.PutUint32(data, r.R[bits.TrailingZeros16(list)])
		data = data[4:]
	}
	writeBack(in, r)
}

func transferSingles(in *thumb.Inst, r *cpu.Registers, data []byte) {
	singles := r.S[in.Sd:][:in.Access.Count]
	for i := range singles {
		if in.Access.Store {
			binary.LittleEndian.PutUint32(data[4*i:], singles[i])
		} else {
			singles[i] = binary.LittleEndian.Uint32(data[4*i:])
		}
	}
	writeBack(in, r)
}
