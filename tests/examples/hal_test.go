package examples

import (
	"fmt"
	"os/exec"
	"path/filepath"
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
	return loadRig(tb, testenv.Example(tb, string(e)), input, bound)
}

func loadRig(tb testing.TB, path, input, bound string) *rig {
	tb.Helper()
	image, err := embsim.Load(path)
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

// A chatter is a device on either kind of bus. It records what it is told, and
// answers from a script.
type chatter struct {
	heard   []string
	answers []byte
}

func (c *chatter) note(what ...any) bool {
	c.heard = append(c.heard, strings.TrimSpace(fmt.Sprintln(what...)))
	return true
}

func (c *chatter) Start(read bool) bool { return c.note("start, reading:", read) }
func (c *chatter) Write(b byte) bool    { return c.note(b) }
func (c *chatter) Stop()                { c.note("stop") }
func (c *chatter) Select(selected bool) { c.note("selected:", selected) }

func (c *chatter) Read() (b byte) {
	b, c.answers = c.answers[0], c.answers[1:]
	return b
}

func (c *chatter) Exchange(b byte) byte {
	c.note(b)
	return c.Read()
}

func (c *chatter) heardTwice(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(c.heard, "; ") + "; "; got != want+want {
		t.Errorf("a device heard %q, want twice %q", got, want)
	}
}

// A blinker toggles a pin every 300 ms, which Embassy rounds up to ticks of its time driver.
type blinker struct {
	example   example
	led       string
	ticks, hz int
}

func blinkers() []blinker {
	return []blinker{{"nrf-blinky", "P0.13", 9831, 32768}, {"stm32-blinky", "PB7", 300_000, 1_000_000}}
}

// In an hour, the time driver's counter overflows: 7 times on the nRF52, and 54,931 on the STM32.
func TestBlinkersKeepTimeAcrossOverflows(t *testing.T) {
	for _, b := range blinkers() {
		r := newRig(t, b.example, "", "1h")
		edges := r.edges(b.led)
		r.run(embsim.StopFor, 0)
		if want := (3600*b.hz - 1) / b.ticks; len(*edges) != want {
			t.Fatalf("%s toggles %d times, want %d", b.example, len(*edges), want)
		}
		for i, got := range *edges {
			// The handler takes a little longer when it meets an overflow.
			if want := (*edges)[0] + time.Duration(i*b.ticks*int(time.Second)/b.hz); (got - want).Abs() > 10*time.Microsecond {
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

func TestEndingsOnAHAL(t *testing.T) {
	for _, want := range []struct {
		example example
		key     string
		stop    embsim.Stop
		status  int
		says    string
		by      time.Duration // the time driver would go on for ever
	}{
		{"nrf-endings", "f", embsim.StopFinished, 0, "all tasks have ended", 20 * time.Millisecond},
		{"nrf-endings", "d", embsim.StopStuck, 125, "nothing can wake", 20 * time.Millisecond},
		{"nrf-endings", "p", embsim.StopPanic, 134, "nrf-endings.rs:36", time.Minute},
		{"nrf-endings", "w", embsim.StopWatchdog, 134, "the watchdog reset the chip", 3720 * time.Millisecond},
		{"nrf-endings", "r", embsim.StopStuck, 125, "waiting for RADIO", time.Hour},

		{"stm32-endings", "f", embsim.StopFinished, 0, "all tasks have ended", 20 * time.Millisecond},
		{"stm32-endings", "d", embsim.StopStuck, 125, "nothing can wake", 20 * time.Millisecond},
		{"stm32-endings", "p", embsim.StopPanic, 134, "the handler reset the chip", time.Minute},
		{"stm32-endings", "w", embsim.StopWatchdog, 134, "the watchdog reset the chip", 3720 * time.Millisecond},
		{"stm32-endings", "c", embsim.StopStuck, 125, "waiting for SDIO", time.Hour},
		{"stm32-low-power", "f", embsim.StopFinished, 0, "all tasks have ended", 13 * time.Second},
		{"stm32-low-power", "d", embsim.StopStuck, 125, "finding: deadlock", 13 * time.Second},
		{"stm32-low-power", "b", embsim.StopStuck, 125, "waits for PC13 to go high", 13 * time.Second},
		{"stm32-endings", "", embsim.StopStuck, 125, "waits for bytes on USART3", 20 * time.Millisecond},
	} {
		r := newRig(t, want.example, want.key, "")
		if result := r.run(want.stop, want.status); result.Time > want.by || !strings.Contains(r.log.String(), want.says) {
			t.Errorf("%s, %s: want %q by %v, got this at %v:\n%s", want.example, want.key, want.says, want.by, result.Time, &r.log)
		}
	}
}

// Cargo's release profile has no debug information unless it is asked for.
func TestEndingsOnAHALWithoutDWARF(t *testing.T) {
	for _, name := range []string{"nrf-endings", "stm32-endings"} {
		path := filepath.Join(t.TempDir(), name)
		strip := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-objcopy"), "--strip-debug", testenv.Example(t, name), path)
		if out, err := strip.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		// Each ending follows a timer of 10 ms.
		for key, want := range map[string]struct {
			stop   embsim.Stop
			status int
		}{"f": {embsim.StopFinished, 0}, "d": {embsim.StopStuck, 125}} {
			if got := loadRig(t, path, key, "").run(want.stop, want.status).Time; got < 10*time.Millisecond || got > 20*time.Millisecond {
				t.Errorf("%s, %s: ended at %v", name, key, got)
			}
		}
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
		{"stm32f429", "stm32-tour", "", 0, []string{"[INFO ] the core runs at 180 MHz (stm32_tour src/bin/stm32-tour.rs:", "erased"}},
		{"stm32f429", "stm32-station", "hello\n", 125, []string{"ready", "HELLO\n"}},
		{"stm32f429", "stm32-endings", "p", 134, []string{"finish, deadlock"}},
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
		_, text, found = strings.Cut(text, part)
		if !found {
			return false
		}
	}
	return true
}
