package stm32

import "github.com/embsim/embsim/emulator/device"

func (a *adcV2) busy() bool { return a.groups[regular].left+a.groups[injected].left > 0 }

// current returns the group that has the converter.
func (a *adcV2) current() int { return int(device.Bits(a.groups[injected].left > 0, injected)) }

// length returns the number of channels in a group's sequence.
func (a *adcV2) length(g int) uint32 {
	switch {
	case a.cr1&(adcSCAN|[...]uint32{adcDISCEN, adcJDISCEN}[g]) == 0:
		return 1
	case g == injected:
		return device.Extract(a.jsqr, adcJL) + 1
	}
	return device.Extract(a.sqr[2], adcL) + 1
}

// channel returns the one at a place in a group's sequence. An injected sequence of fewer
// than four channels lies at the end of JSQR (RM0090, 13.13.12).
func (a *adcV2) channel(g int, rank uint32) uint32 {
	if g == injected {
		return element(a.jsqr, int(rank+3-device.Extract(a.jsqr, adcJL))%4, adcSQWidth)
	}
	return element(a.sqr[rank/adcSQPerRegister], int(rank%adcSQPerRegister), adcSQWidth)
}

func (a *adcV2) resolution() uint32 { return adcBits - 2*device.Extract(a.cr1, adcRES) }

// ticks returns the time of a conversion: the sampling time, and then a cycle for each bit.
func (a *adcV2) ticks(g int, rank uint32) uint64 {
	channel := min(a.channel(g, rank), adcChannels-1)
	smp := element(a.smpr[channel/adcSMPPerRegister], int(channel%adcSMPPerRegister), adcSMPWidth)
	if a.simple() {
		return [...]uint64{14, 20, 26, 41, 54, 68, 84, 252}[smp] * 2 * uint64(a.prescaler.get()+1)
	}
	sampling := [...]uint32{3, 15, 28, 56, 84, 112, 144, 480}[smp]
	return uint64(sampling+a.resolution()) * a.common.divisor()
}

// start begins a group. An injected one takes the converter from a regular one.
func (a *adcV2) start(g int) {
	if a.cr2&adcADON == 0 || a.groups[g].left > 0 || g == regular && a.sr&adcOVR != 0 && a.detectsOverrun() {
		return
	}
	a.arm(g)
	a.noteUse()
	if a.current() == g {
		a.ends = a.Clock.Now() + a.ticks(g, a.groups[g].rank)
	}
}

// arm works out how many conversions a trigger of the group is good for.
func (a *adcV2) arm(g int) {
	s := &a.groups[g]
	s.rank %= a.length(g)
	s.left = a.length(g) - s.rank
	switch {
	case g == regular && a.cr1&adcDISCEN != 0:
		s.left = min(s.left, device.Extract(a.cr1, adcDISCNUM)+1)
	case g == injected && a.cr1&adcJDISCEN != 0:
		s.left = 1
	}
	a.sr |= [...]uint32{adcSTRT, adcJSTRT}[g]
}

// settle finishes the conversions whose time has passed. If a continuous sequence
// has gone round many times, only the last round needs to be made.
func (a *adcV2) settle() {
	var lapStart uint64
	for now := a.Clock.Now(); a.busy() && a.ends <= now; {
		a.finish(a.current())
		g := a.current()
		if g == regular && a.groups[g].rank == 0 {
			a.ends = skipLaps(lapStart, a.ends, now)
			lapStart = a.ends
		}
		a.ends += a.ticks(g, a.groups[g].rank)
	}
}

func (a *adcV2) finish(g int) {
	s := &a.groups[g]
	channel := a.channel(g, s.rank)
	sample := digitise(a.volts(channel, a.internalSources(), a.origin)) &^ (1<<(adcBits-a.resolution()) - 1)
	guarded := a.guards(g, channel)
	a.sr |= device.Bits(guarded && (sample > a.htr || sample < a.ltr), adcAWD)

	if g == injected {
		a.jdr[s.rank] = a.align(sample-a.jofr[s.rank], 1)
	} else if !a.deliver(a.align(sample, 0)) {
		*s = group{}
		return
	}
	s.rank, s.left = s.rank+1, s.left-1
	if s.rank < a.length(g) {
		return
	}
	*s = group{}
	a.sr |= [...]uint32{adcEOC, adcJEOC}[g]
	if g == regular && a.cr1&adcJAUTO != 0 {
		a.arm(injected)
	}
	if g == regular && a.cr2&adcCONT != 0 {
		a.arm(regular)
	}
}

// guards reports whether the analog watchdog checks a channel of a group.
func (a *adcV2) guards(g int, channel uint32) bool {
	return a.cr1&[...]uint32{adcAWDEN, adcJAWDEN}[g] != 0 && (a.cr1&adcAWDSGL == 0 || channel == a.cr1&adcAWDCH)
}

func (a *adcV2) detectsOverrun() bool {
	return !a.simple() && (a.usesDMA() || a.cr2&(adcEOCS|adcDMA) == adcEOCS)
}

// deliver puts a result in DR, and reports whether the sequence goes on. An overrun ends
// it, with DMA or without (RM0090, 13.8.2).
func (a *adcV2) deliver(data uint32) bool {
	if a.unread && a.detectsOverrun() {
		a.sr |= adcOVR
		return false
	}
	a.dr, a.unread = data, true
	a.sr |= device.Bits(a.cr2&adcEOCS != 0, adcEOC)
	return true
}

func (a *adcV2) align(sample, signBits uint32) uint32 {
	return alignSample(int32(sample), a.resolution(), signBits, a.cr2&adcALIGN != 0)
}

// internalSources returns those that are turned on.
func (a *adcV2) internalSources() sourceSet {
	sensorAndReference, battery := a.cr2&adcTSVREFE != 0, a.measuresBattery.isSet()
	if !a.simple() {
		sensorAndReference, battery = a.common.ccr&adcTSVREFE != 0, a.common.ccr&adcVBATE != 0
	}
	return sourceSet{reference: sensorAndReference, sensor: sensorAndReference, battery: battery}
}
