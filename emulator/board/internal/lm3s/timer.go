package lm3s

import (
	"math"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/device/counter"
)

// The values of CFG, and those of TAMR and TBMR.
const (
	cfgJoined = 0 // one 32-bit timer
	cfgSplit  = 4 // two of 16 bits, with prescalers

	modeOneShot  = 1
	modePeriodic = 2
)

// The bit of each half: its enable in CTL, and its time-out in IMR, RIS, MIS and ICR.
const timerA, timerB = 1 << 0, 1 << 8

// timer is a general-purpose timer, with the one-shot and periodic modes. The real-time
// clock, capture and PWM are not modelled.
type timer struct {
	*device.Block
	a, b timerHalf
	timerState
}

type timerState struct {
	cfg, ctl, mask, raised uint32
}

type timerHalf struct {
	irq   device.Interrupt
	count *counter.Down
	bit   uint32 // timerA or timerB
	halfState
}

type halfState struct {
	mode, load, prescale uint32
}

func addTimer(b *device.Block, irqA, irqB device.Interrupt) {
	t := &timer{Block: b, a: timerHalf{irq: irqA, bit: timerA}, b: timerHalf{irq: irqB, bit: timerB}}
	device.Keep(b, &t.timerState)
	timeouts := []device.Field{device.ReadOnly("TATO", timerA), device.ReadOnly("TBTO", timerB)}
	b.Declare([]device.Register{
		{Name: "CFG", Offset: 0x00, Value: &t.cfg, OnWrite: t.configure, Fields: []device.Field{device.Plain("CFG", 7)}},
		{Name: "CTL", Offset: 0x0C, Value: &t.ctl, Fields: andReserved(
			device.Plain("TAEN", timerA), device.Plain("TASTALL", 1<<1), device.Plain("TAEVENT", 3<<2), device.Plain("RTCEN", 1<<4),
			device.Plain("TAOTE", 1<<5), device.Plain("TAPWML", 1<<6), device.Plain("TBEN", timerB), device.Plain("TBSTALL", 1<<9),
			device.Plain("TBEVENT", 3<<10), device.Plain("TBOTE", 1<<13), device.Plain("TBPWML", 1<<14),
		)},
		{Name: "IMR", Offset: 0x18, Value: &t.mask, Fields: andReserved(
			device.Plain("TATOIM", timerA), device.Plain("CAMIM", 1<<1), device.Plain("CAEIM", 1<<2), device.Plain("RTCIM", 1<<3),
			device.Plain("TBTOIM", timerB), device.Plain("CBMIM", 1<<9), device.Plain("CBEIM", 1<<10),
		)},
		{Name: "RIS", Offset: 0x1C, Value: &t.raised, Fields: timeouts},
		{Name: "MIS", Offset: 0x20, Peek: func() uint32 { return t.raised & t.mask }, Fields: timeouts},
		{Name: "ICR", Offset: 0x24, Value: &t.raised, Peek: func() uint32 { return 0 }, Fields: []device.Field{
			device.OneClears("TATOCINT", timerA), device.OneClears("TBTOCINT", timerB),
		}},
	}...)
	t.addHalf(&t.a, "TA", 0)
	t.addHalf(&t.b, "TB", 4)
	b.AfterWrite = t.update
	b.Map(t)
}

// addHalf declares the registers that each half has, which lie so many bytes after timer A's.
func (t *timer) addHalf(h *timerHalf, name string, after uint32) {
	device.Keep(t.Block, &h.halfState)
	h.count = counter.New(t.Block, name+" time-out", h.irq.Effect(), func() { t.expire(h) })
	mode := 0x04 + after
	t.Declare([]device.Register{
		{
			Name: name + "MR", Offset: mode, Value: &h.mode,
			Fields: []device.Field{device.Plain("MR", 3), device.Plain("CMR", 1<<2), device.Plain("AMS", 1<<3)},
			OnWrite: func(_, _ uint32) {
				if h.mode > modePeriodic {
					t.Lacks(mode, "")
				}
			},
		},
		{
			Name: name + "ILR", Offset: 0x28 + after, Value: &h.load, Fields: []device.Field{device.Plain("ILR", device.Word)},
			OnWrite: func(_, load uint32) { t.load(h, load) },
		},
		{Name: name + "PR", Offset: 0x38 + after, Value: &h.prescale, Fields: []device.Field{device.Plain("PSR", 0xFF)}},
		{Name: name + "R", Offset: 0x48 + after, Peek: h.count.Value, Steady: h.count.Still, Ramp: h.count.Ramp},
	}...)
}

func (t *timer) halves() [2]*timerHalf { return [...]*timerHalf{&t.a, &t.b} }

func (t *timer) Reset(cause emulator.ResetCause) {
	t.Block.Reset(cause)
	for _, h := range t.halves() {
		t.load(h, math.MaxUint32)
	}
	t.update()
}

func (t *timer) configure(_, _ uint32) {
	t.load(&t.a, t.a.load)
	if t.cfg != cfgJoined && t.cfg < cfgSplit {
		t.Lacks(0, "")
	}
}

func (t *timer) expire(h *timerHalf) {
	t.raised |= h.bit
	if h.mode == modeOneShot {
		t.ctl &^= h.bit
		t.load(h, h.load)
	}
	t.update()
}

func (t *timer) load(h *timerHalf, value uint32) {
	h.load = value
	if h == &t.b || t.cfg != cfgJoined {
		h.load &= math.MaxUint16
	}
	h.count.Set(h.load)
}

func (t *timer) update() {
	for _, h := range t.halves() {
		split := t.cfg >= cfgSplit
		counts := split || t.cfg == cfgJoined && h == &t.a
		h.irq.Set(t.raised&t.mask&h.bit != 0)
		h.count.Configure(counter.Config{
			Running:  counts && t.ctl&h.bit != 0 && h.mode <= modePeriodic,
			Reload:   h.load,
			Prescale: device.Bits(split, h.prescale),
			Notify:   t.raised&h.bit == 0 || h.mode == modeOneShot,
		})
	}
}
