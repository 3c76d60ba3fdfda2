package stm32

import (
	"math/rand/v2"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

const (
	// In CR.
	rngEnable  = 1 << 2
	rngIE      = 1 << 3
	rngCED     = 1 << 5
	rngCLKDIV  = 0xF << 16
	rngCONDRST = 1 << 30

	// In SR.
	rngDRDY = 1 << 0
	rngCECS = 1 << 1
	rngCEIS = 1 << 5
	rngSEIS = 1 << 6

	rngTicks = 40 // from one number to the next
)

// rng is the random number generator (RM0090, 24). Its numbers depend only on the machine's seed.
type rng struct {
	*slot
	irq     device.Interrupt
	numbers *rand.Rand
	next    *clock.Event
	rngState
}

type rngState struct{ cr, sr, dr, htcr uint32 }

func newRNG(s *slot) *rng {
	r := &rng{slot: s, irq: s.newInterrupt("GLOBAL"), numbers: s.m.Random(uint64(s.Base))}
	device.Keep(s.Block, &r.rngState)
	r.next = s.NewEvent("number ready", clock.Anything, func() {
		r.sr, r.dr = r.sr|rngDRDY, r.numbers.Uint32()
		r.update()
	})
	s.AfterWrite = r.update
	s.declare([]device.Register{
		{Name: "CR", Value: &r.cr},
		{
			Name: "SR", Value: &r.sr, Fields: rules{zeroClears(rngCEIS | rngSEIS), readOnly(device.Word)},
			Peek: func() uint32 { return r.sr | device.Bits(r.clockTooSlow(), rngCECS) },
		},
		{Name: "DR", Value: &r.dr, OnRead: r.take, Steady: func() bool { return r.sr&rngDRDY == 0 }},
		{Name: "HTCR", Reset: 0x5A4E, Value: &r.htcr},
	}...)
	return r
}

// Reset implements [emulator.Device].
func (r *rng) Reset(cause emulator.ResetCause) {
	r.Block.Reset(cause)
	r.update()
}

func (r *rng) take() (number uint32) {
	number, r.dr = r.dr, 0
	r.sr &^= rngDRDY
	r.update()
	return number
}

// clockTooSlow reports the clock error: the generator's clock is less than a sixteenth of HCLK, or on the G4, WB and WL a thirty-second.
func (r *rng) clockTooSlow() bool {
	least := r.m.CoreClock().Hz() / 16
	if r.part.family == &g4 || r.part.hasRadio() {
		least /= 2
	}
	return r.cr&(rngEnable|rngCED|rngCONDRST) == rngEnable && r.Clock.Hz()>>device.Extract(r.cr, rngCLKDIV) < least
}

func (r *rng) update() {
	r.sr |= device.Bits(r.clockTooSlow(), rngCEIS)
	r.irq.Set(r.cr&rngIE != 0 && r.sr != 0)
	switch {
	case r.cr&(rngEnable|rngCONDRST) != rngEnable || r.sr&rngDRDY != 0:
		r.next.Cancel()
	case !r.next.Scheduled():
		r.next.After(rngTicks << device.Extract(r.cr, rngCLKDIV))
	}
}
