package timing

import (
	"math/bits"

	"github.com/embsim/embsim/emulator/internal/thumb"
)

// An operation is what the pipeline has to know of one execution of an instruction.
type operation struct {
	halfwords uint8
	work
	float floatUse

	branch branch
	target uint32 // of a direct branch, and otherwise 0
	viaLR  bool   // it branches to LR

	// address holds the registers that the decode stage adds up to an address.
	address thumb.RegSet

	skipped    bool // it failed its IT condition
	nop        bool
	single     bool // a load or store of one item, which can start under another
	barrier    bool // it waits for the write buffer
	readsFlags bool // a branch with a condition of its own
	writesLR   bool
	hostsIT    bool // an IT can fold onto it
}

// A branch says which stage learns where an operation goes next.
type branch uint8

const (
	sequential branch = iota
	early             // taken, from the decode stage
	untaken           // the decode stage fetched its target in vain
	late              // taken, in the last cycle of the execute stage
)

// work is what the execute stage has left to do for an operation.
type work struct {
	transfers
	cycles uint8 // of its own, after the transfers
	hazards

	usesLSU bool // the DWT books its cycles, and idle ones after it, to LSUCNT
	jumps   bool // it is a late branch, and the fetch unit rests until its last cycle
}

// transfers are those of a load or store that have yet to get the bus.
type transfers struct {
	beats  uint8
	misses uint32 // those that read flash itself, the next in bit 0
	port   Port
	store  bool
	posted bool // the write buffer takes the last one
	split  bool // they are the pieces of an unaligned access
}

// hazards are what an operation means for the one behind it.
type hazards struct {
	// A register cannot go into an address while it is being written. A load
	// writes its base back in the first cycle. What it loads, and a store's base,
	// are forwarded once the last transfer has the bus. Computed registers are
	// known only after the last cycle.
	base, forwarded, computed thumb.RegSet

	shelters  shelter
	mayStall  bool // the fetch unit does not count on it to end in one cycle
	setsFlags bool // the next operation's IT condition is known late
	slowFlags bool // its flags come too late for a branch in the decode stage
}

// A shelter says what may start during the last data phase of a load or store.
type shelter uint8

const (
	shelterNOP shelter = 1 << iota
	shelterSkipped
	shelterSingle
)

func (m Model) describe(in *thumb.Inst, f *Facts) operation {
	writes, transfers := in.Writes(), in.Access.Count != 0
	op := operation{
		halfwords: in.Size / 2, work: work{cycles: 1},
		nop: in.Op == thumb.NOP, skipped: !f.Passed && in.IT.Active(), hostsIT: hostsIT(in),
	}
	if transfers {
		op.address = in.Rn.Set() | in.Rm.Set()
	}
	if writes.Has(thumb.PC) || in.Op == thumb.ISB {
		op.describeBranch(in, f.Passed)
	}
	if !f.Passed {
		return op
	}

	op.writesLR = writes.Has(thumb.LR) && in.Op != thumb.BL && in.Op != thumb.BLX
	op.mayStall, op.setsFlags = mayStall(in), setsFlags(in)
	op.slowFlags = in.Op == thumb.MUL && in.Size == 2
	switch {
	case transfers:
		m.describeTransfer(&op, in, f)
	case op.branch == sequential:
		op.computed, op.cycles = writes, executeCycles(in, f.Quotient)
		op.barrier = in.Op == thumb.DMB || in.Op == thumb.DSB
	}
	if in.FP() {
		m.describeFloat(&op, in)
	}
	return op
}

func hostsIT(in *thumb.Inst) bool {
	switch in.Op {
	case thumb.IT, thumb.CPS, thumb.MUL:
		return false
	case thumb.CMP:
		if in.Rn == thumb.SP {
			return false
		}
	default:
	}
	return in.Size == 2 && in.Access.Count == 0 && !in.IT.Active() && in.Writes()&(thumb.SP.Set()|thumb.PC.Set()) == 0
}

