package stm32f4

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board/internal/apb"
)

// The power controller's registers and their fields (RM0090, 5.4 and 5.5).
const (
	pwrCR  = 0x00
	pwrCSR = 0x04

	pwrStandby       = 1 << 1
	pwrBackupAccess  = 1 << 8
	pwrScaleShift    = 14
	pwrOverDrive     = 3 << 16 // in CR the two steps, and in CSR that they are done
	pwrUnderDrive    = 3 << 18
	pwrBackupReady   = 1 << 3
	pwrWakeUpPin     = 1 << 8
	pwrBackupEnable  = 1 << 9
	pwrScalingIsDone = 1 << 14
)

// pwr has a steady supply, and regulators that are ready at once.
type pwr struct {
	*slot
	steadyRegisters
	cr, csr uint32
}

func (c *chip) addPWR() {
	p := &pwr{slot: c.onAPB("PWR", 0x40007000)}
	c.pwr = p
	c.m.OnSleep(p.sleeping)
	p.fill(p)
}

func (p *pwr) Reset(emulator.ResetCause) {
	scale := uint32(1)
	switch {
	case p.chip.is(small):
		scale = 2
	case p.chip.is(f429):
		scale = 3
	}
	p.cr, p.csr = scale<<pwrScaleShift, 0
}

func (p *pwr) Read(offset uint32) (uint32, bool) {
	if offset == pwrCSR {
		return p.csr | p.cr&pwrOverDrive | pwrScalingIsDone | apb.Bits(p.csr&pwrBackupEnable != 0, pwrBackupReady), true
	}
	return apb.Bits(offset == pwrCR, p.cr), offset == pwrCR
}

func (p *pwr) Write(offset, value uint32) bool {
	switch offset {
	case pwrCR:
		p.cr = value & (0xEFF3 | apb.Bits(p.chip.is(f429), pwrOverDrive|pwrUnderDrive))
	case pwrCSR:
		p.csr = value & (pwrWakeUpPin | pwrBackupEnable)
	default:
		return false
	}
	return true
}

func (p *pwr) backupWritable() bool { return p.cr&pwrBackupAccess != 0 }

// sleeping reports a deep sleep, which goes on as an ordinary one.
func (p *pwr) sleeping() {
	switch {
	case !p.chip.m.SleepsDeeply():
	case p.cr&pwrStandby != 0:
		p.lacks(pwrCR, "Standby mode")
	default:
		p.lacks(pwrCR, "Stop mode")
	}
}
