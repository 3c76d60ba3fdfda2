package stm32f4_test

import (
	"fmt"

	"github.com/embsim/embsim/emulator/board/stm32f4"
)

func ExampleLine_Part() {
	for _, line := range stm32f4.Lines() {
		if chip, ok := line.Part("STM32F401CCUx"); ok {
			for _, memory := range chip.Memories {
				fmt.Println(chip.Name, memory.Name, memory.Size>>10, "KiB")
			}
		}
	}
	// Output:
	// stm32f401cc flash 256 KiB
	// stm32f401cc SRAM1 64 KiB
}
