package thumb

import (
	"math/bits"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// decode decodes an encoding, written as the manual does, at 0x1002.
func decode(code uint32, it ITState) Inst {
	if code>>16 == 0 {
		return Decode(0x1002, uint16(code), 0, it)
	}
	return Decode(0x1002, uint16(code>>16), uint16(code), it)
}

func TestEveryOperationHasAWellFormedPattern(t *testing.T) {
	var seen [NumOps]bool
	for i, f := range encodings().forms {
		seen[f.op] = true
		want := 32
		if i < len(narrowForms) {
			want = 16
		}
		if got := len(strings.ReplaceAll(f.pattern, " ", "")); got != want {
			t.Errorf("%v %s has %d bits, want %d", f.op, f.pattern, got, want)
		}
	}
	for op := range NumOps {
		if !seen[op] || op.String() == "" {
			t.Errorf("operation %d (%v) lacks a form or a mnemonic", op, op)
		}
	}
}

// The disassembly does not show all of an Access. These follow the pseudocode of A7.7.
func TestAccess(t *testing.T) {
	minus := func(n uint32) uint32 { return -n }
	for code, want := range map[uint32]Access{
		0x4801:     {Count: 1, Size: 4, Offset: 0x1008, Literal: true},                                                 // ldr r0, [pc, #4]
		0x5e88:     {Count: 1, Size: 2, Signed: true},                                                                  // ldrsh r0, [r1, r2]
		0xb510:     {Count: 2, Size: 4, Offset: minus(8), Writeback: true, Step: minus(8), Store: true, Aligned: true}, // push {r4, lr}
		0xc803:     {Count: 2, Size: 4, Aligned: true},                                                                 // ldmia r0, {r0, r1}
		0xc806:     {Count: 2, Size: 4, Writeback: true, Step: 8, Aligned: true},                                       // ldmia r0!, {r1, r2}
		0xe9100006: {Count: 2, Size: 4, Offset: minus(8), Aligned: true},                                               // ldmdb r0, {r1, r2}
		0xf8010901: {Count: 1, Size: 1, Writeback: true, Step: minus(1), Store: true},                                  // strb r0, [r1], #-1
		0xf8510e04: {Count: 1, Size: 4, Offset: 4, Unprivileged: true},                                                 // ldrt r0, [r1, #4]
		0xe9f20102: {Count: 2, Size: 4, Offset: 8, Writeback: true, Step: 8, Aligned: true},                            // ldrd r0, r1, [r2, #8]!
		0xe8421001: {Count: 1, Size: 4, Offset: 4, Store: true, Aligned: true, Exclusive: true},                        // strex r0, r1, [r2, #4]
		0xe8dff010: {Count: 1, Size: 2, Offset: 0x1006, Literal: true},                                                 // tbh [pc, r0, lsl #1]
		0xf890f004: {Size: 1, Offset: 4},                                                                               // pld [r0, #4]
		0xed100b02: {Count: 2, Size: 4, Offset: minus(8), Aligned: true},                                               // vldr d0, [r0, #-8]
		0xecbd8b04: {Count: 4, Size: 4, Writeback: true, Step: 16, Aligned: true},                                      // vpop {d8-d9}
		0xecb00b03: {Count: 2, Size: 4, Writeback: true, Step: 12, Aligned: true},                                      // fldmiax r0!, {d0}
	} {
		in := decode(code, 0)
		if diff := cmp.Diff(want, in.Access); diff != "" {
			t.Errorf("%v (-want +got):\n%s", &in, diff)
		}
	}
}

func TestEffects(t *testing.T) {
	for code, want := range map[uint32]string{
		0x1888:     "adds r0, r1, r2: {r1, r2} to {r0}",
		0x4487:     "add pc, r0: {r0, pc} to {pc}",
		0x4798:     "blx r3: {r3} to {lr, pc}",
		0xb108:     "cbz r0, 0x1008: {r0} to {pc}",
		0xbd10:     "pop {r4, pc}: {sp} to {r4, sp, pc}",
		0xc006:     "stmia r0!, {r1, r2}: {r0, r1, r2} to {r0}",
		0xf2c00001: "movt r0, #1: {r0} to {r0}",
		0xf3610007: "bfi r0, r1, #0, #8: {r0, r1} to {r0}",
		0xe8421000: "strex r0, r1, [r2]: {r1, r2} to {r0}",
		0xe8d0f001: "tbb [r0, r1]: {r0, r1} to {pc}",
		0xfb013002: "mla r0, r1, r2, r3: {r1, r2, r3} to {r0}",
		0xfba20103: "umull r0, r1, r2, r3: {r2, r3} to {r0, r1}",
		0xfbe20163: "umaal r0, r1, r2, r3: {r0, r1, r2, r3} to {r0, r1} DSP",
		0xfa5ff081: "uxtb.w r0, r1: {r1} to {r0}",
		0xec510b10: "vmov r0, r1, d0: {} to {r0, r1} FP",
		0xeee10a10: "vmsr fpscr, r0: {r0} to {} FP",
	} {
		in := decode(code, 0)
		got := in.String() + ": " + in.Reads().String() + " to " + in.Writes().String()
		if in.DSP() {
			got += " DSP"
		}
		if in.FP() {
			got += " FP"
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOnlyARotatedImmediateGivesACarry(t *testing.T) {
	for code, want := range map[uint32]bool{0xf01030ff: false, 0xf0104000: true, 0xf4107080: true, 0x2080: false} {
		if in := decode(code, 0); in.ImmCarry != want {
			t.Errorf("%v: ImmCarry is %t", &in, in.ImmCarry)
		}
	}
}

func TestUnpredictable(t *testing.T) {
	const first, last ITState = 0x04, 0x08
	for _, c := range []struct {
		code uint32
		it   ITState
		want bool
	}{
		{0x4770, last, false}, {0x4770, first, true}, // bx lr
		{0xe000, last, false}, {0xd000, last, true}, // b, beq
		{0xf000b800, last, false}, {0xf0008000, last, true}, // b.w, beq.w
		{0xb100, last, true},                  // cbz
		{0xbfe8, 0, false}, {0xbfec, 0, true}, // it al, ite al
		{0x4478, 0, false}, {0x44ff, 0, true}, // add r0, pc and add pc, pc
		{0xb400, 0, true},                             // push {}
		{0xe8b00003, 0, true},                         // ldmia.w r0!, {r0, r1}
		{0xf8500b04, 0, true},                         // ldr r0, [r0], #4
		{0xf85dfb04, 0, false}, {0xf8c0f000, 0, true}, // ldr pc, [sp], #4 and str pc, [r0]
		{0xe9d00100, 0, false}, {0xe9d01100, 0, true}, // ldrd r0, r1, [r0] and ldrd r1, r1, [r0]
		{0xe8400000, 0, true},                         // strex r0, r0, [r0]
		{0xfba20003, 0, true},                         // umull r0, r0, r2, r3
		{0xf02d0d07, 0, false}, {0xf1000f00, 0, true}, // bic sp, sp, #7 and add.w pc, r0, #0
		{0xecd0fa02, 0, true}, // vldmia r0, {s31-s32}
	} {
		if in := decode(c.code, c.it); in.Op == Undefined || in.Unpredictable() != c.want {
			t.Errorf("%v under IT state %#x: Unpredictable is %t", &in, c.it, in.Unpredictable())
		}
	}
}

func TestDecodeDoesNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { decode(0xe9f20102, 0) }); n != 0 {
		t.Errorf("Decode allocates %v times", n)
	}
}

// FuzzDecode checks what the engines rely on, for any bits in any IT state.
func FuzzDecode(f *testing.F) {
	for _, form := range encodings().forms {
		mask, value := form.fixed()
		code := value | 0x5A3C96E1&^mask
		f.Add(uint32(0xFFFFFFFE), uint16(code>>16), uint16(code), uint8(code>>3))
	}
	f.Fuzz(func(t *testing.T, addr uint32, first, second uint16, it uint8) {
		in := Decode(addr, first, second, ITState(it))
		if in.String() == "" || in.Cond > AL || max(in.Rd, in.Rn, in.Rm, in.Ra, in.Rt, in.Rt2) > NoReg {
			t.Fatalf("malformed: %#v", in)
		}
		if !Wide(first) && in != Decode(addr, first, ^second, ITState(it)) {
			t.Errorf("%v depends on the halfword after it", &in)
		}
		a := in.Access
		if in.Unpredictable() || a.Count == 0 {
			return
		}
		if a.Literal != (in.Rn == NoReg) || in.Rn == PC || a.Writeback && a.Literal {
			t.Errorf("%v has no usable base", &in)
		}
		if in.FP() && int(in.Sd)+int(a.Count) > 32 {
			t.Errorf("%v runs past s31", &in)
		}
		if in.List != 0 && bits.OnesCount16(uint16(in.List)) != int(a.Count) {
			t.Errorf("%v transfers %d words", &in, a.Count)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	for code := uint32(0); b.Loop(); code += 0x9E3779B9 {
		Decode(0, uint16(code>>16), uint16(code), 0)
	}
}

func BenchmarkNewIndex(b *testing.B) {
	for b.Loop() {
		newIndex()
	}
}
