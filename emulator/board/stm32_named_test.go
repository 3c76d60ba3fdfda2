package board_test

import (
	"strings"
	"testing"

	"github.com/embsim/embsim/emulator/device"
)

// A namedBench works the registers of any STM32 by their names. The values are the manuals'.
type namedBench struct{ stm32 }

// newNamedBench returns a chip whose peripherals all have their clocks, at the speed of a reset.
func newNamedBench(t *testing.T, chip string) namedBench {
	t.Helper()
	b := namedBench{stm32{newBench(t, chip)}}
	for _, name := range []string{"AHBENR", "AHB1ENR", "AHB2ENR", "APB1ENR", "APB1ENR1", "APB1ENR2", "APB2ENR"} {
		if addr, ok := b.find("RCC." + name); ok {
			b.write(addr, device.Word)
		}
	}
	return b
}

func (b namedBench) find(name string) (uint32, bool) {
	peripheral, register, _ := strings.Cut(name, ".")
	for _, p := range b.Peripherals() {
		if p.Name != peripheral {
			continue
		}
		for _, r := range device.RegistersOf(p) {
			if r.String() == register {
				return p.Base + r.Offset, true
			}
		}
	}
	return 0, false
}

// at returns the address of a register such as USART1.CR1.
func (b namedBench) at(name string) uint32 {
	b.t.Helper()
	addr, ok := b.find(name)
	if !ok {
		b.t.Fatalf("there is no register %s", name)
	}
	return addr
}

func (b namedBench) put(name string, values ...uint32) {
	b.t.Helper()
	b.write(b.at(name), values...)
}

// has checks some bits of a register.
func (b namedBench) has(name string, mask, want uint32) {
	b.t.Helper()
	if got := b.get(b.at(name)) & mask; got != want {
		b.t.Errorf("%s & %#x is %#x at cycle %d, want %#x", name, mask, got, b.Cycles(), want)
	}
}

// rises checks that a flag is set in exactly the last of so many cycles.
func (b namedBench) rises(name string, flag uint32, cycles uint64) {
	b.t.Helper()
	b.wait(cycles - 1)
	b.has(name, flag, 0)
	b.wait(1)
	b.has(name, flag, flag)
}

// route switches pins of a port to an alternate function.
func (b namedBench) route(port string, af uint32, pins ...uint32) {
	b.t.Helper()
	moder := b.at(port + ".MODER")
	for _, n := range pins {
		afr := moder + 0x20 + n/8*4
		b.write(afr, b.get(afr)|af<<(n%8*4))
		b.write(moder, b.get(moder)&^(3<<(2*n))|2<<(2*n))
	}
}
