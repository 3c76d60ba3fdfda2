package thumb

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

// A tolerance is a difference from objdump that we have understood.
type tolerance struct {
	ours    []Op
	theirs  *regexp.Regexp
	example uint32
	it      uint16 // the IT instruction that the example needs
	reason  string
}

var tolerances = []tolerance{
	{[]Op{MOV}, regexp.MustCompile(`^nop.*\(mov r8, r8\)`), 0x46c0, 0, "objdump shows the NOP of Thumb-1 as one"},
	{[]Op{NOP}, regexp.MustCompile(`^(sevl|csdb|esb|pac|aut|bti)`), 0xbf50, 0, "later architectures allocate these hints"},
	{[]Op{NOP}, regexp.MustCompile(`^(pldw|ldrsh\S* pc)`), 0xf837fcff, 0, "these memory hints are unallocated (A5.3.8)"},
	{[]Op{CBZ, CBNZ, IT}, regexp.MustCompile(`<IT:|<und>`), 0xb100, 0xBF18, "objdump has no spelling for an unpredictable condition"},
	{
		[]Op{LDR, LDRB, LDRH, LDRSB, LDRSH}, regexp.MustCompile(`^ldr\w*t\w* \w+, \[pc`), 0xf81feedf, 0,
		"objdump takes the top of a literal's offset for the mark of an unprivileged load",
	},
	{[]Op{MRS, MSR}, regexp.MustCompile(`_(usr|fiq|irq|svc|abt|und|mon|hyp|NS)|SPLIM|[CS]PSR|\(UNDEF|<unknown>`), 0xf3ef8b37, 0, "ARMv7-M reserves these SYSm"},
	{[]Op{MRS, MSR}, regexp.MustCompile(`\b([IE]A)?PSR\b`), 0xf3848403, 0, "objdump calls XPSR PSR, and shows a mask for APSR alone"},
	{[]Op{DMB, DSB}, regexp.MustCompile(`^(dfb|p?ssbb|d[ms]b\w* [^s#]|d[ms]b\w* s[^y])`), 0xf3bf8f4d, 0, "ARMv7-M names no option but SY"},
	{
		[]Op{VLDM, VLDMDB, VSTM, VSTMDB, VPUSH, VPOP}, regexp.MustCompile(`^f(ld|st)m..x`), 0xecbd2b03, 0,
		"an odd count of words has a deprecated mnemonic of its own",
	},
	{[]Op{LDRB, LDRSB}, regexp.MustCompile(`^pl[di].*(!|\], )`), 0xf81cfdeb, 0, "a preload cannot write back (A5.3.9)"},
	{[]Op{Undefined}, regexp.MustCompile(`^setend`), 0xb658, 0, "the M profile cannot change its endianness"},
	{[]Op{Undefined}, regexp.MustCompile(`^(ldc|stc|mcrr|mrrc)\w* 1[01],`), 0xfc420b00, 0, "coprocessors 10 and 11 are the FPU, which has no such instruction"},
	{[]Op{Undefined}, regexp.MustCompile(`^v(maxnm|minnm|cvt[anpm])(cs)?\.`), 0xfec85a87, 0, "these came with FPv5"},
	{[]Op{Undefined}, regexp.MustCompile(`^v\w+\.f64|^vmov.*d(1[6-9]|[23]\d)`), 0xeeb53b40, 0, "FPv4-SP has no double arithmetic, and 16 doubles"},
	{[]Op{Undefined}, regexp.MustCompile(`^vm(sr|rs).*fpinst`), 0xeee90a10, 0, "FPSCR is the only system register of FPv4-SP"},
	{[]Op{Coprocessor}, regexp.MustCompile(``), 0xee000e10, 0, "we do not decode what only raises NOCP"},
}

func (d *tolerance) covers(in *Inst, theirs string) bool {
	return slices.Contains(d.ours, in.Op) && d.theirs.MatchString(theirs)
}

func TestEachToleranceIsNeeded(t *testing.T) {
	t.Parallel()
	var p program
	for _, d := range tolerances {
		if d.example>>16 == 0 {
			p.add(d.it, uint16(d.example), 0)
		} else {
			p.add(d.it, uint16(d.example>>16), uint16(d.example))
		}
	}
	theirs := objdump(t, p.code)
	for i, d := range tolerances {
		if in := &p.insts[i]; agrees(in, theirs[in.Addr]) || !d.covers(in, theirs[in.Addr]) {
			t.Errorf("%x (%q, objdump %q) does not show that %s", d.example, in, theirs[in.Addr], d.reason)
		}
	}
}

// A dispute is an encoding that we refuse and objdump names. objdump decodes
// every architecture at once (0x4744 is ARMv8-M's BXNS) and overlooks bits that
// must be zero (0x4741 is its BX r8), so the assembler has the last word.
type dispute struct {
	in     *Inst
	theirs string
}

var (
	complaint = regexp.MustCompile(`(?m)^\{standard input\}:(\d+): `)
	listed    = regexp.MustCompile(`(?m)^ *(\d+) \S{4,} ([0-9A-F]+) `)
)

// settle fails for each dispute whose text the assembler, told that the core is
// a Cortex-M4F, turns into the same encoding without complaint.
func settle(t *testing.T, disputes []dispute) {
	t.Helper()
	const preamble = ".syntax unified; .thumb; "
	source := bytes.NewBufferString(preamble)
	for _, d := range disputes {
		fmt.Fprintln(source, d.theirs)
	}
	var complaints bytes.Buffer
	as := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-as"),
		"-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mimplicit-it=always", "-Z", "-aln", "-o", filepath.Join(t.TempDir(), "a.o"))
	as.Stdin, as.Stderr = source, &complaints
	listing, err := as.Output()
	lines := listed.FindAllStringSubmatch(string(listing), -1)
	if len(lines) == 0 {
		t.Fatalf("the assembler listed nothing: %v", err)
	}
	refused := map[string]bool{}
	for _, m := range complaint.FindAllStringSubmatch(complaints.String(), -1) {
		refused[m[1]] = true
	}
	for _, m := range lines {
		line, _ := strconv.Atoi(m[1])
		d := disputes[line-1]
		var p program
		p.add(0, uint16(d.in.Bits>>(8*d.in.Size-16)), uint16(d.in.Bits))
		if !refused[m[1]] && strings.EqualFold(m[2], fmt.Sprintf("%x", p.code[:d.in.Size])) {
			t.Errorf("%08x: got %q, objdump says %q and the assembler agrees", d.in.Bits, d.in, d.theirs)
		}
	}
}
