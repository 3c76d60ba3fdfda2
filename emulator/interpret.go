package emulator

import (
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/memory"
	"github.com/embsim/embsim/emulator/internal/semantics"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// interpret executes in Go what no engine may: a system instruction, an access
// to anything but plain memory, or a division by zero. An instruction that is
// abandoned has changed no register.
func (m *Machine) interpret(leaf *graph.Leaf, addr uint32) outcome {
	in, r := leaf.Instr, &m.s.Registers
	next := leaf.Next.Addr | 1
	// The cycles before an access to a device pass first, so that the device sees the right
	// time. An engine fires no event before an access to memory, so Go must not either.
	inMemory, before := in.Access.Count != 0 && m.mem.Find(addr) != nil, uint64(leaf.Cost.AccessAt)
	if inMemory {
		before = 0
	}
	m.spend(before)
	if m.mode.CountsEvents && !m.rehearsing() {
		m.core.Count(leaf.Cost.Before)
	}
	result := completed
	switch {
	case !leaf.Facts.Passed:
	case in.Access.Count != 0:
		result = m.transfer(in, addr, &next)
	default:
		wasMasked := r.Masked()
		result = m.system(in)
		m.timeMask(wasMasked, m.Cycles()-before)
	}
	if result == completed {
		m.follow(leaf)
		svc := in.Op == thumb.SVC && leaf.Facts.Passed
		if svc && !m.rehearsing() {
			m.hooks.svc.call(uint8(in.Imm))
		}
		m.complete(leaf, next)
		if svc {
			m.core.SupervisorCall()
		}
	}
	// A BKPT that has stopped the run is executed again when the run goes on, and takes its cycles then.
	if result == completed || in.Op != thumb.BKPT {
		m.spend(uint64(leaf.Cost.Cycles) - before)
	}
	if result == completed && leaf.Facts.Passed && in.Access.Count != 0 && !in.Access.Store && !inMemory && !m.rehearsing() {
		m.polled(addr)
	}
	return result
}

// follow tells the followers of the trail that Go has executed an instruction.
func (m *Machine) follow(leaf *graph.Leaf) {
	if m.s.Following {
		m.graph.AppendTrail(m.graph.Alone(leaf))
		m.deliverTrail(trailOfSegments)
	}
}

// complete moves the core on from an instruction that Go has executed, to the address next.
func (m *Machine) complete(leaf *graph.Leaf, next uint32) {
	m.s.Jump(next)
	m.s.IT, m.pipeline = uint8(leaf.Next.IT()), leaf.Next.Pipeline()
	m.s.Instructions++
}

// system executes an instruction that does not access memory.
func (m *Machine) system(in *graph.Instr) outcome {
	r := &m.s.Registers
	switch in.Op {
	case thumb.MRS:
		r.R[in.Rd] = m.core.MRS(in.Imm)
		m.specialRead(in.Imm)
	case thumb.MSR:
		m.core.MSR(in.Imm, in.Mask, r.R[in.Rn])
		m.specialWritten(in.Imm)
	case thumb.CPS:
		m.core.CPS(in.Imm)
	case thumb.CLREX:
		r.Exclusive = false
	case thumb.SEV:
		r.Event = true
	case thumb.WFI, thumb.WFE, thumb.SVC, thumb.BKPT:
		if m.rehearsing() && m.journal.rehearsal.passesSleep && (Instruction{&in.Inst}).sleeps() {
			return completed
		}
		if m.refusedInRehearsal(in.Op.String()) {
			return abandoned
		}
		return m.trap(in)
	case thumb.SDIV, thumb.UDIV:
		if m.mode.DivideTrap {
			m.fault(cpu.Fault{Cause: cpu.DIVBYZERO})
			return abandoned
		}
		in.Execute(&in.Inst, r, nil)
	case thumb.Coprocessor, thumb.Undefined, thumb.UDF:
		cause := cpu.UNDEFINSTR
		// While the FPU is disabled, even an encoding that it lacks raises NOCP.
		if in.Op == thumb.Coprocessor || in.ForCoprocessor() && !m.core.FPUPermitted() {
			cause = cpu.NOCP
		}
		m.fault(cpu.Fault{Cause: cause})
		return abandoned
	default:
		in.Execute(&in.Inst, r, nil)
	}
	return completed
}

// trap executes a WFI, a WFE or a BKPT. It also accepts an SVC, whose exception
// interpret raises once the PC has moved on.
func (m *Machine) trap(in *graph.Instr) outcome {
	switch {
	case in.Op == thumb.WFI:
		m.asleep = untilInterrupt
	case in.Op == thumb.WFE && m.s.Event:
		m.s.Event = false
	case in.Op == thumb.WFE:
		m.asleep = untilEvent
	case in.Op == thumb.BKPT && !m.breakpoint(uint8(in.Imm)):
		return abandoned
	}
	return completed
}

// transfer executes a load or a store. A branch leaves its target in next.
func (m *Machine) transfer(in *graph.Instr, addr uint32, next *uint32) outcome {
	r, a := &m.s.Registers, &in.Access
	if addr&uint32(a.Size-1) != 0 && m.graph.MustAlign(in) {
		m.fault(cpu.Fault{Cause: cpu.UNALIGNED, Addr: addr, Store: a.Store})
		return abandoned
	}
	var buffer [semantics.MaxTransfer]byte
	data := buffer[:a.Count*a.Size]
	if a.Store {
		semantics.Stored(&in.Inst, r, data)
	}
	if a.Exclusive && a.Store && !r.Exclusive {
		r.R[in.Rd] = 1 // the store has failed
		return completed
	}
	if !m.access(addr, a, data) {
		return abandoned
	}

	semantics.Transfer(&in.Inst, r, data)
	if a.Exclusive {
		if r.Exclusive = !a.Store; a.Store {
			r.R[in.Rd] = 0
		}
	}
	if in.Branch {
		if *next = r.R[cpu.PC]; r.Thumb {
			*next |= 1
		}
	}
	return completed
}

// access moves data to or from the bus, an item at a time, and reports whether it
// could. If not, it has raised the fault.
func (m *Machine) access(addr uint32, a *thumb.Access, data []byte) bool {
	privileged := m.s.Privileged() && !a.Unprivileged
	for i := range uint32(a.Count) {
		at, item := addr+i*uint32(a.Size), data[i*uint32(a.Size):][:a.Size]
		if m.journal != nil && !m.journal.admits(m, at, a.Store) {
			return false
		}
		var value uint32
		var fault cpu.Fault
		var ok bool
		if a.Store {
			fault, ok = m.core.Store(at, a.Size, memory.Get(item), privileged)
		} else {
			value, fault, ok = m.core.Load(at, a.Size, privileged)
			memory.Put(item, value)
		}
		if !ok {
			m.fault(fault)
			return false
		}
	}
	return true
}
