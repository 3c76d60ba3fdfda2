package board_test

import (
	"strings"
	"testing"

	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/internal/stm32data"
)

// namesOfEveryDie returns every line, and the smallest part of each STM32 that has peripherals of its own.
func namesOfEveryDie() (names []string) {
	for _, line := range board.Lines() {
		names = append(names, line.Name)
	}
	for _, die := range stm32data.Dies() {
		names = append(names, die.Line+die.Parts[0])
	}
	return names
}

// Building a chip already refuses rows and fields that overlap or have no name. This adds
// that every peripheral has a table, in which no two registers have the same name.
func TestEveryRegisterHasItsOwnName(t *testing.T) {
	for _, name := range namesOfEveryDie() {
		entry, err := board.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newExerciser(t, entry.Board).Machine
			for _, p := range m.Peripherals() {
				rows, named := device.RegistersOf(p), map[string]bool{}
				if len(rows) == 0 && !strings.Contains(p.Name, "RAM") && !strings.Contains(p.Name, "XIP") { // a memory has no registers
					t.Errorf("%s has no table", p.Name)
				}
				for _, r := range rows {
					if named[r.String()] && r.Name != "reserved" {
						t.Errorf("%s has two registers named %s", p.Name, &r)
					}
					named[r.String()] = true
				}
			}
		})
	}
}
