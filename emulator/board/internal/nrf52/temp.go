package nrf52

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
)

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
