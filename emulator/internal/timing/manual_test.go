package timing_test

import (
	"fmt"
	"testing"

	"github.com/embsim/embsim/emulator/internal/timing"
)

// The readings in this file follow from the Cortex-M4 TRM, RM0090 and the nRF52
// product specification. Nobody that we know of has taken them on a chip.

func TestUnalignedAccess(t *testing.T) {
	t.Parallel()
	check(t, []series{
		{"odd halfword", window{body: "ldrh.w r2, [r0, #1]"}, reads(5)},
		{"word at 2", window{body: "ldr.w r2, [r0, #2]"}, reads(5)},
		{"odd word", window{body: "ldr.w r2, [r0, #1]"}, reads(6)},
		{"odd word stored", window{body: "str.w r2, [r0, #3]"}, reads(6)},
	})
}

func TestWriteBuffer(t *testing.T) {
	t.Parallel()
	const setup = "mov r1, #0x40000000" // three wait states
	adds := repeat("add.w r7, r7, #1", 4)
	check(t, []series{
		{"a load waits", window{setup: setup, body: "ldr.w r2, [r1]\n" + adds}, reads(2 + 5 + 4)},
		{"a store does not", window{setup: setup, body: "str.w r2, [r1]\n" + adds}, reads(2 + 1 + 4)},
		{"but the next one does", window{setup: setup, body: "str.w r2, [r1]; str.w r2, [r1]\n" + adds}, reads(2 + 1 + 4 + 4)},
		{"and so does DSB", window{setup: setup, body: "str.w r2, [r1]; dsb"}, reads(2 + 1 + 4 + 1)},
		{"DISDEFWBUF", window{setup: setup, body: "str.w r2, [r1]\n" + adds, actlr: disdefwbuf}, reads(2 + 5 + 4)},
	})
}

func TestFPU(t *testing.T) {
	t.Parallel()
	adds := repeat("add.w r7, r7, #1", 5)
	all := []series{
		{"independent", window{body: "vadd.f32 s0, s1, s2"}, reads(3, 4, 5)},
		{"dependent", window{body: "vmul.f32 s0, s0, s2"}, reads(3, 5, 7)},
		{"a conversion's result", window{body: "vcvt.s32.f32 s0, s1; vmov r2, s0"}, reads(5)},
		{"a move's result", window{body: "vmov.f32 s0, s1; vadd.f32 s2, s0, s0"}, reads(4)},
		{"multiply and add", window{body: "vfma.f32 s0, s1, s2"}, reads(5, 8, 11)},
		{"a late addend", window{body: "vadd.f32 s0, s1, s2; vmla.f32 s0, s3, s4"}, reads(6)},
		{"a late factor", window{body: "vadd.f32 s3, s1, s2; vmla.f32 s0, s3, s4"}, reads(7)},
		{"two core registers", window{body: "vmov r2, r3, d0"}, reads(4)},
		{"VLDR", window{body: "vldr s0, [r0]"}, reads(4)},
		{"VLDR of a double", window{body: "vldr d0, [r0]"}, reads(5)},
		{"VPUSH", window{body: "vpush {s16-s31}"}, reads(19)},
		{"integers beside VDIV", window{body: "vdiv.f32 s0, s1, s2\n" + adds}, reads(2 + 1 + 5)},
		{"a float after VSQRT", window{body: "vsqrt.f32 s0, s1\n" + adds + "vabs.f32 s3, s4"}, reads(2 + 14 + 1)},
		{"VDIV's result", window{body: "vdiv.f32 s0, s1, s2; vabs.f32 s3, s0"}, reads(2 + 15 + 1)},
		{"DISOOFP", window{body: "vdiv.f32 s0, s1, s2\n" + adds, actlr: disoofp}, reads(2 + 14 + 5)},
	}
	for i := range all {
		all[i].setup = "vmov s0, r2" // makes the context
	}
	check(t, all)
}

// Arm's article ka006138 says that these stall once in three.
func TestFloatsAcrossWords(t *testing.T) {
	t.Parallel()
	run := func(n int) uint32 {
		return window{setup: "vmov s0, r2", body: "adds r2, #1\n" + repeat("vadd.f32 s0, s1, s2", n) + "adds r2, #1"}.read(t)
	}
	if got := run(42) - run(12); got != 40 {
		t.Errorf("30 more take %d cycles, want 40", got)
	}
}

func TestExceptions(t *testing.T) {
	t.Parallel()
	const (
		entry, exit, chain, floats = 12, 10, 6, 17

		around = 2 + 1 + entry + 1 + exit // the first load, SVC, and the handler's BX LR

		useFPU = "vmov s0, r2"
		eager  = "mov r2, #1 << 31; str r2, [r9, #0xF34];" + useFPU // FPCCR without LSPEN
		// Unless it is the handler of PendSV, it pends that.
		pend = ".balign 4; mrs r2, ipsr; sub.w r2, #14; cbz r2, 1f; nop; str.w r3, [r9, #0xD04]; .balign 4; 1:"
	)
	check(t, []series{
		{"entry and return", window{body: "svc 0; adds r7, #1"}, reads(around + 1)},
		{"EXCCNT", window{body: "svc 0", counter: exccnt}, reads(entry + exit)},
		{"an eager frame", window{setup: eager, body: "svc 0", counter: exccnt}, reads(entry + exit + 2*floats)},
		{"a lazy frame left alone", window{setup: useFPU, body: "svc 0", counter: exccnt}, reads(entry + exit)},
		{"a lazy frame used", window{setup: useFPU, handler: useFPU, body: "svc 0", counter: exccnt}, reads(entry + exit + 2*floats)},
		{"a tail-chain", window{setup: "mov r3, #1 << 28", handler: pend, body: "svc 0", counter: exccnt}, reads(entry + chain + exit)},
	})
}

