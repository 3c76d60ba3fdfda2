package embsim

import (
	"fmt"
	"io"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/rtt"
)

// attachRTT prints the up channels, and feeds standard input to down channel 0.
func (s *Simulation) attachRTT() error {
	addr, size, ok := findControlBlock(s.image)
	if !ok {
		return nil
	}
	m, warn := s.machine, s.streams.warnOnce()
	outputs := map[rtt.Channel]io.Writer{}
	probe := rtt.New(rtt.Config{
		Memory: m, Addr: addr, Size: size, Mode: s.config.Probe.RTTMode,
		Open: func(c rtt.Channel) io.Writer {
			if outputs[c] == nil {
				outputs[c] = s.openChannel(c)
			}
			return outputs[c]
		},
		Warn: func(c rtt.Channel) {
			warn(fmt.Sprintf("RTT channel %d cannot be read, as its descriptor at %#08x is corrupt", c.Number, addr))
		},
	})
	input := rttInput{s: s, probe: probe}
	m.Watch(addr, size, emulator.WatchStores, func(a emulator.Access) {
		if probe.Stored(a.Addr, a.Size) {
			input.follow()
		}
	})
	m.OnReset(func(emulator.ResetCause) { probe.Reset() })
	return nil
}

func findControlBlock(image *firmware.Image) (addr, size uint32, ok bool) {
	if symbol, ok := image.Symbol(rtt.Symbol); ok {
		return uint32(symbol.Addr), uint32(symbol.Size), true
	}
	for _, segment := range image.Segments {
		if segment.Addr == segment.LoadAddr {
			continue // only initialised statics can hold one
		}
		if offset, size, ok := rtt.Find(segment.Data); ok {
			return uint32(segment.Addr) + uint32(offset), uint32(size), true
		}
	}
	return 0, 0, false
}

func (s *Simulation) openChannel(c rtt.Channel) io.Writer {
	text := stdout{s.streams}
	switch {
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
