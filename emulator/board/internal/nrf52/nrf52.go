// Package nrf52 is Nordic's nRF52 series. Names, offsets and reset
// values are those of Nordic's SVD files. It knows nothing of any HAL.
//
// All peripherals have one shape, which peripheral.go adds to [device.Block]: firmware
// triggers tasks, the peripheral raises events, and an event may interrupt, trigger a task
// of its own peripheral (a short) or one of any other (through the PPI). rng.go is a short
// example. part.go is the table of chips, and chip.go wires a chip's peripherals together.
package nrf52

import (
	"fmt"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/memmap"
)

// The frequencies of the clock tree, none of which firmware can change.
const (
	coreHz = 64_000_000
	pclkHz = 16_000_000
	lfHz   = 32_768

	microsecond = pclkHz / 1_000_000 // in ticks of PCLK16M
)

// The memory map.
const (
	codeRAMBase = 0x00800000
	ficrBase    = 0x10000000
	uicrBase    = 0x10001000
	ramBase     = 0x20000000
	apbBase     = 0x40000000
	gpioBase    = 0x50000000
	romBase     = 0xF0000000

	pageSize = 4 << 10
)

// A Line is a chip, such as the nRF52832, in its sizes of memory.
type Line struct {
	Name  string
	Parts []string // as probe-rs spells them; the largest is first

	largest *part
	smaller *part // nil if there is only one
}

// Lines returns every line.
func Lines() []Line {
	var all []Line
	for _, p := range []*part{nrf52840(), nrf52833(), nrf52832(), nrf52820(), nrf52811(), nrf52810(), nrf52805()} {
		l := Line{Name: p.name(), Parts: []string{p.name() + "_xxAA"}, largest: p}
		if p.has(errata52832) {
			l.Parts, l.smaller = append(l.Parts, p.name()+"_xxAB"), nrf52832AB()
		}
		all = append(all, l)
	}
	return all
}

// Largest returns the first of the line's parts, and the names of the peripherals that are modelled on it.
func (l Line) Largest() (board emulator.Board, models []string) {
	return l.largest.board(), l.largest.models()
}

// Part is [Line.Largest] for the line's other part, if name is that one's.
func (l Line) Part(name string) (board emulator.Board, models []string, ok bool) {
	if l.smaller == nil || !strings.EqualFold(name, l.Parts[1]) {
		return board, nil, false
	}
	return l.smaller.board(), l.smaller.models(), true
}

func (p *part) name() string { return fmt.Sprintf("nRF%x", p.number) }

func (p *part) models() []string {
	missing := map[string]bool{"SAADC": !p.has(analogInputs), "PWM": len(p.pwms) == 0, "QSPI": !p.has(quadSPI), "USBD": !p.has(usb)}
	return slices.DeleteFunc([]string{
		"FICR", "UICR", "CLOCK", "POWER", "NVMC", "RTC", "TIMER", "GPIO", "GPIOTE", "PPI", "EGU",
		"UARTE", "SPIM", "TWIM", "SAADC", "PWM", "RNG", "TEMP", "WDT", "ECB", "QSPI", "USBD",
	}, func(name string) bool { return missing[name] })
}

// baseOf returns the address of the peripheral with an ID, which is also its IRQ.
func baseOf(id int) uint32 { return apbBase + uint32(id)*blockSize }

// idOf returns the ID of the block that an address lies in. It is huge for one below them all.
func idOf(addr uint32) uint32 { return (addr - apbBase) / blockSize }

func placeOf(name string, id int) emulator.Range {
	return emulator.Range{Name: name, Base: baseOf(id), Size: blockSize}
}

func (p *part) board() emulator.Board {
	const noReference = 1<<31 | 1<<30 // SYST_CALIB.NOREF and SKEW
	b := emulator.Board{
		Name: p.name(), Core: emulator.CortexM4(), Hz: coreHz,
		IRQs: p.irqs, PriorityBits: 3, MPURegions: 8, SysTickCalib: noReference,
		Memories: []emulator.Memory{
			{Region: memmap.Region{Name: "flash", Kind: memmap.Flash, Size: uint64(p.flash)}, Sectors: []uint32{pageSize}},
			{Region: memmap.Region{Name: "RAM", Kind: memmap.RAM, Base: ramBase, Size: uint64(p.ram)}, Mirrors: []uint32{codeRAMBase}},
			{Region: memmap.Region{Name: "UICR", Kind: memmap.Flash, Base: uicrBase, Size: pageSize}, Sectors: []uint32{pageSize}},
		},
		Flash:      flashTiming(0),
		Unmodelled: append(slices.Clip(p.unmodelled), emulator.Range{Name: "reserved space", Base: apbBase, Size: 128 * blockSize}),
		Build:      p.build,
	}
	if p.has(fpu) {
		b.Core, b.FPUIRQ = emulator.CortexM4F(), 38
	}
	return b
}
