package embsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/embsim/embsim/internal/terminal"
)

// progressInterval is long enough that a short run shows nothing.
const progressInterval = 500 * time.Millisecond

var errProgressDue = errors.New("progress is due")

// progress shows the virtual time on a terminal, while nothing else appears there.
type progress struct {
	s       *Simulation
	line    *terminal.Progress
	printed bool // since the line was last due
}

// attachProgress leaves out the runs that spend their time waiting for the wall clock or for GDB.
func (s *Simulation) attachProgress() error {
	line := terminal.NewProgress(s.config.Log)
	if line == nil || s.config.RealTime || s.config.Debugger != nil {
		return nil
	}
	p, c := &progress{s: s, line: line}, s.streams
	c.progress, c.log, c.stderr = line, eraser{p, c.log}, eraser{p, c.stderr}
	if terminal.MayReach(s.config.Stdout) {
		c.stdout = eraser{p, c.stdout}
	}
	s.drive = p.drive
	return nil
}

// drive stops the machine now and then, which the firmware cannot tell.
func (p *progress) drive(ctx context.Context) error {
	defer p.line.Erase()
	for {
		interval, cancel := context.WithTimeoutCause(ctx, progressInterval, errProgressDue)
		cause := p.s.machine.Run(interval)
		cancel()
		if !errors.Is(cause, errProgressDue) {
			return cause
		}
		if !p.printed && !p.s.streams.output.MidLine() {
			p.line.Show("embsim: " + p.describe())
		}
		p.printed = false
	}
}

func (p *progress) describe() string {
	m, config := p.s.machine, &p.s.config
	text := fmt.Sprint(m.Now().Round(time.Millisecond), " of virtual time")
	switch {
	case config.For.Time != 0:
		return fmt.Sprintf("%s, %.0f%% of %v", text, 100*float64(m.Now())/float64(config.For.Time), config.For)
	case config.For.Cycles != 0:
		return fmt.Sprintf("%s, %.0f%% of %v", text, 100*float64(m.Cycles())/float64(config.For.Cycles), config.For)
	case !config.Timeout.IsZero():
		return fmt.Sprint(text, "; the timeout is ", config.Timeout)
	}
	return text + "; Ctrl-C shows where the firmware is"
}

// An eraser makes way for what is written through it.
type eraser struct {
	p  *progress
	to io.Writer
}

func (e eraser) Write(text []byte) (int, error) {
	e.p.line.Erase()
	e.p.printed = true
	return e.to.Write(text)
}
