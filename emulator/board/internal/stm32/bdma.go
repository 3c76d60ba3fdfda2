package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/internal/stm32data"
)

// The fields of a channel's CCR.
const (
	channelEN         = 1 << 0
	channelInterrupts = 7 << 1 // each in the place of its flag
	channelFromMemory = 1 << 4
	channelCIRC       = 1 << 5
	channelPINC       = 1 << 6
	channelMINC       = 1 << 7
	channelPSIZE      = 3 << 8
	channelMSIZE      = 3 << 10
	channelMEM2MEM    = 1 << 14
)

// Its four flags.
const (
	channelGIF  = 1 << 0
	channelTCIF = 1 << 1
	channelHTIF = 1 << 2
	channelTEIF = 1 << 3

	flagsPerChannel = 4
)

// bdma is a DMA controller of every family but the STM32F4 (RM0351, 11).
type bdma struct {
	*slot
	channels []channel
	cselr    uint32
}

// A channel moves one item for each request, with no FIFO: an item is cut or filled with zeros to the size of its destination.
type channel struct {
	busMaster
	dma  *bdma
	id   string // as the tables have it: DMA1_CH3
	irq  device.Interrupt
	move *clock.Event

	// selection returns the number of the request that the channel is set to serve, and routes has the candidates.
	selection func() uint32
	routes    *[]channelRoute

	channelState
}

type channelRoute struct {
	request *request
	stm32data.Route
}

type channelState struct {
	ccr, cndtr, cpar, cmar uint32
	flags                  uint32
	items                  uint32 // what was written to CNDTR
	enabledAt              uint32

	selected []*request `snapshot:"shared"` // while it is enabled

	// The machine's listeners know each of the buffers at CPAR and CMAR by its address.
	buffers [2]emulator.DMABuffer
}

func newBDMA(s *slot) *bdma {
	const firstOffset, stride = 0x08, 0x14
	d := &bdma{slot: s}
	device.Keep(s.Block, &d.cselr)
	for _, ok := s.part.Channels[numbered(s.Name+"_CH", 1)]; ok; _, ok = s.part.Channels[numbered(s.Name+"_CH", len(d.channels)+1)] {
		d.channels = append(d.channels, channel{})
	}
	rows := []device.Register{
		{Name: "ISR", Peek: d.status},
		{Name: "IFCR", OnWrite: d.clearFlags},
		{Name: "CSELR", Value: &d.cselr, OnWrite: func(_, _ uint32) {
			for n := range d.channels {
				d.channels[n].reselect()
			}
		}},
	}
	for n := range d.channels {
		c, base := &d.channels[n], firstOffset+stride*uint32(n)
		c.busMaster = busMaster{m: s.m, name: numbered(s.Name+" channel ", n+1), outOfReach: s.part.outOfDMAReach(), origin: &c.enabledAt}
		c.dma, c.id, c.irq = d, numbered(s.Name+"_CH", n+1), s.newInterrupt(numbered("CH", n+1))
		c.move = s.NewEvent(numbered("transfer of channel ", n+1), clock.Anything, c.transfer)
		c.selection, c.routes = func() uint32 { return element(d.cselr, n, 4) }, new([]channelRoute)
		device.Keep(s.Block, &c.channelState)
		locked := func() uint32 { return lockedIf(c.enabled()) }
		rows = append(rows,
			device.Register{Name: numbered("CCR", n+1), Offset: base, Value: &c.ccr, OnWrite: c.controlWritten, Locked: func() uint32 {
				return locked() &^ (channelEN | channelInterrupts | channelCIRC) // which a driver clears to stop at the end of a round
			}},
			device.Register{Name: numbered("CNDTR", n+1), Offset: base + 4, Value: &c.cndtr, Locked: locked, OnWrite: c.countWritten},
			device.Register{Name: numbered("CPAR", n+1), Offset: base + 8, Value: &c.cpar, Locked: locked},
			device.Register{Name: numbered("CMAR", n+1), Offset: base + 12, Value: &c.cmar, Locked: locked},
		)
	}
	s.declare(rows...)
	return d
}

// Reset implements [emulator.Device].
func (d *bdma) Reset(cause emulator.ResetCause) {
	d.Block.Reset(cause)
	for n := range d.channels {
		c := &d.channels[n]
		c.flags, c.items = 0, 0
		c.reselect()
	}
}

func (d *bdma) status() (flags uint32) {
	for n := range d.channels {
		own := d.channels[n].flags
		flags |= (own | device.Bits(own != 0, channelGIF)) << (flagsPerChannel * n)
	}
	return flags
}

func (d *bdma) clearFlags(_, written uint32) {
	for n := range d.channels {
		if c, cleared := &d.channels[n], element(written, n, flagsPerChannel); cleared != 0 {
			c.flags &^= cleared | device.Bits(cleared&channelGIF != 0, device.Word)
			c.update()
		}
	}
}

// connect implements [requestSink].
func (c *channel) connect(r *request, route stm32data.Route) {
	*c.routes = append(*c.routes, channelRoute{r, route})
}

func (c *channel) enabled() bool { return c.ccr&channelEN != 0 }

