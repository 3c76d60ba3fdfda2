package emulator

import (
	"slices"

	"github.com/embsim/embsim/emulator/cpu"
)

// A Hook is a function that the machine calls, on the goroutine of Run, with
// exact registers and time. It may read and change the machine, or stop it, but
// must not call Run. A hook takes no virtual time, and one that is not attached
// takes none of the host's.
//
// A Hook may be part of the state that is given to [snapshot.Keep].
type Hook struct{ of *attachment }

// An attachment is the two steps that make a hook take effect and cease to.
type attachment struct{ attach, detach func() }

// newHook attaches a hook.
func newHook(attach, detach func()) Hook {
	attach()
	return Hook{&attachment{attach, detach}}
}

// and adds steps to a hook that has just been attached. It takes the first of them now.
func (h Hook) and(attach, detach func()) Hook {
	attach()
	return Hook{&attachment{
		attach: func() { h.of.attach(); attach() },
		detach: func() { h.of.detach(); detach() },
	}}
}

// Remove detaches the hook, if it is attached.
func (h Hook) Remove() { h.of.detach() }

// A list holds the hooks of one kind. Each change makes a new slice, so a hook can remove
// itself or another while they are being called, and a snapshot need not copy the list.
type list[F any] []*F

func (l *list[F]) add(f F) Hook {
	return newHook(func() { *l = l.with(&f) }, func() { *l = l.without(&f) })
}

func (l list[F]) with(f *F) list[F] { return append(slices.Clip(l), f) }

func (l list[F]) without(f *F) list[F] {
	return slices.DeleteFunc(slices.Clone(l), func(other *F) bool { return other == f })
}

// listeners is a list of hooks that are told something.
type listeners[T any] list[func(T)]

func (l *listeners[T]) add(f func(T)) Hook { return (*list[func(T)])(l).add(f) }

func (l listeners[T]) call(event T) {
	for _, f := range l {
		(*f)(event)
	}
}

// signals is a list of hooks that take no argument.
type signals struct{ list[func()] }

func (s *signals) call() {
	for _, f := range s.list {
		(*f)()
	}
}

type hooks struct {
	reset        listeners[ResetCause]
	powerCut     signals
	nonVolatile  listeners[NamedMemory]
	enter        listeners[Entry]
	exit         listeners[cpu.Exception]
	fault        listeners[cpu.Fault]
	sleep, wake  signals
	standstill   signals
	spin         listeners[Spin]
	stackMoved   listeners[StackMove]
	pspRead      signals
	instruction  listeners[Executed]
	itm          listeners[Stimulus]
	unmodelled   listeners[Unmodelled]
	notice       listeners[Notice]
	dmaStarted   listeners[*DMABuffer]
	dmaMoving    listeners[*DMABuffer]
	follow       listeners[[]uint32]
	longestMask  signals
	assumed      listeners[Assumption]
	svc          listeners[uint8]
	flashWritten listeners[Range]
	storm        signals
	drain        signals
	bkpt         list[func(uint8) bool]

	code      *codeHooks
	exclusive list[exclusiveHook]
	deferred  []func(sp, stored uint32)
	watches   list[watch]

	// resumeAt is where hooks stopped the run before an instruction. They are
	// not called again when it resumes there.
	resumeAt *uint32
}

// An Entry is the start of an exception handler.
type Entry struct {
	Exception cpu.Exception
	Began     uint64 // the cycle at which the core began to take it
	Pended    uint64 // and that at which it became pending, or was enabled if that was later
}

// OnEnter calls f before the first instruction of each exception handler. LR
// holds EXC_RETURN.
func (m *Machine) OnEnter(f func(Entry)) Hook { return m.hooks.enter.add(f) }

// OnReturn calls f when a handler has returned. If the core tail-chains, the
// frame is still on the stack and an entry follows.
func (m *Machine) OnReturn(f func(cpu.Exception)) Hook { return m.hooks.exit.add(f) }

// OnFault calls f at each fault, before its exception is entered. The registers
// are those of the code that faulted.
func (m *Machine) OnFault(f func(cpu.Fault)) Hook { return m.hooks.fault.add(f) }

// OnSVC calls f with the number of each SVC, before its exception is raised. The PC is on the instruction.
func (m *Machine) OnSVC(f func(number uint8)) Hook { return m.hooks.svc.add(f) }

// OnFlashWritten calls f after each write to flash, by its controller or by [Machine.WriteMemory]. An erase is one too.
func (m *Machine) OnFlashWritten(f func(Range)) Hook { return m.hooks.flashWritten.add(f) }

// OnSleep calls f each time that a sleeping core is about to jump to the next
// event, or to stop with [ErrAsleep] because [Machine.Expected] is empty.
func (m *Machine) OnSleep(f func()) Hook { return m.hooks.sleep.add(f) }

// OnStandstill calls f, after the hooks of [Machine.OnSleep], if nothing is to come that could wake the core.
func (m *Machine) OnStandstill(f func()) Hook { return m.hooks.standstill.add(f) }

// OnWake calls f when a sleep ends, even one that took no time.
func (m *Machine) OnWake(f func()) Hook { return m.hooks.wake.add(f) }

// OnSpin calls f now and then while the core is in a loop that only an
// interrupt or an event can end.
func (m *Machine) OnSpin(f func(Spin)) Hook { return m.hooks.spin.add(f) }

// OnInstruction calls f after each instruction. It makes the run about a
// hundred times slower.
func (m *Machine) OnInstruction(f func(Executed)) Hook { return m.hooks.instruction.add(f) }

// A Stimulus is a write to a port of the ITM.
type Stimulus struct {
	Port  int
	Size  uint8
	Value uint32
}

// OnITM calls f for each write to an enabled stimulus port.
func (m *Machine) OnITM(f func(Stimulus)) Hook { return m.hooks.itm.add(f) }

// Unmodelled is an access to hardware that embsim does not model.
type Unmodelled struct {
	Name  string
	Addr  uint32
	Write bool
}

// OnUnmodelled calls f for each access to hardware that is not modelled. The PC
// is on the instruction that makes it.
func (m *Machine) OnUnmodelled(f func(Unmodelled)) Hook { return m.hooks.unmodelled.add(f) }

// ReportUnmodelled is how a device says that firmware has used a part of it that
// is not modelled.
func (m *Machine) ReportUnmodelled(name string, addr uint32, write bool) {
	access := Unmodelled{Name: name, Addr: addr, Write: write}
	if m.rehearsing() {
		r := m.journal.rehearsal
		r.unmodelled = append(r.unmodelled, access)
		return
	}
	m.ReadCounts()
	m.hooks.unmodelled.call(access)
}

// OnBKPT offers each BKPT to f, with the PC on it. If f takes it, execution goes
// on after it. One that nobody takes stops the run with a [*BreakpointError].
func (m *Machine) OnBKPT(f func(imm uint8) (taken bool)) Hook { return m.hooks.bkpt.add(f) }

func (m *Machine) breakpoint(imm uint8) bool {
	m.abandonTrial() // talking to the host is not being stuck
	for _, f := range m.hooks.bkpt {
		if (*f)(imm) {
			return true
		}
	}
	m.Stop(&BreakpointError{PC: m.s.R[cpu.PC], Imm: imm})
	return false
}
