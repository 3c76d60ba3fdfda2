package board_test

import (
	"testing"

	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/finding"
)

// This file tests the versions of peripherals that the STM32F4 does not have.

// The sizes are those of the data sheets.
func TestMemoriesOfEachSeries(t *testing.T) {
	for chip, want := range map[string][2]uint64{
		"STM32F303VCTx": {256, 48}, "STM32F334R8": {64, 16}, "STM32F446RE": {512, 128}, "STM32F469NI": {2048, 384}, "STM32G431KB": {128, 32},
		"STM32G474RE": {512, 128}, "STM32L432KC": {256, 64}, "STM32L476RG": {1024, 128}, "STM32L4R5ZI": {2048, 640}, "STM32WLE5JC": {256, 64},
		"nRF52833_xxAA": {512, 128}, "nRF52820": {256, 32}, "nRF52805": {192, 24},
	} {
		entry, err := board.Find(chip)
		if err != nil {
			t.Fatal(err)
		}
		got := [2]uint64{entry.Memories[0].Size >> 10}
		for _, m := range entry.Memories[1:] {
			if m.Name != "UICR" {
				got[1] += m.Size >> 10
			}
		}
		if got != want {
			t.Errorf("%s has %v KiB of flash and RAM, want %v", chip, got, want)
		}
	}
}

func TestChipsThatHaveNoFPU(t *testing.T) {
	for chip, want := range map[string]bool{"nRF52833": true, "nRF52820": false, "nRF52811": false, "nRF52810": false, "nRF52805": false, "stm32wle5": false, "stm32wb55": true} {
		if entry, err := board.Find(chip); err != nil || entry.Core.FPU != want {
			t.Errorf("%s has an FPU: %v, %v", chip, entry.Core.FPU, err)
		}
	}
}

func TestWhatTheLaterSeriesLackIsNamed(t *testing.T) {
	for _, tc := range []struct {
		chip string
		addr uint32
		name string
	}{
		{"stm32f303", 0x40010038, "OPAMP1"}, {"stm32f303", 0x40024000, "TSC"}, {"stm32g474", 0x40010204, "COMP2"}, {"stm32g474", 0x40020C00, "CORDIC"},
		{"stm32l476", 0x90000000, "QUADSPI"}, {"stm32wb55", 0x58000C00, "IPCC"}, {"stm32wle5", 0x58010000, "the sub-GHz radio"}, {"nRF52810", 0x4001D000, "PDM"},
	} {
		b := newNamedBench(t, tc.chip)
		b.write(tc.addr, 1)
		b.reported(tc.name)
	}
}

// RM0440, 37.5.7 and 38.4.7: a bit has BRR ticks of the prescaled clock, or a 256th of that in an LPUART.
func TestLaterUSARTsKeepTheirBaudRates(t *testing.T) {
	for _, tc := range []struct {
		name    string
		af, brr uint32
	}{{"USART2", 7, 50}, {"LPUART1", 12, 50 * 256}} {
		const frame, tc6 = 10 * 50 * 2, 1 << 6
		b := newNamedBench(t, "stm32g431")
		b.route("GPIOA", tc.af, 2, 3)
		b.put(tc.name+".PRESC", 1)
		b.put(tc.name+".BRR", tc.brr)
		b.put(tc.name+".CR1", 1<<29|0xD)
		b.wait(2 * frame) // for the idle frame
		b.put(tc.name+".TDR", 'a', 'b', 'c')
		b.rises(tc.name+".ISR", tc6, 3*frame)
		b.same("the output", string(b.output), "abc")

		b.port(tc.name).Send([]byte("12345678"))
		b.wait(9 * frame)
		for _, c := range "12345678" {
			b.has(tc.name+".RDR", 0xFF, uint32(c))
		}
		b.has(tc.name+".ISR", 1<<5|1<<3, 0)
		b.noticed()
	}
}

