// Package board lists the boards that embsim models and finds one by name.
//
// Each chip family is an internal package below this one, holding a table and its own
// peripherals. To add one, write that package and give it a row in [Lines]. This
// package knows nothing of firmware, so it does not guess a board from an ELF.
package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/lm3s"
	"github.com/embsim/embsim/emulator/board/internal/mps2"
	"github.com/embsim/embsim/emulator/board/internal/nrf52"
	"github.com/embsim/embsim/emulator/board/internal/stm32"
	"github.com/embsim/embsim/internal/text/suggest"
)

// An Entry is a board, with what a person needs to choose it.
type Entry struct {
	emulator.Board

	// Chips are further names for it, as probe-rs spells them.
	Chips []string

	// Models names its peripherals. Board.Unmodelled names those it lacks.
	Models []string

	// Part returns one of the Chips, if they differ in the sizes of their
	// memories. Board is then the largest.
	Part func(name string) (emulator.Board, bool)
}

// A Line is the names of an [Entry]. Listing the lines is cheap, since that builds no board.
type Line struct {
	Name  string
	Chips []string

	// Series groups the lines that share a manual, such as STM32G4. It is "" for a line that stands alone.
	Series string

	largest func() (emulator.Board, []string)
	part    func(name string) (emulator.Board, []string, bool) // nil if the chips do not differ
}

// Lines returns every line, the default first.
func Lines() []Line {
	alone := func(name string, board func() emulator.Board, models func() []string, chips ...string) Line {
		return Line{Name: name, Chips: chips, largest: func() (emulator.Board, []string) { return board(), models() }}
	}
	all := []Line{
		alone("mps2-an386", mps2.AN386, mps2.Models),
		alone("mps2-an385", mps2.AN385, mps2.Models),
		alone("lm3s6965evb", lm3s.EVB6965, lm3s.Models, "LM3S6965"),
	}
	for _, l := range nrf52.Lines() {
		all = append(all, Line{Name: l.Name, Chips: l.Parts, Series: "nRF52", largest: l.Largest})
		if len(l.Parts) > 1 {
			all[len(all)-1].part = l.Part
		}
	}
	for _, l := range stm32.Lines() {
		all = append(all, Line{Name: l.Name, Chips: slices.Clone(l.Parts), Series: l.Series(), largest: l.Largest, part: l.Part})
	}
	return all
}

// Entry returns the line's largest chip.
func (l Line) Entry() Entry { return l.entry(l.largest()) }

func (l Line) entry(board emulator.Board, models []string) Entry {
	e := Entry{Board: board, Chips: l.Chips, Models: models}
	if l.part != nil {
		e.Part = func(name string) (emulator.Board, bool) {
			part, _, ok := l.part(name)
			return part, ok
		}
	}
	return e
}

// All returns every board, the default first.
func All() (all []Entry) {
	for _, l := range Lines() {
		all = append(all, l.Entry())
	}
	return all
}

// Default returns the board for firmware that names none.
func Default() Entry { return Entry{Board: mps2.AN386(), Models: mps2.Models()} }

// Names returns the name of every board and chip.
func Names() (names []string) {
	for _, l := range Lines() {
		names = append(append(names, l.Name), l.Chips...)
	}
	return names
}

// Find returns the board that has this name or chip, in any letter case.
func Find(name string) (Entry, error) {
	var boards []string
	for _, l := range Lines() {
		if l.part != nil {
			if part, models, ok := l.part(name); ok {
				return l.entry(part, models), nil
			}
		}
		if strings.EqualFold(l.Name, name) || slices.ContainsFunc(l.Chips, func(chip string) bool { return strings.EqualFold(chip, name) }) {
			return l.Entry(), nil
		}
		boards = append(boards, cmp.Or(l.Series, l.Name))
	}
	hint := cmp.Or(suggest.Hint(name, Names()), "; the boards and series are "+strings.Join(slices.Compact(boards), ", "))
	return Entry{}, fmt.Errorf("no board or chip is named %q%s", name, hint)
}
