package firmware

import "encoding/binary"

// A cursor reads DWARF's primitive encodings. Past the end of its data it
// fails for good and yields zeros, so a parser checks once, when it is done.
type cursor struct {
	data   []byte
	order  binary.ByteOrder
	failed bool
}

func (img *Image) cursor(data []byte) *cursor { return &cursor{data: data, order: img.ByteOrder} }

func (c *cursor) more() bool { return len(c.data) > 0 }

func (c *cursor) fail() { c.data, c.failed = nil, true }

func (c *cursor) bytes(n uint64) []byte {
	b, ok := subslice(c.data, 0, n)
	if !ok {
		c.fail()
		return nil
	}
	c.data = c.data[n:]
	return b
}

// uint reads an integer of 1, 2, 4 or 8 bytes.
func (c *cursor) uint(size int) uint64 {
	switch b := c.bytes(uint64(size)); len(b) {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(c.order.Uint16(b))
	case 4:
		return uint64(c.order.Uint32(b))
	case 8:
		return c.order.Uint64(b)
	}
	c.fail()
	return 0
}

// leb reads a LEB128 number and its width in bits (DWARF 5, 7.6).
func (c *cursor) leb() (value uint64, bits int) {
	value, n := binary.Uvarint(c.data)
	if n <= 0 {
		c.fail()
		return 0, 64
	}
	c.data = c.data[n:]
	return value, min(7*n, 64)
}

func (c *cursor) uleb() uint64 {
	value, _ := c.leb()
	return value
}

func (c *cursor) sleb() int64 {
	value, bits := c.leb()
	return int64(value<<(64-bits)) >> (64 - bits)
}

// lengthPrefixed reads an initial length (DWARF 5, 7.4). It returns the bytes
// that the length covers, and the size of section offsets within them.
func (c *cursor) lengthPrefixed() (body *cursor, offsetSize int) {
	const escape64 = 0xffffffff
	length, offsetSize := c.uint(4), 4
	if length == escape64 {
		length, offsetSize = c.uint(8), 8
	}
	return &cursor{data: c.bytes(length), order: c.order}, offsetSize
}
