package timing_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/embsim/embsim/emulator/internal/timing"
)

// The readings in this file were taken on chips, by the people that
// docs/accuracy.md credits. The programs are ours.

func repeat(text string, n int) string { return strings.Repeat(text+"\n", n) }

// TestCC2652 holds the CMEmu project's readings of a Cortex-M4F that do not depend
// on that chip's flash. They were taken with the write buffer off, but it can hide
// nothing from a load of the DWT, so they must hold with it on too.
func TestCC2652(t *testing.T) {
	t.Parallel()
	all := []series{
		{"empty", window{}, reads(1)},
		{"MUL", window{body: "mul r2, r3, r4"}, reads(3)},
		{"MLA", window{body: "mla r2, r3, r4, r5"}, reads(3)},
		{"SMULL", window{body: "smull r2, r3, r4, r5"}, reads(3)},
		{"CLZ", window{body: "clz r2, r3"}, reads(3)},
		{"MOVT", window{body: "movt r2, #1"}, reads(3)},
		{"ADR", window{body: "add r2, pc, #8"}, reads(3, 4, 5, 6)},
		{"LDR", window{body: "ldr r2, [r0, #4]"}, reads(4, 5, 6, 7, 8)},
		{"23 LDR", window{body: repeat("ldr r2, [r0, #4]", 23)}, reads(26)},
		{"LDR with an index", window{body: "ldr r2, [r0, r3]"}, reads(4, 5, 6, 7, 8)},
		{"pointer chase", window{body: "ldr r0, [r0]"}, reads(4, 6, 8, 10)},
		{"LDR with writeback", window{body: "ldr r2, [r0, #4]!"}, reads(4, 5, 7)},
		{"ADD feeds a load's base", window{body: "add.w r0, r0, r3; ldr r2, [r0, #4]!"}, reads(6)},
		{"LDR feeds a load's base", window{body: "ldr.w r0, [r1, r3]; ldr r2, [r0, #4]!"}, reads(6)},
		{"STR", window{body: "str r2, [r0, #4]"}, reads(4, 5, 6, 7, 8)},
		{"30 STR", window{body: repeat("str r2, [r0, #4]", 30)}, reads(33)},
		{"STRB with writeback", window{body: "strb r2, [r0, #1]!"}, reads(4, 6, 8)},
		{"ADD feeds a store's base", window{body: "add.w r0, r0, r3; str r2, [r0, #4]!"}, reads(6)},
		{"ADD feeds a store's data", window{body: "add.w r2, r2, r3; str r2, [r0, #4]!"}, reads(5)},
		{"LDRD", window{body: "ldrd r2, r3, [r0]"}, reads(5, 8, 11, 14)},
		{"STRD", window{body: "strd r2, r3, [r0]"}, reads(5, 8, 11, 14)},
		{"STRD then STR", window{body: "strd r2, r3, [r0]; str.w r4, [r0, #8]"}, reads(7)},
		{"STM", window{body: "stm.w r0, {r2, r3, r4}"}, reads(6)},
		{"ADD feeds STM's data", window{body: "add.w r2, r2, #0; stm.w r0, {r2, r3, r4}"}, reads(7)},
		{"ADD feeds STM's base", window{body: "add.w r0, r0, #0; stm.w r0, {r2, r3, r4}"}, reads(8)},
		{"STM of one", window{body: "stm r0!, {r2}"}, reads(4, 6, 8, 10)},
		{"POP of one", window{setup: "sub sp, #8", body: "pop {r2}"}, reads(4)},
		{"POP of two", window{setup: "sub sp, #8", body: "pop {r2, r3}"}, reads(5)},
		{"PUSH and POP of one", window{body: "push {r2}; mov.w r2, #0; pop {r2}"}, reads(7)},
		{"PUSH and POP of two", window{body: "push {r2, r3}; mov.w r2, #0; mov.w r3, #0; pop {r2, r3}"}, reads(10)},
		{"MUL in SRAM", window{body: "mul r2, r3, r4", inSRAM: true}, reads(4, 6, 8, 10)},
		{"LDR in SRAM", window{body: "ldr r2, [r0, #4]", inSRAM: true}, reads(4, 6, 8, 9, 11, 12, 14)},
	}
	for _, slots := range []string{"t", "e", "tt", "te", "et", "ee", "ttt", "tte", "tet", "tee", "ett", "ete", "eet", "eee"} {
		body := "movs r2, #0; it" + slots + " eq; addeq r3, r4" + strings.NewReplacer("t", "; addeq r3, r4", "e", "; addne r3, r4").Replace(slots)
		all = append(all, series{"IT" + slots, window{body: body}, reads(4 + uint32(len(slots)))})
	}
	for _, s := range slices.Clone(all) {
		if strings.Contains(s.body, "st") || strings.Contains(s.body, "push") {
			s.name, s.actlr = s.name+" unbuffered", disdefwbuf
			all = append(all, s)
		}
	}
	check(t, all)
}

// On a CC2652, a load straight after a store of 78 to CYCCNT reads 79.
func TestStoreToCYCCNT(t *testing.T) {
	t.Parallel()
	// The window's first reading is replaced by 0, and its second is that load.
	w := window{setup: "movs r2, #78", body: "mov.w r10, #0; .balign 4; isb; str.w r2, [r8, #4]", inSRAM: true}
	if got := w.read(t); got != 79 {
		t.Errorf("got %d, want 79", got)
	}
}

