package profile

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
)

// A piece is a run of instructions that all have the same callers. The pieces of
// a segment have consecutive IDs.
type piece struct {
	last     *count // that it went to, which is mostly the next as well
	pc       uint32
	returnTo uint32 // if it ends in a call
	cycles   uint32
	exit     exit
	final    bool // of its segment

	code *[]cost
}

type pieceID uint32

type cost struct{ pc, cycles uint32 }

// An exit is what the last instruction of a piece does to the call stack.
type exit uint8

const (
	sequential exit = iota // or a branch that stays in the same call
	calls
	returns // through the LR or from the stack
	jumps   // through another register: a tail call, a switch, or now and then a return
)

// These pieces stand for cycles outside any instruction, and are counted by the cycle.
const (
	exceptionEntry pieceID = iota
	exceptionReturn
	stalled // waking, lazy stacking, an instruction that faults, or a write to flash
	pseudoCount
)

func pseudoPieces() []piece { return make([]piece, pseudoCount) }

func (id pieceID) pseudoName() string {
	return [...]string{"[exception entry]", "[exception return]", "[stall]"}[id]
}

// cut makes the pieces of a segment.
func (p *Profiler) cut(segment emulator.SegmentID) {
	for len(p.first) <= int(segment) {
		p.first = append(p.first, 0)
	}
	p.first[segment] = pieceID(len(p.pieces))
	var open *piece
	for _, in := range p.m.Segment(segment) {
		if open == nil {
			p.pieces = append(p.pieces, piece{pc: in.PC(), last: &p.counts.none, code: new([]cost)})
			open = &p.pieces[len(p.pieces)-1]
		}
		open.cycles += in.Cost.Cycles
		*open.code = append(*open.code, cost{in.PC(), in.Cost.Cycles})
		if open.exit, open.returnTo = exitOf(in), in.Next(); open.exit != sequential {
			open = nil
		}
	}
	p.pieces[len(p.pieces)-1].final = true
}

func exitOf(in emulator.Executed) exit {
	_, direct := in.Target()
	switch {
	case !in.Passed || in.Writes()&(1<<cpu.PC) == 0:
		return sequential
	case in.Calls():
		return calls
	case direct || in.Reads()&(1<<cpu.PC) != 0: // a table branch
		return sequential
	case in.Reads()&(1<<cpu.LR|1<<cpu.SP) != 0:
		return returns
	}
	return jumps
}
