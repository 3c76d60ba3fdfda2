package wiring_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

func TestNames(t *testing.T) {
	var w wiring.Wiring
	w.AddPin("P0.00")
	w.AddPin("P0.03", "AIN1")
	w.AddPin("P0.30")
	for name, want := range map[string]string{
		"P0.03": "P0.03", "p0_03": "P0.03", "P0.3": "P0.03", "ain1": "P0.03", "P0.0": "P0.00", "P0_00": "P0.00", "P0.30": "P0.30",
		"P0.300": `no pin is named "P0.300"; did you mean "P0.00"?`,
	} {
		pin, err := w.Pin(name)
		got := fmt.Sprint(err)
		if err == nil {
			got = pin.Name()
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", name, got, want)
		}
	}
	if _, err := w.Port("UART0"); fmt.Sprint(err) != "this board models no serial port" {
		t.Errorf("got %v", err)
	}
}

func TestLevels(t *testing.T) {
	pin := new(wiring.Wiring).AddPin("P")
	var got []string
	pin.OnChange(clock.Nothing, func(level wiring.Level) { got = append(got, fmt.Sprint(level, " ", pin.Voltage())) })
	pin.Output(wiring.Floating, wiring.High) // a pull
	pin.DriveVoltage(1)                      // gives way to the outside,
	pin.Output(wiring.High, wiring.High)     // and that to the chip
	pin.Drive(wiring.Floating)
	pin.Output(wiring.Floating, wiring.Floating)
	if want := []string{"high 3.3", "low 1", "high 3.3", "floating 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWaveformLearnsWhoWatches(t *testing.T) {
	pin := new(wiring.Wiring).AddPin("P")
	var last string
	pin.SetWaveform(func() { last = fmt.Sprint(pin.Watched()) })
	expect := func(effect clock.Effect, watched bool) {
		t.Helper()
		if want := fmt.Sprint(effect, watched); last != want {
			t.Errorf("got %s, want %s", last, want)
		}
	}
	first := pin.OnChange(clock.Nothing, func(wiring.Level) {})
	expect(clock.Nothing, true)
	second := pin.OnChange(17, func(wiring.Level) {})
	expect(17, true)
	third := pin.OnChange(18, func(wiring.Level) {})
	expect(clock.Anything, true)
	first()
	second()
	third()
	expect(clock.Nothing, false)
}

// A fixed device always gives one answer, and notes when it is let go.
type fixed struct {
	answer  byte
	stopped int
}

func (f *fixed) Start(bool) bool    { return true }
func (f *fixed) Write(byte) bool    { return true }
func (f *fixed) Read() byte         { return f.answer }
func (f *fixed) Stop()              { f.stopped++ }
func (f *fixed) Select(bool)        {}
func (f *fixed) Exchange(byte) byte { return f.answer }

func TestI2C(t *testing.T) {
	var w wiring.Wiring
	first, second := w.AddI2C("I2C1"), w.AddI2C("I2C2")
	device := &fixed{answer: 7}
	if err := w.AttachI2C("", 0x50, device); err != nil {
		t.Fatal(err)
	}
	if !first.Start(0x50, false) || !first.Start(0x50, true) || first.Read() != 7 || device.stopped != 0 {
		t.Error("a repeated start should go on with the transaction")
	}
	if first.Start(0x51, true) || first.Write(0) || first.Read() != 0xFF || device.stopped != 1 {
		t.Error("a start for an absent device should end it, and get no answer")
	}
	if !second.Start(0x50, true) {
		t.Error("the device is not on every bus")
	}
	for address, want := range map[uint8]string{0x50: "I2C2 already has", 0xA0: "it is 0x50"} {
		if err := w.AttachI2C("i2c2", address, device); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("at %#x: got %v, want %q", address, err, want)
		}
	}
}

func TestSPI(t *testing.T) {
	var w wiring.Wiring
	bus, a, b := w.AddSPI("SPI1"), w.AddPin("A"), w.AddPin("B")
	for pin, answer := range map[string]byte{"A": 0x3C, "B": 0x0F} {
		if err := w.AttachSPI("SPI1", pin, &fixed{answer: answer}); err != nil {
			t.Fatal(err)
		}
	}
	got := []string{fmt.Sprint(bus.Exchange(0, false))}
	for _, pin := range []*wiring.Pin{a, b} {
		pin.Output(wiring.Low, wiring.Floating)
		got = append(got, fmt.Sprint(bus.Exchange(0, false)))
	}
	if want := []string{"255 false", "60 true", "12 true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
