package stm32

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/otg"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

const usbLeastHCLK = 14_200_000

// otgConfig returns how a controller is built. The values of CID, GSNPSID and GHWCFG are those that
// TinyUSB's authors have read from chips of the same generation.
func otgConfig(s *slot) otg.Config {
	const firstRelease, laterRelease = 0x4F54281A, 0x4F54320A
	highSpeed, first := s.Name == "USB_OTG_HS", s.part.is("f401", "f401xc", "f405", "f411", "f429")
	switch {
	case first && highSpeed:
		return otg.Config{Endpoints: 6, RAMWords: 1024, HighSpeed: true, ProductID: 0x1100, Release: firstRelease, Hardware: [...]uint32{0, 0x229ED590, 0x03F403E8, 0x17F00030}}
	case first:
		return otg.Config{Endpoints: 4, RAMWords: 320, ProductID: 0x1200, Release: firstRelease, Hardware: [...]uint32{0, 0x229DCD20, 0x020001E8, 0x0FF08030}}
	case highSpeed:
		return otg.Config{Endpoints: 9, RAMWords: 1024, HighSpeed: true, ProductID: 0x2100, Release: laterRelease, Hardware: [...]uint32{0, 0x229FE190, 0x03EED2E8, 0x23F00030}}
	}
	return otg.Config{Endpoints: 6, RAMWords: 320, ProductID: 0x2000, Release: laterRelease, Hardware: [...]uint32{0, 0x229ED520, 0x0200D1E8, 0x17F08030}}
}

// usbOTG is an OTG controller (RM0090, 34 and 35). Package otg has the core, and this is how the
// chip is wired to it. The board is taken to lead VBUS to its pin, and to leave the ID pin open.
type usbOTG struct {
	*slot
	core              *otg.Core
	pwr               *pwr
	dp, dm, framePin  *signal
	wakeUp, frame     *trigger
	ulpiClockIsChosen func() bool
}

// newUSBOTG takes a function that says whether the clock of a ULPI transceiver is chosen in the present power mode.
func newUSBOTG(s *slot, pwr *pwr, ulpiClockIsChosen func() bool) *usbOTG {
	config := otgConfig(s)
	u := &usbOTG{
		slot: s, pwr: pwr, dp: s.newSignal("DP"), dm: s.newSignal("DM"), framePin: s.newSignal("SOF"),
		wakeUp: s.newTrigger("WKUP"), frame: s.newTrigger("SOF"),
		ulpiClockIsChosen: func() bool { return config.HighSpeed && ulpiClockIsChosen() },
	}
	irqs := otg.Interrupts{Global: s.newInterrupt("GLOBAL")}
	if config.HighSpeed {
		irqs.Endpoint1In, irqs.Endpoint1Out = s.newInterrupt("EP1_IN"), s.newInterrupt("EP1_OUT")
	}
	u.core = otg.New(s.m, s.Block, config, u, irqs)
	pwr.suppliesChanged = append(pwr.suppliesChanged, u.core.Update)
	s.reclocked, u.dp.rerouted = u.core.Update, u.core.Update
	u.frame.wire.SetWaveform(u.core.Update) // which is called when the trigger gains or loses a listener
	return u
}

// Read implements [emulator.Device].
func (u *usbOTG) Read(offset uint32, size uint8) uint32 { return u.core.Read(offset, size) }

// Write implements [emulator.Device].
func (u *usbOTG) Write(offset uint32, size uint8, value uint32) { u.core.Write(offset, size, value) }

// Reset implements [emulator.Device].
func (u *usbOTG) Reset(cause emulator.ResetCause) { u.core.Reset(cause) }

// Steady implements [emulator.SteadyDevice].
func (u *usbOTG) Steady(offset uint32) bool { return u.core.Steady(offset) }

// listensWithoutClock says that the wake-up signal works in Stop mode.
func (u *usbOTG) listensWithoutClock() {}

// Armed implements [emulator.ListeningDevice].
func (u *usbOTG) Armed() (all []emulator.Armed) {
	if !u.closed() {
		all = u.core.Armed()
	}
	if effect, watched := u.wakeUp.wire.Watched(); watched && u.core.Connector().PulledUp() {
		all = append(all, emulator.Armed{USB: u.core.Connector(), Effect: effect})
	}
	return all
}

// Attached implements [otg.Chip].
func (u *usbOTG) Attached() bool { return u.dp.connected() && u.pwr.powersUSB() }

// ReportDetached implements [otg.Chip].
func (u *usbOTG) ReportDetached(origin uint32) {
	if u.dp.connected() {
		u.reportNoUSBSupply(origin)
	} else {
		u.reportUnconnected(origin, u.dp, "the host has seen no device")
	}
}

// PassesPackets implements [otg.Chip].
func (u *usbOTG) PassesPackets(origin uint32) bool {
	switch {
	case !u.usbClockWorks(origin):
	case u.m.CoreClock().Hz() < usbLeastHCLK:
		u.report(finding.USBController, origin, fmt.Sprintf("needs an HCLK of at least %s, so %s", megahertz(usbLeastHCLK), usbIsSilent), "raise the core's clock")
	case u.ulpiClockIsChosen():
		u.report(finding.USBController, origin, "waits for the clock of a ULPI transceiver, so "+usbIsSilent,
			"with the chip's own transceiver, clear OTGHSULPIEN in RCC_AHB1ENR, and also OTGHSULPILPEN in RCC_AHB1LPENR if the core sleeps")
	case !u.dm.connected():
		u.reportUnconnected(origin, u.dm, usbIsSilent)
	default:
		return true
	}
	return false
}

// SignalWakeUp implements [otg.Chip].
func (u *usbOTG) SignalWakeUp() { u.wakeUp.pulse() }

// SignalFrame implements [otg.Chip]. The pulse on the pin has no length here.
func (u *usbOTG) SignalFrame() {
	u.frame.pulse()
	if u.core.DrivesFramePin() {
		u.framePin.drive(wiring.High)
		u.framePin.drive(wiring.Low)
	}
}

// FramesWatched implements [otg.Chip].
func (u *usbOTG) FramesWatched() (clock.Effect, bool) {
	var who observers
	who.add(u.frame.wire.Watched())
	who.add(clock.Anything, u.core.DrivesFramePin() && u.framePin.connected())
	return who.effect, who.any
}

// OutOfReach implements [otg.Chip].
func (u *usbOTG) OutOfReach(addr uint32) string {
	if u.part.outOfDMAReach().Contains(addr) {
		return onlyCoreReachesCCM
	}
	return ""
}
