package cmsdk

import (
	"math"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/device/counter"
)

const (
	watchdogLock = 0xC00 // the offset of WDOGLOCK
	watchdogKey  = 0x1ACCE551

	watchdogIntEnable   = 1 << 0 // in WDOGCONTROL; it also starts the counter
	watchdogResetEnable = 1 << 1
)

type watchdog struct {
	*device.Block
	irq   device.Interrupt
	bite  func()
	count *counter.Down
	watchdogState
}

type watchdogState struct {
	load, control  uint32
	raised, locked bool
}

// AddWatchdog maps a watchdog. It interrupts when its counter reaches zero, and calls
// bite to reset the board if that happens again before the interrupt is cleared.
func AddWatchdog(b *device.Block, irq device.Interrupt, bite func()) {
	w := &watchdog{Block: b, irq: irq, bite: bite}
	device.Keep(b, &w.watchdogState)
	w.count = counter.New(b, "timeout", clock.Anything, w.expire)
	b.Declare([]device.Register{
		{Name: "WDOGLOAD", Offset: 0x000, Reset: math.MaxUint32, Fields: word("LOAD"), Value: &w.load, OnWrite: func(_, _ uint32) { w.feed() }},
		{Name: "WDOGVALUE", Offset: 0x004, Peek: w.count.Value, Steady: w.count.Still, Ramp: w.count.Ramp},
		{Name: "WDOGCONTROL", Offset: 0x008, Value: &w.control, OnWrite: w.writeControl, Fields: []device.Field{
			device.Plain("INTEN", watchdogIntEnable), device.Plain("RESEN", watchdogResetEnable),
		}},
		{Name: "WDOGINTCLR", Offset: 0x00C, Fields: []device.Field{device.WriteOnly("INTCLR", device.Word)}, OnWrite: w.clear},
		{Name: "WDOGRIS", Offset: 0x010, Peek: func() uint32 { return device.Bits(w.raised, 1) }},
		{Name: "WDOGMIS", Offset: 0x014, Peek: func() uint32 { return device.Bits(w.interrupts(), 1) }},
		{
			Name: "WDOGLOCK", Offset: watchdogLock, Fields: word("LOCK"),
			Peek:    func() uint32 { return device.Bits(w.locked, 1) },
			OnWrite: func(_, key uint32) { w.locked = key != watchdogKey },
		},
	}...)
	b.Declare(watchdogID.Registers()...)
	b.AfterWrite = w.update
	b.Map(w)
}

func (w *watchdog) Reset(cause emulator.ResetCause) {
	w.watchdogState = watchdogState{}
	w.Block.Reset(cause)
	w.feed()
	w.update()
}

// Write ignores every register but WDOGLOCK while the watchdog is locked.
func (w *watchdog) Write(offset uint32, size uint8, value uint32) {
	if !w.locked || offset&^3 == watchdogLock {
		w.Block.Write(offset, size, value)
	}
}

func (w *watchdog) writeControl(old, _ uint32) {
	if old&watchdogIntEnable == 0 && w.enabled() {
		w.feed()
	}
}

func (w *watchdog) clear(_, _ uint32) {
	w.raised = false
	w.feed()
}

func (w *watchdog) expire() {
	if w.raised {
		w.bite()
	}
	w.raised = true
	w.update()
}

func (w *watchdog) enabled() bool { return w.control&watchdogIntEnable != 0 }

func (w *watchdog) interrupts() bool { return w.raised && w.enabled() }

// The least valid LOAD is 1. Firmware writes 0 to be reset at once.
func (w *watchdog) period() uint32 { return max(w.load, 1) }

func (w *watchdog) feed() { w.count.Set(w.period()) }

func (w *watchdog) update() {
	w.irq.Set(w.interrupts())
	w.count.Configure(counter.Config{
		Running: w.enabled(),
		Reload:  w.period(),
		Notify:  !w.raised || w.control&watchdogResetEnable != 0,
	})
}
