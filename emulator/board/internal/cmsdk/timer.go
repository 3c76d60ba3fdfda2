package cmsdk

import (
	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/device/counter"
)

// The bits of CTRL and of INTSTATUS.
const (
	timerEnable    = 1 << 0
	timerIntEnable = 1 << 3

	timerRaised = 1 << 0
)

type timer struct {
	*device.Block
	irq   device.Interrupt
	count *counter.Down
	timerState
}

type timerState struct {
	ctrl, reload, status uint32
}

// AddTimer maps a 32-bit down counter that interrupts at zero and reloads. Its
// external input is not modelled.
func AddTimer(b *device.Block, irq device.Interrupt) {
	t := &timer{Block: b, irq: irq}
	device.Keep(b, &t.timerState)
	t.count = counter.New(b, "zero", irq.Effect(), t.expire)
	load := func(_, value uint32) { t.count.Set(value) }
	b.Declare([]device.Register{
		{Name: "CTRL", Offset: 0x00, Value: &t.ctrl, Fields: []device.Field{
			device.Plain("EN", timerEnable), device.NotModelled("SELEXTEN", 1<<1, ""),
			device.NotModelled("SELEXTCLK", 1<<2, ""), device.Plain("IRQEN", timerIntEnable),
		}},
		{Name: "VALUE", Offset: 0x04, Fields: word("VALUE"), Peek: t.count.Value, OnWrite: load, Steady: t.count.Still, Ramp: t.count.Ramp},
		{Name: "RELOAD", Offset: 0x08, Fields: word("RELOAD"), Value: &t.reload, OnWrite: load},
		{Name: "INTSTATUS", Offset: 0x0C, Fields: []device.Field{device.OneClears("INT", timerRaised)}, Value: &t.status},
	}...)
	b.Declare(timerID.Registers()...)
	b.AfterWrite = t.update
	b.Map(t)
}

func (t *timer) Reset(cause emulator.ResetCause) {
	t.Block.Reset(cause)
	t.count.Set(0)
	t.update()
}

func (t *timer) expire() {
	t.status = timerRaised
	t.update()
}

func (t *timer) update() {
	t.irq.Set(t.status != 0)
	t.count.Configure(counter.Config{
		Running: t.ctrl&timerEnable != 0,
		Reload:  t.reload,
		Notify:  t.ctrl&timerIntEnable != 0 && t.status == 0,
	})
}
