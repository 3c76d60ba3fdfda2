package main

import (
	"github.com/spf13/cobra"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/scenario"
)

func addScenarioFlag(cmd *cobra.Command) {
	cmd.Flags().String("scenario", "", "play the timed inputs and expectations of this TOML `FILE`")
	_ = cmd.MarkFlagFilename("scenario", "toml") // it fails only for a flag that does not exist
}

func scenarioPath(cmd *cobra.Command) string { return cmd.Flag("scenario").Value.String() }

func loadScenario(cmd *cobra.Command, config *embsim.Config) (err error) {
	if path := scenarioPath(cmd); path != "" {
		config.Scenario, err = scenario.Load(path)
	}
	return err
}

func addPinFlags(cmd *cobra.Command, config *embsim.Config, vcdPath *string) {
	f := cmd.Flags()
	f.StringSliceVar(&config.Pins, "pins", nil, "print each change of these `PINS`: all, or a list such as P0.13,P0.14")
	f.StringVar(vcdPath, "vcd", "", "save the changes of pins to `FILE`, for a waveform viewer")
	f.StringSliceVar(&config.Record.VCDPins, "vcd-pins", nil, "save only these `PINS` in the VCD")
}
