package stm32

import (
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// extiBanks is the number of registers of each kind, each with a bit for 32 lines.
const extiBanks = 2

// A lineSet has a bit for each line of the EXTI.
type lineSet [extiBanks]uint32

func (s *lineSet) has(n int) bool { return s[n/32]>>(n%32)&1 != 0 }

func (s *lineSet) put(n int, in bool) { s[n/32] = s[n/32]&^(1<<(n%32)) | device.Bits(in, 1<<(n%32)) }

// exti turns edges into interrupts and events (RM0090, 12.2, and RM0351, 14). Its first sixteen lines are those of the pins.
type exti struct {
	*slot
	padOfLine  func(line int) padID
	wakeUpTime func() time.Duration // how long the clocks would take to start, or 0 if they run
	lines      []*extiLine
	woken      *clock.Event
	pendingAt  uint32 // the offset of the first PR
	extiState
}

type extiState struct {
	imr, emr, rtsr, ftsr, swier, pr lineSet
	high                            lineSet // the direct lines whose sources are high
	waking                          lineSet // the lines that have had an edge in Stop mode, until the clocks have started
}

type extiLine struct {
	wakeUpLine
	exti   *exti
	irq    device.Interrupt
	source string   // the name of its trigger
	tap    *tap     // nil if a peripheral's interrupt passes through the line
	output *trigger // of a pin's line: a pulse at each edge, which an ADC may wait for
}

func newEXTI(s *slot, padOfLine func(line int) padID) *exti {
	e := &exti{slot: s, padOfLine: padOfLine}
	device.Keep(s.Block, &e.extiState)
	for n := range padsPerPort {
		l := e.addLine(wakeUpLine{number: n}, s.newInterrupt(numbered("EXTI", n)))
		l.output = s.newTrigger(strconv.Itoa(n))
		l.output.wire.SetWaveform(e.listen) // which is called when the output gains or loses a listener
	}
	for _, line := range s.part.wakeUpLines {
		if from := s.part.Peripheral(line.peripheral); from != nil {
			// The RTC of version 3 on an STM32L4 has no edge detectors in front of it.
			line.direct = line.direct || s.part.family == &l4 && from.Name == "RTC" && from.Version != "rtc_v2_l4"
			e.addLine(line, s.chip.connectInterrupt(from, line.signal))
		}
	}
	e.woken = s.newEventOn(s.m.NanoClock(), "end of Stop mode", clock.Anything, e.wakeUp)
	s.AfterWrite = e.update
	e.declareRegisters()
	return e
}

func (e *exti) addLine(line wakeUpLine, irq device.Interrupt) *extiLine {
	l := &extiLine{wakeUpLine: line, exti: e, irq: irq, source: line.peripheral + "_" + line.signal}
	if line.signal != "GLOBAL" {
		l.tap = e.newTap(l.edge)
	}
	e.lines = append(e.lines, l)
	return l
}

// declareRegisters does without a table, which would only say that each register has a bit for each line.
func (e *exti) declareRegisters() {
	var unmasked lineSet // after a reset
	for _, l := range e.lines {
		unmasked.put(l.number, l.direct && e.part.family != &wl && e.part.family != &f4)
	}
	masks, maskStride, edges, banks, lines := uint32(0x00), uint32(0x20), uint32(0x08), extiBanks, device.Word
	switch {
	case e.part.hasRadio():
		masks, maskStride, edges = 0x80, 0x10, 0x00
	case e.part.family == &f4:
		banks, lines = 1, 1<<23-1|device.Bits(e.part.has("LPTIM1"), 1<<23)
	}
	e.pendingAt = edges + 0x0C
	for n := range banks {
		suffix, mask, edge, each := "", masks+uint32(n)*maskStride, edges+uint32(n)*0x20, plain("LINE", lines)
		if banks > 1 {
			suffix = strconv.Itoa(n + 1)
		}
		e.Declare([]device.Register{
			{Name: "IMR" + suffix, Offset: mask, Reset: unmasked[n], Value: &e.imr[n], Fields: each},
			{Name: "EMR" + suffix, Offset: mask + 4, Value: &e.emr[n], Fields: each},
			{Name: "RTSR" + suffix, Offset: edge, Value: &e.rtsr[n], Fields: each},
			{Name: "FTSR" + suffix, Offset: edge + 4, Value: &e.ftsr[n], Fields: each},
			{Name: "SWIER" + suffix, Offset: edge + 8, Value: &e.swier[n], Fields: each, OnWrite: func(old, written uint32) {
				for set := written &^ old; set != 0; set &= set - 1 {
					e.raise(32*n + bits.TrailingZeros32(set))
				}
			}},
			{
				Name: "PR" + suffix, Offset: edge + 0x0C, Value: &e.pr[n], Fields: []device.Field{device.OneClears("LINE", lines)},
				OnWrite: func(_, written uint32) { e.swier[n] &^= written },
			},
		}...)
		if e.part.hasRadio() { // the second core's masks, which drivers clear
			e.Declare(device.Register{Name: "C2IMR" + suffix, Offset: mask + 0x40}, device.Register{Name: "C2EMR" + suffix, Offset: mask + 0x44})
		}
	}
}

// Reset implements [emulator.Device].
func (e *exti) Reset(cause emulator.ResetCause) {
	e.Block.Reset(cause)
	e.waking = lineSet{}
	e.woken.Cancel()
	e.update()
}

func (e *exti) update() {
	e.listen()
	e.interrupt()
}

// Armed implements [emulator.ListeningDevice].
func (e *exti) Armed() (all []emulator.Armed) {
	for n, l := range e.lines[:padsPerPort] {
		if !drivable(l.tap.pin) {
			continue
		}
		armed := emulator.Armed{Pin: l.tap.pin, Effect: l.tap.effect}
		if rising := e.rtsr.has(n); rising != e.ftsr.has(n) {
			armed.Level = wiring.LevelOf(rising)
		}
		if e.imr.has(n) {
			armed.Changes = e.addresses(e.pendingAt)
		}
		all = append(all, armed)
	}
	return all
}

// directInputOf returns the line that a peripheral's interrupt passes through, or nil.
func (e *exti) directInputOf(peripheral string) device.Interrupt {
	if i := slices.IndexFunc(e.lines, func(l *extiLine) bool { return l.peripheral == peripheral && l.tap == nil }); i >= 0 {
		return e.lines[i]
	}
	return nil
}

// Set implements [device.Interrupt], for a direct line. In Stop mode the interrupt waits until
// the clocks have started, which they do only if the line is not masked.
func (l *extiLine) Set(high bool) {
	e := l.exti
	if high == e.high.has(l.number) {
		return
	}
	e.high.put(l.number, high)
	switch delay := e.wakeUpTime(); {
	case delay == 0 || !high:
		l.irq.Set(high)
	case e.imr.has(l.number) || e.emr.has(l.number):
		e.startClocks(l.number, delay)
	}
}

// Effect implements [device.Interrupt].
func (l *extiLine) Effect() clock.Effect { return l.irq.Effect() }

func (l *extiLine) edge(rising bool) {
	e, n := l.exti, l.number
	if l.direct {
		l.Set(rising)
		return
	}
	if rising && !e.rtsr.has(n) || !rising && !e.ftsr.has(n) {
		return
	}
	if delay := e.wakeUpTime(); delay == 0 {
		e.raise(n)
		e.interrupt()
	} else {
		e.startClocks(n, delay)
	}
	if l.output != nil {
		l.output.pulse()
	}
}

func (e *exti) startClocks(n int, delay time.Duration) {
	if e.waking.put(n, true); !e.woken.Scheduled() {
		e.woken.After(uint64(delay))
	}
}

// wakeUp is called when the clocks have started.
func (e *exti) wakeUp() {
	for _, l := range e.lines {
		switch {
		case !e.waking.has(l.number):
		case l.direct:
			e.signalEvent(l.number)
			l.irq.Set(true) // its source may have given only a pulse
			l.irq.Set(e.high.has(l.number))
		default:
			e.raise(l.number)
		}
	}
	e.waking = lineSet{}
	e.interrupt()
}

// passDirectLines lets through, at the end of Stop mode, the interrupts that could not end it.
func (e *exti) passDirectLines() {
	for _, l := range e.lines[padsPerPort:] {
		if l.direct {
			l.irq.Set(e.high.has(l.number))
		}
	}
}

// raise makes a line pending, or sends the core an event for it, as the masks say.
func (e *exti) raise(n int) {
	e.pr.put(n, e.pr.has(n) || e.imr.has(n))
	e.signalEvent(n)
}

func (e *exti) signalEvent(n int) {
	if e.emr.has(n) {
		e.m.SignalEvent()
	}
}

func (e *exti) interrupt() {
	for _, l := range e.lines {
		if !l.direct {
			l.irq.Set(e.pr.has(l.number) && e.imr.has(l.number))
		}
	}
}

// listen taps only the pins whose edges matter. A timer may be toggling any of the
// others, which costs nothing as long as nobody listens.
func (e *exti) listen() {
	for _, l := range e.lines {
		var who observers
		var pin *wiring.Pin
		switch n := l.number; {
		case l.tap == nil:
			continue
		case !l.direct && !e.rtsr.has(n) && !e.ftsr.has(n):
		case n < padsPerPort:
			who.add(l.output.wire.Watched())
			pin = e.chip.pad(e.padOfLine(n)).digitalInput()
		default:
			pin = e.chip.trigger(l.source).pin()
		}
		if pin != nil {
			who.add(l.irq.Effect(), l.direct || e.imr.has(l.number))
			who.add(clock.Anything, e.emr.has(l.number))
		}
		l.tap.listen(pinIf(who.any, pin), who.effect)
	}
}
