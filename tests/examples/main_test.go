package examples

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

const commandVariable = "EMBSIM_UNDER_TEST"

// TestMain builds the command once for all the tests.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "embsim")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "embsim")
	if out, err := exec.Command("go", "build", "-o", path, "github.com/embsim/embsim/cmd/embsim").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, out)
	}
	if err := os.Setenv(commandVariable, path); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// command returns the path of the embsim command.
func command(t *testing.T) string {
	t.Helper()
	// Listing its sources tells go test's cache that the result depends on them.
	if _, err := os.ReadDir(filepath.Join(testenv.Root(t), "cmd", "embsim")); err != nil {
		t.Fatal(err)
	}
	return os.Getenv(commandVariable)
}
