package thumb

import (
	"math/bits"
	"slices"
)

// A form is one encoding of an operation. Its pattern spells the encoding from
// the top bit down, with spaces for the eye. A digit must match, a dash is
// ignored, and the bits under one letter join into a field:
//
//	d n m a   Rd, Rn, Rm, Ra         i   immediate
//	x         Rd and Rn at once      s   set flags
//	t v       Rt, Rt2                c   condition
//	z         Rm over again          l   register list
//	F G H     Sd, Sn, Sm, over 2     y   kind of shift
//	f g h     their lowest bits      k   shift amount, or lowest bit of a field
//	p u w     index, add, writeback  r   rotation in bytes
//	b         width, or MSR's mask   j   stray bits of an immediate
//	I         top of a 16-bit immediate
//
// Bits that the manual says should be 0 or 1 must be, or the encoding is
// undefined. Where forms overlap, the earlier one wins.
type form struct {
	op      Op
	pattern string
	traits  trait
}

// A trait is something about a form that its pattern does not show.
type trait uint16

const (
	flags        trait = 1 << iota // sets flags
	flagsOutside                   // sets flags unless inside an IT block
	fromSP                         // Rn is SP
	toSP                           // Rd is SP
	modified                       // the immediate is a modified one (A5.3.2)
	words                          // the immediate counts words
	halfwords                      // the immediate counts halfwords
	negative                       // the immediate is subtracted
	literal                        // the base is the PC, rounded down to a word
	writeback                      // the base is always written back
	unprivileged                   // the access is made without privilege
	double                         // the operands are written as doubles
)

// An index finds the first form that matches an encoding. For each value of
// each of the eight nibbles it holds the set of forms which allow that value,
// so the matches are an intersection of eight sets.
type index struct {
	forms  []form
	runs   [][]run         // of each form
	allows [][8][16]uint64 // a word for every 64 forms
}

func newIndex() *index {
	forms := slices.Concat(narrowForms, dataForms, multiplyForms, memoryForms, controlForms, floatForms)
	x := &index{forms: forms, allows: make([][8][16]uint64, (len(forms)+63)/64)}
	x.runs = make([][]run, len(forms))
	all := make([]run, 0, 5*len(forms))
	for i, f := range forms {
		start := len(all)
		all = f.appendRuns(all)
		x.runs[i] = all[start:]
		mask, value := f.fixed()
		for n := range 8 {
			// Count through the values of the free bits.
			free, set := ^mask>>(4*n)&15, &x.allows[i/64][n]
			for v := free; ; v = (v - 1) & free {
				set[value>>(4*n)&15|v] |= 1 << (i % 64)
				if v == 0 {
					break
				}
			}
		}
	}
	return x
}

// find returns the form of an encoding whose first halfword is on top, with its runs, or nil.
func (x *index) find(code uint32) (*form, []run) {
	for w := range x.allows {
		a := &x.allows[w]
		set := a[7][code>>28] & a[6][code>>24&15] & a[5][code>>20&15] & a[4][code>>16&15] &
			a[3][code>>12&15] & a[2][code>>8&15] & a[1][code>>4&15] & a[0][code&15]
		if set != 0 {
			i := w*64 + bits.TrailingZeros64(set)
			return &x.forms[i], x.runs[i]
		}
	}
	return nil, nil
}

// fixed returns the bits that the pattern spells in digits, and their value.
func (f *form) fixed() (mask, value uint32) {
	bit := uint32(1) << 31
	for _, c := range []byte(f.pattern) {
		switch c {
		case ' ':
			continue
		case '1':
			value |= bit
			mask |= bit
		case '0':
			mask |= bit
		}
		bit >>= 1
	}
	return mask, value
}

// fields holds the fields of one encoding, by letter.
type fields struct {
	value   [64]uint32
	present uint64
}

// A run is some adjacent bits of a pattern that have the same letter.
type run struct{ letter, shift, width uint8 }

// appendRuns appends the runs of the form's pattern, from the top bit down.
func (f *form) appendRuns(runs []run) []run {
	shift, previous := uint8(32), byte(0)
	for _, c := range []byte(f.pattern) {
		if c == ' ' {
			continue
		}
		shift--
		if c >= 'A' && c == previous {
			runs[len(runs)-1].shift = shift
			runs[len(runs)-1].width++
		} else if c >= 'A' {
			runs = append(runs, run{c % 64, shift, 1})
		}
		previous = c
	}
	return runs
}

func (f *fields) read(runs []run, code uint32) {
	for _, r := range runs {
		f.value[r.letter%64] = f.value[r.letter%64]<<(r.width%32) | code>>(r.shift%32)&(1<<(r.width%32)-1)
		f.present |= 1 << (r.letter % 64)
	}
}

func (f *fields) has(letter byte) bool { return f.present>>(letter%64)&1 != 0 }

// get returns a field, or 0 if the pattern has none of that letter.
func (f *fields) get(letter byte) uint32 { return f.value[letter%64] }

// cleared reports whether a one-bit field is present and 0.
func (f *fields) cleared(letter byte) bool { return f.has(letter) && f.get(letter) == 0 }

func (f *fields) reg(letter byte) Reg {
	if !f.has(letter) {
		return NoReg
	}
	return Reg(f.get(letter))
}

func (f *fields) single(high, low byte) SReg {
	if !f.has(high) {
		return NoSReg
	}
	return SReg(f.get(high)<<1 | f.get(low))
}
