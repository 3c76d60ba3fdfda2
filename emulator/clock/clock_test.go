package clock_test

import (
	"fmt"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/embsim/embsim/emulator/clock"
)

func Example() {
	time := clock.NewTimeline(64_000_000)
	rtc := time.NewClock(32_768)
	rtc.NewEvent(clock.Anything, func() { fmt.Println("one second is", time.Cycles(), "cycles") }).At(32_768)

	time.Advance(32_000_000)
	time.Core().SetHz(16_000_000)
	time.Advance(time.Next() - time.Cycles())
	// Output: one second is 40000000 cycles
}

// A clock follows exact fractions, but for the less than one cycle that it may
// lose when the core's frequency changes.
func TestClockAgainstFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frequency := rapid.Uint64Range(1, 1<<30)
		coreHz, hz := frequency.Draw(t, "core"), frequency.Draw(t, "hz")
		time := clock.NewTimeline(coreHz)
		c, exact, changes := time.NewClock(hz), new(big.Rat), uint64(0)
		for range 20 {
			cycles := rapid.Uint64Range(0, 1<<26).Draw(t, "cycles")
			time.Advance(cycles)
			exact.Add(exact, big.NewRat(int64(cycles*hz), int64(coreHz)))
			want := new(big.Int).Quo(exact.Num(), exact.Denom()).Uint64()
			if got := c.Now(); got > want || got+changes < want {
				t.Fatalf("%d ticks, want %d", got, want)
			}
			tick := c.Now() + rapid.Uint64Range(1, 1000).Draw(t, "ahead")
			if at := c.CycleOf(tick); c.TickAt(at) < tick || c.TickAt(at-1) >= tick {
				t.Fatalf("tick %d is not first reached at cycle %d", tick, at)
			}
			switch rapid.IntRange(0, 5).Draw(t, "change") {
			case 0:
				hz = frequency.Draw(t, "hz")
				c.SetHz(hz)
			case 1:
				coreHz, changes = frequency.Draw(t, "core"), changes+1
				time.Core().SetHz(coreHz)
			}
		}
	})
}

func TestEventsFireInOrderAtTheirOwnCycles(t *testing.T) {
	time := clock.NewTimeline(1000)
	slow, stopped := time.NewClock(100), time.NewClock(0)
	var fired []string
	event := func(c *clock.Clock, name string, tick uint64) *clock.Event {
		e := c.NewEvent(clock.Anything, func() { fired = append(fired, fmt.Sprint(name, " at ", time.Cycles())) })
		e.At(tick)
		return e
	}
	event(slow, "first of two", 3)
	event(time.Core(), "second of two", 30)
	event(time.Core(), "moved", 5).At(40)
	event(time.Core(), "cancelled", 7).Cancel()
	event(time.Core(), "early", 10)
	event(stopped, "restarted", 1)
	time.Advance(100)
	if n := len(slices.Collect(time.Effects())); n != 0 {
		t.Errorf("%d effects are to come from a clock that stands still", n)
	}
	stopped.SetHz(500)
	time.Advance(100)

	want := []string{"early at 10", "first of two at 30", "second of two at 30", "moved at 40", "restarted at 102"}
	if !slices.Equal(fired, want) {
		t.Errorf("fired %q, want %q", fired, want)
	}
}

func TestTimeNeverGoesBack(t *testing.T) {
	time := clock.NewTimeline(1000)
	time.Core().NewEvent(clock.Anything, func() { time.Advance(100) }).At(5)
	time.Advance(10)
	if got := time.Cycles(); got != 105 {
		t.Errorf("after a stall of 100 cycles at cycle 5, it is cycle %d", got)
	}
}
