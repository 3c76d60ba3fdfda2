package examples

import (
	"strings"
	"testing"
	"time"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/internal/testenv"
)

// A rig is an example on its chip, with a test as the world outside.
type rig struct {
	tb testing.TB
	*embsim.Simulation
	output, log strings.Builder // output has bare log messages
}

// newRig loads an example. The chip is the one that its ELF calls for.
func newRig(tb testing.TB, e example, input, bound string) *rig {
	tb.Helper()
	image, err := embsim.Load(testenv.Example(tb, string(e)))
	if err != nil {
		tb.Fatal(err)
	}
	r := &rig{tb: tb}
	config := embsim.Config{Stdin: strings.NewReader(input), Stdout: &r.output, Log: &r.log, Probe: embsim.ProbeConfig{LogFormat: "{s}"}}
	if bound != "" {
		r.check(config.For.Set(bound))
	}
	r.Simulation, err = embsim.New(image, config)
	r.check(err)
	tb.Cleanup(func() { r.check(r.Close()) })
	return r
}

func (r *rig) check(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

func (r *rig) pin(name string) *wiring.Pin {
	r.tb.Helper()
	pin, err := r.Pin(name)
	r.check(err)
	return pin
}

func (r *rig) at(when time.Duration, f func()) {
	r.Machine().NanoClock().NewEvent(clock.Anything, f).At(uint64(when))
}

// edges records when a pin rises and falls. It begins with the first rise.
func (r *rig) edges(name string) *[]time.Duration {
	var times []time.Duration
	r.pin(name).OnChange(clock.Nothing, func(level wiring.Level) {
		if high := level == wiring.High; high == (len(times)%2 == 0) {
			times = append(times, r.Machine().Now())
		}
	})
	return &times
}

func (r *rig) run(stop embsim.Stop, status int) *embsim.Result {
	r.tb.Helper()
	result, err := r.Run(r.tb.Context())
	r.check(err)
	if result.Stop != stop || result.ExitCode != status {
		r.tb.Fatalf("ended as %q with %d, want %q with %d:\n%s%s", result.Stop, result.ExitCode, stop, status, &r.output, &r.log)
	}
	return result
}

// A blinker toggles a pin every 300 ms, which Embassy rounds up to 9831 ticks of 32768 Hz.
type blinker struct {
	example example
	led     string
}

func blinkers() []blinker { return []blinker{{"nrf-blinky", "P0.13"}} }

// In an hour, the time driver's counter overflows several times.
func TestBlinkersKeepTimeAcrossOverflows(t *testing.T) {
	const ticks, hz = 9831, 32768
	for _, b := range blinkers() {
		r := newRig(t, b.example, "", "1h")
		edges := r.edges(b.led)
		r.run(embsim.StopFor, 0)
		if want := 3600 * hz / ticks; len(*edges) != want {
			t.Fatalf("%s toggles %d times, want %d", b.example, len(*edges), want)
		}
		for i, got := range *edges {
			// The handler takes a little longer when it meets an overflow.
			if want := (*edges)[0] + time.Duration(i)*ticks*time.Second/hz; (got - want).Abs() > 10*time.Microsecond {
				t.Fatalf("%s: toggle %d is at %v, want %v", b.example, i, got, want)
			}
		}
	}
}

func BenchmarkAnHourOfBlinking(b *testing.B) {
	for _, blinker := range blinkers() {
		b.Run(string(blinker.example), func(b *testing.B) {
			for b.Loop() {
				newRig(b, blinker.example, "", "1h").run(embsim.StopFor, 0)
			}
		})
	}
}

// As a user would: no chip is named, and no flag is given.
func TestCargoRunsFirmwareOnAHAL(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles firmware")
	}
	t.Parallel()
	for _, want := range []struct {
		pkg, bin, input string
		status          int
		says            []string
	}{
		{"nrf52840", "nrf-tour", "", 0, []string{"nRF52840", "[INFO ] the ramp is over: true (nrf_tour src/bin/nrf-tour.rs:"}},
		{"nrf52832", "nrf52832-tour", "", 0, []string{"nRF52832", "the ramp is over: true"}},
		{"nrf52840", "nrf-station", "\nq", 0, []string{"no thermometer", "flash: [00, 00, 00]", "battery: 0 mV", "goodbye\n"}},
		{"nrf52840", "nrf-lost-wake", "", 125, []string{"ready"}},
		{"nrf52840", "nrf-endings", "w", 134, []string{"meal 3"}},
	} {
		got := cargo(t, want.pkg, "run --bin "+want.bin, []byte(want.input)...)
		if got.Status != want.status || !inOrder(got.Output, want.says) {
			t.Errorf("%s: want status %d and %q, got %d and:\n%s", want.bin, want.status, want.says, got.Status, got.Output)
		}
	}
}

// inOrder reports whether text holds each of the parts, one after another.
func inOrder(text string, parts []string) bool {
	for _, part := range parts {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			return false
		}
	}
	return true
}
