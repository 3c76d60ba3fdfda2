package embsim

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
)

// attachCrystal says what a chip assumes of its crystal, since all timing rests on it.
func (s *Simulation) attachCrystal() error {
	s.machine.OnAssumeCrystal(func(a emulator.Assumption) {
		s.streams.say(fmt.Sprintf("assuming a crystal of %g MHz, %s; --crystal sets another", float64(a.Hz)/1e6, a.Reason))
	})
	return nil
}
