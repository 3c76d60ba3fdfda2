package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv/matrix"
)

// Other tests trust the manifest, so it must not promise what a compiler's
// change of defaults has taken away.
func TestBuildsAreWhatTheManifestSays(t *testing.T) {
	builds := matrix.Builds(t)
	if len(builds) < 25 {
		t.Errorf("the matrix has %d builds, want at least 25", len(builds))
	}
	for _, b := range builds {
		t.Run(b.Name, func(t *testing.T) {
			data, err := os.ReadFile(b.ELF)
			if err != nil {
				t.Fatal(err)
			}
			file, err := elf.NewFile(bytes.NewReader(data))
			if err != nil {
				t.Fatal(err)
			}
			if got, want := file.Section(".debug_info") != nil, b.Debug <= matrix.Limited; got != want {
				t.Errorf("has DWARF: %t, want %t", got, want)
			}
			release := fmt.Sprintf("/crates/embassy-executor-0.%d.", b.Minor)
			if b.Debug == matrix.Full && !bytes.Contains(data, []byte(release)) {
				t.Errorf("no source path begins with %s", release)
			}

			prefix := "_ZN"
			if b.V0 {
				prefix = "_R"
			}
			symbols, _ := file.Symbols() // none if stripped
			hasPool := slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
				return strings.HasPrefix(s.Name, prefix) && strings.Contains(s.Name, "6worker4POOL")
			})
			if want := b.Debug != matrix.Stripped; hasPool != want {
				t.Errorf("has a pool whose symbol begins with %s: %t, want %t", prefix, hasPool, want)
			}
		})
	}
}
