package board_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/snapshot"
	"github.com/embsim/embsim/internal/testenv/audit"
	"github.com/embsim/embsim/internal/testenv/boards"
	"github.com/embsim/embsim/internal/testenv/unkept"
)

var rounds = flag.Uint64("rounds", 2, "how often the test of snapshots goes through each board's peripherals")

func TestEveryBoardReturnsToItsSnapshots(t *testing.T) {
	for i, entry := range boards.Unlike() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			e := newExerciser(t, entry.Board)
			for round := range *rounds {
				if missed := e.missedBySnapshots(uint64(i)<<48 | round<<24); len(missed) > 0 {
					t.Fatalf("round %d:\n%s", round, strings.Join(missed[:min(len(missed), 20)], "\n"))
				}
			}
		})
	}
}

// missedBySnapshots goes through the peripherals once, and returns the signs of state that a restore did not bring back.
func (e *exerciser) missedBySnapshots(seed uint64) (missed []string) {
	const steps = 120
	all := e.Peripherals()
	e.exercise(seed, steps, all...)
	start, before := e.save(), audit.Read(e.Machine)

	for _, p := range all {
		// A second peripheral shares some of the steps, since many drive or trigger each other.
		seed += 4
		pair := []emulator.Peripheral{p, p, p, pick(e, all)}
		e.exercise(seed, steps, pair...)
		saved := e.save()
		first := e.exercise(seed+1, steps, pair...)
		e.exercise(seed+2, steps/2, pair...)
		e.restore(saved)

		e.inspect = true
		second := e.exercise(seed+1, steps, pair...)
		e.inspect = false
		if i := firstDifference(first, second); i >= 0 {
			missed = append(missed, p.Name+" went on with "+first[i]+"  and after a restore, under a debugger's eye, with "+second[i])
		}
	}
	e.restore(start)
	missed = append(missed, before.Differences(audit.Read(e.Machine))...)
	e.boot()
	return missed
}

// firstDifference returns an index of both logs, or -1 if they are the same.
func firstDifference(a, b []string) int {
	if slices.Equal(a, b) {
		return -1
	}
	i := 0
	for i < min(len(a), len(b))-1 && a[i] == b[i] {
		i++
	}
	return i
}

func (e *exerciser) save() *snapshot.State {
	e.t.Helper()
	state, err := e.Snapshot()
	if err != nil {
		e.t.Fatal(err)
	}
	return state
}

func (e *exerciser) restore(state *snapshot.State) {
	e.t.Helper()
	if err := e.Restore(state); err != nil {
		e.t.Fatal(err)
	}
}

// forgetful keeps neither of its counts. Firmware can see one of them.
type forgetful struct {
	*device.Block
	shown, hidden uint32
}

func TestAFieldThatIsNotKeptIsFound(t *testing.T) {
	chip := board.Default().Board
	build := chip.Build
	chip.Build = func(m *emulator.Machine) {
		build(m)
		f := &forgetful{Block: device.NewBlock(m, device.Site{Range: emulator.Range{Name: "FORGETFUL", Base: 0x50000000, Size: 4}})}
		f.Declare(device.Register{
			Name: "COUNT", Peek: func() uint32 { return f.shown },
			OnWrite: func(_, _ uint32) { f.shown, f.hidden = f.shown+1, f.hidden+1 },
		})
		f.Map(f)
	}
	missed := strings.Join(newExerciser(t, chip).missedBySnapshots(0), "\n")
	for _, want := range []string{"FORGETFUL went on with", ".hidden was"} {
		if !strings.Contains(missed, want) {
			t.Errorf("%q is not among\n%s", want, missed)
		}
	}
}

// The random test sees only the state that it happens to change. This one reads the source.
func TestPeripheralsAssignOnlyToStateThatIsKept(t *testing.T) {
	found, err := unkept.Find("./internal/...", "../device/counter", "../device/serial")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range found {
		t.Error(line)
	}
}
