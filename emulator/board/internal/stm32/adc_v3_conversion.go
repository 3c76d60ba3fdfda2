package stm32

import (
	"math/bits"

	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// converting reports whether a conversion is under way.
func (a *adcV3) converting() bool {
	return a.groups[injected].left > 0 || a.groups[regular].left > 0 && !a.waits
}

// current returns the group that has the converter.
func (a *adcV3) current() int { return int(device.Bits(a.groups[injected].left > 0, injected)) }

// length returns the number of channels in a group's sequence.
func (a *adcV3) length(g int) uint32 {
	const endOfSequence = 0xF
	switch {
	case g == injected:
		return a.jsqr&3 + 1
	case !a.reduced:
		return a.sqr[0]&0xF + 1
	case a.cfgr&adcCHSELRMOD == 0:
		return uint32(max(bits.OnesCount32(a.chselr), 1))
	}
	n := 1
	for n < 8 && element(a.chselr, n, 4) != endOfSequence {
		n++
	}
	return uint32(n)
}

// channel returns the one at a place in a group's sequence.
func (a *adcV3) channel(g int, rank uint32) uint32 {
	const width, perRegister, mask = 6, 5, 0x1F
	switch {
	case g == injected:
		return element(a.jsqr>>a.layout.firstJSQ, int(rank), width) & mask
	case !a.reduced: // the first place of SQR1 holds the length
		return element(a.sqr[(rank+1)/perRegister], int(rank+1)%perRegister, width) & mask
	case a.cfgr&adcCHSELRMOD != 0:
		return element(a.chselr, int(rank), 4)
	case a.cfgr&adcSCANDIR != 0:
		rank = a.length(g) - 1 - rank
	}
	chosen := a.chselr
	for range min(rank, 32) {
		chosen &= chosen - 1
	}
	return uint32(bits.TrailingZeros32(chosen)) % 32
}

func (a *adcV3) resolution() uint32 { return adcBits - 2*device.Extract(a.cfgr, adcV3RES) }

// samples returns how many make up a result of a group.
func (a *adcV3) samples(g int) uint32 {
	return max(1, device.Bits(a.cfgr2&(adcROVSE<<g) != 0, 2<<device.Extract(a.cfgr2, adcOVSR)))
}

// ticks returns the time of a group's next result: for each sample, the sampling time and a cycle for each bit.
func (a *adcV3) ticks(g int) uint64 {
	const perRegister, width, firstSelector = 10, 3, 8
	channel := min(a.channel(g, a.groups[g].rank), adcChannels-1)
	smp := element(a.smpr[channel/perRegister], int(channel%perRegister), width)
	if a.reduced { // which has two times, and a bit for each channel that chooses one
		smp = element(a.smpr[0], int(a.smpr[0]>>(firstSelector+channel)&1), 4) & 7
	}
	return uint64((a.layout.sampling[smp] + a.resolution()) * a.samples(g))
}

// start begins a group. An injected one takes the converter from a regular one.
func (a *adcV3) start(g int) {
	if !a.powered() || a.groups[g].left > 0 {
		return
	}
	a.arm(g)
	if a.current() == g {
		a.ends = a.Clock.Now() + a.ticks(g)
	}
}

// arm works out how many conversions a trigger of the group is good for.
func (a *adcV3) arm(g int) {
	s := &a.groups[g]
	s.rank %= a.length(g)
	s.left = a.length(g) - s.rank
	switch {
	case g == regular && a.cfgr&adcV3DISCEN != 0:
		s.left = min(s.left, device.Extract(a.cfgr, adcV3DISCNUM)+1)
	case g == injected && a.cfgr&adcV3JDISCEN != 0:
		s.left = 1
	}
}

// settle finishes the conversions whose time has passed. If a continuous sequence
// has gone round many times, only the last round needs to be made.
func (a *adcV3) settle() {
	var lapStart uint64
	for now := a.Clock.Now(); a.converting() && a.ends <= now; {
		a.finish(a.current())
		g := a.current()
		if g == regular && a.groups[g].rank == 0 {
			a.ends = skipLaps(lapStart, a.ends, now)
			lapStart = a.ends
		}
		a.ends += a.ticks(g)
	}
}

func (a *adcV3) finish(g int) {
	s := &a.groups[g]
	s.rank %= a.length(g)
	channel := a.channel(g, s.rank)
	sample := a.sample(channel) &^ (1<<(adcBits-a.resolution()) - 1)
	a.watch(g, channel, sample)
	switch result := a.result(g, channel, sample); {
	case g == injected:
		a.jdr[s.rank], a.isr = result, a.isr|adcV3JEOC
	case a.isr&adcV3EOC != 0 && a.cfgr&adcOVRMOD == 0: // DR keeps the older result
		a.isr |= adcV3OVR
	default:
		a.dr, a.isr = result, a.isr|adcEOSMP|adcV3EOC|device.Bits(a.isr&adcV3EOC != 0, adcV3OVR)
	}
	if s.rank, s.left = s.rank+1, s.left-1; s.rank >= a.length(g) {
		*s = group{}
		a.isr |= [...]uint32{adcEOS, adcJEOS}[g]
		if g == regular && a.cfgr&adcV3JAUTO != 0 {
			a.arm(injected)
		}
		if g == regular && a.cfgr&adcV3CONT != 0 {
			a.arm(regular)
		}
	}
	if s.left == 0 && a.edges(g) == 0 {
		a.cr &^= adcADSTART << g
	}
	if g == regular {
		a.waits = a.cfgr&adcAUTDLY != 0 && s.left > 0
	}
}

// sample returns 12 bits. The negative input of a differential channel is the next channel's pin.
func (a *adcV3) sample(channel uint32) uint32 {
	on := sourceSet{reference: *a.ccr&adcVREFEN != 0, sensor: *a.ccr&adcTSEN != 0, battery: *a.ccr&adcV3VBATEN != 0}
	volts := a.volts(channel, on, a.origin)
	if a.difsel>>channel&1 != 0 {
		volts = (wiring.Supply + volts - a.volts(channel+1, on, a.origin)) / 2
	}
	return digitise(volts)
}

// result turns a sample into what a data register holds: a sum of many, or one with its offset and its alignment.
func (a *adcV3) result(g int, channel, sample uint32) uint32 {
	spare := adcBits - a.resolution()
	if samples := a.samples(g); samples > 1 {
		shift := device.Extract(a.cfgr2, adcOVSS)
		return (sample>>spare*samples + 1<<shift/2) >> shift & 0xFFFF
	}
	value, signBits := int32(sample), uint32(0)
	for _, ofr := range a.ofr {
		if ofr&adcOFFSETEN == 0 || device.Extract(ofr, adcOFFSETCH) != channel {
			continue
		}
		offset := int32(ofr & adcOFFSET)
		if ofr&adcOFFSETPOS == 0 {
			offset = -offset
		}
		if value, signBits = value+offset, 1; ofr&adcSATEN != 0 {
			value, signBits = min(max(value, 0), adcFullScale), 0
		}
		break
	}
	return alignSample(value, a.resolution(), signBits, a.cfgr&a.layout.align != 0)
}

// watchdogsOf returns the flags of the analog watchdogs that check a channel of a group.
func (a *adcV3) watchdogsOf(g int, channel uint32) uint32 {
	first := a.cfgr&(adcAWD1EN<<g) != 0 && (a.cfgr&adcAWD1SGL == 0 || channel == device.Extract(a.cfgr, adcAWD1CH))
	return device.Bits(first, adcAWD1) | a.awdcr[0]>>channel&1*(adcAWD1<<1) | a.awdcr[1]>>channel&1*(adcAWD1<<2)
}

func (a *adcV3) activeWatchdogs() uint32 {
	return device.Bits(a.cfgr&(3*adcAWD1EN) != 0, adcAWD1) | device.Bits(a.awdcr[0] != 0, adcAWD1<<1) | device.Bits(a.awdcr[1] != 0, adcAWD1<<2)
}

// watch sets the flag of each watchdog whose window a sample lies outside. The second and the third may compare only its upper eight bits.
func (a *adcV3) watch(g int, channel, sample uint32) {
	for n, thresholds := range a.tr {
		compared := sample
		if n > 0 && !a.reduced {
			compared >>= adcBits - 8
		}
		outside := compared < thresholds&adcFullScale || compared > thresholds>>16&adcFullScale
		a.isr |= device.Bits(outside, a.watchdogsOf(g, channel)&(adcAWD1<<n))
	}
}
