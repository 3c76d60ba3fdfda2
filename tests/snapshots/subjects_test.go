// Package snapshots tests that a Simulation can be paused, saved and restored without any effect on its run.
package snapshots

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/executor"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/internal/testenv/boards"
	"github.com/embsim/embsim/internal/testenv/reference"
	"github.com/embsim/embsim/scenario"
)

// A subject is firmware with its surroundings.
type subject struct {
	name   string
	image  *firmware.Image
	config embsim.Config
	stdin  string

	// moments are what some snapshot of the subject must be in the middle of.
	moments []moment
}

// A moment is a condition that makes state hard to save. It is asked of a run that is paused.
type moment struct {
	name string
	now  func(*run) bool
}

var (
	inHandler = moment{"a handler", func(r *run) bool { return r.context.Exception != 0 }}
	inPoll    = moment{"a poll", func(r *run) bool { return r.context.Task != nil }}
	inSleep   = moment{"a sleep", func(r *run) bool { return r.Machine().Asleep() }}
	inLine    = moment{"a line on the UART", func(r *run) bool { return r.output.midLine() }}
	inI2C     = moment{"an I2C transfer", func(r *run) bool { return r.thermometer.selected }}
)

// inEasyDMA is the time from when busy.c sets up a transmission of the nRF52's UARTE0 until it ends.
var inEasyDMA = moment{"a transfer by EasyDMA", func(r *run) bool {
	const eventsEndTX, txdMaxCnt = 0x4000_2120, 0x4000_2548
	ended, _ := r.Machine().Peek(eventsEndTX, 4)
	length, _ := r.Machine().Peek(txdMaxCnt, 4)
	return ended == 0 && length != 0
}}

// press returns a Setup that drives a button's pin after a second.
func press(button string, level wiring.Level) func(*embsim.Simulation) error {
	return func(s *embsim.Simulation) error {
		pin, err := s.Pin(button)
		s.After(time.Second, func() { pin.Drive(level) })
		return err
	}
}

// inSPI is the time for which a chip-select pin is low.
func inSPI(chipSelect string) moment {
	return moment{"an SPI transfer", func(r *run) bool { return must(r.Pin(chipSelect))(r.tb).Level() == wiring.Low }}
}

// inFlashWrite is the time for which the two lowest bits of a flash controller's register allow writing or erasing.
func inFlashWrite(register uint32) moment {
	return moment{"a flash write", func(r *run) bool {
		value, _ := r.Machine().Peek(register, 4)
		return value&0b11 != 0
	}}
}

// The host has begun a transfer of one of these kinds, and it has not ended.
var (
	inUSBRequest = moment{usbRequest, func(r *run) bool { return r.usbUnderWay[usbRequest] > 0 }}
	inUSBWrite   = moment{usbWrite, func(r *run) bool { return r.usbUnderWay[usbWrite] > 0 }}
)

// onUSB is an example on the crate usb-echo, which echoes, types, is suspended and is plugged in again.
func onUSB(t *testing.T, name, button string, pressed wiring.Level) subject {
	script := must(scenario.Parse(name, fmt.Appendf(nil, `step = [
		{ send = "%s end", expect = "end" },
		{ set = { %q = %q }, expect_keys = "Hi\n" },
		{ usb = "suspend", expect_usb = "suspended" },
		{ after = "5ms", usb = "resume", send = "resumed", expect = "resumed" },
		{ usb = "unplug" },
		{ after = "5ms", usb = "plug", send = "again", expect = "again" },
	]`, strings.Repeat("0123456789", 500), button, pressed)))(t)
	return subject{name: name, image: example(t, name), config: embsim.Config{Scenario: script}, moments: []moment{inHandler, inPoll, inUSBRequest, inUSBWrite}}
}

// strapped holds a pin high from power-on.
func strapped(pin string, s subject) subject {
	s.config.Setup = func(simulation *embsim.Simulation) error {
		strap, err := simulation.Pin(pin)
		if err == nil {
			strap.Drive(wiring.High)
		}
		return err
	}
	return s
}

