package emulator_test

import (
	"context"
	"fmt"
	"log"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board"
)

func Example() {
	m, err := emulator.New(board.Default().Board, emulator.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	m.Write32(0, 0x2000_1000)  // the initial SP
	m.Write32(4, 8|1)          // the reset vector
	m.Write32(8, 0x2107_2006)  // movs r0, #6; movs r1, #7
	m.Write32(12, 0xBE00_4348) // muls r0, r1; bkpt 0

	fmt.Println(m.Run(context.Background()))
	fmt.Println(m.Registers().R[0], "in", m.Cycles(), "cycles")
	// Output:
	// bkpt 0x0 at 0x0000000e
	// 42 in 3 cycles
}
