package consumer

import (
	"strings"
	"testing"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/embsimtest"
	"github.com/embsim/embsim/memmap/budget"
)

func TestWithinBudget(t *testing.T) {
	embsimtest.Check(t, "gateway.elf", "gateway.toml")
}

func TestGrowthIsCaught(t *testing.T) {
	image, err := embsim.Load("gateway-next.elf")
	if err != nil {
		t.Fatal(err)
	}
	file, err := budget.Load("gateway.toml")
	if err != nil {
		t.Fatal(err)
	}
	verdict, err := embsim.Check(t.Context(), image, file)
	if err != nil {
		t.Fatal(err)
	}
	if err := verdict.Err(); err == nil || !strings.Contains(err.Error(), "gateway::net::rx grew") {
		t.Errorf("the verdict is %v, want the task that grew", err)
	}
}
