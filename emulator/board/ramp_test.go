package board_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/embsim/embsim/emulator"
)

// TestRampsForetellTheCounters holds the course that each counter gives for skipping waits to what it then reads.
func TestRampsForetellTheCounters(t *testing.T) {
	for name, c := range map[string]struct {
		chip    string
		setUp   []uint32 // addresses and values
		counter uint32
	}{
		"CMSDK timer":             {"mps2-an386", []uint32{0x40000008, 9000, 0x40000000, 1}, 0x40000004},
		"dual timer of 16 bits":   {"mps2-an386", []uint32{0x40002000, 0x7_0800, 0x40002008, 0xC4}, 0x40002004},
		"FPGA counter":            {"mps2-an386", []uint32{0x4002801C, 6, 0x40028018, 0xFFFF_0000}, 0x40028018},
		"FPGA hundredths":         {"mps2-an386", nil, 0x40028014},
		"nRF RTC":                 {"nrf52840", []uint32{0x40000008, 1, 0x40011508, 2, 0x40011000, 1}, 0x40011504},
		"nRF timer of 8 bits":     {"nrf52840", []uint32{0x40008508, 1, 0x40008000, 1}, 0x40008040},
		"nRF timer with a period": {"nrf52840", []uint32{0x40008544, 700, 0x40008200, 2, 0x40008000, 1}, 0x40008040},
		"STM32 timer":             {"stm32f429", []uint32{0x40023840, 1, 0x40000028, 6, 0x4000002C, 999, 0x40000014, 1, 0x40000000, 1}, 0x40000024},
		"STM32 timer, down":       {"stm32f429", []uint32{0x40023840, 1, 0x4000002C, 9999, 0x40000000, 0x11}, 0x40000024},
		"STM32 timer, centred":    {"stm32f429", []uint32{0x40023840, 1, 0x40000028, 2, 0x4000002C, 999, 0x40000000, 0x21}, 0x40000024},
	} {
		t.Run(name, func(t *testing.T) {
			b, r := newBench(t, c.chip), rand.New(rand.NewPCG(1, 2))
			b.set(0, c.setUp...)
			b.wait(100_000)
			all := b.Peripherals()
			p := all[slices.IndexFunc(all, func(p emulator.Peripheral) bool { return p.Contains(c.counter) })]
			foretold := 0
			for range 500 {
				ramp, into, ok := p.Device.(emulator.CountingDevice).Ramp(c.counter - p.Base)
				b.wait(1 + r.Uint64N(1<<r.IntN(15)))
				if p.Base+into != c.counter {
					b.write(c.counter, 1)
				}
				if !ok {
					continue
				}
				if want, lasts := ramp.At(b.Cycles()); lasts {
					b.expect("the count", p.Base+into, want)
					foretold++
				}
			}
			if foretold < 300 {
				t.Errorf("only %d of 500 counts were foretold", foretold)
			}
		})
	}
}
