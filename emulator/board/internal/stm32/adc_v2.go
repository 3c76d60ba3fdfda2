package stm32

import (
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

// adcV2 is an analog-to-digital converter of the STM32F4 (RM0090, 13), or the simpler one of the
// STM32F37x. Its registers are in adc_v2_registers.go, and its conversions in adc_v2_conversion.go.
type adcV2 struct {
	*slot
	*analogInputs
	common                     *adcV2Common // nil on the STM32F37x, which has these settings in the RCC and the SYSCFG:
	prescaler, measuresBattery bitField
	irq                        device.Interrupt
	request                    *request
	triggers                   [2]*tap
	converted                  *clock.Event
	adcV2State
}

type adcV2State struct {
	sr, cr1, cr2, htr, ltr, jsqr, dr uint32
	smpr                             [2]uint32 // SMPR2 and SMPR1, which is the order of the channels
	sqr                              [3]uint32 // SQR3 to SQR1, which is the order of the sequence
	jofr, jdr                        [4]uint32

	origin  uint32 // the last write to CR2
	groups  [2]group
	ends    uint64 // the tick at which the conversion in progress ends
	unread  bool   // DR holds a result that has not been read
	dmaOver bool   // the stream has had its last item, and DDS is clear
}

func newADCV2(s *slot, common *adcV2Common, batteryVolts func() float64) *adcV2 {
	a := &adcV2{slot: s, analogInputs: newAnalogInputs(s, batteryVolts), common: common, irq: s.newInterrupt("GLOBAL"), request: s.newRequest("ADC")}
	device.Keep(s.Block, &a.adcV2State)
	a.converted = s.NewEvent("conversion done", clock.Anything, a.update)
	a.request.changed = a.served
	for g := range a.triggers {
		a.triggers[g] = s.newTap(func(rising bool) { a.triggered(g, rising) })
	}
	if a.simple() {
		a.prescaler, a.measuresBattery = s.chip.clockSetting("ADCPRE"), s.chip.setting("VBAT_MON")
	} else {
		common.converters = append(common.converters, a)
	}
	s.declare(a.registers()...)
	return a
}

// Reset implements [emulator.Device].
func (a *adcV2) Reset(cause emulator.ResetCause) {
	a.adcV2State = adcV2State{}
	a.Block.Reset(cause)
	a.listen()
	a.update()
}

// Read implements [emulator.Device].
func (a *adcV2) Read(offset uint32, size uint8) uint32 {
	a.settle()
	return a.Block.Read(offset, size)
}

// Write implements [emulator.Device].
func (a *adcV2) Write(offset uint32, size uint8, value uint32) {
	a.settle()
	a.Block.Write(offset, size, value)
	a.update()
}

// Armed implements [emulator.ListeningDevice]. It lists the pins of the channels that are being
// converted, or will be at a trigger. A trigger from a pin is listed by the EXTI or by the timer
// that it passes through.
func (a *adcV2) Armed() (all []emulator.Armed) {
	for g := range a.groups {
		if a.groups[g].left == 0 && a.triggers[g].pin == nil {
			continue
		}
		for rank := range a.length(g) {
			channel := a.channel(g, rank)
			if p := a.padOfChannel(channel); p != nil && drivable(p.pin) {
				all = append(all, emulator.Armed{
					Pin:     p.pin,
					Effect:  device.EffectOf(a.irq, a.guards(g, channel) && a.cr1&adcAWDIE != 0),
					Changes: a.addresses(adcSR, [...]uint32{regular: adcDR, injected: adcJDR1 + 4*rank}[g]),
				})
			}
		}
	}
	return all
}

// simple reports whether this is the STM32F37x's converter.
func (a *adcV2) simple() bool { return a.common == nil }

func (a *adcV2) noteUse() {
	if !a.simple() {
		a.common.setUsed(slices.ContainsFunc(a.common.converters, (*adcV2).busy))
	}
}

func (a *adcV2) readData() uint32 {
	a.sr, a.unread = a.sr&^adcEOC, false
	a.update()
	return a.dr
}

// statusWritten lets firmware that does not use DMA dismiss a result by clearing EOC.
func (a *adcV2) statusWritten(_, _ uint32) {
	a.unread = a.unread && (a.sr&adcEOC != 0 || a.cr2&adcDMA != 0)
}

func (a *adcV2) controlWritten(old, written uint32) {
	a.origin = a.PC()
	if a.cr2&adcADON == 0 {
		a.groups = [2]group{}
		a.noteUse()
	}
	if (old^a.cr2)&adcDMA != 0 {
		a.dmaOver, a.unread = false, false
	}
	starts := [...]bool{regular: written&adcSWSTART != 0, injected: written&adcJSWSTART != 0}
	if a.simple() { // a write that only sets ADON again starts it too
		starts = [...]bool{regular: written&adcSimpleSWSTART != 0 || written == old, injected: written&adcSimpleJSWSTART != 0}
	}
	for g, asked := range starts {
		if asked && old&adcADON != 0 {
			a.start(g)
		}
	}
	a.listen()
}

// trigger returns the field that chooses a group's trigger, and the one that chooses its edges.
func (a *adcV2) trigger(g int) (choice, edges uint32) {
	if a.simple() { // three bits, of which the last value is software's, and then one that enables the rising edge
		const software = 7
		fields := a.cr2 >> [...]int{regular: 17, injected: 12}[g]
		return fields & software, device.Bits(fields&software != software, fields>>3&1)
	}
	if g == injected {
		return device.Extract(a.cr2, adcJEXTSEL), device.Extract(a.cr2, adcJEXTEN)
	}
	return device.Extract(a.cr2, adcEXTSEL), device.Extract(a.cr2, adcEXTEN)
}

// listen taps the triggers that are in use.
func (a *adcV2) listen() {
	for g, tap := range a.triggers {
		var from *trigger
		if choice, edges := a.trigger(g); edges != 0 && a.cr2&adcADON != 0 {
			from = a.chosenTrigger(a.triggerName(g, choice), adcCR2)
		}
		awaitTrigger(tap, from)
	}
}

func (a *adcV2) triggered(g int, rising bool) {
	if _, edges := a.trigger(g); !a.closed() && takesEdge(edges, rising) {
		a.settle()
		a.start(g)
		a.update()
	}
}

// served ends the requests after the stream's last item, unless DDS is set.
func (a *adcV2) served(served bool) {
	if served && !a.simple() && a.cr2&adcDDS == 0 && !a.request.midTransfer() {
		a.dmaOver = true
	}
}

func (a *adcV2) usesDMA() bool { return a.cr2&adcDMA != 0 && !a.dmaOver }

// interrupts returns the flags whose interrupts are enabled.
func (a *adcV2) interrupts() uint32 {
	return device.Bits(a.cr1&adcEOCIE != 0, adcEOC) | device.Bits(a.cr1&adcAWDIE != 0, adcAWD) |
		device.Bits(a.cr1&adcJEOCIE != 0, adcJEOC) | device.Bits(a.cr1&adcOVRIE != 0, adcOVR)
}

// update schedules no event for a conversion that could set no flag, so a
// converter that runs freely and is read now and then costs nothing in between.
func (a *adcV2) update() {
	a.settle()
	a.irq.Set(a.sr&a.interrupts() != 0)
	a.request.set(a.usesDMA() && a.unread && a.sr&adcOVR == 0)
	possible := adcEOC | device.Bits(a.groups[injected].left > 0 || a.cr1&adcJAUTO != 0, adcJEOC|adcJSTRT) |
		device.Bits(a.cr1&(adcAWDEN|adcJAWDEN) != 0, adcAWD) | device.Bits(a.detectsOverrun(), adcOVR)
	if !a.busy() || possible&^a.sr == 0 && !a.usesDMA() {
		a.converted.Cancel()
		return
	}
	a.converted.Effect = device.EffectOf(a.irq, possible&a.interrupts() != 0)
	if a.usesDMA() {
		a.converted.Effect = clock.Anything
	}
	a.converted.At(a.ends)
}
