package stm32

import (
	"strings"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// The fields of BDCR.
const (
	bdcrLSEON  = 1 << 0
	bdcrLSEBYP = 1 << 2
	bdcrRTCSEL = 3 << 8
	bdcrRTCEN  = 1 << 15
	bdcrBDRST  = 1 << 16
	bdcrLSCOEN = 1 << 24
)

// The flags in CSR, which lie in the same places in every family.
const (
	csrBrownOutReset = 1 << 25 // on the STM32F4
	csrOptionsReset  = 1 << 25 // on the others
	csrPinReset      = 1 << 26
	csrPowerOnReset  = 1 << 27
	csrSoftwareReset = 1 << 28
	csrWatchdogReset = 1 << 29
	csrWindowReset   = 1 << 30
	csrLowPowerReset = 1 << 31
	csrResetFlags    = 0x7F << 25
)

// rccAccess tells from the name of a field whether it is a status or a command.
func rccAccess(field string) device.Access {
	for _, suffix := range [...]string{"RDY", "RDYF", "CSSF", "CSSD", "RSTF", "CAL", "CAL0", "SWS", "PREF", "PRE1F", "PRE2F", "MCOF", "RFCSS"} {
		if strings.HasSuffix(field, suffix) {
			return device.AccessReadOnly
		}
	}
	if strings.HasSuffix(field, "RDYC") || strings.HasSuffix(field, "CSSC") || field == "RMVF" {
		return device.AccessWriteOnly
	}
	return device.AccessPlain
}

// declareRegisters follows RM0090, 6.3, and RM0351, 6.4.
func (r *rcc) declareRegisters() {
	const spreadSpectrum = 1 << 31
	removeFlags, hseBypass := r.field("RMVF"), r.field("HSEBYP")
	rows := r.rows(
		device.Register{
			Name: "CR", Fields: rules{reserved(r.bitsOfAbsentPLLs())},
			Locked: func() uint32 {
				return r.oscillatorsInUse() | device.Bits(r.oscillators[hse].on.isSet(), hseBypass.bits)
			},
		},
		device.Register{Name: "CIR", OnWrite: r.clearFlags},
		device.Register{Name: "CICR", OnWrite: r.clearFlags},
		r.guard(device.Register{
			Name: "BDCR", Fields: rules{lacks(bdcrLSCOEN, "low-speed clock output")}, OnWrite: r.backupDomainWritten,
			Locked: func() uint32 {
				return device.Bits(r.bdcr.get()&bdcrLSEON != 0, bdcrLSEBYP) | device.Bits(r.bdcr.get()&bdcrRTCSEL != 0, bdcrRTCSEL)
			},
		}, backupProtection(r.backup.writable)),
		device.Register{Name: "CSR", OnWrite: func(_, written uint32) {
			r.csr.set(r.csr.get() &^ device.Bits(written&removeFlags.bits != 0, csrResetFlags))
		}},
		device.Register{Name: "SSCGR", Fields: rules{lacks(spreadSpectrum, "spread spectrum")}},
		device.Register{Name: "DCKCFGR", Locked: func() uint32 { return lockedIf(r.part.regulator == &f405Regulator) }},
	)
	for i := range rows {
		r.completeRow(&rows[i])
	}
	r.accessByName = rccAccess
	r.declare(rows...)
}

// completeRow gives a row its reset value, and the behaviour of its kind of register.
func (r *rcc) completeRow(row *device.Register) {
	row.Reset = r.part.rccResets[row.Name]
	switch name := row.Name; {
	case strings.HasPrefix(name, "C2"): // the second core's, which never runs
	case strings.Contains(name, "RSTR"):
		row.OnWrite = func(_, _ uint32) {
			r.resetWhere(func(g *gate) bool { return g.reset.word == row.Value && g.reset.isSet() })
		}
	case strings.Contains(name, "LPENR"), strings.Contains(name, "SMENR"):
		row.Reset = r.enabledInSleep(name)
		row.OnWrite = r.enablesChanged
	case strings.Contains(name, "ENR"):
		row.Reset |= r.enabledAfterReset(row.Value)
		row.OnWrite = r.enablesChanged
	case strings.Contains(name, "CFGR"):
		const usualQ = 4 << 24
		row.Reset |= device.Bits(name == "PLLI2SCFGR" && r.part.regulator != &f405Regulator && r.part.regulator != &f401Regulator, usualQ)
		row.Locked = r.lockOfPLLs(row.Value)
	}
}

// enabledInSleep returns the reset value of a register that gates clocks in Sleep mode. It has a bit set for each thing
// that the part has. The table of the STM32F4 has the bits of all its lines, so those are checked against the peripherals.
func (r *rcc) enabledInSleep(register string) (bits uint32) {
	described, _ := r.table.Register(register)
	for f := range described.Fields() {
		bits |= f.Bits
	}
	if r.part.family != &f4 || !strings.HasPrefix(register, "APB") && register != "AHB1LPENR" {
		return bits
	}
	const ethernet, ulpi, flashAndSRAM1, sram2, sram3 = 0xF << 25, 1 << 30, 3 << 15, 1 << 17, 1 << 19
	var present uint32
	for f := range described.Fields() {
		present |= device.Bits(r.part.has(strings.TrimSuffix(f.Name, "LPEN")), f.Bits)
	}
	for i := range r.part.Peripherals {
		if enable := r.part.Peripherals[i].Enable(); strings.HasPrefix(enable, strings.Replace(register, "LP", "", 1)+".") {
			present |= r.field(enable).bits
		}
	}
	if register == "AHB1LPENR" {
		present |= flashAndSRAM1 | device.Bits(r.part.has("ETH"), ethernet) | device.Bits(r.part.has("USB_OTG_HS"), ulpi|sram2) | device.Bits(r.part.has("DMA2D"), sram3)
	}
	return bits & present
}

// enabledAfterReset returns the bits of a register that are set after a reset on only some of a family's lines.
func (r *rcc) enabledAfterReset(register *uint32) (bits uint32) {
	if ccm := r.field("CCMDATARAMEN"); ccm.word == register && r.part.outOfDMAReach().Size != 0 {
		bits |= ccm.bits
	}
	if rtc := r.field(r.part.Peripheral("RTC").Enable()); rtc.word == register && r.part.family != &wl {
		bits |= rtc.bits
	}
	return bits
}

// clearFlags takes a write to CIR or CICR.
func (r *rcc) clearFlags(_, written uint32) {
	for n := range r.oscillators {
		if o := &r.oscillators[n]; written&o.clearFlag.bits != 0 {
			o.flag.turn(false)
		}
	}
}

// backupDomainWritten resets the backup domain, and holds the rest of BDCR at 0, while BDRST is set.
func (r *rcc) backupDomainWritten(_, written uint32) {
	switch chosen, bdcr := written&bdcrRTCSEL, r.bdcr.get(); {
	case bdcr&bdcrBDRST != 0:
		r.bdcr.set(bdcrBDRST)
		r.backup.reset()
	case chosen != 0 && chosen != bdcr&bdcrRTCSEL:
		r.report(finding.BadSetting, 0, "is given another clock for the RTC, and keeps the one that it has",
			"RTCSEL can be chosen only once; reset the backup domain with BDRST first")
	}
}
