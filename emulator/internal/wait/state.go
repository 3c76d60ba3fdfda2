package wait

import (
	"math"
	"slices"

	"github.com/embsim/embsim/emulator/internal/armv7m"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// An origin says where a value comes from. What is worked out from several values has the greatest of their origins.
type origin uint8

const (
	fixed   origin = iota // it is the same in every lap, so the recording has it
	counted               // from counters that this lap has read
	stale                 // from counters that an earlier lap has read
)

// A value is what is known of a register, a flag or a word of memory.
type value struct {
	Range
	origin origin
}

func (v value) varies() bool { return v.origin != fixed }

func constant(n uint32) value { return value{Range: Range{n, n}} }

// unknown returns a value of which nothing is known but its origin.
func unknown(o origin) value { return value{Range{0, math.MaxUint32}, o} }

// A state holds the values that vary. Any other is the zero value.
type state struct {
	registers [16]value
	flags     [4]value // V, C, Z and N
	words     []word
}

type word struct {
	place uint64
	value
}

// reset makes all that varies in another state stale, and all else fixed.
func (s *state) reset(earlier *state) {
	*s = state{words: s.words[:0]}
	if earlier == nil {
		return
	}
	for r, v := range earlier.registers {
		if v.varies() {
			s.registers[r] = unknown(stale)
		}
	}
	for bit, v := range earlier.flags {
		if v.varies() {
			s.flags[bit] = value{Range{0, 1}, stale}
		}
	}
	for _, w := range earlier.words {
		if w.varies() {
			s.store(w.place, unknown(stale))
		}
	}
}

// renews reports whether nothing is stale, and nothing varies that does not in another state.
func (s *state) renews(other *state) bool {
	same := func(a, b value) bool { return a.origin == fixed || a.origin == counted && b.varies() }
	return slices.EqualFunc(s.registers[:], other.registers[:], same) && slices.EqualFunc(s.flags[:], other.flags[:], same) &&
		!slices.ContainsFunc(s.words, func(w word) bool { return !same(w.value, other.load(w.place)) })
}

// load returns the word that a byte lies in.
func (s *state) load(place uint64) value {
	if i := slices.IndexFunc(s.words, func(w word) bool { return w.place == place&^3 }); i >= 0 {
		return s.words[i].value
	}
	return value{}
}

func (s *state) store(place uint64, v value) {
	if i := slices.IndexFunc(s.words, func(w word) bool { return w.place == place&^3 }); i >= 0 {
		s.words[i].value = v
	} else if v.varies() {
		s.words = append(s.words, word{place &^ 3, v})
	}
}

// register returns a core register as a step reads it. An absent one is 0.
func (s *state) register(step *Step, r thumb.Reg) value {
	switch {
	case r == thumb.NoReg:
		return constant(0)
	case r == thumb.PC:
		return constant(step.Addr + 4)
	case s.registers[r].varies():
		return s.registers[r]
	}
	return constant(step.R[r])
}

// flag returns the flag with a bit number as a step reads it.
func (s *state) flag(step *Step, bit int) value {
	if s.flags[bit].varies() {
		return s.flags[bit]
	}
	return constant(uint32(step.NZCV >> bit & 1))
}

// follow reports whether the steps are sure to be executed as they were recorded.
func (s *state) follow(steps []Step, counters []Range) bool {
	for i := range steps {
		step := &steps[i]
		if !s.decides(step) {
			return false
		}
		if step.Passed && !s.execute(step, counters) || s.registers[thumb.PC].varies() || s.registers[thumb.SP].varies() {
			return false
		}
	}
	return true
}

// decides reports whether a step's condition is sure to come out as it did.
func (s *state) decides(step *Step) bool {
	if step.Op == thumb.CBZ || step.Op == thumb.CBNZ {
		v := s.register(step, step.Rn)
		if step.Passed == (step.Op == thumb.CBZ) {
			return v.High == 0
		}
		return v.Low != 0
	}
	if step.Cond == thumb.AL {
		return true
	}
	var set, open uint32
	for bit := range s.flags {
		f := s.flag(step, bit)
		set, open = set|f.Low<<bit, open|(f.Low^f.High)<<bit
	}
	for some := open; ; some = (some - 1) & open {
		if step.Cond.Holds((set|some)<<28) != step.Passed {
			return false
		}
		if some == 0 {
			return true
		}
	}
}

// execute follows an instruction whose condition holds, and reports whether it does the same in every lap but for its results.
func (s *state) execute(step *Step, counters []Range) bool {
	if step.Access.Count != 0 {
		return s.transfer(step, counters)
	}
	if (step.Op == thumb.MRS || step.Op == thumb.MSR) && step.Imm < armv7m.SysmMSP && step.Imm != armv7m.SysmIPSR { // these move the flags
		return false
	}
	from, reads := fixed, step.Reads()
	for r := range thumb.PC {
		if reads.Has(r) {
			from = max(from, s.registers[r].origin)
		}
	}
	if step.FlagsRead() != 0 {
		from = max(from, s.flags[carryBit].origin)
	}
	r := result{value: unknown(from), carry: Range{0, 1}, overflow: Range{0, 1}}
	if from != fixed && step.Op != thumb.CBZ && step.Op != thumb.CBNZ && !s.compute(step, &r) {
		return false
	}
	for reg, writes := thumb.Reg(0), step.Writes(); reg <= thumb.PC; reg++ {
		switch {
		case !writes.Has(reg):
		case from == fixed, step.Direct():
			s.registers[reg] = value{}
		case reg == step.Rd:
			s.registers[reg] = value{r.Range, from}
		case reg == step.Ra:
			s.registers[reg] = value{r.high, from}
		default:
			return false
		}
	}
	for bit, written := 0, step.FlagsWritten(); bit < len(s.flags); bit++ {
		if written>>bit&1 != 0 {
			s.flags[bit] = value{r.flag(bit), from}
		}
	}
	return true
}

// transfer follows a load or a store.
func (s *state) transfer(step *Step, counters []Range) bool {
	a := &step.Access
	if s.register(step, step.Rn).varies() || s.register(step, step.Rm).varies() || step.Place%uint64(a.Size) != 0 || a.Exclusive {
		return false
	}
	for i := range int(a.Count) {
		place, r := step.Place+uint64(i)*uint64(a.Size), thumb.NoReg
		if !step.FP() && !step.TableBranch() {
			r = step.Transferred(i)
		}
		v := s.load(place)
		switch stored := s.register(step, r); {
		case step.Counter != 0 && (a.Count != 1 || a.Size != 4 && (a.Store || a.Signed || place%4 != 0) || a.Store && stored.varies()):
			return false
		case step.Counter != 0:
			v = value{and(counters[step.Counter-1], constant(math.MaxUint32>>(32-8*a.Size)).Range), counted}
		case a.Store && a.Size == 4:
			v = stored
		case a.Store:
			v = unknown(max(v.origin, stored.origin))
		case a.Size != 4:
			v = unknown(v.origin)
		}
		switch {
		case a.Store:
			s.store(place, v)
		case r != thumb.NoReg:
			s.registers[r] = v
		case v.varies():
			return false
		}
	}
	return true
}
