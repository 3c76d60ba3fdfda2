package nrf52

import (
	"math/bits"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// The layout that all peripherals share: tasks, then events, then these registers.
const (
	blockSize = 0x1000

	firstEvent  = 0x100
	eventsEnd   = 0x180
	regSHORTS   = 0x200
	regINTEN    = 0x300
	regINTENSET = 0x304
	regINTENCLR = 0x308
	regENABLE   = 0x500
	regPOWER    = 0xFFC // undocumented; errata workarounds reset a peripheral with it
)

// An event is the offset of an EVENTS register.
type event uint32

// An eventSet has a bit for each event, in the layout of INTEN.
type eventSet = uint32

const allEvents = ^eventSet(0)

func (e event) bit() eventSet { return 1 << ((e - firstEvent) / 4) }

// at returns element n of the array of events that starts with e.
func (e event) at(n uint32) event { return e + 4*event(n) }

// lowestEvent returns the first event of a set that is not empty.
func lowestEvent(s eventSet) event { return event(firstEvent).at(uint32(bits.TrailingZeros32(s))) }

// A short triggers a task at an event of the same peripheral, while its bit in SHORTS is set.
type short struct {
	name  string
	bit   uint32 // as a mask
	event event
	task  func() // nil if the model applies the short itself
}

// A model is what is particular to one kind of peripheral. It embeds a [peripheral],
// whose methods are the defaults for all but declare.
//
// Nothing ticks. Before firmware writes to a model, settle brings it up to the present,
// and afterwards plan schedules the next thing that firmware or the outside could notice.
type model interface {
	emulator.Device

	// declare lists the tasks, events, shorts and registers.
	declare(t *table)

	settle()
	plan()

	// beforeReset is called while the registers still have their settings, and afterReset
	// once they have their reset values. The second resets the rest of the model's state.
	beforeReset()
	afterReset(emulator.ResetCause)

	// lacks names the hardware that a register belongs to, if that is not modelled.
	lacks(offset uint32) string
}

// A slot is what the chip gives each peripheral.
type slot struct {
	*device.Block // whose clock is PCLK16M

	irq      device.Interrupt
	ppi      eventBus
	warnings warner
}

// An eventBus carries events to the tasks of other peripherals. It is the PPI.
type eventBus interface {
	// connect makes a peripheral's events available to the channels.
	connect(p *peripheral)

	// signal passes on the event whose register is at an address.
	signal(source uint32)
}

// A warner is told when firmware uses hardware that is not modelled.
type warner interface {
	ReportUnmodelled(name string, addr uint32, write bool)
}

// A peripheral adds Nordic's tasks, events, shorts and interrupt to a [device.Block].
type peripheral struct {
	slot
	peripheralState
	model model

	shorts []short
}

type peripheralState struct {
	raised  eventSet
	enabled eventSet // INTEN
	routed  eventSet // those that an enabled PPI channel listens to
	shorted uint32   // SHORTS

	// subject is the peripheral's name in findings. Where several share a block, it is the
	// name of the one that was last enabled.
	subject string

	// configuredAt is the instruction that last wrote one of the peripheral's own
	// settings. It is blamed for what a transfer does later.
	configuredAt uint32
}

// install puts a model on the bus. p is the peripheral that it embeds.
func (p *peripheral) install(s slot, m model) {
	p.slot, p.model, p.subject = s, m, s.Name
	device.Keep(p.Block, &p.peripheralState)
	t := table{peripheral: p}
	m.declare(&t)
	t.finish()
	p.ppi.connect(p)
	p.Map(m)
}

func (*peripheral) settle()                        {}
func (*peripheral) plan()                          {}
func (*peripheral) beforeReset()                   {}
func (*peripheral) afterReset(emulator.ResetCause) {}
func (*peripheral) lacks(uint32) string            { return "" }

// Read implements [emulator.Device]. An event's register is steady, because plan schedules
// every event that has not been raised yet.
func (p *peripheral) Read(offset uint32, size uint8) uint32 {
	switch {
	case p.reportLacking(offset, false), offset < firstEvent:
		return 0
	case offset < eventsEnd:
		return p.readEvent(event(offset&^3)) >> (offset % 4 * 8)
	}
	return p.Block.Read(offset, size)
}

// Write implements [emulator.Device].
func (p *peripheral) Write(offset uint32, size uint8, value uint32) {
	p.model.settle()
	// Tasks and events that have no row are still there, as errata workarounds rely on.
	switch word, bit0 := offset&^3, offset%4 == 0 && value&1 != 0; {
	case p.reportLacking(offset, true):
	case word < firstEvent && !bit0:
	case word >= firstEvent && word < eventsEnd:
		p.writeEvent(event(word), bit0)
	default:
		if isSetting(word) {
			p.configuredAt = p.PC()
		}
		p.Block.Write(offset, size, value)
	}
	p.interrupt()
	p.model.plan()
}

// isSetting reports whether a register is one of the model's own, and not of the shared layout.
func isSetting(offset uint32) bool {
	return offset >= eventsEnd && offset != regSHORTS && (offset < regINTEN || offset > regINTENCLR) && offset != regPOWER
}

func (p *peripheral) readEvent(e event) uint32 { return device.Bits(p.raised&e.bit() != 0, 1) }

func (p *peripheral) writeEvent(e event, set bool) {
	p.raised = p.raised&^e.bit() | device.Bits(set, e.bit())
}

func (p *peripheral) reportLacking(offset uint32, write bool) bool {
	name := p.model.lacks(offset &^ 3)
	if name != "" {
		p.warnings.ReportUnmodelled(name, p.Base+offset&^3, write)
	}
	return name != ""
}

// reportMissing gives the warning for an access that the block does not have.
func (s *slot) reportMissing(offset uint32, write bool) {
	s.warnings.ReportUnmodelled("this part of "+s.Name, s.Base+offset, write)
}

// report raises a finding, whose message is the peripheral's name and then what.
func (p *peripheral) report(name finding.Name, what, advice string) {
	message := p.subject + " " + what
	p.Report(emulator.Notice{Name: name, Subject: message, Message: message, Advice: advice, Origin: p.configuredAt})
}

// Reset implements [emulator.Device].
func (p *peripheral) Reset(cause emulator.ResetCause) {
	p.model.beforeReset()
	p.raised = 0
	p.Block.Reset(cause)
	p.model.afterReset(cause)
	p.interrupt()
	p.model.plan()
}

func (p *peripheral) interrupt() {
	if p.irq != nil {
		p.irq.Set(p.raised&p.enabled != 0)
	}
}

// flag sets an event's register, without passing the event to the PPI or to the shorts.
func (p *peripheral) flag(e event) {
	p.raised |= e.bit()
	p.interrupt()
}

// raise generates an event.
func (p *peripheral) raise(e event) {
	p.flag(e)
	if p.routed&e.bit() != 0 {
		p.ppi.signal(p.Base + uint32(e))
	}
	if p.shorted == 0 {
		return
	}
	for i := range p.shorts {
		if s := &p.shorts[i]; p.follows(s, e) {
			s.task()
		}
	}
}

// follows reports whether a short triggers its task at an event.
func (p *peripheral) follows(s *short, e event) bool {
	return s.event == e && p.shorted&s.bit != 0 && s.task != nil
}

// route is how the PPI says which of the events its enabled channels listen to.
func (p *peripheral) route(events eventSet) {
	if events != p.routed {
		p.model.settle()
		p.routed = events
		p.model.plan()
	}
}

// noticed reports whether raising e now would change anything, shorts aside.
func (p *peripheral) noticed(e event) bool { return (p.routed|^p.raised)&e.bit() != 0 }

// effect returns what firmware can notice of some events.
func (p *peripheral) effect(events eventSet) clock.Effect {
	if events&p.routed != 0 {
		return clock.Anything
	}
	return device.EffectOf(p.irq, events&p.enabled != 0)
}

// armedFor returns the effect and the changes of an input from outside the chip that raises
// some events. A short may start anything.
func (p *peripheral) armedFor(events ...event) emulator.Armed {
	input := emulator.Armed{Effect: clock.Quiet}
	for _, e := range events {
		if p.noticed(e) {
			input.Effect = input.Effect.And(p.effect(e.bit()))
			input.Changes = append(input.Changes, p.Base+uint32(e))
		}
		for i := range p.shorts {
			if p.follows(&p.shorts[i], e) {
				input.Effect = clock.Anything
			}
		}
	}
	return input
}

// newAlarm returns an event on a clock, at which the model settles and plans again.
func (p *peripheral) newAlarm(name string, c *clock.Clock) *clock.Event {
	return p.newEventOn(c, name, p.refresh)
}

func (p *peripheral) newEventOn(c *clock.Clock, name string, fire func()) *clock.Event {
	e := c.NewEvent(clock.Anything, fire)
	e.Owner, e.Name = p.Name, name
	return e
}

func (p *peripheral) refresh() {
	p.model.settle()
	p.model.plan()
}

// newDelay returns an event on PCLK16M that completes something which the model has started.
func (p *peripheral) newDelay(name string, complete func()) *clock.Event {
	return p.NewEvent(name, clock.Anything, func() {
		p.model.settle()
		complete()
		p.model.plan()
	})
}
