package stm32

import (
	"math/bits"
	"slices"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/internal/stm32data"
)

// A registerFile keeps a peripheral's registers by their offsets, and finds their fields by name. It is for
// the RCC and the other peripherals whose registers every family arranges in its own way.
type registerFile struct {
	table stm32data.Registers
	words []uint32 // they are part of the peripheral's state
}

// A bitField is some bits of a register in a [registerFile]. One that the chip lacks is zero, and always reads as 0.
type bitField struct {
	word *uint32
	bits uint32
}

func (f bitField) exists() bool { return f.bits != 0 }

func (f bitField) isSet() bool { return f.bits != 0 && *f.word&f.bits != 0 }

func (f bitField) get() uint32 {
	if f.bits == 0 {
		return 0
	}
	return device.Extract(*f.word, f.bits)
}

func (f bitField) set(value uint32) {
	if f.bits != 0 {
		*f.word = *f.word&^f.bits | value<<bits.TrailingZeros32(f.bits)&f.bits
	}
}

func (f bitField) turn(on bool) { f.set(device.Bits(on, device.Word)) }

// field returns the one with a name such as CR.HSION, or the first with a name such as HSION.
func (f registerFile) field(name string) bitField {
	described := f.table.Field(name)
	return bitField{word: &f.words[described.Offset/4], bits: described.Bits}
}

// register returns a whole register as one field.
func (f registerFile) register(name string) bitField {
	described, ok := f.table.Register(name)
	return bitField{word: &f.words[described.Offset/4], bits: device.Bits(ok, device.Word)}
}

// rows returns a row for each register of the table, which holds what is written to it unless it is one of the special ones.
func (f registerFile) rows(special ...device.Register) (all []device.Register) {
	for r := range f.table.All() {
		row := device.Register{Name: r.Name}
		if i := slices.IndexFunc(special, func(s device.Register) bool { return s.Name == r.Name }); i >= 0 {
			row = special[i]
		}
		row.Offset, row.Value = r.Offset, &f.words[r.Offset/4]
		all = append(all, row)
	}
	return all
}
