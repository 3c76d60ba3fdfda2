package timing

import (
	"math/rand/v2"
	"testing"

	"github.com/embsim/embsim/emulator/internal/thumb"
)

func TestBeforeChangesNoCost(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var model Model
	var whole, reduced State
	var it thumb.ITState
	addr, reductions := uint32(0x100), 0
	for range 50_000 {
		in := thumb.Decode(addr, uint16(r.Uint32()), uint16(r.Uint32()), it)
		if r.IntN(8) == 0 {
			in = thumb.Decode(addr, 0xBF00|uint16(r.Uint32N(0xE0)), 0, it)
		}
		if in.Op == thumb.Undefined || in.Unpredictable() {
			continue
		}
		facts := Facts{Passed: in.Cond == thumb.AL || r.IntN(2) == 0, Data: Port{Bus: SystemBus, Block: 1}}
		before := reduced.Before(&in)
		if before != reduced {
			reductions++
		}
		var want, got Cost
		want, whole = model.Step(whole, &in, &facts)
		if got, reduced = model.Step(before, &in, &facts); got != want {
			t.Fatalf("%v costs %+v, want %+v", &in, got, want)
		}
		if addr, it = addr+uint32(in.Size), it.Advance(); in.Op == thumb.IT {
			it = thumb.ITState(in.Imm)
		}
	}
	if reductions == 0 {
		t.Error("Before changed no state")
	}
}
