package examples

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/emulator/wiring"
)

func TestNRFTour(t *testing.T) {
	const rest = `HFCLKSTAT 0x10001, LFCLKSTAT 0x10001
DC/DC on: true
written twice: [0c, 30, 55, 12]
erased in 85 ms: [ff, ff, ff, ff]
the die is at 25 °C
about half of the random bits are set: true
100 toggles in 102 ticks of 1024 Hz
the ramp is over: true
`
	for e, identity := range map[example]string{
		"nrf-tour":      "nRF52840 with 256 pages, reset on P0.18\n",
		"nrf52832-tour": "nRF52832 with 128 pages, reset on P0.21\n",
	} {
		r := newRig(t, e, "", "")
		toggled := r.edges("P0.13")
		steady := r.edges("P0.14")
		ramp := r.edges("P0.15")
		r.run(embsim.StopFinished, 0)
		if diff := cmp.Diff(identity+rest, r.output.String()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", e, diff)
		}
		if strings.Contains(r.log.String(), "warning") {
			t.Errorf("%s uses only what is modelled, but:\n%s", e, &r.log)
		}
		for what, want := range map[*[]time.Duration]string{
			toggled: strings.Repeat("1ms ", 99),
			steady:  strings.Repeat("250µs 750µs ", 9) + "250µs ",
			ramp:    "100µs 900µs 200µs 800µs 300µs 1.7ms 100µs 900µs 200µs 800µs 300µs ",
		} {
			if got := intervals(*what); got != want {
				t.Errorf("%s: a pin changes after\n%s\nwant\n%s", e, got, want)
			}
		}
	}
}

func intervals(times []time.Duration) string {
	var text strings.Builder
	for i := 1; i < len(times); i++ {
		fmt.Fprint(&text, times[i]-times[i-1], " ")
	}
	return text.String()
}

func TestNRFStation(t *testing.T) {
	r := newRig(t, "nrf-station", "", "")
	thermometer := &chatter{answers: []byte{0x15, 0x80, 0xFB, 0xC0}}
	flash := &chatter{answers: []byte{0, 0xC2, 0x28, 0x17, 0, 0xEF, 0x40, 0x18}}
	r.check(r.AttachI2C("TWIM0", 0x48, thermometer))
	r.check(r.AttachSPI("SPIM3", "P0.17", flash))
	console, err := r.Port("UARTE0")
	r.check(err)

	r.pin("AIN0").DriveVoltage(2.7)
	// More than its receive buffer holds.
	r.at(10*time.Millisecond, func() { console.Send([]byte(strings.Repeat(".", 100) + "\n")) })
	r.at(time.Second, func() {
		r.pin("P0.02").DriveVoltage(0.9)
		r.pin("P0.11").Drive(wiring.Low)
	})
	r.at(time.Hour, func() { console.Send([]byte("q")) })
	r.run(embsim.StopExit, 0)

	const want = `press Enter to measure, or q to quit
air: 21.5 °C
flash: [c2, 28, 17]
battery: 2700 mV
air: -4.25 °C
flash: [ef, 40, 18]
battery: 900 mV
goodbye
`
	if diff := cmp.Diff(want, r.output.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	thermometer.heardTwice(t, "start, reading: false; 0; start, reading: true; stop; ")
	flash.heardTwice(t, "selected: true; 159; 0; 0; 0; selected: false; ")
}

func TestNRFWakesFromSystemOff(t *testing.T) {
	r := newRig(t, "nrf-endings", "of", "")
	r.at(time.Hour, func() { r.pin("P0.11").Drive(wiring.Low) })
	result := r.run(embsim.StopFinished, 0)
	if !inOrder(r.output.String(), []string{"RESETREAS 0x0\n", "RESETREAS 0x10000\n", "finished\n"}) || result.Time < time.Hour {
		t.Errorf("ended at %v, after:\n%s", result.Time, &r.output)
	}
}
