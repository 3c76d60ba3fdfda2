package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/internal/testenv/elfedit"
)

func TestNoCommandPassesOnAnEscapeInAName(t *testing.T) {
	intact, path := testenv.Example(t, "lost-wake"), filepath.Join(t.TempDir(), "app.elf")
	data := bytes.ReplaceAll(elfedit.Decompress(t, intact), []byte("lost"), []byte("\x1b]0;"))
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"run", path, "--stats", "--timeout", "1s"},
		{"layout", path, "--all"},
		{"explain", path, "main"},
		{"diff", intact, path},
		{"__complete", "layout", path, ""},
	} {
		var shown strings.Builder
		_ = execute(t.Context(), args, strings.NewReader(""), &shown, &shown)
		if text := shown.String(); strings.Contains(text, "\x1b") || !strings.Contains(text, `\x1b]0;`) {
			t.Errorf("%s shows %q", args[0], text)
		}
	}
}
