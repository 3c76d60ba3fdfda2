package emulator

import (
	"slices"
	"sort"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/armv7m"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/thumb"
	"github.com/embsim/embsim/emulator/internal/wait"
)

// A loop that waits for a counter to reach a value never repeats its registers, so the spin detector cannot
// skip it. When one instruction has read a device many times, the machine records two laps instead, and has
// package wait prove how many more will be like them. It skips all of those but the last.
//
// Nothing can tell that from running them, so none of this is part of a snapshot.

const (
	minWaitRepeats  = 4    // reads by one instruction before a loop is recorded
	maxWaitPatience = 4096 // how many more are needed, after many recordings that were of no use
	maxOtherReads   = 8    // between two of those
	maxWaitLap      = 256  // instructions
	worthwhileLaps  = 32   // about what a recording costs
)

// captureCommand is what firmware writes to make a [CountingDevice] capture its count.
const captureCommand = 1

type waitDetector struct {
	// The instruction at pc has read a device so many times, and others have made so many reads since its last.
	pc                        uint32
	repeats, others, patience int

	recording bool
	passes    int    // of site
	site      uint32 // the instruction that begins a lap, which is the first to access a counter
	nextEvent uint64

	earlier []wait.Step // the first lap, which warms the flash caches
	lap     wait.Lap
	lapRecord
}

// A lapRecord is what the machine itself keeps of the present lap.
type lapRecord struct {
	registers            cpu.Registers // at its start, as are the next three
	pipeline             uint32
	cycles, instructions uint64

	ramps    []clock.Ramp // by the number of a counter
	ranges   []wait.Range // scratch space
	stored   []storedWord
	captures []uint32 // the addresses that were written
	outcomes []graph.Outcome
}

// A storedWord is a word of memory, and what it held before the lap stored to it.
type storedWord struct {
	addr, old uint32
}

// noteRead follows each read of a device by the core, with the PC past its instruction.
func (m *Machine) noteRead() {
	d, pc := &m.wait, m.s.R[cpu.PC]
	if pc != d.pc {
		if d.others++; d.others > maxOtherReads || d.repeats <= 1 && d.others > maxOtherReads/2 {
			d.pc, d.repeats, d.others = pc, 1, 0
		}
		return
	}
	d.repeats, d.others = d.repeats+1, 0
	if d.repeats > minWaitRepeats+d.patience && !m.stepping() && !m.s.Following {
		d.recording, d.passes, d.lap.Steps = true, 0, d.lap.Steps[:0]
		d.nextEvent, m.spin.observed = m.time.Next(), false
	}
}

// abandonRecording gives up on the loop for now.
func (m *Machine) abandonRecording() {
	if d := &m.wait; d.recording {
		d.recording, d.repeats, d.patience = false, 0, min(2*d.patience+1, maxWaitPatience)
	}
}

// record is called before each instruction while a loop is being recorded. It may skip laps.
func (m *Machine) record(in *graph.Instr, facts graph.Facts) {
	d := &m.wait
	if d.passes > 0 && in.Addr == d.site {
		if d.passes++; d.passes == 3 {
			m.skipWait()
			return
		}
		d.earlier, d.lap.Steps = d.lap.Steps, d.earlier
		m.beginWaitLap()
	}
	step := wait.Step{Inst: &in.Inst, Passed: facts.Passed, R: m.s.R, NZCV: uint8(m.s.NZCV())}
	if len(d.lap.Steps) == maxWaitLap || m.spin.observed || m.Cycles() >= d.nextEvent || facts.Passed && !m.describe(&step, facts.Addr) {
		m.abandonRecording()
		return
	}
	if d.passes == 0 && step.Counter != 0 {
		d.passes, d.site = 1, in.Addr
		m.beginWaitLap()
	}
	d.lap.Steps = append(d.lap.Steps, step)
}

func (m *Machine) beginWaitLap() {
	d := &m.wait
	d.lap.Steps = d.lap.Steps[:0]
	d.lapRecord = lapRecord{
		registers: m.s.Registers, pipeline: m.pipeline, cycles: m.Cycles(), instructions: m.s.Instructions,
		ramps: d.ramps[:0], ranges: d.ranges[:0], stored: d.stored[:0], captures: d.captures[:0], outcomes: d.outcomes[:0],
	}
}

