package emulator

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/armv7m"
	"github.com/embsim/embsim/emulator/internal/engine"
	"github.com/embsim/embsim/emulator/internal/engine/hot"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/snapshot"
)

// Config holds what a machine needs beyond its board. The zero value is valid.
type Config struct {
	Engine Engine

	// Console is the far end of the board's serial ports. If it is nil, output
	// is dropped and there is no input.
	Console Console

	// Seed feeds [Machine.Random].
	Seed uint64

	// CrystalHz is the board's crystal, for a chip that can take several. If it
	// is 0, the chip works it out from how firmware sets its clocks.
	CrystalHz uint64

	// CountInstructions makes the machine count how often each instruction completes, for measuring coverage.
	CountInstructions bool

	// These replace the constants of the same names, in tests.
	hotAfter    uint32
	familiarRun uint64
}

// A Machine is one running board.
type Machine struct {
	board  Board
	config Config `snapshot:"-"` // it never changes, and its console is the host's

	s    *shared.State
	mem  *memory.Map
	core *armv7m.Core

	// These cache what follows from the code, so a restore leaves them if that is the same.
	graph    *graph.Graph    `snapshot:"-"`
	engine   engine.Engine   `snapshot:"-"`
	stepper  engine.Engine   `snapshot:"-"` // executes one instruction at a time
	familiar uint64          `snapshot:"-"` // instructions in a row that were neither translated nor new
	hot      *hot.Translator `snapshot:"-"` // nil if the engine runs alone

	time      *clock.Timeline
	nanos     *clock.Clock
	reference *clock.Clock // SysTick's reference clock

	parts   snapshot.Set
	bus     bus
	hooks   hooks
	outside outside

	nonVolatile   []NamedMemory
	randomSources snapshot.Pool[rand.PCG]

	runState

	wait         waitDetector                              `snapshot:"-"`
	restrictions map[armv7m.Protection]*memory.Restriction `snapshot:"-"` // a cache

	// These mean something only during a call of Run.
	running   bool
	pause     pause
	delivered uint32      // how much of the trail the followers have been given
	cancelled atomic.Bool `snapshot:"-"`
}

// runState is what changes in the machine itself as it runs.
type runState struct {
	// pipeline is the state of the core's pipeline, in the form that it has in the
	// context of a graph position.
	pipeline  uint32
	mode      armv7m.Mode
	flash     FlashTiming
	crystalHz uint64 // 0 until it is known

	asleep       sleep
	gatedSleep   bool   // the chip has stopped the core's clock for this sleep
	sleepsUntil  uint64 // the event that a sleep was jumping to when a pause came, or 0
	storm        Storm
	resetting    ResetCause
	powerCut     bool // the pending reset is the end of a power cut
	resetPin     resetPin
	flashChanges []flashChange // the latest, and any before it that were under way when it was asked for
	stacks       stacks
	spin         spinDetector
	journal      *journal `snapshot:"-"` // a restore gives a copy at another address
	lastPoll     poll
	digest       uint64    // of the writes to devices
	wired        [256]bool // by exception: a device drives its line

	cause error
}

