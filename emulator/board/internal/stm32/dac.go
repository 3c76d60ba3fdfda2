package stm32

import (
	"math/bits"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
)

// The first channel's fields of CR and SR. The second's are in the upper halves.
const (
	dacEN       = 1 << 0
	dacWAVE     = 3 << 6
	dacTriangle = 1 << 7 // the values of WAVE that have this bit; the other that is not 0 is noise
	dacMAMP     = 0xF << 8
	dacDMAEN    = 1 << 12
	dacDMAUDRIE = 1 << 13
	dacDMAUDR   = 1 << 13
	dacCEN      = 1 << 14
	dacReady    = 1 << 11 // in SR, on the STM32G4
	dacMODE     = 7       // in MCR

	dacStride = 16
)

const (
	dacChannels  = 2
	dacFullScale = 0xFFF

	dacTriggerTicks = 3 // from a trigger to the change of DOR
	dacFirstNoise   = 0xAAA
)

// dac is the digital-to-analog converter (RM0090, 14). It is ideal: its outputs settle at
// once and reach both rails, with their buffers on or off.
type dac struct {
	*slot

	// The places of two of a channel's fields in CR, and the value of the second that chooses software, depend on the version.
	ten, tsel, software uint32

	triggers      [16][]string // by the value of TSEL; where there are two, remapsTrigger chooses
	remapsTrigger bitField
	irq           device.Interrupt
	channels      [dacChannels]dacChannel
	dacState
}

type dacState struct{ cr, sr, ccr, mcr uint32 }

type dacChannel struct {
	dac       *dac
	shift     int // of its fields in CR and SR
	output    *claim
	request   *request
	trigger   *tap
	converted *clock.Event
	dacChannelState
}

type dacChannelState struct {
	dhr, dor uint32
	next     uint32 // what the last trigger has sent on its way to DOR

	noise, triangle uint32
	falling         bool // the triangle
}

func newDAC(s *slot) *dac {
	d := &dac{slot: s, ten: 1 << 1, tsel: 0xF << 2, remapsTrigger: s.chip.setting("DAC_TRIG_RMP"), irq: s.newInterrupt("GLOBAL")}
	if s.at.Version == "dac_v2" || s.at.Version == "dac_v3" {
		d.ten, d.tsel, d.software = 1<<2, 7<<3, 7
	}
	for choice := range d.triggers[:device.Extract(d.tsel, d.tsel)+1] {
		d.triggers[choice] = s.at.Triggers(numbered("DAC_CHX_TRG", choice))
	}
	device.Keep(s.Block, &d.dacState)
	for n := range d.channels {
		c, name := &d.channels[n], numbered("CH", n+1)
		*c = dacChannel{dac: d, shift: n * dacStride, output: s.newClaim(s.padOfSignal(numbered("OUT", n+1))), request: s.newRequest(name), trigger: s.newTap(c.triggered)}
		device.Keep(s.Block, &c.dacChannelState)
		c.converted = s.NewEvent(name+" conversion", clock.Quiet, func() {
			c.dor = c.next
			d.update()
		})
		c.request.changed = func(served bool) { c.request.set(c.request.raised && !served) }
	}
	s.AfterWrite, s.switched = d.update, d.update
	s.declare(d.registers()...)
	return d
}

// registers follows RM0090, 14.5.
func (d *dac) registers() []device.Register {
	const both, sampleAndHold, doubleAndSigned = 1 | 1<<dacStride, 4, 3 << 8
	rows := []device.Register{
		{Name: "CR", Value: &d.cr, OnWrite: d.controlWritten, Fields: rules{lacks(dacCEN*both, "calibration")}},
		{Name: "SWTRIGR", OnWrite: d.softwareTrigger},
		{Name: "DOR1", Offset: 0x2C, Value: &d.channels[0].dor},
		{Name: "DOR2", Offset: 0x30, Value: &d.channels[1].dor},
		{
			Name: "SR", Value: &d.sr, Fields: rules{oneClears(dacDMAUDR * both), readOnly(device.Word)},
			Peek: func() uint32 { return d.sr | device.Bits(d.part.family == &g4, d.cr&(dacEN*both)*dacReady) },
		},
		{Name: "CCR", Value: &d.ccr},
		{Name: "MCR", Value: &d.mcr, Fields: rules{lacks(sampleAndHold*both, "sample and hold mode"), lacks(doubleAndSigned*both, "double and signed data")}},
	}
	for i, format := range []struct {
		name   string
		bits   uint32
		stride int // to the second channel, in the register for both
	}{{"DHR12R", 0x0FFF, 16}, {"DHR12L", 0xFFF0, 16}, {"DHR8R", 0xFF, 8}} {
		offset := 4 * uint32(i)
		rows = append(rows,
			d.holdingRegister(format.name+"1", 0x08+offset, format.bits, 0),
			d.holdingRegister(format.name+"2", 0x14+offset, 0, format.bits),
			d.holdingRegister(format.name+"D", 0x20+offset, format.bits, format.bits<<format.stride))
	}
	return rows
}

// holdingRegister returns one of the views of the two DHRs, given where it has each. A field
// of eight bits is their upper eight.
func (d *dac) holdingRegister(name string, offset, first, second uint32) device.Register {
	fields := [...]uint32{first, second}
	lacking := func(field uint32) int { return bits.Len(dacFullScale) - bits.OnesCount32(field) }
	return device.Register{
		Name: name, Offset: offset, Fields: rules{device.Plain("DACC1DHR", first), device.Plain("DACC2DHR", second), reserved(device.Word)},
		Peek: func() (value uint32) {
			for n, field := range fields {
				value |= d.channels[n].dhr >> lacking(field) << bits.TrailingZeros32(field)
			}
			return value
		},
		OnWrite: func(_, written uint32) {
			for n, field := range fields {
				if field != 0 {
					d.channels[n].dhr = device.Extract(written, field) << lacking(field)
				}
			}
		},
	}
}

