package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// A writeRule says that some bits of a register can be written only at certain times.
type writeRule struct {
	bits uint32
	// allowed must not depend on bits of the register that a write can change.
	allowed func() bool

	// These describe a write that would have changed the bits, had it been allowed.
	finding      finding.Name
	when, advice string
	// meant, if it is set, says whether firmware can have meant such a write to change them.
	meant func(old, written uint32) bool
}

// settingRule returns a rule that is no write protection, but follows from how the peripheral works.
func settingRule(bits uint32, allowed func() bool, when, advice string) writeRule {
	return writeRule{bits: bits, allowed: allowed, finding: finding.BadSetting, when: when, advice: advice}
}

// guard returns the row under some rules, and reports the first that a write breaks. The
// row's OnWrite is not called if they refuse the whole word.
func (s *slot) guard(row device.Register, all ...writeRule) device.Register {
	name, ownLock, onWrite := row.Name, row.Locked, row.OnWrite
	refused := func() (bits uint32) {
		for _, rule := range all {
			bits |= device.Bits(!rule.allowed(), rule.bits)
		}
		return bits
	}
	row.Locked = refused
	if ownLock != nil {
		row.Locked = func() uint32 { return refused() | ownLock() }
	}
	row.OnWrite = func(old, written uint32) {
		for _, rule := range all {
			if !rule.allowed() && changedBy(s.fieldsOfRow(name), old, written)&rule.bits != 0 && (rule.meant == nil || rule.meant(old, written)) {
				s.reportBroken(rule, "has its "+name+" written")
				break
			}
		}
		if onWrite != nil && refused() != device.Word {
			onWrite(old, written)
		}
	}
	return row
}

// fieldsOfRow returns those of a row, as the table has completed them.
func (s *slot) fieldsOfRow(name string) []device.Field {
	rows := s.Registers()
	return rows[slices.IndexFunc(rows, func(r device.Register) bool { return r.Name == name })].Fields
}

// changedBy returns the bits that a write asks to change, or that are commands which it gives.
func changedBy(fields []device.Field, old, written uint32) (bits uint32) {
	for _, f := range fields {
		switch f.Access {
		case device.AccessReadOnly:
		case device.AccessZeroClears:
			bits |= old &^ written & f.Bits
		default:
			bits |= (old ^ written) & f.Bits
		}
	}
	return bits
}

func (s *slot) reportBroken(rule writeRule, what string) {
	s.report(rule.finding, 0, what+" "+rule.when+", so the write is ignored", rule.advice)
}
