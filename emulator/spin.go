package emulator

import (
	"fmt"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/engine/hot"
	"github.com/embsim/embsim/emulator/internal/graph"
)

// A Spin is a loop that changes nothing: each lap leaves the registers and
// memory as they were, and reads only what stays put until the next event.
type Spin struct {
	PC uint32 // somewhere in the loop

	// Polls says that the loop reads a register of a device, and Polled which.
	Polls  bool
	Polled uint32

	// Reads holds every address that a lap loads from, in memory or in a device.
	Reads []uint32

	// Unannounced says that an event is to come that changes a device's registers,
	// and is not among those of [Machine.Expected].
	Unannounced bool

	// Final says that nothing is to come that could end the loop.
	Final bool
}

// A SpinError is a [Spin] with nothing to come that could end it.
type SpinError struct{ Spin }

func (e *SpinError) Error() string {
	return fmt.Sprintf("spinning at %#08x on something that can never change", e.PC)
}

// The machine samples the registers at intervals. When a sample repeats, it
// puts the loop on trial, a step at a time. All of this is counted in cycles,
// so it happens at the same points on every host and engine.
const (
	sampleInterval = 1 << 16 // cycles, at first; it grows to hot.MaxBudget
	doublesAfter   = 8       // samples; it grows with their square
	maxSamples     = 1 << 10 // that are counted, so that the square cannot overflow
	maxSampleGap   = 1 << 12 // samples
	maxLap         = 2048    // instructions

	// After an event, a loop this short is tried again this soon.
	shortLap   = 16  // instructions
	retryDelay = 512 // cycles
)

type spinDetector struct {
	nextSample, samples uint64

	// Brent's method: one sample is kept, and replaced at doubling intervals.
	kept         [16]uint32
	age, keepFor int

	// Each trial that fails doubles the number of repeats to ignore.
	ignore, patience int

	lastLap uint64 // the instructions in a lap of the last loop that was found to spin

	retry    bool
	trial    *trial `snapshot:"-"` // a restore gives a copy at another address
	observed bool   // a hook has seen this lap, and would miss laps that are skipped
}

type trial struct {
	registers cpu.Registers
	pipeline  uint32
	nextEvent uint64

	// The first lap warms the flash caches, and the second is measured.
	laps                 int
	cycles, instructions uint64 // when the lap began

	lap []graph.Outcome // what has run since then, if the machine counts instructions

	// resumes says that the loop is known to spin, and that a pause has cut the skipping of its laps short.
	// The trial only checks that nothing was changed during the pause, and then puts these back.
	resumes    bool
	nextSample uint64
	lastPoll   poll
}

func (d *spinDetector) postpone(now uint64) { d.nextSample = now + sampleInterval }

func (m *Machine) sample() {
	d := &m.spin
	interval := sampleInterval + d.samples*d.samples*sampleInterval/(doublesAfter*doublesAfter)
	d.nextSample = m.Cycles() + min(interval, hot.MaxBudget)
	d.samples = min(d.samples+1, maxSamples)
	suspect := d.retry || m.s.R == d.kept && d.ignore == 0
	d.retry, d.ignore = false, max(d.ignore-1, 0)
	d.age++
	if d.age > d.keepFor {
		d.kept = m.s.R
		d.age = 0
		d.keepFor = min(2*d.keepFor+1, maxSampleGap)
	}
	if suspect && d.trial == nil {
		m.beginTrial()
	}
}

func (m *Machine) beginTrial() *trial {
	m.abandonRecording()
	m.spin.trial = &trial{registers: m.s.Registers, pipeline: m.pipeline, nextEvent: m.time.Next()}
	m.beginLap()
	return m.spin.trial
}

func (m *Machine) beginLap() {
	t := m.spin.trial
	t.cycles = m.Cycles()
	t.instructions = m.s.Instructions
	t.lap = nil
	m.journal = &journal{}
	m.spin.observed = false
}

