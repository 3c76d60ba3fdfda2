package emulator

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/snapshot"
	"github.com/embsim/embsim/memmap"
)

var (
	sequences = flag.Uint64("sequences", 4000, "how many random sequences TestEnginesAgree runs")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first of them")
	leftOut   = flag.String("without", "", "leave this engine out of the comparison, to save time")
)

// The memory of the test board.
const (
	testFlash   = 0x08000000
	testRAM     = 0x20000000
	testRAM2    = 0x20003000
	testCodeRAM = 0x10000000
	testDevice  = 0x40000000

	testHandler = testFlash + 0x100
	testCode    = 0x400 // in whichever memory
)

func testBoard() Board {
	region := func(kind memmap.Kind, base, size uint64) Memory {
		return Memory{Region: memmap.Region{Kind: kind, Base: base, Size: size}}
	}
	return Board{
		Name: "test", Core: CortexM4F(), Hz: 1_000_000, IRQs: 8, PriorityBits: 4, MPURegions: 8, BitBand: true, Vectors: testFlash,
		Memories: []Memory{
			region(memmap.Flash, testFlash, 0x1000), region(memmap.RAM, testCodeRAM, 0x1000),
			region(memmap.RAM, testRAM, 0x3000), region(memmap.RAM, testRAM2, 0x1000),
		},
	}
}

// newTestMachine returns a machine whose every exception returns at once.
func newTestMachine(tb testing.TB, board Board, config Config) *Machine {
	tb.Helper()
	m, err := New(board, config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = m.Close() })
	m.Write32(testFlash, testRAM+0x3000)
	m.Write32(testFlash+4, testFlash+testCode|1)
	for e := cpu.NMI; e < cpu.IRQ(board.IRQs); e++ {
		m.Write32(testFlash+4*uint32(e), testHandler|1)
	}
	m.Write32(testHandler, 0x4770_3001) // adds r0, #1; bx lr
	return m
}

var errEnough = errors.New("enough")

// A contestant is one engine in the comparison.
type contestant struct {
	*Machine
	interrupt, end *clock.Event
	log            []uint64
	device         loggingDevice
}

func newContestant(tb testing.TB, board Board, config Config, watched bool) *contestant {
	c := &contestant{Machine: newTestMachine(tb, board, config)}
	c.interrupt = c.CoreClock().NewEvent(clock.Anything, c.IRQ(0).Pulse)
	c.end = c.CoreClock().NewEvent(clock.Anything, func() { c.Stop(errEnough) })
	snapshot.Keep(c.Parts(), "the log", &c.log)
	c.device = loggingDevice{c: c, change: c.CoreClock().NewEvent(clock.Anything, func() { c.device.held++ })}
	snapshot.Keep(c.Parts(), "the device", &c.device.held)
	c.Map(Peripheral{Range: Range{Name: "device", Base: testDevice, Size: 0x400}, Device: &c.device, Waits: 1})
	c.OnFault(func(f cpu.Fault) { c.Stop(fmt.Errorf("%+v", f)) })
	c.OnEnter(func(Entry) { c.log = append(c.log, c.Cycles()) })
	c.OnStackMove(func(move StackMove) { c.log = append(c.log, c.Cycles(), uint64(c.s.R[cpu.SP]), uint64(move.From)) })
	if watched {
		c.Watch(testRAM+0x1822, 5, WatchLoads|WatchStores, func(a Access) { c.log = append(c.log, c.Cycles(), uint64(a.Addr)) })
		in := (*Internals)(c.Machine)
		in.OnLongestMask(func() { c.log = append(c.log, c.s.Masking.Longest, uint64(c.s.Masking.PC), uint64(c.s.R[cpu.PC])) })
		for _, at := range []uint32{testFlash + testCode + 4, testFlash + testCode + 14, testFlash + testCode + 32} {
			passed := func(sp, _ uint32) { c.log = append(c.log, c.Cycles(), uint64(at), uint64(sp)) }
			in.AddBreak(at, graph.Attention{Hooks: func() { passed(c.s.R[cpu.SP], 0) }, Gates: 1, Late: in.AddDeferred(passed)})
		}
		in.OnTrail(func(trail []uint32) {
			for _, id := range trail {
				for _, leaf := range c.graph.Leaves(id) {
					c.log = append(c.log, uint64(leaf.Instr.Addr)<<8|uint64(leaf.Cost.Cycles))
				}
			}
		})
	}
	return c
}

// A loggingDevice has four kinds of register, in turn: two that show a value which a write or an event
// changes, one that shows the time, and one whose writes raise an interrupt or are refused.
type loggingDevice struct {
	c      *contestant
	change *clock.Event
	held   uint32
}

func (d *loggingDevice) Steady(offset uint32) bool   { return offset%16 < 8 }
func (d *loggingDevice) Reset(ResetCause)            { d.held = 0x8081_8283 }
func (*loggingDevice) CheckKept(*snapshot.Set) error { return nil }

