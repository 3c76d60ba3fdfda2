package stm32

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// The slave modes, by the value of SMS. The first three have a bit for each input
// whose edges an encoder counts.
const (
	slaveEncoder = 1 + iota
	_
	slaveEncoderBoth
	slaveReset
	slaveGated
	slaveTrigger
	slaveClock
)

// The sources of the trigger, by the value of TS. Those below and above are other timers.
const (
	triggerEdges = 4 + iota // both edges of TI1
	triggerInput1
	triggerInput2
	triggerExternal
)

// What a channel captures, by the value of CCxS.
const (
	captureOwn     = 1
	captureOther   = 2 // the input of the other channel in its pair
	captureTrigger = 3
)

func (t *timer) slaveMode() uint32 { return device.Extract(t.smcr, timSMS) }
func (t *timer) triggerSource() uint32 {
	return device.Extract(t.smcr, timTS) | device.Extract(t.smcr, timUpperTS)<<3
}

func (t *timer) encodes() bool {
	return slaveEncoder <= t.slaveMode() && t.slaveMode() <= slaveEncoderBoth
}

func (t *timer) externallyClocked() bool {
	return t.encodes() || t.slaveMode() == slaveClock || t.smcr&timECE != 0
}

func (t *timer) enabled() bool {
	return t.cr1&timCEN != 0 && (t.slaveMode() != slaveGated || t.gateOpen)
}

// connect gives the timer its signals and its triggers.
func (t *timer) connect() {
	rerouted := func() {
		t.settle()
		t.reconfigure()
	}
	for n := range t.kind.channels {
		name := numbered("CH", n+1)
		t.pins[n], t.inverse[n] = t.newSignal(name), t.newSignal(name+"N")
		for _, out := range []*signal{t.pins[n], t.inverse[n]} {
			out.waveform, out.rerouted = t.sync, rerouted
		}
		t.references[n] = t.newTrigger(name)
		t.references[n].wire.SetWaveform(t.sync)
		t.inputs[n] = t.newTap(t.onEdge(func(rising bool) { t.inputEdge(n, rising) }))
	}
	t.outputs = []masterOutput{{t.newTrigger("TRGO"), timMMS}}
	if t.at.Block == "TIM_ADV" && t.part.family != &f4 {
		t.outputs = append(t.outputs, masterOutput{t.newTrigger("TRGO2"), timMMS2})
	}
	for _, o := range t.outputs {
		o.wire.SetWaveform(t.sync)
	}
	t.etr = t.newSignal("ETR")
	t.etr.rerouted = rerouted
	t.external = t.newTap(t.onEdge(t.externalEdge))
	t.internal = t.newTap(t.onEdge(t.triggerEdge))
}

// Armed implements [emulator.ListeningDevice].
func (t *timer) Armed() (all []emulator.Armed) {
	const everything = timUpdate | timChannels | timTrigger
	add := func(pin *wiring.Pin, flags uint32) {
		if drivable(pin) && flags != 0 {
			changes := t.addresses(timCR1, timSR, timCNT, timCCR1, timCCR1+4, timCCR1+8, timCCR1+12)
			all = append(all, emulator.Armed{Pin: pin, Effect: t.effectOf(flags), Changes: changes})
		}
	}
	for n := range t.kind.channels {
		// An input that drives the counter can lead to any flag. One that is only captured sets the flags of the channels that capture it.
		add(t.inputs[n].pin, device.Bits(t.controlledBy(n), everything)|t.flagsCapturedFrom(n))
	}
	add(t.external.pin, everything)
	return all
}

// flagsCapturedFrom returns the flags of the channels that are on and capture input n.
func (t *timer) flagsCapturedFrom(n int) uint32 {
	flagOf := func(channel int, source uint32) uint32 {
		return device.Bits(t.mode(channel)&ccmrInput == source && t.on(channel), timChannel1<<channel)
	}
	return flagOf(n, captureOwn) | flagOf(n^1, captureOther)
}

// onEdge wraps the handler of an input. Timers that trigger each other in a ring
// would never let time pass, so an edge that comes round again is dropped.
func (t *timer) onEdge(handle func(rising bool)) func(bool) {
	return func(rising bool) {
		if t.closed() || t.handling {
			return
		}
		t.settle()
		t.handling = true
		handle(rising)
		t.gateOpen = t.triggerLevel()
		t.drive()
		t.handling = false
		t.schedule()
	}
}

// triggered reports whether anything uses the trigger input.
func (t *timer) triggered() bool {
	for n := range t.kind.channels {
		if t.mode(n)&ccmrInput == captureTrigger {
			return true
		}
	}
	return t.slaveMode() >= slaveReset
}

// controlledBy reports whether the input of channel n is an encoder's, or the trigger.
func (t *timer) controlledBy(n int) bool {
	source := t.triggerSource()
	return n < 2 && (t.encodes() || t.triggered() && (n == 0 && source == triggerEdges || source == triggerInput1+uint32(n)))
}

// usesInput reports whether anything follows the pin of channel n.
func (t *timer) usesInput(n int) bool {
	return t.mode(n)&ccmrInput == captureOwn || t.mode(n^1)&ccmrInput == captureOther || t.controlledBy(n)
}

