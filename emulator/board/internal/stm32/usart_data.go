package stm32

import (
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// This file moves bytes between a USART's data register and its far end.

// take reads DR. A request that has reached a stream stands until the stream serves it,
// so a driver that reads DR to clear IDLE does not steal the byte.
//
// HALs flush DR when they have set up a stream and are about to turn on DMAR. Standard
// input waits for the firmware and would not have sent that byte yet, so it comes again.
func (u *usart) take() uint32 {
	byCore := !u.rxDMA.serving && u.rxDMA.heard()
	u.requested = byCore && u.rxDMA.raised
	switch {
	case u.sr&usartRXNE == 0 || u.rxDMA.serving:
	case byCore && !u.requested && u.rx.Repeat():
		u.receiving = false
	default:
		u.rx.Read()
	}
	data := u.dr
	if u.queued > 0 {
		u.dr = u.queue[0]
		u.queued = copy(u.queue[:], u.queue[1:u.queued])
	} else {
		u.sr &^= usartRXNE
	}
	u.sr, u.seen = u.sr&^u.seen, 0
	u.update()
	return data
}

func (u *usart) dataWritten(_, written uint32) {
	switch {
	case u.on(usartTE):
		u.send(u.coded(u.character(written)))
	case written != 0: // drivers clear DR along with the other registers
		u.report(finding.BadSetting, 0, "is given a byte while its transmitter is off, so nothing is sent", "set UE and TE in CR1 first")
	}
}

// send writes to DR, which overwrites a byte that is still there (RM0090, 30.3.2).
func (u *usart) send(b byte) {
	looked := u.sawStatus || u.txDMA.serving
	u.sr, u.sawStatus = u.sr&^device.Bits(u.sawStatus || u.later, usartTC), false
	switch {
	case u.usesFIFOs():
		if u.sending.count < usartFIFODepth {
			u.sending = outbox{u.sending.bytes | uint64(b)<<(8*u.sending.count), u.sending.count + 1}
		}
		u.tx.Send(b, usartFIFODepth)
	case looked && u.tx.Waiting() == 0:
		u.tx.Send(b, 1)
	default:
		u.tx.Overwrite(b)
	}
}

// shiftedOut returns the byte that has just moved to the shift register.
func (u *usart) shiftedOut() byte {
	if u.sending.count == 0 {
		return u.tx.Newest()
	}
	oldest := byte(u.sending.bytes)
	u.sending = outbox{u.sending.bytes >> 8, u.sending.count - 1}
	return oldest
}

// receive takes a byte from the wire. In an overrun, DR keeps the older byte (RM0090, 30.3.3).
func (u *usart) receive(b byte) {
	if !u.rxPin().connected() {
		u.reportNoRX()
		u.missed = true // standard input waits from now on
		u.rx.Repeat()
		u.update()
		return
	}
	switch b = u.coded(b); {
	case u.receiverIsFull():
		u.overrun(u.withParity(b))
	case u.sr&usartRXNE != 0:
		u.queue[u.queued] = u.withParity(b)
		u.queued++
	default:
		u.sr |= usartRXNE
		u.dr = u.withParity(b)
	}
	if u.later {
		u.sr |= device.Bits(uint32(b) == device.Extract(u.cr2, usartADD), usartCMF) | device.Bits(u.chip.powerMode().isStop(), usartWUF)
		if u.cr2&usartRTOEN != 0 {
			u.timedOut.After(uint64(u.rtor&usartRTO) * u.bit())
		}
	}
	u.receiving = true
	u.update()
}

// overrun loses a character: the new one, or with OVRDIS the one in DR.
func (u *usart) overrun(character uint32) {
	if u.cr3&usartOVRDIS != 0 {
		u.dr = character
	} else {
		u.sr |= usartORE
	}
	u.rx.Overrun()
	if u.cr3&usartRTSE != 0 && !u.rts.connected() {
		u.reportUnconnected(u.origin, u.rts, "its flow control cannot stop the far end")
	}
}

// lineIdle sets IDLE after the first frame that brings nothing.
func (u *usart) lineIdle() {
	if u.receiving {
		u.sr, u.receiving = u.sr|usartIDLE, false
		u.interrupt()
	}
}

func (u *usart) transmit(b byte) {
	if u.drained > 0 {
		u.drained--
		return
	}
	u.putOnWire(b)
}

func (u *usart) putOnWire(b byte) {
	switch {
	case !u.txPin().connected():
		u.reportUnconnected(u.origin, u.txPin(), "nothing that it sends leaves the chip")
	case u.brr < usartLeastBRR:
		u.report(finding.BadSetting, u.origin, "sends with no baud rate set, so nothing can read it", "write the divisor to BRR first")
	default:
		u.far.Transmit(b)
	}
}

// drain sends what waits in DR, and what a stream has yet to bring.
func (u *usart) drain() {
	if u.closed() {
		return
	}
	u.tx.Drain()
	if u.cr3&usartDMAT == 0 || !u.on(usartTE) {
		return
	}
	for left := u.txDMA.unsent(); u.drained < len(left); u.drained++ {
		u.putOnWire(u.coded(u.character(uint32(left[u.drained]))))
	}
}

// checkPins is called when the run ends, by which time firmware has had every chance to
// give the receiver its pin. A receiver that is only enabled means nothing, since drivers
// enable both directions of a port that only transmits.
func (u *usart) checkPins() {
	if !u.closed() && u.on(usartRE) && !u.rxPin().connected() && (u.cr1&usartRXNE != 0 || u.readByDMA()) {
		u.reportNoRX()
	}
}

func (u *usart) reportNoRX() { u.reportUnconnected(u.origin, u.rxPin(), "it receives nothing") }
