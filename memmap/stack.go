package memmap

import (
	"debug/elf"
	"slices"
	"strings"

	"github.com/embsim/embsim/firmware"
)

// stackReach is how far above the statics a stack is taken to share their
// memory, if no chip says.
const stackReach = 4 * apart

// A Stack is the room in which the main stack grows, from Top down to Floor.
type Stack struct {
	Top     uint64
	Floor   uint64
	Bounded bool // Floor is exact; if not, the room is at most this

	// AboveStatics reports that an overflow runs into statics, with no fault.
	AboveStatics bool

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

// StackAt returns the room of a stack that starts at top, by the rules that
// [Of] applies to the initial one. It returns nil if the chip has no RAM there.
func StackAt(img *firmware.Image, top uint64, chip []Region) *Stack {
	if memory, ok := extent(chip, top-1); !ok || memory.Kind != RAM {
		return nil
	}
	return findStack(img, top, cluster(placementsBeside(img, top)), chip)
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

// reservesStack reports whether a section is only there to hold the stack at
// top, as riscv-rt's .stack is. Some scripts call that room the heap.
func reservesStack(s *firmware.Section, top uint64) bool {
	return s.Contains(top-1) && (isNamed(s.Name, "stack") || isNamed(s.Name, "heap"))
}

// onlyChecksRoom reports whether a section is there to make the link fail if too
// little is left for the stack, as .stack_dummy and ._user_heap_stack are. An
// RTOS's section of stacks has variables in it.
func onlyChecksRoom(img *firmware.Image, s *firmware.Section) bool {
	_, hasVariable := img.SymbolAt(s.Addr)
	return isNamed(s.Name, "stack") && !hasVariable
}

func isNamed(name, word string) bool { return strings.Contains(strings.ToLower(name), word) }

// placementsBeside leaves out the room of the stack at top, which is not in use.
func placementsBeside(img *firmware.Image, top uint64) []Placement {
	return slices.DeleteFunc(placements(img), func(p Placement) bool { return reservesStack(p.Section, top) })
}

func findStack(img *firmware.Image, top uint64, areas []Area, chip []Region) *Stack {
	if s := staticStack(img, top); s != nil {
		return s
	}
	s := &Stack{Top: top}
	memory, onChip := extent(chip, top-1)
	for i := range areas {
		a := &areas[i]
		near := top+apart > a.Base && top < a.End()+stackReach
		if a.Kind == RAM && (near && !onChip || memory.Contains(a.Base)) {
			s.area = a
		}
		for _, p := range a.Placements {
			// Where the stack or the section lies in a mirror, they meet all the same.
			addr := original(chip, p.Addr) + memory.MirrorOffset
			shares := s.area == a || memory.Contains(addr)
			if shares && !onlyChecksRoom(img, p.Section) && s.raiseFloor(addr+p.Section.Size) {
				s.AboveStatics = true
			}
		}
	}
	s.Flipped = s.area != nil && top <= s.area.Base

	// By default this is the end of the statics, which may be in another memory.
	if end, ok := img.Symbol("_stack_end"); ok && top-end.Addr < stackReach && end.Addr != top {
		s.raiseFloor(end.Addr)
	}
	if onChip {
		s.raiseFloor(memory.Base)
	}
	if section := img.SectionAt(top - 1); section != nil && !s.Bounded {
		s.raiseFloor(section.Addr)
	}
	return s
}

// staticStack returns nil unless the stack at top is itself one of the statics.
func staticStack(img *firmware.Image, top uint64) *Stack {
	section := img.SectionAt(top - 1)
	if section == nil || reservesStack(section, top) {
		return nil
	}
	array, isArray := img.SymbolAt(top - 1)
	// Rust's runtimes start the stack at the end of RAM, which statics may just reach.
	start, ok := img.Symbol("_stack_start")
	if ok && start.Addr == top && !section.Contains(top) && !isNamed(array.Name, "stack") {
		return nil
	}
	if isArray {
		return &Stack{Top: top, Floor: array.Addr, Bounded: true, AboveStatics: true}
	}
	// An assembler's .space has no size, so it may reach to the variable below.
	s := &Stack{Top: top, Floor: section.Addr, AboveStatics: true}
	symbols, _ := img.Symbols() // without them, the section's start will do
	for _, symbol := range symbols {
		if end := symbol.Addr + symbol.Size; symbol.Section == section && symbol.Size > 0 && end < top {
			s.Floor = max(s.Floor, end)
		}
	}
	return s
}

// raiseFloor notes that the stack must stay above addr, and reports false if it
// starts below there.
func (s *Stack) raiseFloor(addr uint64) bool {
	if addr > s.Top {
		return false
	}
	s.Floor, s.Bounded = max(s.Floor, addr), true
	return true
}
