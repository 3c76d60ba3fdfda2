package diagnose

import (
	"slices"

	"github.com/embsim/embsim/internal/backtrace"
	"github.com/embsim/embsim/internal/rustpanic"
)

// LookForPanic finds a panic that has halted in firmware without symbols, where
// there was no function to watch. It is for the end of a run.
func (w *Watcher) LookForPanic() { w.lookForPanic(false) }

// lookForPanic is told whether the firmware has given up by a reset, a BKPT or a trap.
// In code that is still at work, what looks like a panic may be chance.
func (w *Watcher) lookForPanic(gaveUp bool) {
	if symbols, _ := w.image.Symbols(); len(symbols) > 0 || w.Failing() {
		return
	}
	at := w.moment()
	halted := slices.IndexFunc(at.sites, func(s backtrace.Site) bool { return w.halts(s.PC) })
	if !gaveUp && halted < 0 {
		return
	}
	if found, ok := rustpanic.FindOnStack(w.m, at.sites[max(halted, 0)].SP); ok {
		w.panic = &panicked{at: at}
		w.keep(found)
	} else if halted >= 0 && w.looksLikePanicHalt(at.sites[halted:]) {
		w.panic = &panicked{at: at, guessed: true}
	}
}

// looksLikePanicHalt knows panic_fmt and panic-halt once their arguments are
// optimised away: a function that only calls, and one that only loops. So is
// cortex-m-rt's main before an empty program, but Reset calls that directly.
func (w *Watcher) looksLikePanicHalt(sites []backtrace.Site) bool {
	const fewestFrames = 4
	return len(sites) >= fewestFrames && w.followsPrologue(sites[0].PC) && w.followsPrologue(sites[1].PC-callSize)
}

func (w *Watcher) followsPrologue(pc uint32) bool {
	const prologue = 0x466F_B580 // push {r7, lr}; mov r7, sp
	before, _ := w.m.Read32(pc - 4)
	return before == prologue
}
