package stm32

import "github.com/embsim/embsim/emulator"

// takeBuffers tells the machine of the memory that a stream has just been enabled for.
func (s *stream) takeBuffers() {
	m := s.dma.m
	s.enabledAt = s.dma.PC()
	s.take(s.target())
	if s.cr&streamDBM != 0 {
		s.take(s.target() ^ 1)
	}
	if s.cr&streamCopy != 0 {
		s.source = emulator.DMABuffer{Master: s.name, Addr: s.par, Size: s.span(streamPINC, s.deviceSize())}
		m.DMAStarted(&s.source)
	}
}

// take does so for the buffer at M0AR or M1AR.
func (s *stream) take(n uint32) {
	s.buffers[n] = emulator.DMABuffer{Master: s.name, Addr: s.mar[n], Size: s.span(streamMINC, s.memorySize()), Written: s.cr&streamToDevice == 0}
	s.dma.m.DMAStarted(&s.buffers[n])
}

// span returns how many bytes a port covers, given the bit of CR that advances its address.
func (s *stream) span(increment uint32, itemSize uint8) uint32 {
	if s.cr&increment == 0 {
		return uint32(itemSize)
	}
	return s.items * uint32(s.deviceSize())
}

func (s *stream) announceMove() {
	if s.cr&streamCopy != 0 {
		s.dma.m.DMAMoving(&s.source)
	}
	s.dma.m.DMAMoving(&s.buffers[s.target()])
}
