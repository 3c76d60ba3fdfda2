package emulator

import (
	"encoding/binary"
	"fmt"

	"github.com/embsim/embsim/emulator/internal/armv7m"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// An AddressError is a range of addresses that does not lie in RAM or flash.
type AddressError struct {
	Addr uint32 // the first that does not
}

func (e *AddressError) Error() string { return fmt.Sprintf("no memory at %#08x", e.Addr) }

// ReadMemory copies from RAM or flash. It takes no time and has no side effects.
// Its error is an [*AddressError].
func (m *Machine) ReadMemory(addr uint32, p []byte) error {
	if n := m.mem.Read(addr, p); n < len(p) {
		return &AddressError{addr + uint32(n)}
	}
	return nil
}

// WriteMemory copies to RAM or flash, as a loader or a debugger does. Code that
// it changes runs as changed. Its error is an [*AddressError].
func (m *Machine) WriteMemory(addr uint32, p []byte) error {
	if n := m.write(addr, p); n < len(p) {
		return &AddressError{addr + uint32(n)}
	}
	return nil
}

func (m *Machine) write(addr uint32, p []byte) int {
	if m.journal != nil {
		m.journal.save(m, addr, len(p))
	}
	return m.mem.Write(addr, p)
}

// View returns the memory from addr to the end of its region without copying,
// or nil if there is none. It is only for reading, and only until Close.
func (m *Machine) View(addr uint32) []byte { return m.mem.From(addr) }

// Read32 is [Machine.ReadMemory] for one word.
func (m *Machine) Read32(addr uint32) (uint32, bool) {
	if bytes := m.mem.From(addr); len(bytes) >= 4 {
		return binary.LittleEndian.Uint32(bytes), true
	}
	var word [4]byte
	n := m.mem.Read(addr, word[:])
	return binary.LittleEndian.Uint32(word[:]), n == len(word)
}

// Write32 is [Machine.WriteMemory] for one word.
func (m *Machine) Write32(addr, value uint32) bool {
	if bytes := m.directly(addr); addr%4 == 0 && bytes != nil {
		binary.LittleEndian.PutUint32(bytes, value)
		return true
	}
	var word [4]byte
	binary.LittleEndian.PutUint32(word[:], value)
	return m.write(addr, word[:]) == len(word)
}

// Write8 is [Machine.WriteMemory] for one byte.
func (m *Machine) Write8(addr uint32, value uint8) bool {
	if bytes := m.directly(addr); bytes != nil {
		bytes[0] = value
		return true
	}
	return m.write(addr, []byte{value}) == 1
}

// directly returns the memory from addr on, if nobody need know of a write to its page.
func (m *Machine) directly(addr uint32) []byte {
	id := m.s.Store[addr>>shared.PageBits]
	if id == 0 || m.journal != nil {
		return nil
	}
	w := m.mem.Window(id)
	return w.Bytes[addr-w.Base:]
}

// ReadRegister reads a register of the core or of a device as a debugger does:
// with its side effects, with privilege, and past the MPU.
func (m *Machine) ReadRegister(addr uint32, size uint8) (value uint32, ok bool) {
	if armv7m.IsPrivate(addr) {
		return m.core.ReadPrivate(addr, size, true)
	}
	return m.BusRead(addr, size)
}

// WriteRegister is the counterpart of [Machine.ReadRegister].
func (m *Machine) WriteRegister(addr uint32, size uint8, value uint32) bool {
	if armv7m.IsPrivate(addr) {
		return m.core.WritePrivate(addr, size, value, true)
	}
	return m.BusWrite(addr, size, value)
}
