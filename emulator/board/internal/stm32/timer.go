package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

const timerChannels = 4

// A timer is one of TIM1 to TIM20 (RM0090, 17 to 20). It works out its state when it is asked
// (timer_count.go), and schedules an event only for what something would notice (timer_output.go).
type timer struct {
	*slot
	kind    *timerKind
	masters []string // the triggers on its inputs ITR0, ITR1 and so on
	dmar    uint32   // the offset of that register

	interrupts []timerInterrupt
	edge       *clock.Event // the next match or turn that is noticed by anything but an interrupt
	requests   [timEvents]*request

	pins, inverse [timerChannels]*signal
	etr           *signal
	references    [timerChannels]*trigger // OCxREF
	outputs       []masterOutput          // TRGO, and on some TRGO2

	inputs             [timerChannels]*tap
	external, internal *tap // ETR, and the chosen one of ITR0, ITR1 and so on

	timerState
}

type timerState struct {
	cr1, cr2, smcr, dier, sr, ccer, psc, arr, rcr, bdtr, dcr, or uint32
	af                                                           [2]uint32
	ccmr                                                         [2]uint32
	ccr                                                          [timerChannels]uint32

	timebase
	burst     uint32                // the accesses so far through DMAR
	edges     [timerChannels]uint32 // on each channel's input, since its last capture
	gateOpen  bool                  // the level of the trigger input
	listening bool                  // the settings may use an input
	handling  bool                  // an edge of an input is being handled
	origin    uint32                // the last write to CCER
	srReads   int                   // since the last write to any register
}

// A timerInterrupt is an interrupt output, with the flags that raise it and the event that will set the next of them.
type timerInterrupt struct {
	device.Interrupt
	flags uint32
	next  *clock.Event
}

func newTimer(s *slot) *timer {
	t := &timer{slot: s, kind: kindOfTimer(s.at.Block), masters: s.part.timerInputs[s.Name], dmar: 0x4C}
	if s.part.family == &g4 {
		t.masters, t.dmar = s.part.timerInputs[everyTimer], 0x3E0
	}
	device.Keep(s.Block, &t.timerState)
	t.edge = s.NewEvent("edge", clock.Anything, t.sync)
	if t.kind.complementary && t.kind.channels == timerChannels {
		t.addInterrupt("CC", timChannels)
		t.addInterrupt("UP", timUpdate)
		t.addInterrupt("TRG", timTrigger)
	} else {
		t.addInterrupt("UP", timUpdate|timChannels|timTrigger) // all of its signals share one interrupt
	}
	for n, name := range [timEvents]string{"UP", "CH1", "CH2", "CH3", "CH4", "COM", "TRIG"} {
		r := s.newRequest(name)
		r.changed = func(served bool) { t.requestChanged(r, served) }
		t.requests[n] = r
	}
	t.connect()
	s.m.OnDrain(t.checkPins)
	s.declare(t.registers()...)
	return t
}

func (t *timer) addInterrupt(name string, flags uint32) {
	next := t.NewEvent(name+" interrupt", clock.Anything, t.sync)
	t.interrupts = append(t.interrupts, timerInterrupt{Interrupt: t.newInterrupt(name), flags: flags, next: next})
}

// Reset implements [emulator.Device].
func (t *timer) Reset(cause emulator.ResetCause) {
	t.timerState = timerState{listening: t.listening, timebase: timebase{top: t.kind.count, settled: t.Clock.Now()}}
	t.Block.Reset(cause)
	t.reconfigure()
}

// Read implements [emulator.Device].
func (t *timer) Read(offset uint32, size uint8) uint32 {
	offset = t.redirect(offset)
	t.settle()
	return t.Block.Read(offset, size)
}

// Write implements [emulator.Device].
func (t *timer) Write(offset uint32, size uint8, value uint32) {
	offset = t.redirect(offset)
	t.settle()
	t.srReads = 0
	t.Block.Write(offset, size, value)
	t.checkFastOutput(wordOf(offset))
	if wordOf(offset) == timSR { // every handler writes it, and it changes no setting
		t.interrupt()
		t.schedule()
	} else {
		t.reconfigure()
	}
}

// redirect returns the offset that an access stands for. Accesses to DMAR go to each of the
// registers that DCR chooses in turn, so that DMA can write several in one burst.
func (t *timer) redirect(offset uint32) uint32 {
	if wordOf(offset) != t.dmar || !t.kind.bursts {
		return offset
	}
	register := device.Extract(t.dcr, timDBA) + t.burst
	t.burst = (t.burst + 1) % (device.Extract(t.dcr, timDBL) + 1)
	return 4*register + offset%4
}

// polled reports whether firmware waits on SR. A handler reads it only once before it writes.
func (t *timer) polled() bool { return t.srReads > 1 }

func (t *timer) readStatus() uint32 {
	if !t.polled() {
		t.srReads++
		if t.polled() {
			t.schedule()
		}
	}
	return t.sr
}

// readChannel returns CCR. Reading a captured value clears the channel's flag.
func (t *timer) readChannel(n int) uint32 {
	if t.captures(n) {
		t.sr &^= timChannel1 << n
		t.interrupt()
	}
	return t.ccr[n]
}

// dmaEvents returns the events that ask for DMA.
func (t *timer) dmaEvents() uint32 { return t.dier >> timUpperShift }

// generate does what a write to EGR asks.
func (t *timer) generate(_, written uint32) {
	happened := written & device.Bits(t.kind.slave, timTrigger)
	for n := range t.kind.channels {
		flag := written & (timChannel1 << n)
		if happened |= flag; flag != 0 && t.captures(n) {
			t.capture(n)
		}
	}
	if written&timUpdate != 0 {
		t.restart()
	}
	t.announce(happened)
}

// reconfigure brings everything into line with the registers.
func (t *timer) reconfigure() {
	if t.cr1&timARPE == 0 {
		t.top = t.arr
	}
	for n := range t.kind.channels {
		if t.mode(n)&ccmrPreload == 0 {
			t.compare[n] = t.ccr[n]
		}
		if !t.on(n) {
			t.edges[n] = 0
		}
		t.compareOutput(n, false)
	}
	for n, r := range t.requests {
		r.set(r.raised && t.dmaEvents()&(1<<n) != 0)
	}
	t.listen()
	t.announce(0)
	t.schedule()
}
