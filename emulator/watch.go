package emulator

import (
	"github.com/embsim/embsim/emulator/internal/armv7m"
	"github.com/embsim/embsim/emulator/internal/memory"
)

// An Access is one read or write on the bus.
type Access struct {
	Addr  uint32
	Size  uint8
	Value uint32
	Store bool
}

// Watch says which accesses a watch is for.
type Watch uint8

// The kinds of watch. They can be combined.
const (
	WatchLoads Watch = 1 << iota
	WatchStores
)

type watch struct {
	first, last uint32
	kind        Watch
	f           func(Access)
}

func (w *watch) overlaps(addr, size uint32) bool { return addr <= w.last && addr+size-1 >= w.first }

// Watch calls f after each access that the core or a bus master makes to a
// range. The PC is still on the instruction, and for memory the time is that of its
// start. Where Unicorn runs alone, accesses of that kind to the rest of the range's
// 256-byte pages are slowed too.
func (m *Machine) Watch(addr, size uint32, kind Watch, f func(Access)) Hook {
	last := addr + min(max(size, 1)-1, ^addr) // a range does not wrap round
	hold := &memory.Hold{Span: memory.Span{First: addr, Last: last, Loads: kind&WatchLoads != 0, Stores: kind&WatchStores != 0}}
	return m.hooks.watches.add(watch{addr, last, kind, f}).and(func() { m.mem.Hold(hold) }, func() { m.mem.Release(hold) })
}

// reportAccess tells the watches of an access that has been made.
func (m *Machine) reportAccess(a Access) {
	if len(m.hooks.watches) != 0 {
		m.callWatches(a)
	}
}

func (m *Machine) callWatches(a Access) {
	kind := WatchLoads
	if a.Store {
		kind = WatchStores
	}
	for _, w := range m.hooks.watches {
		if w.kind&kind != 0 && w.overlaps(a.Addr, uint32(a.Size)) && !m.rehearsing() {
			m.spin.observed = true
			w.f(a)
		}
	}
}

// Watched reports whether a [Machine.Watch] covers any of the size bytes at addr.
func (m *Machine) Watched(addr, size uint32) bool {
	for _, w := range m.hooks.watches {
		if w.overlaps(addr, size) {
			return true
		}
	}
	return false
}

// Watchable reports whether [Machine.Watch] sees accesses to addr. Those to the
// core's own registers never reach the bus.
func Watchable(addr uint32) bool { return !armv7m.IsPrivate(addr) }