func (m *Machine) abandonTrial() {
	m.abandonRecording()
	if d := &m.spin; d.trial != nil {
		d.patience = min(2*d.patience+1, maxSampleGap)
		d.trial, m.journal, d.ignore = nil, nil, d.patience
	}
}

// continueTrial follows each instruction of a trial.
func (m *Machine) continueTrial() {
	t, j := m.spin.trial, m.journal
	length := m.s.Instructions - t.instructions
	switch {
	case j.unsteady, length > maxLap, m.time.Next() != t.nextEvent, m.Cycles() >= t.nextEvent:
		m.abandonTrial()
	case unmasks(&t.registers, &m.s.Registers):
		// The sample fell in a critical section. Which interrupts can end the loop shows only outside it.
		*t = trial{registers: m.s.Registers, pipeline: m.pipeline, nextEvent: t.nextEvent}
		m.beginLap()
	case m.s.Registers != t.registers || m.pipeline != t.pipeline || !j.unchanged(m):
	case t.laps == 0:
		t.laps++
		m.beginLap()
	case t.resumes:
		m.spin.trial, m.journal = nil, nil
		m.spin.nextSample, m.lastPoll = t.nextSample, t.lastPoll
		m.skipLaps(m.Cycles()-t.cycles, length, t.lap)
	default:
		m.abandonTrial()
		m.spinning(j, m.Cycles()-t.cycles, length, t.lap)
	}
}

// unmasks reports whether the registers after hold fewer interrupts back than those before.
func unmasks(before, after *cpu.Registers) bool { return before.Masked() && !after.Masked() }

// spinning stops the run if the loop can never end. Otherwise it skips the laps
// before the next event, which is exact, since they are all alike.
func (m *Machine) spinning(j *journal, cycles, length uint64, lap []graph.Outcome) {
	spin := Spin{PC: m.s.R[cpu.PC], Polls: j.polls, Polled: j.polled, Reads: j.reads, Unannounced: m.Unannounced()}
	spin.Final = !m.expectsAnything() && (!j.pollsModel || !spin.Unannounced)
	if m.core.Preempted() {
		return
	}
	m.spin.lastLap = length
	m.hooks.spin.call(spin)
	if m.cause != nil {
		return
	}
	if spin.Final && !m.lasts() {
		m.Stop(&SpinError{spin})
		return
	}
	d, next := &m.spin, m.time.Next()
	if length <= shortLap {
		d.retry = true
		d.nextSample = next + retryDelay
		d.patience = 0
		d.ignore = 0
	}
	m.skipLaps(cycles, length, lap)
}

// skipLaps skips the laps of a spin before the next event, unless a hook would miss them.
func (m *Machine) skipLaps(cycles, length uint64, lap []graph.Outcome) {
	const lapsOfTrial = 2
	d, next := &m.spin, m.time.Next()
	var laps, afterPause uint64
	if next > m.Cycles() && !d.observed && len(m.hooks.instruction) == 0 && !m.mode.CountsEvents {
		laps = (next - m.Cycles() - 1) / cycles
	}
	if first := m.untilPause() / cycles; laps > lapsOfTrial && first < laps-lapsOfTrial {
		laps, afterPause = first, laps-first
	}
	m.s.Instructions += laps * length
	m.graph.AddOutcomes(lap, int64(laps))
	m.time.Advance(laps * cycles)
	if afterPause != 0 {
		t := m.beginTrial()
		t.resumes, t.nextSample, t.lastPoll = true, d.nextSample, m.lastPoll
		d.postpone(m.Cycles())
		return
	}
	d.nextSample = min(d.nextSample, m.Cycles()+sampleInterval)
}

// Unannounced reports whether an event is to come that changes a device's registers,
// and is not among those of [Machine.Expected].
func (m *Machine) Unannounced() bool {
	for effect := range m.time.Effects() {
		// Even a masked interrupt changes its device's registers.
		if effect != clock.Nothing && effect != clock.End && !m.noticeable(effect) {
			return true
		}
	}
	return false
}
