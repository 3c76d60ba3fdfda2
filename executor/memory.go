package executor

import "fmt"

// Memory is the RAM of an emulated machine.
type Memory interface {
	// RAM returns the size bytes at addr, shared and not copied, or nil unless
	// all of them are RAM.
	RAM(addr, size uint32) []byte
}

// Core is what the executor asks of the processor. Whoever steps through a
// [Batch] calls the poll functions.
type Core interface {
	// Pend asks for the executor with this pender context to be polled: the
	// context is [ThreadMode] or the number of an interrupt.
	Pend(context uint32)
}

// ThreadMode is the pender context of an executor that waits with WFE.
const ThreadMode = 0xFFFF_FFFF

const wordSize = 4

// An SRAM is a [Memory] that belongs to no machine.
type SRAM struct {
	Base uint32
	Data []byte
}

// RAM implements [Memory].
func (s *SRAM) RAM(addr, size uint32) []byte {
	start := uint64(addr - s.Base)
	end := start + uint64(size)
	if end > uint64(len(s.Data)) {
		return nil
	}
	return s.Data[start:end:end]
}

// A CorruptError says that the executor's memory holds what Embassy never
// writes, so something else has written there.
type CorruptError struct {
	What    string // "task header", "run queue" and the like
	Addr    uint32
	Problem string
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("the %s at %#08x is corrupt: %s", e.What, e.Addr, e.Problem)
}

func corrupt(what string, addr uint32, format string, args ...any) error {
	return &CorruptError{What: what, Addr: addr, Problem: fmt.Sprintf(format, args...)}
}

func alignUp(n, align uint32) uint32 { return (n + align - 1) &^ (align - 1) }
