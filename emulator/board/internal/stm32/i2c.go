package stm32

import (
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// byteBits is the length of a byte on the bus, with its acknowledgement.
const byteBits = 9

// An i2cStep is what the master is putting on the bus, or taking from it.
type i2cStep uint8

const (
	stepStart i2cStep = iota
	stepAddress
	stepSend
	stepReceive
	stepStop
)

// An i2cPort is the connections that both versions of the I2C have. It is the only master on its bus, whose devices never stretch the clock.
type i2cPort struct {
	*slot
	event, failure device.Interrupt
	rxDMA, txDMA   *request
	wires          *wiring.I2C
	scl, sda       *signal
	done           *clock.Event // the end of the step in progress
}

func newI2CPort(s *slot, finishStep func()) i2cPort {
	return i2cPort{
		slot: s, event: s.newInterrupt("EV"), failure: s.newInterrupt("ER"), rxDMA: s.newRequest("RX"), txDMA: s.newRequest("TX"),
		wires: s.m.Wiring().AddI2C(s.Name), scl: s.newSignal("SCL"), sda: s.newSignal("SDA"),
		done: s.NewEvent("step on the bus", clock.Anything, finishStep),
	}
}

// reachesBus reports whether the master has both of its pins, and a rate to send at. It blames the instruction at origin if not.
func (i *i2cPort) reachesBus(origin uint32, hasRate bool, howToSetRate string) bool {
	const outcome = "no device hears it"
	switch {
	case !i.scl.connected():
		i.reportUnconnected(origin, i.scl, outcome)
	case !i.sda.connected():
		i.reportUnconnected(origin, i.sda, outcome)
	case !hasRate:
		i.report(finding.BadSetting, origin, "starts a transfer with no clock rate set, so "+outcome, howToSetRate)
	default:
		if sda := i.sda.pads[0]; !sda.openDrain() {
			i.report(finding.BadSetting, origin, "has SDA on "+sda.pin.Name()+" as a push-pull output, which fights a device that answers", "make the pin open-drain")
		}
		return true
	}
	return false
}
