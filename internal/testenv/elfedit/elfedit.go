// Package elfedit makes variants of the example ELFs, for tests that need a
// file which no compiler writes. It handles 32-bit little-endian files only,
// and knows nothing of what their sections hold.
package elfedit

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"testing"
)

// Decompress returns the file at path with its debug sections decompressed, so
// that a change to one byte reaches the DWARF reader.
func Decompress(tb testing.TB, path string) []byte {
	tb.Helper()
	return Replace(tb, path, nil)
}

// Replace is [Decompress] that also gives some sections new contents.
func Replace(tb testing.TB, path string, contents map[string][]byte) []byte {
	tb.Helper()
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	data, err := os.ReadFile(path)
	check(err)
	f, err := elf.NewFile(bytes.NewReader(data))
	check(err)
	var header elf.Header32
	_, err = binary.Decode(data, binary.LittleEndian, &header)
	check(err)
	sections := make([]elf.Section32, header.Shnum)
	_, err = binary.Decode(data[header.Shoff:], binary.LittleEndian, sections)
	check(err)

	for i, s := range f.Sections {
		replacement, replaced := contents[s.Name]
		if !replaced && s.Flags&elf.SHF_COMPRESSED == 0 {
			continue
		}
		if !replaced {
			replacement, err = s.Data()
			check(err)
		}
		sections[i].Flags &^= uint32(elf.SHF_COMPRESSED)
		sections[i].Off = uint32(len(data))
		sections[i].Size = uint32(len(replacement))
		data = append(data, replacement...)
	}
	_, err = binary.Encode(data[header.Shoff:], binary.LittleEndian, sections)
	check(err)
	return data
}
