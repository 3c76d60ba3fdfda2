package examples

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/internal/testenv"
)

// patience bounds a run that hangs. No test depends on how long one takes.
const patience = 2 * time.Minute

// An example is the name of a prebuilt ELF.
type example string

// each runs a parallel subtest for every example that keep accepts.
func each(t *testing.T, keep func(example) bool, test func(*testing.T, example)) {
	t.Helper()
	names := slices.DeleteFunc(testenv.Examples(t), func(name string) bool { return !keep(example(name)) })
	if len(names) == 0 {
		t.Fatal("no such examples")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, example(name))
		})
	}
}

func (e example) elf(t *testing.T) string { return testenv.Example(t, string(e)) }

func (e example) board() string {
	switch name := string(e); {
	case strings.Contains(name, "lm3s"):
		return "lm3s6965evb"
	case strings.HasPrefix(name, "nrf-"):
		return "nRF52840"
	case strings.HasPrefix(name, "nrf52832-"):
		return "nRF52832"
	case strings.HasPrefix(name, "line-"):
		return strings.TrimPrefix(name, "line-")
	case strings.HasPrefix(name, "stm32-"):
		return "STM32F429ZITx"
	}
	return "mps2-an386"
}

// source returns the path of a C example's file that has the given extension,
// or "" if there is none.
func (e example) source(t *testing.T, folder, extension string) string {
	t.Helper()
	name, ok := strings.CutPrefix(string(e), "c-")
	sources := filepath.Join(testenv.Root(t), "firmware", "examples", "c")
	found, err := fs.Glob(os.DirFS(sources), folder+"/"+name+extension)
	if err != nil {
		t.Fatal(err)
	}
	if !ok || len(found) == 0 {
		return ""
	}
	return filepath.Join(sources, found[0])
}

// input returns what the example expects on standard input.
func (e example) input(t *testing.T) []byte {
	t.Helper()
	if path := e.source(t, "*", ".stdin"); path != "" {
		return readFile(t, path)
	}
	return nil
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// An exited is a process that has ended.
type exited struct {
	Output string // standard output and standard error, in the order written
	Status int
}

// execute runs a program in dir with the example's input. The input is a file,
// so that all of it is there from the start.
func (e example) execute(t *testing.T, dir, program string, args ...string) exited {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	var output bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	if path := e.source(t, "*", ".stdin"); path != "" {
		input, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer input.Close()
		cmd.Stdin = input
	}
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && (!errors.As(err, &exit) || !exit.Exited()) {
		t.Fatalf("%s: %v\n%s", cmd, errors.Join(err, ctx.Err()), &output)
	}
	return exited{output.String(), cmd.ProcessState.ExitCode()}
}

// embsim runs the example under the command, and returns the JSON result too.
func (e example) embsim(t *testing.T, hostDir string, flags ...string) (exited, []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "result.json")
	args := []string{"run", e.elf(t), "--chip", e.board(), "--pace", "max", "--host-dir", hostDir, "--json", path}
	got := e.execute(t, t.TempDir(), command(t), append(args, flags...)...)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("status %d and no result:\n%s", got.Status, got.Output)
	}
	return got, readFile(t, path)
}

// without drops the lines of the output that begin with prefix.
func (o exited) without(prefix string) exited {
	lines := slices.Collect(strings.Lines(o.Output))
	o.Output = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, prefix) }), "")
	return o
}

func parse(t *testing.T, result []byte) embsim.Result {
	t.Helper()
	var r embsim.Result
	if err := json.Unmarshal(result, &r); err != nil {
		t.Fatal(err)
	}
	return r
}
