package diagnose

import (
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/memmap"
)

// A Room is the memory that a stack may grow down through.
type Room struct {
	Bottom, Top  uint32
	AboveStatics bool // false if RAM itself ends at Bottom, as under flip-link
}

// Size returns the room in bytes.
func (r Room) Size() uint32 { return r.Top - r.Bottom }

func (r Room) holds(sp uint32) bool { return r.Bottom <= sp && sp <= r.Top }

// RoomBelow returns the room of a stack that starts at top, or the zero Room if
// the board has no RAM there.
func RoomBelow(top uint32, image *firmware.Image, board *emulator.Board) Room {
	bottom, mirrorOffset, ok := ramBelow(uint64(top), board)
	if !ok {
		return Room{}
	}
	room := Room{Bottom: uint32(bottom), Top: top}
	for i := range image.Sections {
		s := &image.Sections[i]
		if !holdsStatics(s) {
			continue
		}
		for _, offset := range []uint64{0, mirrorOffset} {
			if end := staticsEnd(image, s, uint64(top)-offset) + offset; s.Addr+offset < uint64(top) && end > uint64(room.Bottom) {
				room.Bottom, room.AboveStatics = uint32(end), true
			}
		}
	}
	return room
}

// ramBelow returns where the RAM that ends at or above top begins, and how far
// that is from the memory that it mirrors.
func ramBelow(top uint64, board *emulator.Board) (bottom, mirrorOffset uint64, ok bool) {
	for _, m := range board.Memories {
		if m.Kind != memmap.RAM {
			continue
		}
		if m.Contains(top - 1) {
			if lower, offset, ok := ramBelow(m.Base, board); ok && offset == 0 { // banks that adjoin
				return lower, 0, true
			}
			return m.Base, 0, true
		}
		for _, mirror := range m.Mirrors {
			if offset := uint64(mirror) - m.Base; m.Contains(top - 1 - offset) {
				return uint64(mirror), offset, true
			}
		}
	}
	return 0, 0, false
}

// holdsStatics leaves out the sections with which linker scripts only reserve
// room, such as .stack_dummy and ._user_heap_stack.
func holdsStatics(s *firmware.Section) bool {
	name := strings.ToLower(s.Name)
	return s.Allocated() && s.Size > 0 && !strings.Contains(name, "stack") && !strings.Contains(name, "heap")
}

// staticsEnd returns where the statics of s end for a stack that starts at top.
// A stack inside the section is itself a static, and those below it count.
func staticsEnd(image *firmware.Image, s *firmware.Section, top uint64) uint64 {
	if !s.Contains(top - 1) {
		return s.Addr + s.Size
	}
	end := s.Addr
	symbols, _ := image.Symbols()
	for _, symbol := range symbols {
		if symbol.Section == s && symbol.Size > 0 && symbol.Addr+symbol.Size < top {
			end = max(end, symbol.Addr+symbol.Size)
		}
	}
	return end
}
