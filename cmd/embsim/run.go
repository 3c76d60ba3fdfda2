package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/internal/libtest"
	"github.com/embsim/embsim/internal/outfile"
)

type pace uint8

const (
	paceAuto pace = iota
	paceRealTime
)

type runOptions struct {
	config   embsim.Config
	pace     pace
	jsonPath string
	files    probeFiles
	tests    testFlags

	listingPath string
}

func newRunCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run FW.elf [flags] [TEST-FILTER...] [-- ARG...]",
		Short: "Run firmware",
		Long: `Run firmware on an emulated Cortex-M4F, on virtual time.

The firmware's output goes to standard output, and all that embsim says to standard error.
The exit status is the firmware's own if it exits by semihosting. Otherwise it is 0 for
success, 1 for a failed expectation, 2 for bad input, 101 for a failed test, 124 for --timeout,
125 if the firmware is stuck, 133 for a breakpoint, and 134 for a panic, a fault, a stack overflow
or a watchdog reset.

As Cargo's runner (runner = "embsim run") it takes the flags of probe-rs run, and runs the
tests of an embedded-test binary with libtest's flags and filters.`,
		Example: `  embsim run app.elf
  embsim run app.elf --for 2h --fail-on ERROR --json result.json
  embsim run app.elf --expect "self-test passed" --timeout 5s
  echo help | embsim run shell.elf --chip lm3s6965evb`,
		Args: func(cmd *cobra.Command, args []string) error {
			return argCount(1, len(args))(cmd, beforeDash(cmd, args))
		},
		RunE: o.run,
	}
	addRunFlags(cmd, &o.config)
	f := cmd.Flags()
	addChoice(cmd, &o.config.Scheduler, "scheduler", "who runs the executor's loop; auto is go where that is equivalent",
		"auto", "go", "firmware")
	addChoice(cmd, &o.config.Order, "order", "the order of the polls in one batch, under the Go scheduler", "embassy", "fifo", "random")
	f.BoolVar(&o.config.SpuriousWakes, "spurious-wakes", false, "wake tasks for no reason now and then, under the Go scheduler")
	f.Uint64Var(&o.config.Seed, "seed", 0, "the seed `N` of a random order, of spurious wakes and of the chip's random sources")
	addChoice(cmd, &o.pace, "pace", "whether sleep follows the wall clock; auto is realtime when nothing bounds the run",
		"auto", "realtime", "max")
	f.BoolVar(&o.config.Stats, "stats", false, "show where the cycles went, by task and interrupt, and what each task awaits")
	f.StringVar(&o.jsonPath, "json", "", "write the result to `FILE`")
	f.StringVar(&o.listingPath, "instructions", "", "write each executed instruction, its cycles and its stalls to `FILE`")
	addProbeFlags(cmd, &o.config.Probe)
	o.files.register(cmd)
	o.tests.register(cmd)
	return cmd
}

// beforeDash returns the arguments that are embsim's. Those after "--" are the firmware's.
func beforeDash(cmd *cobra.Command, args []string) []string {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash]
	}
	return args
}

func (o *runOptions) run(cmd *cobra.Command, args []string) error {
	image, err := embsim.Load(args[0])
	if err != nil {
		return err
	}
	config := o.config
	own := beforeDash(cmd, args)
	config.Args = args[len(own):]
	config.Stdin, config.Stdout, config.Stderr, config.Log = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), cmd.ErrOrStderr()
	config.RealTime = o.pace == paceRealTime || o.pace == paceAuto && !config.Bounded() && !embsim.HasTests(image) && !libtest.IsDefmtTest(image)

	var resultFile *outfile.File
	if o.jsonPath != "" {
		if resultFile, err = createResultFile(o.jsonPath, args[0]); err != nil {
			return err
		}
		defer resultFile.Discard()
		config.Measure = true
	}

	var listingFile *outfile.File
	if o.listingPath != "" {
		if listingFile, err = createResultFile(o.listingPath, args[0]); err != nil {
			return err
		}
		defer listingFile.Discard()
		config.Instructions = listingFile
	}

	closeFiles, err := o.files.open(cmd, &config, args[0])
	if err != nil {
		return err
	}

	result, err := o.tests.run(cmd, image, config, slices.Clone(own[1:]))
	err = errors.Join(err, closeFiles())
	if result != nil && listingFile != nil {
		err = cmp.Or(err, listingFile.Commit()) // a write that failed is already in err
	}
	if result != nil && resultFile != nil {
		encoder := json.NewEncoder(resultFile)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(result) // Commit reports a failed write
		err = errors.Join(err, resultFile.Commit())
	}
	if err != nil {
		return err
	}
	return exitStatus(result.ExitCode)
}

func createResultFile(path, elfPath string) (*outfile.File, error) {
	if err := refuseFirmware(path, elfPath); err != nil {
		return nil, err
	}
	return outfile.Create(path)
}

// refuseFirmware catches the slip that would put a result in place of the firmware.
func refuseFirmware(path, elfPath string) error {
	target, _ := os.Stat(path)
	elf, _ := os.Stat(elfPath)
	if os.SameFile(target, elf) {
		return fmt.Errorf("cannot write %s: it is the firmware", path)
	}
	return nil
}
