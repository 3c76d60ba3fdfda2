package graph

import (
	"encoding/binary"

	"github.com/embsim/embsim/emulator/internal/semantics"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// An Instr is a decoded instruction, with what the machine makes of it.
type Instr struct {
	Execute semantics.Func // what it does; first, so that the interpreter finds it in the same line of the host's cache
	thumb.Inst

	Written thumb.RegSet    // Writes, worked out once
	Window  shared.WindowID // where it lies
	Manual  bool            // the engine must not run it
	GoOnly  bool            // nor may translated code
	Branch  bool            // it writes the PC

	// OneRegister says that it is a load or a store of one core register, with no hook and nothing special about it.
	OneRegister bool

	Attention *Attention // hooks to call first, or nil

	underOtherIT *Instr // the next that was decoded at this address
}

// A site is an address, and the IT state that it is decoded under.
type site struct {
	addr uint32
	it   thumb.ITState
}

// Instr returns the instruction of a head, or nil if it does not lie in memory.
func (g *Graph) Instr(head shared.NodeID) *Instr {
	note := g.note(head)
	if note.instr == nil {
		pos := g.mem.Nodes[head].Position
		note.instr = g.instrAt(site{pos.Addr, pos.IT()})
		// Costing a store decodes what follows it, which the store may be about to change.
		if in := note.instr; in != nil && in.Access.Store {
			g.instrAt(in.following())
		}
	}
	return note.instr
}

func (g *Graph) instrAt(at site) *Instr {
	if in := g.decoded(at); in != nil {
		return in
	}
	g.decodeRun(at)
	return g.decoded(at)
}

// HeadOf returns the first node of the tree that a node belongs to.
func (g *Graph) HeadOf(id shared.NodeID) shared.NodeID {
	if head := g.note(id).head; head != 0 {
		return head
	}
	return id
}

// InstrOf returns the instruction of any node of a tree.
func (g *Graph) InstrOf(id shared.NodeID) *Instr { return g.note(id).instr }

// decodeRun decodes up to the next branch, or to the end of the engine's page. The
// engine may read that far ahead, so that is how far a change to the code must be noticed.
func (g *Graph) decodeRun(at site) {
	pageMask := ^(g.machine.ReadAhead() - 1)
	for page := at.addr & pageMask; at.addr&pageMask == page && g.decoded(at) == nil; {
		in := g.decode(at)
		if in == nil {
			return
		}
		g.remember(in)
		if in.Branch {
			return
		}
		at = in.following()
	}
}

func (g *Graph) decode(at site) *Instr {
	var raw [4]byte
	n := g.mem.Read(at.addr, raw[:])
	first := binary.LittleEndian.Uint16(raw[:])
	second := binary.LittleEndian.Uint16(raw[2:])
	if n < 2 || n < 4 && thumb.Wide(first) {
		return nil
	}
	if first == 0 {
		g.blank++
	}
	in := g.instrs.add()
	in.Inst, in.Window = thumb.Decode(at.addr, first, second, at.it), g.mem.Find(at.addr).ID
	switch {
	case in.FP() && !g.machine.FPU:
		in.replace(thumb.Coprocessor)
	case in.Unpredictable(), in.Op == thumb.IT && g.defiesDisarming(&in.Inst):
		// Whatever its condition: Unicorn lets a misplaced IT act even when skipped.
		in.Cond = thumb.AL
		in.replace(thumb.Undefined)
	case in.DSP() && !g.machine.DSP:
		in.replace(thumb.Undefined)
	}
	in.Execute = semantics.Of(&in.Inst)
	in.Attention = g.machine.Attention(&in.Inst)
	in.Manual = g.machine.Manual(&in.Inst)
	in.Written = in.Writes()
	in.Branch = in.Written.Has(thumb.PC)
	in.OneRegister = in.Access.Count == 1 && in.Rt != thumb.NoReg && in.List == 0 && !in.FP() && !in.Manual && !in.Branch &&
		!in.Written.Has(thumb.SP) && in.Attention == nil
	if in.Branch && in.mayLowerSP() { // no guard can follow an indirect branch
		in.Manual, in.GoOnly = true, true
	}
	for offset := uint32(0); offset < uint32(in.Size); offset += 2 {
		g.mem.MarkCode(at.addr + offset)
	}
	return in
}

// defiesDisarming reports whether an IT's block holds an illegal store with the PC
// as its base, or another IT, which might lead on to one. Unicorn would make that
// store even after the hook had disarmed the block, so the fault is taken at the IT.
func (g *Graph) defiesDisarming(it *thumb.Inst) bool {
	const baseIsPC, load, transfer = 0x000F, 0x0010, 0x0800 // in a first halfword
	addr := it.Addr + 2
	for state := thumb.ITState(it.Imm); state.Active(); state = state.Advance() {
		var raw [2]byte
		if g.mem.Read(addr, raw[:]) == len(raw) {
			g.mem.MarkCode(addr) // the answer holds only while this is unchanged
		}
		first := binary.LittleEndian.Uint16(raw[:])
		addr += 2
		if !thumb.Wide(first) {
			if thumb.Decode(0, first, 0, 0).Op == thumb.IT {
				return true
			}
			continue
		}
		addr += 2
		computes := first&0x0200 != 0 // a data-processing instruction, or one of the FPU's
		if first&(baseIsPC|load|transfer) == baseIsPC|transfer && !computes {
			return true
		}
	}
	return false
}

// replace turns an instruction that this core lacks into one that only faults.
func (in *Instr) replace(op thumb.Op) {
	const noReg, noSReg = thumb.NoReg, thumb.NoSReg
	in.Inst = thumb.Inst{
		Addr: in.Addr, Bits: in.Bits, Op: op, Size: in.Size, IT: in.IT, Cond: in.Cond,
		Rd: noReg, Rn: noReg, Rm: noReg, Ra: noReg, Rt: noReg, Rt2: noReg, Sd: noSReg, Sn: noSReg, Sm: noSReg,
	}
}

func (in *Instr) following() site { return site{in.Addr + uint32(in.Size), in.nextIT()} }

func (in *Instr) nextIT() thumb.ITState {
	if in.Op == thumb.IT {
		return thumb.ITState(in.Imm)
	}
	return in.IT.Advance()
}

// tellsByPC reports whether the instruction is a conditional branch whose two
// ways lead to different places, and neither back to itself.
func (in *Instr) tellsByPC() bool {
	return in.Op == thumb.B && in.Cond != thumb.AL && !in.IT.Active() && in.Imm != in.Addr && in.Imm != in.Addr+uint32(in.Size)
}

func (in *Instr) testsZero() bool { return in.Op == thumb.CBZ || in.Op == thumb.CBNZ }

// Divides reports whether the instruction is an integer division.
func (in *Instr) Divides() bool { return in.Op == thumb.SDIV || in.Op == thumb.UDIV }

// mayLowerSP reports whether the stack can be deeper after the instruction.
func (in *Instr) mayLowerSP() bool {
	if in.Access.Writeback && in.Rn == thumb.SP {
		return int32(in.Access.Step) < 0 || in.Access.Step%4 != 0
	}
	return in.Written.Has(thumb.SP)
}

// pushes returns the constant by which the instruction lowers the SP, or 0 if there is none.
func (in *Instr) pushes() uint32 {
	switch {
	case in.Rn != thumb.SP:
		return 0
	case in.Access.Writeback && int32(in.Access.Step) < 0:
		return -in.Access.Step
	case in.Op == thumb.SUB && in.Rd == thumb.SP && in.Rm == thumb.NoReg:
		return in.Imm
	}
	return 0
}
