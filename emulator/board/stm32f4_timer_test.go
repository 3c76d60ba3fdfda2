package board_test

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/wiring"
)

// An STM32 timer's registers (RM0090, 17.4.21).
const (
	timCR1   = 0x00
	timCR2   = 0x04
	timSMCR  = 0x08
	timDIER  = 0x0C
	timSR    = 0x10
	timEGR   = 0x14
	timCCMR1 = 0x18
	timCCER  = 0x20
	timCNT   = 0x24
	timPSC   = 0x28
	timARR   = 0x2C
	timRCR   = 0x30
	timCCR1  = 0x34
	timCCR2  = 0x38
	timBDTR  = 0x44
	timDCR   = 0x48
	timDMAR  = 0x4C
)

// The sequences are those of the timing diagrams in RM0090, 17.3.2.
func TestSTM32TimerCountingModes(t *testing.T) {
	for _, tc := range []struct {
		name            string
		cr1, psc, rcr   uint32
		counts, updates []uint32
	}{
		{"up", 0x01, 0, 0, []uint32{1, 2, 3, 0, 1, 2, 3, 0}, []uint32{4, 8}},
		{"down", 0x11, 0, 0, []uint32{2, 1, 0, 3, 2, 1, 0, 3}, []uint32{4, 8}},
		{"centred", 0x21, 0, 0, []uint32{1, 2, 3, 2, 1, 0, 1, 2}, []uint32{3, 6}},
		{"divided", 0x01, 1, 0, []uint32{0, 1, 1, 2, 2, 3, 3, 0}, []uint32{8}},
		{"repeated", 0x01, 0, 1, []uint32{1, 2, 3, 0, 1, 2, 3, 0}, []uint32{8}},
		{"one pulse", 0x09, 0, 0, []uint32{1, 2, 3, 0, 0, 0, 0, 0}, []uint32{4}},
		{"no updates", 0x03, 0, 0, []uint32{1, 2, 3, 0, 1, 2, 3, 0}, nil},
	} {
		b := newSTM32(t)
		b.set(stmTIM1, timCR1, tc.cr1&^1, timARR, 3, timPSC, tc.psc, timRCR, tc.rcr, timEGR, 1, timSR, 0, timCR1, tc.cr1)
		var counts, updates []uint32
		for tick := range uint32(8) {
			b.wait(1)
			if counts = append(counts, b.get(stmTIM1+timCNT)); b.get(stmTIM1+timSR)&1 != 0 {
				updates = append(updates, tick+1)
			}
			b.write(stmTIM1+timSR, 0)
		}
		b.same(tc.name+": the counts", counts, tc.counts)
		b.same(tc.name+": the updates", updates, tc.updates)
	}
}

func TestSTM32TimerOutputs(t *testing.T) {
	for _, tc := range []struct {
		name                  string
		cr1, mode, ccer, bdtr uint32
		main, inverse         []uint64
	}{
		{"PWM", 0x01, 6, 1, 0x8000, []uint64{3, 10, 13, 20}, nil},
		{"centred PWM", 0x21, 6, 1, 0x8000, []uint64{3, 15, 21}, nil},
		{"toggle", 0x01, 3, 1, 0x8000, []uint64{3, 13}, nil},
		{"one pulse", 0x09, 7, 1, 0x8000, []uint64{3, 10}, nil},
		{"a dead time of 2", 0x01, 6, 5, 0x8002, []uint64{3, 12, 13, 22}, []uint64{5, 10, 15, 20}},
		{"without MOE", 0x01, 6, 5, 0, nil, nil},
	} {
		b := newSTM32(t)
		b.alternate(8, 1)
		b.alternate(7, 1)
		b.set(stmTIM1, timARR, 9, timCCR1, 3, timCCMR1, tc.mode<<4, timCCER, tc.ccer, timBDTR, tc.bdtr)
		b.wait(100)
		main, inverse := b.edgesOf("PA8"), b.edgesOf("PA7")
		b.write(stmTIM1+timCR1, tc.cr1)
		b.wait(22)
		b.same(tc.name+": CH1", *main, tc.main)
		b.same(tc.name+": CH1N", *inverse, tc.inverse)
	}
}

