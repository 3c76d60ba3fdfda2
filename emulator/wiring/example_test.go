package wiring_test

import (
	"fmt"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// A button pulls a pin low against the chip's pull-up.
func Example() {
	var w wiring.Wiring
	w.AddPin("P0.11").Output(wiring.Floating, wiring.High) // the board and the firmware do this

	button, err := w.Pin("p0_11")
	if err != nil {
		fmt.Println(err)
		return
	}
	button.OnChange(clock.Nothing, func(level wiring.Level) { fmt.Println(button.Name(), level) })
	button.Drive(wiring.Low)
	button.Drive(wiring.Floating)
	// Output:
	// P0.11 low
	// P0.11 high
}
