package embsim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/backtrace"
	"github.com/embsim/embsim/internal/table"
	"github.com/embsim/embsim/internal/terminal"
)

// showStats logs the tables of Config.Stats.
func (s *Simulation) showStats(r *Result) {
	c, stats := s.streams, r.Stats
	c.print(terminal.Dim, fmt.Sprintf("%d cycles in %v, of which %v asleep; polls and latencies are in cycles, stack and RAM in bytes",
		r.Cycles, rounded(r.Time), rounded(stats.SleepTime)))
	c.print(terminal.Dim, strings.Split(strings.TrimSuffix(statsTable(r).Render(c.palette, "  "), "\n"), "\n")...)
	if masked := stats.Masked; masked.Cycles != 0 {
		c.print(terminal.Dim, fmt.Sprintf("interrupts were masked for at most %d cycles, %s", masked.Cycles, masked.Place.source().Where()))
	} else {
		c.print(terminal.Dim, "interrupts were never masked")
	}
	for _, t := range r.Tasks {
		for _, warning := range t.Warnings {
			c.print(terminal.Yellow, terminal.Safe("warning: task "+t.label+" "+warning))
		}
	}
	c.print(terminal.Dim, s.backtraces(c.palette)...)
}

// statsTable has the busiest task and the busiest interrupt first.
func statsTable(r *Result) *table.Table {
	t := table.New("", "name", ">polls", ">cycles", ">CPU", ">longest poll", ">mean latency", ">max latency", ">stack", ">RAM")
	used := func(kind, name string, u Usage, ram string) {
		t.Row(kind, name, u.Polls, u.Cycles, share(u.Cycles, r.Cycles), u.LongestPoll, u.TotalLatency/max(u.Polls, 1), u.LongestLatency, u.Stack, ram)
	}
	rest := func(kind any, name string, cycles uint64) { t.Row(kind, name, "", cycles, share(cycles, r.Cycles)) }

	for _, task := range slices.SortedStableFunc(slices.Values(r.Tasks), func(a, b Task) int { return cmp.Compare(b.Cycles, a.Cycles) }) {
		ram := "?"
		if task.RAM != 0 {
			ram = fmt.Sprint(task.RAM)
		}
		used("task", task.label, task.Usage, ram)
	}
	stats := r.Stats
	for _, i := range slices.SortedStableFunc(slices.Values(stats.Interrupts), func(a, b Interrupt) int { return cmp.Compare(b.Cycles, a.Cycles) }) {
		used("interrupt", i.Name, i.Usage, "")
	}
	if stats.StartupCycles == 0 {
		rest("thread mode", "", stats.SchedulerCycles)
	} else {
		rest("scheduler", "start-up", stats.StartupCycles)
		rest("scheduler", "between polls", stats.SchedulerCycles-stats.StartupCycles)
	}
	rest("sleep", "", stats.SleepCycles)
	rest(table.Styled(terminal.Bold, "total"), "", r.Cycles)
	return t
}

func share(part, whole uint64) string {
	percent := 100 * float64(part) / float64(max(whole, 1))
	if part != 0 && percent < 0.01 {
		return "<0.01%"
	}
	return fmt.Sprintf("%.2f%%", percent)
}

// rounded keeps four digits or so of a time.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 10_000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit)
}

func (f Frame) source() backtrace.Frame {
	return backtrace.Frame{PC: f.PC, Frame: firmware.Frame{Function: f.Function, Position: firmware.Position{File: f.File, Line: f.Line}}}
}
