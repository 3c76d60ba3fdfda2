package embsim

import (
	"fmt"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/internal/backtrace"
	"github.com/embsim/embsim/internal/host"
	"github.com/embsim/embsim/internal/stats"
)

// Usage is what a task or an interrupt has had of the core.
type Usage = stats.Usage

// Totals says where the cycles of a run went.
type Totals = stats.Totals

// A Task is one slot of an Embassy task's pool. The counts are over all the
// tasks that it has held.
type Task struct {
	Name    string `json:"name"`
	Address uint32 `json:"address"`
	State   string `json:"state"` // ended, queued, running, sleeping or parked
	Usage

	Slot      int      `json:"slot"`
	Wakes     uint64   `json:"wakes"`
	SelfWakes uint64   `json:"self_wakes"`
	RAM       uint64   `json:"ram_bytes"` // of its slot; 0 if the ELF does not say
	Warnings  []string `json:"warnings,omitempty"`

	// Deadline is when a sleeping task will be woken, in the time driver's ticks.
	Deadline uint64  `json:"deadline_ticks,omitempty"`
	Awaits   []Await `json:"awaits,omitempty"`

	label string // the name for a person
}

// Stats holds the figures of a run that are not a task's.
type Stats struct {
	Totals

	Interrupts []Interrupt `json:"interrupts"`
	Masked     Masked      `json:"longest_masked"`
}

// An Interrupt is an exception that was taken. A poll of it is one run of its handler.
type Interrupt struct {
	Name      string        `json:"name"`
	Exception cpu.Exception `json:"exception"`
	Usage
}

// Masked is a stretch for which PRIMASK, FAULTMASK or BASEPRI was set, less any sleep in it.
type Masked struct {
	Cycles uint64 `json:"cycles"`
	Place  Frame  `json:"place,omitzero"` // the line of the user's that it ended in, or is in still
}

func (s *Simulation) attachStats() error {
	if s.config.Measure = s.config.Measure || s.config.Stats; !s.config.Measure {
		return nil
	}
	ledger := stats.New(s.machine)
	s.events.Listen(ledger.Record)
	longestMasked := s.watchMasks()
	s.onResult = append(s.onResult, func(r *Result) error {
		r.Stats = &Stats{Totals: ledger.Close(s.host.Context()), Interrupts: []Interrupt{}, Masked: longestMasked()}
		for _, t := range s.host.Tasks() {
			r.Tasks = append(r.Tasks, s.describeTask(t, ledger.Task(t.Task)))
		}
		for e, account := range ledger.Exceptions() {
			r.Stats.Interrupts = append(r.Stats.Interrupts, Interrupt{Name: s.ExceptionName(e), Exception: e, Usage: account.Usage})
		}
		return nil
	})
	return nil
}

// watchMasks returns a function that gives the longest stretch with interrupts masked.
// The instruction that masks is seldom the user's, so its callers are kept too.
func (s *Simulation) watchMasks() func() Masked {
	const depth = 32
	var (
		longest uint64
		sites   []backtrace.Site
	)
	unwinder := backtrace.New(s.image, s.machine)
	note := func(stretch emulator.Masked) {
		longest, sites = stretch.Cycles, unwinder.Walk(sites[:0], s.machine.Registers(), depth)
	}
	s.machine.OnMasked(note)
	return func() Masked {
		if stretch, open := s.machine.MaskedNow(); open && stretch.Cycles > longest {
			note(stretch)
		}
		return Masked{Cycles: longest, Place: frame(unwinder.Resolve(sites).Blame())}
	}
}

func (s *Simulation) describeTask(t host.Task, account *stats.Account) Task {
	task := Task{
		Name: t.Name, Address: t.Address, Slot: t.Slot, State: t.State.String(), label: t.Task.String(),
		Usage: account.Usage, Wakes: account.Wakes, SelfWakes: account.SelfWakes,
		Deadline: t.Deadline, Awaits: s.awaitsOf(t),
	}
	switch p := t.Pool; {
	case p == nil:
	case p.Slot != nil:
		task.RAM = p.Slot.Size
	case p.Slots > 0:
		size, _ := p.Size()
		task.RAM = size / uint64(p.Slots)
	}
	if hog := account.Hog; hog.Time != 0 {
		warning := fmt.Sprintf("hogs its executor: one poll ran for %v with no await that yields", rounded(hog.Time))
		if hog.Victim != nil {
			warning += fmt.Sprintf(", while %v was waiting", hog.Victim)
		}
		task.Warnings = append(task.Warnings, warning)
	}
	if account.WakesItself() {
		task.Warnings = append(task.Warnings,
			fmt.Sprintf("only wakes itself (%d of %d wakes), which keeps the core from sleeping", account.SelfWakes, account.Wakes))
	}
	return task
}

// ExceptionName returns the name of a system exception, such as SysTick. For an
// interrupt it adds the name of its handler, as in "RTC1 (IRQ 17)".
func (s *Simulation) ExceptionName(e cpu.Exception) string {
	entry, _ := s.machine.Handler(e)
	if handler, ok := s.image.SymbolAt(uint64(entry &^ 1)); ok && e >= cpu.FirstIRQ {
		return fmt.Sprintf("%s (%v)", handler.Name, e)
	}
	return e.String()
}
