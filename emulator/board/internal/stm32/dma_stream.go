package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/internal/stm32data"
)

// The cycles of HCLK that an item takes, which are assumed. Streams do not delay
// one another or the core.
const (
	requestCycles = 6
	copyCycles    = 4
)

// A stream moves one item for each request. Its FIFO packs and unpacks items, but
// holds none back for a threshold or a burst.
type stream struct {
	busMaster
	dma    *dma
	irq    device.Interrupt
	move   *clock.Event
	inputs [dmaChannels][]*request
	streamState
}

type streamState struct {
	cr, ndtr, par, fcr uint32
	mar                [2]uint32
	streamProgress

	// buffers describe the memory at M0AR and M1AR, and source what a copy reads. The
	// machine's listeners know each by its address.
	buffers [2]emulator.DMABuffer
	source  emulator.DMABuffer
}

// streamProgress is what a stream holds beside its registers.
type streamProgress struct {
	flags          uint32
	items          uint32 // what was written to NDTR
	device, memory uint32 // how far each address has advanced
	fifo           uint64
	held           uint8  // bytes in the FIFO
	enabledAt      uint32 // the instruction that enabled the stream
}

// connect implements [requestSink].
func (s *stream) connect(r *request, route stm32data.Route) {
	s.inputs[route.Request] = append(s.inputs[route.Request], r)
	r.attach(s)
}

func (s *stream) progress() (left, total uint32) { return s.ndtr, s.items }

func (s *stream) enabled() bool { return s.cr&streamEN != 0 }

// channel returns the requests on the channel that CHSEL chooses.
func (s *stream) channel() []*request { return s.inputs[device.Extract(s.cr, streamCHSEL)] }

func (s *stream) listensTo(r *request) bool {
	return s.enabled() && s.cr&streamCopy == 0 && slices.Contains(s.channel(), r)
}

func (s *stream) controlWritten(old, _ uint32) {
	switch was := old&streamEN != 0; {
	case s.enabled() && !was:
		s.start()
	case was && !s.enabled():
		s.stop(streamTCIF) // as the manual says, even if items are left
	}
	s.update()
}

func (s *stream) countWritten(_, _ uint32) {
	if !s.enabled() {
		s.items = s.ndtr
	}
}

// addressWritten takes a write to M0AR or M1AR. While a stream with two buffers runs, firmware
// may replace the one that is not in use. A write to the other is an error (RM0090, 10.3.9).
func (s *stream) addressWritten(n uint32) {
	switch {
	case !s.enabled() || s.cr&streamDBM == 0:
	case n == s.target():
		s.stop(streamTEIF)
		s.update()
	default:
		s.take(n)
	}
}

// start begins a transfer. As the hardware does, it first forces the settings that others imply.
func (s *stream) start() {
	if s.cr&streamDBM != 0 {
		s.cr |= streamCIRC
	}
	if s.cr&streamCopy != 0 {
		s.cr, s.fcr = s.cr&^(streamCIRC|streamDBM), s.fcr|streamFIFO
	}
	if s.fcr&streamFIFO == 0 {
		s.cr = s.cr&^(streamMSIZE|streamPINCOS) | (s.cr&streamPSIZE)<<2 // MSIZE becomes PSIZE
	}
	if s.ndtr == 0 {
		s.ndtr = s.items
	}
	s.device, s.memory, s.fifo, s.held = 0, 0, 0, 0
	if !s.burstsFit() {
		s.stop(streamFEIF)
		return
	}
	s.takeBuffers()
	s.notify()
}

// burstsFit reports whether the FIFO's threshold is a whole number of bursts to or
// from memory (RM0090, 10.3.12).
func (s *stream) burstsFit() bool {
	beats := [...]uint32{1, 4, 8, 16}[device.Extract(s.cr, streamMBURST)]
	threshold := 4 * (device.Extract(s.fcr, streamFTH) + 1)
	return s.fcr&streamFIFO == 0 || threshold%(beats*uint32(s.memorySize())) == 0
}

func (s *stream) stop(flag uint32) {
	if s.cr&streamToDevice == 0 && s.held > 0 {
		s.store(s.memorySize())
	}
	s.cr, s.flags = s.cr&^streamEN, s.flags|flag
	s.notify()
}

func (s *stream) notify() {
	for _, r := range s.channel() {
		r.notify(false)
	}
}

