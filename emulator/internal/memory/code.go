package memory

import (
	"slices"

	"github.com/embsim/embsim/emulator/internal/shared"
)

// codeMarks says which halfwords of a page have been decoded. Data often shares
// a page with code, and writing it must not cost a retranslation.
type codeMarks struct {
	page    uint32 // of guest memory
	decoded [shared.PageSize / 2]bool

	// withdrawn has a bit for each part of the page that stores have been kept from.
	withdrawn uint16
}

// partSize is the number of bytes for each bit of codeMarks.withdrawn.
const partSize = shared.PageSize / 16

// MarkCode notes that the halfword at addr has been decoded, so that
// [Map.CodeChanged] hears if it changes. From then on its page is missing from
// the table of stores.
func (m *Map) MarkCode(addr uint32) {
	w := m.Find(addr)
	offset := w.Offset + addr - w.Base
	page := offset >> shared.PageBits
	if m.lastMarks == nil || m.lastMarks.page != page {
		if m.code[page] == nil {
			m.code[page] = &codeMarks{page: page}
		}
		m.lastMarks = m.code[page]
	}
	marks := m.lastMarks
	marks.decoded[offset%shared.PageSize/2] = true
	if part := uint16(1) << (offset % shared.PageSize / partSize); !w.Flash && marks.withdrawn&part == 0 {
		marks.withdrawn |= part
		m.withdrawCode(offset&^(partSize-1), partSize)
	}
}

// overwrite is told of a change to n bytes of guest memory, all in one page.
func (m *Map) overwrite(offset, n uint32) {
	page := offset >> shared.PageBits
	marks := m.code[page]
	if marks == nil {
		return
	}
	start := offset % shared.PageSize
	if !slices.Contains(marks.decoded[start/2:(start+n+1)/2], true) {
		return
	}
	delete(m.code, page)
	m.lastMarks = nil
	if m.mayStore(offset / chunkSize) {
		m.reopen(page<<shared.PageBits, shared.PageSize)
	}
	m.eachAlias(page<<shared.PageBits, m.CodeChanged)
}
