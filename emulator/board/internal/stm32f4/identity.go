package stm32f4

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
)

// What the factory writes after the one-time programmable area (RM0090, 39, and
// the data sheets' calibration values).
const (
	otpBase = 0x1FFF7800

	signatureUID         = 0x210
	signatureFlashSize   = 0x220 // in the upper half
	signatureReference   = 0x228 // VREFIN_CAL, in the upper half
	signatureTemperature = 0x22C // TS_CAL1 and TS_CAL2
)

func (c *chip) addIdentity() {
	c.ungated("OTP", otpBase, ahb1).fill(signature{chip: c})
	d := &dbgmcu{slot: c.ungated("DBGMCU", 0xE0042000, ahb1)}
	d.fill(d)
}

// signature is a blank OTP area, and the same made-up chip in every run.
type signature struct {
	steadyRegisters
	chip *chip
}

func (signature) Reset(emulator.ResetCause) {}

func (signature) Write(offset, value uint32) bool { return false }

func (s signature) Read(offset uint32) (uint32, bool) {
	const blank = 0xFFFF
	switch offset {
	case signatureUID:
		return 0x00200020, true // where it lay on the wafer
	case signatureUID + 4:
		return 0x424D4501, true // wafer 1 of the lot "EMBSIM0"
	case signatureUID + 8:
		return 0x304D4953, true
	case signatureFlashSize:
		return s.chip.flashSize>>10<<16 | blank, true
	case signatureReference:
		return digitise(referenceVolts)<<16 | blank, true
	case signatureTemperature:
		return digitise(sensorVolts(110))<<16 | digitise(sensorVolts(30)), true
	}
	return blank<<16 | blank, true
}

// The registers of the debug support (RM0090, 38.6 and 38.16).
const (
	dbgIDCODE = 0x00
	dbgCR     = 0x04
	dbgAPB1FZ = 0x08
	dbgAPB2FZ = 0x0C
)

// dbgmcu only holds its settings. They concern the trace pins, deep sleep, and a
// core that is halted, which here stops time itself.
type dbgmcu struct {
	*slot
	steadyRegisters
	cr, apb1, apb2 uint32
}

func (d *dbgmcu) Reset(cause emulator.ResetCause) {
	if cause == emulator.PowerOn {
		*d = dbgmcu{slot: d.slot}
	}
}

func (d *dbgmcu) setting(offset uint32) apb.Setting {
	switch offset {
	case dbgIDCODE:
		return apb.Fixed(d.chip.idcode)
	case dbgCR:
		return apb.Holds(&d.cr, 0xE7)
	case dbgAPB1FZ:
		return apb.Holds(&d.apb1, 0x06E01DFF)
	case dbgAPB2FZ:
		return apb.Holds(&d.apb2, 0x70003)
	}
	return apb.Setting{}
}

func (d *dbgmcu) Read(offset uint32) (uint32, bool) { return d.setting(offset).Read() }

func (d *dbgmcu) Write(offset, value uint32) bool { return d.setting(offset).Write(value) }
