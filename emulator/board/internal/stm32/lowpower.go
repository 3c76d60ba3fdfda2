package stm32

import (
	"slices"
	"strings"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// A powerMode is how much of the chip has its clocks (RM0090, 5.3, and RM0351, 5.3).
type powerMode uint8

const (
	running  powerMode = iota
	sleeping           // the RCC's registers choose; a sleep in which they stop nothing counts as running
	stopped            // Stop, Stop 0 and Stop 1: only the slow oscillators run, and only the EXTI wakes the core
	stop2              // the same, with fewer peripherals that can go on
	standby            // the core has no power, and wakes through a reset
	shutdown           // the same, and the chip starts as after a loss of power
)

func (m powerMode) isStop() bool { return m == stopped || m == stop2 }

func (m powerMode) String() string {
	return [...]string{"Run", "Sleep", "Stop", "Stop", "Standby", "Shutdown"}[m]
}

// A powerDesign is what differs between the two designs of power controller.
type powerDesign interface {
	// keepThroughReset restores what a reset spares. wakesUp says that the reset is the end of Standby mode.
	keepThroughReset(before *pwrState, wakesUp bool)

	// boosted reports whether over-drive or boost mode is on.
	boosted() bool

	deepSleepMode() powerMode
	entered(mode powerMode)
	leftStop()

	// wakeUpTime returns how long the chip takes from a wake-up event in the present mode to its next instruction.
	wakeUpTime() time.Duration

	wakeUpPinUse(n int) (enabled, activeHigh bool, pull wiring.Level)

	// wakeUpEvent records one from a pin or [fromRTC], and reports whether it would end Standby mode.
	wakeUpEvent(pin int) bool

	// pendingWakeUp names a flag that would end Standby mode at once, if there is one.
	pendingWakeUp() (flag, advice string)
}

const fromRTC = -1

// wakeUpTriggers end Standby mode.
var wakeUpTriggers = [...]string{"RTC_ALARM", "RTC_TAMP", "RTC_WKUP"}

// A wakeUpPin can end Standby mode too.
type wakeUpPin struct {
	*tap
	claim *claim // nil if the part lacks the port
}

// coreSleeps is called for as long as the core sleeps.
func (p *pwr) coreSleeps() {
	switch {
	case p.mode != running:
	case p.m.SleepsDeeply():
		p.sleepDeeply(p.design.deepSleepMode())
	case p.rcc.gatesInSleep:
		p.enter(sleeping)
	}
}

func (p *pwr) sleepDeeply(mode powerMode) {
	if p.flash.resetsInsteadOf(mode) {
		p.rcc.requestReset(emulator.SystemReset, csrLowPowerReset)
		return
	}
	p.design.entered(mode)
	p.rcc.fallBackToWakeUpClock()
	if mode.isStop() {
		p.enterStop(mode)
	} else {
		p.enterStandby(mode)
	}
}

func (p *pwr) coreWakes() {
	switch {
	case p.mode.isStop():
		p.design.leftStop()
		p.backup.rtc.busRestarts()
		p.enter(running)
		p.wakesUpFromStop()
	case p.mode == sleeping:
		p.enter(running)
	}
}

func (p *pwr) enter(mode powerMode) {
	p.mode = mode
	p.rcc.enter(mode)
}

// enterStop stops the clocks. For a debugger, DBG_STOP keeps everything clocked from the oscillator that the core will wake on.
func (p *pwr) enterStop(mode powerMode) {
	p.backup.rtc.checkWakesFrom(mode)
	if p.debug.keepsClocksInStop() {
		return
	}
	p.m.GateCoreClockInThisSleep()
	p.backup.rtc.busStops()
	p.enter(mode)
	if mode == stop2 && p.part.family == &wl {
		p.rcc.resetWhere(losesPowerInStop2)
	}
}

// losesPowerInStop2 reports whether an STM32WL forgets a peripheral's registers in that mode.
func losesPowerInStop2(g *gate) bool {
	return g.Name != "I2C3" && !g.worksInStop2() && slices.ContainsFunc(
		[]string{"ADC", "DMA", "I2C", "LPTIM", "SPI", "TIM", "USART"}, func(kind string) bool { return strings.HasPrefix(g.Name, kind) })
}

// wakeUpTime returns how long the clocks would take to start, which is 0 outside Stop mode.
func (p *pwr) wakeUpTime() time.Duration {
	if !p.mode.isStop() {
		return 0
	}
	return p.design.wakeUpTime()
}

// enterStandby resets all but the backup domain and the IWDG. The pins then float.
func (p *pwr) enterStandby(mode powerMode) {
	flag, advice := p.design.pendingWakeUp()
	if flag == "" {
		p.m.PowerDown()
	} else {
		// The core does not count as powered down, so firmware that does this at every boot is seen to be in a boot loop.
		p.report(finding.BadSetting, 0, "enters "+mode.String()+" mode while "+flag+" is set, so the chip wakes at once", advice)
		p.m.GateCoreClockInThisSleep()
	}
	p.enter(mode)
	p.rcc.resetWhere(func(g *gate) bool {
		return !slices.Contains([]string{"RCC", "PWR", "RTC", "TAMP", "FLASH"}, g.Name) && (g.Name != "IWDG" || mode == shutdown)
	})
	p.listenForWakeUp()
	p.backup.rtc.checkWakesFrom(mode)
	if flag != "" {
		p.wakeUp()
	}
}

func (p *pwr) wakeUp() {
	if p.mode >= standby && !p.restarted.Scheduled() {
		p.restarted.After(uint64(p.design.wakeUpTime()))
	}
}

// restart ends Standby or Shutdown mode.
func (p *pwr) restart() {
	var flags uint32
	if p.wakesUp = true; p.mode == shutdown {
		flags = csrPowerOnReset
	}
	p.rcc.requestReset(emulator.SystemReset, flags)
}

// listenForWakeUp follows the mode and the bits that enable the wake-up pins, which makes them inputs.
// Enabling one while it is at its active level counts as an edge (RM0090, 5.4.2).
func (p *pwr) listenForWakeUp() {
	effect := clock.Quiet
	if p.mode >= standby {
		effect = clock.Anything
	}
	for n, name := range wakeUpTriggers {
		p.wakeUpTriggers[n].listen(p.chip.trigger(name).pin(), effect)
	}
	for n, w := range p.wakeUpPins {
		enabled, _, pull := p.design.wakeUpPinUse(n)
		wasListening := w.pin != nil
		if enabled {
			w.claim.take(wiring.Floating, pull)
		}
		w.listen(pinIf(enabled, w.claim.pin()), clock.Anything)
		if !enabled {
			w.claim.release()
		}
		if w.pin != nil && !wasListening {
			p.wakeUpPinChanged(n, w.high)
		}
	}
}

func (p *pwr) wakeUpPinChanged(n int, high bool) {
	if _, activeHigh, _ := p.design.wakeUpPinUse(n); high == activeHigh && p.design.wakeUpEvent(n) {
		p.wakeUp()
	}
}

func (p *pwr) wakeUpTriggerChanged(rising bool) {
	if rising && p.design.wakeUpEvent(fromRTC) {
		p.wakeUp()
	}
}

// listensWithoutClock says that the wake-up pins work in Standby mode, in which PWR has no clock.
func (p *pwr) listensWithoutClock() {}

// Armed implements [emulator.ListeningDevice].
func (p *pwr) Armed() (all []emulator.Armed) {
	for n, w := range p.wakeUpPins {
		if _, activeHigh, _ := p.design.wakeUpPinUse(n); p.mode >= standby && w.pin != nil {
			all = append(all, emulator.Armed{Pin: w.pin, Level: wiring.LevelOf(activeHigh), Effect: clock.Anything})
		}
	}
	return all
}
