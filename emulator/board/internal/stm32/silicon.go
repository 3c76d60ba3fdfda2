package stm32

import (
	"slices"
	"strings"
)

// A silicon is one design of chip, which ST sells as one or more lines. It is what the DEV_ID of a part names.
type silicon struct {
	*family
	dies   string // the names that package stm32data has for them, without stm32
	idcode uint32 // DBGMCU_IDCODE

	regulator *regulator
	plls      []string // besides the main one

	// usbPLL is the output that CLK48SEL can choose on an STM32F4, in place of the main PLL's Q.
	usbPLL string

	// sysTickCalib and morePins, if they are set, differ from the family's.
	sysTickCalib uint32
	morePins     []padID // WKUP2 and WKUP3

	hotCelsius float64 // at which the temperature sensor is calibrated for the second time; 0 stands for 110
}

// speeds are the highest frequencies at one setting of the regulator, with a supply of 3.3 V.
type speeds struct {
	hclk       uint64
	apb1, apb2 uint64 // 0 if the bus may run as fast as the core

	// flash has the highest frequency with no wait state, with one, and so on, in MHz.
	flash []uint64
}

// waitStatesFor returns how many wait states flash needs at a frequency.
func (s *speeds) waitStatesFor(hz uint64) uint32 {
	n, _ := slices.BinarySearchFunc(s.flash, hz, func(mhz, hz uint64) int { return int(int64(mhz*1e6) - int64(hz)) })
	return uint32(min(n, len(s.flash)-1))
}

// A regulator has the speeds for each value of VOS.
type regulator struct {
	scales     [4]speeds
	resetScale uint32
	advice     string // how to allow the top speed

	// boosted has the speeds at the highest scale in boost mode, or at each scale in over-drive. It is nil without either.
	boosted *[4]speeds

	// runsFastUnraised says that chips are known to reach their top speed with the regulator as a
	// reset leaves it, because popular HALs leave it so. That is then only a warning.
	runsFastUnraised bool
}

// top returns the highest of the speeds.
func (r *regulator) top() *speeds {
	scales := &r.scales
	if r.boosted != nil {
		scales = r.boosted
	}
	top := &scales[0]
	for i := range scales {
		if scales[i].hclk > top.hclk {
			top = &scales[i]
		}
	}
	return top
}

// scaled returns the speeds of an STM32F4, given the core's in MHz for each value of VOS.
func scaled(apb1, apb2 uint64, flash []uint64, hclk ...uint64) (all [4]speeds) {
	for i := range all {
		all[i] = speeds{hclk: hclk[i] * 1e6, apb1: apb1, apb2: apb2, flash: flash}
	}
	return all
}

// ranged returns the speeds of a later family, in which VOS is 1 for range 1 and 2 for range 2.
func ranged(hclk uint64, flash []uint64, flashInRange2 ...uint64) [4]speeds {
	one, two := speeds{hclk: hclk, flash: flash}, speeds{hclk: flashInRange2[len(flashInRange2)-1] * 1e6, flash: flashInRange2}
	return [4]speeds{one, one, two, one}
}

const (
	raiseScale = "raise VOS in PWR_CR first"
	useRange1  = "set VOS in PWR_CR1 to range 1 first"
	useBoost   = useRange1 + ", and clear R1MODE in PWR_CR5 for boost mode"
)

var (
	f4Flash = []uint64{30, 60, 90, 120, 150, 180}

	// The limits of flash on the G4 are those of boost mode, which are slightly higher. On the L4+, RM0432 asks
	// for a fifth wait state above 100 MHz, but ST's configuration tool does not, and nor does embassy-stm32 0.6.
	g4Flash, l4PlusFlash = []uint64{34, 68, 102, 136, 170}, []uint64{20, 40, 60, 80, 120}

	f3Regulator   = regulator{scales: scaled(36e6, 0, []uint64{24, 48, 72}, 72, 72, 72, 72)}
	f401Regulator = regulator{scales: scaled(42e6, 0, f4Flash, 60, 60, 84, 84), resetScale: 2, advice: raiseScale}
	f405Regulator = regulator{scales: scaled(42e6, 84e6, f4Flash, 144, 168, 144, 168), resetScale: 1, advice: raiseScale} // VOS is one bit
	f411Regulator = regulator{scales: scaled(50e6, 0, []uint64{30, 64, 90, 100}, 64, 64, 84, 100), resetScale: 2, advice: raiseScale, runsFastUnraised: true}
	f413Regulator = regulator{scales: scaled(50e6, 0, []uint64{25, 50, 75, 100}, 64, 64, 84, 100), resetScale: 2, advice: raiseScale, runsFastUnraised: true}
	f429Regulator = regulator{
		scales: scaled(42e6, 84e6, f4Flash, 120, 120, 144, 168), boosted: new(scaled(45e6, 90e6, f4Flash, 120, 120, 168, 180)),
		resetScale: 3, advice: raiseScale + "; above 168 MHz the chip also needs over-drive",
	}
	g4Regulator = regulator{
		scales: ranged(150e6, g4Flash, 12, 24, 26), boosted: new(ranged(170e6, g4Flash, 12, 24, 26)),
		resetScale: 1, advice: useBoost, runsFastUnraised: true,
	}
	l4Regulator     = regulator{scales: ranged(80e6, []uint64{16, 32, 48, 64, 80}, 6, 12, 18, 26), resetScale: 1, advice: useRange1}
	l4PlusRegulator = regulator{
		scales: ranged(80e6, l4PlusFlash, 8, 16, 26), boosted: new(ranged(120e6, l4PlusFlash, 8, 16, 26)),
		resetScale: 1, advice: useBoost, runsFastUnraised: true,
	}
	wbRegulator = regulator{scales: ranged(64e6, []uint64{18, 36, 54, 64}, 6, 12, 16), resetScale: 1, advice: useRange1}
	wlRegulator = regulator{scales: ranged(48e6, []uint64{18, 36, 48}, 6, 12, 16), resetScale: 1, advice: useRange1}
)

