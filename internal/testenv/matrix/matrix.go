// Package matrix lists the build matrix for tests: one Embassy program, built
// with many releases of embassy-executor, features and compiler settings.
//
// The ELFs are not committed. "go run ./tests/matrix" builds them into the
// user's cache, in a folder named after their sources, so checkouts share them
// and never see stale ones. This package knows nothing of how they are built.
package matrix

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

// Manifest is the file in the matrix's folder that lists its builds.
const Manifest = "manifest.json"

// A Feature is something that a build turns on, in Embassy or in the program.
type Feature string

// The features. Those named like one of embassy-executor's are that feature.
const (
	Timers       Feature = "timers"      // embassy-time; before 0.7 that is integrated-timers
	Interrupts   Feature = "interrupts"  // two interrupt executors above the thread executor
	CustomLoop   Feature = "custom-loop" // #[main(executor, entry)], with its own pender and WFI
	Priority     Feature = "scheduler-priority"
	Deadline     Feature = "scheduler-deadline"
	Names        Feature = "metadata-name"
	Trace        Feature = "trace"
	Nightly      Feature = "nightly"
	GenericQueue Feature = "generic-queue-8" // a timer queue that keeps nothing in task headers
	TimerItem4   Feature = "timer-item-size-4-words"
	TimerItem8   Feature = "timer-item-size-8-words"
	TimerPayload Feature = "timer-item-payload-size-8" // 0.7 and 0.8
)

// Debug is how much an ELF says about itself.
type Debug int

// The amounts of debug information, from most to least.
const (
	Full        Debug = iota // debug = 2
	Limited                  // debug = 1: functions and lines, no types or variables
	SymbolsOnly              // no DWARF
	Stripped                 // no symbols either
)

// A Build is one ELF of the matrix, and how it was made.
type Build struct {
	Name     string // unique, and fit for a subtest
	Target   string // Rust's name for it
	Minor    int    // embassy-executor 0.Minor
	Opt      string // opt-level
	LTO      bool
	V0       bool // v0 symbol mangling, not legacy
	Debug    Debug
	Features []Feature

	ELF       string // path of the program
	TypeSizes string // path of rustc's -Zprint-type-sizes output for its crate
}

// Has reports whether the build has a feature.
func (b Build) Has(f Feature) bool { return slices.Contains(b.Features, f) }

// Runs reports whether the build is for mps2-an386, where it exits by
// semihosting with status 0. The others are only there to be read.
func (b Build) Runs() bool { return strings.HasPrefix(b.Target, "thumbv7") }

// Arena reports whether the pools are allocated at run time, from one arena.
func (b Build) Arena() bool { return b.Minor <= 7 && !b.Has(Nightly) }

// IntegratedTimers reports whether the executor's own loop runs the timer queue.
func (b Build) IntegratedTimers() bool { return b.Minor <= 6 && b.Has(Timers) }

// Builds returns the matrix. If it is not built, the test ends as
// [testenv.Missing] describes.
func Builds(tb testing.TB) []Build {
	tb.Helper()
	dir, err := Dir(testenv.Root(tb))
	if err != nil {
		tb.Fatal(err)
	}
	manifest, err := os.ReadFile(filepath.Join(dir, Manifest))
	if errors.Is(err, fs.ErrNotExist) {
		testenv.Missing(tb, "the build matrix is not built: go run ./tests/matrix")
	}
	if err != nil {
		tb.Fatal(err)
	}
	var builds []Build
	if err := json.Unmarshal(manifest, &builds); err != nil {
		tb.Fatal(err)
	}
	for i := range builds {
		b := &builds[i]
		b.ELF, b.TypeSizes = filepath.Join(dir, b.ELF), filepath.Join(dir, b.TypeSizes)
	}
	return builds
}

// Dir returns the folder for the matrix of the checkout at root.
func Dir(root string) (string, error) {
	checkout := os.DirFS(root)
	sum := sha256.New()
	for _, pattern := range []string{
		"scripts/cargo-cross",
		"tests/matrix/builds.go",
		"tests/matrix/cargo.go",
		"tests/matrix/*.x",
		"tests/matrix/*.toml",
		"tests/matrix/*/*.toml",
		"tests/matrix/*/*.lock",
		"tests/matrix/src/*.rs",
		"firmware/examples/rust/mps2-board/*.*",
		"firmware/examples/rust/mps2-board/src/*.rs",
	} {
		sources, err := fs.Glob(checkout, pattern)
		if err != nil {
			return "", err
		}
		for _, source := range sources {
			text, err := fs.ReadFile(checkout, source)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(sum, "%s %d\n%s", source, len(text), text)
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(cache, "embsim", fmt.Sprintf("matrix-%.6x", sum.Sum(nil))), nil
}