// One timer is left alone, and the other has an event for every edge and is read
// at every tick. They must agree whenever the first is asked.
func TestSTM32TimerIsTheSameWatchedOrNot(t *testing.T) {
	small := rapid.Uint32Range(0, 6)
	settings := map[uint32]*rapid.Generator[uint32]{
		timCR1:   rapid.SampledFrom([]uint32{0x01, 0x81, 0x11, 0x91, 0x21, 0xC1, 0x61, 0x09, 0x83}),
		timCCMR1: rapid.Map(rapid.Uint32Range(0, 15), func(v uint32) uint32 { return v << 3 }),
		timCCER:  rapid.Uint32Range(0, 15),
		timBDTR:  rapid.Uint32Range(0x8000, 0x8004),
		timSR:    rapid.Just[uint32](0),
		timEGR:   rapid.Just[uint32](1),
		timPSC:   small, timARR: small, timRCR: small, timCCR1: small, timCNT: small,
	}
	offsets := rapid.SampledFrom([]uint32{timCR1, timCCMR1, timCCER, timBDTR, timSR, timEGR, timPSC, timARR, timRCR, timCCR1, timCNT})
	lazy, eager := newSTM32(t), newSTM32(t)
	eager.edgesOf("PA8")
	eager.edgesOf("PA7")
	var look *clock.Event
	look = eager.CoreClock().NewEvent(clock.Nothing, func() {
		eager.get(stmTIM1 + timCNT)
		look.After(1)
	})
	look.After(1)
	state := func(b stm32) [5]uint32 {
		return [...]uint32{b.get(stmTIM1 + timCNT), b.get(stmTIM1 + timSR), b.get(stmTIM1 + timCR1), uint32(b.pin("PA8").Level()), uint32(b.pin("PA7").Level())}
	}
	rapid.Check(t, func(r *rapid.T) {
		for _, b := range []stm32{lazy, eager} {
			b.write(stmRCC+0x24, 1, 0)
			b.alternate(8, 1)
			b.alternate(7, 1)
			b.set(stmTIM1, timARR, 5, timCCR1, 2, timCCMR1, 0x68, timCCER, 5, timBDTR, 0x8001, timCR1, 1)
		}
		for range 30 {
			offset := offsets.Draw(r, "register")
			value, cycles := settings[offset].Draw(r, "value"), rapid.Uint64Range(1, 1500).Draw(r, "cycles")
			for _, b := range []stm32{lazy, eager} {
				b.write(stmTIM1+offset, value)
				b.wait(cycles)
			}
			if got, want := state(lazy), state(eager); got != want {
				r.Fatalf("CNT, SR, CR1 and the pins are %v when left alone, and %v when watched", got, want)
			}
		}
	})
}

func TestSTM32TimerWakesOnlyForItsInterrupts(t *testing.T) {
	b := newSTM32(t)
	b.alternate(8, 1)
	b.set(stmTIM1, timARR, 99, timCCR1, 30, timCCMR1, 0x60, timCCER, 1, timBDTR, 0x8000, timCR1, 1)
	if next, ok := b.NextEvent(); ok {
		t.Errorf("PWM that nobody watches has an event at %v", next)
	}
	b.edgesOf("PA8")
	if err := b.Run(t.Context()); !errors.Is(err, emulator.ErrAsleep) {
		t.Errorf("PWM that is only recorded keeps the run alive: %v", err)
	}
	b.write(stmTIM1+timDIER, 3)
	b.changes("TIM1_CC", nvicPending, 0, 1<<27, 30)
	b.changes("TIM1_UP", nvicPending, 1<<27, 1<<27|1<<25, 70)
}

// RM0090, 18.3.6: PWM input mode.
func TestSTM32TimerMeasuresPulses(t *testing.T) {
	b := newSTM32(t)
	b.alternate(6, 2)
	b.set(stmTIM3, timCCMR1, 0x0201, timCCER, 0x31, timSMCR, 0x54, timCR1, 1)
	for range 2 {
		b.wait(70)
		b.pin("PA6").Drive(wiring.High)
		b.wait(25)
		b.pin("PA6").Drive(wiring.Low)
	}
	b.expect("captures, lost ones, the trigger and its update", stmTIM3+timSR, 0x647)
	b.expect("the period", stmTIM3+timCCR1, 95)
	b.expect("the width", stmTIM3+timCCR2, 25)
	b.expect("reading clears the flags", stmTIM3+timSR, 0x641)
}

// In RM0090's figure for the encoder, TI1 leads when the counter goes up.
func TestSTM32TimerCountsAnEncoder(t *testing.T) {
	for mode, want := range map[uint32]uint32{1: 2, 2: 2, 3: 4} {
		b := newSTM32(t)
		b.alternate(6, 2)
		b.alternate(7, 2)
		b.set(stmTIM3, timCCMR1, 0x0101, timSMCR, mode, timCR1, 1)
		turn := func(first, second string) {
			for _, level := range []wiring.Level{wiring.High, wiring.Low} {
				b.pin(first).Drive(level)
				b.wait(10)
				b.pin(second).Drive(level)
			}
		}
		turn("PA6", "PA7")
		b.expect("forward", stmTIM3+timCNT, want)
		turn("PA7", "PA6")
		turn("PA7", "PA6")
		b.expect("back past zero", stmTIM3+timCNT, 0x10000-want)
	}
}

