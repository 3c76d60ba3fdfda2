package board_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// Where the STM32F4's peripherals lie (RM0090, table 1).
const (
	stmTIM2   = 0x40000000
	stmTIM3   = 0x40000400
	stmIWDG   = 0x40003000
	stmUSART2 = 0x40004400
	stmI2C1   = 0x40005400
	stmTIM1   = 0x40010000
	stmADC1   = 0x40012000
	stmSPI1   = 0x40013000
	stmSYSCFG = 0x40013800
	stmEXTI   = 0x40013C00
	stmGPIOA  = 0x40020000
	stmGPIOB  = 0x40020400
	stmGPIOC  = 0x40020800
	stmCRC    = 0x40023000
	stmRCC    = 0x40023800
	stmFLASH  = 0x40023C00
	stmDMA1   = 0x40026000
	stmDMA2   = 0x40026400
	stmRNG    = 0x50060800

	stmSRAM = 0x20000000
)

// An stm32 is a bench with an STM32F429 whose peripherals all have their clocks,
// at the 16 MHz of a reset.
type stm32 struct{ *bench }

func newSTM32(t *testing.T) stm32 {
	t.Helper()
	b := stm32{newBench(t, "stm32f429zi")}
	b.write(stmRCC+0x30, 0x6017FF)
	b.write(stmRCC+0x34, 0x40)
	b.write(stmRCC+0x40, 0xD0FEC1FF)
	b.write(stmRCC+0x44, 0x377733)
	return b
}

// alternate switches pin n of port A to an alternate function.
func (b stm32) alternate(n, af uint32) {
	afr := stmGPIOA + 0x20 + n/8*4
	b.write(afr, b.get(afr)|af<<(n%8*4))
	b.write(stmGPIOA, b.get(stmGPIOA)|2<<(2*n))
}

// withI2CPins gives I2C1 the pins PB6 and PB7, as open-drain outputs.
func (b stm32) withI2CPins() {
	b.set(stmGPIOB, 0x20, 0x44<<24, 0x04, 3<<6, 0, 0xA<<12)
}

// edgesOf records the cycles from now at which a pin changes.
func (b stm32) edgesOf(name string) *[]uint64 {
	var cycles []uint64
	start := b.Cycles()
	b.pin(name).OnChange(clock.Nothing, func(wiring.Level) { cycles = append(cycles, b.Cycles()-start) })
	return &cycles
}

