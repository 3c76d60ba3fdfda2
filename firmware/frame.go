package firmware

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"slices"
)

// A Frame is a function and the place in it that an address belongs to.
type Frame struct {
	Function string // demangled; "" if it is not known
	Position
	Inlined bool // its code is part of the next frame's
}

// Frames returns the source frames of the instruction at pc: first the
// innermost inlined function, last the function that has a stack frame. For a
// return address, pass an address inside the call.
//
// It gives what can be known. Where DWARF is absent or malformed that is the
// symbol alone, and without a symbol it is nothing.
func (img *Image) Frames(pc uint64) []Frame {
	frames, _ := withDebug(img, func(d *debugInfo) ([]Frame, error) { return d.framesAt(pc) })
	if len(frames) > 0 && frames[len(frames)-1].Function != "" {
		return frames
	}
	s, ok := img.SymbolAt(pc)
	if !ok {
		return frames
	}
	if len(frames) == 0 {
		frames = make([]Frame, 1)
	}
	frames[len(frames)-1].Function = s.Name
	return frames
}

func (d *debugInfo) framesAt(pc uint64) ([]Frame, error) {
	units, err := d.byAddr()
	found, ok := spanAt(units, pc)
	if !ok {
		return nil, err
	}
	u := found.value
	lines, lineErr := u.lines()
	table, scopeErr := u.scopes()
	if err := errors.Join(lineErr, scopeErr); err != nil {
		return nil, err
	}
	line, _ := spanAt(lines, pc)
	at := line.value
	var frames []Frame
	for _, s := range slices.Backward(table.at(pc)) {
		name, err := d.functionName(s.entry)
		if err != nil {
			return nil, err
		}
		frames = append(frames, Frame{Function: name, Position: at, Inlined: s.inlined})
		at = Position{Line: s.callLine, Column: s.callColumn}
		if at.File, err = u.fileName(s.callFile); err != nil {
			return nil, err
		}
	}
	if frames == nil && at.File != "" {
		frames = []Frame{{Position: at}} // assembly has lines and no functions
	}
	return frames, nil
}

func (d *debugInfo) readUnitRanges() ([]span[*unit], error) {
	var spans []span[*unit]
	for _, u := range d.units {
		ranges, err := d.rangesOf(u.root)
		if err != nil {
			return nil, err
		}
		for _, r := range ranges {
			spans = append(spans, span[*unit]{r[0], r[1], u})
		}
	}
	return sortSpans(spans), nil
}

// rangesOf returns the addresses of an entry's code, if it was linked.
func (d *debugInfo) rangesOf(e *dwarf.Entry) ([][2]uint64, error) {
	data, err := d.code()
	if err != nil {
		return nil, err
	}
	ranges, err := data.Ranges(e)
	return slices.DeleteFunc(ranges, func(r [2]uint64) bool { return r[0] >= r[1] || !d.img.linked(r[0]) }), err
}

// A scope is the code of a function, or of one inlined call.
type scope struct {
	entry                dwarf.Offset
	ranges               [][2]uint64
	inlined              bool
	callFile             uint64
	callLine, callColumn int
	calls                []*scope // those inlined into it
}

func (s *scope) contains(pc uint64) bool {
	return slices.ContainsFunc(s.ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] })
}

// A scopeTable holds the functions of one unit.
type scopeTable struct {
	functions []*scope
	byAddr    []span[*scope]
}

// at returns the scopes that hold pc, outermost first.
func (t *scopeTable) at(pc uint64) []*scope {
	function, ok := spanAt(t.byAddr, pc)
	if !ok {
		return nil
	}
	chain := []*scope{function.value}
	for {
		calls := chain[len(chain)-1].calls
		i := slices.IndexFunc(calls, func(s *scope) bool { return s.contains(pc) })
		if i < 0 {
			return chain
		}
		chain = append(chain, calls[i])
	}
}

func (u *unit) readScopes() (*scopeTable, error) {
	var (
		t        scopeTable
		rangeErr error
		parents  = []*scope{nil} // by depth
	)
	err := u.walk(func(e *dwarf.Entry, depth int) bool {
		parent := parents[depth]
		if e.Tag == dwarf.TagSubprogram || e.Tag == dwarf.TagInlinedSubroutine && parent != nil {
			ranges, err := u.debug.rangesOf(e)
			if rangeErr = cmp.Or(rangeErr, err); len(ranges) == 0 {
				return false
			}
			parent = t.add(parent, e, ranges)
		}
		parents = append(parents[:depth+1], parent)
		return true
	})
	sortSpans(t.byAddr)
	return &t, cmp.Or(err, rangeErr)
}

func (t *scopeTable) add(parent *scope, e *dwarf.Entry, ranges [][2]uint64) *scope {
	s := &scope{
		entry:      e.Offset,
		ranges:     ranges,
		inlined:    e.Tag == dwarf.TagInlinedSubroutine,
		callFile:   uintAttr(e, dwarf.AttrCallFile),
		callLine:   int(uintAttr(e, dwarf.AttrCallLine)),
		callColumn: int(uintAttr(e, dwarf.AttrCallColumn)),
	}
	if s.inlined {
		parent.calls = append(parent.calls, s)
		return s
	}
	t.functions = append(t.functions, s)
	for _, r := range ranges {
		t.byAddr = append(t.byAddr, span[*scope]{r[0], r[1], s})
	}
	return s
}

// declaration follows the code of a function to the entry that names it: from
// a concrete instance to the abstract one, and from a method to its type.
func (d *debugInfo) declaration(offset dwarf.Offset) (*dwarf.Entry, error) {
	const maxLinks = 8
	for range maxLinks {
		e, _, err := d.entry(offset)
		if err != nil {
			return nil, err
		}
		offset = cmp.Or(attr[dwarf.Offset](e, dwarf.AttrAbstractOrigin), attr[dwarf.Offset](e, dwarf.AttrSpecification))
		if offset == 0 {
			return e, nil
		}
	}
	return nil, errors.New("malformed DWARF: a function is its own origin")
}

func (d *debugInfo) functionName(offset dwarf.Offset) (string, error) {
	e, err := d.declaration(offset)
	if err != nil {
		return "", err
	}
	if linkage := attr[string](e, dwarf.AttrLinkageName); linkage != "" {
		return sourceName(linkage), nil
	}
	return d.pathOf(e.Offset, attr[string](e, dwarf.AttrName))
}
