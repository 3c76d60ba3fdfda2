package testenv

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Assemble builds Cortex-M4F assembly into an ELF for mps2-an386, and returns its
// path. The source follows a vector table whose stack starts at 0x20010000, and
// must define reset. It may define handler, which then takes every exception.
// Section .ram runs at 0x20000000, and is loaded there.
func Assemble(tb testing.TB, source string, flags ...string) string {
	tb.Helper()
	const vectors = `
		.syntax unified
		.weak handler
		.word 0x20010000, reset + 1
		.rept 46
		.word handler + 1
		.endr
	`
	path := filepath.Join(tb.TempDir(), "test.elf")
	gcc := exec.CommandContext(tb.Context(), Oracle(tb, "arm-none-eabi-gcc"), append([]string{
		"-nostdlib", "-mthumb", "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=softfp", "-Wa,-mimplicit-it=never,-mthumb",
		"-Wl,-e0,-N,-Ttext=0,--section-start=.ram=0x20000000", "-xassembler", "-", "-o", path,
	}, flags...)...)
	gcc.Stdin = strings.NewReader(vectors + source + "\n")
	if out, err := gcc.CombinedOutput(); err != nil {
		tb.Fatalf("cannot assemble: %v\n%s", err, out)
	}
	return path
}
