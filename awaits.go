package embsim

import (
	"fmt"

	"github.com/embsim/embsim/internal/awaits"
	"github.com/embsim/embsim/internal/backtrace"
	"github.com/embsim/embsim/internal/host"
	"github.com/embsim/embsim/internal/terminal"
)

// An Await is one future in the chain that a task is suspended in.
type Await = awaits.Frame

// awaitsOf returns nothing for a task in the middle of a poll, whose future is partly in registers.
func (s *Simulation) awaitsOf(t host.Task) []Await {
	if t.State == host.Ended || t.State == host.Running || t.State == host.PerhapsRunning || t.Pool == nil || t.Pool.Slot == nil {
		return nil
	}
	return awaits.Read(s.image, s.machine, t.Pool.Slot.Future, t.Address+uint32(t.Pool.Slot.FutureOffset))
}

// Backtraces returns, as lines that are safe for a terminal, the state of each
// live task and the chain of awaits that it is suspended in. It may be called
// from a hook, or while the machine is not running.
func (s *Simulation) Backtraces() []string { return s.backtraces(terminal.Palette{}) }

func (s *Simulation) backtraces(palette terminal.Palette) []string {
	var lines []string
	undescribed := false
	for _, t := range s.host.Tasks() {
		if t.State == host.Ended {
			continue
		}
		line := fmt.Sprintf("task %s at %#08x is %v", palette.Paint(terminal.Bold, terminal.Safe(t.Task.String())), t.Address, t.State)
		if t.State == host.Sleeping {
			line += fmt.Sprint(" until tick ", t.Deadline)
		}
		chain := s.awaitsOf(t)
		if place := awaits.Blame(chain); place.File != "" {
			line += " at " + backtrace.Position(place.Position)
		}
		lines = append(lines, line)
		for _, link := range awaits.Lines(chain, palette) {
			lines = append(lines, "  "+link)
		}
		undescribed = undescribed || s.host.Runtime() == nil
	}
	if undescribed {
		lines = append(lines, "build with debug = 2 to see what each task awaits")
	}
	return lines
}

func (s *Simulation) showBacktraces(style terminal.Style) {
	for _, line := range s.backtraces(s.streams.palette) {
		s.streams.print(style, "  "+line)
	}
}

// firstAwait returns the line to look at when tasks wait for ever.
func (s *Simulation) firstAwait() Frame {
	for _, t := range s.host.Tasks() {
		if place := awaits.Blame(s.awaitsOf(t)); t.State == host.Parked && place.File != "" {
			return frame(place)
		}
	}
	return Frame{}
}
