package stm32

import (
	"encoding/binary"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

const backupSize = 4 << 10

// minBatteryVolts is the least VBAT that keeps the backup domain going (RM0090, figure 9).
const minBatteryVolts = 1.65

// A backupDomain joins the parts that run on VBAT when there is no other supply: the RTC with
// its backup registers, the backup SRAM, RCC_BDCR, and BRE in PWR_CSR (RM0090, 5.1.2).
type backupDomain struct {
	m *emulator.Machine

	// battery is the pin VBAT. Unless something drives it, it is tied to the supply, as on a Nucleo or Discovery board.
	battery *wiring.Pin

	rcc  *rcc
	pwr  *pwr
	rtc  *rtc
	sram *backupSRAM // nil if the line has none
}

func (d *backupDomain) volts() float64 {
	if d.battery.Level() == wiring.Floating {
		return wiring.Supply
	}
	return d.battery.Voltage()
}

// outlasts reports whether the domain keeps its contents through a reset. It needs a battery
// for a power cut, and has nothing to keep when a run starts.
func (d *backupDomain) outlasts(cause emulator.ResetCause) bool {
	return cause != emulator.PowerOn || d.m.Cycles() > 0 && d.battery.Voltage() >= minBatteryVolts
}

func (d *backupDomain) writable() bool    { return d.pwr.dbp.isSet() }
func (d *backupDomain) hasRTCClock() bool { return d.rcc.hasRTCClock() }

// reset is what BDRST does. It leaves the backup SRAM as it is.
func (d *backupDomain) reset() {
	d.rtc.resetAll()
	d.pwr.bre.turn(false)
}

// backupProtection is the rule for every register of the backup domain.
func backupProtection(writable func() bool) writeRule {
	return writeRule{
		bits: device.Word, allowed: writable, finding: finding.WriteProtected,
		when: "while the backup domain is write-protected", advice: "turn on the clock of PWR, and set DBP in its first control register",
	}
}

// backupSRAM is the memory of the backup domain.
// It is a device and not plain memory, because it needs its clock and can be write-protected.
type backupSRAM struct {
	*slot
	protection writeRule
	words      [backupSize / 4]uint32
}

func newBackupSRAM(s *slot, writable func() bool) *backupSRAM {
	b := &backupSRAM{slot: s, protection: backupProtection(writable)}
	device.Keep(s.Block, &b.words)
	return b
}

// Read implements [emulator.Device].
func (b *backupSRAM) Read(offset uint32, size uint8) uint32 {
	return b.words[offset/4] >> (offset % 4 * 8)
}

// Write implements [emulator.Device].
func (b *backupSRAM) Write(offset uint32, size uint8, value uint32) {
	if !b.protection.allowed() {
		b.reportBroken(b.protection, "is written")
		return
	}
	lanes, shift := uint32(1)<<(8*size)-1, offset%4*8
	b.words[offset/4] = b.words[offset/4]&^(lanes<<shift) | value<<shift
}

// lose replaces the contents with noise, as a time without power does.
func (b *backupSRAM) lose() {
	var noise [backupSize]byte
	b.m.FillWithNoise(noise[:], b.Base)
	for i := range b.words {
		b.words[i] = binary.LittleEndian.Uint32(noise[4*i:])
	}
}
