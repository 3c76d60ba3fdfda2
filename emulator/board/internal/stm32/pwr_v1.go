package stm32

import (
	"time"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// The fields of CR.
const (
	pwrLPDS       = 1 << 0
	pwrPDDS       = 1 << 1
	pwrCWUF       = 1 << 2
	pwrCSBF       = 1 << 3
	pwrFPDS       = 1 << 9
	pwrOverDrive  = 3 << 16 // ODEN and ODSWEN; the same bits of CSR say that each of the two steps is done
	pwrUnderDrive = 3 << 18
)

// The fields of CSR.
const (
	pwrWUF    = 1 << 0
	pwrSBF    = 1 << 1
	pwrBRR    = 1 << 3 // on the STM32F3, this says that the reference is ready
	pwrEWUP   = 1 << 8
	pwrVOSRDY = 1 << 14
)

// pwrV1 is the power controller of the STM32F3 and F4, which has the registers CR and CSR.
type pwrV1 struct {
	*pwr
	cr, csr *uint32
}

func newPWRV1(p *pwr) *pwrV1 {
	v := &pwrV1{pwr: p, cr: &p.registers[0], csr: &p.registers[1]}
	protectsBRE := backupProtection(p.backup.writable)
	protectsBRE.bits = p.bre.bits
	absent := device.Bits(p.part.regulator.boosted == nil, pwrOverDrive|pwrUnderDrive)
	status := rules{reserved(absent)}
	for n := range p.wakeUpPins {
		status = append(status, device.Plain(numbered("EWUP", n+1), v.enableOfPin(n)))
	}
	p.declare(p.rows(
		device.Register{
			Name: "CR", Reset: p.part.regulator.resetScale << 14, Fields: rules{reserved(absent), writeOnly(pwrCWUF | pwrCSBF)},
			OnWrite: func(_, written uint32) {
				*v.csr &^= device.Bits(written&pwrCWUF != 0, pwrWUF) | device.Bits(written&pwrCSBF != 0, pwrSBF)
				p.limits.changed()
			},
		},
		p.guard(device.Register{
			Name: "CSR", Peek: v.status, Fields: append(status, readOnly(^p.bre.bits)), OnWrite: func(_, _ uint32) { p.listenForWakeUp() },
		}, protectsBRE),
	)...)
	return v
}

// status returns CSR, in which every regulator that is on is ready.
func (v *pwrV1) status() uint32 {
	if v.part.family == &f3 {
		return *v.csr | pwrBRR
	}
	return *v.csr | *v.cr&pwrOverDrive | pwrVOSRDY | device.Bits(v.bre.isSet(), pwrBRR)
}

// enableOfPin returns the bit of CSR for a wake-up pin. Further pins lie above the first on the STM32F3, and below it on the F4.
func (v *pwrV1) enableOfPin(n int) uint32 {
	if v.part.family == &f3 {
		return pwrEWUP << n
	}
	return pwrEWUP >> n
}

// keepThroughReset keeps all of CSR at the end of Standby mode, and SBF through any other reset (RM0090, 5.4.2).
func (v *pwrV1) keepThroughReset(before *pwrState, wakesUp bool) {
	*v.csr = before.registers[1] & (pwrSBF | device.Bits(wakesUp, device.Word))
}

func (v *pwrV1) boosted() bool { return *v.cr&pwrOverDrive == pwrOverDrive }

func (v *pwrV1) deepSleepMode() powerMode {
	if *v.cr&pwrPDDS != 0 {
		return standby
	}
	return stopped
}

func (v *pwrV1) entered(mode powerMode) {
	if mode == standby {
		*v.csr |= pwrSBF
	}
	*v.cr &^= pwrOverDrive
}

func (v *pwrV1) leftStop() {
	if v.part.family == &f4 {
		*v.cr &^= pwrUnderDrive
	}
}

// wakeUpTime gives those of the STM32F405 and F407 (their data sheet, table 29). Under-drive
// mode powers the flash down too (RM0090, table 28).
func (v *pwrV1) wakeUpTime() time.Duration {
	const µs = time.Microsecond
	lowPower := *v.cr&pwrLPDS != 0
	switch flashOff := v.part.family == &f4 && (*v.cr&pwrFPDS != 0 || *v.cr&pwrUnderDrive == pwrUnderDrive); {
	case v.mode == standby:
		return 375 * µs
	case flashOff && lowPower:
		return 110 * µs
	case flashOff:
		return 105 * µs
	case lowPower:
		return 17 * µs
	}
	return 13 * µs
}

// wakeUpPinUse says that a pin which is enabled has a pull-down, and wakes the chip when it rises.
func (v *pwrV1) wakeUpPinUse(n int) (enabled, activeHigh bool, pull wiring.Level) {
	return *v.csr&v.enableOfPin(n) != 0, true, wiring.Low
}

func (v *pwrV1) wakeUpEvent(int) bool {
	*v.csr |= pwrWUF
	return true
}

func (v *pwrV1) pendingWakeUp() (flag, advice string) {
	if *v.csr&pwrWUF != 0 {
		return "WUF", "set CWUF in PWR_CR first"
	}
	return "", ""
}
