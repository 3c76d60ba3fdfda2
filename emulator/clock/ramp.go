package clock

// A Ramp is the course of a counter that goes steadily up or down, while nothing is written to it and no event fires.
type Ramp struct {
	Clock *Clock

	// The counter came to Value at the tick Since, and takes TicksPerCount for each count.
	Value                uint32
	Since, TicksPerCount uint64
	Down                 bool

	// Counts is how many more counts it makes before it wraps round, reloads or turns.
	Counts uint32
}

// At returns the counter's value at a cycle that is not in the past, and false if the ramp has ended by then.
func (r *Ramp) At(cycle uint64) (value uint32, ok bool) {
	counts := (r.Clock.TickAt(cycle) - r.Since) / r.TicksPerCount
	if r.Down {
		return r.Value - uint32(counts), counts <= uint64(r.Counts)
	}
	return r.Value + uint32(counts), counts <= uint64(r.Counts)
}
