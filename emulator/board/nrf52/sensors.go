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

const (
	tempSTART   task  = 0x000
	tempSTOP    task  = 0x004
	tempDATARDY event = 0x100

	tempTEMP = 0x508
	tempA    = 0x520 // slopes, offsets and ends of the pieces of the sensor's curve
	tempB    = 0x540
	tempT    = 0x560

	tempMeasurement = 36 * microsecond
	dieTemperature  = 25 * 4 // in quarters of a degree
)

// temp is the temperature sensor, which needs none of its calibration here.
type temp struct {
	block
	measured *clock.Event
}

func (c *chip) addTEMP(id int) {
	t := &temp{}
	layout := []register{word(tempTEMP, readOnly, 0)}
	pieces := func(first, writable uint32, initial ...uint32) {
		for i, value := range initial {
			layout = append(layout, word(first+4*uint32(i), writable, value))
		}
	}
	if c.is52840() {
		pieces(tempA, 0xFFF, 0x326, 0x348, 0x3AA, 0x40E, 0x4BD, 0x5A3)
		pieces(tempB, 0x3FFF, 0x3FEF, 0x3FBE, 0x3FBE, 0x12, 0x124, 0x27C)
		pieces(tempT, 0xFF, 0xE2, 0, 0x19, 0x3C, 0x50)
	} else {
		pieces(tempA, 0xFFF, 0x320, 0x343, 0x35D, 0x400, 0x47F, 0x37B)
		pieces(tempB, 0x3FFF, 0x3FCC, 0x3F98, 0x3F98, 0x12, 0x6A, 0x3DD0)
		pieces(tempT, 0xFF, 0xE2, 0, 0x14, 0x19, 0x50)
	}
	c.add("TEMP", id, t, &t.block, layout...)
	t.measured = t.newDelay(func() {
		*t.reg(tempTEMP) = dieTemperature
		t.raise(tempDATARDY)
	})
}

func (t *temp) reset(emulator.ResetCause) { t.measured.Cancel() }

func (t *temp) run(what task) bool {
	switch what {
	case tempSTART:
		t.measured.After(tempMeasurement)
	case tempSTOP:
		t.measured.Cancel()
	default:
		return false
	}
	return true
}
