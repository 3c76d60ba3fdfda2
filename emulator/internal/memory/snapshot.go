package memory

import (
	"bytes"
	"slices"

	"github.com/embsim/embsim/emulator/internal/shared"
)

// A snapshot of memory is a tree: groups of chunks of bytes. Neither ever changes once it
// is in a snapshot, so snapshots share all that did not change between them.
//
// To save or restore, the map compares with the last snapshot only the chunks that may have
// been written since. It learns of those in one of three ways:
//
//   - Flash changes only through [Map.Write].
//   - A small RAM is compared in full, which takes a few microseconds and leaves stores at full speed.
//   - A large RAM is write-protected: a chunk is missing from the table of stores until the
//     first store to it has gone through [Map.Write].
//
// None of this begins until the first snapshot, which reads all of memory once.
const (
	chunkSize      = granule
	chunksPerGroup = 256
	smallRAM       = 256 << 10 // bytes in one memory

	// exposedBlock is the unit in which [Map.Expose] gives out a large RAM.
	exposedBlock = 16 << 10
)

type (
	chunk [chunkSize]byte
	group [chunksPerGroup]*chunk // nil for a chunk that is as it was in a new map

	// An image is the contents of all memories. A group is nil if all of its chunks would be.
	image []*group
)

func (im image) chunk(index uint32) *chunk {
	if g := im[index/chunksPerGroup]; g != nil {
		return g[index%chunksPerGroup]
	}
	return nil
}

// A tracker knows where memory may differ from the last snapshot that was saved or restored.
type tracker struct {
	last image

	dirty   []uint32 // the chunks that may differ
	isDirty []bool   // by chunk

	zeroed, erased chunk
}

// contents returns what a chunk of an image holds.
func (m *Map) contents(im image, index uint32) *chunk {
	t := m.tracker
	switch c := im.chunk(index); {
	case c != nil:
		return c
	case index < m.flashChunks:
		return &t.erased
	}
	return &t.zeroed
}

type savedMap struct {
	image      image
	holds      []*Hold
	restricted *Restriction
}

// Save implements snapshot.Saver, for the contents of memory and the spans that engines are kept out of.
func (m *Map) Save() any {
	if m.tracker == nil {
		m.startTracking()
	}
	t := m.tracker
	next := slices.Clone(t.last)
	m.sweep(func(index uint32, now *chunk) bool {
		if *now == *m.contents(t.last, index) {
			return false
		}
		g := index / chunksPerGroup
		if next[g] == t.last[g] {
			if next[g] = new(group); t.last[g] != nil {
				*next[g] = *t.last[g]
			}
		}
		next[g][index%chunksPerGroup] = new(*now)
		return true
	})
	t.last = next
	return &savedMap{next, m.holds, m.restricted}
}

// Restore implements snapshot.Saver. [Map.CodeChanged] hears of any decoded code that it changes.
func (m *Map) Restore(saved any) {
	s, t := saved.(*savedMap), m.tracker
	for g := range uint32(len(s.image)) {
		if s.image[g] == t.last[g] {
			continue
		}
		for index := g * chunksPerGroup; index < (g+1)*chunksPerGroup; index++ {
			if s.image.chunk(index) != t.last.chunk(index) {
				m.markDirty(index)
			}
		}
	}
	m.sweep(func(index uint32, now *chunk) bool {
		want := m.contents(s.image, index)
		if *now == *want {
			return false
		}
		m.replace(index*chunkSize, want[:])
		return true
	})
	t.last = s.image
	if m.restricted != s.restricted {
		m.restricted = s.restricted
		m.publish()
	}
	if !slices.Equal(m.holds, s.holds) {
		m.holds = s.holds
		m.paint()
	}
}

