package stm32

import "github.com/embsim/embsim/emulator/device"

// This file is the registers of the USART and the LPUART in all families but the STM32F4 (RM0440, 37.7 and
// 38.7). Version 4 adds FIFOs and a prescaler to version 3, whose table lacks those fields.

const (
	usartISR = 0x1C
	usartRDR = 0x24
)

// The fields that version 2 lacks, or has elsewhere.
const (
	usartEnable = 1 << 0 // in CR1
	usartUESM   = 1 << 1
	usartCMIE   = 1 << 14
	usartRTOIE  = 1 << 26
	usartM1     = 1 << 28
	usartFIFOEN = 1 << 29
	usartTXFEIE = 1 << 30
	usartRXFFIE = 1 << 31

	usartSWAP     = 1 << 15 // in CR2
	usartDATAINV  = 1 << 18
	usartMSBFIRST = 1 << 19
	usartABREN    = 1 << 20
	usartRTOEN    = 1 << 23
	usartADD      = 0xFF << 24

	usartOVRDIS  = 1 << 12 // in CR3
	usartDEM     = 1 << 14
	usartDEP     = 1 << 15
	usartWUFIE   = 1 << 22
	usartTXFTIE  = 1 << 23
	usartRXFTCFG = 7 << 25
	usartRXFTIE  = 1 << 28
	usartTXFTCFG = 7 << 29

	usartRTO = 0xFFFFFF // in RTOR
)

// The flags in ISR that SR lacks.
const (
	usartCTS   = 1 << 10
	usartRTOF  = 1 << 11
	usartCMF   = 1 << 17
	usartWUF   = 1 << 20
	usartTEACK = 1 << 21
	usartREACK = 1 << 22
	usartTXFE  = 1 << 23
	usartRXFF  = 1 << 24
	usartRXFT  = 1 << 26
	usartTXFT  = 1 << 27
)

const usartFIFODepth = 8

func (u *usart) registersV3() []device.Register {
	const sendBreak, mute, flushReceiver, lowPowerBRR = 1 << 1, 1 << 2, 1 << 3, 0xFFFFF
	return []device.Register{
		{Name: "CR1", Value: &u.cr1, OnWrite: u.controlWrittenV3},
		{Name: "CR2", Value: &u.cr2, Fields: append(lackingInCR2(), lacks(usartABREN, "detection of the baud rate"))},
		{Name: "CR3", Value: &u.cr3, Fields: lackingInCR3()},
		{Name: "BRR", Value: &u.brr, Fields: rules{device.Plain("BRR", device.Bits(u.lowPower, lowPowerBRR))}},
		{Name: "GTPR", Offset: 0x10, Value: &u.gtpr},
		{Name: "RTOR", Offset: 0x14, Value: &u.rtor},
		{Name: "RQR", OnWrite: func(_, written uint32) {
			u.checkCommands(written&sendBreak != 0, written&mute != 0)
			if written&flushReceiver != 0 {
				u.queued = 0
				u.take()
			}
		}},
		{Name: "ISR", Reset: usartTXE | usartTC, Value: &u.sr, Peek: u.status, OnRead: func() uint32 {
			u.sawStatus = true
			return u.status()
		}},
		{Name: "ICR", OnWrite: func(_, written uint32) {
			u.sr &^= written & (usartORE | usartIDLE | usartTC | usartRTOF | usartCMF | usartWUF)
		}},
		{Name: "RDR", Value: &u.dr, OnRead: u.take, Peek: func() uint32 { return u.dr }, Steady: func() bool { return u.sr&usartRXNE == 0 }},
		{Name: "TDR", OnWrite: u.dataWritten},
		{Name: "PRESC", Value: &u.presc},
	}
}

func (u *usart) controlWrittenV3(old, written uint32) {
	switch {
	case u.cr1&^old&usartEnable != 0:
		u.checkKernelClock("it sends and receives nothing")
	case old&^u.cr1&usartEnable != 0: // what is under way is discarded
		u.sr, u.queued, u.sending, u.receiving = usartTXE|usartTC, 0, outbox{}, false
		u.tx.Reset()
		u.sent.Cancel()
		u.timedOut.Cancel()
	}
	u.controlWritten(old, written)
}

// status returns ISR.
func (u *usart) status() uint32 {
	clocked := u.Clock.Hz() != 0
	return u.sr | u.fifoFlags() | usartCTS | device.Bits(clocked && u.on(usartTE), usartTEACK) | device.Bits(clocked && u.on(usartRE), usartREACK)
}

func (u *usart) usesFIFOs() bool { return u.cr1&usartFIFOEN != 0 }

func (u *usart) fifoFlags() uint32 {
	if !u.usesFIFOs() {
		return 0
	}
	threshold := func(field uint32) int { return [8]int{1, 2, 4, 6, 7, 8, 8, 8}[device.Extract(u.cr3, field)] }
	received := u.queued + int(device.Extract(u.sr, usartRXNE))
	return device.Bits(u.tx.Waiting() == 0, usartTXFE) | device.Bits(usartFIFODepth-u.tx.Waiting() >= threshold(usartTXFTCFG), usartTXFT) |
		device.Bits(u.receiverIsFull(), usartRXFF) | device.Bits(received >= threshold(usartRXFTCFG), usartRXFT)
}

// laterInterrupts returns those of the flags that version 2 lacks whose interrupts are enabled.
func (u *usart) laterInterrupts() uint32 {
	return device.Bits(u.cr1&usartCMIE != 0, usartCMF) | device.Bits(u.cr1&usartRTOIE != 0, usartRTOF) | device.Bits(u.cr3&usartWUFIE != 0, usartWUF) |
		device.Bits(u.cr1&usartTXFEIE != 0, usartTXFE) | device.Bits(u.cr3&usartTXFTIE != 0, usartTXFT) |
		device.Bits(u.cr1&usartRXFFIE != 0, usartRXFF) | device.Bits(u.cr3&usartRXFTIE != 0, usartRXFT)
}
