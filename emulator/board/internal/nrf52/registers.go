package nrf52

import "github.com/embsim/embsim/emulator/board/internal/apb"

// A register declares a word that holds what was written to it, or an array of them.
type register struct {
	offset   uint32
	writable uint32 // the bits that firmware can change
	initial  uint32

	count, stride uint32
	slot          uint32 // of its first value
}

const (
	readOnly = 0
	fullWord = ^uint32(0)
)

func word(offset, writable, initial uint32) register {
	return register{offset: offset, writable: writable, initial: initial, count: 1, stride: 4}
}

// times makes an array of the register.
func (r register) times(count, stride uint32) register {
	r.count, r.stride = count, stride
	return r
}

// registers holds the values of a peripheral's declared registers.
type registers struct {
	layout []register
	values []uint32
}

func (r *registers) declare(layout []register) {
	var slots uint32
	for i := range layout {
		layout[i].slot = slots
		slots += layout[i].count
	}
	r.layout, r.values = layout, make([]uint32, slots)
}

func (r *registers) restore() {
	for _, reg := range r.layout {
		for i := range reg.count {
			r.values[reg.slot+i] = reg.initial
		}
	}
}

func (r *registers) find(offset uint32) (value *uint32, writable uint32) {
	for i := range r.layout {
		reg := &r.layout[i]
		if n, ok := index(offset, reg.offset, reg.count, reg.stride); ok {
			return &r.values[reg.slot+n], reg.writable
		}
	}
	return nil, 0
}

func (r *registers) read(offset uint32) (uint32, bool) { return apb.Holds(r.find(offset)).Read() }

func (r *registers) write(offset, value uint32) bool { return apb.Holds(r.find(offset)).Write(value) }

// reg is the peripheral's own access to a register that it has declared.
func (r *registers) reg(offset uint32) *uint32 {
	value, _ := r.find(offset)
	return value
}

// index returns which element of an array of registers lies at offset, if any.
func index[T ~uint32](offset, first T, count, stride uint32) (uint32, bool) {
	distance := uint32(offset - first)
	if distance >= count*stride {
		return 0, false
	}
	return distance / stride, distance%stride == 0
}

// setOrClear applies a write to a register, or to the SET or the CLR register
// that follow it. distance is from the first of the three.
func setOrClear(old, distance, value uint32) uint32 {
	switch distance {
	case 0:
		return value
	case 4:
		return old | value
	}
	return old &^ value
}
