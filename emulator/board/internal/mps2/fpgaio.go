package mps2

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
)

// fpgaButton is the offset of BUTTON.
const fpgaButton = 0x08

// fpgaIO is the FPGA's system control and I/O block. It has two LEDs, two buttons, and three up counters.
type fpgaIO struct {
	*device.Block
	leds, buttons row
	fpgaState
}

type fpgaState struct {
	// What each slow counter reads beyond its ticks since power-on.
	seconds, hundredths uint32

	// COUNTER goes up each time that PSCNTR reloads from PRESCALE.
	counter, prescale, psCntr uint32 // as they were at tick since
	since                     uint64
}

func addFPGAIO(b *device.Block, leds, buttons row) {
	f := &fpgaIO{Block: b, leds: leds, buttons: buttons}
	device.Keep(b, &f.fpgaState)
	counter := f.prescaled("COUNTER", 0x18, &f.counter, device.Never)
	counter.Ramp = f.ramp
	b.Declare(
		leds.register("LED", 0x00),
		device.Register{Name: "BUTTON", Offset: fpgaButton, Peek: buttons.read},
		f.slowCounter("CLK1HZ", 0x10, &f.seconds, 1),
		f.slowCounter("CLK100HZ", 0x14, &f.hundredths, 100),
		counter,
		f.prescaled("PRESCALE", 0x1C, &f.prescale, nil),
		f.prescaled("PSCNTR", 0x20, &f.psCntr, device.Never),
	)
	b.Map(f)
}

// slowCounter returns a register that counts at hz.
func (f *fpgaIO) slowCounter(name string, offset uint32, lead *uint32, hz uint64) device.Register {
	return device.Register{
		Name: name, Offset: offset, Fields: []device.Field{device.Plain(name, device.Word)}, Steady: device.Never,
		Peek:    func() uint32 { return *lead + f.ticks(hz) },
		OnWrite: func(_, count uint32) { *lead = count - f.ticks(hz) },
		Ramp: func() (clock.Ramp, bool) {
			period, count := f.Clock.Hz()/hz, *lead+f.ticks(hz)
			return clock.Ramp{Clock: f.Clock, Value: count, Since: f.Clock.Now() / period * period, TicksPerCount: period, Counts: ^count}, true
		},
	}
}

// prescaled returns one of the three registers of the prescaled counter, which is brought up to date before each access.
func (f *fpgaIO) prescaled(name string, offset uint32, value *uint32, steady func() bool) device.Register {
	return device.Register{
		Name: name, Offset: offset, Fields: []device.Field{device.Plain(name, device.Word)}, Steady: steady,
		Peek: func() uint32 {
			f.settle()
			return *value
		},
		OnWrite: func(_, written uint32) {
			f.settle()
			*value = written
		},
	}
}

func (f *fpgaIO) Reset(emulator.ResetCause) {
	f.fpgaState = fpgaState{seconds: -f.ticks(1), hundredths: -f.ticks(100), since: f.Clock.Now()}
	f.leds.write(0)
}

// Armed implements [emulator.ListeningDevice].
func (f *fpgaIO) Armed() (all []emulator.Armed) {
	for n, pin := range f.buttons {
		all = append(all, emulator.Armed{Pin: pin, Effect: clock.Quiet, Changes: []uint32{f.Base + fpgaButton}, Bits: 1 << n})
	}
	return all
}

// ticks counts periods of 1/hz seconds since power-on.
func (f *fpgaIO) ticks(hz uint64) uint32 { return uint32(f.Clock.Now() / (f.Clock.Hz() / hz)) }

// ramp returns the course of COUNTER, once PSCNTR has been reloaded from the present PRESCALE.
func (f *fpgaIO) ramp() (clock.Ramp, bool) {
	f.settle()
	since := f.since - uint64(f.prescale-f.psCntr)
	return clock.Ramp{Clock: f.Clock, Value: f.counter, Since: since, TicksPerCount: uint64(f.prescale) + 1, Counts: ^f.counter}, f.psCntr <= f.prescale
}

func (f *fpgaIO) settle() {
	elapsed := f.Clock.Now() - f.since
	f.since += elapsed
	if elapsed <= uint64(f.psCntr) {
		f.psCntr -= uint32(elapsed)
		return
	}
	afterReload, period := elapsed-uint64(f.psCntr)-1, uint64(f.prescale)+1
	f.counter += uint32(1 + afterReload/period)
	f.psCntr = f.prescale - uint32(afterReload%period)
}