// Reset implements [emulator.Device].
func (d *dac) Reset(cause emulator.ResetCause) {
	d.Block.Reset(cause)
	for n := range d.channels {
		c := &d.channels[n]
		c.dacChannelState = dacChannelState{}
		c.converted.Cancel()
	}
	d.update()
}

// controlWritten keeps the trigger and the amplitude of a channel that stays on (RM0090, 14.3.6 and 14.3.9).
func (d *dac) controlWritten(old, _ uint32) {
	for n := range d.channels {
		shift := d.channels[n].shift
		if refused := (old ^ d.cr) & ((d.tsel | dacMAMP) << shift); refused != 0 && old&d.cr&(dacEN<<shift) != 0 {
			d.cr ^= refused
			d.report(finding.BadSetting, 0, "has TSEL or MAMP of "+numbered("channel ", n+1)+" changed while that is on, so the change is ignored",
				"clear "+numbered("EN", n+1)+" in DAC_CR first")
		}
	}
}

func (d *dac) softwareTrigger(_, written uint32) {
	for n := range d.channels {
		if c := &d.channels[n]; written&(1<<n) != 0 && c.takesTriggers() && c.setting(d.tsel) == d.software {
			c.dor = c.nextValue()
		}
	}
}

func (d *dac) update() {
	for n := range d.channels {
		d.channels[n].update()
	}
	d.irq.Set(d.sr&d.cr != 0) // each flag is in the place of its enable
}

func (d *dac) triggerName(choice uint32) string {
	names := d.triggers[choice]
	if len(names) == 0 {
		return ""
	}
	return names[min(int(d.remapsTrigger.get()), len(names)-1)]
}

func (c *dacChannel) setting(field uint32) uint32 { return device.Extract(c.dac.cr>>c.shift, field) }

func (c *dacChannel) takesTriggers() bool { return c.setting(dacEN) != 0 && c.setting(c.dac.ten) != 0 }

// usesDMA reports whether a trigger asks for the next value. After an underrun none does.
func (c *dacChannel) usesDMA() bool {
	return c.setting(dacDMAEN) != 0 && c.dac.sr>>c.shift&dacDMAUDR == 0
}

// update listens to the trigger only while it could change something, so a timer that sets off
// a channel with nothing new to convert costs nothing.
func (c *dacChannel) update() {
	if c.setting(c.dac.ten) == 0 {
		c.converted.Cancel()
		c.dor = c.dhr
	}
	if c.setting(dacWAVE) == 0 {
		c.noise, c.triangle, c.falling = dacFirstNoise, 0, false
	}
	c.request.set(c.request.raised && c.usesDMA())
	const insideOnly = 3 // in MODE
	if c.setting(dacEN) != 0 && c.dac.mcr>>c.shift&dacMODE != insideOnly {
		c.output.output(wiring.Supply * float64(c.dor) / (dacFullScale + 1))
	} else {
		c.output.release()
	}

	var from *trigger
	changes := c.usesDMA() || c.setting(dacWAVE) != 0 || c.dhr != c.dor || c.converted.Scheduled()
	if choice := c.setting(c.dac.tsel); changes && c.takesTriggers() && choice != c.dac.software && !c.dac.closed() {
		from = c.dac.chosenTrigger(c.dac.triggerName(choice), 0)
	}
	listeners := clock.Nothing
	if pin := c.output.pin(); pin != nil {
		listeners, _ = pin.Watched()
	}
	if c.converted.Effect = clock.Quiet.And(listeners); c.usesDMA() {
		c.converted.Effect = clock.Anything
	}
	c.trigger.listen(from.pin(), c.converted.Effect)
}

// triggered converts what DHR holds and asks for the next value. It is an underrun if the last request still waits.
func (c *dacChannel) triggered(rising bool) {
	if !rising {
		return
	}
	c.next = c.nextValue()
	if !c.converted.Scheduled() {
		c.converted.After(dacTriggerTicks)
	}
	if c.usesDMA() {
		c.dac.sr |= device.Bits(c.request.raised, dacDMAUDR<<c.shift)
		c.request.set(!c.request.raised)
	}
}

// nextValue adds a step of the wave to DHR. The sum stops at full scale (RM0090, 14.3.8 and 14.3.9).
func (c *dacChannel) nextValue() uint32 {
	amplitude := min(uint32(2)<<c.setting(dacMAMP)-1, dacFullScale)
	var wave uint32
	switch {
	case c.setting(dacWAVE) == dacWAVE>>6 && c.dac.part.family == &g4:
		c.dac.Lacks(0, "sawtooth wave")
	case c.setting(dacTriangle) != 0:
		wave = c.triangle
		if c.falling = wave >= amplitude || c.falling && wave > 0; c.falling {
			c.triangle--
		} else {
			c.triangle++
		}
	case c.setting(dacWAVE) != 0:
		const taps = 1<<6 | 1<<4 | 1<<1 | 1<<0
		wave = c.noise & amplitude
		c.noise = c.noise>>1 | uint32(bits.OnesCount32(c.noise&taps)%2)<<11
	}
	return min(c.dhr+wave, dacFullScale)
}
