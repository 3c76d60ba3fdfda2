package clock

// And returns the effect of an event that has both e and other.
func (e Effect) And(other Effect) Effect {
	switch {
	case e == Nothing:
		return other
	case other == Nothing, other == e:
		return e
	}
	return Anything
}
