package stm32

import (
	"math/bits"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/device/serial"
	"github.com/embsim/embsim/emulator/wiring"
)

// The flags in SR or ISR. Each but ORE has its interrupt enable at the same bit of CR1.
const (
	usartORE  = 1 << 3
	usartIDLE = 1 << 4
	usartRXNE = 1 << 5
	usartTC   = 1 << 6
	usartTXE  = 1 << 7
)

// The other fields that all versions have in the same places.
const (
	usartRE    = 1 << 2 // in CR1
	usartTE    = 1 << 3
	usartPS    = 1 << 9
	usartPCE   = 1 << 10
	usartM     = 1 << 12
	usartOVER8 = 1 << 15

	usartSTOP = 3 << 12 // in CR2

	usartEIE  = 1 << 0 // in CR3
	usartDMAR = 1 << 6
	usartDMAT = 1 << 7
	usartRTSE = 1 << 8

	usartLeastBRR = 1 << 4 // a divisor of 1
)

// lpuartTicks is how many ticks of an LPUART's slot make one of its kernel clock. Its divisor counts in such fractions.
const lpuartTicks = 256

// usart is a USART, a UART or an LPUART (RM0090, 30, and RM0440, 37). Its far end makes no line errors and
// is always clear to send. Its registers are in usart_v2.go and usart_v3.go, and usart_data.go moves its bytes.
type usart struct {
	*slot
	enable          uint32 // the bit of CR1
	later, lowPower bool   // it is of version 3 or 4; it is an LPUART

	irq            device.Interrupt
	rxDMA, txDMA   *request
	pins           [2]*signal // TX and RX, which SWAP exchanges
	rts            *signal
	far            *emulator.SerialPort
	tx             *serial.Transmitter
	rx             *serial.Receiver
	sent, timedOut *clock.Event
	usartState
}

type usartState struct {
	sr, dr, brr, cr1, cr2, cr3, gtpr, rtor, presc uint32

	// The receive FIFO holds the characters that have come after the one in DR.
	queue   [usartFIFODepth]uint32
	queued  int
	sending outbox

	origin    uint32 // the last write to CR1
	drained   int    // bytes that the far end has been given early, because the run has ended
	missed    bool   // a byte has come while there was no RX pin
	requested bool   // the core has read a byte that a stream has yet to read
	receiving bool   // a byte has come since the line was last idle
	seen      uint32 // those of IDLE and ORE that SR was last read with, which a read of DR clears
	sawStatus bool   // SR has been read since DR was written
}

// An outbox holds the bytes of the transmit FIFO, the oldest in its lowest bits.
type outbox struct {
	bytes uint64
	count uint8
}

func newUSART(s *slot) *usart {
	u := &usart{
		slot: s, enable: usartUE, later: s.at.Version != "usart_v2", lowPower: s.at.Block == "LPUART",
		irq: s.newInterrupt("GLOBAL"), rxDMA: s.newRequest("RX"), txDMA: s.newRequest("TX"),
		pins: [2]*signal{s.newSignal("TX"), s.newSignal("RX")}, rts: s.newSignal("RTS"), far: s.m.AddSerialPort(s.Name),
	}
	device.Keep(s.Block, &u.usartState)
	u.pins[0].rerouted, u.pins[1].rerouted, u.rts.rerouted = u.update, u.update, u.update
	wire := serial.Wire{
		Block: s.Block, Port: u.far, Frame: u.frame, Bit: u.bit,
		Sending: func() bool { return u.tx.Busy() }, RXPin: func() *wiring.Pin { return u.rxPin().input() },
	}
	u.sent = s.NewEvent("transmission complete", clock.Anything, func() {
		u.sr |= device.Bits(u.tx.Waiting() == 0, usartTC)
		u.update()
	})
	u.timedOut = s.NewEvent("receiver timeout", clock.Anything, func() {
		u.sr |= usartRTOF
		u.interrupt()
	})
	u.tx = serial.NewTransmitter(wire, u.transmit, func() {
		wire.BeginFrame(u.txPin().input(), u.shiftedOut())
		u.sent.After(u.frame())
		u.update()
	})
	u.rx = serial.NewReceiver(wire, u.irq.Effect(), u.receive)
	u.rx.Idle = u.lineIdle
	u.switched = u.update
	u.rxDMA.changed = func(bool) { u.update() }
	s.m.OnDrain(u.drain)
	s.m.OnDrain(u.checkPins)
	s.AfterWrite = u.update
	if !u.later {
		s.declare(u.registersV2()...)
		return u
	}
	u.enable = usartEnable
	outlastsStop := s.chip.outlastsStop(s.at.Kernel())
	s.runsInStop = func() bool { return u.cr1&usartUESM != 0 && outlastsStop() }
	if kernel := s.chip.clock(s.at.Kernel()); u.lowPower {
		s.source = func() uint64 { return lpuartTicks * kernel() }
	}
	s.declare(u.registersV3()...)
	return u
}

