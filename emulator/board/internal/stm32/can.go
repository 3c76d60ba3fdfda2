package stm32

import (
	"fmt"
	"math"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// A canLink is the protocol, which the bxCAN and the FDCAN share (ISO 11898-1): it joins the bus,
// arbitrates, takes the time of each frame, and counts errors.
//
//	offline ─▶ joining ─▶ idle ─▶ starting ─▶ sending or receiving ─▶ idle
type canLink struct {
	*slot
	controller canController
	bus        *wiring.CAN
	tx, rx     *signal
	phaseEnds  *clock.Event
	canLinkState
}

type canLinkState struct {
	phase  canPhase
	frame  wiring.CANFrame // that is on the bus
	buffer int             // that it has come from, if it is the chip's
	began  uint64          // the tick of its first bit

	tec, rec uint32 // the counts of errors in sending and in receiving
	origin   uint32 // the write that made it join
}

type canPhase uint8

const (
	canOffline canPhase = iota
	canJoining
	canIdle
	canStarting
	canSending
	canReceiving
)

// A canController is the registers and the buffers around a [canLink].
type canController interface {
	mode() canMode

	// next returns the frame that it would send now, and the number of its buffer.
	next() (frame wiring.CANFrame, buffer int, ok bool)

	// tried is told how an attempt to send has ended, and received of each frame that has come whole.
	tried(buffer int, result canResult)
	received(frame *wiring.CANFrame)

	// noted is given the result of each frame that has been on the bus, when the counts of errors include it.
	noted(result canResult)

	// update brings the flags and the interrupts up to date, and calls [canLink.proceed].
	update()
}

// A canMode is a controller's settings.
type canMode struct {
	online   bool
	loopback bool // it receives its own frames, and no others
	silent   bool // its TX pin stays recessive
	fd       bool

	// untimed says that firmware has not yet set a bit rate. Drivers pass through that state with the
	// controller online, and a real node could not get a frame through to it, so the far node waits.
	untimed bool

	bit, dataBit uint64 // in ticks
}

// A canResult is how a frame has ended. The errors have the values that both controllers show as their last error code.
type canResult uint32

const (
	canSuccess canResult = iota
	canStuffError
	canFormError
	canNoAcknowledgement
	_
	canDominantBitError
	canLostArbitration
)

// The counts of errors at which a node changes its state.
const canWarning, canPassive, canBusOff = 96, 128, 256

// canBuffers is the length of each of the FIFOs, and the number of buffers for sending, in both controllers.
const canBuffers = 3

func (l *canLink) init(s *slot, controller canController) {
	l.slot, l.controller, l.tx, l.rx = s, controller, s.newSignal("TX"), s.newSignal("RX")
	device.Keep(s.Block, &l.canLinkState)
	l.bus = s.m.Wiring().AddCAN(controller.update, s.Name)
	l.phaseEnds = s.NewEvent("step on the bus", clock.Anything, l.endPhase)
	l.rx.rerouted, s.AfterWrite, s.switched = controller.update, controller.update, controller.update
}

func (l *canLink) reset(cause emulator.ResetCause) {
	l.canLinkState = canLinkState{}
	l.Reset(cause)
	l.phaseEnds.Cancel()
	l.tx.drive(wiring.High)
	l.controller.update()
}

func (l *canLink) isOn() bool           { return l.phase >= canIdle }
func (l *canLink) isBusOff() bool       { return l.tec >= canBusOff }
func (l *canLink) isPassive() bool      { return max(l.tec, l.rec) >= canPassive }
func (l *canLink) hasWarning() bool     { return max(l.tec, l.rec) >= canWarning }
func (l *canLink) isSending(n int) bool { return l.phase == canSending && l.buffer == n }

// armed is for [emulator.ListeningDevice], given the interrupt that a frame would raise and the registers that it would change.
func (l *canLink) armed(effect clock.Effect, offsets ...uint32) []emulator.Armed {
	if !l.isOn() || l.controller.mode().loopback {
		return nil
	}
	return []emulator.Armed{{CAN: l.bus, Effect: effect, Changes: l.addresses(offsets...)}}
}

// proceed follows the controller's mode, once the frame that is on the bus has ended.
func (l *canLink) proceed() {
	const idleBits, idleTimesToRecover = 11, 128
	switch mode := l.controller.mode(); {
	case l.phase >= canSending || l.closed():
	case !mode.online:
		l.phase = canOffline
		l.phaseEnds.Cancel()
	case l.phase == canOffline && !mode.loopback && !l.rx.connected():
		l.reportUnconnected(0, l.rx, "it never sees the bus idle, and does not join it")
	case l.phase == canOffline:
		l.origin = l.PC()
		l.checkKernelClock("it does not join the bus")
		l.begin(canJoining, idleBits*mode.bit*uint64(max(1, device.Bits(l.isBusOff(), idleTimesToRecover))))
	case l.phase == canIdle:
		if own, far, _ := l.contenders(mode); own != nil || far != nil {
			l.begin(canStarting, mode.bit)
		}
	}
}

func (l *canLink) begin(phase canPhase, ticks uint64) {
	l.phase = phase
	l.phaseEnds.After(ticks)
}

// contenders returns the frames that the chip and the far node want to send. Either may be nil.
func (l *canLink) contenders(mode canMode) (own, far *wiring.CANFrame, buffer int) {
	frame, buffer, ok := l.controller.next()
	if ok && (mode.loopback || !mode.silent) {
		own = &frame
	}
	if !mode.loopback && !mode.untimed && l.rx.connected() {
		far = l.bus.Next()
	}
	return own, far, buffer
}

func (l *canLink) endPhase() {
	ended, mode := l.phase, l.controller.mode()
	switch l.phase = canIdle; ended {
	case canJoining:
		if l.isBusOff() {
			l.tec, l.rec = 0, 0
		}
	case canStarting:
		l.arbitrate(mode)
	case canSending:
		l.finishSending(mode)
	case canReceiving:
		l.finishReceiving(mode)
	default:
	}
	l.controller.update()
}

func (l *canLink) arbitrate(mode canMode) {
	own, far, buffer := l.contenders(mode)
	phase := canReceiving
	switch {
	case own != nil && (far == nil || !far.Beats(own)):
		l.frame, l.buffer, phase = *own, buffer, canSending
	case own != nil:
		l.controller.tried(buffer, canLostArbitration)
		fallthrough
	case far != nil:
		l.frame = *far
	default:
		return
	}
	nominal, fast := l.frame.Bits()
	l.began = l.Clock.Now()
	l.begin(phase, nominal*mode.bit+fast*mode.dataBit)
}

func (l *canLink) finishSending(mode canMode) {
	const penalty = 8
	result := l.reachFarNode(mode)
	if mode.loopback {
		result = canSuccess
		l.controller.received(&l.frame)
	}
	switch {
	case result == canSuccess:
		l.tec -= min(l.tec, 1)
	case result != canNoAcknowledgement || !l.isPassive(): // so a node that is alone never goes bus-off
		l.tec += penalty
	}
	if l.isBusOff() {
		l.phase = canOffline
	}
	l.controller.tried(l.buffer, result)
	l.controller.noted(result)
}

func (l *canLink) reachFarNode(mode canMode) canResult {
	switch {
	case mode.silent, mode.loopback && !l.tx.connected():
		return canNoAcknowledgement
	case !l.tx.connected():
		l.reportUnconnected(l.origin, l.tx, "nothing that it sends reaches the bus")
		return canDominantBitError
	case l.bus.Node.Silent:
		return canNoAcknowledgement
	case !l.ratesAgree(mode):
		return canFormError
	}
	l.bus.Transmit(l.frame)
	return canSuccess
}

func (l *canLink) finishReceiving(mode canMode) {
	l.bus.Done()
	result := canSuccess
	switch {
	case !l.ratesAgree(mode):
		result = canStuffError
	case l.frame.FD && !mode.fd:
		result = canFormError
		l.report(finding.BadSetting, l.origin, "is sent a CAN FD frame, and takes only classic ones, so it is lost", "only an FDCAN that has FDOE set in CCCR can read it")
	default:
		l.controller.received(&l.frame)
	}
	if result == canSuccess {
		l.rec = min(l.rec-min(l.rec, 1), canPassive-1)
	} else {
		l.rec = min(l.rec+1, canPassive)
	}
	l.controller.noted(result)
}

// ratesAgree reports whether the chip and the far node can read each other's frame, and raises a finding if not.
func (l *canLink) ratesAgree(mode canMode) bool {
	const tolerance = 2 * 0.0158 // ISO 11898-1 allows each of the two oscillators 1.58% at the very most
	agree := func(what string, ticks uint64, far uint32) bool {
		own := float64(l.Clock.Hz()) / float64(ticks)
		if far == 0 || math.Abs(own/float64(far)-1) <= tolerance {
			return true
		}
		l.report(finding.BaudRate, l.origin, fmt.Sprintf("has a %s of %.0f bit/s, and its bus has %d, so frames are lost", what, own, far),
			"the rate is the peripheral's clock, divided by the prescaler and by the quanta of a bit")
		return false
	}
	return agree("bit rate", mode.bit, l.bus.Node.BitRate) && (!l.frame.FastData || agree("data bit rate", mode.dataBit, l.bus.Node.DataBitRate))
}

func (l *canLink) reportOverrun(fifo uint32) {
	l.report(finding.Overrun, l.origin, fmt.Sprintf("has lost a frame, because its receive FIFO %d was full", fifo),
		"the FIFO holds three frames; read them sooner, or filter out those that are not needed")
}

// indexed returns the name of an element of an array of registers, such as TX[1]_TIR, given one such as TX[%d]_TIR.
func indexed(format string, n int) string { return fmt.Sprintf(format, n) }
