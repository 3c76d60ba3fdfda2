package nrf52_test

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/nrf52"
)

// A debugger lights LED 1 of the development kit.
func Example() {
	m, err := emulator.New(nrf52.NRF52840(), emulator.Config{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer m.Close()
	m.Reset(emulator.PowerOn)

	const p0DIRSET = 0x50000518
	led := m.Wiring().Pins()[13]
	m.WriteRegister(p0DIRSET, 4, 1<<13)
	fmt.Println(led.Name(), led.Level())
	// Output: P0.13 low
}