func (m *Map) startTracking() {
	chunks := uint32(len(m.Guest) / chunkSize)
	t := &tracker{last: make(image, (chunks+chunksPerGroup-1)/chunksPerGroup), isDirty: make([]bool, chunks)}
	fill(t.erased[:], erased)
	for index := range chunks {
		t.dirty, t.isDirty[index] = append(t.dirty, index), true
	}
	m.tracker = t
	m.paint()
}

// sweep calls visit for each dirty chunk. One that visit finds changed stays dirty, since
// it is likely to change again. Any other becomes clean, if a write to it would be noticed.
func (m *Map) sweep(visit func(index uint32, now *chunk) (changed bool)) {
	t := m.tracker
	t.dirty = slices.DeleteFunc(t.dirty, func(index uint32) bool {
		if visit(index, (*chunk)(m.Guest[index*chunkSize:])) || m.exposed[index] {
			return false
		}
		t.isDirty[index] = false
		m.eachAlias(index*chunkSize, func(addr uint32) {
			clear(chunkOf(m.unprotected.stores, addr))
			clear(chunkOf(m.Stores, addr))
		})
		return true
	})
}

// chunkOf returns the entries in a page table for the chunk that begins at addr.
func chunkOf(table shared.PageTable, addr uint32) []shared.WindowID {
	return table[addr>>shared.PageBits:][:chunkSize/shared.PageSize]
}

// mayStore reports whether a chunk is RAM that the engines may store to, as far as snapshots go.
func (m *Map) mayStore(index uint32) bool {
	return index >= m.flashChunks && (m.tracker == nil || m.tracker.isDirty[index])
}

// markDirty notes that a chunk is about to change, and lets the engines store to it from now on.
func (m *Map) markDirty(index uint32) {
	t := m.tracker
	if t.isDirty[index] {
		return
	}
	t.dirty, t.isDirty[index] = append(t.dirty, index), true
	if m.mayStore(index) {
		m.reopen(index*chunkSize, chunkSize)
	}
}

// protectCleanChunks leaves only the dirty chunks of each large RAM in the table of stores.
func (m *Map) protectCleanChunks() {
	for _, w := range m.Windows() {
		if w.Flash || len(w.Bytes) <= smallRAM {
			continue
		}
		m.withdraw(Span{First: w.Base, Last: w.Base + uint32(len(w.Bytes)) - 1, Stores: true})
		for _, index := range m.tracker.dirty {
			if at := index*chunkSize - w.Offset; at < uint32(len(w.Bytes)) {
				fill(chunkOf(m.unprotected.stores, w.Base+at), w.ID)
			}
		}
	}
}

// replace copies whole pages into guest memory. Decoded code counts as changed only if its own bytes differ.
func (m *Map) replace(offset uint32, pages []byte) {
	for at := uint32(0); at < uint32(len(pages)); at += shared.PageSize {
		old, fresh := m.Guest[offset+at:][:shared.PageSize], pages[at:][:shared.PageSize]
		if marks := m.code[(offset+at)>>shared.PageBits]; marks != nil {
			for i, marked := range marks.decoded {
				if marked && !bytes.Equal(old[2*i:][:2], fresh[2*i:][:2]) {
					m.overwrite(offset+at+2*uint32(i), 2)
					break
				}
			}
		}
		copy(old, fresh)
	}
}

// Expose tells the map that its caller may write to some bytes of guest memory at any time from
// now on, and not through [Map.Write]. It returns the offsets of a range around them, within
// the limits of first and end, for which the same holds. Each snapshot has to compare that range.
func (m *Map) Expose(offset, size, first, end uint32) (from, to uint32) {
	from, to = max(offset&^(exposedBlock-1), first), min((offset+size+exposedBlock)&^(exposedBlock-1), end)
	for index := from / chunkSize; index < to/chunkSize; index++ {
		if m.exposed[index] = true; m.tracker != nil {
			m.markDirty(index)
		}
	}
	for from > first && m.exposed[from/chunkSize-1] {
		from -= chunkSize
	}
	for to < end && m.exposed[to/chunkSize] {
		to += chunkSize
	}
	return from, to
}
