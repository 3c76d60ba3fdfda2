// Package stm32data holds the facts about every STM32 that has a Cortex-M4: its memories, its
// peripherals and what they are connected to, and the names of their registers and fields. It
// knows nothing of how any of them behaves.
//
// The tables are generated from the crate stm32-metapac (MIT OR Apache-2.0), which the Embassy
// project derives from ST's data. generate/corrections.go lists where they depart from it.
// They are plain text, and only the parts that a run asks for are parsed.
package stm32data

import (
	"embed"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:generate go run ./generate

//go:embed tables
var tables embed.FS

// read returns a table, or "" if there is none.
func read(path string) string {
	text, _ := tables.ReadFile("tables/" + path + ".txt")
	return string(text)
}

// rows yields the words of each line of a table that is neither empty nor a comment.
func rows(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 0 && words[0] != "#" && !yield(words) {
				return
			}
		}
	}
}

// number reads one in Go's syntax. The generator writes no others.
func number(word string) uint32 {
	n, _ := strconv.ParseUint(word, 0, 32)
	return uint32(n)
}

// A Die is the parts of a line that have the same peripherals inside. Most lines have one.
type Die struct {
	Name  string   // stm32f411, or stm32f303xc in a line that has several
	Line  string   // STM32F411
	Parts []string // the letters that follow the line, for the pins and the size of flash; the largest part is last

	// RAMEnd is the end of the largest part's SRAM, where most programs begin their stack.
	RAMEnd uint32

	// Shapes describe its parts' vector tables, with a 1 for each interrupt that a part has and a 0 for each gap.
	Shapes []string
}

// Dies returns every die, by line, and within a line from the smallest to the largest. The caller must not change them.
var Dies = sync.OnceValue(func() (all []Die) {
	for w := range rows(read("index")) {
		all = append(all, Die{Name: w[0], Line: w[1], Parts: strings.Split(w[2], ","), RAMEnd: number(w[3]), Shapes: strings.Split(w[4], ",")})
	}
	return all
})

// A Chip is all that the tables say of one part.
type Chip struct {
	// Vectors has the name of each interrupt by its number, and "-" for a number that has none.
	Vectors []string

	// Layouts has one entry, or two where an option chooses between one bank of flash and two.
	Layouts [][]Memory

	// Channels are those of the DMA controllers, such as DMA1_CH3, each with its channel of the DMAMUX or else 0.
	Channels map[string]uint32

	Peripherals []Peripheral
}

// A Memory is RAM, or a range of flash whose pages have one size. The name of flash begins with
// BANK_1 or BANK_2. A name that ends in _ICODE is the place of a RAM on the core's code bus.
type Memory struct {
	Name       string
	Base, Size uint32
	PageSize   uint32
}

// Chip returns the part that has the given letters.
func (d Die) Chip(letters string) *Chip {
	c := &Chip{Channels: map[string]uint32{}}
	for section := range strings.SplitSeq(read("dies/"+d.Name), "\n\n") {
		first, rest, _ := strings.Cut(section, "\n")
		switch w := strings.Fields(first); {
		case w[0] == "peripheral":
			c.Peripherals = append(c.Peripherals, newPeripheral(w[1:], rest))
		case w[0] != "parts" || slices.Contains(w, letters):
			c.addRows(rest)
		}
	}
	return c
}

func (c *Chip) addRows(text string) {
	for w := range rows(text) {
		switch w[0] {
		case "vectors":
			c.Vectors = w[1:]
		case "channel":
			c.Channels[w[1]] = number(w[2])
		case "layout":
			c.Layouts = append(c.Layouts, nil)
		case "memory":
			m, layout := Memory{Name: w[1], Base: number(w[2]), Size: number(w[3])}, &c.Layouts[len(c.Layouts)-1]
			if len(w) > 4 {
				m.PageSize = number(w[4])
			}
			*layout = append(*layout, m)
		}
	}
}

// Peripheral returns the one that has a name, or nil.
func (c *Chip) Peripheral(name string) *Peripheral {
	if i := slices.IndexFunc(c.Peripherals, func(p Peripheral) bool { return p.Name == name }); i >= 0 {
		return &c.Peripherals[i]
	}
	return nil
}
