package examples

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func (e example) checksItself(t *testing.T) bool { return e.source(t, "manual", ".c") != "" }

// The programs' own verdicts come from the emulator under test, so this
// compares the values that they print.
func TestExamplesGetTheManualsValues(t *testing.T) {
	check := regexp.MustCompile(`(?m)^.{4} (.*): got (\w+), want (\w+)$`)
	each(t, func(e example) bool { return e.checksItself(t) }, func(t *testing.T, e example) {
		parent := t.TempDir()
		hostDir := filepath.Join(parent, "host")
		outside := filepath.Join(parent, "outside.txt")
		if err := os.Mkdir(hostDir, 0o700); err != nil {
			t.Fatal(err)
		}
		const untouched = "beyond the firmware's reach"
		writeFile(t, outside, []byte(untouched))

		got, _ := e.embsim(t, hostDir)
		checks := check.FindAllStringSubmatch(got.Output, -1)
		for _, c := range checks {
			if c[2] != c[3] {
				t.Errorf("%s: got %s, want %s", c[1], c[2], c[3])
			}
		}
		if verdict := fmt.Sprintf("\n%d checks, 0 failed\n", len(checks)); got.Status != 0 || !strings.Contains(got.Output, verdict) {
			t.Errorf("status %d, want 0 after %q:\n%s", got.Status, verdict, got.Output)
		}
		if e == "c-trace" && !strings.Contains(got.Output, "\nITM ok\n") {
			t.Errorf("the ITM's line is missing:\n%s", got.Output)
		}
		if text := readFile(t, outside); string(text) != untouched {
			t.Errorf("a file outside --host-dir now holds %q", text)
		}
	})
}
