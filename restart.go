package embsim

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/gdb"
)

// A RestartError ends a run whose debugger has loaded firmware or asked to start
// anew. Its client waits for the next run with the same [Debugger], which should
// be of Image on Chip. All that embsim knows of the firmware is then read afresh.
type RestartError struct {
	Image *firmware.Image
	Chip  string // as in Config
}

func (*RestartError) Error() string { return "GDB restarted the firmware" }

// restart finds the ELF of what has been loaded, which the protocol does not name.
func (s *Simulation) restart(loaded []gdb.Write) error {
	if loaded != nil && s.machine.Instructions() == 0 && holds(s.image, loaded) {
		return nil
	}
	d := s.config.Debugger
	d.path = cmp.Or(d.path, s.image.Name)
	if rebuilt, err := Load(d.path); err == nil && holds(rebuilt, loaded) && (loaded != nil || s.image.Name == d.path) {
		return &RestartError{rebuilt, s.config.Chip}
	}
	if holds(s.image, loaded) {
		return &RestartError{s.image, s.config.Chip}
	}
	image, err := firmware.Parse("loaded.elf", strippedELF(loaded))
	if err != nil {
		return err
	}
	s.streams.warnOnce()("what GDB loaded is not " + d.path + ", so it runs as a stripped ELF would, with no RTT, defmt or task names")
	return &RestartError{image, s.machine.Board().Name}
}

// holds reports whether image has the bytes that were written, wherever it has any.
func holds(image *firmware.Image, writes []gdb.Write) bool {
	overlaps := len(writes) == 0
	for _, w := range writes {
		for _, segment := range image.Segments {
			addr := uint64(w.Addr)
			start, end := max(addr, segment.LoadAddr), min(addr+uint64(len(w.Data)), segment.LoadAddr+uint64(len(segment.Data)))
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

// strippedELF returns a program with a segment for each run of writes.
func strippedELF(writes []gdb.Write) []byte {
	var segments []elf.Prog32
	var contents []byte
	for i, w := range writes {
		if i == 0 || writes[i-1].Addr+uint32(len(writes[i-1].Data)) != w.Addr {
			segments = append(segments, elf.Prog32{
				Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Off: uint32(len(contents)), Vaddr: w.Addr, Paddr: w.Addr,
			})
		}
		last := &segments[len(segments)-1]
		last.Filesz += uint32(len(w.Data))
		last.Memsz, contents = last.Filesz, append(contents, w.Data...)
	}
	headerSize := binary.Size(elf.Header32{})
	for i := range segments {
		segments[i].Off += uint32(headerSize + binary.Size(segments))
	}
	header := elf.Header32{
		Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_ARM), Version: uint32(elf.EV_CURRENT), Ehsize: uint16(headerSize),
		Phoff: uint32(headerSize), Phentsize: uint16(binary.Size(elf.Prog32{})), Phnum: uint16(len(segments)),
	}
	copy(header.Ident[:], append([]byte(elf.ELFMAG), byte(elf.ELFCLASS32), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)))
	head, _ := binary.Append(nil, binary.LittleEndian, header) // these fail only for a type of no fixed size
	head, _ = binary.Append(head, binary.LittleEndian, segments)
	return slices.Concat(head, contents)
}
