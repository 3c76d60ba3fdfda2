package stm32

import (
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

// A clockWatcher is told of every change that bears on the clocks' limits.
type clockWatcher interface {
	changed()
	reset()
}

// rcc is the reset and clock control of every family (RM0090, 6 and 7). It finds its fields by name.
// Its registers are in rcc_registers.go, its oscillators in oscillator.go and pll.go, and the
// frequencies that follow from them in clocktree.go.
type rcc struct {
	*slot
	registerFile
	clockTree
	irq         device.Interrupt
	oscillators [oscillators]oscillator
	mco         []*mco
	gates       []*gate // of every peripheral, its own included
	csr, bdcr   bitField

	// echoes are the fields that say that the chip has followed a setting, each with that setting. It does so at once.
	echoes [][2]bitField

	limits          clockWatcher
	backup          *backupDomain
	flashWaitStates func() uint32

	rccState
}

type rccState struct {
	registers [0x190 / 4]uint32

	mode         powerMode
	gatesInSleep bool // Sleep mode stops a clock that is on in Run mode
	lsiForced    bool // the IWDG runs
	guessed      bool // the frequency of the crystal was not given

	// supposedCrystal, unless it is 0, stands in for the real one while the limits are being checked.
	supposedCrystal uint64

	// ownReset says that a peripheral has asked for the reset to come, which sets the flags in ownFlags.
	ownReset bool
	ownFlags uint32
}

func newRCC(s *slot, limits clockWatcher, backup *backupDomain) *rcc {
	r := &rcc{slot: s, limits: limits, backup: backup, irq: s.newInterrupt("GLOBAL")}
	r.registerFile = registerFile{table: s.at.Registers(), words: r.registers[:]}
	device.Keep(s.Block, &r.rccState)
	r.csr, r.bdcr = r.register("CSR"), r.register("BDCR")
	for _, pair := range [...][2]string{{"SMPSSWS", "SMPSSEL"}, {"HSIKERDY", "HSIKERON"}, {"LSESYSRDY", "LSESYSEN"}, {"RFRSTF", "RFRST"}} {
		if status := r.field(pair[0]); status.exists() {
			r.echoes = append(r.echoes, [2]bitField{status, r.field(pair[1])})
		}
	}
	r.addOscillators()
	r.growTree()
	r.addMCOs()
	r.AfterWrite = r.update
	r.declareRegisters()
	return r
}

// control gives the RCC a gate to open and close, and a clock to drive.
func (r *rcc) control(g *gate) {
	if g.source == nil {
		g.source = r.clock(g.owner.Kernel())
	}
	if g.Name != "FLASH" { // which the core needs, so its bit is only of use while code runs from RAM
		g.enable, g.reset = r.field(g.owner.Enable()), r.field(g.owner.Reset())
	}
	if register, _, _ := strings.Cut(g.owner.Enable(), "."); g.enable.exists() {
		for _, suffix := range [...]string{"LPENR", "SMENR"} {
			if inSleep := r.register(strings.Replace(register, "ENR", suffix, 1)); inSleep.exists() {
				g.enableInSleep = bitField{word: inSleep.word, bits: g.enable.bits}
			}
		}
	}
	r.gates = append(r.gates, g)
}

// requestReset is how a watchdog, or the end of Standby mode, resets the chip.
func (r *rcc) requestReset(cause emulator.ResetCause, flags uint32) {
	r.ownReset, r.ownFlags = true, flags
	r.m.RequestReset(cause)
}

// Reset implements [emulator.Device]. The reset flags outlast all but a loss of power, and BDCR is in the backup domain.
func (r *rcc) Reset(cause emulator.ResetCause) {
	bdcr, flags := r.bdcr.get(), r.csr.get()&csrResetFlags
	r.Block.Reset(cause)
	if cause != emulator.PowerOn {
		r.csr.set(r.csr.get()&^csrResetFlags | flags | r.flagsFor(cause))
	}
	r.bdcr.set(device.Bits(r.backup.outlasts(cause), bdcr))
	r.mode, r.gatesInSleep, r.lsiForced, r.ownReset = running, false, false, false
	r.limits.reset()
	r.update()
}

// flagsFor returns the flags that a reset sets in CSR. Every reset but the end of Standby
// mode drives the NRST pin low, and so also counts as a reset by the pin (RM0090, 6.1.2).
func (r *rcc) flagsFor(cause emulator.ResetCause) uint32 {
	switch {
	case cause == emulator.PinReset:
		return csrPinReset
	case r.ownReset:
		return r.ownFlags | device.Bits(r.ownFlags != 0, csrPinReset)
	case cause == emulator.WatchdogReset:
		return csrWatchdogReset | csrPinReset
	}
	return csrSoftwareReset | csrPinReset
}

// resetWhere resets some of the peripherals.
func (r *rcc) resetWhere(chosen func(*gate) bool) {
	for _, g := range r.gates {
		if chosen(g) {
			g.Reset(emulator.SystemReset)
		}
	}
}

func (r *rcc) enablesChanged(_, _ uint32) {
	r.gatesInSleep = slices.ContainsFunc(r.gates, func(g *gate) bool { return g.enable.isSet() && g.stopsInSleep() })
}

// enter gives the peripherals the clocks that they have in a power mode.
func (r *rcc) enter(mode powerMode) {
	r.mode = mode
	r.update()
}

// accessTo says whether a peripheral has its clock and is out of reset.
func (r *rcc) accessTo(g *gate) access {
	switch {
	case g.enable.exists() && !g.enable.isSet():
		return clockOff
	case g.reset.isSet():
		return heldInReset
	case r.mode == running || !g.enable.exists():
		return open
	case r.mode == sleeping && !g.stopsInSleep(), r.mode.isStop() && g.goesOnIn(r.mode):
		return open
	}
	return stoppedToSavePower
}

// update brings the oscillators, the system clock and all other clocks into line with the registers.
func (r *rcc) update() {
	r.startAndStopOscillators()
	if wanted := r.systemSources[r.sw.get()]; wanted != noOscillator && r.oscillators[wanted].ready.isSet() {
		r.sws.set(r.sw.get())
	}
	for _, echo := range r.echoes {
		echo[0].set(echo[1].get())
	}
	r.irq.Set(slices.ContainsFunc(r.oscillators[:], func(o oscillator) bool { return o.flag.isSet() }))
	r.distribute()
	r.limits.changed()
}
