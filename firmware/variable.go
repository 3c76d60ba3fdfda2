package firmware

import (
	"debug/dwarf"
	"iter"
)

// The operations that the location of a static is made of (DWARF 5, table 7.9).
const (
	opAddr       = 0x03
	opPlusUconst = 0x23
	opAddrx      = 0xa1
)

// A Variable is a static, or a local variable of a function.
type Variable struct {
	Name    string
	Scope   string // the path of the namespace or function that declares it
	Linkage string // the name of its symbol, if that is not Name
	Decl    Decl
	Addr    uint64
	HasAddr bool // false for a local, and for a static that was optimised away

	typ typeRef
}

// Type returns the variable's type, or nil if it has none.
func (v Variable) Type() (*Type, error) { return v.typ.resolve() }

// Variables yields the statics whose path ends with suffix, as [Image.Types]
// does for types.
func (img *Image) Variables(suffix string) iter.Seq2[Variable, error] {
	isVariable := func(tag dwarf.Tag) bool { return tag == dwarf.TagVariable }
	return find(img, suffix, isVariable, func(d *debugInfo, offset dwarf.Offset, scope string) (Variable, error) {
		e, _, err := d.entry(offset)
		if err != nil {
			return Variable{}, err
		}
		return d.variable(e, scope), nil
	})
}

func (d *debugInfo) variable(e *dwarf.Entry, scope string) Variable {
	v := Variable{
		Name:    attr[string](e, dwarf.AttrName),
		Scope:   scope,
		Linkage: attr[string](e, dwarf.AttrLinkageName),
		Decl:    d.declOf(e),
		typ:     d.typeRefOf(e),
	}
	if expr := attr[[]byte](e, dwarf.AttrLocation); isStaticLocation(expr) {
		v.Addr, v.HasAddr = d.staticAddr(d.unitOf(e.Offset), expr)
	}
	return v
}

func isStaticLocation(expr []byte) bool {
	return len(expr) > 0 && (expr[0] == opAddr || expr[0] == opAddrx)
}

// staticAddr evaluates an address and the offsets that LLVM adds to it when
// it has merged several statics into one.
func (d *debugInfo) staticAddr(u *unit, expr []byte) (addr uint64, ok bool) {
	size := d.img.PointerSize
	c := d.img.cursor(expr)
	for c.more() {
		switch c.uint(1) {
		case opAddr:
			addr = c.uint(size)
		case opAddrx:
			table := d.img.cursor(d.addr)
			table.bytes(uintAttr(u.root, dwarf.AttrAddrBase) + c.uleb()*uint64(size))
			addr = table.uint(size)
			if table.failed {
				return 0, false
			}
		case opPlusUconst:
			addr += c.uleb()
		default:
			return 0, false
		}
	}
	return addr, !c.failed
}
