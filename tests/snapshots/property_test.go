package snapshots

import (
	"cmp"
	"flag"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/emulator/snapshot"
	"github.com/embsim/embsim/internal/testenv/audit"
)

var (
	seed      = flag.Uint64("seed", 1, "chooses the moments of the snapshots, and the order of the restores")
	snapshots = flag.Int("snapshots", 3, "how many snapshots of each run to return to, besides those of the moments that must be hit")
	elfs      = flag.String("elfs", "", "a pattern of ELF files to test for two seconds each, in place of the usual firmware")
)

// A run that is paused, saved and restored at any moments is the same as one that is left alone.
// After each restore, every value that can be reached from the Simulation must be as it was.
func TestSnapshotsChangeNothing(t *testing.T) {
	all := subjects(t)
	if *elfs != "" {
		all = nil
		for _, path := range must(filepath.Glob(*elfs))(t) {
			config := embsim.Config{For: embsim.Duration{Time: 2 * time.Second}}
			all = append(all, subject{name: filepath.Base(path), image: must(embsim.Load(path))(t), config: config})
		}
	}
	for _, s := range all {
		t.Run(s.name, s.test)
	}
}

func (s subject) test(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(s.name)))))
	reference := s.start(t, true)
	reference.noteLandmarks()
	observed := reference.runToEnd()
	cycles := chooseCycles(random, observed.Result.Cycles, reference.landmarks)
	s.check(t, true, observed, cycles, random)
	s.check(t, false, s.start(t, false).runToEnd(), cycles, random)
}

func TestEveryBoardOrSeriesHasASubject(t *testing.T) {
	var chips []string
	for _, s := range subjects(t) {
		chips = append(chips, s.start(t, false).Machine().Board().Name)
	}
	tested := map[string]bool{}
	for _, line := range board.Lines() {
		group := cmp.Or(line.Series, line.Name)
		tested[group] = tested[group] || slices.ContainsFunc(chips, func(chip string) bool { return strings.HasPrefix(chip, line.Name) })
	}
	for group, ok := range tested {
		if !ok {
			t.Errorf("no subject runs on %s", group)
		}
	}
}

// chooseCycles returns the cycles at which to pause, in order. Most are shortly after
// a landmark, since a cycle that is drawn evenly nearly always falls in a sleep.
func chooseCycles(random *rand.Rand, length uint64, landmarks map[string][]uint64) []uint64 {
	cycles := []uint64{0}
	for range 50 {
		cycles = append(cycles, random.Uint64N(length+1))
	}
	for _, kind := range slices.Sorted(maps.Keys(landmarks)) {
		for range 40 {
			at := landmarks[kind][random.IntN(len(landmarks[kind]))]
			cycles = append(cycles, at+random.Uint64N(1<<random.IntN(14)))
		}
	}
	slices.Sort(cycles)
	return slices.Compact(cycles)
}

// A saved is a snapshot, with what the test knew at that moment.
type saved struct {
	state   *snapshot.State
	cycle   uint64
	record  record
	reading audit.Reading
}

func (s subject) check(t *testing.T, observed bool, want end, cycles []uint64, random *rand.Rand) {
	r := s.start(t, observed)
	missing := slices.Clone(s.moments)
	if !observed { // events tell where the core is
		missing = slices.DeleteFunc(missing, func(m moment) bool { return m.name == inHandler.name || m.name == inPoll.name })
	}

	// The run pauses at every cycle, and is saved at some.
	var all []saved
	var result *embsim.Result
	for _, cycle := range cycles {
		if now := r.Machine().Cycles(); cycle > now {
			if result = must(r.RunFor(t.Context(), embsim.Duration{Cycles: cycle - now}))(t); result != nil {
				break
			}
		}
		before := len(missing)
		if cycle != 0 {
			missing = slices.DeleteFunc(missing, func(m moment) bool { return m.now(r) })
		}
		if cycle == 0 || len(missing) < before || random.IntN(len(cycles)) < *snapshots {
			state := must(r.Snapshot())(t)
			all = append(all, saved{state, r.Machine().Cycles(), r.clone(), audit.Read(r.Simulation)})
		}
	}
	if result == nil {
		result = must(r.Run(t.Context()))(t)
	}
	if diff := want.difference(r.endedWith(result)); diff != "" {
		t.Fatalf("pausing and saving changed the run (observed: %t):\n%s", observed, diff)
	}
	for _, m := range missing {
		t.Errorf("no snapshot was taken in the middle of %s", m.name)
	}

	restore := func(to saved) {
		if err := r.Restore(to.state); err != nil {
			t.Fatal(err)
		}
		r.record = to.record.clone()
	}
	for _, i := range random.Perm(len(all)) {
		// A detour first, so that the restore may lead forwards, and comes from a run that has not ended.
		restore(all[random.IntN(len(all))])
		must(r.RunFor(t.Context(), embsim.Duration{Cycles: 1 + random.Uint64N(1<<random.IntN(20))}))(t)

		restore(all[i])
		if lines := all[i].reading.Differences(audit.Read(r.Simulation)); lines != nil {
			t.Fatalf("the snapshot of cycle %d misses state (observed: %t):\n%s", all[i].cycle, observed, strings.Join(lines[:min(len(lines), 12)], "\n"))
		}
		if diff := want.difference(r.runToEnd()); diff != "" {
			t.Fatalf("the run differs after a restore to cycle %d (observed: %t):\n%s", all[i].cycle, observed, diff)
		}
	}
}
