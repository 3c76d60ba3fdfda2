package diagnose

import (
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
	stack := memmap.StackAt(image, uint64(top), board.Regions())
	if stack == nil {
		return Room{}
	}
	return Room{Bottom: uint32(stack.Floor), Top: top, AboveStatics: stack.AboveStatics}
}
