package embsim

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/rtt"
)

// attachRTT prints the up channels, and feeds standard input to a down channel.
func (s *Simulation) attachRTT() error {
	if symbol, ok := s.image.Symbol(rtt.Symbol); ok {
		s.serveRTT(uint32(symbol.Addr), uint32(symbol.Size))
	} else if symbols, _ := s.image.Symbols(); len(symbols) == 0 {
		s.searchForRTT()
	}
	return nil
}

// searchForRTT finds the control block of a stripped ELF among its statics. One
// that the firmware builds as it runs is looked for at growing intervals.
func (s *Simulation) searchForRTT() {
	m, found := s.machine, false
	search := func(contents func(firmware.Segment) []byte) {
		for _, segment := range s.image.Segments {
			if found || !slices.ContainsFunc(m.RAM(), func(ram emulator.Span) bool { return segment.Addr-uint64(ram.Base) < uint64(len(ram.Bytes)) }) {
				continue
			}
			if offset, size, ok := rtt.Find(contents(segment)); ok {
				found = true
				s.serveRTT(uint32(segment.Addr)+uint32(offset), uint32(size))
			}
		}
	}
	inMemory := func(segment firmware.Segment) []byte {
		view := m.View(uint32(segment.Addr))
		return view[:min(segment.Size, uint64(len(view)))]
	}
	if search(func(segment firmware.Segment) []byte { return segment.Data }); found {
		return
	}
	const first = 256 // cycles
	var look *clock.Event
	look = m.CoreClock().NewEvent(clock.Nothing, func() {
		if search(inMemory); !found {
			look.After(first + m.Cycles()/8)
		}
	})
	look.After(first)
	s.onResult = append(s.onResult, func(*Result) error { search(inMemory); return nil })
}

func (s *Simulation) serveRTT(addr, size uint32) {
	m, warn := s.machine, s.streams.warnOnce()
	outputs := map[rtt.Channel]io.Writer{}
	probe := rtt.New(rtt.Config{
		Memory: m, Addr: addr, Size: size, Mode: s.config.Probe.RTTMode, Down: uint32(min(s.config.Probe.DownChannel, math.MaxUint32)),
		Open: func(c rtt.Channel) io.Writer {
			if outputs[c] == nil {
				outputs[c] = s.openChannel(c)
			}
			return outputs[c]
		},
		Warn: func(c rtt.Channel) {
			warn(fmt.Sprintf("RTT channel %d cannot be read, as the control block at %#08x is corrupt", c.Number, addr))
		},
	})
	input := rttInput{s: s, probe: probe}
	m.Watch(addr, size, emulator.WatchStores, func(a emulator.Access) {
		if probe.Stored(a.Addr, a.Size) {
			input.follow()
		}
	})
	m.OnReset(func(emulator.ResetCause) { probe.Reset() })
	probe.CatchUp()
	input.follow()
}

func (s *Simulation) openChannel(c rtt.Channel) io.Writer {
	text, shown := s.copied(stdout{s.streams}, "rtt", c.Name), s.config.Probe.UpChannels
	switch {
	case len(shown) > 0 && !slices.Contains(shown, uint(c.Number)):
		return io.Discard
	case c.Name != "defmt":
		return text
	case s.logs.table == nil:
		s.streams.warnOnce()("the firmware logs in defmt, which cannot be read because the ELF has been stripped of its symbols")
		return io.Discard
	}
	return s.newDecoder(text)
}

// rttInput takes nothing from standard input until the firmware looks for it in
// the down channel, so firmware that only has such a channel keeps its UART's input.
type rttInput struct {
	s       *Simulation
	probe   *rtt.Probe
	watched uint32
	hook    emulator.Hook
	retry   *clock.Event
}

// follow moves the watch to where the down channel now is.
func (in *rttInput) follow() {
	addr, ok := in.probe.InputOffset()
	if !ok || addr == in.watched {
		return
	}
	m := in.s.machine
	if in.retry == nil {
		in.retry = m.NanoClock().NewEvent(clock.Anything, in.feed)
	} else {
		in.hook.Remove()
	}
	in.watched = addr
	in.hook = m.Watch(addr, 4, emulator.WatchLoads, func(emulator.Access) {
		if !in.retry.Scheduled() {
			in.feed()
		}
	})
}

// feed keeps an event pending while input may still come, so that waiting for it is not being stuck.
func (in *rttInput) feed() {
	in.probe.Feed(func() (byte, bool) {
		b, state := in.s.streams.Receive()
		if state == emulator.InputLater {
			in.retry.After(uint64(time.Millisecond))
		}
		return b, state == emulator.InputReady
	})
}
