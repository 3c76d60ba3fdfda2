package stm32f4

import (
	"math/bits"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
	"github.com/embsim/embsim/emulator/board/internal/irq"
	"github.com/embsim/embsim/emulator/board/internal/serial"
	"github.com/embsim/embsim/emulator/clock"
)

// A USART's registers (RM0090, 30.6).
const (
	usartSR   = 0x00
	usartDR   = 0x04
	usartBRR  = 0x08
	usartCR1  = 0x0C
	usartCR2  = 0x10
	usartCR3  = 0x14
	usartGTPR = 0x18
)

// Their fields. Each flag in SR has its interrupt enable at the same bit of CR1.
const (
	usartIDLE = 1 << 4
	usartRXNE = 1 << 5
	usartTC   = 1 << 6
	usartTXE  = 1 << 7

	usartSBK   = 1 << 0
	usartRWU   = 1 << 1
	usartRE    = 1 << 2
	usartTE    = 1 << 3
	usartPS    = 1 << 9
	usartPCE   = 1 << 10
	usartM     = 1 << 12
	usartUE    = 1 << 13
	usartOVER8 = 1 << 15

	usartDMAR = 1 << 6
	usartDMAT = 1 << 7
)

// usart has a far end that makes no errors, is always clear to send, and sends
// only while there is room, so it never overruns.
type usart struct {
	*slot
	irq          irq.Source
	rxDMA, txDMA *request
	far          emulator.Console
	tx           *serial.Transmitter
	rx           *serial.Receiver
	sent         *clock.Event

	resend  bool // the byte in DR was flushed, and comes again
	drained int  // bytes that the far end has had before their time
	usartRegisters
}

type usartRegisters struct {
	sr, dr, brr, cr1, cr2, cr3, gtpr uint32

	receiving bool // a byte has come since the line was last idle
	sawIdle   bool // SR has been read with IDLE set
	sawStatus bool // SR has been read since DR was written, so the next write clears TC
}

func (c *chip) addUSART(s serialSite) {
	u := &usart{slot: c.onAPB(s.name, s.base), irq: c.interrupt(s.irq), rxDMA: c.request(s.rx), txDMA: c.request(s.tx)}
	u.far = c.m.AddSerialPort(u.resume, s.name)
	wire := serial.Wire{Console: u, Clock: u.clock, Frame: u.frame}
	u.sent = u.clock.NewEvent(clock.Anything, func() {
		u.sr |= apb.Bits(u.tx.Waiting() == 0, usartTC)
		u.update()
	})
	u.tx = serial.NewTransmitter(wire, func() {
		u.sent.After(u.frame())
		u.update()
	})
	u.rx = serial.NewReceiver(wire, u.irq.Effect(true), func(b byte) {
		u.sr |= usartRXNE
		u.dr = u.withParity(b)
		u.receiving = true
		u.update()
	})
	u.rxDMA.changed = func(bool) { u.update() }
	c.m.OnDrain(u.drain)
	u.fill(u)
}

func (u *usart) Reset(emulator.ResetCause) {
	u.usartRegisters = usartRegisters{sr: usartTC}
	u.resend = false
	u.drained = 0
	u.tx.Reset()
	u.sent.Cancel()
	u.update()
}

func (u *usart) Steady(offset uint32) bool {
	return offset != usartDR || u.sr&usartRXNE == 0 && !u.sawIdle
}

func (u *usart) setting(offset uint32) apb.Setting {
	switch offset {
	case usartBRR:
		return apb.Holds(&u.brr, 0xFFFF)
	case usartCR1:
		return apb.Holds(&u.cr1, 0xBFFF&^(usartSBK|usartRWU))
	case usartCR2:
		return apb.Holds(&u.cr2, 0x7F6F)
	case usartCR3:
		return apb.Holds(&u.cr3, 0xFFF)
	case usartGTPR:
		return apb.Holds(&u.gtpr, 0xFFFF)
	}
	return apb.Setting{}
}

func (u *usart) Read(offset uint32) (uint32, bool) {
	switch offset {
	case usartSR:
		u.sawIdle, u.sawStatus = u.sr&usartIDLE != 0, true
		return u.sr, true
	case usartDR:
		u.take()
		return u.dr, true
	}
	return u.setting(offset).Read()
}

// take empties DR. HALs flush it when they have set up a stream to read it. A far
// end that waits for the firmware would not have sent that byte yet, so it comes again.
func (u *usart) take() {
	if u.sr&usartRXNE != 0 && !u.rxDMA.serving && u.rxDMA.listener() != nil {
		u.resend, u.receiving = true, false
		u.rx.Resume()
	}
	u.sr &^= usartRXNE | apb.Bits(u.sawIdle, usartIDLE)
	u.sawIdle = false
	u.update()
}

