package diagnose

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/backtrace"
	"github.com/embsim/embsim/internal/rustpanic"
)

// panicked is what is known of a panic. Its message and location come to light
// some calls after it begins, if ever.
type panicked struct {
	at             moment
	inFaultHandler bool
	guessed        bool // from the shape of code that has no symbols
	handled        bool // the handler has been entered

	location firmware.Position
	message  *string
}

func (w *Watcher) watchPanics() {
	symbols, _ := w.image.Symbols()
	for i, s := range symbols {
		switch {
		case s.Kind != firmware.Function:
		case rustpanic.IsHandler(s.Name):
			w.m.Break(uint32(s.Addr), func() { w.enteredHandler(symbols, i) })
		case rustpanic.IsEntry(s.Name):
			w.m.Break(uint32(s.Addr), func() { w.panicking(strings.HasSuffix(s.Name, "::panic_fmt")) })
		}
	}
}

func (w *Watcher) enteredHandler(symbols []firmware.Symbol, i int) {
	// A handler that only loops may share its code with any other function that does.
	shared := slices.ContainsFunc(symbols, func(s firmware.Symbol) bool {
		return s.Addr == symbols[i].Addr && s.Kind == firmware.Function && !rustpanic.IsHandler(s.Name)
	})
	if w.panic != nil || !shared {
		w.panicking(true)
		w.panic.handled = true
	}
}

// panicking is called at the entry of each function on the way to the handler.
// Only the last two are given the whole message.
func (w *Watcher) panicking(hasMessage bool) {
	if w.resets > 0 {
		w.stopWithFailure() // it would go round for ever
		return
	}
	if w.panic == nil {
		w.panic = &panicked{at: w.moment(), inFaultHandler: len(w.faults.open) > 0}
		w.failed()
	}
	if p := w.panic; hasMessage && !p.handled && p.message == nil {
		w.readPanic()
	}
}

func (w *Watcher) readPanic() {
	found, ok := rustpanic.Read(w.m, w.m.Registers())
	if !ok {
		return
	}
	w.panic.location = found.Location
	if found.Message != nil {
		w.panic.message = new(found.Message.Render(w.format))
	}
}

// LookForPanic finds a panic that has halted in firmware without symbols, where
// there was no function to watch. It is for the end of a run.
func (w *Watcher) LookForPanic() {
	if symbols, _ := w.image.Symbols(); len(symbols) > 0 || w.Failing() {
		return
	}
	at := w.moment()
	_, hasInfo := rustpanic.Read(w.m, w.m.Registers())
	if hasInfo && w.halts(w.m.Registers().R[cpu.PC]) {
		w.panic = &panicked{at: at}
		w.readPanic()
		return
	}
	// With their arguments optimised away, panic_fmt and panic-halt are a function
	// that only calls and one that only loops. So is cortex-m-rt's main before an
	// empty program, but that is called straight from Reset.
	const fewestFrames = 4
	for sites := at.sites; len(sites) >= fewestFrames; sites = sites[1:] {
		const callSize = 4
		if w.halts(sites[0].PC) && w.followsPrologue(sites[0].PC) && w.followsPrologue(sites[1].PC-callSize) {
			w.panic = &panicked{at: at, guessed: true}
		}
	}
}

// halts reports whether the instruction at pc branches to itself.
func (w *Watcher) halts(pc uint32) bool {
	in, ok := w.m.Decode(pc)
	if !ok {
		return false
	}
	target, direct := in.Target()
	return direct && target == pc
}

func (w *Watcher) followsPrologue(pc uint32) bool {
	const prologue = 0x466F_B580 // push {r7, lr}; mov r7, sp
	before, _ := w.m.Read32(pc - 4)
	return before == prologue
}

func (p *panicked) summary() string {
	if p.message == nil {
		return "panicked"
	}
	return "panicked: " + *p.message
}

func (w *Watcher) panicReport() *Report {
	p := w.panic
	r := w.report(Panic, p.summary(), p.at)
	const unused = "the panic handler does not use it, so the optimiser removed it"
	switch {
	case p.guessed:
		r.note("the ELF has no symbols, so this is known only from the shape of the code: panic-halt's, after link-time optimisation")
	case p.location.File == "" && r.Place.Line == 0:
		r.note("the message is not in the ELF: " + unused + "; the place shown is the caller's")
	case p.location.File == "":
		r.note("the message is not in the ELF: " + unused)
		r.note("the line is taken from the caller, and the optimiser may have given several panics one call")
	case p.message == nil:
		r.note("the message is not in the ELF: " + unused)
	}
	if p.location.File != "" {
		r.Place = frameAt(r.Trace, p.location)
	}
	r.note(w.aftermath())
	return r
}

// frameAt returns the frame that a panic's own location lies in.
func frameAt(trace backtrace.Trace, location firmware.Position) backtrace.Frame {
	place := trace.Blame()
	i := slices.IndexFunc(trace.Frames, func(f backtrace.Frame) bool { return strings.HasSuffix(f.File, location.File) })
	if i >= 0 {
		place = trace.Frames[i]
	} else if place.File != "" {
		place.Function = ""
	}
	place.Position = location
	return place
}

func (w *Watcher) aftermath() string {
	if w.resets > 0 {
		return "the handler reset the chip"
	}
	return ""
}

// format has the firmware format a value of its panic message, and undoes that.
// The Formatter that it is given writes to addresses where it is met from Go.
func (w *Watcher) format(v rustpanic.Value) (text string, ok bool) {
	const maxSteps = 1 << 20
	// These lie in the vector table, where no code is.
	base := w.m.Board().Vectors
	done, writeStr, writeChar := base, base+2, base+4

	w.m.Rehearse(func(rehearsal *emulator.Rehearsal) {
		regs := w.m.Registers()
		regs.R[cpu.SP] = regs.R[cpu.SP]&^7 - rustpanic.FormatterSize
		formatter := regs.R[cpu.SP]
		if w.m.WriteMemory(formatter, v.Formatter(formatter, writeStr|1, writeChar|1)) != nil {
			return
		}
		regs.R[0], regs.R[1], regs.R[cpu.LR] = v.Addr, formatter, done|1
		regs.Jump(v.Format)

		var out []byte
		for range maxSteps {
			switch regs.R[cpu.PC] {
			case done:
				text, ok = string(out), true
				return
			case writeStr:
				from := w.m.View(regs.R[1])
				out = append(out, from[:min(len(from), int(regs.R[2]), max(rustpanic.MaxText-len(out), 0))]...)
			case writeChar:
				out = utf8.AppendRune(out, rune(regs.R[1]))
			default:
				if _, err := rehearsal.Step(); err != nil {
					return
				}
				continue
			}
			regs.R[0] = 0 // Ok(())
			regs.Jump(regs.R[cpu.LR])
		}
	})
	return text, ok
}
