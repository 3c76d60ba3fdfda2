package nrf52

import (
	"math/bits"
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

const (
	ppiCHGEN, ppiGroupStride = 0x000, 8 // TASKS_CHG[n].EN

	// maxIDs is how many blocks from the start of the peripherals' space the PPI reaches.
	maxIDs = 48

	ppiChannels, ppiProgrammable, ppiGroups = 32, 20, 6
)

// ppi connects events to tasks, one tick of PCLK16M later.
type ppi struct {
	peripheral
	ppiState
	programmable uint32 // how many channels are
	bus          taskBus
	delivery     *clock.Event
	connected    [maxIDs]*peripheral // by ID
}

type ppiState struct {
	channels uint32 // CHEN
	ends     [ppiProgrammable]channelEnds
	forks    [ppiChannels]uint32
	groups   [ppiGroups]uint32

	signalled uint32              // the channels whose tasks are due
	sources   [ppiChannels]uint32 // the event of each enabled channel
}

// channelEnds are the addresses of the event and the task that a channel joins.
type channelEnds struct{ event, task uint32 }

// A taskBus is the peripherals' bus, on which the PPI triggers tasks.
type taskBus interface {
	BusWrite(addr uint32, size uint8, value uint32) bool
	NameOf(addr uint32) string
}

// init puts the PPI on the bus. It is made before that, since every slot refers to it.
func (p *ppi) init(s slot, bus taskBus) {
	p.bus = bus
	p.install(s, p)
	device.Keep(p.Block, &p.ppiState)
	p.delivery = p.NewEvent("events reach their tasks", clock.Anything, p.deliver)
}

func (p *ppi) declare(t *table) {
	t.tasks("TASKS_CHG[].EN", ppiCHGEN, ppiGroups, ppiGroupStride, func(n uint32) { p.channels |= p.groups[n] })
	t.tasks("TASKS_CHG[].DIS", ppiCHGEN+4, ppiGroups, ppiGroupStride, func(n uint32) { p.channels &^= p.groups[n] })
	channels, eep, tep := fields(device.Plain("CH", device.Word)), fields(device.Plain("EEP", device.Word)), fields(device.Plain("TEP", device.Word))
	t.add(withSetAndClear(device.Register{Name: "CHEN", Offset: 0x500, Value: &p.channels, Fields: channels})...)
	for n := range p.programmable {
		t.add([]device.Register{
			{Name: element("CH[].EEP", n), Offset: 0x510 + 8*n, Value: &p.ends[n].event, Fields: eep},
			{Name: element("CH[].TEP", n), Offset: 0x514 + 8*n, Value: &p.ends[n].task, Fields: tep},
		}...)
	}
	for n := range uint32(ppiGroups) {
		t.add(device.Register{Name: element("CHG[]", n), Offset: 0x800 + 4*n, Value: &p.groups[n], Fields: channels})
	}
	for n := range uint32(ppiChannels) {
		t.add(device.Register{Name: element("FORK[].TEP", n), Offset: 0x910 + 4*n, Value: &p.forks[n], Fields: tep})
	}
}

func (p *ppi) connect(source *peripheral) { p.connected[idOf(source.Base)] = source }

func (p *ppi) afterReset(emulator.ResetCause) {
	p.signalled = 0
	p.delivery.Cancel()
}

// The addresses that the fixed channels join.
const (
	radioBase, timer0Base, rtc0Base, aarBase, ccmBase = 0x40001000, 0x40008000, 0x4000B000, 0x4000F000, 0x4000F000

	radioTXEN, radioRXEN, radioDISABLE = radioBase + 0x000, radioBase + 0x004, radioBase + 0x010
	radioREADY, radioADDRESS           = radioBase + 0x100, radioBase + 0x104
	radioEND, radioBCMATCH             = radioBase + 0x10C, radioBase + 0x128
	aarSTART, ccmKSGEN, ccmCRYPT       = aarBase + 0x000, ccmBase + 0x000, ccmBase + 0x004

	timer0COMPARE, timer0CAPTURE = timer0Base + uint32(timerCOMPARE), timer0Base + timerCAPTURE
	rtc0COMPARE                  = rtc0Base + uint32(rtcCOMPARE)
)

// endsOf returns what a channel joins.
func (p *ppi) endsOf(channel int) channelEnds {
	if channel < ppiProgrammable {
		return p.ends[channel]
	}
	return [ppiChannels]channelEnds{
		20: {event: timer0COMPARE, task: radioTXEN},
		21: {event: timer0COMPARE, task: radioRXEN},
		22: {event: timer0COMPARE + 4, task: radioDISABLE},
		23: {event: radioBCMATCH, task: aarSTART},
		24: {event: radioREADY, task: ccmKSGEN},
		25: {event: radioADDRESS, task: ccmCRYPT},
		26: {event: radioADDRESS, task: timer0CAPTURE + 4},
		27: {event: radioEND, task: timer0CAPTURE + 8},
		28: {event: rtc0COMPARE, task: radioTXEN},
		29: {event: rtc0COMPARE, task: radioRXEN},
		30: {event: rtc0COMPARE, task: timer0Base + timerCLEAR},
		31: {event: rtc0COMPARE, task: timer0Base + timerSTART},
	}[channel]
}

// plan tells each peripheral which of its events have listeners.
func (p *ppi) plan() {
	var routed [maxIDs]eventSet
	p.sources = [ppiChannels]uint32{}
	for set := p.channels; set != 0; set &= set - 1 {
		channel := bits.TrailingZeros32(set)
		source := p.endsOf(channel).event
		p.sources[channel] = source
		switch id, e := idOf(source), event(source%blockSize); {
		case id >= maxIDs, e < firstEvent, e >= eventsEnd, e%4 != 0:
		case p.connected[id] != nil:
			routed[id] |= e.bit()
		default:
			p.warnings.ReportUnmodelled(p.bus.NameOf(source), source, false)
		}
	}
	for id, source := range p.connected {
		if source != nil && source != &p.peripheral {
			source.route(routed[id])
		}
	}
}

// signal takes the event at an address.
func (p *ppi) signal(source uint32) {
	for set := p.channels; set != 0; set &= set - 1 {
		if channel := bits.TrailingZeros32(set); p.sources[channel] == source {
			p.signalled |= 1 << channel
		}
	}
	if !p.delivery.Scheduled() {
		p.delivery.After(1)
	}
}

// deliver triggers the tasks of the signalled channels. They come on one edge of the
// clock, so a task that several channels lead to is triggered once, and a channel
// that one group enables and another disables is enabled.
func (p *ppi) deliver() {
	tasks := make([]uint32, 0, 2*ppiChannels)
	for set := p.signalled; set != 0; set &= set - 1 {
		channel := bits.TrailingZeros32(set)
		for _, addr := range [...]uint32{p.endsOf(channel).task &^ 3, p.forks[channel] &^ 3} {
			if idOf(addr) < maxIDs && addr%blockSize < firstEvent && !slices.Contains(tasks, addr) {
				tasks = append(tasks, addr)
			}
		}
	}
	p.signalled = 0
	for _, enabling := range [...]bool{false, true} {
		for _, addr := range tasks {
			if p.enablesGroup(addr) == enabling {
				p.bus.BusWrite(addr, 4, 1)
			}
		}
	}
}

// enablesGroup reports whether a task is one of TASKS_CHG[n].EN.
func (p *ppi) enablesGroup(task uint32) bool {
	offset := task - p.Base - ppiCHGEN
	return offset < ppiGroups*ppiGroupStride && offset%ppiGroupStride == 0
}
