package clock

// Quiet is the effect of an event that only changes its device's registers. It
// can end a loop that polls them, but not a sleep.
const Quiet Effect = -2

// And returns the effect of an event that has both e and other.
func (e Effect) And(other Effect) Effect {
	switch {
	case e == other, other == Nothing:
		return e
	case e == Nothing:
		return other
	case e == Quiet, other == Quiet:
		return max(e, other)
	}
	return Anything
}
