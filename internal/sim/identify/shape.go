package identify

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/stm32data"
)

// A shape is a vector table with its addresses taken out. Start-up code fills the
// entry of each interrupt that the chip has and leaves the others zero, so the
// shape names the chip even in an ELF that has no symbols.
type shape struct {
	part string
	irqs int
	gaps string // the entries that are zero

	// Of parts that have one shape, these tell which it is.
	handler string
	ramEnd  uint32
}

// shapes lists those of stm32-metapac and nrf-pac, which are made from the
// vendors' data, and those of the stm32f4 crate where they differ.
func shapes() []shape {
	all := []shape{
		{part: "nrf52805", irqs: 26, gaps: "5 19"},
		{part: "nrf52810", irqs: 30, gaps: "5 26-27"},
		{part: "nrf52811", irqs: 30, gaps: "5 26-27"},
		{part: "nrf52820", irqs: 40, gaps: "5 7 27-38"},
		{part: "nrf52832", irqs: 39, gaps: "30-31"},
		{part: "nrf52833", irqs: 48, gaps: "30-31 41-44 46"},
		{part: "nrf52840", irqs: 48, gaps: "30-31 43-44 46"},

		{part: "stm32f401", irqs: 85, gaps: "0 19-22 39 43-46 48 52-55 61-66 74-80 82-83"},
		{part: "stm32f405", irqs: 82, gaps: "4 61-62"},
		{part: "stm32f407", irqs: 82, gaps: "4"},
	}
	for _, die := range stm32data.Dies() {
		handler := "DMA1_Channel1"
		if strings.HasPrefix(die.Name, "stm32f4") {
			handler = "DMA1_Stream0"
		}
		for _, digits := range die.Shapes {
			entries := bytes.ReplaceAll([]byte(digits), []byte("0"), []byte{0})
			all = append(all, shape{part: die.Name, irqs: len(entries), gaps: gapsOf(entries), handler: handler, ramEnd: die.RAMEnd})
		}
	}
	return all
}

// shapesOf returns the parts whose vector table image has.
func shapesOf(image *firmware.Image) []string {
	const firstIRQ = 16
	table := vectorTable(image)
	for len(table) > 0 && table[len(table)-1] == 0 {
		table = table[:len(table)-1]
	}
	if len(table) <= firstIRQ {
		return nil
	}
	irqs, gaps := len(table)-firstIRQ, gapsOf(table[firstIRQ:])
	matches := slices.DeleteFunc(shapes(), func(s shape) bool { return s.irqs != irqs || s.gaps != gaps })
	for _, fits := range []func(shape) bool{
		func(s shape) bool { return s.handler != "" && hasHandler(image, s.handler) },
		func(s shape) bool { return table[0] == s.ramEnd }, // the stack's top
	} {
		if slices.ContainsFunc(matches, fits) {
			matches = slices.DeleteFunc(matches, func(s shape) bool { return !fits(s) })
		}
	}
	var parts []string
	for _, s := range matches {
		parts = append(parts, s.part)
	}
	return parts
}

// VectorSection returns the section that holds the vector table, or nil. It goes
// by the names, which stripping leaves: .vector_table, .isr_vector, .vectors.
func VectorSection(image *firmware.Image) *firmware.Section {
	for i := range image.Sections {
		if section := &image.Sections[i]; section.Allocated() && section.Stored() && strings.Contains(section.Name, "vector") {
			return section
		}
	}
	return nil
}

func vectorTable(image *firmware.Image) []uint32 {
	const mostEntries = 256
	section := VectorSection(image)
	if section == nil {
		return nil
	}
	data, _ := image.Bytes(section.Addr, min(section.Size, 4*mostEntries))
	table := make([]uint32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, table) // it is long enough
	return table
}

func gapsOf[T byte | uint32](entries []T) string {
	var gaps []string
	for first := 0; first < len(entries); first++ {
		n := slices.IndexFunc(entries[first:], func(entry T) bool { return entry != 0 })
		if n == 1 {
			gaps = append(gaps, strconv.Itoa(first))
		} else if n > 1 {
			gaps = append(gaps, strconv.Itoa(first)+"-"+strconv.Itoa(first+n-1))
		}
		first += max(n, 0)
	}
	return strings.Join(gaps, " ")
}
