package stm32

import (
	"cmp"
	"strings"
)

const sysTickDivisor = 8

// A source is a branch of the clock tree. It returns its present frequency, which is 0 while it stands still.
// It is asked only when something runs on it, because the crystal is guessed at its first use, and later there is more to go by.
type source func() uint64

func stands() uint64 { return 0 }

// clockTree has the fields of the RCC that the main branches of the tree depend on. Each family has only some of them.
type clockTree struct {
	sw, sws       bitField
	systemSources [4]oscillatorID // by the value of SW
	system        source

	hpre, flashPrescaler bitField
	ppre                 [2]bitField
	timpre               bitField

	hsePrescaler, lsiPrescaler, rtcPrescaler bitField
	hsiForKernels                            bitField
	msiRange, msiRangeChosen, msiResetRange  bitField
}

func (r *rcc) growTree() {
	r.clockTree = clockTree{
		sw: r.field("CFGR.SW"), sws: r.field("SWS"), systemSources: r.oscillatorsChosenBy("CFGR.SW"),
		hpre: r.field("HPRE"), flashPrescaler: r.field("SHDHPRE"), ppre: [2]bitField{r.field("PPRE1"), r.field("PPRE2")}, timpre: r.field("TIMPRE"),
		hsePrescaler: r.field("HSEPRE"), rtcPrescaler: r.field("RTCPRE"), hsiForKernels: r.field("HSIKERON"),
		msiRange: r.field("MSIRANGE"), msiRangeChosen: r.field("MSIRGSEL"), msiResetRange: r.field("MSISRANGE"),
	}
	if r.lsiPrescaler = r.field("LSIPRE"); !r.lsiPrescaler.exists() {
		r.lsiPrescaler = r.field("LSIPREDIV")
	}
	if r.part.family == &f4 && !r.part.is("f446") {
		r.systemSources[3] = noOscillator // the PLL's R output
	}
	r.system = r.selector("CFGR.SW", r.sws)
}

// systemSource returns the oscillator that the core runs on.
func (r *rcc) systemSource() oscillatorID { return r.systemSources[r.sws.get()] }

// clock implements [connections]. The names are those of the tables. One that is not known stands still, as a pin for an outside clock does.
func (r *rcc) clock(name string) source {
	switch {
	case name == "BDCR.RTCSEL", name == "RTC":
		return r.rtcHz
	case strings.Contains(name, "."):
		return r.selector(name, r.field(name))
	case name == "", strings.HasPrefix(name, "HCLK"):
		return r.hclk
	case name == "SYS":
		return r.systemHz
	case name == "PCLK1", name == "PCLK2":
		return func() uint64 { return r.pclk(int(name[4] - '1')) }
	case strings.HasSuffix(name, "_TIM"):
		// A timer has twice its bus's clock if that has a prescaler, or with TIMPRE four times.
		return func() uint64 { return min(r.hclk(), 2*r.pclk(int(name[4]-'1'))<<r.timpre.get()) }
	case name == "USB":
		return r.clock("PLL1_Q")
	case name == "CLK48":
		return r.clock48()
	}
	n := r.oscillatorNamed(name)
	if n == noOscillator {
		return stands
	}
	_, output := splitOutput(name)
	if name == "PLLI2S" {
		output = "R"
	}
	return func() uint64 { return r.hz(n, output) }
}

// selector returns the clock that a field chooses, given the name under which the table has the choices.
func (r *rcc) selector(name string, field bitField) source {
	var choices [16]source
	for value, choice := range r.table.Choices(name) {
		choices[value] = r.clock(choice)
	}
	return func() uint64 {
		if chosen := choices[field.get()]; chosen != nil {
			return chosen()
		}
		return 0
	}
}

// clock48 returns the clock of USB and the RNG.
func (r *rcc) clock48() source {
	if r.part.family != &f4 {
		return r.clock("CCIPR.CLK48SEL")
	}
	main, other, selector := r.clock("PLL1_Q"), r.clock(r.part.usbPLL), r.field("DCKCFGR2.CLK48SEL")
	switch {
	case r.part.usbPLL == "":
		return main
	case r.part.is("f469"):
		selector = r.field("DCKCFGR.CLK48SEL")
	}
	return func() uint64 {
		if selector.isSet() {
			return other()
		}
		return main()
	}
}

// hz returns the frequency of an oscillator, or of one of a PLL's outputs.
func (r *rcc) hz(n oscillatorID, output string) uint64 {
	const lsiDivisorBits = 7
	switch {
	case n == hsi && (r.hsiForKernels.isSet() || r.mode.isStop()): // in Stop mode, a peripheral that needs it starts it
		return r.part.hsiHz
	case n == lsi && r.isReady(lsi2):
		return r.part.lsiHz
	case !r.isReady(n):
		return 0
	case n == hse:
		return r.crystalHz()
	case n == msi:
		return r.msiHz()
	case n >= mainPLL:
		f := r.oscillators[n].pll.factors()
		return f.output(r.hz(f.input, ""), f.divisor(output))
	}
	return [...]uint64{lsi: r.part.lsiHz >> (lsiDivisorBits * r.lsiPrescaler.get()), lsi2: r.part.lsiHz, lse: lseHz, hsi: r.part.hsiHz, hsi48: hsi48Hz}[n]
}

