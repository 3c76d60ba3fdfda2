package shared

import (
	"slices"

	"github.com/embsim/embsim/emulator/cpu"
)

// Saved is the part of a [State] that lasts from one run of an engine to the next, and is no cache.
type Saved struct {
	registers                            cpu.Registers
	instructions                         uint64
	stackFloor, stackCeiling             uint32
	fpReady, pending, mayMask, following bool
	armed                                Gates
	masking                              Masking
	permits                              Permits
	caches                               savedCaches
}

// Save copies the state, while no engine runs.
func (s *State) Save() Saved {
	return Saved{
		registers: s.Registers, instructions: s.Instructions, stackFloor: s.StackFloor, stackCeiling: s.StackCeiling,
		fpReady: s.FPReady, pending: s.Pending, mayMask: s.MayMask, following: s.Following,
		armed: s.Armed, masking: s.Masking, permits: s.Permits, caches: s.Caches.save(),
	}
}

// Restore is the inverse of [State.Save].
func (s *State) Restore(saved *Saved) {
	s.Registers, s.Instructions, s.StackFloor, s.StackCeiling = saved.registers, saved.instructions, saved.stackFloor, saved.stackCeiling
	s.FPReady, s.Pending, s.MayMask, s.Following = saved.fpReady, saved.pending, saved.mayMask, saved.following
	s.Armed, s.Masking, s.Permits, s.At = saved.armed, saved.masking, saved.permits, 0
	s.Caches.restore(&saved.caches)
}

// savedCaches holds the lines in the flash caches, in the order of their use.
type savedCaches struct {
	logged [2][]Cell // oldest first, for each cache of one set
	sets   []Pair
}

func (c *Caches) save() (s savedCaches) {
	for id := range CacheID(len(c.Logs)) {
		if c.ways[id] != 0 {
			c.compact(id)
			s.logged[id] = slices.Clone(c.Cells[c.Logs[id].Start:c.Logs[id].End])
		}
	}
	if c.Paired(CodeCache) {
		s.sets = slices.Clone(c.Sets[:c.SetMask+1])
	}
	return s
}

func (c *Caches) restore(s *savedCaches) {
	for id := range CacheID(len(c.Logs)) {
		if c.ways[id] != 0 {
			c.compact(id) // which is quicker than emptying a long log
		}
		c.Empty(id, 0, 0)
		c.ways[id] = uint32(len(s.logged[id]))
		for _, line := range s.logged[id] {
			c.log(id, line)
		}
	}
	if s.sets == nil {
		return
	}
	c.emptySets(len(s.sets))
	for i, set := range s.sets {
		c.Sets[i] = set
		if set.Newest < MaxLines {
			c.Cells[set.Newest] = 1
		}
		if oldest := set.Newest ^ set.Both; oldest < MaxLines {
			c.Cells[oldest] = 1
		}
	}
}
