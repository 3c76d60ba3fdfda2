package firmware

import (
	"debug/dwarf"
	"strings"
)

// Implementer returns the type behind a Rust trait object whose vtable is at addr,
// or nil if the file does not say. rustc describes each vtable as a static named
// "<T as Trait>::{vtable}", whose type has T as its containing type.
func (img *Image) Implementer(addr uint64) (*Type, error) {
	return withDebug(img, func(d *debugInfo) (*Type, error) {
		for _, u := range d.units {
			o, err := u.outline()
			if err != nil {
				return nil, err
			}
			for _, h := range o {
				if h.tag != dwarf.TagVariable || !strings.HasSuffix(h.name, "::{vtable}") {
					continue
				}
				if t, err := d.implementer(h.offset, addr); t != nil || err != nil {
					return t, err
				}
			}
		}
		return nil, nil
	})
}

// implementer returns nil unless the vtable that is described at offset lies at addr.
func (d *debugInfo) implementer(offset dwarf.Offset, addr uint64) (*Type, error) {
	e, _, err := d.entry(offset)
	if err != nil {
		return nil, err
	}
	v := d.variable(e, "")
	if !v.HasAddr || v.Addr != addr {
		return nil, nil
	}
	if e, _, err = d.entry(v.typ.offset); err != nil {
		return nil, err
	}
	if containing, ok := e.Val(dwarf.AttrContainingType).(dwarf.Offset); ok {
		return d.typeAt(containing)
	}
	return nil, nil
}
