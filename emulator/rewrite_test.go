package emulator

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/shared"
)

// A relay is a program in RAM of one leg for each page. A leg adds to r0, and runs or jumps into the
// next page. The last counts r1 down and goes back to the first, or stops at a BKPT.
type relay struct {
	sums [relayLegs]uint32 // what each leg adds
}

const relayLegs = 8

// leg makes a new leg for a page, and returns its code.
func (p *relay) leg(r *rand.Rand, number int) []byte {
	const addsR0, cmpR0, nop, branch, halfwords = 0x3000, 0x2800, 0xBF00, 0xE000, shared.PageSize / 2
	var code []uint16
	length := []int{1 + r.IntN(20), halfwords - 1, halfwords}[r.IntN(3)]
	if number == relayLegs-1 {
		length = min(length, 20)
	}
	for p.sums[number] = 0; len(code) < length; {
		n := uint16(r.IntN(256))
		form := []uint16{addsR0 | n, cmpR0 | n, nop}[r.IntN(3)]
		if code = append(code, form); form == addsR0|n {
			p.sums[number] += uint32(n)
		}
	}
	switch {
	case number == relayLegs-1: // subs r1, #1; beq to the BKPT; b to the start; bkpt
		code = append(code, 0x3901, 0xD000)
		code = append(code, branch|uint16(-(number*halfwords+len(code)+2))&0x7FF, 0xBE00)
	case length < halfwords:
		code = append(code, branch|uint16(halfwords-length-2)&0x7FF)
	}
	bytes, _ := binary.Append(nil, binary.LittleEndian, code)
	return bytes
}

// TestRewrittenCodeRunsAsRewritten changes one page of a hot program at a time. The result must be the
// sum that the legs now make, in the cycles of a machine that has forgotten everything.
func TestRewrittenCodeRunsAsRewritten(t *testing.T) {
	for _, e := range testEngines() {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			r, program := rand.New(rand.NewPCG(1, 2)), relay{}
			subject, forgetful := newTestMachine(t, testBoard(), e.config), newTestMachine(t, testBoard(), Config{Engine: EngineInterpreter})
			for round := range 600 {
				number := round
				if round >= relayLegs {
					number = r.IntN(relayLegs)
				}
				code, laps := program.leg(r, number), 1+r.Uint32N(12)
				for _, m := range []*Machine{subject, forgetful} {
					if err := m.WriteMemory(testCodeRAM+uint32(number)*shared.PageSize, code); err != nil {
						t.Fatal(err)
					}
				}
				if round < relayLegs {
					continue
				}
				var want uint32
				for _, sum := range program.sums {
					want += sum * laps
				}
				forgetful.graph.Flush()
				runRelay(t, forgetful, laps)
				if got := runRelay(t, subject, laps); got != want || subject.Cycles() != forgetful.Cycles() {
					t.Fatalf("round %d: %d after %d cycles, want %d after %d", round, got, subject.Cycles(), want, forgetful.Cycles())
				}
			}
		})
	}
}

func runRelay(t *testing.T, m *Machine, laps uint32) uint32 {
	m.Reset(SystemReset)
	m.s.R[0], m.s.R[1] = 0, laps
	m.s.Jump(testCodeRAM | 1)
	if stop, ok := errors.AsType[*BreakpointError](m.Run(t.Context())); !ok {
		t.Fatalf("the run ended with %v", stop)
	}
	return m.s.R[0]
}

// TestRewritingKeepsOtherTranslations checks that code outside the changed page is not translated again.
func TestRewritingKeepsOtherTranslations(t *testing.T) {
	m := newTestMachine(t, testBoard(), Config{Engine: EnginePortable})
	if m.hot == nil {
		t.Skip("this host has no translator")
	}
	const last = testCodeRAM + 4*shared.PageSize
	m.Write32(testCodeRAM, 0xD1FD_3901)   // subs r1, #1; bne to that
	m.Write32(testCodeRAM+4, 0xBF00_E1FC) // b last
	m.Write32(last, 0xBE00_2001)          // movs r0, #1; bkpt
	runRelay(t, m, 1000)
	// The position after the loop's branch has been taken is the one that is hot.
	m.Reset(SystemReset)
	m.s.R[1] = 1000
	m.s.Jump(testCodeRAM | 1)
	for m.s.R[1] > 900 || m.s.R[cpu.PC] != testCodeRAM {
		_ = m.RunUntil(t.Context(), m.CoreClock(), m.Cycles()+1)
	}
	loop := m.position()
	before := m.hot.Lookup(loop)
	m.Write32(last, 0xBE00_2002)
	if after := m.hot.Lookup(loop); before == 0 || after != before {
		t.Errorf("the loop's code was at %d and is at %d", before, after)
	}
	if got := runRelay(t, m, 1000); got != 2 {
		t.Errorf("r0 is %d, want 2", got)
	}
}
