package main

import (
	"strings"
	"testing"

	"github.com/embsim/embsim/internal/testenv"
)

// Linux cannot open /dev/stdout if that is a socket, so "-" must not stand for that path.
func TestADashIsTheStreamItself(t *testing.T) {
	status, stdout, log := runInProcess(t, testenv.Example(t, "c-hello"), "--json", "-")
	if status != exitOK || !strings.Contains(stdout, `"stop": "exit"`) {
		t.Errorf("status %d, with the output %q and the log %q", status, stdout, log)
	}
}
