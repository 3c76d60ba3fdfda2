package stm32

import (
	"cmp"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/internal/stm32data"
	"github.com/embsim/embsim/memmap"
)

// The memory map, as far as all families share it.
const (
	flashBase = 0x08000000
	sramBase  = 0x20000000
	apb1Base  = 0x40000000
	apb2Base  = 0x40010000
	ahb1Base  = 0x40020000

	// slotSize is the address space of most peripherals.
	slotSize = 0x400
)

// A flashLayout lists the ranges of flash that have one size of page each.
type flashLayout []stm32data.Memory

// flashLayout returns the one with two banks or the one with one. A part that has no choice has the same for both.
func (p *part) flashLayout(twoBanks bool) flashLayout {
	memories := p.Layouts[0]
	if twoBanks && p.family != &f4 { // the STM32F4's option for two banks is not modelled
		memories = p.Layouts[len(p.Layouts)-1]
	}
	return slices.DeleteFunc(slices.Clone(memories), func(m stm32data.Memory) bool { return !strings.HasPrefix(m.Name, "BANK") })
}

// size returns the bytes of flash. The addresses may have a gap between the banks.
func (l flashLayout) size() (size uint32) {
	for _, m := range l {
		size += m.Size
	}
	return size
}

// A span is a range of offsets into flash.
type span struct{ start, size uint32 }

func (s span) end() uint32 { return s.start + s.size }

func (s span) overlaps(other span) bool { return s.start < other.end() && other.start < s.end() }

// bank returns the first bank or the second, which is empty if there is none.
func (l flashLayout) bank(n uint32) (bank span) {
	for _, m := range l {
		if strings.HasPrefix(m.Name, numbered("BANK_", int(n)+1)) {
			if bank.size == 0 {
				bank.start = m.Base - flashBase
			}
			bank.size += m.Size
		}
	}
	return bank
}

// banks returns the first bank, the second or both.
func (l flashLayout) banks(first, second bool) span {
	switch one, two := l.bank(0), l.bank(1); {
	case !first:
		return two
	case second && two.size != 0:
		return span{one.start, two.end() - one.start}
	default:
		return one
	}
}

// page returns a page or a sector by its number within a bank. It is empty if there is none.
func (l flashLayout) page(bank, n uint32) span {
	within := l.bank(bank)
	for _, m := range l {
		if start := m.Base - flashBase; within.overlaps(span{start, m.Size}) {
			if n < m.Size/m.PageSize {
				return span{start + n*m.PageSize, m.PageSize}
			}
			n -= m.Size / m.PageSize
		}
	}
	return span{}
}

// memories returns flash and RAM. The BOOT0 pin is taken to be low, so flash also appears at address 0.
func (p *part) memories() []emulator.Memory {
	layout := p.flashLayout(true)
	last := layout[len(layout)-1]
	flash := emulator.Memory{
		Region:  memmap.Region{Name: "flash", Kind: memmap.Flash, Base: flashBase, Size: uint64(last.Base + last.Size - flashBase)},
		Sectors: []uint32{last.PageSize}, Mirrors: []uint32{0},
	}
	if p.family == &f4 { // whose sectors differ in size
		flash.Sectors = nil
		for _, m := range layout {
			flash.Sectors = append(flash.Sectors, slices.Repeat([]uint32{m.PageSize}, int(m.Size/m.PageSize))...)
		}
	}

	var onSystemBus, onCodeBus []emulator.Memory
	for _, m := range p.Layouts[0] {
		ram := emulator.Memory{Region: memmap.Region{Name: strings.TrimSuffix(m.Name, "_ICODE"), Kind: memmap.RAM, Base: uint64(m.Base), Size: uint64(m.Size)}}
		switch {
		case strings.HasPrefix(m.Name, "BANK"), m.Name == "OTP":
		case m.Base < sramBase:
			onCodeBus = append(onCodeBus, ram)
		default:
			ram.Arbitrated = p.family == &f4 && m.Base > sramBase
			onSystemBus = append(onSystemBus, ram)
		}
	}
	for _, ram := range onCodeBus {
		if i := slices.IndexFunc(onSystemBus, func(other emulator.Memory) bool { return other.Name == ram.Name }); i >= 0 {
			onSystemBus[i].Mirrors = []uint32{uint32(ram.Base)}
		} else {
			onSystemBus = append(onSystemBus, ram)
		}
	}
	return append([]emulator.Memory{flash}, onSystemBus...)
}

