// Package stm32 is every STM32 that has a Cortex-M4: the F3, F4, G4, L4 and L4+, and that core's
// side of the WB and WL. It knows nothing of any HAL. Section numbers are those of the reference
// manuals RM0090 (F4), RM0316 (F3), RM0351 (L4) and RM0440 (G4), and times are the data sheets' typical ones.
//
// The package has three layers:
//
//   - Data says what a part has. Package stm32data has its memories, its peripherals with their
//     connections, and their registers. family.go and silicon.go add what only the manuals give,
//     such as the limits of the clocks.
//   - Each version of a peripheral is written once, with package device. It is given a [slot],
//     through which it asks for its connections by the names that the manual gives them.
//   - chip.go makes a model for each peripheral whose version has one, and joins the few that control one another.
package stm32

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/internal/stm32data"
)

// A Line is a product line, such as the STM32F411, whose parts differ mainly in
// their pins and in the sizes of their memories.
type Line struct {
	Name  string   // stm32f411
	Parts []string // STM32F411CC, STM32F411CE and so on; the largest is last

	dies []stm32data.Die
}

// Lines returns every line. The caller must not change them.
var Lines = sync.OnceValue(newLines)

func newLines() (all []Line) {
	for _, die := range stm32data.Dies() {
		if len(all) == 0 || all[len(all)-1].dies[0].Line != die.Line {
			all = append(all, Line{Name: strings.ToLower(die.Line)})
		}
		l := &all[len(all)-1]
		l.dies = append(l.dies, die)
		for _, letters := range die.Parts {
			l.Parts = append(l.Parts, die.Line+letters)
		}
	}
	return all
}

// Series returns the name that the line shares with its relatives, such as STM32F4 or STM32L4+.
func (l Line) Series() string {
	series := l.dies[0].Line[:len("STM32F4")]
	if strings.ContainsAny(l.dies[0].Line[len(series):], "PQRS") {
		series += "+"
	}
	return series
}

// Largest is [Line.Part] for the part that stands for the whole line.
func (l Line) Largest() (board emulator.Board, models []string) {
	board, models, _ = l.Part(l.Name)
	return board, models
}

// Part returns the line's chip with a part number such as STM32F429ZI, in any letter case, and the
// names of the kinds of peripheral that are modelled on it. What follows those characters, the package
// and the temperature range, makes no difference. STM32F429 and STM32F429xx stand for the largest.
func (l Line) Part(name string) (board emulator.Board, models []string, ok bool) {
	const lettersInPart = 2
	letters, ok := strings.CutPrefix(strings.ToUpper(name), l.dies[0].Line)
	switch name = l.Name; {
	case !ok:
		return board, nil, false
	case strings.Trim(letters, "X") == "":
		letters = l.Parts[len(l.Parts)-1][len(l.Name):]
	default:
		letters = letters[:min(len(letters), lettersInPart)]
		name += strings.ToLower(letters)
	}
	i := slices.IndexFunc(l.dies, func(d stm32data.Die) bool { return slices.Contains(d.Parts, letters) })
	if i < 0 {
		return board, nil, false
	}
	p := &part{Chip: l.dies[i].Chip(letters), line: l.dies[i].Line, silicon: siliconOf(l.dies[i].Name, letters)}
	return p.board(name), p.models(), true
}

// A part is all that is known of one chip. It never changes.
type part struct {
	*stm32data.Chip
	silicon
	line string // STM32F411
}

func (p *part) has(peripheral string) bool { return p.Peripheral(peripheral) != nil }

func (p *part) board(name string) emulator.Board {
	b := emulator.Board{
		Name: name, Core: emulator.CortexM4(), Hz: p.resetHz,
		IRQs: len(p.Vectors), PriorityBits: 4, MPURegions: 8, BitBand: true,
		SysTickHz: p.resetHz / sysTickDivisor, SysTickCalib: cmp.Or(p.sysTickCalib, p.family.sysTickCalib),
		Memories: p.memories(), LateMemories: p.lateMemories(), Flash: p.flashTiming(p.resetACR), Unmodelled: p.unmodelled(),
		Build: func(m *emulator.Machine) { build(m, p) },
	}
	if !p.lacksFPU {
		b.Core, b.FPUIRQ = emulator.CortexM4F(), max(slices.Index(p.Vectors, "FPU"), 0)
	}
	return b
}

// models returns the kinds of peripheral that are modelled, such as TIM for all the timers.
func (p *part) models() (kinds []string) {
	for i := range p.Peripherals {
		if at := &p.Peripherals[i]; isModelled(at) && !isPartOfAnother(at) {
			kind := strings.TrimRight(at.Name, "0123456789")
			if strings.HasPrefix(kind, "GPIO") {
				kind = "GPIO"
			}
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
