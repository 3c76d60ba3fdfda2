package firmware

import (
	"cmp"
	"debug/dwarf"
	"iter"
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

// matches reports whether heading i's path ends with the given names, when
// generic arguments are left out.
func (o outline) matches(i int, names []string) bool {
	for _, want := range slices.Backward(names) {
		if i < 0 {
			return false
		}
		if rest, ok := strings.CutPrefix(o[i].name, want); !ok || rest != "" && rest[0] != '<' {
			return false
		}
		i = o[i].parent
	}
	return true
}

// find yields what read makes of each entry that has a wanted tag and whose
// path ends with suffix. It reads no unit after the one in which the caller stops.
func find[T any](img *Image, suffix string, wanted func(dwarf.Tag) bool, read func(d *debugInfo, offset dwarf.Offset, scope string) (T, error)) iter.Seq2[T, error] {
	names := strings.Split(suffix, "::")
	return func(yield func(T, error) bool) {
		var mentioned func(*unit) bool
		units, err := withDebug(img, func(d *debugInfo) ([]*unit, error) {
			mentioned = d.mentions(names[len(names)-1])
			return d.units, nil
		})
		for ; err == nil && len(units) > 0; units = units[1:] {
			if !mentioned(units[0]) {
				continue
			}
			var o outline
			o, err = withDebug(img, func(*debugInfo) (outline, error) { return units[0].outline() })
			for i := 0; err == nil && i < len(o); i++ {
				if !wanted(o[i].tag) || !o.matches(i, names) {
					continue
				}
				var item T
				item, err = withDebug(img, func(d *debugInfo) (T, error) { return read(d, o[i].offset, o.path(o[i].parent)) })
				if err == nil && !yield(item, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}
