package embsim

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/diagnose"
	"github.com/embsim/embsim/internal/host"
	"github.com/embsim/embsim/internal/play"
	"github.com/embsim/embsim/internal/stream"
)

// A Simulation is firmware loaded into a machine, for callers who want to add
// devices or hooks before it runs, or to look at its memory afterwards.
type Simulation struct {
	config  Config
	image   *firmware.Image
	machine *emulator.Machine
	streams *streams
	logs    logs
	harness *harness // nil outside RunTests
	host    *host.Host
	events  *stream.Stream
	watcher *diagnose.Watcher
	pins    *play.Pins
	stage   stage

	// ctx ends every wait. It is cancelled with Run's own, or by a failed write.
	ctx    context.Context
	cancel context.CancelCauseFunc

	// drive is the machine's Run, or a debugger's, which also cuts sleep short by halt.
	drive func(context.Context) error
	halt  <-chan struct{}

	chipGuessed bool
	awaited     []string // what is left of Config.Expect

	caller *caller // set by the first Call

	// Features register here what they add to the Result and what they must release.
	onResult []func(*Result) error
	onClose  []func() error
}

// features returns what is attached to a loaded machine, in order. Each has a
// file of its own, hears of the run only through the hooks of the machine and of
// the host, and adds no hook unless the Config or the ELF calls for it.
func (s *Simulation) features() []func() error {
	return []func() error{
		s.attachDebugger,
		s.attachProgress,
		s.attachScheduler,
		s.attachEvents,
		s.attachStats,
		s.attachWatcher,
		s.attachScreen,
		s.attachExpectations,
		s.attachUART,
		s.attachScenario,
		s.attachPinLog,
		s.attachVCD,
		s.attachDefmt,
		s.attachRTT,
		s.attachHarness,
		s.attachSemihosting,
		s.attachITM,
		s.attachBounds,
		s.attachSleep,
		s.attachCrystal,
		s.attachListing,
		s.attachReport,
		s.attachTrace,
		s.attachProfile,
		s.attachDevices,
	}
}

// New makes a machine and loads image into it. The caller must call Close.
func New(image *firmware.Image, config Config) (*Simulation, error) {
	if err := checkCore(image); err != nil {
		return nil, err
	}
	chip, reason, err := chooseChip(image, config.Chip)
	if err != nil {
		return nil, err
	}
	s := &Simulation{config: config, image: image, chipGuessed: reason == namesNoChip}
	return s.build(chip, reason)
}

func (s *Simulation) build(chip emulator.Board, reason string) (_ *Simulation, err error) {
	if err := s.adoptScenario(); err != nil {
		return nil, err
	}
	config := &s.config
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.streams = newStreams(s)
	vectors, moved := ownVectors(s.image, chip)
	if moved {
		chip.Vectors = vectors
	}
	if s.machine, err = emulator.New(chip, emulator.Config{Engine: config.Engine, Console: s.streams, Seed: config.Seed, CrystalHz: config.CrystalHz}); err != nil {
		return nil, err
	}
	s.onClose = append(s.onClose, s.machine.Close)
	if reason != "" {
		s.streams.say("running on " + chip.Name + ": " + reason)
	}
	if moved {
		s.streams.say(fmt.Sprintf("starting from the vector table at %#08x, as a debugger or a bootloader would", vectors))
	}
	for _, attach := range append([]func() error{s.load}, s.features()...) {
		if err := attach(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Machine returns the machine, which is valid until Close.
func (s *Simulation) Machine() *emulator.Machine { return s.machine }

// Run is [Run] for firmware that is already loaded. It is called once. If a hook
// of the caller's stops the machine, its cause is the error.
func (s *Simulation) Run(ctx context.Context) (*Result, error) {
	if ctx.Err() != nil {
		s.cancel(errInterrupted)
	}
	defer context.AfterFunc(ctx, func() { s.cancel(errInterrupted) })()

	s.streams.start()
	cause := s.runMachine()
	s.machine.Drain()
	end := s.judge(cause)
	result := s.result(end)
	errs := []error{end.err}
	for _, complete := range s.onResult {
		errs = append(errs, complete(result))
	}
	s.announce(result, end)
	if s.config.Stats {
		s.showStats(result)
	}
	if err := s.streams.flush(); err != nil && end.err == nil {
		errs[0] = err
	}
	err := errors.Join(errs...)
	if err != nil {
		result.failWith(err)
	}
	return result, err
}

// Close frees the machine.
func (s *Simulation) Close() error {
	s.cancel(errInterrupted)
	var errs []error
	for _, release := range slices.Backward(s.onClose) {
		errs = append(errs, release())
	}
	s.onClose = nil
	return errors.Join(errs...)
}
