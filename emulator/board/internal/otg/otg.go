// Package otg is Synopsys's DesignWare USB On-The-Go core (DWC2), in its releases 2.81a
// and 3.20a, as a full-speed device. ST calls it OTG_FS and OTG_HS, and the names here are those of RM0090.
//
// The core knows its block of registers, its connector and a small interface to its [Chip].
// It knows nothing of clock trees or pins. Its parts are:
//
//   - registers.go and bits.go: the table of registers
//   - link.go: VBUS, the pull-up, and the bus's reset, suspend and resume
//   - frame.go: the start and the end of each frame
//   - endpoint.go, in.go and out.go: the endpoints and their transactions
//   - fifo.go: the RAM, and the FIFOs that firmware lays out in it
//   - dma.go: the engine that fills and empties those FIFOs in place of firmware
//   - interrupt.go: the tree of flags and masks
package otg

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// A Config is how the makers of a chip have configured the core.
type Config struct {
	Endpoints int    // in each direction, endpoint 0 included
	RAMWords  uint32 // shared by all the FIFOs

	// HighSpeed says that the core is an OTG_HS, which has DMA, interrupts of its own for
	// endpoint 1, and a port for a ULPI transceiver.
	HighSpeed bool

	ProductID uint32    // CID, by which drivers tell how VBUS is sensed
	Release   uint32    // GSNPSID
	Hardware  [4]uint32 // GHWCFG1 to GHWCFG4
}

// Interrupts are the core's outputs. Only a high-speed core has those of endpoint 1.
type Interrupts struct{ Global, Endpoint1In, Endpoint1Out device.Interrupt }

// A Chip is all that the core asks of the chip around it, apart from its block's clock, which
// is the transceiver's. The chip calls [Core.Update] when that clock or its pins change.
type Chip interface {
	// Attached reports whether the transceiver's D+ has a pin, so that a host can see its pull-up.
	Attached() bool

	// ReportDetached raises the finding that says why it has none.
	ReportDetached(origin uint32)

	// PassesPackets reports whether the chip's clocks and pins let a packet through now. If
	// they do not, it raises a finding that blames the instruction at origin.
	PassesPackets(origin uint32) bool

	// SignalWakeUp tells the chip that a suspended bus has come to life. It needs no clock.
	SignalWakeUp()

	// SignalFrame tells the chip of a SOF. It is sure to be called only while FramesWatched
	// reports true. The effect is that of the signal.
	SignalFrame()
	FramesWatched() (clock.Effect, bool)

	// OutOfReach says why DMA cannot reach an address that the core has, or returns "".
	OutOfReach(addr uint32) string
}

// A Core is one controller. The chip puts it on the bus, at the site of its block.
type Core struct {
	*device.Block
	config Config
	m      *emulator.Machine
	chip   Chip
	irqs   Interrupts
	usb    *wiring.USB

	resetDone            *clock.Event // of the commands in GRSTCTL
	idle                 *clock.Event // the start of a suspend
	vbusStep             *clock.Event
	frameStart, frameEnd *clock.Event

	state
}

// maxEndpoints is the most that a [Config] can have.
const maxEndpoints = 9

type state struct {
	gotgctl, gotgint, gahbcfg, gusbcfg, grstctl, gintsts, gintmsk uint32
	gccfg, cid, hptxfsiz, pcgcctl                                 uint32
	dcfg, dctl, diepmsk, doepmsk, daintmsk, diepempmsk            uint32
	dvbusdis, dvbuspulse, dthrctl                                 uint32
	deachintmsk, diepeachmsk1, doepeachmsk1                       uint32

	in, out      [maxEndpoints]endpoint
	sending      flight
	address      uint8 // at which the core answers
	inSetupStage bool  // no IN or OUT token has yet followed the last SETUP packet

	memory
	link
}

// New declares the core's registers in a block, and gives the machine a connector for it.
func New(m *emulator.Machine, block *device.Block, config Config, chip Chip, irqs Interrupts) *Core {
	c := &Core{Block: block, config: config, m: m, chip: chip, irqs: irqs}
	device.Keep(block, &c.state)
	c.usb = m.AddUSB(block.Name, c)
	c.resetDone = c.NewEvent("end of a reset or a flush", clock.Quiet, func() { c.grstctl &^= rstCommands })
	c.idle = c.newBusEvent("idle bus", c.suspend)
	c.vbusStep = c.newBusEvent("change of VBUS", c.settleVBUS)
	c.frameStart = c.newBusEvent("start of a frame", c.startFrame)
	c.frameEnd = c.newBusEvent("end of a periodic frame", c.endFrame)
	c.AfterWrite = c.Update
	c.declareRegisters()
	m.OnDrain(c.explainAbsence)
	return c
}