func (b stm32) same(what string, got, want any) {
	b.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		b.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (b stm32) pending(irq uint32) bool { return b.get(nvicPending+irq/32*4)>>(irq%32)&1 != 0 }

// The sizes are those of the data sheets' ordering tables.
func TestSTM32PartNumbersGiveTheMemories(t *testing.T) {
	for name, want := range map[string][]uint64{
		"STM32F401CBUx": {128, 64},
		"STM32F401RDTx": {384, 96},
		"stm32f411cc":   {256, 128},
		"STM32F405RGT6": {1024, 112, 16, 64},
		"STM32F407VE":   {512, 112, 16, 64},
		"STM32F429xx":   {2048, 112, 16, 64, 64},
	} {
		b := stm32{newBench(t, name)}
		var kib []uint64
		for _, m := range b.Board().Memories {
			kib = append(kib, m.Size>>10)
		}
		b.same(name, kib, want)
		b.expect(name+"'s flash size register", 0x1FFF7A20, uint32(want[0])<<16|0xFFFF)
	}
	for _, name := range []string{"STM32F401RG", "STM32F4290", "STM32F746ZG"} {
		if entry, err := board.Find(name); err == nil {
			t.Errorf("%s was taken for %s", name, entry.Name)
		}
	}
}

func TestSTM32ReportsWhatIsNotModelled(t *testing.T) {
	for _, tc := range []struct {
		addr, value uint32
		name        string
	}{
		{0x40012C00, 1, "SDIO"},
		{0x50050000, 1, "DCMI"},
		{0xD0000000, 1, "FMC"},
		{0xE000E108, 1 << (81 - 64), "the interrupt for floating-point exceptions"}, // PM0214, 4.6.7
		{0x1FFF7800, 0, "this part of OTP"},
		{stmUSART2 + 0x14, 1 << 3, "USART2's half-duplex mode"},
		{stmUSART2 + 0x0C, 1 << 12, "USART2's ninth data bit"},
		{stmSPI1, 1 << 6, "SPI1's slave mode"},
		{stmSPI1 + 0x1C, 1 << 11, "SPI1's I2S mode"},
		{stmI2C1, 3, "I2C1's SMBus mode"},
		{stmTIM1 + 0x44, 1 << 12, "TIM1's break input"},
		{stmTIM2 + 0x18, 0xF1, "TIM2's input filter"},
		{stmADC1 + 0x304, 6, "ADC123_COMMON's multi mode"},
		{stmDMA2 + 0x10, 1 << 5, "DMA2's flow control by a peripheral"},
		{stmSYSCFG, 3, "SYSCFG's remapping of memory"},
	} {
		b := newSTM32(t)
		b.write(tc.addr, tc.value)
		b.same(tc.name, b.unmodelled, []emulator.Unmodelled{{Name: tc.name, Addr: tc.addr, Write: true}})
	}
}

func TestSTM32PeripheralNeedsItsClock(t *testing.T) {
	b := stm32{newBench(t, "stm32f401")}
	b.write(stmTIM2+timARR, 99)
	b.expect("with no clock", stmTIM2+timARR, 0)
	b.write(stmRCC+0x40, 1)
	b.expect("with a clock", stmTIM2+timARR, 0xFFFFFFFF)
	b.write(stmTIM2+timCR1, 1)
	b.wait(10)
	b.write(stmRCC+0x40, 0)
	b.wait(1000)
	b.write(stmRCC+0x40, 1)
	b.expect("after a pause", stmTIM2+timCNT, 10)
	b.write(stmRCC+0x20, 1, 0)
	b.expect("after a reset", stmTIM2+timCNT, 0)
}

func TestSTM32ClockTree(t *testing.T) {
	for _, tc := range []struct {
		chip          string
		m, n, p, q    uint32
		crystal, core uint64
	}{
		{"stm32f407", 8, 336, 2, 7, 8e6, 168e6}, // Discovery
		{"stm32f429", 4, 180, 2, 0, 8e6, 180e6}, // Nucleo
		{"stm32f405", 6, 168, 2, 7, 12e6, 168e6},
		{"stm32f401", 25, 336, 4, 7, 25e6, 84e6}, // Black Pill
		{"stm32f411", 12, 96, 2, 4, 25e6, 100e6},
		{"stm32f429", 6, 102, 8, 0, 12e6, 25.5e6},
	} {
		b := stm32{newBench(t, tc.chip)}
		var assumed []uint64
		b.OnAssumeCrystal(func(a emulator.Assumption) { assumed = append(assumed, a.Hz) })
		b.write(stmRCC, 0x10083)
		b.changes("HSERDY after 2 ms", stmRCC, 0x10083, 0x30083, 32000)
		b.set(stmRCC, 4, 1<<22|tc.q<<24|(tc.p/2-1)<<16|tc.n<<6|tc.m, 0, 0x1030083, 8, 0x1402) // APB1 at a quarter
		b.changes("SWS once the PLL has locked", stmRCC+8, 0x1402, 0x140A, 1600)
		b.same("the crystal", assumed, []uint64{tc.crystal})
		b.same("HCLK", b.CoreClock().Hz(), tc.core)
		b.same("SysTick's reference", b.SysTickClock().Hz(), tc.core/8)

		b.write(stmRCC, 0)
		b.expect("what the core runs on stays on", stmRCC, 0x3030000)
		b.write(stmRCC+0x40, 1)
		b.write(stmTIM2+timCR1, 1)
		b.wait(1000)
		b.expect("a timer runs at twice its bus", stmTIM2+timCNT, 500)
	}
}

func TestSTM32ClockOutput(t *testing.T) {
	b := newSTM32(t)
	b.write(stmRCC+8, 6<<24) // MCO1 is HSI/4
	b.alternate(8, 0)
	edges := b.edgesOf("PA8")
	b.wait(7)
	b.same("PA8", *edges, []uint64{2, 4, 6})
}

func TestSTM32Pins(t *testing.T) {
	b := newSTM32(t)
	pin := b.pin("PC3")
	b.set(stmGPIOC, 0x00, 1<<6, 0x18, 1<<19|1<<3)
	b.same("setting wins in BSRR", pin.Level(), wiring.High)
	b.write(stmGPIOC+0x04, 1<<3)
	b.same("an open drain", pin.Level(), wiring.Floating)
	b.write(stmGPIOC+0x0C, 1<<6)
	b.expect("pulled up", stmGPIOC+0x10, 1<<3)
	pin.Drive(wiring.Low)
	b.expect("driven from outside", stmGPIOC+0x10, 0)
	b.WriteRegister(stmGPIOC+0x1A, 2, 1<<3)
	b.expect("the upper half of BSRR alone", stmGPIOC+0x14, 0)
	b.write(stmGPIOC+0x1C, 0x10008, 0x8, 0x10008)
	b.write(stmGPIOC, 1)
	b.expect("a locked pin keeps its mode", stmGPIOC, 1<<6|1)
}

func TestSTM32ExternalInterrupt(t *testing.T) {
	b := newSTM32(t)
	b.write(stmSYSCFG+0x14, 2<<4)                 // line 13 is port C's
	b.set(stmEXTI, 0x0C, 1<<13, 0x00, 1<<13|1<<1) // falling edges
	b.pin("PA13").Drive(wiring.Low)
	b.pin("PC13").Drive(wiring.High)
	b.expect("another port, and a rising edge", stmEXTI+0x14, 0)
	b.pin("PC13").Drive(wiring.Low)
	b.write(stmEXTI+0x10, 1<<1)
	b.expect("a falling edge, and software", stmEXTI+0x14, 1<<13|1<<1)
	b.same("EXTI15_10 and EXTI1", []bool{b.pending(40), b.pending(7)}, []bool{true, true})
	b.write(stmEXTI+0x14, 1<<1)
	b.expect("SWIER clears with PR", stmEXTI+0x10, 0)
}

func TestSTM32FlashProgramming(t *testing.T) {
	const sr, cr, word = stmFLASH + 0x0C, stmFLASH + 0x10, 0x08004000
	b := newSTM32(t)
	b.write(cr, 0x201)
	b.write(word, 0)
	b.expect("locked: PGSERR", sr, 1<<7)
	b.set(stmFLASH, 0x0C, 0xFF, 0x04, 0x45670123, 0x04, 0xCDEF89AB, 0x10, 0x201)
	b.WriteRegister(word, 1, 0)
	b.expect("a byte where words were chosen: PGPERR", sr, 1<<6)
	b.write(sr, 0xFF)
	b.write(word, 0x00FFFF0F, 0xF0F0F0F0)
	b.changes("two words of 16 µs", sr, 1<<16, 0, 2*256)
	b.expect("bits are only cleared", word, 0x00F0F000)
	b.write(word-4, 0)
	b.wait(256)
	b.write(cr, 0x101020A) // sector 1, with EOPIE
	b.changes("an erase of 250 ms", sr, 1<<16, 1, 4e6)
	b.expect("erased", word, 0xFFFFFFFF)
	b.expect("sector 0", word-4, 0)
	b.same("the interrupt", b.pending(4), true)
}

// The data sheet gives 4096 ms for a prescaler of 32 and the largest reload.
// RM0090, 3.6.1 and 3.6.3.
func TestSTM32FlashMisuse(t *testing.T) {
	const keyr, sr, cr, key1, key2 = stmFLASH + 0x04, stmFLASH + 0x0C, stmFLASH + 0x10, 0x45670123, 0xCDEF89AB
	b := newSTM32(t)
	b.write(keyr, key2)
	b.noticed(finding.FlashKey)
	b.write(keyr, key1, key2)
	b.expect("a wrong key locks CR", cr, 1<<31)

	b.Reset(emulator.SystemReset)
	b.unmodelled = nil
	b.write(keyr, key1, key2)
	b.expect("until a reset", cr, 0)
	b.write(cr, 1<<16)
	b.expect("STRT alone sets no flag", sr, 0)
	b.reported("FLASH's start with no erase chosen (unpredictable on the chip)")
}

// RM0090, 6.3 and 7.3.
func TestSTM32RCCResetValues(t *testing.T) {
	for name, want := range map[string][]uint32{
		"stm32f407": {0x7E6791FF, 0x36FEC9FF, 0x00075F33, 0x20003000},
		"stm32f429": {0x7EEF97FF, 0xF6FEC9FF, 0x04777F33, 0x24003000},
	} {
		b := newBench(t, name)
		for i, offset := range []uint32{0x50, 0x60, 0x64, 0x84} {
			b.expect(name, stmRCC+offset, want[i])
		}
	}
}

// RM0090, 6.3.1 and 6.3.20.
func TestSTM32BypassIsFixedWhileAnOscillatorIsOn(t *testing.T) {
	const pwrCR = 0x40007000
	b := newSTM32(t)
	b.write(stmRCC, 0x10083, 0x50083)
	b.expect("HSEBYP", stmRCC, 0x10083)
	b.write(pwrCR, 1<<8)
	b.write(stmRCC+0x70, 1, 5)
	b.expect("LSEBYP", stmRCC+0x70, 1)
}

// RM0090, 8.3.12.
func TestSTM32AnalogPinMakesNoInterrupt(t *testing.T) {
	b := newSTM32(t)
	b.set(stmEXTI, 0x00, 1, 0x08, 1)
	for _, tc := range []struct{ mode, pending uint32 }{{3, 0}, {0, 1}} {
		b.write(stmGPIOA, tc.mode)
		b.pin("PA0").Drive(wiring.High)
		b.pin("PA0").Drive(wiring.Low)
		b.expect("PR", stmEXTI+0x14, tc.pending)
	}
}

func TestSTM32Watchdog(t *testing.T) {
	b := newSTM32(t)
	bitten := errors.New("bitten")
	b.OnReset(func(emulator.ResetCause) { b.Stop(bitten) })
	b.write(stmIWDG+4, 3)
	b.expect("PR is locked", stmIWDG+4, 0)
	b.set(stmIWDG, 0, 0xCCCC, 0, 0x5555, 4, 3)
	b.wait(16e6)
	b.write(stmIWDG, 0xAAAA)
	fed := b.Now()
	if err := b.Run(t.Context()); !errors.Is(err, bitten) {
		t.Fatal(err)
	}
	b.same("the timeout", (b.Now() - fed).Round(time.Millisecond), 4096*time.Millisecond)
}

func TestSTM32ResetFlags(t *testing.T) {
	b := newSTM32(t)
	b.expect("at power-on", stmRCC+0x74, 0x0E000000)
	b.write(stmRCC+0x74, 1<<24)
	b.Reset(emulator.WatchdogReset)
	b.expect("after the watchdog", stmRCC+0x74, 0x24000000)
}

// The unit is CRC-32/MPEG-2, so a message followed by its sum leaves 0.
func TestSTM32CRC(t *testing.T) {
	b := newSTM32(t)
	b.write(stmCRC, 0)
	b.expect("the polynomial's well-known residue", stmCRC, 0xC704DD7B)
	b.write(stmCRC+8, 1)
	b.write(stmCRC, 0x31323334, 0x35363738)
	b.write(stmCRC, b.get(stmCRC))
	b.expect("a message and its sum", stmCRC, 0)
}

func TestSTM32RandomNumbersNeedThePLL(t *testing.T) {
	b := newSTM32(t)
	b.write(stmRNG, 4)
	b.expect("a clock error", stmRNG+4, 0x22)
	b.write(stmRCC, 0x1000083) // Q gives 48 MHz from a reset
	b.wait(1600)
	b.write(stmRNG+4, 0)
	b.changes("40 ticks", stmRNG+4, 0, 1, 14)
	first := b.get(stmRNG + 8)
	b.expect("taken", stmRNG+4, 0)
	b.wait(14)
	if second := b.get(stmRNG + 8); second == first || second == 0 {
		t.Errorf("%#x follows %#x", second, first)
	}
}

func TestSTM32TimeGoesOnWhateverIsWritten(t *testing.T) {
	bases := []uint32{stmTIM1, stmTIM2, stmTIM3, stmUSART2, stmI2C1, stmADC1, stmSPI1, stmEXTI, stmGPIOA, stmFLASH, stmDMA1, stmDMA2, stmRCC}
	values := rapid.OneOf(rapid.Uint32(), rapid.Uint32Range(0, 0xFF), rapid.SampledFrom([]uint32{stmSRAM, stmTIM2, stmDMA2 + 0x10, 0xAAAAAAAA, 0x11111111}))
	rapid.Check(t, func(r *rapid.T) {
		b := newSTM32(t)
		for _, pin := range b.Wiring().Pins()[:16] {
			pin.OnChange(clock.Nothing, func(wiring.Level) {})
		}
		chosen := rapid.SampledFrom(rapid.SliceOfN(rapid.SampledFrom(bases), 1, 4).Draw(r, "peripherals"))
		for range 150 {
			addr := chosen.Draw(r, "base") + 4*rapid.Uint32Range(0, 20).Draw(r, "register")
			b.write(addr, values.Draw(r, "value"))
			b.get(addr)
			b.wait(rapid.Uint64Range(1, 40).Draw(r, "cycles"))
		}
	})
}
