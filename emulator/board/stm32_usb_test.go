package board_test

import (
	"testing"

	"github.com/embsim/embsim/emulator/wiring"
)

// The packet memory begins with the table of buffers. The toggles and the statuses of an endpoint are flipped by writing 1.
func TestPacketMemoryUSBTransfers(t *testing.T) {
	const (
		memory                                = 0x40006000
		ctrRX, setup, ctrTX, control, keepCTR = 1 << 15, 1 << 11, 1 << 7, 1 << 9, 1<<15 | 1<<7
		statRX, statTX, nakRX, nakTX          = 3 << 12, 3 << 4, 2 << 12, 2 << 4
	)
	b := newNamedBench(t, "stm32g431")
	half := func(offset uint32) uint32 {
		value, _ := b.ReadRegister(memory+offset, 2)
		return value & 0xFFFF
	}
	b.put("RCC.CRRCR", 1)
	b.wait(1000)
	host := newUSBProbe(b.bench, 0)
	host.bus.SetState(wiring.USBIdle)
	b.put("USB.CNTR", 1, 1<<15)
	b.same("the pull-up at first", host.bus.PulledUp(), false)
	b.put("USB.BCDR", 1<<15)
	host.bus.SetState(wiring.USBReset)
	host.bus.SetState(wiring.USBActive)
	b.has("USB.ISTR", 1<<10, 1<<10)
	for offset, value := range map[uint32]uint32{0: 0x40, 2: 2, 4: 0x80, 6: 1<<15 | 1<<10, 0x40: 'h' | 'i'<<8} {
		b.WriteRegister(memory+offset, 2, value)
	}
	b.put("USB.EP0R", control|statRX|nakTX)
	b.put("USB.DADDR", 1<<7)

	host.setup(0x80, 6, 0, 1, 0, 0, 2, 0)
	b.has("USB.EP0R", ctrRX|setup|statRX, ctrRX|setup|nakRX)
	b.same("the request and its length", []uint32{half(0x80), half(6) & 0x3FF}, []uint32{0x0680, 8})
	b.same("its interrupt", b.pending(20), true)
	host.in("before the data is ready", 0, "NAK")

	b.put("USB.EP0R", control|ctrTX|1<<4)
	host.in("the data", 0, "DATA1 hi")
	b.has("USB.EP0R", keepCTR|statTX, ctrTX|nakTX)
	host.out("the status, too soon", 0, "DATA1 ", wiring.USBNak)
	b.put("USB.EP0R", control|1<<12)
	host.out("the status", 0, "DATA1 ", wiring.USBAck)
	b.noticed()
}
