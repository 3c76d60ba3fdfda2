package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

// pwr is the power controller (RM0090, 5, and RM0351, 5). It has a steady supply, and regulators that are ready
// at once. Its two designs are in pwr_v1.go and pwr_v2.go, and its low-power modes in lowpower.go.
type pwr struct {
	*slot
	registerFile
	design powerDesign

	rcc    *rcc
	backup *backupDomain
	flash  flashController
	debug  *dbgmcu
	limits clockWatcher

	dbp, vos, lowPowerRun, bre bitField

	wakeUpPins      []wakeUpPin
	wakeUpTriggers  [len(wakeUpTriggers)]*tap
	wakesUpFromStop func()
	restarted       *clock.Event // ends Standby mode

	// usbSupply and portSupply say that VDDUSB and VDDIO2 are there. A chip that lacks the bit needs no telling.
	usbSupply, portSupply bitField
	suppliesChanged       []func()

	pwrState
}

type pwrState struct {
	registers [0xA0 / 4]uint32
	mode      powerMode
	wakesUp   bool // the reset to come is the end of Standby or Shutdown mode

	askedForBoost bool // see [pwrV2.boosted]
}

func newPWR(s *slot, rcc *rcc, backup *backupDomain, flash flashController, debug *dbgmcu, limits clockWatcher) *pwr {
	p := &pwr{slot: s, rcc: rcc, backup: backup, flash: flash, debug: debug, limits: limits}
	p.registerFile = registerFile{table: s.at.Registers(), words: p.registers[:]}
	device.Keep(s.Block, &p.pwrState)
	p.dbp, p.vos, p.lowPowerRun, p.bre, p.usbSupply = p.field("DBP"), p.field("VOS"), p.field("LPR"), p.field("BRE"), p.field("USV")
	for n, id := range slices.Concat(s.part.wakeUpPins, s.part.morePins) {
		p.wakeUpPins = append(p.wakeUpPins, wakeUpPin{tap: s.newTap(func(high bool) { p.wakeUpPinChanged(n, high) }), claim: s.newClaim(id)})
	}
	for n := range p.wakeUpTriggers {
		p.wakeUpTriggers[n] = s.newTap(p.wakeUpTriggerChanged)
	}
	p.restarted = s.newEventOn(s.m.NanoClock(), "end of Standby mode", clock.Anything, p.restart)
	s.m.OnSleep(p.coreSleeps)
	s.m.OnWake(p.coreWakes)
	if p.field("LPMS").exists() {
		p.design = newPWRV2(p)
	} else {
		p.design = newPWRV1(p)
	}
	return p
}

// supply gives the controller the port that has a supply of its own for all but its first two pins, if the chip has that supply.
func (p *pwr) supply(port *gpio) {
	if p.portSupply = p.field("IOSV"); p.portSupply.exists() {
		const pinsOfVDDIO2 = gpioPins &^ 3
		p.suppliesChanged = append(p.suppliesChanged, func() { port.isolate(device.Bits(!p.portSupply.isSet(), pinsOfVDDIO2)) })
		p.m.OnDrain(port.checkIsolated)
	}
}

func (p *pwr) followSupplies() {
	for _, follow := range p.suppliesChanged {
		follow()
	}
}

// powersUSB reports whether the transceiver has its supply.
func (p *pwr) powersUSB() bool { return !p.usbSupply.exists() || p.usbSupply.isSet() }

// Reset implements [emulator.Device].
func (p *pwr) Reset(cause emulator.ResetCause) {
	powerOn, before := cause == emulator.PowerOn, p.pwrState
	keepsBRE := p.bre.isSet() && p.backup.outlasts(cause)
	if p.mode >= standby && !powerOn {
		p.loseRAM()
	}
	if lostSupply := p.mode >= standby || powerOn && p.m.Cycles() > 0; lostSupply && !keepsBRE && p.backup.sram != nil {
		p.backup.sram.lose()
	}
	p.pwrState = pwrState{}
	p.Block.Reset(cause)
	if !powerOn {
		p.design.keepThroughReset(&before, before.wakesUp && cause == emulator.SystemReset)
	}
	p.bre.turn(keepsBRE)
	p.restarted.Cancel()
	p.listenForWakeUp()
	p.followSupplies()
}

// loseRAM follows Standby or Shutdown mode. Firmware can choose to keep SRAM2 through the first.
func (p *pwr) loseRAM() {
	var kept []emulator.Memory
	var contents [][]byte
	for _, m := range p.m.Board().Memories {
		if (m.Name == "SRAM2" || m.Name == "SRAM2A") && p.mode == standby && p.field("RRS").isSet() {
			kept, contents = append(kept, m), append(contents, slices.Clone(p.m.View(uint32(m.Base))[:m.Size]))
		}
	}
	p.m.LoseRAM()
	for i, m := range kept {
		_ = p.m.WriteMemory(uint32(m.Base), contents[i]) // it has just been read
	}
}

// scale returns VOS.
func (p *pwr) scale() uint32 { return p.vos.get() }

func (p *pwr) inLowPowerRun() bool { return p.lowPowerRun.isSet() }

// speeds returns the limits at the regulator's present setting (RM0090, 3.5.1).
func (p *pwr) speeds() *speeds {
	if boosted := p.part.regulator.boosted; boosted != nil && p.design.boosted() {
		return &boosted[p.scale()]
	}
	return &p.part.regulator.scales[p.scale()]
}