// listen taps the inputs that are in use.
func (t *timer) listen() {
	const anyInput = ccmrInput<<8 | ccmrInput
	wasListening := t.listening
	if t.listening = t.smcr != 0 || (t.ccmr[0]|t.ccmr[1])&anyInput != 0; !t.listening && !wasListening {
		return // most timers use no input, and this runs at nearly every write
	}
	triggered, source := t.triggered(), t.triggerSource()
	for n := range t.kind.channels {
		t.inputs[n].listen(pinIf(t.usesInput(n) && t.pins[n].level == wiring.Floating, t.pins[n].input()), clock.Anything)
	}
	t.external.listen(pinIf(t.smcr&timECE != 0 || triggered && source == triggerExternal, t.etr.input()), clock.Anything)
	var master *trigger
	if triggered && (source < triggerEdges || source > triggerExternal) {
		master = t.chosenTrigger(t.master(source), timSMCR)
	}
	t.internal.listen(master.pin(), clock.Anything)
	t.gateOpen = t.triggerLevel()
}

// active returns the level of an input, after its channel's polarity.
func (t *timer) active(n int) bool { return t.inputs[n].high != (t.enables(n)&ccerPolarity != 0) }

// selects reports whether a channel's polarity chooses an edge.
func (t *timer) selects(n int, rising bool) bool {
	const both = ccerPolarity | ccerInversePolarity
	return t.enables(n)&both == both || rising != (t.enables(n)&ccerPolarity != 0)
}

func (t *timer) triggerLevel() bool {
	switch source := t.triggerSource(); source {
	case triggerEdges:
		return false
	case triggerInput1, triggerInput2:
		return t.active(int(source - triggerInput1))
	case triggerExternal:
		return t.external.high != (t.smcr&timETP != 0)
	}
	return t.internal.high
}

// inputEdge takes an edge on a channel's pin. The capture comes first, so that a channel
// measures the period of a signal that also resets the counter.
func (t *timer) inputEdge(n int, rising bool) {
	t.captureIf(n, captureOwn, t.selects(n, rising))
	t.captureIf(n^1, captureOther, t.selects(n^1, rising))
	switch source := t.triggerSource(); {
	case n >= 2:
	case t.encodes():
		if t.slaveMode()>>n&1 != 0 { // RM0090, 17.4.3
			forward := (t.active(0) != t.active(1)) == (n == 0)
			t.cr1 = t.cr1&^timDIR | device.Bits(!forward, timDIR)
			t.step()
		}
	case source == triggerEdges && n == 0:
		t.triggerEdge(true)
	case source == triggerInput1+uint32(n):
		t.triggerEdge(t.selects(n, rising))
	}
}

func (t *timer) externalEdge(rising bool) {
	rising = rising != (t.smcr&timETP != 0)
	if rising && t.smcr&timECE != 0 {
		t.step()
	}
	if t.triggerSource() == triggerExternal {
		t.triggerEdge(rising)
	}
}

func (t *timer) triggerEdge(rising bool) {
	mode := t.slaveMode()
	for n := range t.kind.channels {
		t.captureIf(n, captureTrigger, rising)
	}
	if mode < slaveReset || !rising && mode != slaveGated {
		return
	}
	switch mode {
	case slaveReset:
		t.restart()
	case slaveTrigger:
		t.cr1 |= timCEN
	case slaveClock:
		if t.smcr&timECE == 0 { // or else ETR alone is the clock
			t.step()
		}
	}
	t.announce(timTrigger)
}

// step is a tick of an external clock.
func (t *timer) step() {
	now := t.settled
	happened, _ := t.run(1)
	t.settled = now
	t.announce(happened)
}

// captureIf takes an edge that has come from source, if the channel wants it.
func (t *timer) captureIf(n int, source uint32, selected bool) {
	if !selected || t.mode(n)&ccmrInput != source || !t.on(n) {
		return
	}
	t.edges[n]++
	if t.edges[n] >= 1<<device.Extract(t.mode(n), ccmrPrescaler) {
		t.edges[n] = 0
		t.capture(n)
		t.announce(timChannel1 << n)
	}
}

// capture copies the counter to CCR. If the last value is still unread, that is an overcapture.
func (t *timer) capture(n int) {
	t.ccr[n] = t.count
	t.sr |= t.sr & (timChannel1 << n) << timUpperShift
}

// master returns the name of the trigger that a value of TS chooses, or "" if it is not known.
func (t *timer) master(source uint32) string {
	input := int(source)
	if source > triggerExternal {
		input -= triggerExternal + 1 - triggerEdges
	}
	switch remapped := t.remappedInput(); {
	case input == 1 && remapped != "":
		return remapped
	case input < len(t.masters):
		return t.masters[input]
	}
	return ""
}

// remappedInput returns the trigger that OR puts on ITR1 of an STM32F4's TIM2, or "".
func (t *timer) remappedInput() string {
	if t.Name != "TIM2" || t.part.family != &f4 {
		return ""
	}
	return [...]string{2: "USB_OTG_FS_SOF", 3: "USB_OTG_HS_SOF"}[device.Extract(t.or, timITR1RMP)]
}
