// Package boards chooses boards for the tests that would take too long on every line.
package boards

import (
	"slices"

	"github.com/embsim/embsim/emulator/board"
)

// Unlike returns enough boards to have every version of every peripheral that is modelled: all
// but the STM32s, and a few of those.
func Unlike() (all []board.Entry) {
	stm32s := []string{
		"stm32f303", "stm32f334", "stm32f373", "stm32f401", "stm32f405", "stm32f407", "stm32f410", "stm32f411", "stm32f413", "stm32f429", "stm32f446",
		"stm32g474", "stm32l412", "stm32l432", "stm32l496", "stm32l4r5", "stm32wb15", "stm32wb55", "stm32wl55",
	}
	for _, line := range board.Lines() {
		if line.Series == "" || line.Series == "nRF52" || slices.Contains(stm32s, line.Name) {
			all = append(all, line.Entry())
		}
	}
	return all
}
