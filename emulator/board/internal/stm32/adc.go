package stm32

import (
	"math"
	"strings"

	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// This file is the analog side of every version of the ADC, which is ideal.

const (
	adcBits      = 12
	adcFullScale = 1<<adcBits - 1
	adcChannels  = 19

	roomCelsius = 25
)

// The groups of channels.
const (
	regular = iota
	injected
)

// A group is a sequence of channels in progress.
type group struct {
	rank uint32 // the next to be converted
	left uint32 // conversions until it needs another trigger
}

// digitise converts to 12 bits, with VREF+ at the supply.
func digitise(volts float64) uint32 { return digitiseAt(volts, wiring.Supply) }

func digitiseAt(volts, reference float64) uint32 {
	if !(volts > 0) {
		return 0
	}
	return uint32(math.Round(min(volts/reference, 1) * adcFullScale))
}

// alignSample places a value of 12 bits and so many sign bits in a data register (RM0090, 13.4). Six bits are aligned in a byte.
func alignSample(value int32, resolution, signBits uint32, left bool) uint32 {
	switch {
	case !left:
		value >>= adcBits - resolution
	case resolution == 6:
		value >>= adcBits - 8 + signBits
	default:
		value <<= 16 - adcBits - signBits
	}
	return uint32(uint16(value))
}

// analogSources are the data sheets' typical values for what an ADC can measure inside the chip.
type analogSources struct {
	referenceVolts           float64
	sensorVolts, sensorSlope float64 // at room temperature, and for each degree more
	batteryDivisor           float64
}

func (s *analogSources) sensorAt(celsius float64) float64 {
	return s.sensorVolts + float64(s.sensorSlope*(celsius-roomCelsius)) // the conversion keeps a host from fusing the operations
}

// A sourceSet says which of those firmware has turned on.
type sourceSet struct{ reference, sensor, battery bool }

// internalChannels has the channel of each source. One that a converter cannot measure has [noChannel].
type internalChannels struct{ reference, sensor, battery uint32 }

const noChannel = math.MaxUint32

func internalChannelsOf(s *slot) internalChannels {
	first, none := s.Name == "ADC1", internalChannels{noChannel, noChannel, noChannel}
	switch family := s.part.family; {
	case s.at.Version == "adc_g0":
		return internalChannels{reference: 13, sensor: 12, battery: 14}
	case first && (family == &f4 || s.part.is("f373")):
		return internalChannels{reference: 17, sensor: 16, battery: 18}
	case first && (family == &f3 || family == &g4):
		return internalChannels{reference: 18, sensor: 16, battery: 17}
	case first:
		return internalChannels{reference: 0, sensor: 17, battery: 18}
	case family == &f3, family == &g4 && s.Name == "ADC4":
		none.reference = 18
	case family == &g4 && s.Name == "ADC3":
		none.reference, none.battery = 18, 17
	case family == &g4 && s.Name == "ADC5":
		return internalChannels{reference: 18, sensor: 4, battery: 17}
	case family == &l4 && s.Name == "ADC3":
		none.sensor, none.battery = 17, 18
	}
	return none
}

// analogInputs is what a converter's channels lead to.
type analogInputs struct {
	adc          *slot
	pads         [adcChannels]*pad
	internal     internalChannels
	batteryVolts func() float64
}

func newAnalogInputs(s *slot, batteryVolts func() float64) *analogInputs {
	in := &analogInputs{adc: s, internal: internalChannelsOf(s), batteryVolts: batteryVolts}
	for channel := range in.pads {
		in.pads[channel] = s.chip.pad(s.padOfSignal(numbered("IN", channel)))
	}
	return in
}

// padOfChannel returns nil for a channel that has no pin.
func (in *analogInputs) padOfChannel(channel uint32) *pad {
	if channel >= adcChannels {
		return nil
	}
	return in.pads[channel]
}

// volts returns the input of a channel. A finding blames the instruction at origin.
func (in *analogInputs) volts(channel uint32, on sourceSet, origin uint32) float64 {
	if p := in.padOfChannel(channel); p != nil {
		return in.voltsOfPad(p, origin)
	}
	part := in.adc.part
	sources, older := &part.signature.analog, part.is("f405")
	switch {
	case channel == in.internal.battery && on.battery && older:
		return in.batteryVolts() / 2
	case channel == in.internal.battery && on.battery:
		return in.batteryVolts() / sources.batteryDivisor
	case channel == in.internal.reference && on.reference:
		return sources.referenceVolts
	case on.sensor && (channel == in.internal.sensor || channel == in.internal.battery && part.family == &f4 && !older):
		return sources.sensorAt(roomCelsius)
	case part.family != &f4 && channel != in.internal.battery && channel != in.internal.reference && channel != in.internal.sensor && channel != 0:
		in.adc.Lacks(0, numbered("channel ", int(channel))) // which may be an amplifier's or a DAC's
	}
	return 0
}

func (in *analogInputs) voltsOfPad(p *pad, origin uint32) float64 {
	switch {
	case p.mode() != modeAnalog:
		in.adc.report(finding.PinNotConnected, origin, "converts "+p.pin.Name()+", which is not in analog mode",
			"turn on the GPIO port's clock, and set the pin's mode to analog; its digital input and its pull distort the reading")
	case p.port.analogSwitchIsOpen(p.n):
		in.adc.report(finding.PinNotConnected, origin, "converts "+p.pin.Name()+", whose analog switch is open", "set the pin's bit in its port's ASCR")
		return 0
	}
	return p.pin.Voltage()
}

// triggerName returns the name of the trigger that a value of EXTSEL or JEXTSEL chooses, or "" if it is not known.
func (in *analogInputs) triggerName(g int, choice uint32) string {
	s := in.adc
	if names := s.at.Triggers(numbered([...]string{"ADC_EXT_TRG", "ADC_JEXT_TRG"}[g], int(choice))); len(names) > 0 {
		return names[0]
	}
	if names := strings.Fields(adcTriggers(s)[g]); int(choice) < len(names) && names[choice] != "-" {
		return names[choice]
	}
	return ""
}

// adcTriggers returns the triggers of each group where the tables lack them, in the order of the field's values.
func adcTriggers(s *slot) [2]string {
	switch family := s.part.family; {
	case family == &g4:
		return [2]string{}
	case s.at.Version == "adc_g0":
		return [2]string{"TIM1_TRGO2 TIM1_CH4 TIM2_TRGO TIM2_CH4 - TIM2_CH3 - EXTI_11"}
	case s.part.is("f373"):
		return [2]string{
			"TIM19_TRGO TIM19_CH3 TIM19_CH4 TIM2_CH2 TIM3_TRGO TIM4_CH4 EXTI_11",
			"TIM19_CH1 TIM19_CH2 TIM2_TRGO TIM2_CH1 TIM3_CH4 TIM4_TRGO EXTI_15",
		}
	case family == &f3 && instanceNumber(s.Name) > 2:
		return [2]string{
			"TIM3_CH1 TIM2_CH3 TIM1_CH3 TIM8_CH1 TIM8_TRGO EXTI_2 TIM4_CH1 TIM2_TRGO TIM8_TRGO2 TIM1_TRGO TIM1_TRGO2 TIM3_TRGO TIM4_TRGO TIM7_TRGO TIM15_TRGO TIM2_CH1",
			"TIM1_TRGO TIM1_CH4 TIM4_CH3 TIM8_CH2 TIM8_CH4 TIM4_CH3 TIM4_CH4 TIM4_TRGO TIM1_TRGO2 TIM8_TRGO TIM8_TRGO2 TIM1_CH3 TIM3_TRGO TIM2_TRGO TIM7_TRGO TIM15_TRGO",
		}
	}
	return [2]string{
		"TIM1_CH1 TIM1_CH2 TIM1_CH3 TIM2_CH2 TIM3_TRGO TIM4_CH4 EXTI_11 TIM8_TRGO TIM8_TRGO2 TIM1_TRGO TIM1_TRGO2 TIM2_TRGO TIM4_TRGO TIM6_TRGO TIM15_TRGO TIM3_CH4",
		"TIM1_TRGO TIM1_CH4 TIM2_TRGO TIM2_CH1 TIM3_CH4 TIM4_TRGO EXTI_15 TIM8_CH4 TIM1_TRGO2 TIM8_TRGO TIM8_TRGO2 TIM3_CH3 TIM3_TRGO TIM3_CH1 TIM6_TRGO TIM15_TRGO",
	}
}

// awaitTrigger moves a group's tap to a trigger, which may be nil.
func awaitTrigger(t *tap, from *trigger) {
	if from != nil {
		from.awaitedByADC = true
	}
	t.listen(from.pin(), clock.Anything)
}

// takesEdge reports whether a value of EXTEN or JEXTEN chooses an edge.
func takesEdge(edges uint32, rising bool) bool {
	const onRising, onFalling = 1, 2
	return rising && edges&onRising != 0 || !rising && edges&onFalling != 0
}

// skipLaps is given the ticks at which a continuous sequence began and ended its last round; the first is 0 if it is
// not known. It returns the end of a later round, which leaves at least one whole round to be made before now.
func skipLaps(began, ended, now uint64) uint64 {
	if lap := ended - began; began != 0 && now-ended > 2*lap {
		return ended + ((now-ended)/lap-1)*lap
	}
	return ended
}
