package play

import (
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/scenario"
)

// A step is one of the scenario's, with all that it names looked up. It never changes.
type step struct {
	*scenario.Step
	player *Player
	index  int

	drives  []drive
	pins    []pinLevel
	screens []wantedScreen
	port    *wiring.Port // nil for standard input
}

type drive struct {
	pin *wiring.Pin
	scenario.Drive
}

func (s *step) where() string { return s.player.scenario.Where(s.index) }

// prepare finds all that the step names.
func (s *step) prepare() (err error) {
	p := s.player
	for _, name := range sortedKeys(s.Set) {
		pin, err := p.pins.Find(name)
		if err != nil {
			return err
		}
		s.drives = append(s.drives, drive{pin, s.Set[name]})
	}
	for _, name := range sortedKeys(s.ExpectPins) {
		pin, err := p.pins.Find(name)
		if err != nil {
			return err
		}
		s.pins = append(s.pins, pinLevel{pin, s.ExpectPins[name]})
	}
	if s.Port != "" {
		if s.port, err = p.m.Wiring().Port(s.Port); err != nil {
			return err
		}
	}
	if err := s.prepareUSB(); err != nil {
		return err
	}
	if err := s.prepareCAN(); err != nil {
		return err
	}
	if err := s.prepareScreens(); err != nil {
		return err
	}
	s.expectations() // makes the streams that they will read, which must be recorded from the start
	return nil
}

// begin is called by an event, so that no input reaches a peripheral in the
// middle of an access.
func (s *step) begin() {
	handDone := s.moveHand()
	s.giveInputs()
	s.await(handDone).review()
}

func (s *step) giveInputs() {
	p := s.player
	for _, d := range s.drives {
		if d.Volts > 0 {
			d.pin.DriveVoltage(d.Volts)
		} else {
			d.pin.Drive(d.Level)
		}
	}
	for name, registers := range s.Registers {
		p.devices[name].store(registers)
	}
	for name, connected := range s.Connect {
		p.devices[name].absent = !connected
	}
	s.actOnUSB()
	s.sendCAN()
	if len(s.Send) > 0 {
		s.send()
	}
	s.giveReset()
}