// describe completes a step with what it accesses, and reports whether a lap may hold it.
func (m *Machine) describe(step *wait.Step, addr uint32) bool {
	const devices = 1 << 32 // the places of registers come after those of memory
	d, a := &m.wait, &step.Access
	if a.Count == 0 {
		return !slices.Contains([]thumb.Op{thumb.WFI, thumb.WFE, thumb.SVC, thumb.BKPT}, step.Op)
	}
	if w := m.mem.Find(addr); w != nil {
		size := uint32(a.Count) * uint32(a.Size)
		if step.Place = uint64(w.Offset + addr - w.Base); len(m.mem.From(addr)) < int(size) || a.Store && w.Flash {
			return false
		}
		for at := addr &^ 3; a.Store && at < addr+size; at += 4 {
			d.stored = append(d.stored, storedWord{at, memory.Get(m.mem.From(at)[:4])})
		}
		return true
	}
	ramp, into, counts := m.ramp(addr, a.Store)
	if step.Place = devices + uint64(into); !counts {
		modelled := m.bus.find(addr) != nil || armv7m.IsPrivate(addr)
		return a.Count == 1 && modelled && m.steady(addr, a.Store)
	}
	if a.Store {
		if step.Rt == thumb.NoReg || step.R[step.Rt] != captureCommand {
			return false
		}
		d.captures = append(d.captures, addr)
	}
	d.ramps = append(d.ramps, ramp)
	step.Counter = uint8(len(d.ramps))
	return true
}

// ramp returns the course of the counter that an access reads or captures, and the address at which firmware finds its value.
func (m *Machine) ramp(addr uint32, store bool) (ramp clock.Ramp, into uint32, ok bool) {
	if armv7m.IsPrivate(addr) {
		ramp, ok = m.core.Ramp(addr)
		return ramp, addr, ok && !store
	}
	p := m.bus.find(addr)
	if p == nil {
		return ramp, addr, false
	}
	device, ok := p.Device.(CountingDevice)
	if !ok {
		return ramp, addr, false
	}
	if ramp, into, ok = device.Ramp(addr - p.Base); !ok || store != (into != addr-p.Base) {
		return ramp, addr, false
	}
	return ramp, p.Base + into, true
}

// skipWait ends a recording, and skips the laps that are sure to be like the last.
func (m *Machine) skipWait() {
	d, now := &m.wait, m.Cycles()
	cycles := now - d.cycles
	end := min(d.nextEvent, m.time.Next(), m.spin.nextSample, now+min(m.untilPause(), clock.Never-now))
	if end <= now+worthwhileLaps*cycles || !m.lapsAreAlike() {
		m.abandonRecording()
		return
	}
	laps := uint64(sort.Search(int((end-1-now)/cycles), func(n int) bool { //nolint:gosec // A sample comes within a million cycles.
		return !d.rangesUntil(now+uint64(n+1)*cycles) || !d.lap.Repeats(d.ranges)
	}))
	if laps < worthwhileLaps {
		m.abandonRecording()
		return
	}
	d.recording, d.repeats, d.patience = false, 0, 0
	laps-- // the last one runs, which brings up to date all that comes from the counters
	for range laps * uint64(min(len(d.captures), 1)) {
		for _, addr := range d.captures {
			m.digestWrite(addr, captureCommand)
		}
	}
	if m.s.Masking.Timed && m.s.Masking.Since >= d.cycles {
		m.s.Masking.Since += laps * cycles
	}
	m.s.Instructions += laps * (m.s.Instructions - d.instructions)
	m.graph.AddOutcomes(d.outcomes, int64(laps))
	m.time.Advance(laps * cycles)
}

// lapsAreAlike reports whether the two recorded laps took the same path, and the second changed only what comes from counters.
func (m *Machine) lapsAreAlike() bool {
	d := &m.wait
	var changed []uint64
	for i, s := range d.stored {
		first := !slices.ContainsFunc(d.stored[:i], func(earlier storedWord) bool { return earlier.addr == s.addr })
		if w := m.mem.Find(s.addr); first && memory.Get(m.mem.From(s.addr)[:4]) != s.old {
			changed = append(changed, uint64(w.Offset+s.addr-w.Base))
		}
	}
	samePath := slices.EqualFunc(d.earlier, d.lap.Steps, func(a, b wait.Step) bool {
		return a.Inst == b.Inst && a.Passed == b.Passed && a.Place == b.Place
	})
	return samePath && !m.spin.observed && m.pipeline == d.pipeline && m.s.Instructions-d.instructions == uint64(len(d.lap.Steps)) &&
		d.rangesUntil(m.Cycles()) && d.lap.Examine(d.ranges, d.registers, m.s.Registers, changed)
}

// rangesUntil works out the values that the counters have from their last reads until a cycle, and reports whether they are known.
func (r *lapRecord) rangesUntil(cycle uint64) bool {
	r.ranges = r.ranges[:0]
	for i := range r.ramps {
		first := r.ramps[i].Value
		last, ok := r.ramps[i].At(cycle)
		if !ok {
			return false
		}
		r.ranges = append(r.ranges, wait.Range{Low: min(first, last), High: max(first, last)})
	}
	return true
}
