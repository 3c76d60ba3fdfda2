package mps2

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/wiring"
)

// A row is the pins of LEDs or buttons, one for each bit of a register. High is lit, or pressed.
type row []*wiring.Pin

func addRow(m *emulator.Machine, name string, n int) row {
	r := make(row, n)
	for i := range r {
		r[i] = m.Wiring().AddPin(fmt.Sprint(name, i))
	}
	return r
}

func (r row) write(bits uint32) {
	for i, pin := range r {
		pin.Output(wiring.LevelOf(bits>>i&1 != 0), wiring.Floating)
	}
}

func (r row) read() (bits uint32) {
	for i, pin := range r {
		if pin.Level() == wiring.High {
			bits |= 1 << i
		}
	}
	return bits
}
