package otg

import (
	"fmt"
	"time"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

const (
	suspendAfter = 3 * time.Millisecond // with no traffic

	// vbusLag is how long VBUS takes to fall once the cable is out, and the least time that it then
	// stays low. It is assumed. Drivers count on the last transfer being over by then.
	vbusLag = time.Millisecond
)

// The least and the most time for which a device may signal remote wake-up (USB 2.0, 7.1.7.7).
const shortestWakeUp, longestWakeUp = time.Millisecond, 15 * time.Millisecond

// A busState is what the core makes of the bus. A reset can follow any state, and turning
// the pull-up off leads back to awake.
//
//	awake ─▶ suspended ─▶ awake      inReset ─▶ awake
type busState uint8

const (
	awake busState = iota
	suspended
	inReset
)

// A supply is the state of VBUS at the core's comparator.
//
//	steady ─▶ falling ─▶ fallen ─▶ steady
type supply uint8

const (
	steady supply = iota // it is there if the cable is in
	falling
	fallen
)

// link is the state of the core's connection to its host.
type link struct {
	vbus       supply
	session    bool // VBUS is valid, or is taken to be
	powered    bool // there is a session, and firmware has connected
	bus        busState
	enumerated bool // a reset has ended, so the speed is known

	wakingSince time.Duration // when the signal of a remote wake-up began, or 0

	// These are the instructions that first unmasked an interrupt, and that last turned the
	// pull-up on. Each is 0 until then.
	setUpAt, connectedAt uint32
}

func (c *Core) hostMode() bool { return c.gusbcfg&usbFHMOD != 0 }

func (c *Core) usesULPI() bool { return c.gusbcfg&usbPHYSEL == 0 }

// isLater reports whether the core is of a release that has the one bit VBDEN in place of NOVBUSSENS and VBUSBSEN.
func (c *Core) isLater() bool { return c.config.ProductID >= 0x2000 }

func (c *Core) sensesVBUS() bool {
	if c.isLater() {
		return c.gccfg&ccfgVBDEN != 0 && c.gotgctl&otgctlBVALOEN == 0
	}
	return c.gccfg&(ccfgVBUSBSEN|ccfgNOVBUSSENS) == ccfgVBUSBSEN
}

// assumesVBUS reports whether firmware has told the core that there is a session, whatever the cable does.
func (c *Core) assumesVBUS() bool {
	if c.isLater() {
		return c.gotgctl&(otgctlBVALOEN|otgctlBVALOVAL) == otgctlBVALOEN|otgctlBVALOVAL
	}
	return c.gccfg&ccfgNOVBUSSENS != 0
}

// transceiverSleeps reports whether firmware has stopped the transceiver's clock. That lasts only as long as a suspend.
func (c *Core) transceiverSleeps() bool { return c.bus == suspended && c.pcgcctl&pcgcSTPPCLK != 0 }

// StateChanged implements [wiring.USBController].
func (c *Core) StateChanged(_, to wiring.USBState) {
	if c.bus == suspended && (to == wiring.USBResuming || to == wiring.USBReset) {
		c.chip.SignalWakeUp()
	}
	if to == wiring.USBUnplugged && c.session && c.sensesVBUS() {
		c.vbus = falling
		c.vbusStep.After(uint64(vbusLag))
	}
	c.sending = flight{}
	c.Update()
}

func (c *Core) settleVBUS() {
	if c.vbus == fallen {
		c.vbus = steady
		return
	}
	c.vbus = fallen
	c.vbusStep.After(uint64(vbusLag))
}

// followSession follows VBUS, and sets the pull-up. A core that neither senses VBUS nor assumes it never has a session.
func (c *Core) followSession() {
	session := c.assumesVBUS() || c.sensesVBUS() && (c.vbus == falling || c.vbus == steady && c.usb.Powered())
	powered := session && c.dctl&dctlSDIS == 0 && c.gccfg&ccfgPWRDWN != 0 && !c.hostMode() && !c.usesULPI()
	c.gintsts |= device.Bits(session && !c.session || powered && !c.powered, intSRQINT)
	c.gotgint |= device.Bits(c.session && !session, otgintSEDET)
	c.session, c.powered = session, powered

	pullUp := powered && c.chip.Attached()
	if pullUp && !c.usb.PulledUp() {
		c.connectedAt = c.PC()
	}
	c.usb.SetPullUp(pullUp)
}

// followBus sets the flags for what has happened on the bus. With no clock the core stands
// still, and once it has one again it catches up with the state that the bus is in then.
func (c *Core) followBus() {
	switch state := c.usb.State(); {
	case !c.usb.PulledUp():
		c.bus = awake
	case c.Clock.Hz() == 0:
	case state == wiring.USBReset:
		if c.bus != inReset {
			c.beginReset()
		}
	case c.bus == inReset:
		c.bus, c.enumerated = awake, true
		c.gintsts |= intENUMDNE
		c.followBus()
		return
	case state == wiring.USBActive || state == wiring.USBResuming:
		c.gintsts |= device.Bits(c.bus == suspended, intWKUPINT)
		c.bus = awake
	case c.bus == suspended || c.wakingSince != 0:
	case state == wiring.USBSuspended:
		c.suspend()
	default:
		if c.idle.Effect = c.effectOf(intESUSP | intUSBSUSP); !c.idle.Scheduled() {
			c.idle.After(uint64(suspendAfter))
		}
		return
	}
	c.idle.Cancel()
}

// suspend follows a time with no traffic. A core that does not sense VBUS gets here when the cable is pulled, too.
func (c *Core) suspend() {
	c.bus = suspended
	c.gintsts |= intESUSP | intUSBSUSP
}

// beginReset deactivates every endpoint but 0. The rest, the address included, is left to firmware.
func (c *Core) beginReset() {
	c.bus, c.inSetupStage = inReset, false
	c.gintsts |= intUSBRST
	for n := 1; n < c.config.Endpoints; n++ {
		c.in[n].ctl &^= epUSBAEP
		c.out[n].ctl &^= epUSBAEP
	}
}

// deviceStatus returns DSTS.
func (c *Core) deviceStatus() uint32 {
	return device.Bits(c.bus == suspended, dstsSUSPSTS) | device.Bits(c.enumerated, dstsENUMSPD|uint32(c.usb.FrameNumber())<<8)
}

// controlDevice follows a write to DCTL.
func (c *Core) controlDevice(old, written uint32) {
	c.commandGlobalNAKs(written)
	switch {
	case written&^old&dctlRWUSIG != 0:
		c.beginWakeUp()
	case old&^written&dctlRWUSIG != 0:
		c.endWakeUp()
	}
}

// beginWakeUp ends the suspend at once. The core raises no WKUPINT for a signal of its own.
func (c *Core) beginWakeUp() {
	switch {
	case !c.usb.PulledUp():
	case c.transceiverSleeps() || c.Clock.Hz() == 0:
		c.report(finding.ClockOff, 0, "cannot signal remote wake-up while its transceiver has no clock",
			"first start the PLL again, and clear STPPCLK in PCGCCTL")
	default:
		c.bus, c.wakingSince = awake, c.m.Now()
		c.usb.WakeUp()
	}
}

func (c *Core) endWakeUp() {
	if lasted := c.m.Now() - c.wakingSince; c.wakingSince != 0 && (lasted < shortestWakeUp || lasted > longestWakeUp) {
		c.report(finding.USBProtocol, 0, fmt.Sprintf("signalled remote wake-up for less than %v or more than %v", shortestWakeUp, longestWakeUp),
			"keep RWUSIG in DCTL set for a time between those, or a host may miss the signal")
	}
	c.wakingSince = 0
}

// hearsPackets reports whether the core can take part in a transaction, and raises a finding if it cannot.
func (c *Core) hearsPackets() bool {
	if c.wakingSince != 0 {
		c.report(finding.USBProtocol, c.connectedAt, "still signals remote wake-up, so no packet passes",
			fmt.Sprintf("clear RWUSIG in DCTL within %v", longestWakeUp))
		return false
	}
	return c.chip.PassesPackets(c.connectedAt)
}

// explainAbsence is called when the run ends. It says why a core that firmware has set up has never
// shown itself to the host. Until then that is no mistake, since drivers make the settings in any
// order, and some undo one of them to disconnect.
func (c *Core) explainAbsence() {
	const outcome = ", so the host has seen no device"
	switch {
	case c.setUpAt == 0 || c.connectedAt != 0 || c.dctl&dctlSDIS != 0 || c.hostMode():
	case c.usesULPI():
		c.report(finding.Unmodelled, c.setUpAt, "is set to use a "+ulpiFeature+", which is not modelled"+outcome,
			"PHYSEL in GUSBCFG chooses the chip's own full-speed transceiver")
	case c.gccfg&ccfgPWRDWN == 0:
		c.report(finding.USBController, c.setUpAt, "has its transceiver turned off"+outcome, "set PWRDWN in GCCFG, which turns it on")
	case !c.sensesVBUS() && !c.assumesVBUS():
		advice := "set VBUSBSEN or NOVBUSSENS in GCCFG"
		if c.isLater() {
			advice = "set VBDEN in GCCFG, or BVALOEN and BVALOVAL in GOTGCTL"
		}
		c.report(finding.USBController, c.setUpAt, "neither senses VBUS nor assumes it"+outcome, advice)
	case !c.chip.Attached():
		c.chip.ReportDetached(c.setUpAt)
	}
}
