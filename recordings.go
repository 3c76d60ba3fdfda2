package embsim

import (
	"fmt"

	"github.com/embsim/embsim/internal/profile"
	"github.com/embsim/embsim/internal/trace"
)

func (s *Simulation) attachTrace() error {
	if s.config.Trace == nil {
		return nil
	}
	w := trace.NewWriter(s.config.Trace, s.ExceptionName, func(err error) { s.cancel(writeError("trace", err)) })
	s.Observe(w.Record)
	s.onResult = append(s.onResult, func(r *Result) error {
		if err := w.Close(r.Time); r.Stop != StopError { // or it has been reported
			return writeError("trace", err)
		}
		return nil
	})
	return nil
}

func (s *Simulation) attachProfile() error {
	if s.config.Profile == nil {
		return nil
	}
	p := profile.New(s.machine, s.image)
	s.events.Listen(p.Record)
	s.onResult = append(s.onResult, func(*Result) error { return writeError("profile", p.Write(s.config.Profile, s.ExceptionName)) })
	return nil
}

func writeError(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write the %s: %w", what, err)
}
