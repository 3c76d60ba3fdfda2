package firmware

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"strings"
)

// An outline lists a unit's namespaces, types, functions and statics in file
// order. It supplies what DWARF entries lack: a way up to their parents.
type outline []heading

type heading struct {
	name   string
	offset dwarf.Offset
	tag    dwarf.Tag
	parent int // an index into the outline; -1 at the top
}

func (u *unit) readOutline() (outline, error) {
	var o outline
	parents := []int{-1} // by depth
	err := u.walk(func(e *dwarf.Entry, depth int) bool {
		parent := parents[depth]
		if name := attr[string](e, dwarf.AttrName); name != "" && o.lists(e, parent) {
			o = append(o, heading{name: name, offset: e.Offset, tag: e.Tag, parent: parent})
			parent = len(o) - 1
		}
		parents = append(parents[:depth+1], parent)
		return true
	})
	return o, err
}

func (o outline) lists(e *dwarf.Entry, parent int) bool {
	if e.Tag == dwarf.TagVariable {
		inNamespace := parent >= 0 && o[parent].tag == dwarf.TagNamespace
		return inNamespace || isStaticLocation(attr[[]byte](e, dwarf.AttrLocation))
	}
	return e.Tag == dwarf.TagNamespace || e.Tag == dwarf.TagSubprogram || isNamedType(e.Tag)
}

func isNamedType(tag dwarf.Tag) bool {
	return tag == dwarf.TagStructType || tag == dwarf.TagUnionType || tag == dwarf.TagEnumerationType || tag == dwarf.TagClassType
}

// path joins the names from the top down to heading i with "::".
func (o outline) path(i int) string {
	var names []string
	for ; i >= 0 && len(names) < maxNesting; i = o[i].parent {
		names = append(names, o[i].name)
	}
	slices.Reverse(names)
	return strings.Join(names, "::")
}

// pathOf qualifies the name of the entry at offset.
func (d *debugInfo) pathOf(offset dwarf.Offset, name string) (string, error) {
	o, err := d.unitOf(offset).outline()
	i, ok := slices.BinarySearchFunc(o, offset, func(h heading, offset dwarf.Offset) int { return cmp.Compare(h.offset, offset) })
	if !ok {
		return name, err
	}
	return o.path(i), err
}
