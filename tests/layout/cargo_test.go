package layout

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

const target = "thumbv7em-none-eabihf"

// prelude starts every program. It is one line, so that it is easy to count from.
const prelude = `#![no_std] #![no_main] #![allow(unused)] use core::hint::black_box; use embassy_time::Timer; use mps2_board as _; use panic_halt as _;`

// A workspace is a copy of the Rust examples, with their locked dependencies.
type workspace struct {
	tb       testing.TB
	dir, out string
}

func newWorkspace(tb testing.TB) *workspace {
	tb.Helper()
	if testing.Short() {
		tb.Skip("compiles firmware")
	}
	testenv.Oracle(tb, "cargo")
	cache, err := os.UserCacheDir() // keeps the dependencies from one run to the next
	if err != nil {
		tb.Fatal(err)
	}
	w := &workspace{tb: tb, dir: filepath.Join(tb.TempDir(), "rust"), out: filepath.Join(cache, "embsim", "layout-tests")}
	if err := os.CopyFS(w.dir, os.DirFS(filepath.Join(testenv.Root(tb), "firmware", "examples", "rust"))); err != nil {
		tb.Fatal(err)
	}
	// As in most projects, debug information is not compressed. There is room for 400 tasks.
	w.write(".cargo/config.toml", "[target.'cfg(target_os = \"none\")']\nrustflags = ['-Clink-arg=-Tlink.x']\n")
	w.write("mps2-board/memory.x", "MEMORY {\nFLASH : ORIGIN = 0, LENGTH = 16M\nRAM : ORIGIN = 0x20000000, LENGTH = 4M\n}\n")
	return w
}

func (w *workspace) write(name, text string) {
	w.tb.Helper()
	if err := os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600); err != nil {
		w.tb.Fatal(err)
	}
}

// build compiles a program as the crate "app", and returns the path of its ELF.
// Settings change the release profile.
func (w *workspace) build(source string, settings ...string) string {
	w.tb.Helper()
	w.write("mps2/src/bin/app.rs", prelude+source)
	args := []string{target, "build", "--release", "--bin", "app"}
	for _, setting := range settings {
		args = append(args, "--config", "profile.release."+setting)
	}
	cmd := exec.CommandContext(w.tb.Context(), filepath.Join(testenv.Root(w.tb), "scripts", "cargo-cross"), args...)
	cmd.Dir = filepath.Join(w.dir, "mps2")
	cmd.Env = append(cmd.Environ(), "CARGO_TARGET_DIR="+w.out)
	if out, err := cmd.CombinedOutput(); err != nil {
		w.tb.Fatalf("%v\n%s", err, out)
	}
	elf := filepath.Join(w.tb.TempDir(), "app.elf")
	data, err := os.ReadFile(filepath.Join(w.out, target, "release", "app"))
	if err == nil {
		err = os.WriteFile(elf, data, 0o600)
	}
	if err != nil {
		w.tb.Fatal(err)
	}
	return elf
}