func lackingInCR2() rules { return rules{lacks(1<<11, "synchronous mode"), lacks(1<<14, "LIN mode")} }

func lackingInCR3() rules {
	return rules{lacks(1<<1, "IrDA mode"), lacks(1<<3, "half-duplex mode"), lacks(1<<5, "smartcard mode")}
}

// Reset implements [emulator.Device].
func (u *usart) Reset(cause emulator.ResetCause) {
	u.usartState = usartState{}
	u.Block.Reset(cause)
	u.rx.Reset()
	u.tx.Reset()
	u.sent.Cancel()
	u.timedOut.Cancel()
	u.update()
}

// Armed implements [emulator.ListeningDevice].
func (u *usart) Armed() []emulator.Armed {
	if !u.on(usartRE) || !u.rxPin().connected() {
		return nil
	}
	changes := u.addresses(usartSR, usartDR)
	if u.later {
		changes = u.addresses(usartISR, usartRDR)
	}
	return []emulator.Armed{{Port: u.far.FarEnd(), Effect: u.arrivalEffect(), Changes: changes}}
}

func (u *usart) txPin() *signal { return u.pins[device.Extract(u.cr2, usartSWAP)] }
func (u *usart) rxPin() *signal { return u.pins[device.Extract(u.cr2, usartSWAP)^1] }

// lacksInControl reports a feature that a write to CR1 or RQR has asked for.
func (u *usart) lacksInControl(asked bool, feature string) {
	if asked {
		u.Lacks(device.Bits(!u.later, usartCR1), feature)
	}
}

func (u *usart) checkCommands(sendsBreak, mutes bool) {
	u.lacksInControl(sendsBreak, "break character")
	u.lacksInControl(mutes, "mute mode")
}

func (u *usart) controlWritten(old, _ uint32) {
	u.origin = u.PC()
	u.lacksInControl(u.dataBits() > 8, "ninth data bit")
	if wasSending := old&(u.enable|usartTE) == u.enable|usartTE; !wasSending && u.on(usartTE) {
		u.tx.SendIdle() // RM0090, 30.3.2
	}
}

// on reports whether the receiver or the transmitter is on, given its bit of CR1.
func (u *usart) on(direction uint32) bool { return u.cr1&(u.enable|direction) == u.enable|direction }

// wordBits returns the bits between the start bit and the stop bits, of which the last may be for parity.
func (u *usart) wordBits() uint32 {
	return 8 + device.Extract(u.cr1, usartM) - device.Extract(u.cr1, usartM1)
}

func (u *usart) dataBits() uint32 { return u.wordBits() - device.Extract(u.cr1, usartPCE) }

// character drops the bits that are not sent.
func (u *usart) character(value uint32) byte { return byte(value & (1<<u.dataBits() - 1)) }

// coded turns a character into what an ordinary port would have for it, or back.
func (u *usart) coded(b byte) byte {
	if u.cr2&usartMSBFIRST != 0 {
		b = bits.Reverse8(b) >> (8 - min(u.dataBits(), 8))
	}
	return u.character(uint32(b) ^ device.Bits(u.cr2&usartDATAINV != 0, 0xFF))
}