func (d *loggingDevice) Read(offset uint32, _ uint8) uint32 {
	if d.Steady(offset) {
		return d.held + offset
	}
	return uint32(d.c.Cycles())
}

func (d *loggingDevice) Write(offset uint32, size uint8, value uint32) {
	d.c.log = append(d.c.log, d.c.Cycles(), uint64(d.c.s.R[cpu.PC]), uint64(offset), uint64(size), uint64(value))
	switch {
	case offset%16 < 4:
		d.held = value
	case offset%16 < 12:
		d.change.After(uint64(value % 16))
	case value%4 == 0:
		d.c.RefuseAccess()
	default:
		d.c.IRQ(1).Pulse()
	}
}

// An endState is all that two engines must agree on, but for memory.
type endState struct {
	Registers            cpu.Registers
	Cycles, Instructions uint64
	Stop                 string
	Log, Caches          uint64 // hashes
}

// play runs the program once, from a state that depends only on the seed.
func (c *contestant) play(tb testing.TB, seed, round uint64, code uint32, protected bool) endState {
	c.prepare(seed, round, code, protected)
	stop := c.Run(tb.Context())
	if strings.Contains(stop.Error(), "unicorn") {
		tb.Errorf("seed %d: %v", seed, stop)
	}
	return c.endState(stop)
}

func (c *contestant) prepare(seed, round uint64, code uint32, protected bool) {
	const regCPACR, regISER, regMPUCTRL, regMPURBAR, regMPURASR = 0xE000ED88, 0xE000E100, 0xE000ED94, 0xE000ED9C, 0xE000EDA0
	r := rand.New(rand.NewPCG(seed, round))
	c.Reset(SystemReset)
	c.WriteRegister(regCPACR, 4, 0xF<<20)
	c.WriteRegister(regISER, 4, 3)
	if protected { // all is open, but for 32 bytes that are only to be read
		c.WriteRegister(regMPURASR, 4, 3<<24|31<<1|1)
		c.WriteRegister(regMPURBAR, 4, testRAM+0x1820|0x11)
		c.WriteRegister(regMPURASR, 4, 6<<24|4<<1|1)
		c.WriteRegister(regMPUCTRL, 4, 1)
	}
	randomRegisters(r, c.Registers(), code)
	c.s.Jump(code | 1)
	c.ModeChanged()
	c.SetStackWindow(false, c.s.R[cpu.SP]-r.Uint32N(64), math.MaxUint32)
	c.log, c.s.Masking = c.log[:0], shared.Masking{Timed: c.s.Masking.Timed, Since: c.Cycles()}
	c.interrupt.After(r.Uint64N(150))
	c.end.After(r.Uint64N(150))
	c.device.change.After(r.Uint64N(150))
}

func (c *contestant) endState(stop error) endState {
	return endState{*c.Registers(), c.Cycles(), c.Instructions(), stop.Error(), hashOf(c.log), c.hashOfCaches()}
}

func hashOf(values []uint64) (hash uint64) {
	for _, v := range values {
		hash = (hash^v)*0x9E37_79B9_7F4A_7C15 + hash>>32 + 1
	}
	return hash
}

// hashOfCaches covers the lines in the flash caches, in the order of their use.
func (c *contestant) hashOfCaches() uint64 {
	caches := &c.s.Caches
	lines := []uint64{uint64(caches.Sets[0].Newest), uint64(caches.Sets[1].Newest)}
	for _, log := range caches.Logs {
		for entry := log.Start; entry < log.End; entry++ {
			if line := caches.Cells[entry]; caches.Cells[line] == entry {
				lines = append(lines, uint64(line))
			}
		}
	}
	return hashOf(lines)
}

// A setting is a kind of machine on which random programs are run.
type setting struct {
	name               string
	board              Board
	code               uint32
	protected, watched bool
}

func settings() []setting {
	const highRAM = 0x90000000
	cached, twoWay, high := testBoard(), testBoard(), testBoard()
	high.Memories[1].Base = highRAM
	twoWay.Flash = FlashTiming{Waits: 2, LineBytes: 8, Instructions: FlashCache{Sets: 2, Ways: 2}}
	cached.Flash = FlashTiming{Waits: 3, LineBytes: 16, Prefetch: true, Instructions: FlashCache{Sets: 1, Ways: 3}, Data: FlashCache{Sets: 1, Ways: 2}}
	return []setting{
		{"flash", testBoard(), testFlash + testCode, false, false},
		{"cached flash", cached, testFlash + testCode, false, false},
		{"two-way cache", twoWay, testFlash + testCode, false, false},
		{"RAM", testBoard(), testCodeRAM + testCode, false, false},
		{"RAM in the upper half of the addresses", high, highRAM + testCode, false, false},
		{"MPU", testBoard(), testFlash + testCode, true, false},
		{"followed", testBoard(), testFlash + testCode, false, true},
		{"followed through a cache", cached, testFlash + testCode, false, true},
	}
}