// TestDivision checks the formula that the CMEmu project fitted to a CC2652, at each of its edges.
func TestDivision(t *testing.T) {
	t.Parallel()
	var all []series
	for _, c := range []struct {
		op                string
		dividend, divisor int64
		cycles            uint32
	}{
		{"udiv", 0, 5, 2}, {"udiv", 5, 0, 2}, {"udiv", 3, 4, 3}, {"udiv", 4, 7, 5}, {"udiv", 15, 1, 5}, {"udiv", 16, 1, 6},
		{"udiv", 1<<28 - 1, 1, 11}, {"udiv", 1 << 28, 1, 12}, {"udiv", 1<<32 - 1, 1, 12},
		{"sdiv", -16, 1, 6}, {"sdiv", 16, -3, 5}, {"sdiv", 16, -2, 6}, {"sdiv", 3, -4, 5}, {"sdiv", 8, -1, 6},
		{"sdiv", -1 << 31, -8, 12}, {"sdiv", -1 << 31, -9, 11}, {"sdiv", -1 << 31, 9, 12},
	} {
		setup := fmt.Sprintf("movw r2, #%d; movt r2, #%d; movw r3, #%d; movt r3, #%d",
			uint16(c.dividend), uint16(c.dividend>>16), uint16(c.divisor), uint16(c.divisor>>16))
		all = append(all, series{fmt.Sprint(c), window{setup: setup, body: c.op + " r4, r2, r3"}, reads(2 + c.cycles)})
	}
	check(t, all)
}

// TestSTM32F100 holds the CMEmu project's readings of a Cortex-M3 whose flash has
// no wait states and is one word wide.
func TestSTM32F100(t *testing.T) {
	t.Parallel()
	all := []series{
		// The CC2652 reads one more, as it does for an empty body there: its flash stalls.
		{"LDR and STR", window{body: "ldr r2, [r0]; str r3, [r1]"}, reads(5, 8, 11, 14)},
		{"literal loads", window{body: "ldr.w r2, [pc, #-8]"}, reads(4, 5, 6, 9, 11)},
		{"STR then ADD", window{body: "str.w r2, [r0]; add.w r3, r3, #1"}, reads(4)},
		{"CBZ", window{body: "cbz r2, 1f; .balign 16; 1:"}, reads(5)},
		{"LDR PC", window{setup: "adr.w r2, 1f + 1; str r2, [r0]", body: "ldr pc, [r0]; .balign 16; 1:"}, reads(7)},
		{"POP PC", window{setup: "adr.w r3, 1f + 1; push {r2, r3}", body: "pop {r2, pc}; .balign 16; 1:"}, reads(8)},
		{"TBB", window{setup: "movs r2, #6; strb r2, [r0]", body: "tbb [r0, r3]; .space 12"}, reads(8)},
		{"BX LR", window{setup: "adr.w lr, 1f + 1", body: "bx lr; .balign 16; 1:"}, reads(4)},
		{"BX LR just written", window{setup: "adr.w r2, 1f + 1", body: "mov lr, r2; bx lr; .balign 16; 1:"}, reads(6)},
	}
	for i := range all {
		all[i].flash.LineBytes = 4
	}
	check(t, all)
}

// TestSTM32F407 holds what jnk0le and the compendium at i-0.nl report. Each body
// ends on a word boundary with an instruction that is not a transfer.
func TestSTM32F407(t *testing.T) {
	t.Parallel()
	const add = "; add.w r7, r7, #1"
	loop := func(turns int) window {
		return window{setup: fmt.Sprint("movs r2, #", turns), body: "1:" + repeat("nop.w", 17) + "subs.w r2, #1; bne.w 1b"}
	}
	if got := loop(11).read(t) - loop(1).read(t); got != 10*20 {
		t.Errorf("ten more turns of the loop take %d cycles, want 20 each", got)
	}
	all := []series{
		{"a store takes one cycle", window{body: "str.w r2, [r0]" + add}, reads(4, 6, 8)},
		{"a store with an index takes two", window{body: "str.w r2, [r0, r3]" + add}, reads(5, 8, 11)},
		{"and absorbs a NOP", window{body: "str r2, [r0, r3]; nop" + add}, reads(5)},
		{"a load absorbs a NOP", window{body: "ldr r2, [r0]; nop" + add}, reads(5)},
		{"but not a CMP", window{body: "ldr r2, [r0]; cmp r3, r4" + add}, reads(6)},
		{"a load then a store", window{body: "ldr r2, [r0]; str r2, [r1]" + add}, reads(5)},
		{"a store then a load", window{body: "str r2, [r0]; ldr r3, [r1]" + add}, reads(7)},
		{"a store then an LDM", window{body: "str.w r2, [r0]; ldm.w r1, {r3, r4}" + add}, reads(8)},
		{"a store then an STM", window{body: "str.w r2, [r0]; stm.w r1, {r3, r4}" + add}, reads(7)},
		{"writeback on two bases", window{body: "ldr r2, [r0], #4; ldr r3, [r1], #4"}, reads(5, 7, 9)},
		{"an index just computed", window{body: "movs r3, #0; ldr r2, [r0, r3]"}, reads(6)},
		{"a wide target on a word", window{body: add + "; b 1f; .balign 16; 1:" + add}, reads(6)},
		{"a wide target across words", window{body: add + "; b 1f; .balign 16; nop; 1:" + add + "; adds r2, #1"}, reads(8)},
		{"VMOV from a core register", window{setup: "vmov s0, r2", body: "vmov s1, r2"}, reads(3, 4, 5)},
	}
	for i := range all {
		all[i].flash = timing.STM32F4(0)
	}
	check(t, all)
}
