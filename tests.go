package embsim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/diagnose"
	"github.com/embsim/embsim/internal/libtest"
	"github.com/embsim/embsim/internal/semihost"
	"github.com/embsim/embsim/internal/terminal"
)

// TestOptions are the options of `cargo test -- ...`: which tests to run, and how to report them.
type TestOptions = libtest.Options

// defaultTestTimeout is that of probe-rs.
const defaultTestTimeout = time.Minute

// A TestResult is the run of one test.
type TestResult struct {
	Name    string  `json:"name"`
	Failure string  `json:"failure,omitempty"` // why it failed; "" if it passed
	Run     *Result `json:"run"`
}

// HasTests reports whether image is an embedded-test binary, for [RunTests].
func HasTests(image *firmware.Image) bool { return libtest.IsEmbeddedTest(image) }

// RunTests runs each test of an embedded-test binary on a machine of its own, and
// writes libtest's report to config.Stdout. The Result sums the tests up.
//
// config.Timeout bounds each test that sets no timeout itself. A test has no input
// and passes only by returning, so Stdin, Args, For and Expect have no effect.
func RunTests(ctx context.Context, image *firmware.Image, config Config, options TestOptions) (*Result, error) {
	chip, reason, err := chooseChip(image, config.Chip)
	if err != nil {
		return nil, err
	}
	u := &suite{
		image: image, config: config, chip: chip, guessed: reason == namesNoChip, log: cmp.Or(config.Log, io.Discard),
		result: Result{Version: 1, Stop: StopTests, Chip: chip.Name, Tasks: []Task{}},
	}
	if options.Format != libtest.JSON {
		u.shown = config.Stdout
	}
	tests, err := u.discover(ctx)
	if err != nil {
		return nil, err
	}
	if reason != "" && !options.List {
		u.say(terminal.Dim, terminal.Safe("running on "+chip.Name+": "+reason))
	}
	if config.followsOneRun() && !options.List && len(options.Choose(tests)) > 1 {
		return nil, errors.New("a debugger or a recording follows only one test at a time; name it, with --exact")
	}
	options.ShowOutput = options.ShowOutput || config.Stats && !options.NoCapture
	passed, err := libtest.Run(ctx, cmp.Or(config.Stdout, io.Discard), tests, options, u.run)
	for _, warning := range u.warnings {
		if !options.NoCapture && !options.ShowOutput {
			u.say(terminal.Yellow, warning)
		}
	}
	switch r := &u.result; {
	case ctx.Err() != nil:
		r.Stop, r.ExitCode, err = StopInterrupted, statusInterrupted, nil
		u.say(terminal.Red, "interrupted")
	case err != nil:
		r.failWith(err)
	case !passed:
		r.ExitCode = statusTestFailed
	}
	return &u.result, err
}

// followsOneRun reports whether c has a debugger, or a file that holds one machine's time.
func (c *Config) followsOneRun() bool {
	return c.Trace != nil || c.Profile != nil || c.Debugger != nil || c.Instructions != nil || c.Pins.VCD != nil || c.Report != nil
}

// A suite is the state of RunTests.
type suite struct {
	image   *firmware.Image
	config  Config
	chip    emulator.Board
	guessed bool
	log     io.Writer
	shown   io.Writer // config.Stdout, unless the report is JSON

	result   Result
	warnings []string // of tests that passed, whose output is not shown
}

func (u *suite) say(style terminal.Style, message string) {
	_, _ = fmt.Fprintln(u.log, terminal.PaletteFor(u.log).Paint(style, "embsim:"), message)
}

// A harness makes a Simulation run one command of an embedded-test binary, and keeps its output.
type harness struct {
	command string

	output   bytes.Buffer
	copies   map[string]*bytes.Buffer
	boundFor io.Writer // where the output will be shown; nil if that is in JSON
	warnings []string
	list     []byte
}

func (u *suite) simulate(c Config, command string, timeout time.Duration) (*Simulation, error) {
	h := &harness{command: command, copies: map[string]*bytes.Buffer{}, boundFor: u.shown}
	c.Stdout, c.Stderr, c.Log = &h.output, &h.output, &h.output
	c.Stdin, c.For, c.Expect, c.BreakpointOK = nil, Duration{}, nil, false
	if timeout != 0 || c.Timeout.IsZero() {
		c.Timeout = Duration{Time: cmp.Or(timeout, defaultTestTimeout)}
	}
	copies := c.Probe.Copies
	c.Probe.Copies = map[string]io.Writer{}
	for channel := range copies {
		h.copies[channel] = new(bytes.Buffer)
		c.Probe.Copies[channel] = h.copies[channel]
	}
	s := &Simulation{config: c, image: u.image, chipGuessed: u.guessed, harness: h}
	return s.build(u.chip, "")
}

