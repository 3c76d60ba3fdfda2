package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// A correction mends a place where the crate differs from ST's reference manuals and device headers.
type correction struct {
	tables    string // matches the paths of the tables that it applies to
	old, with string // a pattern, in which ^ and $ match at each line, and its replacement
}

const (
	f4WithoutRTCGate = `dies/stm32f4(0.|1[157]|2[79]|3.|46|[67]9)`
	serialChoices    = " 1:SYS 2:HSI 3:LSE\n"
	i2cChoices       = " 0:PCLK1 1:SYS 2:HSI\n"
)

func corrections() []correction {
	return []correction{
		// The manuals' names.
		{`registers/pwr_f4`, `^(CS?R)1 `, "$1 "},
		{`registers/syscfg_f4`, `^MEMRM `, "MEMRMP "},
		{`registers/dbgmcu_w[bl]`, `^IDCODER? `, "IDCODE "},
		{`registers/(crc_v3|spi_v3)`, `^DR16 `, "DR "},
		{`registers/syscfg`, `^EXTICR\[0\]((?:.*\n))EXTICR\[1\](.*\n)EXTICR\[2\](.*\n)EXTICR\[3\]`, "EXTICR1${1}EXTICR2${2}EXTICR3${3}EXTICR4"},
		{`registers/usb`, `^EPR\[(\d)\]`, "EP${1}R"},
		{`registers/dma_v2`, `^ISR\[0\] `, "LISR "},
		{`registers/rcc_wb`, `\bLSI1`, "LSI"},
		{`registers/rtc`, `^ALRM(S*R)\[0\]`, "ALRMA$1"},
		{`registers/rtc`, `^ALRM(S*R)\[1\]`, "ALRMB$1"},
		{`registers/(rtc|tamp)`, `^BKPR\[(\d+)\]`, "BKP${1}R"},
		{`registers/dmamux`, `^CCR\[(\d+)\]`, "C${1}CR"},
		{`registers/adc_g0`, `^CFGR1 `, "CFGR "},
		{`dies/`, `^dma ADC\d `, "dma ADC "},
		{`dies/stm32wl`, `^dma OUT1 `, "dma CH1 "},
		{`dies/stm32wl`, `^pin TAMP_IN`, "pin TAMP"},
		{`registers/rcc_f4`, `\bPADRSTF(.*)\bWDGRSTF`, "PINRSTF${1}IWDGRSTF"},

		// Fields that are missing or misplaced.
		{`registers/pwr_g4`, `R1MODE:1$`, "R1MODE:100"},
		{`registers/timer`, `^(block TIM2CHCMP\n(?:.+\n)*?DIER .*)$`, "$1 CCIE[1]:4 CCDE[1]:400"},
		{`registers/dbgmcu_wb`, `^C2APB2FZR 0x48`, "C2APB2FZR 0x50"},
		{`registers/flash_l4`, `LATENCY:7`, "LATENCY:f"}, // the fourth bit is the STM32L4+'s
		{`registers/adccommon_v3`, ` VREFEN`, " PRESC:3c0000 VREFEN"},
		{`registers/adc_v3`, `^(CFGR .*)$`, "$1 JQDIS:80000000"},
		{`registers/rcc_f4\.`, ` RNGLPEN:80000000| FSMCLPEN:1 QUADSPILPEN:2( CRYP)`, "$1"},

		// The clocks that the RCC's selectors choose from.
		{`registers/rcc_f4\.`, `^(choices CFGR.SW .*)$`, "$1 3:PLL1_R"},
		{`registers/rcc_f3(7|v1|v2)`, `^(choices CFGR3.\w+ 0:PCLK._TIM 1:PLL1_P)$`, "${1}_MUL_2"},
		{`registers/rcc_f3v2`, `USART1SW 0:PCLK2`, "USART1SW 0:PCLK1"},
		{`registers/rcc_l4\.`, `ADCSEL 0:DISABLE 1:PLL1_Q`, "ADCSEL 0:DISABLE 1:PLLSAI1_R 2:PLLSAI2_R"},
		{`registers/rcc_wb`, `(UA?S?A?RT1SEL .*) 3:HSE`, "$1 3:LSE"},
		{
			`registers/rcc_wl`, `^(CCIPR .*\n)`,
			"${1}choices CCIPR.USART1SEL 0:PCLK2" + serialChoices + "choices CCIPR.USART2SEL 0:PCLK1" + serialChoices +
				"choices CCIPR.LPUART1SEL 0:PCLK1" + serialChoices +
				"choices CCIPR.I2C1SEL" + i2cChoices + "choices CCIPR.I2C2SEL" + i2cChoices + "choices CCIPR.I2C3SEL" + i2cChoices,
		},
		{`dies/stm32f4`, `^mux DCKCFGR.CLK48SEL$`, "kernel CLK48"}, // where that selector is, if anywhere, depends on the line
		{`dies/stm32(f4|l4|g4)`, `^(peripheral RNG (?:.+\n)+?)(?:kernel|mux) .*$`, "${1}kernel CLK48"},

		// Connections.
		{f4WithoutRTCGate, `^enable APB1ENR.RTCAPBEN\n`, ""},
		{`dies/stm32l4[78]`, `^enable APB1ENR1.RTCAPBEN\n`, ""},
		{`dies/stm32f3`, `^irq EXTI3 9$`, "irq EXTI2 8\n$0"},
		{`dies/stm32f3`, `^(enable|reset) APB2\w+.DBGMCU\w+\n`, ""},
		{`dies/stm32wb`, `^irq LP 20$`, "$0\nirq WKUP 20"},
		{`dies/stm32f4`, `^(enable APB2ENR.ADC\dEN|peripheral ADC\d+_COMMON .*)$`, "$0\nreset APB2RSTR.ADCRST"},
		{`dies/stm32f4`, `^pin MCO_`, "pin MCO"},
		{`dies/`, `^(trigger .*)EXTI(\d+)_TRG`, "${1}EXTI_$2"},
		{ // the crate gives the STM32L4+ the triggers of the STM32L4
			`dies/stm32l4[pqrs]`, `^(trigger DAC_CHX_TRG.*\n)+`,
			triggers("DAC_CHX_TRG", map[int]string{
				1: "TIM1_TRGO", 2: "TIM2_TRGO", 3: "TIM4_TRGO", 4: "TIM5_TRGO", 5: "TIM6_TRGO", 6: "TIM7_TRGO", 7: "TIM8_TRGO", 8: "TIM15_TRGO",
				11: "LPTIM1_OUT", 12: "LPTIM2_OUT", 13: "EXTI_9",
			}),
		},
		{`dies/stm32g4`, `^(trigger .* TIM\d+)_CC`, "${1}_CH"},

		// Peripherals that have no version, or that are part of another.
		{`dies/stm32wb1`, `^peripheral ADC1 0x40012400$`, "$0 adc_g0 ADC"},
		{`dies/stm32wb(1.|3.|50)`, `^peripheral HSEM 0x58001400$`, "$0 hsem_v1 HSEM"},
		{`dies/stm32l4(12|22|p5|q5)`, `^peripheral TIM1 `, "peripheral TAMP 0x40003400 tamp_g4 TAMP\n\n$0"},
		{`dies/`, `^(peripheral QUADSPI) 0x90000000`, "$1 0xa0001000"}, // the crate gives the place of its memory
		{`dies/stm32(wb1|wl|f37)`, `\nperipheral ADC1_COMMON .*\n`, ""},
		{`dies/stm32f4(05|07|15|17|27|29|37|39|46|69|79)`, `^peripheral CAN1 `, "peripheral BKPSRAM 0x40024000 bkpsram_v1 BKPSRAM\nbus HCLK1\nenable AHB1ENR.BKPSRAMEN\nkernel HCLK1\n\n$0"},

		// SRAM that the crate gives as one memory, and that is several on the bus matrix.
		{`dies/stm32f4(15|17|46)`, `^memory SRAM 0x20000000 0x20000$`, "memory SRAM1 0x20000000 0x1c000\nmemory SRAM2 0x2001c000 0x4000"},
		{`dies/stm32f4[23][79]`, `^memory SRAM 0x20000000 0x30000$`, "memory SRAM1 0x20000000 0x1c000\nmemory SRAM2 0x2001c000 0x4000\nmemory SRAM3 0x20020000 0x10000"},
		{`dies/stm32f4[67]9`, `^memory SRAM 0x20000000 0x50000$`, "memory SRAM1 0x20000000 0x28000\nmemory SRAM2 0x20028000 0x8000\nmemory SRAM3 0x20030000 0x20000"},
		{`dies/stm32f4[12]3`, `^memory SRAM 0x20000000 0x50000$`, "memory SRAM2_ICODE 0x10000000 0x10000\nmemory SRAM1 0x20000000 0x40000\nmemory SRAM2 0x20040000 0x10000"},
		{
			`dies/stm32l4[rs]`, `^memory SRAM 0x20000000 0xa0000$`,
			"memory SRAM2_ICODE 0x10000000 0x10000\nmemory SRAM1 0x20000000 0x30000\nmemory SRAM2 0x20030000 0x10000\nmemory SRAM3 0x20040000 0x60000",
		},
		{
			`dies/stm32l4[pq]`, `^memory SRAM 0x20000000 0x50000$`,
			"memory SRAM2_ICODE 0x10000000 0x10000\nmemory SRAM1 0x20000000 0x20000\nmemory SRAM2 0x20020000 0x10000\nmemory SRAM3 0x20030000 0x20000",
		},
		{`dies/`, `^memory CCMRAM(_ICODE)?(_DCODE)? `, "memory CCM$1 "},
		{`dies/stm32(f4|l4|wb)`, `^memory SRAM `, "memory SRAM1 "},
	}
}

// triggers returns the rows for a peripheral's numbered inputs.
func triggers(input string, sources map[int]string) (rows string) {
	for _, n := range slices.Sorted(maps.Keys(sources)) {
		rows += fmt.Sprintf("trigger %s%d %s\n", input, n, sources[n])
	}
	return rows
}

// correct applies every correction. One that changes nothing is an error, since a later
// release of the crate may have mended that place, or moved it.
func correct(tables map[string]string) error {
	for _, c := range corrections() {
		paths, old, applied := regexp.MustCompile("^"+c.tables), regexp.MustCompile("(?m)"+c.old), false
		for path, text := range tables {
			if paths.MatchString(path) {
				tables[path] = old.ReplaceAllString(text, c.with)
				applied = applied || tables[path] != text
			}
		}
		if !applied {
			return fmt.Errorf("the correction of %q in %s changes nothing", c.old, c.tables)
		}
	}
	return nil
}
