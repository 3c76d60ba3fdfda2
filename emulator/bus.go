package emulator

import (
	"math/bits"
	"slices"

	"github.com/embsim/embsim/emulator/internal/armv7m"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// Bit-banding gives each bit of the first MiB of SRAM and of the peripherals a
// word of its own (Cortex-M4 TRM, 3.7).
const (
	sramBitBand       = 0x22000000
	peripheralBitBand = 0x42000000
	bitBandSize       = 0x02000000
)

// bus holds the devices. Memory is in package memory.
type bus struct {
	building    bool                            // the board's Build is running
	peripherals []*Peripheral                   // in the order they were mapped
	last        *Peripheral                     `snapshot:"-"` // a cache: firmware tends to stay with one
	bySlot      [shared.DeviceSlots]*Peripheral `snapshot:"-"` // a cache: the device of each entry of State.Devices
	refused     bool                            // the access that is under way is a bus error
	flashWrite  func(addr uint32, size uint8, value uint32) bool
}

// Map puts a device on the bus. It replaces any that it overlaps, except in a board's
// Build, where an overlap is one of the mistakes that make [New] fail.
//
// The machine refuses to take a snapshot unless the device is a [snapshot.Saver], or a
// [snapshot.Keeper] as those built with package device are.
func (m *Machine) Map(p Peripheral) {
	b := &m.bus
	if b.building {
		if err := m.validatePeripheral(&p); err != nil {
			m.Stop(err)
			return
		}
	}
	overlaps := func(old *Peripheral) bool { return old.overlaps(p.Range) }
	b.peripherals = append(slices.DeleteFunc(b.peripherals, overlaps), &p)
	b.last = nil
	clear(m.s.Devices[:])
	m.parts.Adopt(p.Name, p.Device)
}

// Peripherals returns the devices on the bus, in the order they were mapped.
func (m *Machine) Peripherals() []Peripheral {
	all := make([]Peripheral, len(m.bus.peripherals))
	for i, p := range m.bus.peripherals {
		all[i] = *p
	}
	return all
}

// NameOf returns the name of the memory, the peripheral or the unmodelled range
// that addr lies in, or "".
func (m *Machine) NameOf(addr uint32) string {
	if m.mem.Find(addr) != nil {
		for _, region := range m.board.Regions() {
			if region.Contains(uint64(addr)) {
				return region.Name
			}
		}
	}
	if p := m.bus.find(addr); p != nil {
		return p.Name
	}
	return m.unmodelledName(addr)
}

func (b *bus) find(addr uint32) *Peripheral {
	if b.last != nil && b.last.Contains(addr) {
		return b.last
	}
	for _, p := range b.peripherals {
		if p.Contains(addr) {
			b.last = p
			return p
		}
	}
	return nil
}

func (b *bus) waits(addr uint32) uint8 {
	if p := b.find(addr); p != nil {
		return p.Waits
	}
	return 0
}

func (m *Machine) unmodelledName(addr uint32) string {
	for _, r := range m.board.Unmodelled {
		if r.Contains(addr) {
			return r.Name
		}
	}
	return ""
}

// BusRead reads as a bus master does, such as a DMA controller: from memory or
// from a device, with side effects, but past the MPU.
func (m *Machine) BusRead(addr uint32, size uint8) (uint32, bool) {
	if bytes := m.mem.Plain(m.s.Loads, addr, uint32(size)); bytes != nil {
		return memory.Get(bytes), true
	}
	if bytes := m.mem.From(addr); len(bytes) >= int(size) {
		m.mem.Touch(addr)
		value := memory.Get(bytes[:size])
		m.reportAccess(Access{Addr: addr, Size: size, Value: value})
		return value, m.bus.answered()
	}
	if target, bit, ok := m.bitBand(addr, size); ok {
		value, ok := m.BusRead(target, size)
		return value >> bit & 1, ok
	}
	if addr&uint32(size-1) != 0 { // the bus splits it
		low, okLow := m.BusRead(addr, size/2)
		high, okHigh := m.BusRead(addr+uint32(size/2), size/2)
		return high<<(4*size) | low, okLow && okHigh
	}
	if p := m.bus.find(addr); p != nil {
		return m.readDevice(p, addr, size)
	}
	return 0, m.unmodelled(addr, false)
}

func (m *Machine) readDevice(p *Peripheral, addr uint32, size uint8) (uint32, bool) {
	value := p.Device.Read(addr-p.Base, size) & sizeMask(size)
	m.reportAccess(Access{Addr: addr, Size: size, Value: value})
	return value, m.bus.answered()
}

func (m *Machine) writeDevice(p *Peripheral, addr uint32, size uint8, value uint32) bool {
	m.digestWrite(addr, value)
	p.Device.Write(addr-p.Base, size, value)
	m.reportAccess(Access{Addr: addr, Size: size, Value: value, Store: true})
	return m.bus.answered()
}

// BusWrite is the counterpart of [Machine.BusRead].
func (m *Machine) BusWrite(addr uint32, size uint8, value uint32) bool {
	if bytes := m.mem.Plain(m.s.Stores, addr, uint32(size)); bytes != nil && m.journal == nil {
		memory.Put(bytes, value)
		return true
	}
	value &= sizeMask(size)
	w := m.mem.Find(addr)
	target, bit, banded := m.bitBand(addr, size)
	switch p := m.bus.find(addr); {
	case w != nil && w.Flash:
		m.digestWrite(addr, value)
		taken := m.bus.flashWrite != nil && m.bus.flashWrite(addr, size, value)
		return m.bus.answered() && taken
	case len(m.mem.From(addr)) >= int(size):
		m.mem.Touch(addr)
		var buffer [4]byte
		memory.Put(buffer[:size], value)
		m.write(addr, buffer[:size])
	case banded:
		old, ok := m.BusRead(target, size)
		return ok && m.BusWrite(target, size, old&^(1<<bit)|value&1<<bit)
	case addr&uint32(size-1) != 0:
		return m.BusWrite(addr, size/2, value) && m.BusWrite(addr+uint32(size/2), size/2, value>>(4*size))
	case p != nil:
		return m.writeDevice(p, addr, size, value)
	default:
		return m.unmodelled(addr, true)
	}
	m.reportAccess(Access{Addr: addr, Size: size, Value: value, Store: true})
	return m.bus.answered()
}

// WriteDigest returns a hash of every write to a device or to flash since the last reset.
// Two boots with the same digest have left the same behind in both.
func (m *Machine) WriteDigest() uint64 { return m.digest }

func (m *Machine) digestWrite(addr, value uint32) {
	const multiplier, rotation = 0x9E37_79B9_7F4A_7C15, 29 // any odd number mixes, and this one mixes well
	m.digest = bits.RotateLeft64(m.digest^(uint64(addr)<<32|uint64(value)), rotation) * multiplier
}

// bitBand maps an alias to the item of the same size that holds its bit.
func (m *Machine) bitBand(addr uint32, size uint8) (target, bit uint32, ok bool) {
	base := addr &^ (bitBandSize - 1)
	if !m.board.BitBand || base != sramBitBand && base != peripheralBitBand {
		return 0, 0, false
	}
	bit = (addr - base) / 4
	offset := (bit / 8) &^ uint32(size-1)
	return base - bitBandSize + offset, bit % (8 * uint32(size)), true
}

func (m *Machine) unmodelled(addr uint32, write bool) bool {
	name := m.unmodelledName(addr)
	if name != "" {
		m.ReportUnmodelled(name, addr, write)
	}
	return name != ""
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
