package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

const (
	dmaStreams  = 8
	dmaChannels = 16 // of which all lines but the STM32F413 have eight
)

// The fields of a stream's CR.
const (
	streamEN         = 1 << 0
	streamInterrupts = 0xF << 1 // DMEIE, TEIE, HTIE and TCIE
	streamToDevice   = 1 << 6   // a value of DIR
	streamCopy       = 2 << 6   // a value of DIR: from memory to memory
	streamCIRC       = 1 << 8
	streamPINC       = 1 << 9
	streamMINC       = 1 << 10
	streamPSIZE      = 3 << 11
	streamMSIZE      = 3 << 13
	streamPINCOS     = 1 << 15
	streamDBM        = 1 << 18
	streamCT         = 1 << 19
	streamMBURST     = 3 << 23
	streamCHSEL      = 0xF << 25
)

// The fields of its FCR.
const (
	streamFTH  = 3 << 0
	streamFIFO = 1 << 2 // DMDIS
	streamFEIE = 1 << 7
)

// Its flags. FEIF is enabled in FCR, and each of the others lies one bit above its enable in CR.
const (
	streamFEIF  = 1 << 0
	streamDMEIF = 1 << 2
	streamTEIF  = 1 << 3
	streamHTIF  = 1 << 4
	streamTCIF  = 1 << 5
)

// dma is a DMA controller of the STM32F4 (RM0090, 10). Its streams do the work (dma_stream.go).
type dma struct {
	*slot
	apb1Only bool // its peripheral port leads to APB1, and not to the bus matrix
	streams  [dmaStreams]stream
}

func newDMA(at *slot) *dma {
	d := &dma{slot: at, apb1Only: at.Name == "DMA1"}
	const half = dmaStreams / 2
	rows := []device.Register{
		d.statusRegister("LISR", 0x00, 0),
		d.statusRegister("HISR", 0x04, half),
		d.clearRegister("LIFCR", 0x08, 0),
		d.clearRegister("HIFCR", 0x0C, half),
	}
	for n := range d.streams {
		s := &d.streams[n]
		s.dma, s.irq = d, d.newInterrupt(numbered("CH", n))
		s.busMaster = busMaster{m: d.m, name: numbered(d.Name+" stream ", n), outOfReach: d.part.outOfDMAReach(), origin: &s.enabledAt}
		s.move = d.NewEvent(numbered("transfer of stream ", n), clock.Anything, s.transfer)
		device.Keep(d.Block, &s.streamState)
		rows = append(rows, s.registers(numbered("S", n), 0x10+0x18*uint32(n))...)
	}
	d.declare(rows...)
	return d
}

// Reset implements [emulator.Device].
func (d *dma) Reset(cause emulator.ResetCause) {
	d.Block.Reset(cause)
	for n := range d.streams {
		s := &d.streams[n]
		s.streamProgress = streamProgress{}
		s.update()
	}
}

// flagShifts says where the flags of each of four streams lie in a status register, and in the one that clears it.
var flagShifts = [dmaStreams / 2]int{0, 6, 16, 22}

// statusRegister returns the register that has the flags of four streams from first on.
func (d *dma) statusRegister(name string, offset uint32, first int) device.Register {
	return device.Register{Name: name, Offset: offset, Peek: func() (flags uint32) {
		for i, shift := range flagShifts {
			flags |= d.streams[first+i].flags << shift
		}
		return flags
	}}
}

// clearRegister returns the register that clears them.
func (d *dma) clearRegister(name string, offset uint32, first int) device.Register {
	return device.Register{Name: name, Offset: offset, OnWrite: func(_, written uint32) {
		for i, shift := range flagShifts {
			s := &d.streams[first+i]
			s.flags &^= written >> shift
			s.update()
		}
	}}
}

// registers returns those of a stream (RM0090, 10.5.5 to 10.5.10). Most of their bits can be
// written only while the stream is off.
func (s *stream) registers(name string, base uint32) []device.Register {
	lockedBut := func(free uint32) func() uint32 {
		return func() uint32 { return lockedIf(s.enabled()) &^ free }
	}
	memoryAddress := func(n uint32) device.Register {
		return device.Register{
			Name: name + numbered("M", int(n)) + "AR", Offset: base + 0x0C + 4*n, Value: &s.mar[n],
			Locked:  func() uint32 { return lockedIf(s.enabled() && (s.cr&streamDBM == 0 || n == s.target())) },
			OnWrite: func(_, _ uint32) { s.addressWritten(n) },
		}
	}
	return []device.Register{
		{
			Name: name + "CR", Offset: base + 0x00, Value: &s.cr, Locked: lockedBut(streamEN | streamInterrupts), OnWrite: s.controlWritten,
			Fields: rules{lacks(1<<5, "flow control by a peripheral"), reserved(device.Bits(!s.dma.part.is("f413"), 8<<25))},
		},
		{Name: name + "NDTR", Offset: base + 0x04, Value: &s.ndtr, Locked: lockedBut(0), OnWrite: s.countWritten},
		{Name: name + "PAR", Offset: base + 0x08, Value: &s.par, Locked: lockedBut(0)},
		memoryAddress(0),
		memoryAddress(1),
		{
			Name: name + "FCR", Offset: base + 0x14, Reset: 0x21, Value: &s.fcr, Locked: lockedBut(streamFEIE), OnWrite: func(_, _ uint32) { s.update() },
			Fields: rules{readOnly(7 << 3)},
		},
	}
}