// The check values are those of the catalogue of parametrised CRC algorithms, for "123456789".
func TestProgrammableCRC(t *testing.T) {
	for name, tc := range map[string]struct{ cr, polynomial, initial, want uint32 }{
		"CRC-32/JAMCRC": {0xA0, 0x04C11DB7, device.Word, 0x340BC6D9}, "CRC-16/IBM-3740": {0x08, 0x1021, 0xFFFF, 0x29B1},
		"CRC-16/MODBUS": {0xA8, 0x8005, 0xFFFF, 0x4B37}, "CRC-8/SMBUS": {0x10, 0x07, 0, 0xF4}, "CRC-7/MMC": {0x18, 0x09, 0, 0x75},
	} {
		b := newNamedBench(t, "stm32l432")
		b.put("CRC.POL", tc.polynomial)
		b.put("CRC.INIT", tc.initial)
		b.put("CRC.CR", tc.cr|1)
		for _, c := range "123456789" {
			b.WriteRegister(b.at("CRC.DR"), 1, uint32(c))
		}
		b.expect(name, b.at("CRC.DR"), tc.want)
	}
}

// RM0440, 12.4.5: a channel widens each byte to a halfword, and counts down.
func TestChannelCopiesAndWidens(t *testing.T) {
	const ccr, cndtr, cpar, cmar = 0x08, 0x0C, 0x10, 0x14
	b := newNamedBench(t, "stm32g431")
	dma := b.at("DMA1.ISR")
	b.Write32(stmSRAM+0x100, 0x04030201)
	b.set(dma, cpar, stmSRAM+0x100, cmar, stmSRAM+0x200, cndtr, 4, ccr, 1<<14|1<<10|3<<6|3)
	b.wait(100)
	for addr, want := range map[uint32]uint32{stmSRAM + 0x200: 0x00020001, stmSRAM + 0x204: 0x00040003} {
		got, _ := b.Read32(addr)
		b.same("the copy", got, want)
	}
	b.expect("the flags", dma, 7)
	b.expect("the count", dma+cndtr, 0)
	b.same("its interrupt", b.pending(11), true)
}

// RM0351, 34.4: the counter goes from 0 to ARR, on the prescaled clock.
func TestLPTIMCounts(t *testing.T) {
	const arrm, period = 1 << 1, 100 * 4
	b := newNamedBench(t, "stm32l476")
	b.put("LPTIM1.CFGR", 2<<9)
	b.put("LPTIM1.CR", 1)
	b.put("LPTIM1.ARR", 99)
	b.wait(50)
	b.put("LPTIM1.CR", 5)
	for b.get(b.at("LPTIM1.ISR"))&arrm == 0 && b.Cycles() < 4*period {
		b.wait(1)
	}
	b.has("LPTIM1.CNT", device.Word, 99)
	b.put("LPTIM1.ICR", arrm)
	b.rises("LPTIM1.ISR", arrm, period)
}

// RM0351, 3.3.7: flash takes two words at once, and only where it is erased.
func TestFlashOfDoubleWords(t *testing.T) {
	const page, progerr, pgaerr = 0x08000000 + 5*2048, 1 << 3, 1 << 5
	b := newNamedBench(t, "stm32l476")
	program := func(addr uint32, words ...uint32) {
		for i, word := range words {
			b.BusWrite(addr+4*uint32(i), 4, word)
		}
		b.wait(1000)
	}
	holds := func(want uint32) {
		t.Helper()
		got, _ := b.Read32(page + 4)
		b.same("flash", got, want)
	}
	b.put("FLASH.KEYR", 0x45670123, 0xCDEF89AB)
	b.put("FLASH.CR", 1)
	program(page, 1, 0xFF)
	holds(0xFF)
	b.has("FLASH.SR", 0xFFFE, 0)

	program(page, 1, 0x0F)
	holds(0xFF)
	b.has("FLASH.SR", progerr, progerr)
	b.put("FLASH.SR", 0xFFFF)
	program(page+12, 1, 2)
	b.has("FLASH.SR", pgaerr, pgaerr)
	b.noticed(finding.FlashWrite)

	b.put("FLASH.SR", 0xFFFF)
	b.put("FLASH.CR", 5<<3|2, 1<<16|5<<3|2)
	b.wait(4000 * 25) // the data sheet gives at most 24.5 ms
	holds(device.Word)
}

