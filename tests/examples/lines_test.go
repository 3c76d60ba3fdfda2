package examples

import (
	"fmt"
	"strings"
	"testing"

	"github.com/embsim/embsim"
)

// The speeds are the highest of the data sheets. scripts/every-line does the same for every other line.
func TestOnePartOfEachSeriesReachesItsTopSpeed(t *testing.T) {
	for part, megahertz := range map[string]int{
		"stm32f303vc": 72, "stm32g431kb": 170, "stm32l432kc": 80, "stm32l4r5zi": 120, "stm32wb55rg": 64, "stm32wle5jc": 48, "nrf52810": 64,
	} {
		t.Run(part, func(t *testing.T) {
			r := newRig(t, example("line-"+part), "", "")
			r.run(embsim.StopFinished, 0)
			log := strings.ToLower(r.log.String())
			if r.output.String() != fmt.Sprintf("the core runs at %d MHz\n", megahertz) || strings.Contains(log, "warning") || !strings.Contains(log, "running on "+part+":") {
				t.Errorf("got:\n%s%s", &r.output, &r.log)
			}
		})
	}
}
