// Package play acts a scenario out on a machine: it gives the inputs at their
// virtual times, answers for the scripted devices, and judges what the firmware
// does. It knows nothing of ELF files, tasks or exit statuses.
package play

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/internal/sim/pinout"
	"github.com/embsim/embsim/internal/sim/screens"
	"github.com/embsim/embsim/parts/display"
	"github.com/embsim/embsim/parts/usb"
	"github.com/embsim/embsim/scenario"
	"github.com/embsim/embsim/simtime"
)

// A Host is the run that a Player is part of.
type Host interface {
	// Type gives bytes to the firmware as its standard input. TakeTyped takes back
	// those that it has not read.
	Type(data []byte)
	TakeTyped() []byte

	// Panic returns what is known so far of the message of a panic that still
	// counts as a failure. After ExpectPanic it no longer does.
	Panic() (message string, ok bool)
	ExpectPanic()

	Warn(message string)

	// Done is called when every step is done, and Fail when one never will be.
	Done()
	Fail(Failure)
}

// A Failure says what a step expected, and what happened instead.
type Failure struct {
	Summary string
	Notes   []string
}

// A Player plays one scenario on one machine.
type Player struct {
	m        *emulator.Machine
	host     Host
	scenario *scenario.Scenario
	pins     *pinout.Pins
	devices  map[string]*device
	controls controls
	usb      *usb.Host // nil if the chip has no USB
	hearsUSB bool      // the player listens to it

	screens       *screens.Screens
	heardDisplays []*display.Display // those that the player listens to

	heardCANs []*wiring.CAN // the buses that the player listens to

	output *stream
	ports  map[*wiring.Port]*stream

	steps      []step
	timetables [2]timetable // on the nanosecond clock, and on the core's

	// look judges the pins once the present instruction is complete, so that
	// those which one store changes are seen to change together.
	look *clock.Event

	state
}

type state struct {
	sources []*source // of the output
	typed   []typing

	started [2]int        // how many entries of each timetable are past
	begun   []bool        // for each step
	waiting []*activeStep // the steps that have begun and are not done
	left    int           // the steps that are not done
	failure *Failure      // the first
}

// A timetable lists the steps that begin at a given tick of one clock, the earliest first.
type timetable []start

type start struct {
	tick uint64
	step *step
}

// Attach checks s against the chip of m, which has not yet run, and schedules it.
// usbHost is nil if the chip has no USB.
func Attach(m *emulator.Machine, s *scenario.Scenario, pins *pinout.Pins, usbHost *usb.Host, displays *screens.Screens, host Host) (*Player, error) {
	p := &Player{
		m:        m,
		host:     host,
		scenario: s,
		pins:     pins,
		usb:      usbHost,
		screens:  displays,
		devices:  map[string]*device{},
		ports:    map[*wiring.Port]*stream{},
		steps:    make([]step, len(s.Steps)),
		state:    state{begun: make([]bool, len(s.Steps)), left: len(s.Steps)},
	}
	if s.USBUnplugged && usbHost == nil {
		return nil, fmt.Errorf("%s: [usb]: %w", s.Title(), usb.ErrNoConnector)
	}
	p.keep()
	p.output = p.newStream()
	p.look = m.CoreClock().NewEvent(clock.Nothing, p.Review)
	if err := p.attachDevices(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Title(), err)
	}
	if err := cmp.Or(p.attachControls(), p.attachCANNodes()); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Title(), err)
	}
	for i := range p.steps {
		p.steps[i] = step{Step: &s.Steps[i], player: p, index: i}
		if err := p.steps[i].prepare(); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Where(i), err)
		}
	}
	m.OnInputPort(p.handOver)
	p.followResets()
	p.schedule()
	return p, nil
}

// schedule starts the steps that wait for no other. They share one event on each
// clock, since a recording may have a great many, and the machine's queue is short.
func (p *Player) schedule() {
	clocks := []*clock.Clock{p.m.NanoClock(), p.m.CoreClock()}
	for i := range p.steps {
		if s := &p.steps[i]; s.At != nil || i == 0 {
			on, tick := Ticks(p.m, *cmp.Or(s.At, &s.After))
			table := &p.timetables[slices.Index(clocks, on)]
			*table = append(*table, start{tick, s})
		}
	}
	for i, table := range p.timetables {
		if len(table) == 0 {
			continue
		}
		slices.SortStableFunc(table, func(a, b start) int { return cmp.Compare(a.tick, b.tick) })
		var event *clock.Event
		event = clocks[i].NewEvent(clock.Anything, func() {
			due := table[p.started[i]].step
			if p.started[i]++; p.started[i] < len(table) {
				event.At(table[p.started[i]].tick)
			}
			due.begin()
		})
		event.At(table[0].tick)
	}
}

// Ticks returns the clock of m that measures d, and d in its ticks.
func Ticks(m *emulator.Machine, d simtime.Duration) (*clock.Clock, uint64) {
	if d.Cycles != 0 && d.Time == 0 {
		return m.CoreClock(), d.Cycles
	}
	return m.NanoClock(), uint64(d.Time)
}

// after calls f after d. It is an input or a deadline, so firmware that waits until then is not stuck.
func (p *Player) after(d simtime.Duration, f func()) *clock.Event {
	on, ticks := Ticks(p.m, d)
	event := on.NewEvent(clock.Anything, f)
	event.After(ticks)
	return event
}

// Watch returns a writer to w whose text the steps see as the firmware's output.
// Each is one source: a match may have the text of others in the middle of it.
func (p *Player) Watch(w io.Writer) io.Writer {
	added := &source{}
	p.sources = append(p.sources, added)
	return watcher{w, p.output, added}
}

type watcher struct {
	to     io.Writer
	output *stream
	source *source
}

func (w watcher) Write(text []byte) (int, error) {
	n, err := w.to.Write(text)
	for _, b := range text {
		if b != '\r' {
			w.output.addFrom(w.source, b)
		}
	}
	return n, err
}

// Review looks again at the steps that wait. The host calls it when it knows more of a panic.
func (p *Player) Review() {
	for _, s := range slices.Clone(p.waiting) {
		s.review()
	}
}

func (p *Player) fail(f Failure) {
	if p.failure == nil {
		p.failure = &f
		p.host.Fail(f)
	}
}

// Unmet returns, for a run that has ended, the expectation that failed or else the first that is still open.
func (p *Player) Unmet() (Failure, bool) {
	p.Review()
	if p.failure != nil {
		return *p.failure, true
	}
	if len(p.waiting) > 0 {
		return p.waiting[0].failure("before the run ended"), true
	}
	for i := range p.steps {
		if s := &p.steps[i]; !p.begun[i] && s.Expects() {
			return Failure{Summary: fmt.Sprintf("%s: the run ended at %v, before this step began", s.where(), p.m.Now())}, true
		}
	}
	return Failure{}, false
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
