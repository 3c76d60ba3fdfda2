package expert_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/expert"
	"github.com/embsim/embsim/emulator/internal/engine/hot"
	"github.com/embsim/embsim/internal/testenv/reference"
)

// Each lap stores its number at one word and then at the next, through one STREX. Every
// eighth stores 0, and the second STREX always fails.
const laps = `
	reset: movs r4, #0
	again: ldr r1, =0x20000000
	       bl swap
	       adds r1, #4
	       bl swap
	back:  adds r4, #1
	       cmp r4, #200
	       bne again
	       bkpt
	swap:  push {r4, lr}
	       ands r0, r4, #7
	       ldrex r2, [r1]
	store: strex r2, r0, [r1]
	       strex r2, r0, [r1]
	       pop {r4, pc}`

// Hooks that may be deferred tell the story that plain ones do, with the trail in its place.
func TestDeferredHooks(t *testing.T) {
	tell := func(t *testing.T, r rig, deferring bool) (story []string, late int) {
		executed := 0
		say := func(what string, sp, value uint32) {
			story = append(story, fmt.Sprintf("%s %d with sp %x at cycle %d, after %d", what, value, sp, r.Cycles(), executed))
		}
		deferred := func(what string) expert.Deferred {
			return func(sp, value uint32) {
				late++
				say(what, sp, value)
			}
		}
		expert.Follow(r.Machine, func(trail []expert.SegmentID) {
			for _, id := range trail {
				executed += len(expert.Segment(r.Machine, id))
			}
		})
		r.OnExclusiveStore(func(s emulator.ExclusiveStore) bool {
			say(fmt.Sprint("word ", s.Addr-testRAM), r.Registers().R[cpu.SP], s.Value)
			return true
		})
		if back := func() { say("back", r.Registers().R[cpu.SP], 0) }; deferring {
			expert.BreakBehind(r.Machine, 1, r.at("back"), back, deferred("back"))
			expert.DeferStore(r.Machine, r.at("store"), testRAM+4, deferred("word 4"))
			expert.DeferStore(r.Machine, r.at("store")+4, testRAM+4, deferred("a store that fails"))
		} else {
			r.Break(r.at("back"), back)
		}
		r.finish(t)
		return story, late
	}
	want, _ := tell(t, newRig(t, laps, reference.Engine), false)
	r := newRig(t, laps, emulator.EngineAuto)
	got, late := tell(t, r, true)
	if diff := cmp.Diff(want, got); diff != "" || len(want) != 600 {
		t.Errorf("%d events (-plain +deferred):\n%s", len(want), diff)
	}
	if hot.Available() && late < 250 {
		t.Errorf("only %d hooks were deferred", late)
	}
}

func TestGates(t *testing.T) {
	const loop = `
		reset: movs r0, #0
		again: adds r0, #1
		here:  cmp r0, #250
		       bne again
		       bkpt`
	onBothEngines(t, loop, func(t *testing.T, r rig) {
		calls := 0
		expert.Arm(r.Machine, 0b110)
		expert.BreakBehind(r.Machine, 0b010, r.at("here"), func() { calls++ }, func(_, _ uint32) { t.Error("an armed break was deferred") })
		if r.finish(t); calls != 250 {
			t.Errorf("an armed break was called %d times", calls)
		}
	})
	t.Run("stopping", func(t *testing.T) {
		r, calls := newRig(t, loop, emulator.EngineAuto), 0
		expert.BreakBehind(r.Machine, 1, r.at("here"), func() {
			calls++
			r.Stop(errEnough)
		}, func(_, _ uint32) { calls++ })
		for err := errEnough; errors.Is(err, errEnough); {
			err = r.Run(t.Context())
		}
		if calls != 250 {
			t.Errorf("the break was called %d times", calls)
		}
	})
	t.Run("more than there are notes", func(t *testing.T) {
		r, calls := newRig(t, loop, emulator.EngineAuto), 0
		expert.Arm(r.Machine, 0b101)
		expert.BreakBehind(r.Machine, 0b010, r.at("here"), func() { calls++ }, func(_, _ uint32) { calls++ })
		if r.finish(t); calls != 250 {
			t.Errorf("the break was called %d times", calls)
		}
	})
}

// A grant spares the break's function ten passes at a time, until the firmware changes a word that a permit depends on.
func TestPermits(t *testing.T) {
	const loop = `
		reset: movs r0, #0
		       ldr r1, =0x20000100
		again: adds r0, #1
		       cmp r0, #205
		       it eq
		       streq r0, [r1, #12]
		here:  cmp r0, #250
		       bne again
		       bkpt`
	onBothEngines(t, loop, func(t *testing.T, r rig) {
		var calls, want []uint32
		expert.Arm(r.Machine, 1)
		expert.BreakBehind(r.Machine, 1, r.at("here"), func() {
			if expert.UsePermit(r.Machine) {
				return
			}
			calls = append(calls, r.Registers().R[0])
			var permits expert.Permits
			permits.Prepare(r.Machine, &expert.Grant{
				PC: r.at("here"), SP: r.Registers().R[cpu.SP], Offsets: [...]uint32{0, 4, 8, 12},
				Structs: slices.Repeat([]uint32{testRAM + 0x100}, 9), OneMore: true,
			})
			permits.Issue(r.Machine)
		}, nil)
		r.finish(t)
		for pass := uint32(1); pass <= 250; pass += 11 {
			if pass == 210 {
				pass = 205
			}
			want = append(want, pass)
		}
		if diff := cmp.Diff(want, calls); diff != "" {
			t.Errorf("the passes with a call (-want +got):\n%s", diff)
		}
	})
}
