package budget

import (
	"fmt"
	"testing"

	"github.com/embsim/embsim/firmware/embassy"
)

func TestArenaFit(t *testing.T) {
	pool := func(size, align uint64) embassy.Pool {
		return embassy.Pool{Storage: embassy.InArena, Slots: 2, Slot: &embassy.Slot{Size: size / 2, Align: align}}
	}
	words, doubles := []embassy.Pool{pool(40, 4), pool(56, 4)}, []embassy.Pool{pool(48, 8), pool(48, 8)}
	for _, test := range []struct {
		pools    []embassy.Pool
		capacity uint64
		want     string
	}{
		{words, 96, "true"},
		{words, 95, "false"},
		{doubles, 96, "unknown"}, // the arena may start 4 bytes short of their alignment
		{doubles, 100, "true"},
		{[]embassy.Pool{{Storage: embassy.InArena}}, 4096, "unknown"},
	} {
		r := Report{Executor: &Executor{Arena: fit(&embassy.Arena{Capacity: test.capacity}, test.pools, 4)}}
		got := "unknown"
		if fits := r.Executor.Arena.Fits; fits != nil {
			got = fmt.Sprint(*fits)
		}
		r.findArenaMisfit()
		if warned := len(r.Findings) == 1 && r.Findings[0].Kind == ArenaTooSmall; got != test.want || warned != (got == "false") {
			t.Errorf("%d bytes: fits %s, want %s; findings %+v", test.capacity, got, test.want, r.Findings)
		}
	}
}
