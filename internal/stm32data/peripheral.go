package stm32data

import (
	"iter"
	"strings"
)

// A Peripheral is one instance in a chip. Its signals have names such as TX, CH1 and GLOBAL.
type Peripheral struct {
	Name string
	Base uint32

	// Version is that of its design, such as usart_v3, and Block tells the kinds within a version
	// apart, such as LPUART. Both are "" if the crate does not describe its registers.
	Version, Block string

	connections string // its rows of the table
}

func newPeripheral(words []string, connections string) Peripheral {
	p := Peripheral{Name: words[0], Base: number(words[1]), connections: "\n" + connections}
	if len(words) > 2 {
		p.Version, p.Block = words[2], words[3]
	}
	return p
}

// row returns what follows some words at the start of a row, or "" if no row begins so.
func (p *Peripheral) row(start string) string { return restOfLine(p.connections, "\n"+start+" ") }

func restOfLine(text, start string) string {
	_, rest, _ := strings.Cut(text, start)
	rest, _, _ = strings.Cut(rest, "\n")
	return rest
}

// Bus returns the clock of its bus, such as PCLK1.
func (p *Peripheral) Bus() string { return p.row("bus") }

// Kernel returns the clock that it counts, such as PCLK1_TIM, or the field of the RCC
// that chooses one, such as CCIPR.USART1SEL.
func (p *Peripheral) Kernel() string { return p.row("kernel") + p.row("mux") }

// Enable returns the field of the RCC that turns its clock on, such as APB1ENR.USART2EN, or "".
func (p *Peripheral) Enable() string { return p.row("enable") }

// Reset returns the field of the RCC that holds it in reset, or "".
func (p *Peripheral) Reset() string { return p.row("reset") }

// Interrupt returns the number of the interrupt that a signal raises.
func (p *Peripheral) Interrupt(signal string) (irq int, ok bool) {
	first, _, _ := strings.Cut(p.row("irq "+signal), " ")
	return int(number(first)), first != ""
}

// Triggers returns the outputs of other peripherals, such as TIM2_TRGO, that lead to an input, such
// as DAC_CHX_TRG4. Where there are two, a bit of the SYSCFG chooses.
func (p *Peripheral) Triggers(input string) []string {
	return strings.Fields(p.row("trigger " + input))
}

// A Pin can carry a signal.
type Pin struct {
	Port, Number uint8 // PB6 is 1 and 6

	// AF is the number of the alternate function. An additional function, such as an ADC's input, needs none.
	AF         uint8
	Additional bool
}

// Pins yields those that can carry a signal, in any of the die's packages.
func (p *Peripheral) Pins(signal string) iter.Seq[Pin] {
	return func(yield func(Pin) bool) {
		for word := range strings.FieldsSeq(p.row("pin " + signal)) {
			name, af, alternate := strings.Cut(word, ":")
			if !yield(Pin{Port: name[1] - 'A', Number: uint8(number(name[2:])), AF: uint8(number(af)), Additional: !alternate}) {
				return
			}
		}
	}
}

// A Route leads a request to a DMA controller.
type Route struct {
	To string // a channel or a stream, such as DMA1_CH3, or else DMAMUX1

	// Request is the number by which the channel, or the DMAMUX, selects it.
	Request uint32

	// Remaps are the settings of the SYSCFG under which the route exists.
	Remaps []Remap
}

// A Remap is a field of the SYSCFG, such as CFGR1.TIM16_DMA_RMP, and its value.
type Remap struct {
	Field string
	Value uint32
}

// Routes yields those of a request for DMA.
func (p *Peripheral) Routes(signal string) iter.Seq[Route] {
	return func(yield func(Route) bool) {
		for word := range strings.FieldsSeq(p.row("dma " + signal)) {
			parts := strings.Split(word, "/")
			to, request, _ := strings.Cut(parts[0], ":")
			route := Route{To: to, Request: number(request)}
			for _, remap := range parts[1:] {
				field, value, _ := strings.Cut(remap, "=")
				route.Remaps = append(route.Remaps, Remap{Field: field, Value: number(value)})
			}
			if !yield(route) {
				return
			}
		}
	}
}
