package stm32f4

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
)

// The registers of the system configuration controller (RM0090, 9.2 and 9.3).
const (
	syscfgMEMRMP  = 0x00
	syscfgPMC     = 0x04
	syscfgEXTICR1 = 0x08
	syscfgEXTICR4 = 0x14
	syscfgCMPCR   = 0x20

	cmpcrEnable = 1 << 0
	cmpcrReady  = 1 << 8
)

type syscfg struct {
	*slot
	steadyRegisters
	pmc, cmpcr uint32
	exticr     [4]uint32
}

func (s *syscfg) Reset(emulator.ResetCause) {
	*s = syscfg{slot: s.slot}
	s.chip.exti.listen()
}

func (s *syscfg) setting(offset uint32) apb.Setting {
	switch {
	case offset == syscfgPMC:
		return apb.Holds(&s.pmc, 0x870000)
	case syscfgEXTICR1 <= offset && offset <= syscfgEXTICR4:
		return apb.Holds(&s.exticr[(offset-syscfgEXTICR1)/4], 0xFFFF)
	case offset == syscfgCMPCR:
		return apb.Holds(&s.cmpcr, cmpcrEnable|cmpcrReady)
	}
	return apb.Setting{}
}

func (s *syscfg) Read(offset uint32) (uint32, bool) {
	if offset == syscfgMEMRMP {
		return 0, true
	}
	return s.setting(offset).Read()
}

func (s *syscfg) Write(offset, value uint32) bool {
	switch offset {
	case syscfgMEMRMP:
		s.check(offset, value, feature{0xD07, "remapping of memory"})
		return true
	case syscfgCMPCR:
		value = apb.Bits(value&cmpcrEnable != 0, cmpcrEnable|cmpcrReady)
	}
	ok := s.setting(offset).Write(value)
	s.chip.exti.listen()
	return ok
}