// discover also finds, before any report, what would keep every test from starting.
func (u *suite) discover(ctx context.Context) ([]libtest.Test, error) {
	c := u.config
	s, err := u.simulate(Config{Engine: c.Engine, HostDir: c.HostDir, Probe: c.Probe, Scenario: c.Scenario, UART: c.UART}, libtest.ListCommand, 0)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	tests, err := libtest.Discover(u.image)
	if errors.Is(err, libtest.ErrUnlisted) {
		tests, err = s.listTests(ctx, u.log)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u.image.Name, err)
	}
	return tests, nil
}

func (s *Simulation) listTests(ctx context.Context, log io.Writer) ([]libtest.Test, error) {
	h := s.harness
	if _, err := s.Run(ctx); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	if h.list == nil {
		_, _ = h.output.WriteTo(log)
		return nil, errors.New("the firmware ended without listing its tests")
	}
	return libtest.ParseList(h.list)
}

// attachHarness takes the list of tests. A defmt-test binary needs no harness,
// but before version 0.4 it ends in a plain BKPT once all its tests have passed.
func (s *Simulation) attachHarness() error {
	s.config.BreakpointOK = s.config.BreakpointOK || libtest.IsDefmtTest(s.image)
	h, m := s.harness, s.machine
	if h == nil || h.command != libtest.ListCommand {
		return nil
	}
	m.OnBKPT(func(imm uint8) bool {
		r := &m.Registers().R
		if imm != semihost.Breakpoint || r[0] != libtest.ListOp {
			return false
		}
		addr, _ := m.Read32(r[1])
		size, _ := m.Read32(r[1] + 4)
		list := m.View(addr)
		h.list, r[0] = bytes.Clone(list[:min(size, uint32(len(list)))]), 0
		return true
	})
	return nil
}

func (u *suite) run(ctx context.Context, test libtest.Test) func() (libtest.Outcome, error) {
	s, err := u.simulate(u.config, test.Command, test.Timeout)
	if err != nil {
		return func() (libtest.Outcome, error) { return libtest.Outcome{}, err }
	}
	result, err := s.Run(ctx)
	done, h := TestResult{Name: test.Name, Failure: s.judgeTest(test, result), Run: result}, s.harness
	err = errors.Join(err, s.Close())
	return func() (libtest.Outcome, error) {
		u.add(done, h)
		return libtest.Outcome{Failure: done.Failure, Output: h.output.Bytes(), Time: result.Time}, err
	}
}

// judgeTest returns why a test failed, or "". Its panic handler and an Err that it
// returns both exit with an error, which probe-rs takes for a panic. A fault is none.
func (s *Simulation) judgeTest(test libtest.Test, r *Result) string {
	failure, summary := s.watcher.Failure(), string(r.Stop)
	if r.Diagnosis != nil {
		summary, _, _ = strings.Cut(r.Diagnosis.Summary, "\n")
	}
	exited := r.Stop == StopExit && (failure == nil || failure.Kind == diagnose.Panic)
	switch panicked := r.Stop == StopPanic || exited && (r.ExitCode != 0 || failure != nil); {
	case panicked && test.ShouldPanic, exited && !panicked && !test.ShouldPanic:
		return ""
	case panicked && failure == nil:
		return fmt.Sprint("the test returned an error or aborted, with status ", r.ExitCode)
	case exited && !panicked:
		return "test did not panic as expected"
	case r.Stop == StopStuck, r.Stop == StopFinished:
		return fmt.Sprint("the test can never end, and would have timed out after ", s.config.Timeout)
	}
	return summary
}

func (u *suite) add(test TestResult, h *harness) {
	total, r := &u.result, test.Run
	total.Tests, total.Scheduler = append(total.Tests, test), r.Scheduler
	total.Cycles, total.Instructions, total.Time = total.Cycles+r.Cycles, total.Instructions+r.Instructions, total.Time+r.Time
	if r.Stack.Peak > total.Stack.Peak {
		total.Stack = r.Stack
	}
	for _, warning := range h.warnings {
		if test.Failure == "" && !slices.Contains(u.warnings, warning) {
			u.warnings = append(u.warnings, warning)
		}
	}
	for channel, text := range h.copies {
		_, _ = text.WriteTo(u.config.Probe.Copies[channel]) // its owner learns of a failure on closing it
	}
}