// msiHz follows the range in CSR until firmware chooses the one in CR (RM0351, 6.2.3).
func (r *rcc) msiHz() uint64 {
	chosen := r.msiRange
	if r.msiRangeChosen.exists() && !r.msiRangeChosen.isSet() {
		chosen = r.msiResetRange
	}
	ranges := [...]uint64{100e3, 200e3, 400e3, 800e3, 1e6, 2e6, 4e6, 8e6, 16e6, 24e6, 32e6, 48e6}
	return ranges[min(int(chosen.get()), len(ranges)-1)]
}

func (r *rcc) systemHz() uint64 {
	if r.systemSource() == hse {
		return r.system() >> r.hsePrescaler.get()
	}
	return r.system()
}

// dividedAsAHB divides the system clock by a prescaler such as HPRE. The WB and the WL have more factors than powers of two.
func (r *rcc) dividedAsAHB(system uint64, prescaler bitField) uint64 {
	divisors := [16]uint64{8: 2, 4, 8, 16, 64, 128, 256, 512}
	if r.part.hasRadio() {
		divisors[1], divisors[2], divisors[5], divisors[6], divisors[7] = 3, 5, 6, 10, 32
	}
	return system / cmp.Or(divisors[prescaler.get()], 1)
}

func (r *rcc) hclk() uint64 { return r.dividedAsAHB(r.systemHz(), r.hpre) }

// flashHz returns the clock of the flash interface, for a system clock.
func (r *rcc) flashHz(system uint64) uint64 {
	if r.flashPrescaler.exists() {
		return r.dividedAsAHB(system, r.flashPrescaler)
	}
	return r.dividedAsAHB(system, r.hpre)
}

// pclk returns the clock of APB1 or APB2, given 0 or 1.
func (r *rcc) pclk(bus int) uint64 { return r.hclk() >> [8]uint8{4: 1, 2, 3, 4}[r.ppre[bus].get()] }

// distribute sets every clock from the registers (RM0090, 6.2).
func (r *rcc) distribute() {
	hclk := r.hclk()
	r.m.CoreClock().SetHz(hclk)
	r.m.SysTickClock().SetHz(hclk / sysTickDivisor)

	for _, g := range r.gates {
		wasClosed, oldHz := g.closed(), g.Clock.Hz()
		if g.access = r.accessTo(g); g.closed() && !g.countsWhileClosed {
			g.Clock.SetHz(0)
		} else {
			g.Clock.SetHz(g.source())
		}
		if g.switched != nil && g.closed() != wasClosed {
			g.switched()
		}
		if g.reclocked != nil && g.Clock.Hz() != oldHz {
			g.reclocked()
		}
	}
	for _, o := range r.mco {
		o.follow()
	}
}

// outlastsStop returns a function that reports whether a selector has chosen a clock which can run in Stop mode.
func (r *rcc) outlastsStop(selector string) func() bool {
	var lasting uint32
	for value, name := range r.table.Choices(selector) {
		if name == "LSE" || name == "LSI" || name == "HSI" {
			lasting |= 1 << value
		}
	}
	field := r.field(selector)
	return func() bool { return lasting>>field.get()&1 != 0 }
}

// rtcSource returns the oscillator of the RTC and what that is divided by. The divisor
// is 0 if the RTC is given no clock (RM0090, 6.2.8).
func (r *rcc) rtcSource() (n oscillatorID, divisor uint64) {
	const fromLSE, fromLSI, fromHSE, fixedDivisor = 1 << 8, 2 << 8, 3 << 8, 32
	switch choice := r.bdcr.get() & bdcrRTCSEL; {
	case r.bdcr.get()&bdcrRTCEN == 0:
	case choice == fromLSE:
		return lse, 1
	case choice == fromLSI:
		return lsi, 1
	case choice == fromHSE && !r.rtcPrescaler.exists():
		return hse, fixedDivisor
	case choice == fromHSE && r.rtcPrescaler.get() > 1:
		return hse, uint64(r.rtcPrescaler.get())
	}
	return 0, 0
}

func (r *rcc) rtcHz() uint64 {
	if n, divisor := r.rtcSource(); divisor != 0 {
		return r.hz(n, "") / divisor
	}
	return 0
}

// hasRTCClock reports whether the RTC's clock runs, or will when its oscillator has started.
func (r *rcc) hasRTCClock() bool {
	n, divisor := r.rtcSource()
	return divisor != 0 && (r.wants(n) || n == lsi && r.wants(lsi2))
}
