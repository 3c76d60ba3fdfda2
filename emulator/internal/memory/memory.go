// Package memory owns the guest's RAM and flash, and the page tables that tell
// the engines which accesses are plain enough to make without Go. It knows
// nothing of peripherals, or of why a page is restricted.
package memory

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/internal/platform"
	"github.com/embsim/embsim/memmap"
)

// granule is Unicorn's page size, which every memory must be a multiple of.
const granule = 1024

// limit is the address below which all memory must lie. The core's own registers begin there.
const limit = 0xE0000000

// erased is the value of a byte of flash that was never programmed.
const erased = 0xFF

// A Bank is one memory.
type Bank struct {
	memmap.Region
	// Mirrors are further addresses at which the whole memory appears.
	Mirrors []uint32
	// Arbitrated is timing.Port's.
	Arbitrated bool
}

func (b Bank) bases() []uint32 { return append([]uint32{uint32(b.Base)}, b.Mirrors...) }

// A Window is one appearance of a bank in the address space.
type Window struct {
	ID     shared.WindowID
	Base   uint32
	Bytes  []byte
	Offset uint32 // of Bytes in the arena's guest memory
	Bank   uint8  // from 1
	Flash  bool

	Arbitrated bool
}

func (w *Window) contains(addr, size uint32) bool {
	return uint64(addr-w.Base)+uint64(size) <= uint64(len(w.Bytes))
}

// A Map is the memory of one machine.
type Map struct {
	*shared.Arena

	// CodeChanged is called when a write changes bytes given to [Map.MarkCode],
	// once for each address at which their page appears. The page is no longer
	// marked by then.
	CodeChanged func(page uint32)

	windows     [shared.MaxWindows]Window `snapshot:"-"` // by ID; they never change, and their bytes are the arena's
	count       int
	flashChunks uint32       // flash comes first in guest memory
	holds       []*Hold      // never changed in place, so a snapshot need not copy it
	restricted  *Restriction // nil until memory protection is first used

	// These only decide how quickly an access is made or a snapshot is taken, so a restore leaves them.
	Open        Open                  `snapshot:"-"`
	code        map[uint32]*codeMarks `snapshot:"-"` // by page of guest memory
	lastMarks   *codeMarks            `snapshot:"-"` // the entry of code that was last marked
	unprotected tables                `snapshot:"-"` // what the engines' tables would be without memory protection
	zones       []zone                `snapshot:"-"` // where those tables are kept up under memory protection
	tracker     *tracker              `snapshot:"-"` // nil until the first snapshot
	exposed     []bool                `snapshot:"-"` // by chunk: it may be written without the map's knowledge
}

// New lays the banks out in a new arena. Flash starts erased, and RAM zeroed.
// If counting is set, the state has a tally.
func New(banks []Bank, counting bool) (*Map, error) {
	// Flash comes first, which keeps the numbers of its cache lines small.
	banks = slices.Clone(banks)
	slices.SortStableFunc(banks, func(a, b Bank) int { return int(b.Kind) - int(a.Kind) })
	var total, end uint64
	for _, b := range banks {
		total += b.Size
		end = max(end, uint64(slices.Max(b.bases()))+b.Size)
	}
	if total > 1<<30 {
		return nil, fmt.Errorf("%d bytes of memory is past the limit of 1 GiB", total)
	}
	arena, err := shared.NewArena(int(total), uint32(min(end, limit)), counting)
	if err != nil {
		return nil, err
	}
	m := &Map{Arena: arena, count: 1, code: map[uint32]*codeMarks{}, exposed: make([]bool, total/chunkSize)}
	m.unprotected = m.published()
	var offset uint32
	for i, b := range banks {
		w := Window{Bytes: m.Guest[offset:][:b.Size:b.Size], Offset: offset, Bank: uint8(i + 1), Flash: b.Kind == memmap.Flash}
		w.Arbitrated = b.Arbitrated
		for _, w.Base = range b.bases() {
			if err := m.add(w); err != nil {
				_ = arena.Close() // the first error says more
				return nil, fmt.Errorf("memory %s at %#x %w", b.Name, w.Base, err)
			}
		}
		if w.Flash {
			platform.Prefault(w.Bytes)
			fill(w.Bytes, erased)
			m.flashChunks += uint32(b.Size) / chunkSize
		} else if b.Size <= smallRAM {
			fill(m.exposed[offset/chunkSize:][:b.Size/chunkSize], true)
		}
		offset += uint32(b.Size)
	}
	m.paint()
	return m, nil
}

