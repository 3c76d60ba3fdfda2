package stm32

import "github.com/embsim/embsim/emulator/device"

// This file is the registers of the STM32F4's USART (RM0090, 30.6).

const (
	usartSR  = 0x00
	usartDR  = 0x04
	usartCR1 = 0x0C
)

// The fields of CR1 that later versions have elsewhere.
const (
	usartSBK = 1 << 0
	usartRWU = 1 << 1
	usartUE  = 1 << 13
)

func (u *usart) registersV2() []device.Register {
	const lineBreak, clearToSend = 1 << 8, 1 << 9
	return []device.Register{
		{
			Name: "SR", Reset: usartTXE | usartTC, Value: &u.sr, OnRead: u.readStatus, OnWrite: u.statusWritten,
			Fields: rules{zeroClears(usartRXNE | usartTC | lineBreak | clearToSend), readOnly(device.Word)},
		},
		{
			// A read gives the received byte, and a write goes to the transmitter.
			Name: "DR", Value: &u.dr, Fields: rules{writeOnly(device.Word)},
			OnRead: u.take, OnWrite: u.dataWritten, Steady: func() bool { return u.sr&usartRXNE == 0 && u.seen == 0 },
		},
		{Name: "BRR", Value: &u.brr},
		{Name: "CR1", Value: &u.cr1, Fields: rules{writeOnly(usartSBK | usartRWU)}, OnWrite: func(old, written uint32) {
			u.checkCommands(written&usartSBK != 0, written&usartRWU != 0)
			u.controlWritten(old, written)
		}},
		{Name: "CR2", Value: &u.cr2, Fields: lackingInCR2()},
		{Name: "CR3", Value: &u.cr3, Fields: lackingInCR3()},
		{Name: "GTPR", Value: &u.gtpr},
	}
}

// readStatus is the first step of the sequences that clear IDLE, ORE and TC.
func (u *usart) readStatus() uint32 {
	u.seen, u.sawStatus = u.sr&(usartIDLE|usartORE), true
	return u.sr
}

func (u *usart) statusWritten(old, _ uint32) {
	if old&^u.sr&usartRXNE != 0 {
		u.rx.Read() // firmware may clear the flag and then fetch the byte
	}
}
