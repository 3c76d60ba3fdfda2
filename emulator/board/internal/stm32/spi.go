package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

const spiCR1, spiDR = 0x00, 0x0C

// The fields of CR1.
const (
	spiCPHA     = 1 << 0
	spiCPOL     = 1 << 1
	spiMSTR     = 1 << 2
	spiBR       = 7 << 3
	spiSPE      = 1 << 6
	spiLSBFIRST = 1 << 7
	spiSSI      = 1 << 8
	spiSSM      = 1 << 9
	spiRXONLY   = 1 << 10
	spiDFF      = 1 << 11
	spiBIDIOE   = 1 << 14
	spiBIDIMODE = 1 << 15
)

// The fields of CR2.
const (
	spiRXDMAEN = 1 << 0
	spiTXDMAEN = 1 << 1
	spiSSOE    = 1 << 2
	spiERRIE   = 1 << 5
	spiRXNEIE  = 1 << 6
	spiTXEIE   = 1 << 7

	// Only version 3 has these.
	spiNSSP  = 1 << 3
	spiDS    = 0xF << 8
	spiFRXTH = 1 << 12
	spiLDMA  = 3 << 13
)

// The flags in SR.
const (
	spiRXNE = 1 << 0
	spiTXE  = 1 << 1
	spiMODF = 1 << 5
	spiOVR  = 1 << 6
	spiBSY  = 1 << 7

	spiFRLVL = 3 << 9
	spiFTLVL = 3 << 11
)

const (
	spiI2SMOD = 1 << 11

	spiEightBits = 7 << 8 // in DS
	spiFIFOBytes = 4
)

// spi is an SPI master (RM0090, 28). It exchanges each frame with the devices on its bus at
// the moment when the frame's last bit has been shifted. Version 3, which all families
// but the STM32F4 have, adds FIFOs and frames of 4 to 16 bits (RM0440, 39).
type spi struct {
	*slot
	hasFIFOs             bool
	irq                  device.Interrupt
	rxDMA, txDMA         *request
	wires                *wiring.SPI
	sck, mosi, miso, nss *signal
	shifted              *clock.Event
	spiState
}

type spiState struct {
	cr1, cr2, sr, crcpr, i2scfgr, i2spr uint32
	origin                              uint32 // the last write to CR1
	shifter                             uint32
	tx, rx                              spiBuffer

	readAfterOverrun bool // DR was read with OVR set, so the next read of SR clears it
	sawFault         bool // SR was accessed with MODF set, so the next write to CR1 clears it
}

// An spiBuffer holds bytes, the oldest in its lowest bits. Without FIFOs it holds one frame, as two bytes.
type spiBuffer struct {
	bytes uint32
	count uint8
}

func (b *spiBuffer) push(value uint32, size uint8) {
	b.bytes = b.bytes&(1<<(8*b.count)-1) | value<<(8*b.count)
	b.count += size
}

// pop leaves the last bytes in place, since a read of an empty buffer gives them again.
func (b *spiBuffer) pop(size uint8) uint32 {
	value := b.bytes & (1<<(8*size) - 1)
	if b.count -= min(size, b.count); b.count > 0 {
		b.bytes >>= 8 * size
	}
	return value
}

// level returns that of FRLVL or FTLVL.
func (b *spiBuffer) level() uint32 { return uint32(min(b.count, 3)) }

func newSPI(at *slot) *spi {
	s := &spi{
		slot: at, hasFIFOs: at.part.family != &f4, irq: at.newInterrupt("GLOBAL"), rxDMA: at.newRequest("RX"), txDMA: at.newRequest("TX"), wires: at.m.Wiring().AddSPI(at.Name),
		sck: at.newSignal("SCK"), mosi: at.newSignal("MOSI"), miso: at.newSignal("MISO"), nss: at.newSignal("NSS"),
	}
	device.Keep(s.Block, &s.spiState)
	s.shifted = s.NewEvent("frame exchanged", clock.Anything, s.finishFrame)
	s.AfterWrite = s.update
	s.declare(s.registers()...)
	return s
}

