package stm32

import (
	"slices"
	"time"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// The registers that all families have in the same places, as indices of words.
const (
	pwrCR3 = 0x08 / 4
	pwrCR4 = 0x0C / 4
	pwrSR1 = 0x10 / 4
	pwrCR5 = 0x80 / 4 // of the G4 and the L4+

	pwrFirstPull, pwrLastPull = 0x20 / 4, 0x64 / 4
)

// Their fields. The low bits of CR3, CR4, SR1 and SCR are those of the wake-up pins.
const (
	pwrWakeUpPins = 0x1F
	pwrAPC        = 1 << 10 // in CR3
	pwrEIWUL      = 1 << 15 // in CR3
	pwrC2BOOT     = 1 << 15 // in CR4
	pwrStandby    = 1 << 8  // SBF in SR1, and CSBF in SCR
	pwrWUFI       = 1 << 15 // in SR1
	pwrR1MODE     = 1 << 8  // in CR5
)

// pwrV2 is the power controller of the STM32G4, L4, WB and WL, which has several Stop modes and Shutdown mode.
type pwrV2 struct {
	*pwr
	lpms, secondCoreLPMS bitField

	// These record the modes that the chip has been in. The WB and the WL have them in EXTSCR.
	standbyFlag, stopFlag, stop2Flag bitField
}

func newPWRV2(p *pwr) *pwrV2 {
	v := &pwrV2{pwr: p, lpms: p.field("CR1.LPMS"), secondCoreLPMS: p.field("C2CR1.LPMS")}
	v.standbyFlag, v.stopFlag, v.stop2Flag = p.field("C1SBF"), p.field("C1STOPF"), p.field("C1STOP2F")
	if !p.part.hasRadio() {
		v.standbyFlag = bitField{word: &p.registers[pwrSR1], bits: pwrStandby}
	}
	const rangeOne, ignoresSecondCore, deselected = 1 << 9, 7, 1 << 15
	listen := func(_, _ uint32) { p.listenForWakeUp() }
	lowPower, ready := p.field("REGLPS").bits|p.field("REGLPF").bits, p.field("FLASHRDY").bits|p.field("SDSMPSF").bits
	rows := p.rows(
		device.Register{Name: "CR1", Reset: rangeOne, OnWrite: func(_, _ uint32) { p.limits.changed() }},
		device.Register{Name: "CR2", OnWrite: func(_, _ uint32) { p.followSupplies() }},
		device.Register{Name: "CR3", Reset: pwrEIWUL, Fields: rules{lacks(pwrAPC, "pulls for Standby mode")}, OnWrite: listen},
		device.Register{Name: "CR4", Fields: rules{lacks(pwrC2BOOT, "second core")}, OnWrite: listen},
		device.Register{Name: "SR1", Peek: func() uint32 { return p.registers[pwrSR1] | device.Bits(v.rtcWakesUp(), pwrWUFI) }},
		device.Register{Name: "SR2", Peek: func() uint32 { return ready | device.Bits(p.inLowPowerRun(), lowPower) }},
		device.Register{Name: "SCR", OnWrite: func(_, written uint32) { p.registers[pwrSR1] &^= written }},
		device.Register{Name: "EXTSCR", Fields: rules{writeOnly(7), readOnly(device.Word)}, OnWrite: v.clearModeFlags},
		device.Register{Name: "C2CR1", Reset: device.Bits(p.part.family == &wl, ignoresSecondCore)},
		device.Register{Name: "SUBGHZSPICR", Reset: deselected, Fields: rules{lacks(deselected, "line to the sub-GHz radio")}},
	)
	if p.part.regulator.boosted != nil {
		rows = append(slices.DeleteFunc(rows, func(r device.Register) bool { return r.Name == "CR5" }), device.Register{
			Name: "CR5", Offset: 4 * pwrCR5, Reset: pwrR1MODE, Value: &p.registers[pwrCR5], Fields: rules{device.Plain("R1MODE", pwrR1MODE)},
			OnWrite: func(old, written uint32) {
				p.askedForBoost = written == old && p.part.family == &g4
				p.limits.changed()
			},
		})
	}
	if p.part.family == &wl { // embassy-stm32 0.6 reads these when it looks for the second core's enables in the RCC
		rows = append(rows, device.Register{Name: "reserved", Offset: 0x60}, device.Register{Name: "reserved", Offset: 0x64})
	}
	p.readsWithoutClock = true // stm32g4xx-hal reads VOS in that way at every start, and would panic at a 0
	p.declare(rows...)
	return v
}

// boosted follows R1MODE. embassy-stm32 0.6 asks for boost mode on an STM32G4 by clearing the wrong bit
// of CR5, and its tests pass on chips at 170 MHz even so. Such a write, which changes nothing, also counts.
func (v *pwrV2) boosted() bool { return v.registers[pwrCR5]&pwrR1MODE == 0 || v.askedForBoost }

func (v *pwrV2) clearModeFlags(_, written uint32) {
	const ofFirstCore = 1 << 0
	if written&ofFirstCore != 0 {
		v.standbyFlag.turn(false)
		v.stopFlag.turn(false)
		v.stop2Flag.turn(false)
	}
}

// keepThroughReset keeps the flags through any reset, and the settings for waking up through the end of Standby mode (RM0351, 5.4).
func (v *pwrV2) keepThroughReset(before *pwrState, wakesUp bool) {
	if before.mode == shutdown {
		v.registers[pwrSR1] = before.registers[pwrSR1] & pwrWakeUpPins
		return
	}
	for i := range v.registers {
		setting := i == pwrCR3 || i == pwrCR4 || pwrFirstPull <= i && i <= pwrLastPull
		if i == pwrSR1 || &v.registers[i] == v.standbyFlag.word || setting && wakesUp {
			v.registers[i] = before.registers[i]
		}
	}
}

// deepSleepMode is the shallower of those that the two cores ask for, although the second never runs.
func (v *pwrV2) deepSleepMode() powerMode {
	chosen := v.lpms.get()
	if v.secondCoreLPMS.exists() {
		chosen = min(chosen, v.secondCoreLPMS.get())
	}
	mode := [8]powerMode{stopped, stopped, stop2, standby, shutdown, shutdown, shutdown, shutdown}[chosen]
	if mode == stop2 && v.part.family == &g4 { // which has no such mode
		return stopped
	}
	return mode
}

func (v *pwrV2) entered(mode powerMode) {
	switch {
	case mode == standby:
		v.standbyFlag.turn(true)
	case mode == stop2 && v.stop2Flag.exists():
		v.stop2Flag.turn(true)
	case mode.isStop():
		v.stopFlag.turn(true)
	}
}

func (v *pwrV2) leftStop() {}

// wakeUpTime is assumed. The figures are rounded from those that the data sheets give for the several clocks and regulators.
func (v *pwrV2) wakeUpTime() time.Duration {
	return time.Duration([...]int{stopped: 6, stop2: 9, standby: 20, shutdown: 260}[v.mode]) * time.Microsecond
}

func (v *pwrV2) wakeUpPinUse(n int) (enabled, activeHigh bool, pull wiring.Level) {
	return v.registers[pwrCR3]>>n&1 != 0, v.registers[pwrCR4]>>n&1 == 0, wiring.Floating
}

func (v *pwrV2) wakeUpEvent(pin int) bool {
	if pin == fromRTC {
		return v.registers[pwrCR3]&pwrEIWUL != 0
	}
	v.registers[pwrSR1] |= 1 << pin
	return true
}

func (v *pwrV2) rtcWakesUp() bool {
	return v.registers[pwrCR3]&pwrEIWUL != 0 && slices.ContainsFunc(v.wakeUpTriggers[:], func(t *tap) bool { return t.high })
}

func (v *pwrV2) pendingWakeUp() (flag, advice string) {
	switch {
	case v.registers[pwrSR1]&pwrWakeUpPins != 0:
		return "the flag of a wake-up pin", "clear it through PWR_SCR first"
	case v.rtcWakesUp():
		return "a flag of the RTC", "clear it first"
	}
	return "", ""
}
