package backtrace_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/debug/backtrace"
	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/internal/text/terminal"
)

func frame(function, file string) backtrace.Frame {
	return backtrace.Frame{Frame: firmware.Frame{Function: function, Position: firmware.Position{File: file, Line: 7}}}
}

func TestBlame(t *testing.T) {
	var (
		core       = frame("<u8 as core::fmt::Debug>::fmt", "/rustc/abc/library/core/src/fmt/num.rs")
		dependency = frame("heapless::push", "/u/.cargo/registry/src/index/heapless-0.9.1/src/vec.rs")
		own        = frame("app::main", "/u/app/src/main.rs")
		preempted  = own
		poll       = frame("<embassy_executor::raw::TaskStorage<app::blink>>::poll", "/crates/embassy-executor-0.10.0/src/raw/mod.rs")
	)
	preempted.Preempted = cpu.SysTick
	for want, frames := range map[backtrace.Frame][]backtrace.Frame{
		own:        {core, dependency, own},
		dependency: {core, dependency, preempted},
		poll:       {core, poll, own},
		core:       {core},
	} {
		if got := (backtrace.Trace{Frames: frames}).Blame(); got != want {
			t.Errorf("blamed %v, want %v", got, want)
		}
	}
}

func TestLinesFoldRecursionAndEscapeNames(t *testing.T) {
	interrupted := frame("main\x1b[2J", "m.c")
	interrupted.Preempted = cpu.IRQ(3)
	frames := append(slices.Repeat([]backtrace.Frame{frame("even", "a.c"), frame("odd", "a.c")}, 50), interrupted)
	want := []string{
		"  0: even at a.c:7",
		"  1: odd at a.c:7",
		"     ... 98 more frames repeat the last 2",
		"     <IRQ 3 was taken here>",
		`100: main\x1b[2J at m.c:7`,
	}
	if diff := cmp.Diff(want, backtrace.Trace{Frames: frames}.Lines(terminal.Palette{})); diff != "" {
		t.Error(diff)
	}
}

func TestLinesFoldTheLoopUnderATaskOnly(t *testing.T) {
	var frames []backtrace.Frame
	for _, name := range []string{"wake_task", "SyncExecutor::enqueue", "TaskStorage<F>::poll", "SyncExecutor::poll", "Executor::poll"} {
		frames = append(frames, frame("embassy_executor::raw::"+name, "e.rs"))
	}
	want := []string{
		"  0: embassy_executor::raw::wake_task at e.rs:7",
		"  1: embassy_executor::raw::SyncExecutor::enqueue at e.rs:7",
		"  2: embassy_executor::raw::TaskStorage<F>::poll at e.rs:7",
		"     ... 2 frames of the executor's loop",
		"  5: main at m.rs:7",
	}
	if diff := cmp.Diff(want, backtrace.Trace{Frames: append(frames, frame("main", "m.rs"))}.Lines(terminal.Palette{})); diff != "" {
		t.Error(diff)
	}
}

// memory is a program's code, and a stack that repeats the same bytes everywhere else.
type memory struct {
	image *firmware.Image
	stack []byte
}

func (m memory) Read32(addr uint32) (word uint32, ok bool) {
	if code, ok := m.image.Bytes(uint64(addr), 4); ok {
		return binary.LittleEndian.Uint32(code), true
	}
	for i := range min(4, 4*len(m.stack)) {
		word |= uint32(m.stack[(int(addr)+i)%len(m.stack)]) << (8 * i)
	}
	return word, len(m.stack) != 0
}

func FuzzCorruptStack(f *testing.F) {
	image, err := firmware.Open(testenv.Example(f, "c-stack-overflow"))
	if err != nil {
		f.Fatal(err)
	}
	descend, _ := image.Symbol("descend")
	for offset := uint32(1); uint64(offset) < descend.Size; offset += 2 { // one of them follows the recursive call
		f.Add(binary.LittleEndian.AppendUint32(nil, uint32(descend.Addr)+offset), uint32(descend.Addr)+offset-1, uint16(0))
	}
	f.Add([]byte{0xF1, 0xFF, 0xFF, 0xFF}, uint32(0), uint16(3))
	f.Fuzz(func(t *testing.T, stack []byte, pc uint32, ipsr uint16) {
		regs := cpu.Registers{IPSR: cpu.Exception(ipsr)}
		regs.R[cpu.PC], regs.R[cpu.SP], regs.R[7] = pc, 0x2000_0000, 0x2000_0000
		trace := backtrace.New(image, memory{image, stack}).Trace(&regs)
		if n := len(trace.Frames); n == 0 || n > backtrace.MaxFrames || trace.Truncated && n < backtrace.MaxFrames {
			t.Errorf("%d frames; truncated: %v", n, trace.Truncated)
		}
	})
}
