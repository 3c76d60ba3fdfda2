package firmware

import (
	"debug/dwarf"
	"errors"
	"io"
)

// A Position is a place in the source. What is not known is zero.
type Position struct {
	File   string // joined to the directory of the compilation
	Line   int
	Column int
}

// A Decl is where something is declared.
type Decl struct {
	Line int // 0 if it is not known

	unit *unit
	file uint64
}

// File returns the declaration's file, or "" if it is not known. It is a
// method since the name is in the line table, which few callers need.
func (d Decl) File() string {
	if d.unit == nil {
		return ""
	}
	name, _ := withDebug(d.unit.debug.img, func(*debugInfo) (string, error) { return d.unit.fileName(d.file) })
	return name
}

func (d *debugInfo) declOf(e *dwarf.Entry) Decl {
	if e.Val(dwarf.AttrDeclFile) == nil {
		return Decl{}
	}
	return Decl{Line: int(uintAttr(e, dwarf.AttrDeclLine)), unit: d.unitOf(e.Offset), file: uintAttr(e, dwarf.AttrDeclFile)}
}

func (u *unit) fileName(index uint64) (string, error) {
	files, err := u.files()
	if index >= uint64(len(files)) || files[index] == nil {
		return "", err
	}
	return files[index].Name, nil
}

// lineReader returns nil if the unit has no line table.
func (u *unit) lineReader() (*dwarf.LineReader, error) {
	data, err := u.debug.code()
	if err != nil {
		return nil, err
	}
	return data.LineReader(u.root)
}

func (u *unit) readFiles() ([]*dwarf.LineFile, error) {
	r, err := u.lineReader()
	if r == nil {
		return nil, err
	}
	return r.Files(), nil
}

func (u *unit) readLines() ([]span[Position], error) {
	r, err := u.lineReader()
	if r == nil {
		return nil, err
	}
	var (
		lines  []span[Position]
		row    dwarf.LineEntry
		last   = dwarf.LineEntry{EndSequence: true}
		linked bool
	)
	for ; ; last = row {
		switch err := r.Next(&row); {
		case errors.Is(err, io.EOF):
			return sortSpans(lines), nil
		case err != nil:
			return nil, err
		case last.EndSequence:
			linked = u.debug.img.linked(row.Address)
		case linked && row.Address > last.Address && last.File != nil:
			lines = append(lines, span[Position]{last.Address, row.Address, Position{last.File.Name, last.Line, last.Column}})
		}
	}
}
