package cmsdk

import (
	"math"
	"strconv"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/device/counter"
)

// The fields of CONTROL.
const (
	dualOneShot   = 1 << 0
	dualWide      = 1 << 1 // 32 bits, not 16
	dualDivide16  = 1 << 2
	dualDivide256 = 1 << 3
	dualIntEnable = 1 << 5
	dualPeriodic  = 1 << 6 // not free-running
	dualEnable    = 1 << 7
)

type dualTimer struct {
	*device.Block
	irq    device.Interrupt
	halves [2]dualHalf
}

type dualHalf struct {
	count *counter.Down
	dualHalfState
}

type dualHalfState struct {
	load, control uint32
	idle          uint32 // the bits of VALUE that do not count in 16-bit mode
	raised        bool
}

// AddDualTimer maps two down counters with prescalers, which share an interrupt.
func AddDualTimer(b *device.Block, irq device.Interrupt) {
	const stride = 0x20
	d := &dualTimer{Block: b, irq: irq}
	for i := range d.halves {
		h, name := &d.halves[i], "TIMER"+strconv.Itoa(i+1)
		device.Keep(b, &h.dualHalfState)
		h.count = counter.New(b, name+" zero", irq.Effect(), func() {
			h.raised = true
			d.update()
		})
		b.Declare(h.registers(name, uint32(i)*stride)...)
	}
	b.Declare(dualTimerID.Registers()...)
	b.AfterWrite = d.update
	b.Map(d)
}

func (h *dualHalf) registers(name string, base uint32) []device.Register {
	return []device.Register{
		{Name: name + "LOAD", Offset: base + 0x00, Fields: word("LOAD"), Value: &h.load, OnWrite: func(_, load uint32) { h.set(load) }},
		{Name: name + "VALUE", Offset: base + 0x04, Peek: h.value, Steady: h.count.Still, Ramp: h.ramp},
		{Name: name + "CONTROL", Offset: base + 0x08, Reset: dualIntEnable, Value: &h.control, OnWrite: h.writeControl, Fields: []device.Field{
			device.Plain("ONESHOT", dualOneShot), device.Plain("SIZE", dualWide), device.Plain("PRESCALE", dualDivide16|dualDivide256),
			device.Plain("INTEN", dualIntEnable), device.Plain("MODE", dualPeriodic), device.Plain("EN", dualEnable),
		}},
		{
			Name: name + "INTCLR", Offset: base + 0x0C, Fields: []device.Field{device.WriteOnly("INTCLR", device.Word)},
			OnWrite: func(_, _ uint32) { h.raised = false },
		},
		{Name: name + "RIS", Offset: base + 0x10, Peek: func() uint32 { return device.Bits(h.raised, 1) }},
		{Name: name + "MIS", Offset: base + 0x14, Peek: func() uint32 { return device.Bits(h.interrupts(), 1) }},
		{Name: name + "BGLOAD", Offset: base + 0x18, Fields: word("LOAD"), Value: &h.load},
	}
}

func (d *dualTimer) Reset(cause emulator.ResetCause) {
	d.Block.Reset(cause)
	for i := range d.halves {
		d.halves[i].raised = false
		d.halves[i].set(math.MaxUint32)
	}
	d.update()
}

func (d *dualTimer) update() {
	d.irq.Set(d.halves[0].interrupts() || d.halves[1].interrupts())
	for i := range d.halves {
		d.halves[i].configure()
	}
}

// writeControl divides the count anew between the bits that count and those that do not, if its size has changed.
func (h *dualHalf) writeControl(old, _ uint32) {
	if (old^h.control)&dualWide != 0 {
		h.set(h.value())
	}
}

func (h *dualHalf) mask() uint32 {
	return math.MaxUint16 | device.Bits(h.control&dualWide != 0, math.MaxUint32)
}

func (h *dualHalf) value() uint32 { return h.idle | h.count.Value() }

func (h *dualHalf) ramp() (clock.Ramp, bool) {
	ramp, counts := h.count.Ramp()
	ramp.Value |= h.idle
	return ramp, counts
}

func (h *dualHalf) set(value uint32) {
	h.idle = value &^ h.mask()
	h.count.Set(value & h.mask())
}

func (h *dualHalf) interrupts() bool { return h.raised && h.control&dualIntEnable != 0 }

func (h *dualHalf) configure() {
	c := counter.Config{
		Running: h.control&dualEnable != 0,
		Reload:  h.mask(),
		OneShot: h.control&dualOneShot != 0,
		Notify:  !h.raised,
	}
	if h.control&dualPeriodic != 0 {
		c.Reload &= h.load
	}
	switch {
	case h.control&dualDivide256 != 0:
		c.Prescale = 256 - 1
	case h.control&dualDivide16 != 0:
		c.Prescale = 16 - 1
	}
	h.count.Configure(c)
}