// A tick that comes a cycle later pre-empts one instruction later, in an IT block too.
func TestInterruptsArriveOnTime(t *testing.T) {
	t.Parallel()
	preempted := func(reload int) uint32 {
		return window{
			setup:   fmt.Sprintf(".balign 16; movs r2, #%d; str r2, [r9, #0x14]; movs r2, #7; str r2, [r9, #0x10]", reload),
			body:    repeat("cmp r7, #0; itett eq; addeq r3, r4; addne r3, r4; addeq r3, r4; addeq r3, r4", 8),
			handler: "str r7, [r9, #0x10]; ldr r10, [sp, #24]; rsb r10, #0", // so the reading is the stacked PC
			counter: foldcnt, actlr: disfold,
		}.read(t)
	}
	const base = 30
	first := preempted(base)
	for later := 1; later < 8; later++ {
		if got := uint8(preempted(base+later) - first); int(got) != 2*later {
			t.Errorf("%d cycles later, the PC is %d bytes on", later, got)
		}
	}
}

func TestEventCounters(t *testing.T) {
	t.Parallel()
	const fold = "movs r2, #0; it eq; addeq.w r3, r3, #1"
	check(t, []series{
		{"folding", window{body: fold, counter: foldcnt}, reads(1, 2)},
		{"DISFOLD", window{body: fold, counter: foldcnt, actlr: disfold}, reads(0)},
		{"DISFOLD's cycles", window{body: fold, actlr: disfold}, reads(5)},
		{"an address stall", window{body: "adds r0, #0; ldr r2, [r0]", counter: cpicnt}, reads(1)},
		{"a division", window{setup: "movs r2, #1", body: "udiv r3, r2, r2", counter: cpicnt}, reads(4)},
		{"an LDM", window{body: "ldm.w r0, {r2-r5}", counter: lsucnt}, reads(1 + 4)},
	})

	// Cycles are instructions, plus what the counters show, less folds.
	w := window{body: "push {r2-r5}; svc 0; pop {r2-r5}; movs r2, #3; 1: ldr r3, [r0]; str r3, [r1]; subs r2, #1; it ne; bne 1b"}
	const instructions = 1 + 5 + 3*5
	sum := uint32(instructions)
	for counter, sign := range map[uint32]uint32{cpicnt: 1, exccnt: 1, lsucnt: 1, foldcnt: ^uint32(0)} {
		counting := w
		counting.counter = counter
		sum += sign * counting.read(t)
	}
	if cycles := w.read(t); sum != cycles {
		t.Errorf("the counters add up to %d, and CYCCNT reads %d", sum, cycles)
	}
}

func TestFlash(t *testing.T) {
	t.Parallel()
	const waits, prften, icen, dcen = 5, 1 << 8, 1 << 9, 1 << 10
	// perLine returns the cycles of a further 16 bytes of code.
	perLine := func(w window, line string, lines int) uint32 {
		short, long := w, w
		short.body, long.body = repeat(line, lines), repeat(line, lines+8)
		return (long.read(t) - short.read(t)) / 8
	}
	wide, narrow := repeat("add.w r7, r7, #1", 4), repeat("adds r7, #1", 8)
	for _, c := range []struct {
		name  string
		w     window
		line  string
		lines int
		want  uint32
	}{
		{"each line waits", window{flash: timing.STM32F4(waits)}, wide, 4, 4 + waits},
		{"prefetch leaves the flash's own rate", window{flash: timing.STM32F4(waits | prften)}, wide, 4, 1 + waits},
		{"prefetch keeps up with narrow code", window{flash: timing.STM32F4(waits | prften)}, narrow, 4, 8},
		{"a hit is free", window{flash: timing.STM32F4(waits | icen), warm: true}, wide, 40, 4},
		{"more than 64 lines evict each other", window{flash: timing.STM32F4(waits | icen), warm: true}, wide, 70, 4 + waits},
		{"nRF52 with no cache", window{flash: timing.NRF52(0), warm: true}, wide, 4, 4 + 2},
		{"nRF52 missing", window{flash: timing.NRF52(1)}, wide, 4, 4 + 3},
		{"nRF52 hitting", window{flash: timing.NRF52(1), warm: true}, wide, 100, 4},
	} {
		if got := perLine(c.w, c.line, c.lines); got != c.want {
			t.Errorf("%s: %d cycles a line, want %d", c.name, got, c.want)
		}
	}

	const literal = "ldr.w r2, [r3, #16]"
	check(t, []series{
		{"data waits", window{flash: timing.STM32F4(waits | icen), warm: true, body: literal}, reads(4 + waits)},
		{"data hits", window{flash: timing.STM32F4(waits | icen | dcen), warm: true, body: literal}, reads(4)},
	})
}

// Pornin found that loads of N words take N+2 cycles with the stack in an STM32F407's SRAM2.
func TestArbitratedMemory(t *testing.T) {
	t.Parallel()
	const setup = "add r1, r1, #0x18000"
	check(t, []series{
		{"LDM", window{setup: setup, body: "ldm.w r1, {r2-r5}"}, reads(2 + 4 + 2)},
		{"a run of loads pays once", window{setup: setup, body: "ldr r2, [r1]"}, reads(5, 6, 7)},
	})
}
