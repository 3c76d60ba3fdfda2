// Package apb puts a block of 32-bit registers on a machine's bus, as an AMBA
// APB bridge does. It owns byte lanes and the reporting of registers that a
// block lacks, and knows no peripheral.
package apb

import "github.com/embsim/embsim/emulator"

// Size is the address space of one block.
const Size = 0x1000

// A Block is a peripheral whose registers are all words. Read and Write report
// whether the access is modelled.
type Block interface {
	Read(offset uint32) (value uint32, ok bool)
	Write(offset, value uint32) (ok bool)
	Reset(emulator.ResetCause)

	// Steady is as in [emulator.SteadyDevice].
	Steady(offset uint32) bool
}

// Map puts a block at base.
func Map(m *emulator.Machine, name string, base uint32, block Block) {
	place := emulator.Range{Name: name, Base: base, Size: Size}
	m.Map(emulator.Peripheral{Range: place, Device: &bridge{block, m, place}})
}

type bridge struct {
	block   Block
	machine *emulator.Machine
	place   emulator.Range
}

func (b *bridge) Read(offset uint32, size uint8) uint32 {
	value, ok := b.block.Read(offset &^ 3)
	if !ok {
		b.report(offset, false)
	}
	return value >> (offset % 4 * 8)
}

// Write pads a byte or a halfword with zeros, since the bus has no strobes.
func (b *bridge) Write(offset uint32, size uint8, value uint32) {
	if !b.block.Write(offset&^3, value<<(offset%4*8)) {
		b.report(offset, true)
	}
}

func (b *bridge) Reset(cause emulator.ResetCause) { b.block.Reset(cause) }

func (b *bridge) Steady(offset uint32) bool { return b.block.Steady(offset &^ 3) }

func (b *bridge) report(offset uint32, write bool) {
	b.machine.ReportUnmodelled("this part of "+b.place.Name, b.place.Base+offset, write)
}

// An ID is a peripheral identification number: PID7 to PID0, a byte each.
type ID uint64

// The identification registers that end a block each hold one byte.
const (
	regPID4 = 0xFD0
	regPID0 = 0xFE0
	regCID0 = 0xFF0

	primeCell = 0xB105F00D // CID3 to CID0
)

// Read reads an identification register, if offset is one.
func (id ID) Read(offset uint32) (value uint32, ok bool) {
	switch offset &^ 0xF {
	case regPID4:
		value = uint32(id >> 32)
	case regPID0:
		value = uint32(id)
	case regCID0:
		value = primeCell
	default:
		return 0, false
	}
	return value >> (offset & 0xF / 4 * 8) & 0xFF, true
}

// Bits returns bits if set is true, and otherwise 0.
func Bits(set bool, bits uint32) uint32 {
	if set {
		return bits
	}
	return 0
}
