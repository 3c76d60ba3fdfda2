package nrf52

import "fmt"

// egu is an event generator unit: each of its tasks raises an event.
type egu struct{ block }

func (c *chip) addEGU(n, id int) {
	e := &egu{}
	c.add(fmt.Sprint("EGU", n), id, e, &e.block)
}

func (e *egu) run(t task) bool {
	const channels = 16
	if t < 4*channels {
		e.raise(firstEvent + event(t))
	}
	return t < 4*channels
}
