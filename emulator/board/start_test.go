package board_test

import (
	"testing"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board"
)

// BenchmarkStart finds a chip, builds it and resets it, which every run does.
func BenchmarkStart(b *testing.B) {
	for _, name := range []string{"nRF52840", "stm32f429", "stm32g474", "stm32l4r5"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				entry, err := board.Find(name)
				if err != nil {
					b.Fatal(err)
				}
				m, err := emulator.New(entry.Board, emulator.Config{})
				if err != nil {
					b.Fatal(err)
				}
				m.Reset(emulator.PowerOn)
				if err := m.Close(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
