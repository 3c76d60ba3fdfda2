package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

// oneTest speaks version 0 of embedded-test's protocol: it lists one test, which passes.
const oneTest = `
reset:	mov r0, #0x100
	adr r1, block
	bkpt 0xAB
	movs r0, #0x18 @ SYS_EXIT
	ldr r1, =0x20026
	bkpt 0xAB
	.align
block:	.word list, end - list
list:	.ascii "{\"version\":1,\"tests\":[{\"name\":\"app::passes\"}]}"
end:	.align
	.ltorg
	.section .embedded_test, "a"
	.type EMBEDDED_TEST_VERSION, %object
EMBEDDED_TEST_VERSION: .word 0
`

func runInProcess(t *testing.T, elf string, args ...string) (status exitStatus, stdout, stderr string) {
	t.Helper()
	var out, log strings.Builder
	status = execute(t.Context(), append([]string{"run", elf}, args...), strings.NewReader(""), &out, &log)
	return status, out.String(), log.String()
}

// Cargo runs every test binary of a package with the same filter and flags.
func TestASuiteThatRunsNoTestLeavesRecordingsAlone(t *testing.T) {
	elf := testenv.Assemble(t, oneTest)
	trace := filepath.Join(t.TempDir(), "trace.json")
	var first []byte
	for _, arg := range []string{"passes", "elsewhere", "--list"} {
		if status, _, log := runInProcess(t, elf, arg, "--trace", trace); status != exitOK {
			t.Fatalf("%s: status %d\n%s", arg, status, log)
		}
		saved, err := os.ReadFile(trace)
		if first == nil {
			first = saved
		}
		if err != nil || !json.Valid(saved) || !bytes.Equal(saved, first) {
			t.Errorf("after %s the trace is %q, with error %v", arg, saved, err)
		}
	}
}

func TestASuiteRefusesAnUnknownPinBeforeItsReport(t *testing.T) {
	elf := testenv.Assemble(t, oneTest)
	for _, args := range [][]string{
		{"--pins", "bogus"},
		{"--vcd-pins", "bogus", "--vcd", filepath.Join(t.TempDir(), "pins.vcd")},
	} {
		status, report, log := runInProcess(t, elf, args...)
		if status != exitBadInput || report != "" || !strings.Contains(log, `no pin is named "bogus"`) {
			t.Errorf("%q: status %d, with the report %q and the log %q", args, status, report, log)
		}
	}
}
