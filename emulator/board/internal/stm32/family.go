package stm32

import "github.com/embsim/embsim/emulator"

// A family holds what the reference manual of a series says, and package stm32data does not.
type family struct {
	hsiHz, lsiHz, resetHz uint64
	sysTickCalib          uint32
	lacksFPU              bool

	// rccResets has the registers of the RCC that a reset does not clear, apart from those that gate the clocks in Sleep mode.
	rccResets map[string]uint32
	pllRange  pllRange
	crystals  []uint64 // those of the best known boards, the likeliest first

	resetACR uint32 // of the flash interface

	// analogAfterReset says that a reset leaves the pins in analog mode, and not as inputs.
	analogAfterReset bool

	wakeUpLines []wakeUpLine
	wakeUpPins  []padID // WKUP1, WKUP2 and so on

	timerInputs map[string][]string // the triggers on each timer's ITR0, ITR1 and so on

	backupRegisters int
	bootLoader      emulator.Range
	signature       signatureLayout
}

// A wakeUpLine is a line of the EXTI that comes from a peripheral, and not from a pin.
type wakeUpLine struct {
	number     int
	peripheral string

	// signal names the interrupt that the line raises. If that is GLOBAL, the peripheral's own interrupt
	// passes through the line. Otherwise the line listens to the peripheral's trigger of that name.
	signal string

	// direct says that the line has no edge detector and no pending bit. It only decides whether its source ends Stop mode.
	direct bool
}

func directLine(number int, peripheral string) wakeUpLine {
	return wakeUpLine{number: number, peripheral: peripheral, signal: "GLOBAL", direct: true}
}

// rtcLines returns the lines of the RTC's alarms, of its tamper and time stamp events, and of its wake-up timer.
func rtcLines(alarm, tamper, wakeUp int, direct bool) []wakeUpLine {
	return []wakeUpLine{{alarm, "RTC", "ALARM", direct}, {tamper, "RTC", "TAMP", direct}, {wakeUp, "RTC", "WKUP", direct}}
}

var f3 = family{
	hsiHz: 8e6, lsiHz: 40e3, resetHz: 8e6, sysTickCalib: 9000,
	rccResets: map[string]uint32{"CR": 0x83, "AHBENR": 0x14, "CSR": csrPinReset | csrPowerOnReset},
	pllRange:  pllRange{minInput: 1e6, maxInput: 24e6, minVCO: 2 * 16e6, maxVCO: 2 * 72e6},
	crystals:  []uint64{8e6, 16e6, 12e6},
	resetACR:  0x30,
	wakeUpLines: append(rtcLines(17, 19, 20, false), wakeUpLine{18, "USB", "WKUP", false},
		directLine(25, "USART1"), directLine(26, "USART2"), directLine(28, "USART3"), directLine(34, "UART4"), directLine(35, "UART5")),
	wakeUpPins: []padID{pa, pc + 13, pe + 6},
	timerInputs: map[string][]string{
		"TIM1":  {"TIM15_TRGO", "TIM2_TRGO", "TIM3_TRGO", "TIM4_TRGO"},
		"TIM2":  {"TIM1_TRGO", "TIM8_TRGO", "TIM3_TRGO", "TIM4_TRGO"},
		"TIM3":  {"TIM1_TRGO", "TIM2_TRGO", "TIM15_TRGO", "TIM4_TRGO"},
		"TIM4":  {"TIM1_TRGO", "TIM2_TRGO", "TIM3_TRGO", "TIM8_TRGO"},
		"TIM8":  {"TIM1_TRGO", "TIM2_TRGO", "TIM4_TRGO", "TIM3_TRGO"},
		"TIM15": {"TIM2_TRGO", "TIM3_TRGO", "TIM16_CH1", "TIM17_CH1"},
		"TIM20": {"TIM1_TRGO", "TIM8_TRGO", "TIM4_TRGO", "TIM15_TRGO"},
	},
	backupRegisters: 16,
	bootLoader:      emulator.Range{Base: 0x1FFFD800, Size: 0x1C00},
	signature: signatureLayout{
		base: 0x1FFFF400, flashSize: 0x1FFFF7CC, reference: 0x1FFFF7BA, coolSensor: 0x1FFFF7B8, hotSensor: 0x1FFFF7C2,
		analog: analogSources{referenceVolts: 1.23, sensorVolts: 1.43, sensorSlope: -0.0043, batteryDivisor: 2}, referenceSupply: 3.3, sensorSupply: 3.3,
	},
}