func (s *stream) update() {
	s.irq.Set(s.flags>>1&s.cr&streamInterrupts != 0 || s.flags&streamFEIF != 0 && s.fcr&streamFEIE != 0)
	switch {
	case !s.enabled() || s.ndtr == 0 || s.cr&streamCopy == 0 && s.caller() == nil:
		s.move.Cancel()
	case s.move.Scheduled():
	case s.cr&streamCopy != 0:
		s.move.After(copyCycles)
	default:
		s.move.After(requestCycles)
	}
}

// caller returns a request that waits to be served, or nil.
func (s *stream) caller() *request {
	if s.cr&streamCopy != 0 {
		return nil
	}
	return firstRaised(s.channel())
}

// transfer moves one item.
func (s *stream) transfer() {
	r := s.caller()
	if r != nil {
		r.serving = true
	}
	s.announceMove()
	s.ndtr--
	switch ok := s.moveItem(); {
	case !ok:
		s.held = 0
		s.stop(streamTEIF)
	case s.ndtr == 0 && s.cr&streamCIRC != 0:
		s.ndtr = s.items
		s.device = 0
		s.memory = 0
		s.flags |= streamTCIF
		s.cr ^= device.Bits(s.cr&streamDBM != 0, streamCT)
	case s.ndtr == 0:
		s.stop(streamTCIF)
	case s.ndtr == s.items/2:
		s.flags |= streamHTIF
	}
	if r != nil {
		r.serving = false
		r.notify(true)
	}
	s.move.Cancel() // the request may have risen again meanwhile, or not have fallen
	s.update()
}

func (s *stream) deviceSize() uint8 { return 1 << min(device.Extract(s.cr, streamPSIZE), 2) }
func (s *stream) memorySize() uint8 { return 1 << min(device.Extract(s.cr, streamMSIZE), 2) }

// target returns which of the two buffers is in use.
func (s *stream) target() uint32 {
	return device.Bits(s.cr&streamDBM != 0, device.Extract(s.cr, streamCT))
}

// moveItem reports whether the buses answered. A copy reads through the peripheral port.
func (s *stream) moveItem() bool {
	size := s.deviceSize()
	addr := (s.par + s.device) &^ uint32(size-1)
	s.device += device.Bits(s.cr&streamPINC != 0, max(uint32(size), device.Bits(s.cr&streamPINCOS != 0, 4)))
	if !s.reaches(addr) {
		return false
	}
	if s.dma.apb1Only && addr-apb1Base >= apb2Base-apb1Base {
		return s.unreachable(addr, "DMA1's peripheral port leads only to APB1; use DMA2 for other peripherals and for copies")
	}
	if s.cr&streamToDevice != 0 {
		for s.held < size {
			from := s.nextInMemory()
			if !s.reaches(from) || !s.load(from, s.memorySize()) {
				return false
			}
		}
		return s.put(addr, size)
	}
	ok := s.load(addr, size)
	for ok && s.held >= s.memorySize() {
		ok = s.store(s.memorySize())
	}
	return ok
}

func (s *stream) nextInMemory() uint32 {
	size := uint32(s.memorySize())
	addr := (s.mar[s.target()] + s.memory) &^ (size - 1)
	s.memory += device.Bits(s.cr&streamMINC != 0, size)
	return addr
}

func (s *stream) load(addr uint32, size uint8) bool {
	value, ok := s.dma.m.BusRead(addr, size)
	s.fifo, s.held = s.fifo|uint64(value)<<(8*s.held), s.held+size
	return ok || s.unreachable(addr, nothingThere)
}

func (s *stream) put(addr uint32, size uint8) bool {
	return s.dma.m.BusWrite(addr, size, s.pop(size)) || s.unreachable(addr, nothingThere)
}

func (s *stream) store(size uint8) bool {
	addr := s.nextInMemory()
	return s.reaches(addr) && s.put(addr, size)
}

func (s *stream) pop(size uint8) uint32 {
	value := uint32(s.fifo & (1<<(8*size) - 1))
	s.fifo, s.held = s.fifo>>(8*size), s.held-min(s.held, size)
	return value
}

// unsent implements [requestServer].
func (s *stream) unsent() []byte {
	if s.cr&(streamToDevice|streamMINC|streamCIRC) != streamToDevice|streamMINC {
		return nil
	}
	return s.lowBytes(s.mar[0]+s.memory-uint32(s.held), s.deviceSize(), s.ndtr)
}
