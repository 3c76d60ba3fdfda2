package stm32f4

import (
	"math/rand/v2"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
	"github.com/embsim/embsim/emulator/board/internal/irq"
	"github.com/embsim/embsim/emulator/clock"
)

// The random number generator's registers and their fields (RM0090, 24.4).
const (
	rngCR = 0x00
	rngSR = 0x04
	rngDR = 0x08

	rngEnable = 1 << 2
	rngIE     = 1 << 3

	rngDRDY = 1 << 0
	rngCECS = 1 << 1
	rngCEIS = 1 << 5

	rngTicks = 40 // from one number to the next
)

// rng gives numbers that depend only on the machine's seed.
type rng struct {
	*slot
	irq     irq.Source
	numbers *rand.Rand
	next    *clock.Event

	cr, sr, dr uint32
}

func (c *chip) addRNG() {
	const base = 0x50060800
	r := &rng{slot: c.gated("RNG", base, ahb2, 6), irq: c.interrupt(80), numbers: c.m.Random(base)}
	r.source = pll48Clock
	r.next = r.clock.NewEvent(clock.Anything, func() {
		r.sr, r.dr = r.sr|rngDRDY, r.numbers.Uint32()
		r.update()
	})
	r.fill(r)
}

func (r *rng) Reset(emulator.ResetCause) {
	r.cr, r.sr, r.dr = 0, 0, 0
	r.update()
}

func (r *rng) Steady(offset uint32) bool { return offset != rngDR || r.sr&rngDRDY == 0 }

// starved reports the clock error: less than a sixteenth of HCLK.
func (r *rng) starved() bool {
	return r.cr&rngEnable != 0 && r.clock.Hz() < r.chip.m.CoreClock().Hz()/16
}

func (r *rng) Read(offset uint32) (value uint32, ok bool) {
	switch offset {
	case rngCR:
		return r.cr, true
	case rngSR:
		return r.sr | apb.Bits(r.starved(), rngCECS), true
	case rngDR:
		value, r.dr, r.sr = r.dr, 0, r.sr&^rngDRDY
		r.update()
		return value, true
	}
	return 0, false
}

func (r *rng) Write(offset, value uint32) bool {
	switch offset {
	case rngCR:
		r.cr = value & (rngEnable | rngIE)
	case rngSR:
		r.sr &= value | rngDRDY
	}
	r.update()
	return offset <= rngDR
}

func (r *rng) update() {
	r.sr |= apb.Bits(r.starved(), rngCEIS)
	r.irq.Set(r.cr&rngIE != 0 && r.sr != 0)
	switch {
	case r.cr&rngEnable == 0 || r.sr&rngDRDY != 0:
		r.next.Cancel()
	case !r.next.Scheduled():
		r.next.After(rngTicks)
	}
}
