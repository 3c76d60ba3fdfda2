package hosting

import (
	"bytes"
	"errors"
	"slices"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/expert"
	"github.com/embsim/embsim/executor"
)

// A shape is where a step starts, and which of its pointers to tasks are not 0. Together
// with [executor.Step.Decisions], it decides the path that the firmware's code takes.
type shape struct {
	pc                uint32
	from, taken, rest bool
}

type shapedShortcut struct {
	shape
	*expert.Shortcut
	passes bool // it comes by its own start again
}

// A shortcutTable holds the shortcuts that one loop has learnt. A plain queue has four
// kinds of step. A sorted one has a kind for every sequence of comparisons, so the table
// has a limit, and once it is full the firmware does any new kind of step itself.
type shortcutTable struct {
	plain []shapedShortcut            // for steps without decisions
	byKey map[string][]shapedShortcut // for the others
	count int

	params [paramCount]uint32 // of the step in hand; every shortcut reads them from here
	key    []byte             // scratch space
}

// The pointers that differ between two steps of one kind, as indexes of [shortcutTable.params].
const (
	paramFrom = iota
	paramTaken
	paramTask
	paramRest
	paramPollFn
	paramCount
)

const (
	maxShortcuts = 2048 // of one loop
	maxVariants  = 64   // with the same key
	maxDecisions = 128

	// The rehearsal of a step may take this many instructions, and as many again
	// for each decision. Unoptimised builds need a few hundred.
	stepLimit = 2000
)

// shortcut returns the shortcut for a planned step, which it learns if it is new.
// It returns nil to leave the step to the firmware.
func (h *Host) shortcut(l *loop, s *executor.Step) *expert.Shortcut {
	table, key := l.shortcuts, s.Decisions
	// These are assigned one by one. To assign the array would make the host's processor
	// stall, as it does when one wide load follows several narrow stores.
	p := &table.params
	p[paramFrom], p[paramTaken], p[paramTask] = uint32(s.From), uint32(s.Taken), uint32(s.Task)
	p[paramRest], p[paramPollFn] = uint32(s.Rest), s.PollFn

	if h.tracker.Scattered() {
		key = h.keyWithMemories(l, s)
	}
	candidates := table.plain
	if len(key) != 0 {
		candidates = table.byKey[string(key)]
	}
	want := shape{pc: h.regs.R[cpu.PC], from: s.From != 0, taken: s.Taken != 0, rest: s.Rest != 0}
	for i := range candidates {
		if c := &candidates[i]; c.shape == want && c.Applies() {
			return c.Shortcut
		}
	}
	if table.count == maxShortcuts || len(candidates) == maxVariants || len(s.Decisions) > maxDecisions {
		return nil
	}
	tasks, err := l.batch.Tasks()
	if err != nil {
		h.corruptBatch(l, err)
		return nil
	}
	shortcut, err := h.learn(l, s, tasks)
	if err != nil {
		h.fallBack("its loop differs from Embassy's between two polls: " + err.Error())
		return nil
	}
	table.add(key, shapedShortcut{want, shortcut, shortcut.Passes(want.pc) != 0})
	return shortcut
}

func (t *shortcutTable) add(key []byte, s shapedShortcut) {
	t.count++
	if len(key) == 0 {
		t.plain = append(t.plain, s)
		return
	}
	if t.byKey == nil {
		t.byKey = map[string][]shapedShortcut{}
	}
	t.byKey[string(key)] = append(t.byKey[string(key)], s)
}

// keyWithMemories extends a step's decisions by the memory that each of its tasks lies in. The
// step's cycles depend on those, since two accesses are pipelined only if they go to the same memory.
func (h *Host) keyWithMemories(l *loop, s *executor.Step) []byte {
	const separator = 0xFF
	tasks := []executor.TaskRef{s.Task}
	if len(s.Decisions) != 0 {
		tasks, _ = l.batch.Tasks() // Plan has walked them without an error
	}
	key := append(append(l.shortcuts.key[:0], s.Decisions...), separator)
	for _, t := range tasks {
		key = append(key, byte(h.tracker.MemoryOf(t)))
	}
	l.shortcuts.key = key
	return key
}

// learn rehearses the firmware's own instructions for the planned step, which may touch the given
// tasks. It checks that they poll the same task as Go would, and leave the same bytes in the queues.
func (h *Host) learn(l *loop, s *executor.Step, tasks []executor.TaskRef) (*expert.Shortcut, error) {
	const pointerSize = 4
	ram, head, size := h.tracker.Memory(), l.executor.HeadAddr, h.layout.HeaderSize
	owned := [][]byte{ram.RAM(head, pointerSize)} // live views of all that the step may change
	for _, t := range tasks {
		owned = append(owned, ram.RAM(uint32(t), size))
	}
	var afterFirmware []byte
	shortcut, err := expert.Learn(h.m, expert.Stretch{
		Limit: stepLimit * (1 + len(s.Decisions)),
		Ends: func() bool {
			if h.regs.R[cpu.PC] == s.PollFn&^1 && h.regs.R[0] == uint32(s.Task) {
				afterFirmware = slices.Concat(owned...)
			}
			return afterFirmware != nil
		},
		Owned: func(addr uint32) bool {
			return addr == head || slices.ContainsFunc(tasks, func(t executor.TaskRef) bool { return addr-uint32(t) < size })
		},
		Params: l.shortcuts.params[:], Span: size,
		OwnBreak: h.hasBreakAt,
	})
	if err != nil {
		return nil, err
	}

	// Do the step in Go to compare the results, and then put the bytes back.
	before := slices.Concat(owned...)
	l.batch.Commit()
	afterGo := slices.Concat(owned...)
	for _, part := range owned {
		before = before[copy(part, before):]
	}
	if !bytes.Equal(afterGo, afterFirmware) {
		return nil, errors.New("it leaves other bytes in the task headers")
	}
	return shortcut, nil
}
