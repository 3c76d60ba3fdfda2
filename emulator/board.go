package emulator

import "github.com/embsim/embsim/memmap"

// A Board describes a chip and what surrounds it. It is data, and any number of
// machines can be made from one.
type Board struct {
	Name string
	Core Core

	// Hz is the core's frequency after a reset.
	Hz uint64

	IRQs         int
	PriorityBits int
	MPURegions   int
	BitBand      bool

	// FPUIRQ is the interrupt that the chip gives the FPU's exception flags, or 0.
	// It is never raised, so enabling it is reported as unmodelled.
	FPUIRQ int

	// Vectors is the address of the vector table after a reset.
	Vectors uint32

	// SysTickHz is the frequency of SysTick's reference clock after a reset, or 0
	// if it has none. SysTickCalib is what SYST_CALIB reads.
	SysTickHz    uint64
	SysTickCalib uint32

	// GatesCoreClock says that SysTick and CYCCNT stand still during sleep.
	GatesCoreClock bool

	Memories []Memory

	// LateMemories are those that firmware has to turn on before it can use them. An ELF
	// may place variables there, but nothing can be loaded into them.
	LateMemories []Range

	// Flash is the timing of the memories of kind Flash after a reset.
	Flash FlashTiming

	// Unmodelled names what the chip has and embsim lacks. Where no memory or
	// device is mapped over it, such a range reads as 0 and ignores writes, and
	// [Machine.OnUnmodelled] hears of each access. The first that matches counts.
	// An access to anything else is a bus fault.
	Unmodelled []Range

	// Build maps the board's devices into a new machine. It may be nil.
	Build func(*Machine)
}

// A Core is a kind of processor.
type Core struct {
	Name     string
	CPUID    uint32
	DSP, FPU bool
}

// CortexM4F returns revision r0p1 of the Cortex-M4, with its FPU.
func CortexM4F() Core { return Core{Name: "Cortex-M4F", CPUID: 0x410FC241, DSP: true, FPU: true} }

// CortexM4 returns revision r0p1 of the Cortex-M4, with no FPU.
func CortexM4() Core { return Core{Name: "Cortex-M4", CPUID: 0x410FC241, DSP: true} }

// CortexM3 returns revision r1p1 of the Cortex-M3. Its cycles are the Cortex-M4's.
func CortexM3() Core { return Core{Name: "Cortex-M3", CPUID: 0x411FC231} }

// A Memory is RAM or flash. Its base and size are multiples of 1 KiB.
type Memory struct {
	memmap.Region
	// Mirrors are further addresses at which the whole memory appears.
	Mirrors []uint32
	// Arbitrated says that the bus matrix does not stay connected to it, so an
	// access that does not directly follow another waits a cycle.
	Arbitrated bool

	// Sectors holds the sizes of the parts in which flash is erased, from its base on. The
	// last size repeats to the end. With none, each sector has 1 KiB.
	Sectors []uint32
}

// Sector returns the sector that holds an offset into the memory: its own offset, and its size.
func (m *Memory) Sector(offset uint32) (start, size uint32) {
	size = 1 << 10
	for _, size = range m.Sectors {
		if offset-start < size {
			break
		}
		start += size
	}
	start += (offset - start) / size * size
	return start, min(size, uint32(m.Size)-start)
}

// Regions returns every range of addresses at which one of the memories appears.
func (b *Board) Regions() []memmap.Region {
	var regions []memmap.Region
	for _, m := range b.Memories {
		regions = append(regions, m.Region)
		for _, base := range m.Mirrors {
			mirror := m.Region
			mirror.Base, mirror.MirrorOffset = uint64(base), uint64(base)-m.Base
			regions = append(regions, mirror)
		}
	}
	return regions
}

// A Range is a named range of addresses.
type Range struct {
	Name       string
	Base, Size uint32
}

// Contains reports whether addr lies in the range.
func (r Range) Contains(addr uint32) bool { return addr-r.Base < r.Size }

func (r Range) overlaps(other Range) bool { return r.Contains(other.Base) || other.Contains(r.Base) }