// withParity returns what DR reads, whose top bit is the parity bit (RM0090, 30.6.2).
func (u *usart) withParity(b byte) uint32 {
	set := (bits.OnesCount8(b)%2 == 1) != (u.cr1&usartPS != 0)
	return uint32(b) | device.Bits(set && u.cr1&usartPCE != 0, 1<<u.dataBits())
}

// frame returns the ticks of a character, with its start and stop bits.
func (u *usart) frame() uint64 {
	halfBits := 2*(1+u.wordBits()) + [...]uint32{2, 1, 4, 3}[device.Extract(u.cr2, usartSTOP)]
	return uint64(halfBits) * u.bit() / 2
}

// bit returns the ticks of a bit. A divisor that was never set counts as the smallest.
func (u *usart) bit() uint64 {
	const leastTicks = 8
	ticks := u.brr
	if u.cr1&usartOVER8 != 0 && !u.lowPower {
		ticks = u.brr>>4<<3 + u.brr%8
	}
	return uint64(max(ticks, leastTicks)) * [16]uint64{1, 2, 4, 6, 8, 10, 12, 16, 32, 64, 128, 256, 256, 256, 256, 256}[u.presc]
}

func (u *usart) transmitDepth() int { return max(1, int(device.Bits(u.usesFIFOs(), usartFIFODepth))) }

func (u *usart) receiverIsFull() bool {
	return u.sr&usartRXNE != 0 && (!u.usesFIFOs() || u.queued == usartFIFODepth)
}

func (u *usart) update() {
	u.sr = u.sr&^usartTXE | device.Bits(u.tx.Waiting() < u.transmitDepth(), usartTXE)
	u.interrupt()
	u.txDMA.set(u.cr3&usartDMAT != 0 && u.sr&usartTXE != 0 && u.on(usartTE))
	u.requested = u.requested && u.readByDMA()
	u.rxDMA.set(u.cr3&usartDMAR != 0 && u.sr&usartRXNE != 0 || u.requested)
	if u.cr3&usartDEM != 0 { // the driver enable of RS-485 is on the RTS pin
		u.rts.drive(wiring.LevelOf(u.sent.Scheduled() != (u.cr3&usartDEP != 0)))
	}
	u.rx.SetEffect(u.arrivalEffect())

	// Standard input fills the FIFO only for firmware that waits for that, so that a driver's flush loses none of it.
	enabled, fills := u.on(usartRE) && !u.closed(), u.cr1&usartRXFFIE != 0 || u.cr3&usartRXFTIE != 0
	room := enabled && (u.sr&usartRXNE == 0 || fills && !u.receiverIsFull()) && (u.rxPin().connected() || !u.missed)
	hold := u.cr3&usartRTSE != 0 && u.rts.connected() && !room && (!enabled || u.missed || u.receiverIsFull())
	u.rx.Listen(serial.State{Enabled: enabled, Room: room, Hold: hold, Polled: u.cr1&usartRXNE == 0 && !fills && !u.readByDMA()})
}

func (u *usart) readByDMA() bool { return u.cr3&usartDMAR != 0 && u.rxDMA.heard() }

// arrivalEffect returns what bytes that arrive would lead to.
func (u *usart) arrivalEffect() clock.Effect {
	if u.readByDMA() {
		return clock.Anything
	}
	return device.EffectOf(u.irq, u.cr1&(usartRXNE|usartIDLE) != 0 || u.later && u.laterInterrupts()&^(usartTXFE|usartTXFT) != 0)
}

// interrupt drives the interrupt line (RM0090, 30.4).
func (u *usart) interrupt() {
	const flags = usartIDLE | usartRXNE | usartTC | usartTXE
	onOverrun := u.cr1&usartRXNE != 0 || u.cr3&usartEIE != 0 && (u.later || u.cr3&usartDMAR != 0)
	raised := u.sr&u.cr1&flags != 0 || u.sr&usartORE != 0 && onOverrun
	if enabled := device.Bits(u.later, u.laterInterrupts()); enabled != 0 {
		raised = raised || (u.sr|u.fifoFlags())&enabled != 0
	}
	u.irq.Set(raised)
}