var f4 = family{
	hsiHz: 16e6, lsiHz: 32e3, resetHz: 16e6, sysTickCalib: calibSkew | 18750,
	rccResets: map[string]uint32{
		"CR": 0x83, "PLLCFGR": 0x24003010, "PLLI2SCFGR": 0x20003000, "PLLSAICFGR": 0x24003000, "CSR": csrPinReset | csrPowerOnReset | csrBrownOutReset,
	},
	pllRange: pllRange{minInput: 950e3, maxInput: 2100e3, minVCO: 100e6, maxVCO: 432e6},
	crystals: []uint64{8e6, blackPillCrystal, 12e6},
	wakeUpLines: append(rtcLines(17, 21, 22, false),
		wakeUpLine{18, "USB_OTG_FS", "WKUP", false}, wakeUpLine{20, "USB_OTG_HS", "WKUP", false}, directLine(23, "LPTIM1")),
	wakeUpPins: []padID{pa},
	timerInputs: map[string][]string{
		"TIM1":  {"TIM5_TRGO", "TIM2_TRGO", "TIM3_TRGO", "TIM4_TRGO"},
		"TIM2":  {"TIM1_TRGO", "TIM8_TRGO", "TIM3_TRGO", "TIM4_TRGO"},
		"TIM3":  {"TIM1_TRGO", "TIM2_TRGO", "TIM5_TRGO", "TIM4_TRGO"},
		"TIM4":  {"TIM1_TRGO", "TIM2_TRGO", "TIM3_TRGO", "TIM8_TRGO"},
		"TIM5":  {"TIM2_TRGO", "TIM3_TRGO", "TIM4_TRGO", "TIM8_TRGO"},
		"TIM8":  {"TIM1_TRGO", "TIM2_TRGO", "TIM4_TRGO", "TIM5_TRGO"},
		"TIM9":  {"TIM2_TRGO", "TIM3_TRGO", "TIM10_CH1", "TIM11_CH1"},
		"TIM12": {"TIM4_TRGO", "TIM5_TRGO", "TIM13_CH1", "TIM14_CH1"},
	},
	backupRegisters: 20,
	bootLoader:      emulator.Range{Base: 0x1FFF0000, Size: 0x7800},
	signature: signatureLayout{
		base: 0x1FFF7800, flashSize: 0x1FFF7A22, reference: 0x1FFF7A2A, coolSensor: 0x1FFF7A2C, hotSensor: 0x1FFF7A2E,
		analog: analogSources{referenceVolts: 1.21, sensorVolts: 0.76, sensorSlope: 0.0025, batteryDivisor: 4}, referenceSupply: 3.3, sensorSupply: 3.3,
	},
}

var g4 = family{
	hsiHz: 16e6, lsiHz: 32e3, resetHz: 16e6, sysTickCalib: 1000,
	rccResets: map[string]uint32{
		"CR": 0x500, "ICSCR": 0x40000000, "CFGR": 5, "PLLCFGR": 0x1000, "AHB1ENR": 0x100, "APB1ENR1": 0x400, "CSR": csrPinReset | csrPowerOnReset,
	},
	pllRange: pllRange{minInput: 2660e3, maxInput: 16e6, minVCO: 96e6, maxVCO: 344e6},
	crystals: []uint64{24e6, 8e6, 12e6},
	resetACR: 0x40600, analogAfterReset: true,
	wakeUpLines: append(rtcLines(17, 19, 20, false), wakeUpLine{18, "USB", "WKUP", true},
		directLine(25, "USART1"), directLine(26, "USART2"), directLine(28, "USART3"), directLine(34, "UART4"), directLine(35, "UART5"),
		directLine(36, "LPUART1"), directLine(37, "LPTIM1")),
	wakeUpPins: []padID{pa, pc + 13, pe + 6, pa + 2, pc + 5},
	timerInputs: map[string][]string{
		everyTimer: {"TIM1_TRGO", "TIM2_TRGO", "TIM3_TRGO", "TIM4_TRGO", "TIM5_TRGO", "TIM8_TRGO", "TIM15_TRGO", "TIM16_CH1", "TIM17_CH1", "TIM20_TRGO"},
	},
	backupRegisters: 32, bootLoader: laterBootLoader, signature: laterSignature(0x1FFF75CA, 3, 3),
}

var l4 = family{
	hsiHz: 16e6, lsiHz: 32e3, resetHz: 4e6, sysTickCalib: calibSkew | 9999,
	rccResets: map[string]uint32{
		"CR": 0x63, "ICSCR": 0x10000000, "PLLCFGR": 0x1000, "PLLSAI1CFGR": 0x1000, "PLLSAI2CFGR": 0x1000,
		"AHB1ENR": 0x100, "CSR": csrPinReset | csrPowerOnReset | 0x600,
	},
	pllRange: pllRange{minInput: 2660e3, maxInput: 16e6, minVCO: 64e6, maxVCO: 344e6},
	crystals: []uint64{8e6, 16e6, 24e6},
	resetACR: 0x600, analogAfterReset: true,
	wakeUpLines: append(rtcLines(18, 19, 20, false), wakeUpLine{17, "USB", "WKUP", true}, wakeUpLine{17, "USB_OTG_FS", "WKUP", true},
		directLine(26, "USART1"), directLine(27, "USART2"), directLine(28, "USART3"), directLine(29, "UART4"), directLine(30, "UART5"),
		directLine(31, "LPUART1"), directLine(32, "LPTIM1"), directLine(33, "LPTIM2")),
	wakeUpPins: []padID{pa, pc + 13, pe + 6, pa + 2, pc + 5},
	timerInputs: map[string][]string{
		"TIM1":  {"TIM15_TRGO", "TIM2_TRGO", "TIM3_TRGO", "TIM4_TRGO"},
		"TIM2":  {"TIM1_TRGO", "TIM8_TRGO", "TIM3_TRGO", "TIM4_TRGO"},
		"TIM3":  {"TIM1_TRGO", "TIM2_TRGO", "TIM15_TRGO", "TIM4_TRGO"},
		"TIM4":  {"TIM1_TRGO", "TIM2_TRGO", "TIM3_TRGO", "TIM8_TRGO"},
		"TIM5":  {"TIM2_TRGO", "TIM3_TRGO", "TIM4_TRGO", "TIM8_TRGO"},
		"TIM8":  {"TIM1_TRGO", "TIM2_TRGO", "TIM4_TRGO", "TIM5_TRGO"},
		"TIM15": {"TIM1_TRGO", "TIM3_TRGO", "TIM16_CH1", "TIM17_CH1"},
	},
	backupRegisters: 32, bootLoader: laterBootLoader, signature: laterSignature(0x1FFF75CA, 3, 3),
}

