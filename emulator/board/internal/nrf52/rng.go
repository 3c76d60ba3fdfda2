package nrf52

import (
	"math/rand/v2"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
)

const (
	rngSTART  task  = 0x000
	rngSTOP   task  = 0x004
	rngVALRDY event = 0x100

	rngCONFIG = 0x504
	rngVALUE  = 0x508

	// Typical times, in ticks of PCLK16M.
	rngStartUp       = 128 * microsecond
	rngRawByte       = 30 * microsecond
	rngCorrectedByte = 120 * microsecond
)

// rng is the random number generator. Its bytes follow from the machine's seed.
type rng struct {
	block
	alarm  *clock.Event
	source *rand.Rand
	next   uint64 // when the next byte is ready, or clock.Never
}

func (c *chip) addRNG(id int) {
	r := &rng{source: c.m.Random(uint64(baseOf(id))), next: clock.Never}
	r.shorts = []short{{0, rngVALRDY, rngSTOP}}
	c.add("RNG", id, r, &r.block, word(rngCONFIG, 1, 0), word(rngVALUE, readOnly, 0))
	r.alarm = r.newAlarm(c.pclk)
}

func (r *rng) reset(emulator.ResetCause) { r.next = clock.Never }

func (r *rng) period() uint64 {
	if *r.reg(rngCONFIG) != 0 {
		return rngCorrectedByte
	}
	return rngRawByte
}

func (r *rng) settle() {
	if now := r.pclk.Now(); now >= r.next {
		r.next = now + r.period() - (now-r.next)%r.period()
		*r.reg(rngVALUE) = r.source.Uint32() & 0xFF
		r.raise(rngVALRDY)
	}
}

func (r *rng) plan() {
	if r.noticed(rngVALRDY) || r.shorted != 0 {
		r.alarm.Plan(r.next, r.effect(rngVALRDY.set()))
	} else {
		r.alarm.Cancel()
	}
}

func (r *rng) run(t task) bool {
	switch t {
	case rngSTART:
		r.next = min(r.next, r.pclk.Now()+rngStartUp+r.period())
	case rngSTOP:
		r.next = clock.Never
	default:
		return false
	}
	return true
}

func (r *rng) read(offset uint32) (uint32, bool) {
	r.refresh()
	return r.block.read(offset)
}

func (r *rng) steady(offset uint32) bool { return offset != rngVALUE || r.next == clock.Never }
