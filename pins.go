package embsim

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/internal/terminal"
	"github.com/embsim/embsim/internal/vcd"
)

// PinConfig says which changes of pins are shown. A list of pins holds the
// chip's names, those that the scenario gives, or [AllPins].
type PinConfig struct {
	// Print are the pins whose changes go to Config.Log.
	Print []string

	// VCD takes a Value Change Dump of VCDPins, or of every pin if there are none.
	VCD     io.Writer
	VCDPins []string
}

// AllPins stands for every pin of the chip.
const AllPins = "all"

func (s *Simulation) choosePins(names []string) ([]*wiring.Pin, error) {
	var pins []*wiring.Pin
	for _, name := range names {
		if strings.EqualFold(name, AllPins) {
			return s.machine.Wiring().Pins(), nil
		}
		pin, err := s.Pin(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(pins, pin) {
			pins = append(pins, pin)
		}
	}
	return pins, nil
}

func (s *Simulation) attachPinLog() error {
	pins, err := s.choosePins(s.config.Pins.Print)
	for _, pin := range pins {
		label := terminal.Safe(s.pins.Label(pin))
		pin.OnChange(clock.Nothing, func(level wiring.Level) {
			now := s.machine.Now()
			s.streams.print(terminal.Dim, fmt.Sprintf("%d.%09d %s %v", now/time.Second, now%time.Second, label, level))
		})
	}
	return err
}

func (s *Simulation) attachVCD() error {
	c, m := s.config.Pins, s.machine
	switch {
	case c.VCD == nil && len(c.VCDPins) > 0:
		return errors.New("pins are chosen for a VCD, and there is no file to write it to")
	case c.VCD == nil:
		return nil
	case len(c.VCDPins) == 0:
		c.VCDPins = []string{AllPins}
	}
	pins, err := s.choosePins(c.VCDPins)
	if err != nil {
		return err
	}
	values := [...]vcd.Value{wiring.Floating: vcd.Floating, wiring.Low: vcd.Low, wiring.High: vcd.High}
	signals := make([]vcd.Signal, len(pins))
	for i, pin := range pins {
		signals[i] = vcd.Signal{Name: s.pins.Name(pin), Initial: values[pin.Level()]}
	}
	dump := vcd.NewWriter(c.VCD, m.Board().Name, signals)
	for i, pin := range pins {
		pin.OnChange(clock.Nothing, func(level wiring.Level) {
			// An endless run must not go on once its disk is full.
			if err := dump.Change(m.Now(), i, values[level]); err != nil {
				m.Stop(&ending{stop: StopError})
			}
		})
	}
	s.onResult = append(s.onResult, func(r *Result) error {
		if err := dump.End(r.Time); err != nil {
			return fmt.Errorf("cannot write the VCD: %w", err)
		}
		return nil
	})
	return nil
}