// RM0316, 4.2.3: flash takes halfwords, and only where it is erased.
func TestFlashOfHalfwords(t *testing.T) {
	const addr, pgerr, eop = 0x08001000, 1 << 2, 1 << 5
	b := newNamedBench(t, "stm32f303")
	b.put("FLASH.KEYR", 0x45670123, 0xCDEF89AB)
	b.put("FLASH.CR", 1)
	for _, step := range []struct{ value, holds, flags uint32 }{{0x1234, 0x1234, eop}, {0x0204, 0x1234, pgerr}, {0, 0, eop}} {
		b.BusWrite(addr, 2, step.value)
		b.wait(8 * 70)
		got, _ := b.Read32(addr)
		b.same("flash", got, 0xFFFF0000|step.holds)
		b.has("FLASH.SR", 0xFF, step.flags)
		b.put("FLASH.SR", 0xFF)
	}
}

// RM0351, 6.2.3: MSIRANGE counts only once MSIRGSEL is set.
func TestMSIRanges(t *testing.T) {
	b := newNamedBench(t, "stm32l476")
	b.put("FLASH.ACR", 2)
	for _, step := range []struct {
		cr uint32
		hz uint64
	}{{0xB1, 4e6}, {0xB9, 48e6}, {0x09, 100e3}} {
		b.put("RCC.CR", step.cr)
		b.same("the core's clock", b.CoreClock().Hz(), step.hz)
	}
}

// RM0440, 41.4.9: with AUTOEND, an address that nobody has ends in NACKF and STOPF.
func TestLaterI2CStopsAfterANACK(t *testing.T) {
	b := newNamedBench(t, "stm32g431")
	b.put("GPIOA.OTYPER", 3<<8)
	b.route("GPIOA", 4, 8, 9)
	b.put("I2C2.TIMINGR", 0x30420F13) // the manual's example for 100 kHz at 16 MHz
	b.put("I2C2.CR1", 1)
	b.put("I2C2.CR2", 1<<25|1<<16|1<<13|0x50<<1)
	b.wait(9 * 144)
	b.has("I2C2.ISR", 0x8030, 0x8000)
	b.wait(3 * 160)
	b.has("I2C2.ISR", 0x8030, 0x30)
	b.noticed()
}

// RM0351, 18.4.16: a conversion takes its sampling time and 12.5 cycles.
func TestLaterADCConverts(t *testing.T) {
	const adrdy, eoc = 1 << 0, 1 << 2
	b := newNamedBench(t, "stm32l476")
	b.pin("PA0").DriveVoltage(3.3 / 4)
	b.put("GPIOA.ASCR", 1)
	b.put("ADC123_COMMON.CCR", 1<<16)
	b.put("ADC1.CR", 0, 1<<28)
	b.wait(100)
	b.put("ADC1.CR", 1<<28|1)
	b.wait(100)
	b.has("ADC1.ISR", adrdy, adrdy)
	b.put("ADC1.SMPR1", 4<<15) // 47.5 cycles
	b.put("ADC1.SQR1", 5<<6)
	b.put("ADC1.CR", 1<<28|5)
	b.rises("ADC1.ISR", eoc, 60)
	b.has("ADC1.DR", device.Word, 1024)
	b.noticed()
}

// stm32g4xx-hal 0.1 relies on this.
func TestLaterPWRCanBeReadWithoutItsClock(t *testing.T) {
	b := namedBench{stm32{newBench(t, "stm32g474")}}
	b.put("PWR.CR1", 2<<9)
	b.noticed(finding.ClockOff)
	b.has("PWR.CR1", device.Word, 1<<9)
	b.noticed()
}
