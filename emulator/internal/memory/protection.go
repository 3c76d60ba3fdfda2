package memory

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/shared"
)

// An RTOS changes the rights to most of memory at every switch of threads, and at every system call.
// So under memory protection the engines' page tables work as a TLB does. They have entries only in
// the zones that the firmware has used, and a change of rights fills in only those again.

// zoneSize is the unit in which zones grow.
const zoneSize = 16 << 10

// A zone is a range of pages in one window.
type zone struct {
	window     shared.WindowID
	first, end uint32
	everyPage  shared.PageTable // the window, once for each page
}

// A Restriction is what one setting of the MPU keeps the engines out of. It never changes.
type Restriction struct {
	spans    []Span
	withheld withheld
}

// NewRestriction prepares spans for [Map.Restrict].
func (m *Map) NewRestriction(spans []Span) *Restriction {
	r := &Restriction{}
	for _, s := range spans {
		m.eachOverlap(s, func(w *Window, extent shared.Extent) {
			m.withhold(&r.withheld, s, w.ID, extent)
			r.spans = append(r.spans, Span{w.Base + extent.Start, w.Base + extent.End - 1, s.Loads, s.Stores, s.Fetches})
		})
	}
	return r
}

// Protected reports whether [Map.Restrict] has been called. The table of fetches is valid from then on.
func (m *Map) Protected() bool { return m.unprotected.withheld != &m.Withheld }

// Restrict replaces what memory protection keeps the engines out of.
func (m *Map) Restrict(r *Restriction) {
	if r == m.restricted {
		return
	}
	if !m.Protected() {
		m.unprotected = tables{make(shared.PageTable, len(m.Loads)), make(shared.PageTable, len(m.Stores)), new(m.Withheld)}
		for _, w := range m.Windows() {
			first, end := w.pages()
			copy(m.unprotected.loads[first:end], m.Loads[first:end])
			copy(m.unprotected.stores[first:end], m.Stores[first:end])
			clear(m.Loads[first:end])
			clear(m.Stores[first:end])
		}
	}
	m.restricted = r
	m.publish()
}

// Touch says that the firmware uses the memory at addr, so the page tables should cover it.
func (m *Map) Touch(addr uint32) {
	if m.Protected() && m.Loads.At(addr)|m.Fetches.At(addr) == 0 {
		m.addZone(addr)
	}
}

func (m *Map) addZone(addr uint32) {
	const pagesPerZone = zoneSize / shared.PageSize
	w, page := m.Find(addr), addr>>shared.PageBits
	if w == nil || slices.ContainsFunc(m.zones, func(z zone) bool { return z.first <= page && page < z.end }) {
		return
	}
	first, end := w.pages()
	added := zone{window: w.ID, first: max(first, page&^(pagesPerZone-1)), end: min(end, page&^(pagesPerZone-1)+pagesPerZone)}
	m.zones = slices.DeleteFunc(m.zones, func(z zone) bool {
		adjoins := z.window == added.window && (z.end == added.first || z.first == added.end)
		if adjoins {
			added.first, added.end = min(added.first, z.first), max(added.end, z.end)
		}
		return adjoins
	})
	added.everyPage = slices.Repeat(shared.PageTable{w.ID}, int(added.end-added.first))
	m.zones = append(m.zones, added)
	m.publish()
}

// publish brings the engines' tables up to date, if memory protection has given them tables of their own.
func (m *Map) publish() {
	if !m.Protected() {
		return
	}
	r := m.restricted
	if r == nil { // a snapshot from before the first restriction has been restored
		r = &Restriction{}
	}
	for kind := range m.Withheld {
		for id := range m.count {
			m.Withheld[kind][id] = m.unprotected.withheld[kind][id]
			if extent := r.withheld[kind][id]; extent.End != 0 {
				m.Withheld[kind][id].Include(extent)
			}
		}
	}
	for i := range m.zones {
		z := &m.zones[i]
		copy(m.Loads[z.first:z.end], m.unprotected.loads[z.first:z.end])
		copy(m.Stores[z.first:z.end], m.unprotected.stores[z.first:z.end])
		copy(m.Fetches[z.first:z.end], z.everyPage)
		for j := range r.spans {
			m.restrictZone(z, &r.spans[j])
		}
	}
}

func (m *Map) restrictZone(z *zone, s *Span) {
	first, end := max(z.first, s.First>>shared.PageBits), min(z.end, s.Last>>shared.PageBits+1)
	if first >= end {
		return
	}
	if s.Loads {
		clear(m.Loads[first:end])
	}
	if s.Stores {
		clear(m.Stores[first:end])
	}
	if s.Fetches {
		clear(m.Fetches[first:end])
	}
}
