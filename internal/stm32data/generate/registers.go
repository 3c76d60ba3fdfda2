package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A description is the crate's account of one version of a peripheral's registers.
type description struct{ *value }

// registerTable returns the table for a version. Names are in upper case, and blocks within
// blocks are flattened. Only the RCC's table says what the values of fields mean.
func registerTable(ir *value) string {
	d := description{ir}
	var b strings.Builder
	for _, block := range d.list("blocks") {
		if name := block.str("name"); !d.isInner(name) {
			fmt.Fprintf(&b, "\nblock %s\n", strings.ToUpper(name))
			d.writeBlock(&b, name, "", 0)
		}
	}
	return b.String()
}

// isInner reports whether a block is part of another, as a channel is of its DMA controller.
func (d description) isInner(name string) bool {
	return slices.ContainsFunc(d.list("blocks"), func(block *value) bool {
		return slices.ContainsFunc(block.list("items"), func(item *value) bool { return item.get("inner").items[0].str("block") == name })
	})
}

// members returns the items or the fields of a block or a set of fields, with those of what it extends.
func (d description) members(kind, name, list string) []*value {
	i := slices.IndexFunc(d.list(kind), func(v *value) bool { return v.str("name") == name })
	if i < 0 {
		return nil
	}
	own := d.list(kind)[i].list(list)
	inherited := slices.DeleteFunc(d.members(kind, d.list(kind)[i].str("extends"), list), func(v *value) bool {
		return slices.ContainsFunc(own, func(o *value) bool { return o.str("name") == v.str("name") })
	})
	return slices.Concat(inherited, own)
}

// An element is one member of an array, or a member that is no array.
type element struct {
	name   string
	offset uint32
}

func elements(member *value) (all []element) {
	name, array := strings.ToUpper(member.str("name")), member.get("array")
	if array == nil {
		return []element{{name: name}}
	}
	add := func(offset uint32) { all = append(all, element{fmt.Sprintf("%s[%d]", name, len(all)), offset}) }
	if shape := array.items[0]; array.text == "Regular" {
		for i := range shape.num("len") {
			add(i * shape.num("stride"))
		}
	} else {
		for _, offset := range shape.list("offsets") {
			add(offset.number())
		}
	}
	return all
}

// mostElements is the longest array that is written out. A longer one is a memory, and gets only its first and last rows.
const mostElements = 32

func (d description) writeBlock(b *strings.Builder, name, prefix string, base uint32) {
	items := d.members("blocks", name, "items")
	slices.SortStableFunc(items, func(a, b *value) int { return cmp.Compare(a.num("byte_offset"), b.num("byte_offset")) })
	for _, item := range items {
		all, inner := elements(item), item.get("inner").items[0]
		if len(all) > mostElements {
			all = []element{all[0], all[len(all)-1]}
		}
		for _, e := range all {
			offset := base + item.num("byte_offset") + e.offset
			if inner.get("block") != nil {
				d.writeBlock(b, inner.str("block"), prefix+e.name+"_", offset)
				continue
			}
			access := map[string]string{"ReadWrite": "rw", "Read": "r", "Write": "w"}[inner.str("access")]
			fields := d.members("fieldsets", inner.str("fieldset"), "fields")
			fmt.Fprintf(b, "%s%s %#x %s%s\n", prefix, e.name, offset, access, fieldWords(fields))
			if name == "Rcc" {
				d.writeChoices(b, e.name, fields)
			}
		}
	}
}

// mostFields is the longest array of fields that is written out. A longer one becomes one field.
const mostFields = 8

// fieldWords returns the name and the mask of each field. They overlap where lines differ in what a bit is for.
func fieldWords(fields []*value) string {
	var b strings.Builder
	add := func(name string, mask uint64) { fmt.Fprintf(&b, " %s:%x", name, mask) }
	for _, f := range fields {
		var mask uint64
		if at := f.get("bit_offset"); at.text == "Regular" {
			mask = (1<<f.num("bit_size") - 1) << at.items[0].num("offset")
		} else {
			for _, bits := range at.items[0].list("ranges") {
				mask |= 2<<bits.items[1].number() - 1<<bits.items[0].number()
			}
		}
		all, union := elements(f), uint64(0)
		for _, e := range all {
			if union |= mask << e.offset; len(all) <= mostFields {
				add(e.name, mask<<e.offset)
			}
		}
		if len(all) > mostFields {
			add(strings.ToUpper(f.str("name")), union)
		}
	}
	return b.String()
}

// writeChoices writes the clocks that each of the RCC's selectors chooses from.
func (d description) writeChoices(b *strings.Builder, register string, fields []*value) {
	for _, f := range fields {
		name := strings.ToUpper(f.str("name"))
		variants := d.members("enums", f.str("enumm"), "variants")
		if len(variants) == 0 || !strings.Contains(name, "SEL") && !strings.Contains(name, "SRC") && !strings.HasSuffix(name, "SW") {
			continue
		}
		fmt.Fprintf(b, "choices %s.%s", register, name)
		for _, v := range variants {
			fmt.Fprintf(b, " %d:%s", v.num("value"), v.str("name"))
		}
		b.WriteString("\n")
	}
}