// newBusEvent returns an event that is timed in nanoseconds, as the bus is.
func (c *Core) newBusEvent(name string, fire func()) *clock.Event {
	e := c.m.NanoClock().NewEvent(clock.Anything, func() {
		fire()
		c.Update()
	})
	e.Owner, e.Name = c.Name, name
	return e
}

// Connector returns the core's end of the cable.
func (c *Core) Connector() *wiring.USB { return c.usb }

// Reset implements [emulator.Device].
func (c *Core) Reset(cause emulator.ResetCause) {
	c.state = state{}
	c.Block.Reset(cause)
	c.resetDone.Cancel()
	c.vbusStep.Cancel()
	c.Update()
}

// Update brings the pull-up, the events and the interrupts into line with the registers and the chip.
func (c *Core) Update() {
	c.followSession()
	c.followBus()
	c.planFrames()
	c.interrupt()
}

// Read implements [emulator.Device].
func (c *Core) Read(offset uint32, size uint8) uint32 {
	if c.ignores(offset, 0) {
		return 0
	}
	return c.Block.Read(rowOf(offset), size)
}

// Write implements [emulator.Device].
func (c *Core) Write(offset uint32, size uint8, value uint32) {
	if !c.ignores(offset, value) {
		c.Block.Write(rowOf(offset), size, value)
	}
}

// Steady implements [emulator.SteadyDevice].
func (c *Core) Steady(offset uint32) bool { return c.Block.Steady(rowOf(offset)) }

// rowOf returns the offset of the row that serves an access. Every word of a FIFO's window is the same register.
func rowOf(offset uint32) uint32 {
	if offset >= fifoWindow {
		return offset &^ (fifoWindow - 1)
	}
	return offset
}

// ignores reports whether an access is to the host's registers, or to those of an endpoint that
// this core lacks. Drivers clear the registers of all sixteen, which does no harm.
func (c *Core) ignores(offset, written uint32) bool {
	switch {
	case offset < txSizeRegisters:
		return false
	case offset < txSizeRegisters+4*16:
		return int(offset-txSizeRegisters)/4 >= c.config.Endpoints
	case hostRegisters <= offset && offset < deviceRegisters:
		if c.hostMode() {
			c.Lacks(offset, hostFeature)
		} else {
			c.gintsts |= intMMIS
			c.interrupt()
		}
		return true
	case offset < inRegisters || offset >= outRegisters+16*endpointStride:
		return false
	}
	n := int(offset-inRegisters) / endpointStride % 16
	if n >= c.config.Endpoints && offset%endpointStride == 0 && written&epUSBAEP != 0 {
		c.report(finding.USBController, 0, fmt.Sprintf("has no endpoint %d, so that does not answer", n),
			fmt.Sprintf("its endpoints are 0 to %d", c.config.Endpoints-1))
	}
	return n >= c.config.Endpoints
}

// command carries out a write to GRSTCTL. Each bit stays set for some ticks of the
// transceiver's clock, and so for ever if there is none.
func (c *Core) command(_, written uint32) {
	const ticks = 8 // as the manual gives for a flush
	if written&rstCommands == 0 {
		return
	}
	if written&rstCSRST != 0 {
		c.softReset()
	}
	if written&rstRXFFLSH != 0 {
		c.flushReceiveFIFO()
	}
	if written&rstTXFFLSH != 0 {
		c.flushTransmitFIFO(device.Extract(written, rstTXFNUM))
	}
	switch {
	case c.usesULPI():
		c.Lacks(grstctlOffset, ulpiFeature)
		c.grstctl &^= rstCommands
		return
	case c.Clock.Hz() == 0:
		c.report(finding.ClockOff, 0, "has no 48 MHz clock, so its reset or flush does not end", "start the PLL before USB")
	}
	c.grstctl |= written & rstCommands
	c.resetDone.After(ticks)
}

// softReset resets all but the settings that drivers make before it: those of the transceiver,
// the mode, the speed and the soft disconnect.
func (c *Core) softReset() {
	old := c.state
	c.state = state{link: old.link}
	c.Block.Reset(emulator.SystemReset)
	c.gotgctl |= old.gotgctl & otgctlOverrides
	c.gusbcfg, c.gccfg, c.pcgcctl, c.cid = old.gusbcfg, old.gccfg, old.pcgcctl, old.cid
	c.dcfg |= old.dcfg & dcfgDSPD
	c.dctl |= old.dctl & dctlSDIS
	c.usb.Retry(wiring.AllUSBEndpoints)
}

// report raises a finding whose message is the core's name and then what. It blames the
// instruction at origin, or the present one if that is 0.
func (c *Core) report(name finding.Name, origin uint32, what, advice string) {
	message := c.Name + " " + what
	c.Report(emulator.Notice{Name: name, Subject: message, Message: message, Advice: advice, Origin: origin})
}
