package stm32

import (
	"fmt"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
	"github.com/embsim/embsim/internal/stm32data"
)

// apbWaits is the wait states of an access over an APB. They are assumed: one for the
// set-up phase of the transfer, and one in the bridge.
const apbWaits = 2

// connections is all that a peripheral may ask of its chip.
type connections interface {
	connectInterrupt(at *stm32data.Peripheral, signal string) device.Interrupt
	connectIRQ(number int) device.Interrupt
	connectRequest(r *request, route stm32data.Route)
	offer(s *signal, a alternate)
	connectTrigger(t *trigger, name string)

	// trigger and pad return nil for one that the chip lacks.
	trigger(name string) *trigger
	pad(id padID) *pad

	// clock returns a branch of the clock tree by its name, or by that of the field which chooses it.
	clock(name string) source
	// outlastsStop returns a function that reports whether such a field has chosen a clock which can run in Stop mode.
	outlastsStop(selector string) func() bool
	// reclock says that the source of a peripheral may give another frequency now.
	reclock()
	powerMode() powerMode

	// setting returns a field of the SYSCFG.
	setting(name string) bitField
	// clockSetting returns one of the RCC.
	clockSetting(name string) bitField
}

// A peripheral is a struct that embeds a [slot]. One that has inputs from outside the chip
// is also an [emulator.ListeningDevice].
type peripheral interface {
	emulator.SteadyDevice
	ownSlot() *slot
}

// A slot is what a peripheral is built on: its block of registers, its clock, and its
// connections to the rest of the chip.
type slot struct {
	*device.Block
	m    *emulator.Machine
	at   *stm32data.Peripheral
	part *part
	chip connections

	// source gives the frequency of the slot's clock. Unless the model sets it, it is the table's kernel clock.
	source source

	// countsWhileClosed says that the gate stops only the bus's access, and not the slot's clock.
	countsWhileClosed bool

	// readsWithoutClock says that the gate stops only writes while the clock is off.
	readsWithoutClock bool

	// runsInStop, if set, reports whether the peripheral goes on in Stop mode, provided that its clock does.
	runsInStop func() bool

	// accessByName, if set, gives the access of each field that no rule covers.
	accessByName func(field string) device.Access

	// access is set by the RCC, which then calls switched, unless that is nil,
	// if the slot has opened or closed.
	access   access
	switched func()

	// reclocked, if set, is called when the frequency of the clock has changed.
	reclocked func()
}

// An access says whether the bus can reach a peripheral, and if not, why.
type access uint8

const (
	open access = iota
	clockOff
	heldInReset
	stoppedToSavePower
)

func newSlot(m *emulator.Machine, p *part, at *stm32data.Peripheral, size uint32, chip connections) *slot {
	site := device.Site{Range: emulator.Range{Name: at.Name, Base: at.Base, Size: size}, Clock: m.NewClock(0)}
	if apb1Base <= at.Base && at.Base < ahb1Base {
		site.Waits, site.Narrow = apbWaits, device.RepeatInLanes // RM0090, 2.1.11
	}
	s := &slot{Block: device.NewBlock(m, site), m: m, at: at, part: p, chip: chip}
	device.Keep(s.Block, &s.access)
	return s
}

func (s *slot) ownSlot() *slot { return s }

// closed reports whether the peripheral has no clock or is held in reset.
func (s *slot) closed() bool { return s.access != open }

// newInterrupt returns the interrupt output that has a name in the table.
func (s *slot) newInterrupt(name string) device.Interrupt { return s.chip.connectInterrupt(s.at, name) }

// newRequest returns the DMA request that has a name. If the table has no route for it, it leads nowhere.
func (s *slot) newRequest(name string) *request {
	r := &request{}
	device.Keep(s.Block, &r.requestState)
	for route := range s.at.Routes(name) {
		s.chip.connectRequest(r, route)
	}
	return r
}

