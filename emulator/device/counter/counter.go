// Package counter is the down counter inside most timer peripherals. It works
// out its value from a clock when asked, and schedules an event only for a zero
// that its owner wants to hear of. It knows nothing of registers or interrupts.
package counter

import (
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

// Config is how a counter counts. The zero Config holds it still.
type Config struct {
	Running bool
	// Reload is the value that follows zero, so the period is Reload+1 counts.
	Reload uint32
	// OneShot makes the counter stay at zero.
	OneShot bool
	// Prescale is the number of clock ticks in a count, less one.
	Prescale uint32
	// Notify asks for a call each time the counter falls from one to zero. An
	// owner clears it while its flag is already raised, so that a timer which
	// firmware ignores costs nothing.
	Notify bool
}

// Down is a counter that counts down and reloads.
type Down struct {
	clock *clock.Clock
	zero  *clock.Event
	state
}

type state struct {
	config Config
	value  uint32 // what it held at tick since
	since  uint64
}

// New returns a counter that stands at zero and counts the block's clock. It is part of the
// machine's snapshots. The name is that of the event which calls atZero, and the effect is that of atZero.
func New(b *device.Block, name string, effect clock.Effect, atZero func()) *Down {
	d := &Down{clock: b.Clock}
	device.Keep(b, &d.state)
	d.zero = b.NewEvent(name, effect, func() {
		d.settle()
		d.schedule()
		atZero()
	})
	return d
}

// Value returns the present count.
func (d *Down) Value() uint32 {
	d.settle()
	return d.value
}

// Still reports whether the count will stay as it is. It is the Steady of a register that shows the count.
func (d *Down) Still() bool {
	return !d.config.Running || d.Value() == 0 && !d.reloads()
}

// Ramp returns the count's course until it is zero. It is the Ramp of a register that shows the count.
func (d *Down) Ramp() (clock.Ramp, bool) {
	d.settle()
	return clock.Ramp{Clock: d.clock, Value: d.value, Since: d.since, TicksPerCount: d.ticksPerCount(), Down: true, Counts: d.value}, !d.Still()
}

// Set replaces the count, and starts the prescaler afresh.
func (d *Down) Set(value uint32) {
	d.value, d.since = value, d.clock.Now()
	d.schedule()
}

// Configure changes how the counter goes on from its present count.
func (d *Down) Configure(c Config) {
	if c == d.config {
		return
	}
	d.settle()
	if c.Prescale != d.config.Prescale {
		d.since = d.clock.Now()
	}
	d.config = c
	d.schedule()
}

func (d *Down) reloads() bool { return !d.config.OneShot && d.config.Reload > 0 }

func (d *Down) ticksPerCount() uint64 { return uint64(d.config.Prescale) + 1 }

// settle brings value up to date, keeping the part of a count that has passed.
func (d *Down) settle() {
	now := d.clock.Now()
	if !d.config.Running {
		d.since = now
		return
	}
	counts := (now - d.since) / d.ticksPerCount()
	d.since += counts * d.ticksPerCount()
	switch value, reload := uint64(d.value), uint64(d.config.Reload); {
	case counts <= value:
		d.value -= uint32(counts)
	case d.reloads():
		d.value = uint32(reload - (counts-value-1)%(reload+1))
	default:
		d.value = 0
	}
}

func (d *Down) schedule() {
	counts := uint64(d.value)
	if counts == 0 && d.reloads() {
		counts = uint64(d.config.Reload) + 1
	}
	if counts == 0 || !d.config.Running || !d.config.Notify {
		d.zero.Cancel()
		return
	}
	d.zero.At(d.since + counts*d.ticksPerCount())
}