func (u *usart) Write(offset, value uint32) bool {
	sending := u.on(usartTE)
	switch offset {
	case usartSR:
		u.sr &= value | ^uint32(usartRXNE|usartTC)
	case usartDR:
		if sending {
			u.sr, u.sawStatus = u.sr&^apb.Bits(u.sawStatus, usartTC), false
			u.tx.Send(u.character(value), 1)
		}
	case usartCR1:
		u.check(offset, value, feature{usartSBK, "break character"}, feature{usartRWU, "mute mode"},
			feature{usartM & ^apb.Bits(value&usartPCE != 0, usartM), "ninth data bit"})
	case usartCR2:
		u.check(offset, value, feature{1 << 11, "synchronous mode"}, feature{1 << 14, "LIN mode"})
	case usartCR3:
		u.check(offset, value, feature{1 << 1, "IrDA mode"}, feature{1 << 3, "half-duplex mode"}, feature{1 << 5, "smartcard mode"})
	}
	ok := u.setting(offset).Write(value) || offset <= usartDR
	if !sending && u.on(usartTE) {
		u.tx.SendIdle() // RM0090, 30.3.2
	}
	u.update()
	return ok
}

func (u *usart) on(direction uint32) bool { return u.cr1&(usartUE|direction) == usartUE|direction }

// character drops the bit that parity takes the place of.
func (u *usart) character(value uint32) byte {
	return byte(value &^ apb.Bits(u.cr1&(usartPCE|usartM) == usartPCE, 1<<7))
}

// withParity returns what DR reads, whose top bit is the parity bit (RM0090, 30.6.2).
func (u *usart) withParity(b byte) uint32 {
	data := uint32(u.character(uint32(b)))
	set := (bits.OnesCount32(data)%2 == 1) != (u.cr1&usartPS != 0)
	return data | apb.Bits(set && u.cr1&usartPCE != 0, 1<<(7+apb.Field(u.cr1, 12, 1)))
}

// frame takes a divisor that was never set as the least.
func (u *usart) frame() uint64 {
	const leastTicks = 8
	ticks := u.brr
	if u.cr1&usartOVER8 != 0 {
		ticks = u.brr>>4<<3 | u.brr&7
	}
	halfBits := 2*(1+8+apb.Field(u.cr1, 12, 1)) + [...]uint32{2, 1, 4, 3}[apb.Field(u.cr2, 12, 2)]
	return uint64(halfBits*max(ticks, leastTicks)) / 2
}

func (u *usart) update() {
	u.sr = u.sr&^usartTXE | apb.Bits(u.tx.Waiting() == 0, usartTXE)
	u.irq.Set(u.sr&u.cr1 != 0)
	u.txDMA.set(u.cr3&usartDMAT != 0 && u.sr&usartTXE != 0 && u.on(usartTE))
	u.rxDMA.set(u.cr3&usartDMAR != 0 && u.sr&usartRXNE != 0)
	if u.cr3&usartDMAR != 0 && u.rxDMA.listener() != nil {
		u.rx.SetEffect(clock.Anything)
	} else {
		u.rx.SetEffect(u.irq.Effect(u.cr1&(usartRXNE|usartIDLE) != 0))
	}
	u.rx.Listen(u.on(usartRE) && u.sr&usartRXNE == 0)
}

func (u *usart) resume() {
	u.rx.Resume()
	u.update()
}

// Receive is asked at the end of each frame. The first that brings nothing is an idle one.
func (u *usart) Receive() (byte, emulator.Input) {
	if u.resend {
		u.resend = false
		return byte(u.dr), emulator.InputReady
	}
	b, input := u.far.Receive()
	if input != emulator.InputReady && u.receiving {
		u.sr, u.receiving = u.sr|usartIDLE, false
		u.irq.Set(u.sr&u.cr1 != 0)
	}
	return b, input
}

func (u *usart) Transmit(b byte) {
	if u.drained > 0 {
		u.drained--
		return
	}
	u.far.Transmit(b)
}

// drain sends what a stream has yet to bring.
func (u *usart) drain() {
	s := u.txDMA.listener()
	if s == nil || u.closed || u.cr3&usartDMAT == 0 || !u.on(usartTE) {
		return
	}
	for left := s.unsent(); u.drained < len(left); u.drained++ {
		u.far.Transmit(u.character(uint32(left[u.drained])))
	}
}
