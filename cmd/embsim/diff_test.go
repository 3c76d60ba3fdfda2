package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

// A stack with no static beside it reaches down to the start of the chip's RAM,
// which on an LM3S6965 is 0x20000000.
func TestDiffInfersTheChip(t *testing.T) {
	program := func(top string) string {
		return testenv.Assemble(t, `
			reset: "lm3s6965::run": b .
			.global _stack_start
			.set _stack_start, `+top)
	}
	var shown strings.Builder
	status := execute(t.Context(), []string{"diff", program("0x20002000"), program("0x20001000")}, nil, &shown, &shown)
	if want := `free stack +8192 +4096 +-4096`; status != exitOK || !regexp.MustCompile(want).MatchString(shown.String()) {
		t.Errorf("got status %d and\n%s\nwant %s", status, &shown, want)
	}
}
