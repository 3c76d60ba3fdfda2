package thumb

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

func TestNarrowAgreesWithObjdump(t *testing.T) {
	t.Parallel()
	for name, it := range map[string]uint16{"outside": 0, "last in IT": 0xBF18, "first in IT": 0xBFC4} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var p program
			for code := uint16(0); !Wide(code); code++ {
				p.add(it, code, 0)
			}
			p.compare(t)
		})
	}
}

func TestWideAgreesWithObjdump(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	x := encodings()
	var p program
	sound := map[*form]bool{}
	add := func(code uint32) {
		if !Wide(uint16(code >> 16)) {
			return
		}
		if in := p.add([...]uint16{0, 0, 0, 0xBF28}[random.IntN(4)], uint16(code>>16), uint16(code)); !in.Unpredictable() {
			form, _ := x.find(code)
			sound[form] = true
		}
	}
	for i := range x.forms {
		mask, value := x.forms[i].fixed()
		for range 64 {
			// Sparse and dense bits reach the zero fields and the SP and PC
			// that have meanings of their own.
			a, b := random.Uint32(), random.Uint32()
			for _, free := range [...]uint32{a, a & b, a | b} {
				add(value | free&^mask)
			}
		}
		for bit := range 32 { // the neighbours of the form
			add((value | random.Uint32()&^mask) ^ 1<<bit)
		}
	}
	for range 30000 { // what no form knows of
		add(random.Uint32() | 0xE0000000)
	}

	for i := range x.forms[len(narrowForms):] {
		if f := &x.forms[len(narrowForms)+i]; !sound[f] {
			t.Errorf("the sample has no valid %v of the form %s", f.op, f.pattern)
		}
	}
	p.compare(t)
}

// A program is a stream of instructions to disassemble.
type program struct {
	code  []byte
	insts []Inst
}

// add appends one instruction, in the first slot of the IT instruction it unless that is 0.
func (p *program) add(it, first, second uint16) Inst {
	const nop = 0xBF00
	if it != 0 {
		p.emit(it)
	}
	in := Decode(uint32(len(p.code)), first, second, ITState(it))
	p.insts = append(p.insts, in)
	p.emit(first)
	if in.Size == 4 {
		p.emit(second)
	}
	rest := in.IT.Advance()
	if in.Op == IT {
		rest = ITState(in.Imm)
	}
	for ; rest.Active(); rest = rest.Advance() {
		p.emit(nop)
	}
	return in
}

func (p *program) emit(halfword uint16) { p.code = binary.LittleEndian.AppendUint16(p.code, halfword) }

func (p *program) compare(t *testing.T) {
	t.Helper()
	theirs := objdump(t, p.code)
	var disputes []dispute
	for i := range p.insts {
		in := &p.insts[i]
		text := theirs[in.Addr]
		switch {
		case agrees(in, text):
		case slices.ContainsFunc(tolerances, func(d tolerance) bool { return d.covers(in, text) }):
		case in.Op == Undefined || in.misusesPC() || in.conflicts() || in.outOfRange():
			disputes = append(disputes, dispute{in, text})
		default:
			t.Errorf("%08x: got %q, objdump says %q", in.Bits, in, text)
		}
	}
	settle(t, disputes)
}

// objdump returns the disassembly of code by address.
func objdump(t *testing.T, code []byte) map[uint32]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "code.bin")
	if err := os.WriteFile(path, code, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-objdump"),
		"-Dz", "-b", "binary", "-m", "armv7e-m", "-M", "force-thumb,reg-names-std", "--no-show-raw-insn", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	texts := map[uint32]string{}
	for line := range strings.Lines(string(out)) {
		label, text, _ := strings.Cut(line, ":\t")
		if addr, err := strconv.ParseUint(strings.TrimSpace(label), 16, 32); err == nil {
			texts[uint32(addr)] = strings.Join(strings.Fields(text), " ")
		}
	}
	return texts
}

func agrees(in *Inst, theirs string) bool {
	if in.Op == Undefined {
		return strings.Contains(strings.ToLower(theirs), "undefined") || strings.Contains(theirs, "??")
	}
	ours := strings.Replace(in.String(), ".w", "", 1)
	text, comment, _ := strings.Cut(theirs, " @ ")
	if text = strings.Replace(strings.Replace(text, ".w", "", 1), ".n", "", 1); text == ours {
		return true
	}
	return respell(ours, in, "") == respell(text, in, comment)
}

// spellings rewrites the several ways to write one instruction as one.
var spellings = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`^(mov|add|sub)w`), "$1"},
	{regexp.MustCompile(`^ldmia(\w*) sp!,`), "pop$1"},
	{regexp.MustCompile(`^stmdb(\w*) sp!,`), "push$1"},
	{regexp.MustCompile(`^neg(\w*) (.*)`), "rsb$1 $2, #0"},
	{regexp.MustCompile(`^mov(\w*) (\w+, \w+), (lsl|lsr|asr|ror) (#\d+)`), "$3$1 $2, $4"},
	{regexp.MustCompile(`^mov(\w*) (\w+, \w+), rrx`), "rrx$1 $2"},
	{regexp.MustCompile(`^lsl(\w*) (\w+, \w+), #0$`), "mov$1 $2"},
	{regexp.MustCompile(`\], #-?0$`), "]!"},
	{regexp.MustCompile(`, #-?0\]`), "]"},
	{regexp.MustCompile(`^(vcmp.*) #0.0`), "$1 #0"},
	{regexp.MustCompile(`^(nop\w*) \{\d+\}`), "$1"},
	{regexp.MustCompile(`^(bkpt) (0x.*)`), "$1 #$2"},
	{regexp.MustCompile(`^(svc\w*) (\d+)`), "$1 #$2"},
}

var (
	pcRelative = regexp.MustCompile(`^(add|sub)(\w*) (\w+), pc, #(\d+)$`)
	number     = regexp.MustCompile(`#(0x[0-9a-f]+|\d+)$`)
)

// respell puts text in a canonical spelling.
func respell(text string, in *Inst, comment string) string {
	for _, s := range spellings {
		text = s.from.ReplaceAllString(text, s.to)
	}
	if m := pcRelative.FindStringSubmatch(text); m != nil && !strings.HasPrefix(m[2], "s") && in.Op == ADR {
		offset, _ := strconv.ParseInt(m[4], 10, 64)
		if m[1] == "sub" {
			offset = -offset
		}
		return fmt.Sprintf("adr%s %s, %#x", m[2], m[3], in.Addr&^3+4+uint32(offset))
	}
	if m := number.FindStringSubmatch(text); m != nil {
		value, _ := strconv.ParseUint(m[1], 0, 32)
		// objdump shows a floating-point constant undecoded, and its bits in the comment.
		var bits uint32
		if _, err := fmt.Sscanf(comment, "0x%x", &bits); err == nil && strings.HasPrefix(text, "vmov") {
			return strings.TrimSuffix(text, m[0]) + fmt.Sprintf("#%g", math.Float32frombits(bits))
		}
		text = strings.TrimSuffix(text, m[1]) + strconv.FormatUint(value, 10)
	}
	// A narrow instruction may name its destination once or twice.
	if words := strings.Fields(text); in.Size == 2 && len(words) == 4 && words[1] == words[2] {
		return words[0] + " " + words[1] + " " + words[3]
	}
	return text
}
