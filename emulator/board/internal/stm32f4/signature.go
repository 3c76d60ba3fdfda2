package stm32f4

import "github.com/embsim/embsim/emulator"

// What the factory writes after the one-time programmable area (RM0090, 39, and
// the data sheets' calibration values).
const (
	otpBase = 0x1FFF7800

	signatureUID         = 0x210
	signatureFlashSize   = 0x220 // in the upper half
	signatureReference   = 0x228 // VREFIN_CAL, in the upper half
	signatureTemperature = 0x22C // TS_CAL1 and TS_CAL2
)

func (c *chip) addSignature() { c.ungated("OTP", otpBase, ahb1).fill(signature{chip: c}) }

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
