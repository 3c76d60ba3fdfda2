package backtrace

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/terminal"
)

// A Frame is one function of a backtrace. Inlined functions have frames of
// their own, which share a PC.
type Frame struct {
	firmware.Frame

	PC uint32
	// Preempted is the exception that stopped the frame; those before it are the handler's.
	Preempted cpu.Exception
}

// A Trace is a chain of calls, innermost first.
type Trace struct {
	Frames    []Frame
	Truncated bool // the outermost frames are left out
}

// Trace returns the chain of calls that leads to regs.
func (u *Unwinder) Trace(regs *cpu.Registers) Trace {
	return u.Resolve(u.Walk(nil, regs, MaxFrames+1))
}

// Resolve names the sites that Walk found, which may have been long ago.
func (u *Unwinder) Resolve(sites []Site) Trace {
	var t Trace
	for _, site := range sites {
		for i, f := range u.frames(site.Addr) {
			if len(t.Frames) == MaxFrames {
				t.Truncated = true
				return t
			}
			if i > 0 {
				site.Preempted = 0
			}
			f.Function = sourceName(f.Function)
			t.Frames = append(t.Frames, Frame{Frame: f, PC: site.PC, Preempted: site.Preempted})
		}
	}
	return t
}

func (u *Unwinder) frames(addr uint32) []firmware.Frame {
	if frames := u.image.Frames(uint64(addr)); len(frames) > 0 {
		return frames
	}
	return make([]firmware.Frame, 1)
}

// sourceName undoes the renaming by Embassy's task macro, whose
// app::__blink_task::__blink_task_inner_function::{{closure}} was written as app::blink.
func sourceName(function string) string {
	parts := strings.Split(function, "::")
	for i := 1; i+1 < len(parts); i++ {
		if name, ok := strings.CutSuffix(parts[i-1], "_task"); ok && parts[i] == parts[i-1]+"_inner_function" {
			name = strings.TrimPrefix(strings.TrimPrefix(name, "__"), "__embassy_")
			return strings.Join(slices.Replace(parts, i-1, i+2, name), "::")
		}
	}
	return function
}

// Blame returns the innermost frame of the user's own code, since that is the
// line to look at. Without one, it returns the innermost outside the language's
// own library, or else the innermost of all.
func (t Trace) Blame() Frame {
	notOwn := func(f Frame) bool { return f.File == "" || f.inDependency() }
	for _, skip := range []func(Frame) bool{notOwn, Frame.inStandardLibrary} {
		for i, f := range t.Frames {
			if i > 0 && f.Preempted != 0 {
				break // what a handler interrupted is not its caller
			}
			if !skip(f) {
				return f
			}
		}
	}
	if len(t.Frames) == 0 {
		return Frame{}
	}
	return t.Frames[0]
}

// inStandardLibrary reports whether the frame's code came with the Rust compiler.
func (f Frame) inStandardLibrary() bool {
	name := f.Function
	if f.File == "" { // otherwise it tells whose impl of a trait this is
		name = strings.TrimLeft(name, "<&")
	}
	return strings.HasPrefix(f.File, "/rustc/") || strings.Contains(f.File, "/library/core/") ||
		slices.ContainsFunc([]string{"core::", "alloc::", "compiler_builtins::", "__rustc::"},
			func(crate string) bool { return strings.HasPrefix(name, crate) })
}

// inDependency also covers the folders where Cargo keeps other people's crates.
// Those from a registry are named with their version, however the path is remapped.
func (f Frame) inDependency() bool {
	before, _, _ := strings.Cut(strings.Replace(f.File, "/registry/src/", "/", 1), "/src/")
	versioned, _ := path.Match("*-[0-9]*.[0-9]*.[0-9]*", path.Base(before))
	return f.inStandardLibrary() || versioned || strings.Contains(f.File, "/git/checkouts/")
}

// String returns what is known of the frame, safe for a terminal:
// "app::main at src/main.rs:12:5", "app::main at 0x00000412" or "0x00000412".
func (f Frame) String() string {
	where := fmt.Sprintf("%#08x", f.PC)
	if f.File != "" {
		where = Position(f.Position)
	}
	if f.Function == "" {
		return where
	}
	return terminal.Safe(f.Function) + " at " + where
}

// Where returns the frame as the end of a sentence: "in app::main at ..." or "at ...".
func (f Frame) Where() string {
	if f.Function == "" {
		return "at " + f.String()
	}
	return "in " + f.String()
}

// Position returns "file:line:column", safe for a terminal and without the parts
// that are not known. A file under the working directory is relative to it.
func Position(p firmware.Position) string {
	text := p.File
	if dir, err := os.Getwd(); err == nil {
		text = strings.TrimPrefix(text, dir+"/")
	}
	if rest, ok := strings.CutPrefix(text, "/rustc/"); ok {
		_, text, _ = strings.Cut(rest, "/") // the compiler's commit, which is no folder
	}
	for _, n := range []int{p.Line, p.Column} {
		if n == 0 {
			break
		}
		text += fmt.Sprintf(":%d", n)
	}
	return terminal.Safe(text)
}

// Lines returns the trace as numbered lines, with recursion and the executor's loop
// folded, and other people's code dimmed.
func (t Trace) Lines(palette terminal.Palette) []string {
	var lines []string
	for i := 0; i < len(t.Frames); {
		if n := t.executorLoop(i); n > 1 {
			lines = append(lines, palette.Paint(terminal.Dim, fmt.Sprintf("     ... %d frames of the executor's loop", n)))
			i += n
			continue
		}
		period, repeats := recursion(t.Frames[i:])
		for n, f := range t.Frames[i : i+period] {
			if f.Preempted != 0 {
				lines = append(lines, fmt.Sprintf("     <%v was taken here>", f.Preempted))
			}
			lines = append(lines, f.line(i+n, palette))
		}
		if repeats > 0 {
			lines = append(lines, fmt.Sprintf("     ... %d more frames repeat the last %d", period*repeats, period))
		}
		i += period * (1 + repeats)
	}
	if t.Truncated {
		lines = append(lines, fmt.Sprintf("     ... and more: a backtrace stops after %d frames", len(t.Frames)))
	}
	return lines
}

// executorLoop counts the frames, from i on, through which Embassy came to poll a
// task. They are the same under every task.
func (t Trace) executorLoop(i int) (n int) {
	if i == 0 || !t.Frames[i-1].pollsTask() {
		return 0
	}
	for _, f := range t.Frames[i:] {
		if f.Preempted != 0 || !strings.HasPrefix(f.Function, "embassy_executor::") {
			break
		}
		n++
	}
	return n
}

func (f Frame) line(number int, palette terminal.Palette) string {
	text := fmt.Sprintf("%3d: %v", number, f)
	if f.Inlined {
		text += " (inlined)"
	}
	if f.inDependency() {
		return palette.Paint(terminal.Dim, text)
	}
	return text
}

// recursion finds the shortest run at the start of frames that then repeats
// often enough to fold. Without one it returns a run of one and no repeats.
func recursion(frames []Frame) (period, repeats int) {
	const longestPeriod, fewestRepeats = 32, 3
	for period := 1; period <= longestPeriod; period++ {
		n := period
		for n < len(frames) && frames[n] == frames[n-period] {
			n++
		}
		if repeats := n/period - 1; repeats >= fewestRepeats {
			return period, repeats
		}
	}
	return 1, 0
}

// pollsTask reports whether the frame is a task's poll_fn.
func (f Frame) pollsTask() bool {
	return strings.HasPrefix(f.Function, "embassy_executor::raw::TaskStorage") && strings.Contains(f.Function, "::poll")
}
