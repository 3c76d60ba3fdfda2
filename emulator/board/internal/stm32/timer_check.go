package stm32

import "slices"

// This file reports what a timer is asked for and cannot do.

// checkModes reports the fields of CCMR that are not modelled. They are not marked in its
// row, because their meaning depends on whether the channel is an input. A filter has no
// effect on a channel that only captures an internal trigger.
func (t *timer) checkModes(offset uint32) {
	for n := range t.kind.channels {
		switch {
		case t.captures(n) && t.mode(n)&ccmrFilter != 0 && t.usesInput(n):
			t.Lacks(offset, "input filter")
		case !t.captures(n) && t.mode(n)&ccmrClear != 0:
			t.Lacks(offset, "clearing of outputs by ETR")
		}
	}
}

// checkFastOutput reports OCxFE where it would have an effect: on a PWM output in trigger mode.
func (t *timer) checkFastOutput(offset uint32) {
	if t.slaveMode() != slaveTrigger {
		return
	}
	for n := range t.kind.channels {
		if !t.captures(n) && t.outputMode(n) >= outputPWM1 && t.mode(n)&ccmrFast != 0 {
			t.Lacks(offset, "fast output on a trigger")
		}
	}
}

// checkRemapping reports any setting of OR but one that leads to a known trigger.
func (t *timer) checkRemapping() {
	if t.or&^timITR1RMP != 0 || t.or != 0 && t.remappedInput() == "" {
		t.Lacks(timOR, "remapping of inputs")
	}
}

// checkPins is called when the run ends. It reports the channels that are on and have no
// pin, unless they serve something inside the chip.
func (t *timer) checkPins() {
	if t.closed() || t.cr1&timCEN == 0 {
		return
	}
	for n := range t.kind.channels {
		switch {
		case t.pins[n].connected() || t.inverse[n].connected():
		case t.flagsCapturedFrom(n) != 0 && t.or == 0:
			t.reportUnconnected(t.origin, t.pins[n], "it captures nothing")
		case t.captures(n) || t.outputMode(n) == outputFrozen || t.servesChip(n):
		case t.on(n):
			t.reportUnconnected(t.origin, t.pins[n], "its output goes nowhere")
		case t.enables(n)&ccerInverseEnable != 0:
			t.reportUnconnected(t.origin, t.inverse[n], "its output goes nowhere")
		}
	}
}

// servesChip reports whether a channel interrupts, asks for DMA, or is the trigger of an ADC or another timer.
func (t *timer) servesChip(n int) bool {
	return (t.dier|t.dmaEvents())&(timChannel1<<n) != 0 || t.references[n].awaitedByADC || slices.ContainsFunc(t.outputs, func(o masterOutput) bool {
		return t.masterMode(o) == masterReference+uint32(n) || t.masterMode(o) == masterCompare && n == 0
	})
}