// mayStall reports whether the instruction is of a kind that can take several cycles.
func mayStall(in *thumb.Inst) bool {
	switch in.Op {
	case thumb.SDIV, thumb.UDIV, thumb.MRS, thumb.MSR:
		return true
	default:
		return in.Access.Count != 0 || in.FP()
	}
}

// setsFlags reports whether the instruction sets flags, or would outside an IT block.
func setsFlags(in *thumb.Inst) bool {
	return in.SetFlags || in.Size == 2 && thumb.Decode(0, uint16(in.Bits), 0, 0).SetFlags
}

func executeCycles(in *thumb.Inst, quotient uint8) uint8 {
	const basepri, basepriMax, disable = 17, 18, 1 << 4
	switch in.Op {
	case thumb.SDIV, thumb.UDIV:
		// A real division takes a cycle to start, and one for every four bits.
		return 2 + quotient + oneIf(quotient >= 2)
	case thumb.CPS:
		// Raising the execution priority takes a second cycle.
		return 1 + oneIf(in.Imm&disable != 0)
	case thumb.MSR:
		return 1 + oneIf(in.Imm == basepri || in.Imm == basepriMax)
	default:
		return 1
	}
}

func (op *operation) describeBranch(in *thumb.Inst, taken bool) {
	if in.Direct() {
		op.target = in.Imm
	}
	op.viaLR = in.Rm == thumb.LR && (in.Op == thumb.BX || in.Op == thumb.BLX || in.Op == thumb.MOV)
	op.readsFlags = in.Op == thumb.B && in.Cond != thumb.AL && !in.IT.Active()
	decoded := op.viaLR || in.Op == thumb.B || in.Op == thumb.BL
	switch {
	case decoded && taken:
		op.branch = early
	case decoded:
		op.branch = untaken
	case taken:
		op.branch = late
		if in.Op == thumb.ADD {
			// The sum comes too late in the cycle for the bus.
			op.cycles, op.usesLSU = 2, true
		}
	}
}

func (m Model) describeTransfer(op *operation, in *thumb.Inst, f *Facts) {
	a := &in.Access
	op.cycles, op.usesLSU = 0, true
	op.transfers = transfers{
		beats: a.Count, misses: m.Flash.dataMisses(a, f), port: f.Data, store: a.Store, split: f.Misalign != 0,
		posted: a.Store && !a.Exclusive && f.Data.Bus != PrivateBus && m.ACTLR&disableWriteBuffer == 0,
	}
	if op.split {
		// An odd word goes as a byte, a halfword and a byte.
		op.beats += 1 + oneIf(a.Size == 4 && f.Misalign%2 != 0)
	}
	if a.Writeback && !a.Store {
		op.base = in.Rn.Set()
	}
	op.forwarded = in.Writes() &^ op.base
	if !a.Store && (a.Writeback || in.Op == thumb.LDM && in.Size == 2) {
		// A load that may write back does not forward what it loads.
		op.computed = lastLoaded(in)
	}
	op.single = isSingle(in)

	switch {
	case in.Op == thumb.TBB || in.Op == thumb.TBH:
		op.cycles = 2 // one adds the offset, and one branches
	case op.branch == late:
		op.cycles = 1
	case !op.single:
		op.cycles = oneIf(op.posted) // it sits out its last data phase all the same
	case a.Store && in.Rm != thumb.NoReg:
		// With two registers in the address, the data is read a cycle late.
		op.cycles, op.shelters = oneIf(op.posted), shelterNOP
	case a.Store || in.Rt != thumb.SP:
		op.shelters = shelterNOP | shelterSkipped | shelterSingle
	}
}

func isSingle(in *thumb.Inst) bool {
	return in.Access.Count == 1 && (in.Rt != thumb.NoReg || in.Op == thumb.VLDR || in.Op == thumb.VSTR)
}

// lastLoaded returns the core register that a load fills last.
func lastLoaded(in *thumb.Inst) thumb.RegSet {
	switch {
	case in.List != 0:
		return 1 << (bits.Len16(uint16(in.List)) - 1)
	case in.Rt2 != thumb.NoReg:
		return in.Rt2.Set()
	default:
		return in.Rt.Set()
	}
}

func oneIf(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
