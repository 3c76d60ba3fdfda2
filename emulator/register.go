package emulator

import (
	"github.com/embsim/embsim/emulator/internal/armv7m"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/semantics"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// Firmware that bit-bangs or polls loads or stores a register of a device every few instructions.
// This file is the short path for that. Translated code works out what such an instruction costs,
// and leaves only the access to Go. [Machine.interpret] takes every other access.

// noteDevice lets translated code take the short path to the page of an address, if one device fills that page.
// The access is the outcome that the timing graph has found for the address.
func (m *Machine) noteDevice(addr uint32, access uint8) {
	page, slot := addr&^(shared.DevicePageSize-1), shared.DeviceSlot(addr)
	entry := shared.DeviceEntry(addr, access)
	if m.s.Devices[slot] == entry {
		return
	}
	var p *Peripheral // nil for the core's own registers
	if !armv7m.IsPrivate(addr) {
		_, _, banded := m.bitBand(addr, 1)
		p = m.bus.find(addr)
		if p == nil || !p.Contains(page) || !p.Contains(page+shared.DevicePageSize-1) || banded || m.mem.Find(addr) != nil {
			return
		}
	}
	m.s.Devices[slot], m.bus.bySlot[slot] = entry, p
}

// accessRegister executes the instruction of the Retire node at State.At, before which translated code has stopped.
func (m *Machine) accessRegister(leaf *graph.Leaf) outcome {
	r, in := &m.s.Registers, leaf.Instr
	addr, a := semantics.Address(&in.Inst, r), &in.Access
	p := m.bus.bySlot[shared.DeviceSlot(addr)]
	if m.mode.MPU && !m.core.Permits(addr, a.Store) || m.s.Devices[shared.DeviceSlot(addr)] == 0 {
		return m.interpretCounted(m.s.At, addr)
	}
	m.begin(m.s.At)
	m.time.Advance(uint64(leaf.Cost.AccessAt))

	var value uint32
	var ok bool
	nextEvent := m.time.Next()
	switch {
	case p == nil && a.Store:
		ok = m.core.WritePrivate(addr, a.Size, r.R[in.Rt]&sizeMask(a.Size), r.Privileged())
	case p == nil:
		value, ok = m.core.ReadPrivate(addr, a.Size, r.Privileged())
	case a.Store:
		ok = m.writeDevice(p, addr, a.Size, r.R[in.Rt]&sizeMask(a.Size))
	default:
		value, ok = m.pollDevice(p, addr, a.Size)
	}
	rest := uint64(leaf.Cost.Cycles - leaf.Cost.AccessAt)
	if !ok || nextEvent <= m.Cycles()+rest {
		m.s.Steady.Size = 0
	}
	if !ok && m.core.BusError(addr, a.Store) {
		m.uncount(leaf)
		m.time.Advance(rest)
		return abandoned
	}
	semantics.Complete(&in.Inst, r, value)
	m.follow(leaf)
	m.complete(leaf, leaf.Next.Addr|1)
	m.time.Advance(rest)
	if !a.Store {
		m.polled(addr)
	}
	return completed
}

// pollDevice reads a register for the core. If the register is steady, translated code may then read it
// again without leaving. That is for a short wait: the laps of a longer one are skipped instead.
func (m *Machine) pollDevice(p *Peripheral, addr uint32, size uint8) (value uint32, ok bool) {
	steady := &m.s.Steady
	if m.eventIsNear() && p.steady(addr) && !m.Watched(addr, uint32(size)) {
		steady.Addr, steady.Size = addr, size
	}
	steady.Value, ok = m.readDevice(p, addr, size)
	return steady.Value, ok
}

func sizeMask(size uint8) uint32 { return 1<<(8*size) - 1 }