func allSilicon() []silicon {
	const smallCalib = calibSkew | 10500
	i2s, i2sAndSAI := []string{"PLLI2S"}, []string{"PLLI2S", "PLLSAI"}
	oneSAI, twoSAIs := []string{"PLLSAI1"}, []string{"PLLSAI1", "PLLSAI2"}
	onPortC := []padID{pc, pc + 1}
	return []silicon{
		{family: &f3, dies: "f301 f302x8 f318", idcode: 0x10016439, regulator: &f3Regulator},
		{family: &f3, dies: "f302xc f303xc f358", idcode: 0x10036422, regulator: &f3Regulator},
		{family: &f3, dies: "f302xe f303xe f398", idcode: 0x10036446, regulator: &f3Regulator},
		{family: &f3, dies: "f303x8 f328 f334", idcode: 0x10016438, regulator: &f3Regulator},
		{family: &f3, dies: "f373 f378", idcode: 0x20006432, regulator: &f3Regulator},

		{family: &f4, dies: "f401xb f401xc", idcode: 0x10006423, regulator: &f401Regulator, plls: i2s, sysTickCalib: smallCalib},
		{family: &f4, dies: "f401", idcode: 0x10006433, regulator: &f401Regulator, plls: i2s, sysTickCalib: smallCalib},
		{family: &f4, dies: "f405 f407 f415 f417", idcode: 0x10076413, regulator: &f405Regulator, plls: i2s},
		{family: &f4, dies: "f410", idcode: 0x10006458, regulator: &f411Regulator, sysTickCalib: smallCalib, morePins: onPortC},
		{family: &f4, dies: "f411", idcode: 0x10006431, regulator: &f411Regulator, plls: i2s, sysTickCalib: smallCalib},
		{family: &f4, dies: "f412", idcode: 0x30006441, regulator: &f411Regulator, plls: i2s, sysTickCalib: smallCalib, morePins: onPortC, usbPLL: "PLLI2S_Q"},
		{family: &f4, dies: "f413 f423", idcode: 0x10006463, regulator: &f413Regulator, plls: i2s, sysTickCalib: smallCalib, morePins: onPortC, usbPLL: "PLLI2S_Q"},
		{family: &f4, dies: "f427 f429 f437 f439", idcode: 0x20016419, regulator: &f429Regulator, plls: i2sAndSAI},
		{family: &f4, dies: "f446", idcode: 0x10006421, regulator: &f429Regulator, plls: i2sAndSAI, morePins: []padID{pc + 13}, usbPLL: "PLLSAI_P"},
		{family: &f4, dies: "f469 f479", idcode: 0x10006434, regulator: &f429Regulator, plls: i2sAndSAI, usbPLL: "PLLSAI_P"},

		{family: &g4, dies: "g431 g441", idcode: 0x20036468, regulator: &g4Regulator},
		{family: &g4, dies: "g471 g473 g474 g483 g484", idcode: 0x20036469, regulator: &g4Regulator},
		{family: &g4, dies: "g491 g4a1", idcode: 0x10016479, regulator: &g4Regulator},

		{family: &l4, dies: "l412 l422", idcode: 0x10006464, regulator: &l4Regulator, hotCelsius: 130},
		{family: &l4, dies: "l431 l432 l433 l442 l443", idcode: 0x10016435, regulator: &l4Regulator, plls: oneSAI, hotCelsius: 130},
		{family: &l4, dies: "l451 l452 l462", idcode: 0x20016462, regulator: &l4Regulator, plls: oneSAI, hotCelsius: 130},
		{family: &l4, dies: "l471 l475 l476 l486", idcode: 0x10076415, regulator: &l4Regulator, plls: twoSAIs},
		{family: &l4, dies: "l496 l4a6", idcode: 0x20006461, regulator: &l4Regulator, plls: twoSAIs, hotCelsius: 130},
		{family: &l4, dies: "l4p5 l4q5", idcode: 0x10016471, regulator: &l4PlusRegulator, plls: twoSAIs, hotCelsius: 130},
		{family: &l4, dies: "l4r5 l4r7 l4r9 l4s5 l4s7 l4s9", idcode: 0x100F6470, regulator: &l4PlusRegulator, plls: twoSAIs, hotCelsius: 130},

		{family: &wb, dies: "wb10 wb15", idcode: 0x20006494, regulator: &wbRegulator, hotCelsius: 130},
		{family: &wb, dies: "wb30 wb35 wb50 wb55", idcode: 0x20016495, regulator: &wbRegulator, plls: oneSAI, hotCelsius: 130},
		{family: &wl, dies: "wl54 wl55 wle4 wle5", idcode: 0x10036497, regulator: &wlRegulator, hotCelsius: 130},
	}
}

// siliconOf returns that of a part, given the name of its die and its own two letters.
func siliconOf(die, letters string) silicon {
	name := strings.TrimPrefix(die, "stm32")
	withSize := name + "x" + strings.ToLower(letters[1:])
	all := allSilicon()
	return all[slices.IndexFunc(all, func(s silicon) bool {
		dies := strings.Fields(s.dies)
		return slices.Contains(dies, name) || slices.Contains(dies, withSize)
	})]
}

// is reports whether the silicon is that of one of some dies, such as f411.
func (s *silicon) is(dies ...string) bool {
	return slices.ContainsFunc(strings.Fields(s.dies), func(die string) bool { return slices.Contains(dies, die) })
}
