package stm32

import "github.com/embsim/embsim/emulator/device"

const (
	adcSR   = 0x00
	adcCR2  = 0x08
	adcJDR1 = 0x3C
	adcDR   = 0x4C
)

// The flags in SR.
const (
	adcAWD   = 1 << 0
	adcEOC   = 1 << 1
	adcJEOC  = 1 << 2
	adcJSTRT = 1 << 3
	adcSTRT  = 1 << 4
	adcOVR   = 1 << 5
)

// The fields of CR1.
const (
	adcAWDCH   = 0x1F
	adcEOCIE   = 1 << 5
	adcAWDIE   = 1 << 6
	adcJEOCIE  = 1 << 7
	adcSCAN    = 1 << 8
	adcAWDSGL  = 1 << 9
	adcJAUTO   = 1 << 10
	adcDISCEN  = 1 << 11
	adcJDISCEN = 1 << 12
	adcDISCNUM = 7 << 13
	adcJAWDEN  = 1 << 22
	adcAWDEN   = 1 << 23
	adcRES     = 3 << 24
	adcOVRIE   = 1 << 26
)

// The fields of CR2.
const (
	adcADON     = 1 << 0
	adcCONT     = 1 << 1
	adcDMA      = 1 << 8
	adcDDS      = 1 << 9
	adcEOCS     = 1 << 10
	adcALIGN    = 1 << 11
	adcJEXTSEL  = 0xF << 16
	adcJEXTEN   = 3 << 20
	adcJSWSTART = 1 << 22
	adcEXTSEL   = 0xF << 24
	adcEXTEN    = 3 << 28
	adcSWSTART  = 1 << 30

	// The STM32F37x has these. Its calibration is done at once.
	adcSimpleCalibrate = 3 << 2
	adcSimpleJSWSTART  = 1 << 21
	adcSimpleSWSTART   = 1 << 22
)

// The registers that hold a sampling time for each channel, and a channel for each place in a sequence.
const (
	adcSMPWidth, adcSMPPerRegister = 3, 10
	adcSQWidth, adcSQPerRegister   = 5, 6

	adcL  = 0xF << 20 // in SQR1: the length of the regular sequence, less one
	adcJL = 3 << 20   // in JSQR: that of the injected sequence
)

// registers follows RM0090, 13.13.
func (a *adcV2) registers() []device.Register {
	resultsAreSteady := func() bool { return !a.busy() && !a.unread && a.sr&adcEOC == 0 }
	commands := uint32(adcSWSTART | adcJSWSTART)
	if a.simple() {
		commands = adcSimpleCalibrate | adcSimpleJSWSTART | adcSimpleSWSTART
	}
	rows := []device.Register{
		{Name: "SR", Value: &a.sr, OnWrite: a.statusWritten, Fields: rules{zeroClears(device.Word)}},
		{Name: "CR1", Value: &a.cr1},
		{Name: "CR2", Value: &a.cr2, OnWrite: a.controlWritten, Fields: rules{writeOnly(commands)}},
		{Name: "SMPR1", Value: &a.smpr[1]},
		{Name: "SMPR2", Value: &a.smpr[0]},
		{Name: "HTR", Reset: adcFullScale, Value: &a.htr},
		{Name: "LTR", Value: &a.ltr},
		{Name: "SQR1", Value: &a.sqr[2]},
		{Name: "SQR2", Value: &a.sqr[1]},
		{Name: "SQR3", Value: &a.sqr[0]},
		{Name: "JSQR", Value: &a.jsqr},
		{Name: "DR", Value: &a.dr, OnRead: a.readData, Steady: resultsAreSteady},
	}
	for n := range a.jdr {
		rows = append(rows,
			device.Register{Name: numbered("JOFR", n+1), Offset: 0x14 + 4*uint32(n), Value: &a.jofr[n]},
			device.Register{Name: numbered("JDR", n+1), Offset: adcJDR1 + 4*uint32(n), Value: &a.jdr[n], Steady: resultsAreSteady},
		)
	}
	return rows
}
