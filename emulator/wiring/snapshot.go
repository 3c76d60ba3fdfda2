package wiring

import (
	"slices"

	"github.com/embsim/embsim/emulator/snapshot"
)

// KeepIn makes the pins, buses and serial ports part of a set of snapshots, with their
// listeners. So is each device that is attached afterwards, under the rules of [snapshot.Set.Adopt].
func (w *Wiring) KeepIn(parts *snapshot.Set) {
	w.parts = parts
	parts.Add("the pins, buses and serial ports", (*saver)(w))
}

func (w *Wiring) adopt(name string, device any) {
	if w.parts != nil {
		w.parts.Adopt(name, device)
	}
}

// saver copies each pin, bus and port as it is. That is enough because the slices
// in them are never changed in place: they only grow, or are replaced.
type saver Wiring

type savedWiring struct {
	pins, wires copies[Pin]
	ports       copies[Port]
	i2c         copies[I2C]
	spi         copies[SPI]
	spiTargets  copies[spiTarget]
	can         copies[CAN]
	canTraffic  canTraffic
}

func (w *saver) Save() any {
	s := &savedWiring{
		pins: copyOf(w.pins.items), wires: copyOf(w.wires), ports: copyOf(w.ports.items),
		i2c: copyOf(w.i2c.items), spi: copyOf(w.spi.items), spiTargets: copyOf(w.spiTargets),
		can: copyOf(w.can.items), canTraffic: w.canTraffic.clipped(),
	}
	for i := range s.ports.values {
		// With no spare capacity, a later Send cannot write over the bytes of another snapshot.
		s.ports.values[i].pending = slices.Clip(s.ports.values[i].pending)
	}
	for i := range s.can.values {
		s.can.values[i].pending = slices.Clip(s.can.values[i].pending)
	}
	return s
}

func (w *saver) Restore(saved any) {
	s := saved.(*savedWiring)
	s.pins.restore()
	s.wires.restore()
	s.ports.restore()
	s.i2c.restore()
	s.spi.restore()
	s.spiTargets.restore()
	s.can.restore()
	w.canTraffic = s.canTraffic
}

// copies holds the values that some objects had.
type copies[T any] struct {
	objects []*T
	values  []T
}

func copyOf[T any](objects []*T) copies[T] {
	c := copies[T]{objects, make([]T, len(objects))}
	for i, object := range objects {
		c.values[i] = *object
	}
	return c
}

func (c copies[T]) restore() {
	for i, object := range c.objects {
		*object = c.values[i]
	}
}
