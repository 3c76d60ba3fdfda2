package stm32

import (
	"slices"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

const usbISTR = 0x44

// The fields of CNTR. Its upper byte has the masks of the flags in the same bits of ISTR.
const (
	usbFRES   = 1 << 0
	usbPDWN   = 1 << 1
	usbFSUSP  = 1 << 3
	usbRESUME = 1 << 4
)

// The fields of ISTR, DADDR and BCDR.
const (
	usbDIR   = 1 << 4
	usbESOF  = 1 << 8
	usbSOF   = 1 << 9
	usbRESET = 1 << 10
	usbSUSP  = 1 << 11
	usbWKUP  = 1 << 12
	usbCTR   = 1 << 15

	usbADD = 0x7F
	usbEF  = 1 << 7

	usbDPPU = 1 << 15
)

// usbFS is the full-speed device controller of the STM32F3, G4, WB and smaller L4s (RM0440, 45). This file has its
// link to the bus, and usb_fs_endpoint.go its transactions. It takes its pins whatever their port says.
// The STM32F3 has no pull-up of its own, and the board's is taken to be on while the transceiver is.
type usbFS struct {
	*slot
	usb    *wiring.USB
	memory *packetMemory
	pwr    *pwr

	irqs     [2]usbInterrupts // the second are those that the STM32F3 can move them to
	remapped bitField
	wakeUp   *trigger

	idle, frame *clock.Event
	usbFSState
}

// usbInterrupts are the one for every event, and the one for isochronous and double-buffered transfers.
type usbInterrupts struct{ low, high device.Interrupt }

type usbFSState struct {
	cntr, istr, daddr, btable, lpmcsr, bcdr uint32
	endpoints                               [usbEndpoints]usbEndpoint

	sofs        uint64 // the host's count of them, as of the last look
	inReset     bool
	sawIdle     bool   // SUSP has been set since the last traffic
	connectedAt uint32 // the instruction that last turned the pull-up on
}

func newUSBFS(s *slot, memory *packetMemory, pwr *pwr) *usbFS {
	const linkPower, chargerDetection = 1 << 0, 0xF
	u := &usbFS{slot: s, memory: memory, pwr: pwr, wakeUp: s.newTrigger("WKUP"), remapped: s.chip.setting("USB_IT_RMP")}
	device.Keep(s.Block, &u.usbFSState)
	u.irqs[0] = usbInterrupts{low: s.newInterrupt("LP"), high: s.newInterrupt("HP")}
	u.irqs[1] = usbInterrupts{low: noInterrupt{}, high: noInterrupt{}}
	if low := slices.Index(s.part.Vectors, "USB_LP"); low >= 0 && u.remapped.exists() {
		u.irqs[1] = usbInterrupts{low: s.chip.connectIRQ(low), high: s.chip.connectIRQ(low - 1)}
	}
	u.usb = s.m.AddUSB(s.Name, u)
	u.idle = s.newEventOn(s.m.NanoClock(), "idle bus", clock.Anything, func() {
		u.istr, u.sawIdle = u.istr|usbSUSP, true
		u.update()
	})
	u.frame = s.newEventOn(s.m.NanoClock(), "start of a frame", clock.Anything, func() {
		u.istr |= device.Bits(u.usb.State() != wiring.USBActive, usbESOF)
		u.update()
	})
	s.AfterWrite, s.reclocked = u.update, u.update
	pwr.suppliesChanged = append(pwr.suppliesChanged, u.update)
	s.m.OnDrain(u.explainAbsence)
	s.declare(append(u.endpointRegisters(),
		device.Register{Name: "CNTR", Reset: usbFRES | usbPDWN, Value: &u.cntr, OnWrite: u.controlWritten},
		device.Register{Name: "ISTR", Value: &u.istr, Peek: u.status, Fields: rules{readOnly(usbCTR | 0x1F), zeroClears(device.Word)}},
		device.Register{Name: "FNR", Peek: u.frameStatus, Steady: func() bool { return u.usb.State() != wiring.USBActive }},
		device.Register{Name: "DADDR", Value: &u.daddr},
		device.Register{Name: "BTABLE", Value: &u.btable},
		device.Register{Name: "LPMCSR", Value: &u.lpmcsr, Fields: rules{lacks(linkPower, "link power management")}},
		device.Register{Name: "BCDR", Value: &u.bcdr, Fields: rules{lacks(chargerDetection, "detection of chargers"), readOnly(0xF << 4)}},
	)...)
	return u
}

// Reset implements [emulator.Device].
func (u *usbFS) Reset(cause emulator.ResetCause) {
	u.usbFSState = usbFSState{sofs: u.usb.SOFs()}
	u.Block.Reset(cause)
	u.update()
}

// listensWithoutClock says that the wake-up signal works in Stop mode.
func (u *usbFS) listensWithoutClock() {}

// Armed implements [emulator.ListeningDevice].
func (u *usbFS) Armed() []emulator.Armed {
	if !u.usb.PulledUp() {
		return nil
	}
	var who observers
	who.add(u.effectOf(device.Word), !u.closed())
	who.add(u.wakeUp.wire.Watched())
	changes := u.addresses(usbISTR)
	for n := range uint32(usbEndpoints) {
		changes = append(changes, u.Base+4*n)
	}
	return []emulator.Armed{{USB: u.usb, Effect: who.effect.And(clock.Quiet), Changes: changes}}
}

func (u *usbFS) effectOf(flags uint32) clock.Effect {
	return device.EffectOf(u.irqs[u.remapped.get()].low, u.cntr&flags&^0xFF != 0)
}

func (u *usbFS) controlWritten(old, _ uint32) {
	if u.cntr&usbFRES != 0 && u.cntr&usbPDWN == 0 {
		u.resetFunction()
	}
	if u.cntr&^old&usbRESUME != 0 {
		u.usb.WakeUp()
	}
}

// resetFunction is what a reset on the bus does. Flags of transactions that firmware has not yet seen stay.
func (u *usbFS) resetFunction() {
	u.istr, u.daddr = u.istr|usbRESET, 0
	for n := range u.endpoints {
		u.endpoints[n] = usbEndpoint{register: u.endpoints[n].register & (epCTRRX | epCTRTX)}
	}
}

// StateChanged implements [wiring.USBController].
func (u *usbFS) StateChanged(_, to wiring.USBState) {
	if u.cntr&usbFSUSP != 0 && u.usb.PulledUp() && (to == wiring.USBResuming || to == wiring.USBReset) {
		const lowPowerMode = 1 << 2
		u.istr, u.cntr = u.istr|usbWKUP, u.cntr&^lowPowerMode
		u.wakeUp.pulse()
	}
	u.update()
}

func (u *usbFS) wantsPullUp() bool {
	return u.cntr&usbPDWN == 0 && (u.bcdr&usbDPPU != 0 || u.part.family == &f3)
}

// update brings the pull-up, the flags, the events and the interrupts into line with the registers and the bus.
func (u *usbFS) update() {
	pullUp := u.wantsPullUp() && u.pwr.powersUSB()
	if u.wantsPullUp() && !u.usb.PulledUp() {
		u.connectedAt = u.PC()
	}
	u.usb.SetPullUp(pullUp)
	state, working := u.usb.State(), pullUp && u.cntr&usbFRES == 0 && u.Clock.Hz() != 0
	if working && state == wiring.USBReset && !u.inReset {
		u.resetFunction()
	}
	u.inReset = working && state == wiring.USBReset
	u.istr, u.sofs = u.istr|device.Bits(working && u.usb.SOFs() > u.sofs, usbSOF), u.usb.SOFs()
	u.planEvents(working, state)

	pending, urgent := u.status()&u.cntr&^0xFF != 0, u.cntr&usbCTR != 0 && slices.ContainsFunc(u.endpoints[:], usbEndpoint.isUrgent)
	for i, irqs := range u.irqs {
		chosen := uint32(i) == u.remapped.get()
		irqs.low.Set(chosen && pending)
		irqs.high.Set(chosen && urgent)
	}
}

// planEvents schedules the suspend of an idle bus, and the next frame unless its flag is still set.
func (u *usbFS) planEvents(working bool, state wiring.USBState) {
	const suspendAfter = 3 * time.Millisecond
	idle := state == wiring.USBIdle || state == wiring.USBSuspended || state == wiring.USBUnplugged
	switch u.sawIdle = u.sawIdle && idle; {
	case !working || !idle || u.sawIdle || u.cntr&usbFSUSP != 0:
		u.idle.Cancel()
	case u.idle.Scheduled():
	case state == wiring.USBSuspended:
		u.idle.Plan(0, u.effectOf(usbSUSP))
	default:
		u.idle.Plan(u.m.NanoClock().Now()+uint64(suspendAfter), u.effectOf(usbSUSP))
	}

	// A frame that is expected and does not come sets ESOF, by which drivers time a remote wake-up.
	flag, next := uint32(usbSOF), u.usb.NextFrame()
	if state != wiring.USBActive {
		flag, next = usbESOF, (u.m.NanoClock().Now()/uint64(wiring.USBFrame)+1)*uint64(wiring.USBFrame)
	}
	if !working || u.istr&flag != 0 || flag == usbESOF && u.cntr&(usbFSUSP|usbRESUME) == usbFSUSP {
		next = clock.Never
	}
	u.frame.Plan(next, u.effectOf(flag))
}

// Write implements [emulator.Device]. A frame that has already begun must not set SOF after the write has cleared it.
func (u *usbFS) Write(offset uint32, size uint8, value uint32) {
	u.sofs = u.usb.SOFs()
	u.Block.Write(offset, size, value)
}

// status returns ISTR, which names the first endpoint that has finished a transaction.
func (u *usbFS) status() uint32 {
	n := slices.IndexFunc(u.endpoints[:], usbEndpoint.isUrgent)
	if n < 0 {
		n = slices.IndexFunc(u.endpoints[:], func(e usbEndpoint) bool { return e.register&(epCTRRX|epCTRTX) != 0 })
	}
	if n < 0 {
		return u.istr
	}
	return u.istr | usbCTR | uint32(n) | device.Bits(u.endpoints[n].register&epCTRRX != 0, usbDIR)
}

// frameStatus returns FNR, whose top bits show the two lines.
func (u *usbFS) frameStatus() uint32 {
	const locked, minusHigh, plusHigh = 1 << 13, 1 << 14, 1 << 15
	lines := uint32(plusHigh)
	switch u.usb.State() {
	case wiring.USBReset:
		lines = 0
	case wiring.USBResuming:
		lines = minusHigh
	case wiring.USBActive:
		lines |= locked
	}
	return lines | uint32(u.usb.FrameNumber())
}

// explainAbsence is called when the run ends. It says why a controller that firmware has set up has never shown itself to the host.
func (u *usbFS) explainAbsence() {
	switch {
	case u.wantsPullUp() && !u.pwr.powersUSB():
		u.reportNoUSBSupply(u.connectedAt)
	case u.connectedAt == 0 && u.cntr&(usbFRES|usbPDWN|usbRESET) == usbRESET:
		u.report(finding.USBController, 0, "has its pull-up off, so the host has seen no device", "set DPPU in USB_BCDR")
	}
}
