package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// catchSignals returns a context that ends at Ctrl-C, or when the process is
// told to end or loses its terminal.
func catchSignals() context.Context {
	// A closed pipe must come back as a failed write, so that result files are still written.
	signal.Ignore(syscall.SIGPIPE)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as nohup has it
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	return ctx
}

// abandonable makes Ctrl-C end a command that reads and parses without a look at
// its context. It is given a moment, in case it is putting a file in place.
func abandonable(cmd *cobra.Command) *cobra.Command {
	const moment = 500 * time.Millisecond
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		done := make(chan error, 1)
		go func() { done <- run(cmd, args) }()
		select {
		case err := <-done:
			return err
		case <-cmd.Context().Done():
		}
		select {
		case <-done:
		case <-time.After(moment):
		}
		return exitInterrupted
	}
	return cmd
}
