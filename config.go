package embsim

import (
	"io"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/executor"
	"github.com/embsim/embsim/internal/host"
	"github.com/embsim/embsim/internal/simtime"
	"github.com/embsim/embsim/scenario"
)

// Config says how to run firmware. With the zero Config it runs on the chip
// that its ELF names until it ends by itself, with no input and no output.
type Config struct {
	// Chip is a board, or a chip as probe-rs spells it, in any letter case.
	Chip string

	// CrystalHz is the frequency of an STM32's HSE. If it is 0, it is worked out
	// from how firmware sets the PLL.
	CrystalHz uint64

	Engine    emulator.Engine
	Scheduler Scheduler

	// Order and SpuriousWakes vary what Embassy leaves open, and need the Go scheduler.
	Order         executor.Order
	SpuriousWakes bool

	// Seed decides those, and feeds the chip's sources of randomness.
	Seed uint64

	// For ends the run as a success, and Timeout as a failure.
	For, Timeout Duration

	// The run succeeds once the firmware has printed all of Expect, in any order,
	// and fails once it has printed any of FailOn.
	Expect, FailOn []string

	// Scenario gives timed inputs and expectations, and bounds the run. If it
	// sends bytes, Stdin is not read.
	Scenario *scenario.Scenario

	// Setup is called once the firmware is loaded, to attach devices of your own.
	// [Explore] and [RunTests] call it for each of their runs, concurrently.
	Setup func(*Simulation) error

	// Pins says which changes of pins are printed or saved.
	Pins PinConfig

	// BreakpointOK makes a plain BKPT a success, outside a panic or a fault.
	BreakpointOK bool

	// RealTime makes the firmware's sleep take as long on the wall clock.
	RealTime bool

	// Args follow the ELF's name in the command line that semihosting gives.
	Args []string

	// HostDir is the only folder whose files semihosting may touch; "" is none.
	HostDir string

	// Stdin feeds the UART and semihosting. Virtual time stands still while
	// the run waits for it, unless it is a terminal.
	Stdin io.Reader

	// UART is the one serial port that has Stdin and Stdout. With "", that is UART0
	// on QEMU's boards. Elsewhere every port prints, and the first to listen has Stdin.
	UART string

	// Stdout takes the UART, RTT, the ITM and semihosting, and Stderr what the firmware
	// sends to its own standard error. Log takes all that embsim says. They are
	// written in order and never at the same time, so they may be one writer.
	Stdout, Stderr, Log io.Writer

	// Probe says how logs that come by RTT or in defmt are read and shown.
	Probe ProbeConfig

	// Instructions, if set, takes a line for each instruction that is executed, with
	// its cycles and the reason for each stall. The run is then far slower on the host.
	Instructions io.Writer

	// Debugger, if set, lets GDB control the run. It implies Measure.
	Debugger *Debugger

	// Report, if set, takes an HTML page of the run and of the RAM map, when the run ends.
	Report io.Writer

	// Measure adds to the Result its Tasks and Stats, and the calls
	// that led to the stack's peak. It costs the host time, and no cycles.
	Measure bool

	// Stats is Measure, and also writes the tables to Log at the end.
	Stats bool

	// Trace, if set, takes a timeline for Perfetto while the run goes on, and
	// Profile a profile for pprof at its end.
	Trace, Profile io.Writer
}

// A Duration is a length of virtual time: Duration{Time: time.Second}, or
// Duration{Cycles: 5000}. The zero Duration is none.
type Duration = simtime.Duration

// A Scheduler says who runs the loop of Embassy's executor.
type Scheduler = host.Scheduler

// The schedulers.
const (
	SchedulerAuto     = host.Auto // Go where that is equivalent, and otherwise the firmware
	SchedulerGo       = host.Go
	SchedulerFirmware = host.Firmware
)

// Bounded reports whether the run is told when to end. One that is not is
// usually watched by a person, who wants it in real time.
func (c *Config) Bounded() bool {
	return !c.For.IsZero() || !c.Timeout.IsZero() || len(c.Expect) > 0 || c.Scenario != nil
}
