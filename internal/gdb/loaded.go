package gdb

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/embsim/embsim/firmware"
)

// Holds reports whether image has the bytes that were written, wherever it has any.
func Holds(image *firmware.Image, writes []Write) bool {
	overlaps := len(writes) == 0
	for _, w := range writes {
		for _, segment := range image.Segments {
			addr := uint64(w.Addr)
			start := max(addr, segment.LoadAddr)
			end := min(addr+uint64(len(w.Data)), segment.LoadAddr+uint64(len(segment.Data)))
			if start >= end {
				continue
			}
			if !bytes.Equal(w.Data[start-addr:end-addr], segment.Data[start-segment.LoadAddr:end-segment.LoadAddr]) {
				return false
			}
			overlaps = true
		}
	}
	return overlaps
}

// ImageOf returns a stripped program with a segment for each run of writes.
func ImageOf(writes []Write) (*firmware.Image, error) {
	var segments []elf.Prog32
	var contents []byte
	for i, w := range writes {
		if i == 0 || writes[i-1].Addr+uint32(len(writes[i-1].Data)) != w.Addr {
			segments = append(segments, elf.Prog32{
				Type:  uint32(elf.PT_LOAD),
				Flags: uint32(elf.PF_R | elf.PF_X),
				Off:   uint32(len(contents)),
				Vaddr: w.Addr,
				Paddr: w.Addr,
			})
		}
		last := &segments[len(segments)-1]
		last.Filesz += uint32(len(w.Data))
		last.Memsz = last.Filesz
		contents = append(contents, w.Data...)
	}
	headerSize := binary.Size(elf.Header32{})
	for i := range segments {
		segments[i].Off += uint32(headerSize + binary.Size(segments))
	}
	header := elf.Header32{
		Type:      uint16(elf.ET_EXEC),
		Machine:   uint16(elf.EM_ARM),
		Version:   uint32(elf.EV_CURRENT),
		Ehsize:    uint16(headerSize),
		Phoff:     uint32(headerSize),
		Phentsize: uint16(binary.Size(elf.Prog32{})),
		Phnum:     uint16(len(segments)),
	}
	copy(header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS32), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)))
	head, _ := binary.Append(nil, binary.LittleEndian, header) // these fail only for a type of no fixed size
	head, _ = binary.Append(head, binary.LittleEndian, segments)
	return firmware.Parse("loaded.elf", slices.Concat(head, contents))
}