func (c *channel) copies() bool { return c.ccr&channelMEM2MEM != 0 }

// reselect finds the requests that the channel serves. On the STM32F3 that is all which lead to it.
func (c *channel) reselect() {
	var selected []*request
	if c.enabled() && !c.copies() {
		number := c.selection()
		isOff := func(remap stm32data.Remap) bool { return c.dma.chip.setting(remap.Field).get() != remap.Value }
		for i := range *c.routes {
			if route := &(*c.routes)[i]; route.Request == number && !slices.ContainsFunc(route.Remaps, isOff) {
				selected = append(selected, route.request)
			}
		}
	}
	if old := c.selected; !slices.Equal(selected, old) {
		c.selected = selected
		for _, r := range old {
			r.detach(c)
		}
		for _, r := range selected {
			r.attach(c)
		}
		for _, r := range slices.Concat(old, selected) {
			r.notify(false)
		}
	}
	c.update()
}

func (c *channel) listensTo(*request) bool { return c.cndtr != 0 }

func (c *channel) progress() (left, total uint32) { return c.cndtr, c.items }

func (c *channel) countWritten(_, _ uint32) {
	if !c.enabled() {
		c.items = c.cndtr
	}
}

func (c *channel) controlWritten(old, _ uint32) {
	if c.flags&channelTEIF != 0 { // it cannot be enabled until that is cleared
		c.ccr &^= channelEN &^ old
	}
	if c.enabled() && old&channelEN == 0 {
		c.enabledAt = c.dma.PC()
		for side := range c.buffers {
			size := uint32(c.size(side)) * max(device.Bits(c.advances(side), c.items), 1)
			c.buffers[side] = emulator.DMABuffer{Master: c.name, Addr: c.start(side), Size: size, Written: side != c.sourceSide()}
			if c.isMemory(side) {
				c.m.DMAStarted(&c.buffers[side])
			}
		}
	}
	c.reselect()
}

// The two sides of a channel, whichever is the source.
const peripheralSide, memorySide = 0, 1

func (c *channel) sourceSide() int { return int(device.Extract(c.ccr, channelFromMemory)) }

func (c *channel) isMemory(side int) bool { return side == memorySide || c.copies() }

func (c *channel) start(side int) uint32 { return [...]uint32{c.cpar, c.cmar}[side] }

func (c *channel) advances(side int) bool { return c.ccr&(channelPINC<<side) != 0 }

func (c *channel) size(side int) uint8 {
	return 1 << min(device.Extract(c.ccr>>(2*side), channelPSIZE), 2)
}

// next returns the address of the next item on one side.
func (c *channel) next(side int) uint32 {
	size := uint32(c.size(side))
	return c.start(side)&^(size-1) + device.Bits(c.advances(side), (c.items-c.cndtr)*size)
}

func (c *channel) update() {
	c.irq.Set(c.flags&c.ccr&channelInterrupts != 0)
	switch {
	case !c.enabled() || c.cndtr == 0 || !c.copies() && c.caller() == nil:
		c.move.Cancel()
	case c.move.Scheduled():
	case c.copies():
		c.move.After(copyCycles)
	default:
		c.move.After(requestCycles)
	}
}

// caller returns a request that waits to be served, or nil.
func (c *channel) caller() *request { return firstRaised(c.selected) }

// transfer moves one item. The channel stays enabled when it has moved the last, unless there was an error.
func (c *channel) transfer() {
	r := c.caller()
	if r != nil {
		r.serving = true
	}
	from, to := c.sourceSide(), c.sourceSide()^1
	source, destination := c.next(from), c.next(to)
	c.cndtr--
	switch {
	case !c.moveItem(from, source, to, destination):
		c.flags, c.ccr = c.flags|channelTEIF, c.ccr&^channelEN
		c.reselect()
	case c.cndtr == 0:
		c.flags |= channelTCIF | device.Bits(c.items == 1, channelHTIF)
		c.cndtr = device.Bits(c.ccr&channelCIRC != 0, c.items)
	case c.cndtr == c.items/2:
		c.flags |= channelHTIF
	}
	if r != nil {
		r.serving = false
		r.notify(true)
	}
	c.move.Cancel() // the request may have risen again meanwhile, or not have fallen
	c.update()
}

// moveItem reports whether the buses answered.
func (c *channel) moveItem(from int, source uint32, to int, destination uint32) bool {
	for side := range c.buffers {
		if c.isMemory(side) {
			c.m.DMAMoving(&c.buffers[side])
		}
	}
	if !c.reaches(source) || !c.reaches(destination) {
		return false
	}
	value, ok := c.m.BusRead(source, c.size(from))
	if !ok {
		return c.unreachable(source, nothingThere)
	}
	return c.m.BusWrite(destination, c.size(to), value&(device.Word>>(32-8*c.size(to)))) || c.unreachable(destination, nothingThere)
}

// unsent implements [requestServer].
func (c *channel) unsent() []byte {
	if c.ccr&(channelFromMemory|channelMINC|channelCIRC) != channelFromMemory|channelMINC {
		return nil
	}
	return c.lowBytes(c.next(memorySide), c.size(memorySide), c.cndtr)
}