// TestEnginesAgree runs random programs on Unicorn alone and on each other engine: from flash with and
// without caches, from RAM, under the MPU and under observers, with an interrupt at a random cycle.
// In a build without Unicorn, the interpreter takes its place.
func TestEnginesAgree(t *testing.T) {
	for i, s := range settings() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			var contestants []*contestant
			for _, e := range testEngines() {
				contestants = append(contestants, newContestant(t, s.board, e.config, s.watched))
			}
			for seed := *firstSeed + uint64(i); seed < *firstSeed+*sequences && !t.Failed(); seed += uint64(len(settings())) {
				compare(t, contestants, &s, seed, loadRandomProgram(t, seed, s.code, contestants...), 4)
			}
		})
	}
}

// TestEnginesAgreeOnLoops runs loops that the translator treats specially, from many more states than a random program gets.
func TestEnginesAgreeOnLoops(t *testing.T) {
	for name, loop := range map[string][]uint16{
		"down past the start of RAM": {0x6860, 0x6821, 0x3C08, 0xE7FB},         // ldr r0, [r4, #4]; ldr r1, [r4]; subs r4, #8
		"up past the end of RAM":     {0x6820, 0x3404, 0x6060, 0x3404, 0xE7FA}, // ldr r0, [r4]; adds r4, #4; str r0, [r4, #4]; adds r4, #4
		"polling a device":           {0x6820, 0x1809, 0xE7FC},                 // ldr r0, [r4]; adds r1, r0
		"polling by two sizes":       {0x6820, 0x7822, 0x1809, 0x1889, 0xE7FA}, // and ldrb r2, [r4]; adds r1, r2
		"over two lines":             slices.Concat([]uint16{0xCC01}, slices.Repeat([]uint16{0x3101}, 7), []uint16{0xCD01}, []uint16{0x3201, 0xE7F4}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, _ := binary.Append(nil, binary.LittleEndian, slices.Concat(loop, make([]uint16, 8)))
			for _, s := range settings()[:3] {
				var contestants []*contestant
				for _, e := range testEngines() {
					c := newContestant(t, s.board, e.config, s.watched)
					if err := c.WriteMemory(s.code, program); err != nil {
						t.Fatal(err)
					}
					contestants = append(contestants, c)
				}
				compare(t, contestants, &s, 0, program, 1000)
			}
		})
	}
}

// A testEngine is a choice of engines that translates code as soon as it can.
type testEngine struct {
	name   string
	config Config
}

// testEngines returns each choice that this build has. The first is the oracle of the others.
func testEngines() []testEngine {
	all := []testEngine{
		{"unicorn", Config{Engine: EngineUnicorn}}, {"auto", Config{hotAfter: 1, familiarRun: 2}},
		{"interpreter", Config{Engine: EngineInterpreter}}, {"portable", Config{Engine: EnginePortable, hotAfter: 1}},
	}
	if !hasUnicorn {
		all = all[2:]
	}
	return slices.DeleteFunc(all, func(e testEngine) bool { return e.name == *leftOut })
}

func loadRandomProgram(t *testing.T, seed uint64, code uint32, contestants ...*contestant) (program []byte) {
	r := rand.New(rand.NewPCG(seed, ^uint64(0)))
	program = append(randomProgram(r), bytes.Repeat([]byte{0xDE}, 16)...) // UDF
	data := make([]byte, 0, 256)
	for range cap(data) / 4 {
		data = binary.LittleEndian.AppendUint32(data, []uint32{r.Uint32(), code | 1, testRAM + 0x1800}[r.IntN(3)])
	}
	for _, c := range contestants {
		if err := errors.Join(c.WriteMemory(code, program), c.WriteMemory(testRAM+0x1780, data)); err != nil {
			t.Fatal(err)
		}
	}
	return program
}

func compare(t *testing.T, contestants []*contestant, s *setting, seed uint64, program []byte, rounds uint64) {
	oracle, code, protected := contestants[0], s.code, s.protected
	for round := range rounds {
		want := oracle.play(t, seed, round, code, protected)
		for i, subject := range contestants[1:] {
			got := subject.play(t, seed, round, code, protected)
			if want != got || !bytes.Equal(oracle.mem.Guest, subject.mem.Guest) || t.Failed() {
				t.Fatalf("seed %d, round %d (-%s +%s; memory alone if blank):\n%s\n%s",
					seed, round, testEngines()[0].name, testEngines()[i+1].name, cmp.Diff(want, got), oracle.listing(code, len(program)-16))
			}
		}
	}
}

func (m *Machine) listing(addr uint32, size int) string {
	var text strings.Builder
	for pc := addr; pc < addr+uint32(size); {
		in, _ := m.Decode(pc)
		fmt.Fprintf(&text, "%08x  %s\n", pc, in)
		pc = in.Next()
	}
	return text.String()
}
