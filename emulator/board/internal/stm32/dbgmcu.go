package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
)

// The register CR, and its fields.
const (
	dbgCR = 0x04

	dbgSleep = 1 << 0
	dbgStop  = 1 << 1
)

// dbgmcu is the debug support (RM0090, 38.6 and 38.16). Of its settings only DBG_SLEEP and
// DBG_STOP have an effect. The others concern the trace pins, and a core that is halted, which here stops time itself.
type dbgmcu struct {
	*slot
	registers [0x58 / 4]uint32
}

func newDBGMCU(s *slot) *dbgmcu {
	d := &dbgmcu{slot: s}
	device.Keep(s.Block, &d.registers)
	file := registerFile{table: s.at.Registers(), words: d.registers[:]}
	s.declare(file.rows(device.Register{Name: "IDCODE", Reset: s.part.idcode})...)
	return d
}

// Reset implements [emulator.Device]. The settings are a debugger's, so only a loss of power clears them.
func (d *dbgmcu) Reset(cause emulator.ResetCause) {
	if cause == emulator.PowerOn {
		d.Block.Reset(cause)
	}
}

func (d *dbgmcu) keepsClocksInSleep() bool { return d.registers[dbgCR/4]&dbgSleep != 0 }

func (d *dbgmcu) keepsClocksInStop() bool { return d.registers[dbgCR/4]&dbgStop != 0 }
