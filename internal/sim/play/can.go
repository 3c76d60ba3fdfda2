package play

import (
	"fmt"
	"slices"

	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/scenario"
)

// attachCANNodes sets up the far nodes that the scenario describes.
func (p *Player) attachCANNodes() error {
	return attachEach("can", p.scenario.CAN, func(name string, node wiring.CANNode) error {
		buses, err := p.m.Wiring().CANs(name)
		for _, bus := range buses {
			bus.Node = node
		}
		return err
	})
}

// prepareCAN checks that the chip has the step's buses, and has the player listen to those that a frame is expected on.
func (s *step) prepareCAN() error {
	p := s.player
	for i, frame := range slices.Concat(s.ExpectCAN, s.SendCAN) {
		buses, err := p.m.Wiring().CANs(frame.Bus)
		if err != nil {
			return err
		}
		for _, bus := range buses {
			if i < len(s.ExpectCAN) && !slices.Contains(p.heardCANs, bus) {
				p.heardCANs = append(p.heardCANs, bus)
				bus.OnTransmit(func(sent wiring.CANFrame) { tellWaiting(p, func(c *canFrames) { c.arrived(bus, sent) }) })
			}
		}
	}
	return nil
}

func (s *step) sendCAN() {
	for _, frame := range s.SendCAN {
		if w := s.player.m.Wiring(); frame.Bus == "" {
			w.SendCAN(frame.CANFrame)
		} else {
			buses, _ := w.CANs(frame.Bus) // prepareCAN has checked the name
			buses[0].Send(frame.CANFrame)
		}
	}
}

// canFrames waits for frames from the chip, one after the other.
type canFrames struct {
	wiring *wiring.Wiring
	wants  []scenario.CANFrame // those still to come
	seen   []string            // the last few since the last match
}

func (c *canFrames) begin(func()) {}
func (c *canFrames) met() bool    { return len(c.wants) == 0 }
func (c *canFrames) save() func() { return saveValue(c) }

func (c *canFrames) arrived(bus *wiring.CAN, frame wiring.CANFrame) {
	if buses, _ := c.wiring.CANs(c.wants[0].Bus); slices.Contains(buses, bus) && c.wants[0].Matches(frame) {
		c.wants, c.seen = c.wants[1:], nil
		return
	}
	c.seen = append(slices.Clip(c.seen[max(len(c.seen)-shown+1, 0):]), fmt.Sprint("  ", bus.Name(), " ", frame))
}

func (c *canFrames) describe() (string, []string) {
	note := "instead the last frames were:"
	if len(c.seen) == 0 {
		note = "no frame reached the bus in that time"
	}
	return fmt.Sprint("the CAN frame ", c.wants[0]), append([]string{note}, c.seen...)
}
