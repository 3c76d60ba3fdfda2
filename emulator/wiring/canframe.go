package wiring

import (
	"fmt"
	"math/bits"
	"slices"
)

// A CANFrame is a message on a CAN bus (ISO 11898-1).
type CANFrame struct {
	ID       uint32 // of 11 bits, or of 29 if it is Extended
	Extended bool

	// A Remote frame asks for Length bytes, and has none.
	Remote bool

	// An FD frame has up to 64 bytes, which go at the data bit rate if it has FastData (the bit BRS).
	FD, FastData bool

	Length uint8
	Data   [64]byte
}

// canLengths holds the bytes that each data length code stands for in an FD frame.
var canLengths = [...]uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64}

const classicLength = 8

// Bytes returns the data that the frame carries.
func (f *CANFrame) Bytes() []byte {
	if f.Remote {
		return nil
	}
	return f.Data[:f.Length]
}

// DLC returns the data length code, and whether there is one that stands for the frame's length.
func (f *CANFrame) DLC() (code uint32, ok bool) {
	i, found := slices.BinarySearch(canLengths[:], f.Length)
	return uint32(i), found && (f.FD || f.Length <= classicLength)
}

// SetDLC sets the length from a data length code. In a classic frame, all codes above 8 stand for 8 bytes.
func (f *CANFrame) SetDLC(code uint32) {
	if f.Length = canLengths[code%16]; !f.FD {
		f.Length = min(f.Length, classicLength)
	}
}

// String writes the frame as can-utils do: 123#DEAD, 1F334455#R2, or 123##1DEAD for an FD frame with FastData.
func (f CANFrame) String() string {
	id := fmt.Sprintf("%03X", f.ID)
	if f.Extended {
		id = fmt.Sprintf("%08X", f.ID)
	}
	switch {
	case f.FD:
		return fmt.Sprintf("%s##%d%X", id, bit(f.FastData), f.Bytes())
	case f.Remote && f.Length > 0:
		return fmt.Sprintf("%s#R%d", id, f.Length)
	case f.Remote:
		return id + "#R"
	}
	return fmt.Sprintf("%s#%X", id, f.Bytes())
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

// arbitrationField returns the bits that follow the start of the frame, in the low end of a word, and how many there are.
func (f *CANFrame) arbitrationField() (field uint32, width int) {
	const extensionBits, srrAndIDE = 18, 3
	if f.Extended {
		return (f.ID>>extensionBits<<2|srrAndIDE)<<(extensionBits+1) | f.ID%(1<<extensionBits)<<1 | bit(f.Remote), 32
	}
	return f.ID<<2 | bit(f.Remote)<<1, 13
}

// Beats reports whether the frame wins the arbitration against another.
func (f *CANFrame) Beats(other *CANFrame) bool {
	own, ownWidth := f.arbitrationField()
	theirs, theirWidth := other.arbitrationField()
	return bits.RotateLeft32(own, -ownWidth) < bits.RotateLeft32(theirs, -theirWidth)
}

// Bits returns how many bits the frame has on the wire at the nominal bit rate and at the data bit rate,
// with its stuff bits and the space that follows it.
func (f *CANFrame) Bits() (nominal, fast uint64) {
	const (
		trailer                   = 13 // the CRC's delimiter, the acknowledgement, the end of the frame and the intermission
		shortFDCheck, longFDCheck = 27, 32
		fdFormat                  = 4 // FDF, res and BRS
	)
	var wire canWire
	code, _ := f.DLC()
	wire.send(0, 1)
	wire.send(f.arbitrationField())
	if f.FD {
		wire.send(fdFormat|bit(f.FastData), 3)
		nominal = wire.count
		wire.send(code, 1+4) // after ESI
	} else {
		wire.send(code, 1+int(bit(f.Extended))+4) // after the reserved bits
	}
	for _, b := range f.Bytes() {
		wire.send(uint32(b), 8)
	}
	switch {
	case !f.FD:
		wire.send(wire.crc, 15)
	case f.Length <= 16: // the check of an FD frame has its stuff bits in fixed places
		wire.count += shortFDCheck
	default:
		wire.count += longFDCheck
	}
	if f.FastData {
		return nominal + trailer, wire.count - nominal
	}
	return wire.count + trailer, 0
}

// A canWire counts bits, with the opposite one that is stuffed in after five equal ones, and works out their CRC-15.
type canWire struct {
	count     uint64
	last, run uint32
	crc       uint32
}

func (w *canWire) send(value uint32, width int) {
	const polynomial, longestRun = 0x4599, 5
	for i := width - 1; i >= 0; i-- {
		b := value >> i & 1
		w.crc = (w.crc<<1 ^ (w.crc>>14^b)*polynomial) & 0x7FFF
		if b != w.last {
			w.last, w.run = b, 0
		}
		w.count++
		if w.run++; w.run == longestRun {
			w.count, w.last, w.run = w.count+1, b^1, 1
		}
	}
}
