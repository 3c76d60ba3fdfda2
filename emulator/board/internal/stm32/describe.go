package stm32

import (
	"cmp"
	"slices"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/internal/stm32data"
)

// This file joins a model's behaviour to the generated table of its version's registers.
//
// A model declares a row for each register that it gives behaviour to. The table completes it:
//
//   - A row takes its offset from the table's register of the same name. Where the manual's name is not the
//     table's, the row gives its offset. A row with neither is one that this version lacks, and is left out.
//   - A row's Fields are rules, of which the first that has a bit decides its access. A rule with no name
//     applies to the table's fields, and one with a name is a field of its own. Bits that have no rule are
//     plain, unless the table says that the whole register is read-only or write-only.
//   - A register of the table that has no row is not modelled, and firmware that uses it is told so by name.

// rules is the Fields of a row that is still to be completed.
type rules = []device.Field

func readOnly(bits uint32) device.Field   { return device.ReadOnly("", bits) }
func writeOnly(bits uint32) device.Field  { return device.WriteOnly("", bits) }
func oneClears(bits uint32) device.Field  { return device.OneClears("", bits) }
func zeroClears(bits uint32) device.Field { return device.ZeroClears("", bits) }
func oneSets(bits uint32) device.Field    { return device.OneSets("", bits) }

// lacks is the rule for bits that turn on a feature which is not modelled.
func lacks(bits uint32, feature string) device.Field { return device.NotModelled("", bits, feature) }

// reserved is the rule for bits that the table has for some other line.
func reserved(bits uint32) device.Field { return device.Field{Name: noField, Bits: bits} }

const noField = "-"

// declare gives the slot all of its rows.
func (s *slot) declare(rows ...device.Register) { s.DeclareIncomplete(s.complete, rows...) }

func (s *slot) complete(rows []device.Register) (all []device.Register) {
	table := slices.Collect(s.at.Registers().All())
	for _, row := range rows {
		i := slices.IndexFunc(table, func(r stm32data.Register) bool { return r.Name == row.Name })
		switch {
		case i >= 0:
			row.Offset = table[i].Offset
		case row.Offset == 0:
			continue
		default:
			i = slices.IndexFunc(table, func(r stm32data.Register) bool { return r.Offset == row.Offset })
		}
		var described *stm32data.Register
		if i >= 0 {
			described = &table[i]
		}
		row.Fields = s.applyRules(row.Fields, described)
		all = append(all, row)
	}
	for _, r := range table {
		if r.Writable && r.Offset < s.Size && !slices.ContainsFunc(all, func(row device.Register) bool { return row.Offset == r.Offset }) {
			all = append(all, device.Register{Name: r.Name, Offset: r.Offset, Fields: s.applyRules(rules{lacks(device.Word, r.Name+" register")}, &r)})
		}
	}
	slices.SortStableFunc(all, func(a, b device.Register) int { return cmp.Compare(a.Offset, b.Offset) })
	return all
}

// applyRules returns the fields of a register. The table's description of it may be nil.
func (s *slot) applyRules(all rules, described *stm32data.Register) (fields []device.Field) {
	var taken uint32
	add := func(f device.Field) {
		if f.Bits &^= taken; f.Bits != 0 && f.Name != noField {
			fields = append(fields, f)
		}
		taken |= f.Bits
	}
	defaults := s.fieldsOf(described)
	for _, rule := range all {
		if rule.Name != "" {
			add(rule)
			continue
		}
		for _, f := range defaults {
			add(device.Field{Name: f.Name, Bits: f.Bits & rule.Bits, Access: rule.Access, Feature: rule.Feature})
		}
	}
	for _, f := range defaults {
		add(f)
	}
	slices.SortStableFunc(fields, func(a, b device.Field) int { return cmp.Compare(a.Bits&-a.Bits, b.Bits&-b.Bits) })
	return fields
}

// fieldsOf returns a register's fields as the table has them. One that lists none is a single word.
func (s *slot) fieldsOf(r *stm32data.Register) (fields []device.Field) {
	if r == nil {
		return nil
	}
	described := slices.Collect(r.Fields())
	if len(described) == 0 {
		described = []stm32data.Field{{Name: r.Name, Bits: device.Word}}
	}
	for _, f := range described {
		field := device.Plain(f.Name, f.Bits)
		switch {
		case !r.Writable:
			field.Access = device.AccessReadOnly
		case !r.Readable:
			field.Access = device.AccessWriteOnly
		case s.accessByName != nil:
			field.Access = s.accessByName(f.Name)
		}
		fields = append(fields, field)
	}
	return fields
}
