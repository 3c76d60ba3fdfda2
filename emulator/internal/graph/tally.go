package graph

import (
	"maps"

	"github.com/embsim/embsim/emulator/internal/shared"
)

// An Outcome is one way in which one instruction can complete.
type Outcome struct {
	// Addr and Bits are the instruction's address and encoding. Code that changes has several encodings at one address.
	Addr, Bits uint32
	Way        Way
}

// A Way says how an instruction completed. A Way of 0 or more is the index that a table
// branch was taken with, and such an execution is also counted as Passed.
type Way int32

// The ways that any instruction can go.
const (
	Passed Way = -1 // it was executed; a conditional branch was taken
	Failed Way = -2 // it was skipped in its IT block; a conditional branch was not taken
)

// Counts says how often each outcome has happened.
type Counts map[Outcome]uint64

// tally collects the counters of shared.Tally, which last only as long as the nodes, into counts that outlive them.
type tally struct {
	counts Counts            // nil unless the graph is counting
	tables map[*Instr]uint32 // where the counters of each table branch start
	routes []*countedRoute
}

// A countedRoute counts the traversals of a route whose cost is cached.
type countedRoute struct {
	leaves []*Leaf
	times  uint64
}

// StartCounting makes the graph and the engines count every instruction. Call it while the graph is
// empty, and only if the state has a tally.
func (g *Graph) StartCounting() {
	g.tally = tally{counts: Counts{}, tables: map[*Instr]uint32{}}
	g.mem.Counting = true
}

// Counting reports whether [Graph.StartCounting] has been called.
func (g *Graph) Counting() bool { return g.tally.counts != nil }

// Counts returns a copy of the counts. The translator's must have been collected first.
func (g *Graph) Counts() Counts {
	g.collect()
	maps.DeleteFunc(g.tally.counts, func(_ Outcome, n uint64) bool { return n == 0 })
	return maps.Clone(g.tally.counts)
}

// SetCounts replaces the counts with a copy of others. The translator's must have been collected first.
func (g *Graph) SetCounts(counts Counts) {
	g.collect()
	g.tally.counts = maps.Clone(counts)
}

// Count counts an execution of a Retire node. It reads the index of a table branch
// from the registers, so call it just before or after the execution.
func (g *Graph) Count(id shared.NodeID) {
	count := &g.mem.Tally.Nodes[id]
	count.Runs++
	if count.FirstCase != 0 {
		g.mem.Tally.Cases[count.FirstCase+uint32(g.caseOf(g.Leaf(id).Instr))]++
	}
}

// AppendOutcomes appends the outcomes that an execution of a leaf counts as. It reads the
// index of a table branch from the registers, so call it just before or after the execution.
func (g *Graph) AppendOutcomes(outcomes []Outcome, leaf *Leaf) []Outcome {
	outcomes = append(outcomes, leaf.outcome())
	if in := leaf.Instr; leaf.Facts.Passed && in.TableBranch() {
		outcomes = append(outcomes, in.outcome(g.caseOf(in)))
	}
	return outcomes
}

// AddOutcomes counts each of the outcomes so many times. A negative number takes counts back.
func (g *Graph) AddOutcomes(outcomes []Outcome, times int64) {
	for _, o := range outcomes {
		g.tally.counts[o] += uint64(times)
	}
}

// AddLeaves counts each of the leaves so many times. The cases of table branches are counted apart.
func (g *Graph) AddLeaves(leaves []*Leaf, times uint64) {
	for _, leaf := range leaves {
		g.tally.counts[leaf.outcome()] += times
	}
}

func (l *Leaf) outcome() Outcome {
	if l.Facts.Passed {
		return l.Instr.outcome(Passed)
	}
	return l.Instr.outcome(Failed)
}

func (in *Instr) outcome(way Way) Outcome { return Outcome{Addr: in.Addr, Bits: in.Bits, Way: way} }

func (g *Graph) caseOf(in *Instr) Way { return Way(min(g.mem.R[in.Rm], shared.CasesPerTable-1)) }

// prepareCount gives a new Retire node its counters.
func (g *Graph) prepareCount(id shared.NodeID, leaf *Leaf) {
	count := shared.NodeCount{}
	if in := leaf.Instr; leaf.Facts.Passed && in.TableBranch() {
		if g.tally.tables[in] == 0 {
			g.tally.tables[in] = uint32(len(g.tally.tables)+1) * shared.CasesPerTable
		}
		count.FirstCase = g.tally.tables[in]
		g.mem.Nodes[id].Index = in.Rm
	}
	g.mem.Tally.Nodes[id] = count
}

// full reports whether another table branch would find no counters.
func (t *tally) full() bool { return (len(t.tables)+2)*shared.CasesPerTable > shared.MaxCases }

// collect moves what the counters hold into the counts.
func (g *Graph) collect() {
	counts := g.tally.counts
	for id := range shared.NodeID(g.notes.length) {
		g.collectNode(id)
	}
	for in, first := range g.tally.tables {
		cases := g.mem.Tally.Cases[first:][:shared.CasesPerTable]
		for index, n := range cases {
			if n != 0 {
				counts[in.outcome(Way(index))] += n
				cases[index] = 0
			}
		}
	}
	for _, r := range g.tally.routes {
		g.AddLeaves(r.leaves, r.times)
		r.times = 0
	}
}

func (g *Graph) collectNode(id shared.NodeID) {
	count, leaf := &g.mem.Tally.Nodes[id], g.Leaf(id)
	if leaf == nil || count.Runs|count.Skips == 0 {
		return
	}
	g.tally.counts[leaf.outcome()] += count.Runs - count.Skips
	g.tally.counts[leaf.Instr.outcome(Failed)] += count.Skips
	count.Runs, count.Skips = 0, 0
}

// releaseCounters collects the counters before their nodes are forgotten.
func (g *Graph) releaseCounters() {
	g.collect()
	clear(g.tally.tables)
	g.tally.routes = nil
}
