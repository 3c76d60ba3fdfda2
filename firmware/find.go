package firmware

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

// matches reports whether heading i's path ends with the given names, when
// generic arguments are left out.
func (o outline) matches(i int, names []string) bool {
	for _, want := range slices.Backward(names) {
		if i < 0 {
			return false
		}
		if rest, ok := strings.CutPrefix(o[i].name, want); !ok || rest != "" && rest[0] != '<' {
			return false
		}
		i = o[i].parent
	}
	return true
}

// An entryReader decodes the entry at offset, which is declared in scope.
type entryReader[T any] func(d *debugInfo, offset dwarf.Offset, scope string) (T, error)

// find yields what read makes of each entry that has a wanted tag and whose
// path ends with suffix. It reads no unit after the one in which the caller stops.
func find[T any](img *Image, suffix string, wanted func(dwarf.Tag) bool, read entryReader[T]) iter.Seq2[T, error] {
	names := strings.Split(suffix, "::")
	return func(yield func(T, error) bool) {
		var mentioned func(*unit) bool
		units, err := withDebug(img, func(d *debugInfo) ([]*unit, error) {
			mentioned = d.mentions(names[len(names)-1])
			return d.units, nil
		})
		for ; err == nil && len(units) > 0; units = units[1:] {
			if !mentioned(units[0]) {
				continue
			}
			var o outline
			o, err = withDebug(img, func(*debugInfo) (outline, error) { return units[0].outline() })
			for i := 0; err == nil && i < len(o); i++ {
				if !wanted(o[i].tag) || !o.matches(i, names) {
					continue
				}
				var item T
				item, err = withDebug(img, func(d *debugInfo) (T, error) { return read(d, o[i].offset, o.path(o[i].parent)) })
				if err == nil && !yield(item, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// mentions returns a test for the units that may have an entry called name or
// name<...>. Such a unit holds the name, or its offset in .debug_str, and to
// look for those bytes costs a small part of what decoding the unit does.
func (d *debugInfo) mentions(name string) func(*unit) bool {
	const few = 4 // for more offsets than this, one pass over the unit beats a search for each
	needle := []byte(name)
	var encoded [][]byte
	offsets := make([]byte, len(d.str)/8+1) // a set of bits
	// A name may start anywhere, since linkers merge the tails of strings.
	for at := 0; at < len(d.str); at++ {
		i := bytes.Index(d.str[at:], needle)
		if i < 0 {
			break
		}
		at += i
		if end := at + len(name); end < len(d.str) && (d.str[end] == 0 || d.str[end] == '<') {
			offsets[at/8] |= 1 << (at % 8)
			if len(encoded) <= few {
				encoded = append(encoded, binary.LittleEndian.AppendUint32(nil, uint32(at)))
			}
		}
	}
	return func(u *unit) bool {
		// Version 5 refers to strings through a table.
		if u.version >= 5 || d.img.ByteOrder != binary.LittleEndian {
			return true
		}
		if len(encoded) <= few {
			holds := func(b []byte) bool { return bytes.Contains(u.bytes, b) }
			return slices.ContainsFunc(encoded, holds) || holds(needle)
		}
		var word uint32
		for _, b := range u.bytes {
			word = word>>8 | uint32(b)<<24
			if i := int(word / 8); i < len(offsets) && offsets[i]&(1<<(word%8)) != 0 {
				return true
			}
		}
		return bytes.Contains(u.bytes, needle)
	}
}
