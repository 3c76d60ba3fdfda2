package embsim

import (
	"github.com/embsim/embsim/event"
	"github.com/embsim/embsim/internal/stream"
)

// Observe calls f for each event of the run, on the goroutine of Run. It must be
// called before Run. The machine may be read during the call, and the event must
// be copied to be kept.
//
// Observing changes no cycle, and both schedulers and engines give the same events.
func (s *Simulation) Observe(f func(*event.Event)) {
	if !s.events.Observed() {
		s.streams.stdout, s.streams.stderr = s.events.Tap(s.streams.stdout), s.events.Tap(s.streams.stderr)
	}
	s.events.Observe(f)
}

// stderr writes to the run's standard error, through whatever has come to watch it.
type stderr struct{ streams *streams }

func (o stderr) Write(p []byte) (int, error) { return o.streams.stderr.Write(p) }

func (s *Simulation) attachEvents() error {
	s.events = stream.New(s.machine, s.host)
	s.onResult = append(s.onResult, func(*Result) error {
		s.events.Flush()
		return nil
	})
	return nil
}
