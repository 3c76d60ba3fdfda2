package memory

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/shared"
)

// A Span is a range of addresses in which the engines must leave some kinds of
// access to Go. It takes in every page that it touches.
type Span struct {
	First, Last            uint32
	Loads, Stores, Fetches bool
}

// Open records the windows that have never had a page withdrawn from loads or
// from stores. An access that lies within one needs no look at the page tables.
type Open struct{ closedToLoads, closedToStores uint32 }

// Has reports whether a window is open to stores, or to loads.
func (o Open) Has(id shared.WindowID, store bool) bool {
	if store {
		return o.closedToStores>>id&1 == 0
	}
	return o.closedToLoads>>id&1 == 0
}

// A Hold is a span that stays until it is released.
type Hold struct{ Span }

// Hold keeps the engines out of a span.
func (m *Map) Hold(h *Hold) {
	m.holds = append(slices.Clip(m.holds), h)
	m.withdraw(h.Span)
}

// Release ends a hold.
func (m *Map) Release(h *Hold) {
	m.holds = slices.DeleteFunc(slices.Clone(m.holds), func(other *Hold) bool { return other == h })
	m.paint()
}

// tables say which loads and stores the engines may make, as the fields of [shared.State] do.
type tables struct {
	loads, stores shared.PageTable
	withheld      *withheld
}

type withheld = [2][shared.MaxWindows]shared.Extent

// published returns the tables that the engines use.
func (m *Map) published() tables { return tables{m.Loads, m.Stores, &m.Withheld} }

// paint fills in the page tables from scratch.
func (m *Map) paint() {
	t := m.unprotected
	clear(t.withheld[:])
	for _, w := range m.Windows() {
		first, end := w.pages()
		fill(t.loads[first:end], w.ID)
		if !w.Flash {
			fill(t.stores[first:end], w.ID)
		}
	}
	if m.tracker != nil {
		m.protectCleanChunks()
	}
	m.withdrawHolds()
	for page := range m.code {
		m.withdrawCode(page<<shared.PageBits, shared.PageSize)
	}
	m.publish()
}

// reopen lets the engines store to some whole pages of RAM again, but for those that are held or have code.
func (m *Map) reopen(offset, size uint32) {
	m.eachAlias(offset, func(addr uint32) {
		fill(m.unprotected.stores[addr>>shared.PageBits:][:size/shared.PageSize], m.Find(addr).ID)
	})
	m.withdrawHolds()
	for at := offset; at < offset+size; at += shared.PageSize {
		if m.code[at>>shared.PageBits] != nil {
			m.withdrawCode(at, shared.PageSize)
		}
	}
	m.publish()
}

func (m *Map) withdrawHolds() {
	for _, h := range m.holds {
		m.withdraw(h.Span)
	}
}

func (w *Window) pages() (first, end uint32) {
	first = w.Base >> shared.PageBits
	return first, first + uint32(len(w.Bytes))>>shared.PageBits
}

// withdraw keeps the engines from the loads or the stores of a span.
func (m *Map) withdraw(s Span) {
	m.withdrawFrom(m.unprotected, s)
	if m.Protected() {
		m.withdrawFrom(m.published(), s)
	}
}

func (m *Map) withdrawFrom(t tables, s Span) {
	m.eachOverlap(s, func(w *Window, extent shared.Extent) {
		first, end := (w.Base+extent.Start)>>shared.PageBits, (w.Base+extent.End-1)>>shared.PageBits+1
		if s.Loads {
			clear(t.loads[first:end])
		}
		if s.Stores {
			clear(t.stores[first:end])
		}
		m.withhold(t.withheld, s, w.ID, extent)
	})
}

// withhold notes the part of a window that a span covers. The window is no longer open to what the span restricts.
func (m *Map) withhold(into *withheld, s Span, id shared.WindowID, extent shared.Extent) {
	if s.Loads {
		into[0][id].Include(extent)
		m.Open.closedToLoads |= 1 << id
	}
	if s.Stores {
		into[1][id].Include(extent)
		m.Open.closedToStores |= 1 << id
	}
}

// eachOverlap calls f with each window that a span reaches into, and the part that it covers.
func (m *Map) eachOverlap(s Span, f func(*Window, shared.Extent)) {
	for i := range m.Windows() {
		w := &m.windows[i+1]
		if first, last := max(s.First, w.Base), min(s.Last, w.Base+uint32(len(w.Bytes))-1); first <= last {
			f(w, shared.Extent{Start: first - w.Base, End: last - w.Base + 1})
		}
	}
}

// withdrawCode keeps stores from some bytes of guest memory, wherever they appear.
func (m *Map) withdrawCode(offset, size uint32) {
	m.eachAlias(offset, func(addr uint32) { m.withdraw(Span{First: addr, Last: addr + size - 1, Stores: true}) })
}

// eachAlias calls f with each address at which a byte of guest memory appears.
func (m *Map) eachAlias(offset uint32, f func(addr uint32)) {
	for i := range m.Windows() {
		w := &m.windows[i+1]
		if at := offset - w.Offset; at < uint32(len(w.Bytes)) {
			f(w.Base + at)
		}
	}
}
