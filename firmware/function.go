package firmware

import (
	"cmp"
	"debug/dwarf"
	"iter"
	"strings"
)

// A Func is a function as the source declares it, whether or not it has code.
type Func struct {
	Name    string // with its generic arguments
	Scope   string // the path of the namespace or type that declares it
	Linkage string // the name that its symbol has, or would have had
	Decl    Decl
	Locals  []Variable // parameters too; empty for a method
	TypeParams
}

// Funcs yields the functions whose path ends with suffix, as [Image.Types]
// does for types.
func (img *Image) Funcs(suffix string) iter.Seq2[Func, error] {
	return find(img, suffix, func(tag dwarf.Tag) bool { return tag == dwarf.TagSubprogram }, (*debugInfo).function)
}

// FuncAt returns the function whose own code holds pc, and not one that was
// inlined there. It returns nil if DWARF has none.
func (img *Image) FuncAt(pc uint64) (*Func, error) {
	return withDebug(img, func(d *debugInfo) (*Func, error) {
		units, err := d.byAddr()
		unit, ok := spanAt(units, pc)
		if !ok {
			return nil, err
		}
		table, err := unit.value.scopes()
		if err != nil {
			return nil, err
		}
		code, ok := spanAt(table.byAddr, pc)
		if !ok {
			return nil, nil
		}
		e, err := d.declaration(code.value.entry)
		if err != nil {
			return nil, err
		}
		name := attr[string](e, dwarf.AttrName)
		path, pathErr := d.pathOf(e.Offset, name)
		f, err := d.function(e.Offset, strings.TrimSuffix(strings.TrimSuffix(path, name), "::"))
		return &f, cmp.Or(pathErr, err)
	})
}

func (d *debugInfo) function(offset dwarf.Offset, scope string) (Func, error) {
	e, children, err := d.entry(offset)
	if err != nil {
		return Func{}, err
	}
	f := Func{Name: attr[string](e, dwarf.AttrName), Scope: scope, Linkage: attr[string](e, dwarf.AttrLinkageName), Decl: d.declOf(e)}
	err = walk(children, e, func(c *dwarf.Entry, _ int) bool {
		switch {
		case c.Tag == dwarf.TagTemplateTypeParameter:
			f.params = append(f.params, d.typeParam(c))
		case (c.Tag == dwarf.TagVariable || c.Tag == dwarf.TagFormalParameter) && c.Val(dwarf.AttrName) != nil:
			f.Locals = append(f.Locals, d.variable(c, scope+"::"+f.Name))
		}
		return c.Tag == dwarf.TagLexDwarfBlock
	})
	return f, err
}

// An Instance is one copy of a function's code.
type Instance struct {
	Addr uint64 // of its first range
	Size uint64 // of all its ranges
	Host string // the path of the function that it was inlined into; "" if it stands alone
}

// Instances returns the copies of each function's code, by the name that
// [Func.Key] gives. It reads all of the file's DWARF.
func (img *Image) Instances() (map[string][]Instance, error) {
	return withDebug(img, func(d *debugInfo) (map[string][]Instance, error) {
		instances := make(map[string][]Instance)
		for _, u := range d.units {
			table, err := u.scopes()
			if err != nil {
				return nil, err
			}
			for _, function := range table.functions {
				if err := d.addInstances(instances, function); err != nil {
					return nil, err
				}
			}
		}
		return instances, nil
	})
}

// Key identifies the function among all instances of all generics.
func (f Func) Key() string { return functionKey(f.Linkage, f.Name) }

func functionKey(linkage, name string) string { return linkage + " " + name }

func (d *debugInfo) addInstances(instances map[string][]Instance, function *scope) error {
	var host string
	for queue := []*scope{function}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		e, err := d.declaration(s.entry)
		if err != nil {
			return err
		}
		instance := Instance{Addr: s.ranges[0][0]}
		for _, r := range s.ranges {
			instance.Size += r[1] - r[0]
		}
		name := attr[string](e, dwarf.AttrName)
		if s.inlined {
			instance.Host = host
		} else if host, err = d.pathOf(e.Offset, name); err != nil {
			return err
		}
		key := functionKey(attr[string](e, dwarf.AttrLinkageName), name)
		instances[key] = append(instances[key], instance)
		queue = append(queue, s.calls...)
	}
	return nil
}
