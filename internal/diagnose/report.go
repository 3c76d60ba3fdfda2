package diagnose

import (
	"strings"

	"github.com/embsim/embsim/firmware/embassy"
	"github.com/embsim/embsim/internal/backtrace"
	"github.com/embsim/embsim/internal/terminal"
)

// A Kind is a way in which a run goes wrong.
type Kind string

// The kinds of trouble.
const (
	Snapshot      Kind = ""               // nothing is known to be wrong; the report says where the core is
	Stuck         Kind = "stuck"          // asleep or spinning for ever
	Breakpoint    Kind = "breakpoint"     // a BKPT that is no semihosting call
	Panic         Kind = "panic"          // a Rust panic
	Fault         Kind = "fault"          // a fault's handler did not return
	Lockup        Kind = "lockup"         // the core could not take a fault
	StackOverflow Kind = "stack-overflow" // the main stack left its room
	Watchdog      Kind = "watchdog"       // a watchdog reset the chip
)

// A Report says what happened, where, and probably why. As an error, it stops a machine.
type Report struct { //nolint:errname // it is an error only on its way out of Run
	Kind    Kind
	Summary string
	Place   backtrace.Frame // the line to look at
	Task    string          // "" outside a task
	Notes   []string        // the likely cause, and what followed
	Trace   backtrace.Trace

	hint string // how to get a better report
}

func (r *Report) note(text string) {
	if text != "" {
		r.Notes = append(r.Notes, text)
	}
}

func (r *Report) Error() string { return r.Summary }

// Lines returns the report for a terminal. All but the first line are indented.
func (r *Report) Lines(palette terminal.Palette) []string {
	var lines []string
	for line := range strings.SplitSeq(r.Summary, "\n") { // a panic's message may have several
		lines = append(lines, palette.Paint(terminal.Bold, terminal.Safe(line)))
	}
	if len(r.Trace.Frames) > 0 {
		lines = append(lines, r.where())
	}
	for _, note := range r.Notes {
		lines = append(lines, terminal.Safe(note))
	}
	if len(r.Trace.Frames) > 1 {
		lines = append(append(lines, "backtrace:"), r.Trace.Lines(palette)...)
	}
	if r.hint != "" {
		lines = append(lines, r.hint)
	}
	for i := 1; i < len(lines); i++ {
		lines[i] = "  " + lines[i]
	}
	return lines
}

func (r *Report) where() string {
	if r.Task == "" {
		return r.Place.Where()
	}
	return r.Place.Where() + " (task " + terminal.Safe(embassy.Tidy(r.Task)) + ")"
}
