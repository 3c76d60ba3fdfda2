package firmware_test

import (
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/testenv"
)

// eachCompiler runs a test on rustc's DWARF 4 and on GCC's DWARF 5.
func eachCompiler(t *testing.T, test func(*testing.T, *firmware.Image)) {
	for _, example := range []string{"blink", "preempt", "c-faults", "c-rtos"} {
		t.Run(example, func(t *testing.T) { test(t, open(t, example)) })
	}
}

func binutil(t *testing.T, tool string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-"+tool), args...).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("%s printed %d bytes: %v", tool, len(out), err)
	}
	return string(out)
}

func hex(t *testing.T, digits string) uint64 {
	t.Helper()
	n, err := strconv.ParseUint(digits, 16, 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestSymbolsMatchNm(t *testing.T) {
	eachCompiler(t, func(t *testing.T, img *firmware.Image) {
		symbols, err := img.Symbols()
		if err != nil {
			t.Fatal(err)
		}
		got, want := map[string]bool{}, map[string]bool{}
		for _, s := range symbols {
			if s.Size > 0 {
				got[fmt.Sprintf("%08x %08x %s", s.Addr, s.Size, s.Raw)] = true
			}
			if at, ok := img.SymbolAt(s.Addr + s.Size - 1); s.Size > 0 && (!ok || !at.Contains(s.Addr+s.Size-1)) {
				t.Errorf("the last byte of %s belongs to %q", s.Name, at.Name)
			}
		}
		for line := range strings.Lines(binutil(t, "nm", "--print-size", "--defined-only", img.Name)) {
			if f := strings.Fields(line); len(f) == 4 && !strings.HasPrefix(f[3], ".L") {
				want[f[0]+" "+f[1]+" "+f[3]] = true
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestSectionsMatchObjdump(t *testing.T) {
	row := regexp.MustCompile(`(?m)^ *\d+ (\S+) +(\w{8}) +(\w{8}) +(\w{8}) .*\n.*ALLOC, LOAD`)
	for _, example := range []string{"size-deadline", "c-rtos"} { // both have .data
		img := open(t, example)
		copied := false
		for _, m := range row.FindAllStringSubmatch(binutil(t, "objdump", "-h", img.Name), -1) {
			s := img.Section(m[1])
			if s.Size > 0 && (s.Size != hex(t, m[2]) || s.Addr != hex(t, m[3]) || s.LoadAddr != hex(t, m[4])) {
				t.Errorf("%s: got %+v, want %v", example, s, m[1:])
			}
			copied = copied || s.LoadAddr != s.Addr
		}
		if !copied {
			t.Errorf("%s has no section that is copied", example)
		}
	}
}

func TestFramesMatchAddr2line(t *testing.T) {
	eachCompiler(t, func(t *testing.T, img *firmware.Image) {
		symbols, _ := img.Symbols()
		args := []string{"--addresses", "--inlines", "--basenames", "-e", img.Name}
		for _, s := range symbols {
			for offset := uint64(0); s.Kind == firmware.Function && offset < s.Size; offset += 6 {
				args = append(args, fmt.Sprintf("%x", s.Addr+offset))
			}
		}
		inlined, discriminator := 0, regexp.MustCompile(` \(discriminator \d+\)`)
		for _, block := range strings.Split("\n"+binutil(t, "addr2line", args...), "\n0x")[1:] {
			want := strings.Fields(strings.ReplaceAll(discriminator.ReplaceAllString(block, ""), ":?", ":0"))
			frames := img.Frames(hex(t, want[0]))
			got := want[:1:1]
			for _, f := range frames {
				got = append(got, fmt.Sprintf("%s:%d", path.Base(f.File), f.Line))
			}
			if frames[0].Line == 0 { // without a line the file means nothing
				if !strings.HasSuffix(want[1], ":0") {
					t.Errorf("got %v, want %v", got, want)
				}
				got[1] = want[1]
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatal(diff)
			}
			inlined += len(frames) - 1
		}
		if inlined == 0 {
			t.Error("no inlined frame was compared")
		}
	})
}

func TestUnwindRowsMatchReadelf(t *testing.T) {
	eachCompiler(t, func(t *testing.T, img *firmware.Image) {
		compared := 0
		for entry := range strings.SplitSeq(binutil(t, "readelf", "--debug-dump=frames-interp", img.Name), "\n\n") {
			lines := strings.Split(strings.TrimSpace(entry), "\n")
			if !strings.Contains(lines[0], " FDE ") || strings.Contains(lines[0], "pc=00000000") || len(lines) < 3 {
				continue
			}
			columns := strings.Fields(lines[1])[2:] // after LOC and CFA
			_, end, _ := strings.Cut(lines[0], "..")
			for _, line := range lines[2:] {
				want := strings.Fields(line)
				if want[0] == end { // the row after a function's last instruction
					continue
				}
				row, ok := img.UnwindRow(hex(t, want[0]))
				got := []string{want[0], fmt.Sprintf("r%d%+d", row.CFARegister, row.CFAOffset)}
				for _, column := range columns {
					register, err := strconv.Atoi(column[1:])
					if err != nil { // "ra"
						register = row.ReturnRegister
					}
					if rule := row.Rules[register]; rule.Kind == firmware.AtOffset {
						got = append(got, fmt.Sprintf("c%+d", rule.Offset))
					} else {
						got = append(got, "u")
					}
				}
				if diff := cmp.Diff(want, got); diff != "" || !ok {
					t.Fatal(lines[0], diff)
				}
				compared++
			}
		}
		if compared < 20 {
			t.Errorf("only %d rows were compared", compared)
		}
	})
}
