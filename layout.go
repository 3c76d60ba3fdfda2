package embsim

import (
	"context"
	"errors"
	"fmt"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/loader"
	"github.com/embsim/embsim/memmap"
	"github.com/embsim/embsim/memmap/budget"
	"github.com/embsim/embsim/scenario"
)

// Layout reports where image's memory goes. It runs nothing, so image may be of
// any architecture. The chip gives the sizes that the ELF leaves open; if it is
// "", that is the chip that the ELF names, or else none.
func Layout(image *firmware.Image, chip string) (*budget.Report, error) {
	regions, err := regionsOf(image, chip)
	if err != nil && chip != "" {
		return nil, err
	}
	return budget.Analyze(image, regions)
}

// regionsOf returns none for a chip that is only the default, which would pass a guess off as a fact.
func regionsOf(image *firmware.Image, name string) ([]memmap.Region, error) {
	chip, err := loader.Choose(image, name)
	if err != nil || chip.Guessed {
		return nil, err
	}
	regions := chip.Regions()
	if err := memmap.Fit(image, regions); err != nil {
		return nil, fmt.Errorf("%s does not fit %s: %w", image.Name, chip.Name, err)
	}
	return regions, nil
}

// Check holds image against a budget file, as `embsim check` does, and runs it
// for each of the file's runs. See [budget.File.Check] for its results.
func Check(ctx context.Context, image *firmware.Image, file *budget.File) (*budget.Verdict, error) {
	report, err := Layout(image, file.Chip)
	if err != nil {
		return nil, err
	}
	return file.Check(report, func(run budget.Run) (budget.Measurement, error) {
		config := Config{Chip: file.Chip, For: run.For, Timeout: run.Timeout, Measure: true}
		if run.Expect != "" {
			config.Expect = []string{run.Expect}
		}
		if run.Scenario != "" {
			if config.Scenario, err = scenario.Load(run.Scenario); err != nil {
				return budget.Measurement{}, err
			}
		}
		return measure(ctx, image, config)
	})
}

func measure(ctx context.Context, image *firmware.Image, config Config) (budget.Measurement, error) {
	s, err := New(image, config)
	if err != nil {
		return budget.Measurement{}, err
	}
	r, err := s.Run(ctx)
	if err := errors.Join(err, s.Close(), ctx.Err()); err != nil {
		return budget.Measurement{}, err
	}
	m := budget.Measurement{PeakStack: uint64(r.Stack.Peak), Cycles: r.Cycles, LongestPoll: map[string]uint64{}}
	for _, t := range r.Tasks {
		if t.Polls > 0 {
			m.LongestPoll[t.Name] = max(m.LongestPoll[t.Name], t.LongestPoll)
		}
	}
	if r.ExitCode != 0 {
		m.Failure = fmt.Sprintf("exit status %d (%s)", r.ExitCode, r.Stop)
		if r.Diagnosis != nil {
			m.Failure += ": " + r.Diagnosis.Summary
		}
	}
	return m, nil
}
