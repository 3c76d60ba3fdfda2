package device

import (
	"math/bits"
	"strconv"

	"github.com/embsim/embsim/emulator/clock"
)

// A Register is one row of a peripheral's table: a 32-bit word at an offset of its block.
type Register struct {
	// Name is the manual's, such as CR1. Warnings and debuggers show it.
	Name   string
	Offset uint32
	Reset  uint32

	// Fields says what firmware can do to each bit. A bit in no field is reserved: a
	// write leaves it as it is. So a register with no fields is read-only.
	Fields []Field

	// Value is where the peripheral keeps the register, in the struct that holds its
	// state. If it is nil the register keeps nothing, and reads as Reset.
	Value *uint32

	// Peek, if set, works out what the register holds, such as a count or the state of a
	// FIFO. Firmware and debuggers see that in place of Value. It must have no side effect.
	Peek func() uint32

	// OnRead is for a register that reading changes, as it does a FIFO's. If set, it
	// gives what firmware reads. A debugger never calls it, and shows Peek if there is one.
	OnRead func() uint32

	// OnWrite, if set, is called once a write has been applied to Value, with what Value
	// was before and with the word that firmware wrote.
	OnWrite func(old, written uint32)

	// Locked, if set, returns the bits that a write cannot change at present.
	Locked func() uint32

	// Steady says whether the register changes only through a write or a scheduled event,
	// and whether reading it again changes nothing. Firmware that polls a steady register
	// skips ahead to the next event, or is found to be stuck if there is none. A counter
	// or a FIFO must therefore set this, to [Never] or to a function of its state. If it
	// is nil, the register is always steady.
	Steady func() bool

	// Ramp, if set, returns the course of the counter that the register shows, and false while that stands still.
	// It lets the machine skip the laps of a loop that waits for the counter to reach a value.
	Ramp func() (clock.Ramp, bool)

	element int // in an array of registers, its index plus one
}

// Never is the Steady of a register that may read differently each time.
func Never() bool { return false }

// Array returns count registers that lie stride bytes apart, such as CC[0] to CC[3].
// row returns each one by its index, with the name of the array and the offset of its first element.
func Array(count int, stride uint32, row func(index int) Register) []Register {
	rows := make([]Register, max(count, 0))
	for i := range rows {
		rows[i] = row(i)
		rows[i].Offset += uint32(i) * stride
		rows[i].element = i + 1
	}
	return rows
}

// String returns the register's name, with its index if it is part of an [Array].
func (r *Register) String() string {
	if r.element == 0 {
		return r.Name
	}
	return r.Name + "[" + strconv.Itoa(r.element-1) + "]"
}

// A Field is some named bits of a register. The functions below make one of each kind.
type Field struct {
	Name   string
	Bits   uint32 // a mask, in the field's place
	Access Access

	// Feature is what a field that is not modelled would turn on, in words for a warning.
	// If it is empty, the warning speaks of "this part of" the peripheral.
	Feature string
}

// An Access says what reads and writes do to a field.
type Access uint8

// The kinds of access, each described at the function that makes such a field.
const (
	AccessPlain Access = iota
	AccessReadOnly
	AccessWriteOnly
	AccessOneClears
	AccessZeroClears
	AccessOneSets
	AccessNotModelled

	accessKinds
)

// Word is the mask of a field that fills its register.
const Word = ^uint32(0)

// Plain returns a field that holds what is written to it.
func Plain(name string, bits uint32) Field { return Field{Name: name, Bits: bits} }

// ReadOnly returns a field that only the peripheral changes.
func ReadOnly(name string, bits uint32) Field {
	return Field{Name: name, Bits: bits, Access: AccessReadOnly}
}

// WriteOnly returns a field that is a command. It keeps nothing, so it reads as its
// reset value, and the register's OnWrite acts on it.
func WriteOnly(name string, bits uint32) Field {
	return Field{Name: name, Bits: bits, Access: AccessWriteOnly}
}

// OneClears returns flags that firmware clears by writing 1 to them. A 0 leaves them.
func OneClears(name string, bits uint32) Field {
	return Field{Name: name, Bits: bits, Access: AccessOneClears}
}

// ZeroClears returns flags that firmware clears by writing 0 to them. A 1 leaves them.
func ZeroClears(name string, bits uint32) Field {
	return Field{Name: name, Bits: bits, Access: AccessZeroClears}
}

// OneSets returns bits that firmware sets by writing 1 to them. A 0 leaves them.
func OneSets(name string, bits uint32) Field {
	return Field{Name: name, Bits: bits, Access: AccessOneSets}
}

// NotModelled returns a field that holds what is written to it and has no effect. A write
// of anything but its reset value is reported as a use of the peripheral's feature.
func NotModelled(name string, bits uint32, feature string) Field {
	return Field{Name: name, Bits: bits, Access: AccessNotModelled, Feature: feature}
}

// masks holds a register's bits by their kind of access.
type masks [accessKinds]uint32

func (r *Register) masks() (m masks) {
	for _, f := range r.Fields {
		m[f.Access] |= f.Bits
	}
	return m
}

// apply returns what a register holds after a write.
func (m *masks) apply(old, written uint32) uint32 {
	held := m[AccessPlain] | m[AccessNotModelled]
	cleared := written&m[AccessOneClears] | ^written&m[AccessZeroClears]
	return old&^held&^cleared | written&(held|m[AccessOneSets])
}

// writable returns the bits that a write means something to.
func (m *masks) writable() (bits uint32) {
	for access, mask := range m {
		bits |= Bits(Access(access) != AccessReadOnly, mask)
	}
	return bits
}

// writeOnly reports whether the register has fields, and all of them are commands.
func (m *masks) writeOnly() bool {
	return m[AccessWriteOnly] != 0 && *m == masks{AccessWriteOnly: m[AccessWriteOnly]}
}

// unchanging returns the word that, when written, leaves a register as it is.
func (m *masks) unchanging(value uint32) uint32 {
	return value&^(m[AccessOneClears]|m[AccessWriteOnly]) | m[AccessZeroClears]
}

// Bits returns bits if set is true, and otherwise 0.
func Bits(set bool, bits uint32) uint32 {
	if set {
		return bits
	}
	return 0
}

// Extract returns the field of a register that a mask of adjacent bits selects, as a number.
func Extract(register, mask uint32) uint32 { return register & mask >> bits.TrailingZeros32(mask) }