// RM0090, 18.3.15: one timer as the prescaler of another, and as its gate.
// Mode 1 counts the edges of TI1, and mode 2 those of TI2 (RM0090, 18.4.3; ST's
// HAL calls them TIM_ENCODERMODE_TI1 and TI2).
func TestSTM32EncoderModeChoosesTheInput(t *testing.T) {
	for mode, want := range map[uint32][2]uint32{1: {1, 1}, 2: {0, 1}, 3: {1, 2}} {
		b := newSTM32(t)
		b.alternate(6, 2)
		b.alternate(7, 2)
		b.set(stmTIM3, timCCMR1, 0x0101, timSMCR, mode, timCR1, 1)
		for i, pin := range []string{"PA6", "PA7"} {
			b.pin(pin).Drive(wiring.High)
			b.expect("after an edge on "+pin, stmTIM3+timCNT, want[i])
		}
	}
}

// Each case gives registers of TIM1 to write and pulses to put on a pin, in turn.
func TestSTM32TimerFollowsTheManualsNotes(t *testing.T) {
	const pulse, ti1, etr = 0xFFF, 8, 12 // PA8 and PA12
	for name, tc := range map[string]struct {
		steps          []uint32
		register, want uint32
		reports        []string
	}{
		"17.4.1: UG is an update, which ends one-pulse mode": {steps: []uint32{timCR1, 9, timEGR, 1}, register: timCR1, want: 8},
		"17.4.3: with both external clocks, ETR counts alone": {
			steps: []uint32{timSMCR, 0x4057, timCR1, 1, pulse, ti1, pulse, ti1, pulse, etr}, register: timCNT, want: 1,
		},
		"17.4.7: CC1S is fixed while the channel is on": {steps: []uint32{timCCER, 1, timCCMR1, 0x0109}, register: timCCMR1, want: 0x0108},
		"17.4.7: turning a channel off resets its prescaler": {
			steps: []uint32{timCCMR1, 5, timCCER, 1, pulse, ti1, timCCER, 0, timCCER, 1, pulse, ti1}, register: timSR, want: 0,
		},
		"17.4.7: OC1FE acts on a trigger": {
			steps: []uint32{timCCMR1, 0x74, timSMCR, 0x66}, register: timCCMR1, want: 0x74, reports: []string{"TIM1's fast output on a trigger"},
		},
		"17.4.9: there is a CC4NP": {steps: []uint32{timCCER, 0xA000}, register: timCCER, want: 0xA000},
	} {
		t.Run(name, func(t *testing.T) {
			b := newSTM32(t)
			b.alternate(ti1, 1)
			b.alternate(etr, 1)
			for step := range slices.Chunk(tc.steps, 2) {
				if step[0] == pulse {
					b.Wiring().Pins()[step[1]].Drive(wiring.High)
					b.Wiring().Pins()[step[1]].Drive(wiring.Low)
				} else {
					b.set(stmTIM1, step...)
				}
			}
			b.expect("the register", stmTIM1+tc.register, tc.want)
			b.reported(tc.reports...)
		})
	}
}

func TestSTM32TimersInAChain(t *testing.T) {
	b := newSTM32(t)
	b.set(stmTIM2, timSMCR, 0x07, timCR1, 1)
	b.set(stmTIM3, timSMCR, 0x05, timCR1, 1)
	b.set(stmTIM1, timARR, 9, timCR2, 0x20, timCR1, 1)
	b.wait(1000)
	b.expect("updates of TIM1", stmTIM2+timCNT, 100)
	b.set(stmTIM1, timCCR1, 3, timCCMR1, 0x60, timCR2, 0x40)
	b.wait(1000)
	b.expect("ticks while OC1REF is high", stmTIM3+timCNT, 300)
}

func TestSTM32TimerLoadsItselfByDMA(t *testing.T) {
	b := newSTM32(t)
	b.set(stmSRAM, 0, 199, 4, 0, 8, 60, 12, 99, 16, 0, 20, 0)
	b.alternate(8, 1)
	b.set(stmDMA2+dmaStream(5), dmaPAR, stmTIM1+timDMAR, dmaM0AR, stmSRAM, dmaNDTR, 6, dmaCR, 6<<25|0x5441)
	b.set(stmTIM1, timARR, 99, timCCR1, 10, timCCMR1, 0x68, timCCER, 1, timBDTR, 0x8000, timEGR, 1)
	b.set(stmTIM1, timDCR, 2<<8|timARR/4, timDIER, 1<<8) // bursts to ARR, RCR and CCR1
	edges := b.edgesOf("PA8")
	b.write(stmTIM1+timCR1, 0x81)
	b.wait(1000)
	b.same("PA8", *edges, []uint64{10, 100, 110, 200, 260})
}
