package emulator

import (
	"maps"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/graph"
	"github.com/embsim/embsim/emulator/internal/shared"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// Break calls f before each execution of the instruction at addr, even if its IT
// condition fails. If f changes the PC, that instruction is not executed. There
// need be no memory at addr.
//
// Adding or removing a break makes the machine decode the code around it anew, so keep
// one rather than set it again and again.
func (m *Machine) Break(addr uint32, f func()) Hook {
	return m.addBreak(addr, graph.Attention{Hooks: f})
}

// codeHooks holds the hooks that belong to single instructions. They are built into the timing graph
// and the translations, so a restore drops those unless the snapshot has the very same codeHooks.
type codeHooks struct {
	breaks         map[uint32]list[graph.Attention]
	deferredStores map[uint32][]graph.DeferredStore
	dismissed      map[dismissal]bool

	inSnapshot bool `snapshot:"-"` // so it must be copied before it is changed
}

// A dismissal is a store-exclusive that a hook does not want to hear of again.
type dismissal struct {
	hook *exclusiveHook
	pc   uint32
}

func newCodeHooks() *codeHooks {
	return &codeHooks{
		breaks: map[uint32]list[graph.Attention]{}, deferredStores: map[uint32][]graph.DeferredStore{}, dismissed: map[dismissal]bool{},
	}
}

// changeHooksAt has the page of an instruction decoded anew, and returns the hooks for the caller to change those of that instruction.
func (m *Machine) changeHooksAt(addr uint32) *codeHooks {
	m.graph.Forget(addr &^ (shared.PageSize - 1))
	return m.ownCodeHooks()
}

// ownCodeHooks returns hooks that no snapshot shares.
func (m *Machine) ownCodeHooks() *codeHooks {
	if c := m.hooks.code; c.inSnapshot {
		m.hooks.code = &codeHooks{breaks: maps.Clone(c.breaks), deferredStores: maps.Clone(c.deferredStores), dismissed: maps.Clone(c.dismissed)}
	}
	return m.hooks.code
}

func (m *Machine) addBreak(addr uint32, want graph.Attention) Hook {
	addr &^= 1
	return newHook(func() {
		breaks := m.changeHooksAt(addr).breaks
		breaks[addr] = breaks[addr].with(&want)
	}, func() {
		breaks := m.changeHooksAt(addr).breaks
		if breaks[addr] = breaks[addr].without(&want); len(breaks[addr]) == 0 {
			delete(breaks, addr)
		}
	})
}

// breaksAt returns the breaks at an address.
func (m *Machine) breaksAt(addr uint32) list[graph.Attention] { return m.hooks.code.breaks[addr] }

// redecoding flushes the graph now and when the hook is removed.
func (m *Machine) redecoding(h Hook) Hook {
	flush := func() {
		m.graph.Flush()
		m.ownCodeHooks()
	}
	return h.and(flush, flush)
}

// An ExclusiveStore is a STREX that is about to succeed.
type ExclusiveStore struct {
	Instruction
	Access
}

type exclusiveHook func(ExclusiveStore) bool

// OnExclusiveStore calls f before each store-exclusive that will succeed. If f
// changes the PC, the store is not made. If it returns false, it is not called
// for that instruction again, which then runs at full speed.
func (m *Machine) OnExclusiveStore(f func(ExclusiveStore) (keep bool)) Hook {
	return m.redecoding(m.hooks.exclusive.add(f))
}

// attention returns what must happen before an instruction, or nil.
func (m *Machine) attention(in *thumb.Inst) *graph.Attention {
	var wants []graph.Attention
	for _, b := range m.breaksAt(in.Addr) {
		wants = append(wants, *b)
	}
	for _, h := range m.hooks.exclusive {
		if in.Access.Exclusive && in.Access.Store && !m.hooks.code.dismissed[dismissal{h, in.Addr}] {
			wants = append(wants, m.exclusiveAttention(h, in))
		}
	}
	switch len(wants) {
	case 0:
		return nil
	case 1:
		return &wants[0]
	}
	return &graph.Attention{Hooks: func() {
		for _, want := range wants {
			if m.s.R[cpu.PC] == in.Addr {
				want.Hooks()
			}
		}
	}}
}

func (m *Machine) exclusiveAttention(h *exclusiveHook, in *thumb.Inst) graph.Attention {
	want := graph.Attention{Hooks: func() { m.offerExclusive(h, in) }}
	if in.Cond == thumb.AL && in.Access.Size == 4 {
		want.DeferredStores = m.hooks.code.deferredStores[in.Addr]
	}
	return want
}

func (m *Machine) offerExclusive(h *exclusiveHook, in *thumb.Inst) {
	r, size := &m.s.Registers, in.Access.Size
	if !r.Exclusive || in.Cond != thumb.AL && !in.Cond.Holds(r.APSR()) {
		return
	}
	access := Access{Addr: r.R[in.Rn] + in.Access.Offset, Size: size, Value: r.R[in.Rt] & (1<<(8*size) - 1), Store: true}
	if !(*h)(ExclusiveStore{Instruction{in}, access}) {
		m.changeHooksAt(in.Addr).dismissed[dismissal{h, in.Addr}] = true
	}
}

// A hookResult says whether the machine goes on with an instruction after its hooks.
type hookResult uint8

const (
	proceed  hookResult = iota
	diverted            // a hook has moved the PC or stopped the run
)

// callHooks calls the hooks of the instruction at the PC. The instruction is nil if
// there is no memory there.
func (m *Machine) callHooks(in *graph.Instr) hookResult {
	pc, resumeAt := m.s.R[cpu.PC], m.hooks.resumeAt
	if m.rehearsing() {
		return proceed
	}
	if resumeAt != nil && *resumeAt == pc {
		m.hooks.resumeAt = nil
		return proceed
	}
	m.spin.observed = true
	if in != nil {
		in.Attention.Hooks()
	} else {
		for _, b := range m.breaksAt(pc) {
			b.Hooks()
		}
	}
	if m.s.R[cpu.PC] != pc {
		return diverted
	}
	if m.cause != nil {
		m.hooks.resumeAt = new(pc) // so that the hooks are not called twice when the run goes on
		return diverted
	}
	return proceed
}

// checkResume forgets where hooks stopped the run, if it does not go on there or
// they have since been removed. Later hooks at that place would miss a call.
func (m *Machine) checkResume() {
	at := m.hooks.resumeAt
	if at == nil {
		return
	}
	if in := m.graph.Instr(m.head()); *at != m.s.R[cpu.PC] || in != nil && in.Attention == nil {
		m.hooks.resumeAt = nil
	}
}
