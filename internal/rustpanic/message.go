package rustpanic

import (
	"encoding/binary"
	"strings"
)

// A Message is a core::fmt::Arguments: text, with values between.
type Message []Part

// A Part is literal text, or else a value that only the firmware can format.
type Part struct {
	Text  string
	Value *Value
}

// A Value is one placeholder's argument and options.
type Value struct {
	Addr, Format uint32 // the value and its Display::fmt or Debug::fmt

	Flags            uint32
	Width, Precision uint16
}

// unknownValue stands for a value that could not be formatted.
const unknownValue = "{?}"

// Render returns the message, with each value as format gives it.
func (m Message) Render(format func(Value) (string, bool)) string {
	var b strings.Builder
	for _, part := range m {
		text, ok := part.Text, true
		if part.Value != nil {
			text, ok = format(*part.Value)
		}
		if !ok {
			text = unknownValue
		}
		b.WriteString(text)
	}
	return b.String()
}

const maxParts = 256

// arguments reads a core::fmt::Arguments in memory.
func (r reader) arguments(addr uint32) Message {
	var fields [2]uint32
	if !r.words(addr, fields[:]) {
		return nil
	}
	if m := r.pieces(addr); m != nil {
		return m
	}
	return r.template(fields[0], fields[1])
}

// pieces reads the form of older compilers, which starts with a slice of the
// strings between the values. The values are left unknown, because their
// formatters take a structure that changed from release to release.
func (r reader) pieces(addr uint32) Message {
	var fields [4]uint32 // the pieces and the values, each a pointer and a count
	if !r.words(addr, fields[:]) || fields[1]-1 >= maxParts {
		return nil
	}
	pieces := make([]uint32, 2*fields[1])
	if !r.words(fields[0], pieces) {
		return nil
	}
	var m Message
	for i := range fields[1] {
		text, ok := r.text(pieces[2*i], pieces[2*i+1])
		if !ok {
			return nil
		}
		if i+1 < fields[1] || i < fields[3] {
			text += unknownValue
		}
		m = append(m, Part{Text: text})
	}
	return m
}

// The encoding of a template, from the comment on Arguments in Rust 1.95's
// library/core/src/fmt/mod.rs. A byte below longText is the length of a text.
const (
	templateEnd = 0x00
	longText    = 0x80
	placeholder = 0xC0

	hasFlags          = 1 << 0
	hasWidth          = 1 << 1
	hasPrecision      = 1 << 2
	hasIndex          = 1 << 3
	indirectWidth     = 1 << 4
	indirectPrecision = 1 << 5

	defaultFlags = ' ' | 3<<29 // filled with spaces, and no alignment
)

// template reads the two words of an Arguments: a string and its tagged length,
// or a template and its values.
func (r reader) template(addr, values uint32) Message {
	if values&1 != 0 {
		if text, ok := r.text(addr, values>>1); ok {
			return Message{{Text: text}}
		}
		return nil
	}
	t := templateReader{reader: r, addr: addr, values: values}
	var m Message
	for !t.failed && len(m) < maxParts {
		switch first := t.number(1); {
		case first == templateEnd && !t.failed:
			return m
		case first < longText:
			m = append(m, t.literal(first))
		case first == longText:
			m = append(m, t.literal(t.number(2)))
		case first >= placeholder:
			m = append(m, t.placeholder(first))
		default:
			return nil
		}
	}
	return nil
}

// A templateReader keeps its first failure.
type templateReader struct {
	reader

	addr, values, next uint32
	failed             bool
}

func (t *templateReader) number(size uint32) uint32 {
	var raw [4]byte
	t.failed = t.failed || t.memory.ReadMemory(t.addr, raw[:size]) != nil
	t.addr += size
	return binary.LittleEndian.Uint32(raw[:])
}

func (t *templateReader) literal(size uint32) Part {
	text, ok := t.text(t.addr, size)
	t.addr, t.failed = t.addr+size, t.failed || !ok
	return Part{Text: text}
}

func (t *templateReader) placeholder(has uint32) Part {
	field := func(bit, size, absent uint32) uint32 {
		if has&bit == 0 {
			return absent
		}
		return t.number(size)
	}
	flags, width, precision := field(hasFlags, 4, defaultFlags), field(hasWidth, 2, 0), field(hasPrecision, 2, 0)
	index := field(hasIndex, 2, t.next)
	t.next = index + 1
	// An argument that is a count has a null pointer and then the number.
	if has&indirectWidth != 0 {
		width = t.argument(width)[1]
	}
	if has&indirectPrecision != 0 {
		precision = t.argument(precision)[1]
	}
	argument := t.argument(index)
	return Part{Value: &Value{Addr: argument[0], Format: argument[1], Flags: flags, Width: uint16(width), Precision: uint16(precision)}}
}

func (t *templateReader) argument(index uint32) (fields [2]uint32) {
	t.failed = t.failed || !t.words(t.values+8*index, fields[:])
	return fields
}

// FormatterSize is the length of what [Value.Formatter] returns.
const FormatterSize = 40

// Formatter returns the bytes of a core::fmt::Formatter, to be placed at addr,
// that has v's options and writes by calling the two given functions.
func (v Value) Formatter(addr, writeStr, writeChar uint32) []byte {
	const vtableOffset = 16
	raw, _ := binary.Append(nil, binary.LittleEndian, []uint32{
		addr, addr + vtableOffset, v.Flags, uint32(v.Precision)<<16 | uint32(v.Width),
		// Drop, size and alignment, then the methods. A Formatter never calls write_fmt.
		0, 0, 1, writeStr, writeChar, 0,
	})
	return raw
}