// New returns a machine with empty memories. Load the firmware, and then call
// [Machine.Run], which begins with a power-on reset.
func New(board Board, config Config) (*Machine, error) {
	if err := board.validate(); err != nil {
		return nil, fmt.Errorf("board %s: %w", board.Name, err)
	}
	if err := config.Engine.available(); err != nil {
		return nil, err
	}
	banks := make([]memory.Bank, len(board.Memories))
	for i, m := range board.Memories {
		banks[i] = memory.Bank{Region: m.Region, Mirrors: m.Mirrors, Arbitrated: m.Arbitrated}
	}
	mem, err := memory.New(banks, config.CountInstructions)
	if err != nil {
		return nil, fmt.Errorf("board %s: %w", board.Name, err)
	}
	if config.Console == nil {
		config.Console = unplugged{}
	}

	m := &Machine{board: board, config: config, s: mem.State, mem: mem, time: clock.NewTimeline(board.Hz)}
	m.resetting, m.crystalHz = PowerOn, config.CrystalHz
	m.hooks.code = newCodeHooks()
	m.stacks.windows = [2]stackWindow{{ceiling: math.MaxUint32}, {ceiling: math.MaxUint32}}
	m.nanos = m.time.NewClock(uint64(time.Second))
	if board.SysTickHz != 0 {
		m.reference = m.time.NewClock(board.SysTickHz)
	}
	m.core = armv7m.New(m.s, m.time, (*coreHost)(m), armv7m.Config{
		CPUID: board.Core.CPUID, DSP: board.Core.DSP, FPU: board.Core.FPU,
		IRQs: board.IRQs, PriorityBits: board.PriorityBits, MPURegions: board.MPURegions, FPUIRQ: board.FPUIRQ,
		SysTickReference: m.reference, SysTickCalib: board.SysTickCalib,
	})
	m.startEngines()
	m.keepOwnParts()
	if config.CountInstructions {
		m.startCounting()
	}
	m.watchForShorts()
	if board.Build != nil {
		m.bus.building = true
		board.Build(m)
		m.bus.building = false
	}
	if m.cause != nil { // a device has refused what Build asked of it
		return nil, errors.Join(fmt.Errorf("board %s: %w", board.Name, m.cause), m.Close())
	}
	return m, nil
}

// Close frees the machine, which must not be used afterwards. Nor must the
// pointer that [Machine.Registers] returned.
func (m *Machine) Close() error {
	if m.s == nil {
		return nil
	}
	m.engine.Release()
	m.s = nil
	if m.hot != nil {
		return errors.Join(m.hot.Close(), m.mem.Close())
	}
	return m.mem.Close()
}

// Board returns the board that the machine was made from.
func (m *Machine) Board() *Board { return &m.board }

// Registers returns the core's registers, which are exact in every hook and
// whenever the machine is not running. They may be changed in place; after a
// change to the IPSR, CONTROL or FAULTMASK, call [Machine.ModeChanged].
func (m *Machine) Registers() *cpu.Registers { return &m.s.Registers }

// ModeChanged tells the machine of a change to the IPSR, CONTROL or FAULTMASK.
func (m *Machine) ModeChanged() { m.core.Refresh() }

// Instructions returns the number of instructions executed or skipped.
func (m *Machine) Instructions() uint64 { return m.s.Instructions }

// Random returns a source of numbers that depends only on the seed and on stream.
// Snapshots hold its state.
func (m *Machine) Random(stream uint64) *rand.Rand {
	source := rand.NewPCG(m.config.Seed, stream)
	m.randomSources.Add(source)
	return rand.New(source) //nolint:gosec // it has to repeat
}

// reconfigure brings the graph and the page tables into line with the core.
func (m *Machine) reconfigure() {
	m.core.Reconfigured, m.mode = false, m.core.Mode()
	mode := m.graph.Mode()
	mode.Model.ACTLR = m.mode.ACTLR
	mode.Model.Flash = m.flash.model()
	mode.UnalignedTrap = m.mode.UnalignedTrap
	mode.CheckPushes = m.stacks.checkPushes
	// An RTOS may turn the MPU off at every switch, so the check stays once it is in.
	mode.CheckFetch = mode.CheckFetch || m.mode.MPU
	if mode.CheckFetch {
		m.mem.Restrict(m.restriction())
	}
	m.graph.SetMode(mode)
}

// restriction returns what the MPU keeps the running code out of. An RTOS comes back to the same few again and again.
func (m *Machine) restriction() *memory.Restriction {
	const maxCached = 1024
	protection := m.core.Protection()
	r := m.restrictions[protection]
	if r == nil {
		if len(m.restrictions)%maxCached == 0 {
			m.restrictions = map[armv7m.Protection]*memory.Restriction{}
		}
		r = m.mem.NewRestriction(m.core.Restrictions())
		m.restrictions[protection] = r
	}
	return r
}
