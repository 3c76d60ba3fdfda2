package scenario_test

import (
	"fmt"

	"github.com/embsim/embsim/scenario"
)

func ExampleParse() {
	_, err := scenario.Parse("button.toml", []byte(`
[[step]]
set = { P0.11 = "low" }
expect = "pressed"
withn = "10ms"
`))
	fmt.Println(err)
	// Output: button.toml:5: unknown key "withn" in [step]; did you mean "within"?
}
