package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

const (
	syscfgEXTICR1  = 0x08
	linesPerEXTICR = 4
)

// syscfg is the system configuration controller (RM0090, 9). Its main use is to choose the port of
// each line of the EXTI. On the STM32F3 it also moves requests for DMA, triggers and interrupts.
type syscfg struct {
	*slot
	registerFile
	changed   []func() // are called when one of those choices may have changed
	registers [0x210 / 4]uint32
}

func newSYSCFG(at *slot) *syscfg {
	s := &syscfg{slot: at}
	s.registerFile = registerFile{table: at.at.Registers(), words: s.registers[:]}
	device.Keep(s.Block, &s.registers)
	s.AfterWrite = s.announce

	const remapping, memoryMode, compensates, compensationReady = "remapping of memory", 3, 1 << 0, 1 << 8
	whole := func(name, feature string) device.Register {
		return device.Register{Name: name, Fields: rules{lacks(device.Word, feature)}}
	}
	first := device.Register{Name: "CFGR1", Reset: device.Bits(s.part.family != &f3, 0x7C000001)}
	if s.part.family == &f3 {
		first.Fields = rules{
			lacks(memoryMode, remapping), lacks(s.field("ENCODER_MODE").bits|s.field("TIM1_ITR3_RMP").bits, "remapping of timers' inputs"),
		}
	}
	cmpcr := s.register("CMPCR")
	s.declare(s.rows(
		first, whole("MEMRMP", remapping), whole("CFGR4", "remapping of the ADCs' triggers"),
		whole("SWPR", "write protection of RAM"), whole("RCR", "write protection of RAM"),
		device.Register{Name: "SCSR", Fields: rules{lacks(1<<0, "erasing of RAM"), readOnly(1<<1 | 1<<8)}},
		device.Register{Name: "CFGR2", Fields: rules{oneClears(1 << 8), oneSets(0xF)}},
		device.Register{Name: "CMPCR", OnWrite: func(_, written uint32) {
			cmpcr.set(device.Bits(written&compensates != 0, compensates|compensationReady))
		}},
	)...)
	return s
}

// Reset implements [emulator.Device].
func (s *syscfg) Reset(cause emulator.ResetCause) {
	s.Block.Reset(cause)
	s.announce()
}

// Read implements [emulator.Device].
func (s *syscfg) Read(offset uint32, size uint8) uint32 {
	if s.reportsNeighbour(offset, false) {
		return 0
	}
	return s.Block.Read(offset, size)
}

// Write implements [emulator.Device].
func (s *syscfg) Write(offset uint32, size uint8, value uint32) {
	if !s.reportsNeighbour(offset, true) {
		s.Block.Write(offset, size, value)
	}
}

// reportsNeighbour reports an access if it is to one of the analog peripherals that share the block, none of which is modelled.
func (s *syscfg) reportsNeighbour(offset uint32, write bool) bool {
	if slices.ContainsFunc(s.Registers(), func(r device.Register) bool { return r.Offset == wordOf(offset) }) {
		return false
	}
	nearest := s.at
	for i := range s.part.Peripherals {
		if at := &s.part.Peripherals[i]; nearest.Base < at.Base && at.Base <= s.Base+offset {
			nearest = at
		}
	}
	if nearest != s.at {
		s.m.ReportUnmodelled(nearest.Name, s.Base+offset, write)
	}
	return nearest != s.at
}

func (s *syscfg) announce() {
	for _, changed := range s.changed {
		changed()
	}
}

// padOfLine returns the pin that a line of the EXTI listens to.
func (s *syscfg) padOfLine(line int) padID {
	port := element(s.registers[syscfgEXTICR1/4+line/linesPerEXTICR], line%linesPerEXTICR, 4)
	return padID(port)*padsPerPort + padID(line)
}