func (s *spi) registers() []device.Register {
	const computesCRC, tiFrames, crcError = 1 << 13, 1 << 4, 1 << 4
	return []device.Register{
		{
			Name: "CR1", Value: &s.cr1, OnWrite: s.controlWritten, Fields: rules{lacks(computesCRC, "CRC")},
			Locked: func() uint32 { return device.Bits(s.sr&spiMODF != 0 && !s.sawFault, spiMSTR|spiSPE) },
		},
		{
			Name: "CR2", Reset: device.Bits(s.hasFIFOs, spiEightBits), Value: &s.cr2, OnWrite: s.checkFrameSize,
			Fields: rules{lacks(tiFrames, "TI mode"), lacks(spiLDMA, "packed DMA of an odd number of frames")},
		},
		{
			Name: "SR", Reset: spiTXE, Value: &s.sr, Fields: rules{zeroClears(crcError), readOnly(device.Word)},
			OnRead:  s.readStatus,
			OnWrite: func(_, _ uint32) { s.sawFault = s.sr&spiMODF != 0 },
			Steady:  func() bool { return !s.readAfterOverrun },
		},
		{
			// See [spi.Read] and [spi.Write].
			Name: "DR", Fields: rules{device.Plain("DR", 0xFFFF), reserved(device.Word)}, Peek: func() uint32 { return s.rx.bytes & 0xFFFF },
			Steady: func() bool { return !s.readAfterOverrun && s.rx.count == 0 && s.sr&spiOVR == 0 },
		},
		{Name: "CRCPR", Reset: 7, Value: &s.crcpr},
		{Name: "RXCRCR"},
		{Name: "TXCRCR"},
		{Name: "I2SCFGR", Offset: 0x1C, Value: &s.i2scfgr, Fields: rules{lacks(spiI2SMOD, "I2S mode")}},
		{Name: "I2SPR", Offset: 0x20, Reset: 2, Value: &s.i2spr},
	}
}

// Read implements [emulator.Device].
func (s *spi) Read(offset uint32, size uint8) uint32 {
	if offset != spiDR {
		return s.Block.Read(offset, size)
	}
	data := s.rx.pop(s.bytesMovedBy(size))
	s.readAfterOverrun = s.sr&spiOVR != 0
	s.update()
	return data
}

// Write implements [emulator.Device].
func (s *spi) Write(offset uint32, size uint8, value uint32) {
	if offset != spiDR {
		s.Block.Write(offset, size, value)
		return
	}
	moved := s.bytesMovedBy(size)
	if size < moved {
		value = value & 0xFF * 0x101 // the bus repeats a byte
	}
	full := s.tx.count+moved > s.capacity()
	if full && s.on() {
		s.report(finding.TransmitOverrun, 0, "was written to while its transmitter was full, so a frame was lost", "wait for TXE before each write")
	}
	if !s.hasFIFOs {
		s.tx.count = 0 // the new frame takes the place of the old
	}
	if !full || !s.hasFIFOs {
		s.tx.push(value&(1<<(8*moved)-1), moved)
	}
	s.update()
}

// bytesMovedBy returns how many an access to DR moves. With FIFOs and short frames, a halfword is two frames.
func (s *spi) bytesMovedBy(size uint8) uint8 {
	if s.hasFIFOs && size == 1 {
		return 1
	}
	return 2
}

func (s *spi) capacity() uint8 { return uint8(max(2, device.Bits(s.hasFIFOs, spiFIFOBytes))) }

// checkFrameSize makes a size that is not allowed 8 bits, as the chip does.
func (s *spi) checkFrameSize(_, _ uint32) {
	const leastBits = 4
	if s.frameBits() < leastBits {
		s.cr2 = s.cr2&^spiDS | spiEightBits
	}
}

// Reset implements [emulator.Device].
func (s *spi) Reset(cause emulator.ResetCause) {
	s.spiState = spiState{}
	s.Block.Reset(cause)
	s.shifted.Cancel()
	s.update()
}

func (s *spi) controlWritten(_, written uint32) {
	s.origin = s.PC()
	s.wires.SetMode(s.cr1&spiCPOL != 0, s.cr1&spiCPHA != 0)
	s.sr, s.sawFault = s.sr&^device.Bits(s.sawFault, spiMODF), false
	if written&(spiMSTR|spiSPE) == spiSPE {
		s.Lacks(spiCR1, "slave mode")
	}
}

func (s *spi) readStatus() uint32 {
	status := s.sr
	s.sawFault = s.sawFault || status&spiMODF != 0
	if s.readAfterOverrun {
		s.sr, s.readAfterOverrun = s.sr&^spiOVR, false
		s.update()
	}
	return status
}

func (s *spi) on() bool { return s.cr1&(spiMSTR|spiSPE) == spiMSTR|spiSPE && s.i2scfgr&spiI2SMOD == 0 }

// selected reports whether the NSS input is low, which in a master is a mode fault (RM0090, 28.3.10).
func (s *spi) selected() bool {
	if s.cr1&spiSSM != 0 {
		return s.cr1&spiSSI == 0
	}
	pin := s.nss.input()
	return s.cr2&spiSSOE == 0 && s.nss.level == wiring.Floating && pin != nil && pin.Level() == wiring.Low
}

// onlyReceives reports whether the SPI is in one of the modes in which its clock runs all the time.
func (s *spi) onlyReceives() bool {
	if s.cr1&spiBIDIMODE != 0 {
		return s.cr1&spiBIDIOE == 0
	}
	return s.cr1&spiRXONLY != 0
}

func (s *spi) frameBits() uint32 {
	if s.hasFIFOs {
		return device.Extract(s.cr2, spiDS) + 1
	}
	return 8 << device.Extract(s.cr1, spiDFF)
}

// bytesOfFrame returns the room that a frame takes in a buffer.
func (s *spi) bytesOfFrame() uint8 { return s.bytesMovedBy(uint8((s.frameBits() + 7) / 8)) }

