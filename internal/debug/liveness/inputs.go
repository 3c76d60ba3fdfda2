package liveness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/expert"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
	"github.com/embsim/embsim/outcome"
)

// An Input is something from outside the chip that the firmware waits for.
type Input = outcome.Input

// waitingOr returns the verdict that the firmware waits for the world, if any input
// could end its loop, and otherwise the one that it is given.
func (j *Judge) waitingOr(loop expert.Loop, otherwise verdict) verdict {
	inputs := describe(loop.Inputs)
	if len(inputs) == 0 {
		return otherwise
	}
	if j.Machine.HeldInReset() {
		inputs[0].What += ", since the chip is held in reset"
	}
	return verdict{
		name: finding.WaitingForInput, summary: "stuck: the firmware " + waitsFor(inputs) + ", and no input is to come",
		notes: []string{advice(inputs), "with --for, waiting for input is no failure"}, inputs: inputs,
		ofTasks: otherwise.ofTasks, task: otherwise.task,
	}
}

func describe(armed []emulator.Armed) (inputs []Input) {
	for _, a := range armed {
		var input Input
		switch {
		case a.USB != nil && a.USB.Host() == nil:
			continue
		case a.USB != nil:
			input.Name = "USB"
			input.What, input.Step = a.USB.Host().Awaited()
		case a.CAN != nil:
			input = Input{Name: a.CAN.Name(), What: "a frame on " + a.CAN.Name(), Step: fmt.Sprintf(`send_can = "%s 123#DEADBEEF"`, a.CAN.Name())}
		case a.Port != nil:
			input = Input{Name: a.Port.Name(), What: "bytes on " + a.Port.Name(), Step: fmt.Sprintf(`port = %q, send = "…"`, a.Port.Name())}
		case a.Level == wiring.Floating:
			input = pinInput(a.Pin, "change", wiring.LevelOf(a.Pin.Level() != wiring.High))
		default:
			input = pinInput(a.Pin, "go "+a.Level.String(), a.Level)
		}
		if !slices.ContainsFunc(inputs, func(other Input) bool { return other.Name == input.Name }) {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

func pinInput(pin *wiring.Pin, change string, level wiring.Level) Input {
	return Input{Name: pin.Name(), What: pin.Name() + " to " + change, Step: fmt.Sprintf("set = { %q = %q }", pin.Name(), level)}
}

// Awaited says what the firmware waits for, and how a scenario can supply it.
func Awaited(inputs []Input) string {
	return "the firmware " + waitsFor(inputs) + "; " + advice(inputs)
}

// waitsFor returns the end of a sentence about the firmware: "waits for P0.11 to go low, or bytes on UARTE0".
func waitsFor(inputs []Input) string {
	const most = 6
	var whats []string
	for _, input := range inputs[:min(len(inputs), most)] {
		whats = append(whats, input.What)
	}
	if len(inputs) > most {
		whats = append(whats, fmt.Sprintf("one of %d more inputs", len(inputs)-most))
	}
	return "waits for " + strings.Join(whats, ", or ")
}

// advice says how a scenario can supply the first of the inputs.
func advice(inputs []Input) string {
	return "a --scenario can supply that, with a [[step]] that has " + inputs[0].Step
}
