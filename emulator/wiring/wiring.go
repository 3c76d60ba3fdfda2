// Package wiring is the world outside a chip: its pins, the devices on its I2C
// and SPI buses, and the far ends of its serial ports and CAN buses. A board adds what the
// chip has, and a scenario or a test finds it by name and drives it.
//
// It knows no chip and keeps no time. Like the machine that owns it, it is not
// safe for concurrent use: call it before a run, or from a hook or an event.
package wiring

import (
	"fmt"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator/snapshot"
	"github.com/embsim/embsim/internal/text/suggest"
)

// Wiring holds everything that leads out of one chip. The zero value has nothing.
type Wiring struct {
	pins  directory[*Pin]
	i2c   directory[*I2C]
	spi   directory[*SPI]
	ports directory[*Port]
	usb   directory[*USB]
	can   directory[*CAN]

	canTraffic canTraffic

	onContention func()

	wires      []*Pin
	spiTargets []*spiTarget
	parts      *snapshot.Set // nil if there are no snapshots
}

// Inputs counts the times that the outside has driven a pin, and the bytes and frames that it has sent.
func (w *Wiring) Inputs() (count uint64) {
	for _, pin := range w.pins.items {
		count += pin.driven
	}
	for _, port := range w.ports.items {
		count += port.sentBytes
	}
	return count + w.canTraffic.frames
}

// A directory finds things of one kind by their names.
type directory[T any] struct {
	items []T
	names []string
	named []T // what each name stands for
}

func (d *directory[T]) add(item T, name string, aliases []string) T {
	d.items = append(d.items, item)
	d.names, d.named = append(d.names, name), append(d.named, item)
	for _, alias := range aliases {
		d.names, d.named = append(d.names, alias), append(d.named, item)
	}
	return item
}

func (d *directory[T]) find(kind, name string) (item T, err error) {
	want := canonical(name)
	i := slices.IndexFunc(d.names, func(n string) bool { return canonical(n) == want })
	switch {
	case i >= 0:
		return d.named[i], nil
	case len(d.items) == 0:
		return item, fmt.Errorf("this board models no %s", kind)
	}
	return item, fmt.Errorf("no %s is named %q%s", kind, name, suggest.Hint(name, d.names))
}

// match is find, except that an empty name stands for every item.
func (d *directory[T]) match(kind, name string) ([]T, error) {
	if name == "" && len(d.items) > 0 {
		return d.items, nil
	}
	item, err := d.find(kind, name)
	if err != nil {
		return nil, err
	}
	return []T{item}, nil
}

// canonical makes P0.03, p0_03 and P0.3 the same.
func canonical(name string) string {
	name = strings.ReplaceAll(strings.ToUpper(strings.TrimSpace(name)), "_", ".")
	if port, number, ok := strings.Cut(name, ".0"); ok && number != "" {
		return port + "." + number
	}
	return name
}

// listeners is a list of callbacks. Each change makes a new slice, so one of them can
// remove itself or another while they are being called, and a snapshot need not copy the list.
type listeners[T any] []*T

func (l *listeners[T]) add(item T) (remove func()) {
	*l = append(slices.Clip(*l), &item)
	return func() { *l = slices.DeleteFunc(slices.Clone(*l), func(other *T) bool { return other == &item }) }
}
