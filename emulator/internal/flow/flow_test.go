package flow_test

import (
	"strings"
	"testing"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/internal/flow"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

const (
	sp    = 0x2000_1000
	owned = 0x2000_0000 // 256 bytes of the caller's
)

// A scene is a machine with four words of stack, the last of them at the SP.
type scene struct {
	regs   cpu.Registers
	stack  [4]uint32
	params []uint32
}

func newScene(regs map[int]uint32, params ...uint32) *scene {
	s := &scene{params: params}
	s.regs.R[cpu.SP] = sp
	for r, v := range regs {
		s.regs.R[r] = v
	}
	return s
}

func (s *scene) word(addr uint32) *uint32 {
	if i := (addr - sp + 12) / 4; i < 4 {
		return &s.stack[i]
	}
	return nil
}

// step decodes a narrow instruction that accesses addr.
func step(encoding uint16, addr uint32) flow.Step {
	return flow.Step{Inst: new(thumb.Decode(0, encoding, 0, 0)), Addr: addr}
}

// summarise is given what the steps do, as the manual has it.
func (s *scene) summarise(effect func(after *scene), steps ...flow.Step) (*flow.Summary, error) {
	after := *s
	effect(&after)
	return flow.Summarise(&flow.Run{
		Steps: steps, Registers: &s.regs, Word: s.word,
		After: &after.regs, WordAfter: func(addr uint32) uint32 { return *after.word(addr) },
		Owned: func(addr uint32) bool { return addr-owned < 256 }, Params: s.params, Span: 16,
	})
}

func TestCopiesFollowTheirSources(t *testing.T) {
	s := newScene(map[int]uint32{4: 10, 5: 20})
	summary, err := s.summarise(func(a *scene) { a.regs.R[4], a.regs.R[5], a.regs.R[cpu.SP], a.stack[2] = 21, 10, sp-4, 10 },
		step(0xB410, sp-4), // push {r4}
		step(0x1C6C, 0),    // adds r4, r5, #1
		step(0x9D00, sp-4), // ldr r5, [sp]
	)
	if err != nil {
		t.Fatal(err)
	}
	s.regs.R[4], s.regs.R[5] = 700, 800
	if !summary.Applies() {
		t.Fatal("a value that is only copied was pinned")
	}
	summary.Apply()
	if got, want := [...]uint32{s.regs.R[4], s.regs.R[5], s.stack[2], s.regs.R[cpu.SP]}, [...]uint32{801, 700, 700, sp - 4}; got != want {
		t.Errorf("r4, r5, the pushed word and SP: got %d, want %d", got, want)
	}
	if summary.Applies() {
		t.Error("the summary applies with another SP")
	}
}

func TestPointersMoveWithTheParameters(t *testing.T) {
	s := newScene(map[int]uint32{5: owned + 16}, owned+16, owned+48)
	summary, err := s.summarise(func(a *scene) { a.regs.R[0], a.regs.R[5] = owned+16, owned+48 },
		step(0x4628, 0),        // mov r0, r5
		step(0x686D, owned+20), // ldr r5, [r5, #4]
	)
	if err != nil {
		t.Fatal(err)
	}
	s.params[0], s.params[1] = owned+96, owned
	if summary.Applies() {
		t.Error("the summary applies although r5 is not the parameter")
	}
	if s.regs.R[5] = owned + 96; !summary.Applies() {
		t.Fatal("the summary does not apply to another parameter")
	}
	if summary.Apply(); s.regs.R[0] != owned+96 || s.regs.R[5] != owned {
		t.Errorf("r0 = %#x, r5 = %#x", s.regs.R[0], s.regs.R[5])
	}
}

func TestACounterSteersOnlyIfItIsTested(t *testing.T) {
	const adds, bne = 0x3401, 0xD1FD // adds r4, #1; bne
	count := func(a *scene) { a.regs.R[4]++ }
	free, _ := newScene(nil).summarise(count, step(adds, 0))
	tested, _ := newScene(nil).summarise(count, step(adds, 0), step(bne, 0))
	if !free.Repeats || tested.Repeats {
		t.Errorf("repeats: %t without the branch, %t with it", free.Repeats, tested.Repeats)
	}
}

func TestAByteLeavesTheRestOfItsWord(t *testing.T) {
	s := newScene(map[int]uint32{0: 0xAB, 7: sp})
	summary, err := s.summarise(func(a *scene) { a.stack[3] = 0xAB00 }, step(0x7078, sp+1)) // strb r0, [r7, #1]
	if err != nil {
		t.Fatal(err)
	}
	s.stack[3] = 0x1122_3344
	if summary.Apply(); s.stack[3] != 0x1122_AB44 {
		t.Errorf("the word is %#x", s.stack[3])
	}
}

func TestRefusals(t *testing.T) {
	for want, steps := range map[string][]flow.Step{
		"cpsid":         {step(0xB672, 0)},
		"tests flags":   {step(0xD1FD, 0)},
		"accesses 0x40": {step(0x6800, 0x4000_0000)},             // ldr r0, [r0]
		"accesses 0x20": {step(0x6808, owned), step(0x6001, sp)}, // ldr r0, [r1]; str r1, [r0]
	} {
		if _, err := newScene(nil).summarise(func(*scene) {}, steps...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
