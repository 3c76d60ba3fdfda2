package stm32

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/finding"
)

// Why DMA cannot reach an address.
const (
	nothingThere       = "there is no memory or peripheral at that address"
	onlyCoreReachesCCM = "only the core can reach the CCM; put the buffer in SRAM, and also the stack if the buffer is a local variable"
)

// A busMaster is what a stream or a channel of DMA needs in order to use the bus.
type busMaster struct {
	m          *emulator.Machine
	name       string
	outOfReach emulator.Range
	origin     *uint32 // the instruction that enabled it
}

// reaches reports whether DMA can reach an address.
func (b *busMaster) reaches(addr uint32) bool {
	return !b.outOfReach.Contains(addr) || b.unreachable(addr, onlyCoreReachesCCM)
}

// unreachable reports the access that ends a transfer with an error, and returns false.
func (b *busMaster) unreachable(addr uint32, why string) bool {
	b.m.Report(emulator.Notice{
		Name: finding.DMAUnreachable, Subject: b.name, Origin: *b.origin, Advice: why,
		Message: fmt.Sprintf("%s cannot reach %#08x, so its transfer has ended with an error", b.name, addr),
	})
	return false
}

// lowBytes returns the low byte of each of some items in memory.
func (b *busMaster) lowBytes(addr uint32, itemSize uint8, items uint32) (low []byte) {
	memory := b.m.View(addr)
	for i := 0; i < len(memory) && len(low) < int(items); i += int(itemSize) {
		low = append(low, memory[i])
	}
	return low
}
