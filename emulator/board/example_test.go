package board_test

import (
	"fmt"

	"github.com/embsim/embsim/emulator/board"
)

func ExampleFind() {
	b, _ := board.Find("lm3s6965")
	fmt.Println(b.Name, b.Core.Name, b.Hz)

	_, err := board.Find("mps2-an368")
	fmt.Println(err)
	// Output:
	// lm3s6965evb Cortex-M3 12500000
	// no board or chip is named "mps2-an368"; did you mean "mps2-an386"?
}
