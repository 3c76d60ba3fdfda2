package loader

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/sim/identify"
	"github.com/embsim/embsim/internal/text/suggest"
)

const seeBoards = "`embsim boards` lists what it does"

// A Chip is the board that firmware is to run on, and how it was chosen.
type Chip struct {
	emulator.Board

	Guessed bool // neither the user nor the ELF names one

	asked  bool
	reason string // "" if it would tell the user nothing new
}

// Announcement tells the user of the choice. It is "" if there is no news in it.
func (c Chip) Announcement() string {
	if c.reason == "" {
		return ""
	}
	return "running on " + c.Name + ": " + c.reason
}

// A Request is the chip that the user has asked for. The zero Request leaves the choice to the ELF.
type Request struct {
	Name string          // of a built-in board or chip
	Own  *emulator.Board // a chip that the user has defined
}

// Choose returns the chip that was asked for, or else the one that the image calls
// for. If that names none, the first of the others that does decides.
func (r Request) Choose(image *firmware.Image, others ...*firmware.Image) (Chip, error) {
	if len(others) > 0 && !namesChip(image) {
		if i := slices.IndexFunc(others, namesChip); i >= 0 {
			image = others[i]
		}
	}
	switch {
	case r.Own == nil:
		return chooseBuiltIn(image, r.Name)
	case r.Name != "":
		return Chip{}, fmt.Errorf("the Config has both the Chip %q and a Board; set only one of them", r.Name)
	case r.Own.Name == "":
		return Chip{}, errors.New("the Config's Board has no Name")
	}
	return Chip{Board: *r.Own, asked: true}, nil
}

func namesChip(image *firmware.Image) bool {
	_, named := identify.Target(image)
	return named || declaredChip(image) != ""
}

// noun is what messages call an image's file.
func noun(image *firmware.Image) string {
	if image.Format == firmware.ELF {
		return "the ELF"
	}
	return "the file"
}

// chooseDefault is for an image that names no chip. Code for the default board needs no HAL that
// would name one. Nobody makes a HEX or UF2 file for it though, or a binary that begins anywhere but at 0.
func chooseDefault(image *firmware.Image) (Chip, error) {
	if image.Format == firmware.ELF || image.Format == firmware.Raw && len(image.Segments) > 0 && image.Segments[0].LoadAddr == 0 {
		return Chip{Board: board.Default().Board, Guessed: true, reason: noun(image) + " names no chip"}, nil
	}
	what := "the file does not say which chip it is for"
	if image.UF2Family != 0 {
		what = fmt.Sprintf("its UF2 family, %#08x, is not one that embsim knows", image.UF2Family)
	}
	return Chip{}, fmt.Errorf("%s: %s; pass --chip with one that `embsim boards` lists", image.Name, what)
}

func chooseBuiltIn(image *firmware.Image, name string) (Chip, error) {
	if declared := declaredChip(image); declared != "" {
		return chooseDeclared(image, declared, name)
	}
	target, named := identify.Target(image)
	if name != "" {
		entry, err := findChip(name)
		if err != nil {
			return Chip{}, err
		}
		chip := Chip{Board: entry.Board, asked: true}
		if named && !slices.ContainsFunc(entry.Chips, target.MayBe) {
			chip.reason = fmt.Sprintf("as asked, although %s is built for %s (%s)", noun(image), target.Name(), target.Evidence)
		}
		return chip, nil
	}
	if !named {
		return chooseDefault(image)
	}
	entry, err := inferChip(target, noun(image))
	if err != nil {
		return Chip{}, fmt.Errorf("%s: built for %s (%s), %w", image.Name, target.Name(), target.Evidence, err)
	}
	chip := Chip{Board: entry.Board, reason: target.Evidence}
	if isWholeLine(entry) {
		chip.reason += "; it gives no size of memory, so this is the largest part"
	}
	return chip, nil
}

// isWholeLine reports whether entry stands for several parts, such as stm32f429.
func isWholeLine(entry board.Entry) bool {
	return entry.Part != nil && slices.ContainsFunc(board.Lines(), func(line board.Line) bool { return line.Name == entry.Name })
}

// candidates returns the lines that could be the target, and the names of the first few.
func candidates(target identify.Chip) (lines []board.Line, names string) {
	const most = 8
	var list []string
	for _, line := range board.Lines() {
		if slices.ContainsFunc(line.Chips, target.MayBe) {
			lines, list = append(lines, line), append(list, line.Name)
		}
	}
	if len(list) > most {
		return lines, fmt.Sprintf("%s and %d more that `embsim boards` lists", strings.Join(list[:most], ", "), len(list)-most)
	}
	return lines, strings.Join(list, ", ")
}

// findChip also takes what probe-rs does: the start of a name, if only one board has it.
func findChip(name string) (board.Entry, error) {
	name = strings.TrimSpace(name)
	entry, err := board.Find(name)
	if err == nil || strings.Trim(name, "xX") == "" {
		return entry, err
	}
	switch entries, names := candidates(identify.Chip{Parts: []string{name}}); {
	case len(entries) == 1:
		return entries[0].Entry(), nil
	case len(entries) > 1:
		err = fmt.Errorf("several chips have a name that begins with %q: %s", name, names)
	case identify.IsPart(name):
		err = fmt.Errorf("the chip %s is one that embsim does not model; %s%s", name, seeBoards, suggest.Hint(name, board.Names()))
	}
	return entry, err
}

// inferChip chooses only among chips that differ in nothing but the size of their memory.
func inferChip(target identify.Chip, file string) (board.Entry, error) {
	entries, names := candidates(target)
	if len(entries) == 0 {
		return board.Entry{}, fmt.Errorf("which embsim does not model; %s", seeBoards)
	}
	if len(target.Parts) == 1 {
		if entry, err := board.Find(target.Parts[0]); err == nil {
			return entry, nil
		}
		// A C header's name leaves out the pins: stm32f401xc.
		if line := entries[0]; identify.Begins(target.Parts[0], line.Name) {
			if part := line.Chips[slices.IndexFunc(line.Chips, target.MayBe)]; len(target.Name()) == len(part) {
				return board.Find(part)
			}
			return line.Entry(), nil
		}
	}
	return board.Entry{}, fmt.Errorf("but %s does not say for which one; if it is one of %s, pass that to --chip", file, names)
}
