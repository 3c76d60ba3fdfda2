package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/embsim/embsim"
)

// addProbeFlags registers the flags of `probe-rs run`, so that a runner line
// keeps them all. Those that are about the probe or about flashing do nothing.
func addProbeFlags(cmd *cobra.Command, probe *embsim.ProbeConfig) {
	f := cmd.Flags()
	f.StringVar(&probe.LogFormat, "log-format", "",
		"the look of defmt's lines: oneline (the default), full, or a `TEMPLATE` such as '{t} {L} {s}'")
	f.BoolVar(&probe.NoLocation, "no-location", false, "leave the file and line out of defmt's lines")
	f.BoolVar(&probe.NoTimestamps, "no-timestamps", false, "leave the timestamp out of defmt's lines")
	f.Var(&probe.RTTMode, "rtt-channel-mode", "what firmware does when a message is longer than its RTT buffer")
	f.UintSliceVar(&probe.UpChannels, "rtt-up-channels", nil, "show only the RTT channels with these `NUMBERS`")
	f.UintVar(&probe.DownChannel, "rtt-down-channel", 0, "the RTT channel `N` that takes standard input")

	ignoreFlags(cmd, true, "probe", "protocol", "speed", "chip-description-path", "scan-region", "stack-frame-limit",
		"flash-layout", "prefer-flash-algorithm", "binary-format", "skip-section", "log-file", "preset")
	ignoreFlags(cmd, false, "connect-under-reset", "cycle-power", "non-interactive", "allow-erase-all", "chip-erase",
		"disable-progressbars", "disable-double-buffering", "restore-unwritten", "preverify", "verify", "read-flasher-rtt", "reset",
		"catch-reset", "catch-hardfault", "no-catch-reset", "no-catch-hardfault", "no-catch-svc", "no-catch-hlt",
		"always-print-stacktrace", "log-to-folder")
}

// ignoreFlags accepts flags, with or without a value, and keeps them out of the help.
func ignoreFlags(cmd *cobra.Command, value bool, names ...string) {
	for _, name := range names {
		if value {
			cmd.Flags().String(name, "", "")
		} else {
			cmd.Flags().Bool(name, false, "")
		}
		cmd.Flags().Lookup(name).Hidden = true
	}
}

// probeFiles are the flags of probe-rs that name files.
type probeFiles struct {
	outputs, semihosting []string
}

func (p *probeFiles) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&p.outputs, "target-output-file", nil, "also append RTT and semihosting output to `[CHANNEL=]FILE`")
	f.StringArrayVar(&p.semihosting, "semihosting-file", nil, "")
	f.Lookup("semihosting-file").Hidden = true
}

// open gives config the output files, and returns the function that closes them.
func (p *probeFiles) open(cmd *cobra.Command, config *embsim.Config, results *resultFiles) (closeAll func() error, err error) {
	if len(p.semihosting) > 0 {
		warn(cmd, "--semihosting-file has no effect; --host-dir gives the firmware a folder")
	}
	var closers []func() error
	closeAll = func() (err error) {
		for _, c := range closers {
			err = errors.Join(err, c())
		}
		return err
	}
	config.Probe.Copies = map[string]io.Writer{}
	writers := map[string]io.Writer{}
	for _, output := range p.outputs {
		channel, path, named := strings.Cut(output, "=")
		if !named {
			channel, path = "", output
		}
		if writers[path] == nil {
			file, err := openForAppend(path, results)
			if err != nil {
				return nil, errors.Join(err, closeAll())
			}
			buffered := bufio.NewWriter(file)
			writers[path] = buffered
			closers = append(closers, buffered.Flush, file.Close)
		}
		config.Probe.Copies[channel] = writers[path]
	}
	return closeAll, nil
}

func openForAppend(path string, results *resultFiles) (*os.File, error) {
	if err := results.refuseInput(path); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666) //nolint:gosec // the user names it, and the umask applies
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	return file, nil
}
