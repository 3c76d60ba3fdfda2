package memory

import "github.com/embsim/embsim/emulator/internal/shared"

// codeMarks says which halfwords of a page have been decoded. Data often shares
// a page with code, and writing it must not cost a retranslation.
type codeMarks [shared.PageSize / 2]bool

// MarkCode notes that the halfword at addr has been decoded, so that
// [Map.CodeChanged] hears if it changes. From then on its page is missing from
// the table of stores.
func (m *Map) MarkCode(addr uint32) {
	w := m.Find(addr)
	offset := w.Offset + addr - w.Base
	page := offset >> shared.PageBits
	marks := m.code[page]
	if marks == nil {
		marks = new(codeMarks)
		m.code[page] = marks
	}
	marks[offset%shared.PageSize/2] = true
	if !w.Flash {
		m.withdrawCode(offset, 2)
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
	for _, marked := range marks[start/2 : (start+n+1)/2] {
		if marked {
			delete(m.code, page)
			m.paint()
			m.eachAlias(page<<shared.PageBits, m.CodeChanged)
			return
		}
	}
}
