package stm32data_test

import (
	"slices"
	"testing"

	"github.com/embsim/embsim/internal/stm32data"
)

func chip(die, letters string) *stm32data.Chip {
	all := stm32data.Dies()
	return all[slices.IndexFunc(all, func(d stm32data.Die) bool { return d.Name == die })].Chip(letters)
}

// The values are those of RM0090 and of the STM32F407's data sheet.
func TestConnectionsOfAUSART(t *testing.T) {
	usart := chip("stm32f407", "VG").Peripheral("USART2")
	irq, _ := usart.Interrupt("GLOBAL")
	if usart.Base != 0x40004400 || irq != 38 || usart.Enable() != "APB1ENR.USART2EN" || usart.Bus() != "PCLK1" {
		t.Errorf("USART2 is at %#x, with interrupt %d, %s and %s", usart.Base, irq, usart.Enable(), usart.Bus())
	}
	if got := slices.Collect(usart.Pins("TX")); !slices.Equal(got, []stm32data.Pin{{Port: 0, Number: 2, AF: 7}, {Port: 3, Number: 5, AF: 7}}) {
		t.Errorf("TX is on %v", got)
	}
	if got := slices.Collect(usart.Routes("TX")); len(got) != 1 || got[0].To != "DMA1_CH6" || got[0].Request != 4 {
		t.Errorf("TX leads to %v", got)
	}
	if got := usart.Registers().Field("CR1.UE"); got.Offset != 0xC || got.Bits != 1<<13 {
		t.Errorf("UE is %+v", got)
	}
}

// A name that led nowhere would leave a peripheral running without its clock.
func TestEveryClockBitIsInTheRCC(t *testing.T) {
	for _, die := range stm32data.Dies() {
		c := die.Chip(die.Parts[0])
		rcc := c.Peripheral("RCC").Registers()
		for _, p := range c.Peripherals {
			for _, name := range []string{p.Enable(), p.Reset()} {
				if name != "" && rcc.Field(name).Bits == 0 {
					t.Errorf("%s: the RCC has no %s for %s", die.Name, name, p.Name)
				}
			}
		}
	}
}