func (m *Map) add(w Window) error {
	size := uint32(len(w.Bytes))
	switch {
	case size == 0 || (w.Base|size)%granule != 0:
		return fmt.Errorf("is not a multiple of %d bytes", granule)
	case uint64(w.Base)+uint64(size) > limit:
		return fmt.Errorf("reaches past %#x", uint32(limit))
	case m.count == shared.MaxWindows:
		return fmt.Errorf("is past the limit of %d memories and mirrors", shared.MaxWindows-1)
	}
	for _, other := range m.Windows() {
		if other.contains(w.Base, 1) || w.contains(other.Base, 1) {
			return fmt.Errorf("overlaps the one at %#x", other.Base)
		}
	}
	w.ID = shared.WindowID(m.count)
	m.windows[m.count] = w
	m.count++
	return nil
}

// FlashSize returns the bytes of all flash memories together. They come first in guest memory.
func (m *Map) FlashSize() uint32 { return m.flashChunks * chunkSize }

// Windows returns every window.
func (m *Map) Windows() []Window { return m.windows[1:m.count] }

// Window returns the window with an ID.
func (m *Map) Window(id shared.WindowID) *Window { return &m.windows[id%shared.MaxWindows] }

// Find returns the window that addr lies in, or nil.
func (m *Map) Find(addr uint32) *Window {
	if id := m.unprotected.loads.At(addr); id != 0 {
		return m.Window(id)
	}
	return m.search(addr)
}

// search is [Map.Find] for an address that the table of loads has no entry for.
func (m *Map) search(addr uint32) *Window {
	if int(addr>>shared.PageBits) >= len(m.Loads) { // above all memory, where most devices are
		return nil
	}
	for i := 1; i < m.count; i++ {
		if m.windows[i].contains(addr, 1) {
			return &m.windows[i]
		}
	}
	return nil
}

// From returns the bytes from addr to the end of its window: none if there is
// no memory at addr. They are for reading only.
func (m *Map) From(addr uint32) []byte {
	if w := m.Find(addr); w != nil {
		return w.Bytes[addr-w.Base:]
	}
	return nil
}

// Read copies memory into p, and returns how many bytes were there to copy.
func (m *Map) Read(addr uint32, p []byte) int {
	done := 0
	for done < len(p) {
		n := copy(p[done:], m.From(addr+uint32(done)))
		if n == 0 {
			break
		}
		done += n
	}
	return done
}

// Write copies p into memory, flash included, and returns how many bytes there
// was room for.
func (m *Map) Write(addr uint32, p []byte) int {
	done := 0
	for done < len(p) {
		at := addr + uint32(done)
		w := m.Find(at)
		if w == nil {
			break
		}
		n := min(len(p)-done, int(shared.PageSize-at%shared.PageSize))
		old, fresh := w.Bytes[at-w.Base:][:n], p[done:done+n]
		if m.Stores.At(at) == 0 && !bytes.Equal(old, fresh) {
			m.overwrite(w.Offset+at-w.Base, uint32(n))
		}
		if m.tracker != nil {
			m.markDirty((w.Offset + at - w.Base) / chunkSize)
		}
		done += copy(old, fresh)
	}
	return done
}

// Plain returns the size bytes at addr if the page table lets an engine use
// them directly, and otherwise nil.
func (m *Map) Plain(pages shared.PageTable, addr, size uint32) []byte {
	id := pages.At(addr)
	if id == 0 || id != pages.At(addr+size-1) {
		return nil
	}
	w := m.Window(id)
	return w.Bytes[addr-w.Base:][:size]
}

// Get returns the little-endian value of one, two or four bytes.
func Get(p []byte) uint32 {
	switch len(p) {
	case 1:
		return uint32(p[0])
	case 2:
		return uint32(binary.LittleEndian.Uint16(p))
	}
	return binary.LittleEndian.Uint32(p)
}

// Put is the inverse of [Get].
func Put(p []byte, v uint32) {
	switch len(p) {
	case 1:
		p[0] = byte(v)
	case 2:
		binary.LittleEndian.PutUint16(p, uint16(v))
	default:
		binary.LittleEndian.PutUint32(p, v)
	}
}

func fill[T any](s []T, v T) {
	if len(s) == 0 {
		return
	}
	s[0] = v
	for n := 1; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
}
