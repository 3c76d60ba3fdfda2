package examples

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/emulator"
)

// The machine skips the laps of a loop that polls a register, trusting devices
// to say which registers hold still. A hook on every instruction prevents that,
// and so gives the result that skipping must reach.
func TestSkippingPollsChangesNothing(t *testing.T) {
	polling := func(e example) bool {
		return slices.Contains([]example{"c-uart", "c-systick", "c-timers", "c-board-timing", "nrf-endings"}, e)
	}
	each(t, polling, func(t *testing.T, e example) {
		run := func(attach func(*emulator.Machine)) *embsim.Result {
			image, err := embsim.Load(e.elf(t))
			if err != nil {
				t.Fatal(err)
			}
			s, err := embsim.New(image, embsim.Config{})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			attach(s.Machine())
			result, err := s.Run(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			return result
		}
		var skipped bool
		fast := run(func(m *emulator.Machine) { m.OnSpin(func(s emulator.Spin) { skipped = skipped || s.Polls }) })
		slow := run(func(m *emulator.Machine) { m.OnInstruction(func(emulator.Executed) {}) })
		// The waits of these two are so short that translated code runs their laps, and reads the register only once.
		if !skipped && e != "c-uart" && e != "c-systick" {
			t.Error("no polling loop was found")
		}
		if diff := cmp.Diff(slow, fast); diff != "" {
			t.Errorf("(-every lap +skipping):\n%s", diff)
		}
	})
}
