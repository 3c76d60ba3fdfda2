package emulator

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
)

// A testCounter counts the core's cycles, divided down, and wraps round at a power of two.
type testCounter struct {
	m     *Machine
	ramp  clock.Ramp // as at the start of a run
	mask  uint32
	reads int
}

func (*testCounter) Write(uint32, uint8, uint32) {}
func (*testCounter) Reset(ResetCause)            {}

func (c *testCounter) value() uint32 {
	value, _ := c.ramp.At(c.m.Cycles())
	return value & c.mask
}

func (c *testCounter) Read(uint32, uint8) uint32 {
	c.reads++
	return c.value()
}

func (c *testCounter) Ramp(offset uint32) (clock.Ramp, uint32, bool) {
	r := c.ramp
	r.Value, r.Since = c.value(), c.m.Cycles()-(c.m.Cycles()-r.Since)%r.TicksPerCount
	if r.Counts = c.mask - r.Value; r.Down {
		r.Counts = r.Value
	}
	return r, offset, true
}

// randomWait returns a loop that reads the counter at r4 into r0, works on r0 to r2 with the constants
// in r5 and r6, and goes round on a condition. It ends at a BKPT.
func randomWait(r *rand.Rand) []byte {
	code := []uint16{0x6820} // ldr r0, [r4]
	for range r.IntN(5) {
		a, b, k := uint16(r.IntN(4)/3), uint16(r.IntN(4)/3*r.IntN(3)), uint16(5+r.IntN(2))
		forms := [][]uint16{
			{0x1800 | uint16(r.IntN(2))<<9 | k<<6 | b<<3 | a},                           // adds or subs a, b, k
			{0x1A00 | b<<6 | k<<3 | a},                                                  // subs a, k, b
			{0x4000 | uint16(r.IntN(16))<<6 | k<<3 | a},                                 // any of the narrow operations on two registers
			{0x4000 | uint16(r.IntN(16))<<6 | b<<3 | a},                                 // likewise, between two that may vary
			{uint16(r.IntN(0x60))<<6 | b<<3 | a},                                        // a shift by an immediate
			{0xB200 | uint16(r.IntN(4))<<6 | b<<3 | a},                                  // an extension
			{0x9000 | uint16(r.IntN(2))<<11 | a<<8 | uint16(r.IntN(2))},                 // str or ldr a, [sp]
			{0xB400 | 1<<a, 0xBC00 | 1<<b},                                              // push {a}; pop {b}
			{0xFBB0 | b, 0xF0F0 | a<<8 | k},                                             // udiv a, b, k
			{0xFBA0 | b, 0x1000 | k},                                                    // umull r1, r0, b, k
			{0xF340 | uint16(r.IntN(2))<<7 | b, a<<8 | uint16(r.IntN(4)<<6|r.IntN(28))}, // sbfx or ubfx
			{0xBF08 | uint16(r.IntN(14))<<4, 0x3201},                                    // it; add r2, #1
		}
		code = append(code, forms[r.IntN(len(forms))]...)
	}
	if r.IntN(4) != 0 {
		code = append(code, 0x42B0) // cmp r0, r6
	}
	code = append(code, 0xD000|uint16(r.IntN(14))<<8|uint16(-len(code)-2)&0xFF, 0xBE00)
	bytes, _ := binary.Append(nil, binary.LittleEndian, code)
	return bytes
}

// TestSkippedWaitsEndAsIfTheyHadRun compares random waits with the same on a machine whose counter has no ramp.
func TestSkippedWaitsEndAsIfTheyHadRun(t *testing.T) {
	t.Parallel()
	type subject struct {
		*contestant
		counter *testCounter
	}
	var subjects [2]subject
	for i := range subjects {
		s := subject{newContestant(t, settings()[1].board, Config{Engine: EnginePortable}, false), new(testCounter)}
		s.counter.m, subjects[i] = s.Machine, s
		s.Map(Peripheral{Range: Range{Name: "counter", Base: testDevice, Size: 0x400}, Device: []Device{s.counter, struct{ Device }{s.counter}}[i]})
	}
	skipped := 0
	for seed := *firstSeed; seed < *firstSeed+*sequences; seed++ {
		var ends [2]endState
		var program []byte
		for i, s := range subjects {
			r := rand.New(rand.NewPCG(seed, 0))
			program = randomWait(r)
			if err := s.WriteMemory(testFlash+testCode, program); err != nil {
				t.Fatal(err)
			}
			s.prepare(seed, 0, testFlash+testCode, false)
			near := func(n uint32) uint32 { return n + r.Uint32N(4000) - 2000 }
			start := near([]uint32{0, 1 << 8, 1 << 15, 1 << 16, 1 << 31, r.Uint32()}[r.IntN(6)])
			constants := []uint32{near(start), near(start), near(0), 1<<r.IntN(32) - r.Uint32N(2), r.Uint32N(10)}
			s.s.R[4], s.s.R[5], s.s.R[6], s.s.R[cpu.SP] = testDevice, constants[r.IntN(5)], constants[r.IntN(5)], testRAM+0x1800
			*s.counter = testCounter{m: s.Machine, mask: []uint32{1<<16 - 1, 1<<32 - 1}[r.IntN(2)], ramp: clock.Ramp{
				Clock: s.CoreClock(), Value: start, Since: s.Cycles(), TicksPerCount: []uint64{1, 3, 100}[r.IntN(3)], Down: r.IntN(2) == 0,
			}}
			s.wait.patience = 0
			s.device.change.Cancel()
			s.interrupt.After(5000 + r.Uint64N(10_000))
			s.end.After(10_000)
			ends[i] = s.endState(s.Run(t.Context()))
		}
		if diff := cmp.Diff(ends[1], ends[0]); diff != "" || string(subjects[0].mem.Guest) != string(subjects[1].mem.Guest) {
			t.Fatalf("seed %d (-every lap +skipping):\n%s\n%s", seed, diff, subjects[0].listing(testFlash+testCode, len(program)))
		}
		if subjects[0].counter.reads < subjects[1].counter.reads/2 {
			skipped++
		}
	}
	if skipped < int(*sequences/5) {
		t.Errorf("only %d of %d waits were mostly skipped", skipped, *sequences)
	}
	t.Log(skipped)
}
