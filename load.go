package embsim

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/identify"
)

// ownVectors returns the address of the vector table of an ELF that has nothing
// where the chip boots from. Such firmware is linked for RAM, where probe-rs
// starts it by setting VTOR, or to follow a bootloader, which does the same.
func ownVectors(image *firmware.Image, chip emulator.Board) (addr uint32, ok bool) {
	section := identify.VectorSection(image)
	if section == nil || section.Addr != section.LoadAddr {
		return 0, false
	}
	boot := []uint64{uint64(chip.Vectors)}
	for _, m := range chip.Memories {
		if m.Base == boot[0] || slices.Contains(m.Mirrors, chip.Vectors) {
			boot = append(boot, m.Base)
			for _, mirror := range m.Mirrors {
				boot = append(boot, uint64(mirror))
			}
		}
	}
	return uint32(section.Addr), !slices.ContainsFunc(image.Segments, func(s firmware.Segment) bool {
		return slices.ContainsFunc(boot, func(at uint64) bool { return at-s.LoadAddr < uint64(len(s.Data)) })
	})
}

// load writes the segments to their physical addresses, as a programmer does.
func (s *Simulation) load() error {
	for _, segment := range s.image.Segments {
		if err := s.loadSegment(segment); err != nil {
			if target, named := identify.Target(s.image); named && s.config.Chip != "" {
				err = fmt.Errorf("%w; the ELF is built for %s", err, target.Name())
			}
			return fmt.Errorf("%s: %w", s.image.Name, err)
		}
	}
	chip := s.machine.Board()
	if entry, _ := s.machine.Read32(chip.Vectors + 4*uint32(cpu.Reset)); entry == 0 || entry == math.MaxUint32 {
		return fmt.Errorf("%s: no vector table at %#08x, where %s boots from; check the linker script (for Rust, -Tlink.x) and --chip",
			s.image.Name, chip.Vectors, chip.Name)
	}
	return nil
}

func (s *Simulation) loadSegment(segment firmware.Segment) error {
	if err := s.checkRange(segment.LoadAddr, uint64(len(segment.Data))); err != nil {
		return err
	}
	if err := s.checkRange(segment.Addr, segment.Size); err != nil {
		return err
	}
	return s.machine.WriteMemory(uint32(segment.LoadAddr), segment.Data)
}

// checkRange fails unless all of a range lies in RAM or flash.
func (s *Simulation) checkRange(start, size uint64) error {
	for addr := start; addr < start+size; {
		available := uint64(len(s.machine.View(uint32(addr))))
		if available == 0 || addr > math.MaxUint32 {
			return s.outsideMemory(start, size)
		}
		addr += available
	}
	return nil
}

func (s *Simulation) outsideMemory(start, size uint64) error {
	chip := s.machine.Board()
	memories := make([]string, len(chip.Memories))
	for i, m := range chip.Memories {
		memories[i] = fmt.Sprintf("%d KiB at %#08x", m.Size>>10, m.Base)
	}
	return fmt.Errorf("the segment from %#08x to %#08x is outside the memory of %s, which has %s",
		start, start+size, chip.Name, strings.Join(memories, ", "))
}