// outOfDMAReach returns the range that only the core's own buses lead to, which is the CCM's
// place below SRAM (RM0090, 2.3.1, and RM0440, 2.4). It is empty if the part has no CCM.
func (p *part) outOfDMAReach() emulator.Range {
	for _, m := range p.Layouts[0] {
		if strings.HasPrefix(m.Name, "CCM") && m.Base < sramBase {
			return emulator.Range{Base: m.Base, Size: m.Size}
		}
	}
	return emulator.Range{}
}

// externalMemories returns the windows in which the part's controllers show memories that are on the board.
func (p *part) externalMemories() (all []emulator.Range) {
	for _, r := range []emulator.Range{
		{Name: "QUADSPI", Base: 0x90000000, Size: 0x10000000},
		{Name: "QUADSPI1", Base: 0x90000000, Size: 0x10000000},
		{Name: "OCTOSPI1", Base: 0x90000000, Size: 0x10000000},
		{Name: "OCTOSPI2", Base: 0x70000000, Size: 0x10000000},
		{Name: "FSMC", Base: 0x60000000, Size: 0x40000000},
		{Name: "FMC", Base: 0x60000000, Size: 0x40000000},
	} {
		if p.has(r.Name) {
			all = append(all, r)
		}
	}
	if p.family == &f4 && p.has("FMC") { // its two banks of SDRAM
		all = append(all, emulator.Range{Name: "FMC", Base: 0xC0000000, Size: 0x20000000})
	}
	return all
}

// lateMemories returns those that firmware must turn on before it uses them.
func (p *part) lateMemories() []emulator.Range {
	all := p.externalMemories()
	if at := p.Peripheral("BKPSRAM"); at != nil {
		all = append(all, emulator.Range{Name: at.Name, Base: at.Base, Size: backupSize})
	}
	return all
}

// sizeOf returns the address space of a peripheral, which ends where the next begins.
func (p *part) sizeOf(at *stm32data.Peripheral) uint32 {
	size := uint32(slotSize)
	switch at.Name {
	case "SYSCFG": // the registers of the comparators and the amplifiers lie among its own
		return size
	case "USB_OTG_FS", "USB_OTG_HS":
		size = 0x40000
	case "ETH":
		size = 0x1400
	case "BKPSRAM", "DSIHOST", "FMC", "FSMC":
		size = 0x1000
	case "DMA2D":
		size = 0xC00
	case "DFSDM1", "DFSDM2":
		size = 0x800
	case "HRTIM1":
		size = 0x1000
	case "PKA":
		size = 0x2000
	case "GFXMMU":
		size = 0x4000
	}
	for i := range p.Peripherals {
		if next := p.Peripherals[i].Base; next > at.Base {
			size = min(size, next-at.Base)
		}
	}
	return size
}

// unmodelled names what the part has and this package lacks.
func (p *part) unmodelled() []emulator.Range {
	all := []emulator.Range{{Name: "the boot loader", Base: p.bootLoader.Base, Size: p.bootLoader.Size}}
	for i := range p.Peripherals {
		if at := &p.Peripherals[i]; !isModelled(at) && !isPartOfAnother(at) {
			all = append(all, emulator.Range{Name: cmp.Or(map[string]string{"SUBGHZSPI": "the sub-GHz radio"}[at.Name], at.Name), Base: at.Base, Size: p.sizeOf(at)})
		}
	}
	if p.has("SPI3") && (p.family == &f4 || p.family == &f3) {
		all = append(all, emulator.Range{Name: "I2S2ext", Base: 0x40003400, Size: slotSize}, emulator.Range{Name: "I2S3ext", Base: 0x40004000, Size: slotSize})
	}
	return slices.Concat(all, p.externalMemories(), []emulator.Range{
		{Name: "reserved space", Base: apb1Base, Size: 0x80000},
		{Name: "reserved space", Base: 0x48000000, Size: 0x2400},
		{Name: "reserved space", Base: 0x50040000, Size: 0x20C00},
	})
}
