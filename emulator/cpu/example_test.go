package cpu_test

import (
	"fmt"

	"github.com/embsim/embsim/emulator/cpu"
)

func ExampleRegisters_SetXPSR() {
	var r cpu.Registers
	r.SetXPSR(0x6500_040F) // as an exception frame holds it
	fmt.Printf("Z=%v C=%v ITSTATE=%#02x in %v\n", r.Z, r.C, r.IT, r.IPSR)
	// Output: Z=true C=true ITSTATE=0x06 in SysTick
}