var wb = family{
	hsiHz: 16e6, lsiHz: 32e3, resetHz: 4e6, sysTickCalib: calibSkew | 9999,
	rccResets: map[string]uint32{
		"CR": 0x63, "ICSCR": 0x40000000, "CFGR": 0x70000, "PLLCFGR": 0x22040100, "PLLSAI1CFGR": 0x22040100, "SMPSCR": 0x301,
		"AHB3ENR": 0x02080000, "APB1ENR1": 0x400, "CSR": csrPinReset | csrPowerOnReset, "HSECR": 0x30, "EXTCFGR": 0x30000,
	},
	pllRange: g4.pllRange, crystals: []uint64{radioCrystal},
	resetACR: 0x600, analogAfterReset: true,
	wakeUpLines: append(rtcLines(17, 18, 19, false), wakeUpLine{28, "USB", "WKUP", true},
		directLine(24, "USART1"), directLine(25, "LPUART1"), directLine(29, "LPTIM1"), directLine(30, "LPTIM2")),
	wakeUpPins:      []padID{pa, pc + 13, pc + 12, pa + 2, pc + 5},
	timerInputs:     map[string][]string{"TIM1": {1: "TIM2_TRGO", 3: "TIM17_CH1"}, "TIM2": {"TIM1_TRGO"}},
	backupRegisters: 20, bootLoader: laterBootLoader, signature: laterSignature(0x1FFF75CA, 3.6, 3),
}

var wl = family{
	hsiHz: 16e6, lsiHz: 32e3, resetHz: 4e6, sysTickCalib: calibSkew | 9999, lacksFPU: true,
	rccResets: map[string]uint32{
		"CR": 0x63, "ICSCR": 0x40000000, "CFGR": 0x70000, "PLLCFGR": 0x22040100,
		"AHB3ENR": 0x02080000, "CSR": csrPinReset | csrPowerOnReset | 0xC600, "EXTCFGR": 0x30000,
	},
	pllRange: g4.pllRange, crystals: []uint64{radioCrystal},
	resetACR: 0x600, analogAfterReset: true,
	wakeUpLines: append(rtcLines(17, 19, 20, true),
		directLine(26, "USART1"), directLine(27, "USART2"), directLine(28, "LPUART1"), directLine(29, "LPTIM1"), directLine(30, "LPTIM2"), directLine(31, "LPTIM3")),
	wakeUpPins:      []padID{pa, pc + 13, pb + 3},
	timerInputs:     wb.timerInputs,
	backupRegisters: 20, bootLoader: laterBootLoader, signature: laterSignature(0x1FFF75C8, 3.3, 3.3),
}

// hasRadio reports whether the family is the WB or the WL. They are laid out for two cores, even where a part has one.
func (f *family) hasRadio() bool { return f == &wb || f == &wl }

const (
	calibSkew  = 1 << 30 // in SYST_CALIB
	everyTimer = "TIMx"
)

// laterBootLoader and laterSignature are those of the G4, L4, WB and WL.
var laterBootLoader = emulator.Range{Base: 0x1FFF0000, Size: 0x7000}

func laterSignature(hotSensor uint32, referenceSupply, sensorSupply float64) signatureLayout {
	const sensorAtRoom = 0.76 - 0.0025*(coolCelsius-roomCelsius) // the data sheets give it at 30 °C
	return signatureLayout{
		base: 0x1FFF7000, flashSize: 0x1FFF75E0, reference: 0x1FFF75AA, coolSensor: 0x1FFF75A8, hotSensor: hotSensor,
		analog:          analogSources{referenceVolts: 1.212, sensorVolts: sensorAtRoom, sensorSlope: 0.0025, batteryDivisor: 3},
		referenceSupply: referenceSupply, sensorSupply: sensorSupply,
	}
}