// newSignal returns the signal that has a name. If the table has no pin for it, none can carry it.
func (s *slot) newSignal(name string) *signal {
	sig := &signal{name: name}
	device.Keep(s.Block, &sig.signalState)
	for pin := range s.at.Pins(name) {
		if !pin.Additional {
			s.chip.offer(sig, alternate{pad: padOf(pin), af: pin.AF})
		}
	}
	return sig
}

// padOfSignal returns the pad that has a signal as an additional function, or [noPad].
func (s *slot) padOfSignal(name string) padID {
	for pin := range s.at.Pins(name) {
		if pin.Additional {
			return padOf(pin)
		}
	}
	return noPad
}

// chosenTrigger returns the trigger that firmware has chosen in the register at an offset. It is nil if that is
// the output of a timer which this part lacks, and also if it is not modelled, which is then reported.
func (s *slot) chosenTrigger(name string, offset uint32) *trigger {
	t := s.chip.trigger(name)
	if t == nil && !strings.HasPrefix(name, "TIM") {
		s.Lacks(offset, strings.TrimSpace("trigger input "+name))
	}
	return t
}

// checkKernelClock is called when firmware starts a peripheral whose clock it chooses in the RCC.
func (s *slot) checkKernelClock(outcome string) {
	if s.Clock.Hz() != 0 || s.closed() {
		return
	}
	advice := "turn on the clock that it runs on"
	if register, field, chosen := strings.Cut(s.at.Kernel(), "."); chosen {
		advice = "choose a clock that runs with " + field + " in RCC_" + register + "; an output of a PLL must also be enabled"
	}
	s.report(finding.ClockOff, 0, "is started while it has no kernel clock, so "+outcome, advice)
}

// newTrigger returns an output that other peripherals find by a name such as TIM2_TRGO.
func (s *slot) newTrigger(name string) *trigger {
	t := &trigger{wire: s.m.Wiring().NewWire()}
	device.Keep(s.Block, &t.awaitedByADC)
	s.chip.connectTrigger(t, s.Name+"_"+name)
	return t
}

// newTap returns a tap that calls edge, and is on no pin yet.
func (s *slot) newTap(edge func(rising bool)) *tap {
	t := &tap{edge: edge}
	device.Keep(s.Block, &t.tapState)
	return t
}

// newEventOn is [device.Block.NewEvent] for a clock that is not the peripheral's own.
func (s *slot) newEventOn(c *clock.Clock, name string, effect clock.Effect, fire func()) *clock.Event {
	e := c.NewEvent(effect, fire)
	e.Owner, e.Name = s.Name, name
	return e
}

// addresses returns those of the registers at the offsets, for [emulator.Armed.Changes].
func (s *slot) addresses(offsets ...uint32) []uint32 {
	all := make([]uint32, len(offsets))
	for i, offset := range offsets {
		all[i] = s.Base + offset
	}
	return all
}

// report raises a finding whose message is the peripheral's name and then what. It blames the
// instruction at origin, or the present one if that is 0.
func (s *slot) report(name finding.Name, origin uint32, what, advice string) {
	message := s.Name + " " + what
	s.Report(emulator.Notice{Name: name, Subject: message, Message: message, Advice: advice, Origin: origin})
}

// reportUnconnected reports that no pin is switched to one of the peripheral's signals.
// The outcome says what follows from that.
func (s *slot) reportUnconnected(origin uint32, missing *signal, outcome string) {
	var choices []string
	for _, a := range missing.choices {
		if p := s.chip.pad(a.pad); p != nil {
			choices = append(choices, fmt.Sprintf("%s (AF%d)", p.pin.Name(), a.af))
		}
	}
	advice := "this chip has no pin for that signal"
	if len(choices) > 0 {
		advice = "turn on the GPIO port's clock, and switch one of these pins to its alternate function: " + strings.Join(choices, ", ")
	}
	s.report(finding.PinNotConnected, origin, "has no "+missing.name+" pin, so "+outcome, advice)
}
