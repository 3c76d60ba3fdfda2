package memmap

import (
	"debug/elf"
	"strings"

	"github.com/embsim/embsim/firmware"
)

// A Stack is the room in which the main stack grows, from Top down to Floor.
type Stack struct {
	Top     uint64
	Floor   uint64
	Bounded bool // Floor is known

	// Flipped reports that the stack lies below the statics, as flip-link puts
	// it, so that it overflows out of RAM and not into them.
	Flipped bool

	area *Area // that shares its memory with the stack; nil if none does
}

// Room returns the bytes between Floor and Top, and whether that is known.
func (s *Stack) Room() (uint64, bool) {
	if s == nil || !s.Bounded {
		return 0, false
	}
	return s.Top - s.Floor, true
}

// stackTop reads the first word of a Cortex-M vector table, or else the symbol
// of cortex-m-rt and riscv-rt, STM32Cube, CMSIS or newlib.
func stackTop(img *firmware.Image) (uint64, bool) {
	for _, name := range []string{".vector_table", ".isr_vector", ".vectors"} {
		if s := img.Section(name); s != nil && img.Machine == elf.EM_ARM {
			if word, ok := img.Bytes(s.Addr, 4); ok {
				return uint64(img.ByteOrder.Uint32(word)), true
			}
		}
	}
	for _, name := range []string{"_stack_start", "_estack", "__StackTop", "__stack_top", "_stack_top", "__stack"} {
		if s, ok := img.Symbol(name); ok && s.Kind == firmware.Label {
			return s.Addr, true
		}
	}
	return 0, false
}

// reservesStack reports whether a section is only there to hold the stack, as
// riscv-rt's .stack is. Its bytes are room for the stack, and not in use.
func reservesStack(s *firmware.Section, top uint64) bool {
	return strings.Contains(s.Name, "stack") && !strings.Contains(s.Name, "heap") && s.Contains(top-1)
}

func findStack(img *firmware.Image, top uint64, areas []Area, chip []Region) *Stack {
	s := &Stack{Top: top}
	if section := img.SectionAt(top - 1); section != nil && !reservesStack(section, top) {
		// The stack is an array among the statics, unless they just leave it no room.
		array, ok := img.SymbolAt(top - 1)
		if section.Contains(top) || strings.Contains(strings.ToLower(array.Name), "stack") {
			s.Floor, s.Bounded = array.Addr, ok
			return s
		}
	}
	memory, onChip := extent(chip, top-1)
	for i := range areas {
		a := &areas[i]
		shared := top+apart > a.Base && top < a.End()+4*apart
		if a.Kind == RAM && (shared && !onChip || memory.Contains(a.Base)) {
			s.area = a
		}
	}
	if s.area != nil {
		s.Flipped = top <= s.area.Base
		for _, p := range s.area.Placements {
			s.raiseFloor(p.End())
		}
	}
	// By default this is the end of the statics, which may be in another memory.
	if end, ok := img.Symbol("_stack_end"); ok && top-end.Addr < 4*apart && end.Addr != top {
		s.raiseFloor(end.Addr)
	}
	if section := img.SectionAt(top - 1); section != nil && !s.Bounded {
		s.raiseFloor(section.Addr)
	}
	if onChip && !s.Bounded {
		s.raiseFloor(memory.Base)
	}
	return s
}

// raiseFloor notes that the stack must stay above addr, if it starts there.
func (s *Stack) raiseFloor(addr uint64) {
	if addr <= s.Top {
		s.Floor, s.Bounded = max(s.Floor, addr), true
	}
}