// bufferFlags returns those of SR that follow the buffers.
func (s *spi) bufferFlags() uint32 {
	flags := device.Bits(s.tx.count+2 <= s.capacity(), spiTXE) | device.Bits(s.rx.count >= 2-uint8(device.Extract(s.cr2, spiFRXTH)), spiRXNE)
	if s.hasFIFOs {
		flags |= s.rx.level()<<9 | s.tx.level()<<11
	}
	return flags
}

func (s *spi) update() {
	if s.on() && s.selected() {
		s.cr1, s.sr = s.cr1&^(spiMSTR|spiSPE), s.sr|spiMODF
	}
	if s.on() && !s.shifted.Scheduled() && (s.tx.count >= s.bytesOfFrame() || s.onlyReceives()) {
		s.shifter = s.tx.pop(s.bytesOfFrame()) | device.Bits(s.onlyReceives(), device.Word)
		s.shifted.After(uint64(s.frameBits()) * 2 << device.Extract(s.cr1, spiBR))
	}
	busy := s.shifted.Scheduled() && s.on() && s.cr1&(spiBIDIMODE|spiBIDIOE) != spiBIDIMODE // RM0090, 28.3.7
	s.sr = s.sr&^(spiBSY|spiTXE|spiRXNE|spiFRLVL|spiFTLVL) | device.Bits(busy, spiBSY) | s.bufferFlags()
	enabled := device.Bits(s.cr2&spiRXNEIE != 0, spiRXNE) | device.Bits(s.cr2&spiTXEIE != 0, spiTXE) |
		device.Bits(s.cr2&spiERRIE != 0, spiOVR|spiMODF)
	s.irq.Set(s.sr&enabled != 0)
	s.txDMA.set(s.cr2&spiTXDMAEN != 0 && s.sr&spiTXE != 0)
	s.rxDMA.set(s.cr2&spiRXDMAEN != 0 && s.sr&spiRXNE != 0)
	if s.cr2&spiSSOE != 0 && s.cr1&spiMSTR != 0 {
		s.nss.drive(wiring.LevelOf(!s.shifted.Scheduled() && (!s.on() || s.pulsesNSS())))
	} else {
		s.nss.drive(wiring.Floating)
	}
}

// pulsesNSS reports whether NSS goes high between two frames.
func (s *spi) pulsesNSS() bool {
	return s.cr2&(spiNSSP|spiSSOE) == spiNSSP|spiSSOE && s.cr1&spiCPHA == 0
}

func (s *spi) finishFrame() {
	length := int(s.frameBits()+7) / 8
	if s.frameBits()%8 != 0 && s.wires.HasSelected() {
		s.Lacks(spiDR, "frames of part of a byte, for a device")
	}
	var in uint32
	for i := range length {
		shift := 8 * i
		if s.cr1&spiLSBFIRST == 0 {
			shift = 8 * (length - 1 - i)
		}
		in |= uint32(s.exchange(byte(s.shifter>>shift))) << shift
	}
	switch {
	case s.cr1&(spiBIDIMODE|spiBIDIOE) == spiBIDIMODE|spiBIDIOE:
	case s.rx.count+s.bytesOfFrame() > s.capacity():
		s.sr |= spiOVR
	default:
		s.rx.push(in&(1<<s.frameBits()-1), s.bytesOfFrame())
	}
	if s.pulsesNSS() {
		s.nss.drive(wiring.High)
	}
	s.update()
}

// exchange passes a byte through the pins that the SPI has. Drivers leave out a pin that
// they do not need, so a missing one is reported only if a device or the firmware loses by it.
func (s *spi) exchange(out byte) byte {
	input := s.miso
	if s.cr1&spiBIDIMODE != 0 {
		input = s.mosi
	}
	if in, answered := s.reachDevices(out); answered && input.connected() {
		return in
	} else if answered && meaningful(in) {
		s.reportUnconnected(s.origin, input, "a device's answer does not reach it")
	}
	pin := input.input()
	if input == s.miso && pin.JoinedTo(s.mosi.input()) {
		return out
	}
	return byte(device.Bits(pin != nil && pin.Level() == wiring.High, 0xFF))
}

func (s *spi) reachDevices(out byte) (in byte, answered bool) {
	// A chain of LEDs takes MOSI alone, but a device with a chip select needs the clock.
	if !s.sck.connected() && (!s.mosi.connected() || s.wires.HasChipSelectLow()) {
		s.reportUnconnected(s.origin, s.sck, "no device hears it")
		return 0, false
	}
	if !s.mosi.connected() {
		if meaningful(out) && s.wires.HasSelected() {
			s.reportUnconnected(s.origin, s.mosi, "what it sends does not reach the device")
		}
		out = 0
	}
	return s.wires.Exchange(out, s.cr1&spiLSBFIRST != 0)
}

// meaningful is false for the bytes that a side sends when it has nothing to say.
func meaningful(b byte) bool { return b != 0 && b != 0xFF }