func subjects(t *testing.T) []subject {
	const nvmcConfig, flashCR = 0x4001_E504, 0x4002_3C10
	lasting := func(d time.Duration) embsim.Config { return embsim.Config{For: embsim.Duration{Time: d}} }
	briefly, instant := lasting(3*time.Second), lasting(20*time.Millisecond)
	of := func(name string, config embsim.Config, moments ...moment) subject {
		return subject{name: name, image: example(t, name), config: config, moments: moments}
	}
	named := func(name string, s subject) subject { s.name += "-" + name; return s }
	typing := func(text string, s subject) subject { s.stdin = text; return s }

	all := []subject{
		of("blink", briefly, inHandler, inPoll, inSleep),
		of("preempt", briefly, inHandler, inPoll),
		named("shuffled", of("ping-pong", embsim.Config{For: instant.For, Order: executor.OrderRandom, SpuriousWakes: true, Seed: 7}, inPoll)),
		named("unhosted", of("lifecycle", embsim.Config{For: briefly.For, Scheduler: embsim.SchedulerFirmware}, inPoll)),
		named("unicorn", of("gateway", embsim.Config{For: briefly.For, Engine: reference.Engine}, inPoll)),
		of("defmt-types", embsim.Config{FailOn: []string{"never printed"}}),
		of("panic-probe", lasting(300*time.Millisecond)),
		of("lost-wake", briefly),
		of("c-rtos", embsim.Config{}, inHandler),
		of("c-reset", embsim.Config{}),
		of("c-newlib", embsim.Config{}),
		of("c-spi", embsim.Config{}),
		typing("one\ntwo\n", of("c-uart-echo", instant)),
		typing("help\nhelp\n", of("rtt-shell", briefly)),
		named("an385", of("c-timers", embsim.Config{Chip: "mps2-an385"})),
		of("c-lm3s", embsim.Config{Chip: "lm3s6965evb", For: briefly.For}),
		of("lm3s-systick", briefly, inHandler, inPoll),
		of("nrf-tour", briefly, inHandler, inPoll),
		of("nrf52832-tour", briefly, inHandler, inPoll),
		onUSB(t, "nrf-usb", "P0.11", wiring.Low),
		onUSB(t, "stm32-usb", "PC13", wiring.High),
		named("otg-hs", strapped("PC0", onUSB(t, "stm32-usb", "PC13", wiring.High))),
		of("stm32-tour", briefly, inHandler, inPoll),
	}
	for _, part := range []string{"f303vc", "g431kb", "l432kc", "l4r5zi", "wb55rg", "wle5jc"} {
		all = append(all, of("line-stm32"+part, embsim.Config{}, inHandler, inPoll))
	}
	for _, station := range []struct {
		name, chipSelect, button string
		pressed                  wiring.Level
	}{
		{"nrf-station", "P0.17", "P0.11", wiring.Low},
		{"stm32-station", "PD14", "PC13", wiring.High},
	} {
		script := must(scenario.Load(filepath.Join(testenv.Root(t), "firmware/examples/scenarios", station.name+".toml")))(t)
		byHand := embsim.Config{For: briefly.For, Setup: press(station.button, station.pressed), Expect: []string{"21.0", "never printed"}}
		all = append(all,
			of(station.name, embsim.Config{Scenario: script, Pins: []string{"all"}}, inPoll, inSPI(station.chipSelect)),
			named("own-device", typing("\n\n\n", of(station.name, byHand, inI2C))))
	}

	cuts := must(scenario.Load(filepath.Join(testenv.Root(t), "firmware/examples/scenarios/nrf-storage.toml")))(t)
	all = append(all, of("nrf-storage", embsim.Config{Scenario: cuts}, inFlashWrite(nvmcConfig)))

	heating := must(scenario.Load(filepath.Join(testenv.Root(t), "firmware/examples/rust/thermostat/scenarios/sensor-lost.toml")))(t)
	all = append(all, of("nrf-thermostat", embsim.Config{Scenario: heating}, inPoll))

	requests := must(scenario.Load(filepath.Join(testenv.Root(t), "firmware/examples/scenarios/stm32-can.toml")))(t)
	all = append(all, of("stm32-can", embsim.Config{Scenario: requests}, inHandler))

	nrf, stm32 := compileBusy(t, "NRF52", 0), compileBusy(t, "STM32F4", 0x0800_0000)
	for _, entry := range boards.Unlike() {
		s := subject{name: "busy-" + entry.Name, config: embsim.Config{Chip: entry.Name, BreakpointOK: true}}
		switch {
		case strings.HasPrefix(entry.Name, "nRF52"):
			s.image, s.moments = nrf, []moment{inHandler, inEasyDMA, inFlashWrite(nvmcConfig)}
		case strings.HasPrefix(entry.Name, "stm32f4"):
			s.image, s.moments = stm32, []moment{inHandler, inLine, inFlashWrite(flashCR)}
		default:
			continue
		}
		all = append(all, s)
	}
	return all
}

func compileBusy(t *testing.T, family string, flashBase uint32) *firmware.Image {
	t.Helper()
	path := filepath.Join(t.TempDir(), "busy.elf")
	gcc := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-gcc"), "-mcpu=cortex-m4", "-O1", "-g", "-nostdlib",
		"-D"+family, fmt.Sprint("-Wl,--defsym=FLASH_BASE=", flashBase), "-Ttestdata/link.ld", "testdata/busy.c", "-o", path)
	if out, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return must(embsim.Load(path))(t)
}

func example(tb testing.TB, name string) *firmware.Image {
	tb.Helper()
	return must(embsim.Load(testenv.Example(tb, name)))(tb)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// A thermometer is an I2C device of a user's, which gets warmer at each reading.
type thermometer struct {
	selected bool
	readings byte
	unread   [2]byte
	onStart  func() // may be nil
}

func (t *thermometer) Start(read bool) bool {
	if t.onStart != nil {
		t.onStart()
	}
	t.selected = true
	if read {
		t.readings++
		t.unread = [2]byte{20 + t.readings, 0}
	}
	return true
}

func (t *thermometer) Read() (b byte) {
	b, t.unread = t.unread[0], [2]byte{t.unread[1]}
	return b
}

func (t *thermometer) Write(byte) bool   { return true }
func (t *thermometer) Stop()             { t.selected = false }
func (t *thermometer) Save() any         { return *t }
func (t *thermometer) Restore(saved any) { *t = saved.(thermometer) }
