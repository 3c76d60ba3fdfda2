package embsim

import (
	"github.com/embsim/embsim/internal/listing"
)

func (s *Simulation) attachListing() error {
	if s.config.Instructions == nil {
		return nil
	}
	l := listing.Attach(s.machine, s.image, s.config.Instructions)
	s.onResult = append(s.onResult, func(r *Result) error {
		if err := l.Finish(); r.Stop != StopError {
			return err
		}
		return nil // a write that failed during the run has been reported as its end
	})
	return nil
}
