package embsim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/defmt"
	"github.com/embsim/embsim/internal/rtt"
	"github.com/embsim/embsim/internal/terminal"
)

// ProbeConfig holds the settings that embsim shares with probe-rs. The zero
// ProbeConfig has probe-rs's defaults.
type ProbeConfig struct {
	// LogFormat is oneline, full, or a template such as "{t} {L} {s}".
	LogFormat string

	// These take their parts out of oneline and full.
	NoLocation, NoTimestamps bool

	// RTTMode is what each up channel is set to do when its buffer is full.
	RTTMode RTTMode

	// UpChannels are the RTT channels to show, or all if there are none.
	// DownChannel is the one that takes Config.Stdin.
	UpChannels  []uint
	DownChannel uint

	// Copies also get the text of a channel, by its name: "rtt:defmt" or just
	// "defmt", "semihosting:stdout" or "stdout". That of "" gets all the others.
	Copies map[string]io.Writer
}

// An RTTMode says what firmware does with a message that is longer than its buffer.
type RTTMode = rtt.Mode

// The modes. Only the first loses nothing.
const (
	RTTBlockIfFull = rtt.BlockIfFull
	RTTNoBlockSkip = rtt.NoBlockSkip
	RTTNoBlockTrim = rtt.NoBlockTrim
)

// logs turns the firmware's defmt frames into lines of its standard output.
type logs struct {
	table    *defmt.Table // nil if the firmware has no defmt
	template *defmt.Template
	screen   *screen // nil unless the output is a terminal
	line     []byte

	// The streams that carry frames in some firmware, and text in the rest.
	semihosting, itm, serial io.Writer
}

// A screen lies under all that watches standard output, so that a terminal can
// be shown a line in colour while --expect sees it plain.
type screen struct {
	to      io.Writer
	palette terminal.Palette
	instead []byte // of the next write
}

func (c *screen) Write(p []byte) (int, error) {
	if len(c.instead) == 0 {
		return c.to.Write(p)
	}
	_, err := c.to.Write(c.instead)
	c.instead = c.instead[:0]
	return len(p), err
}

func (s *Simulation) attachScreen() error {
	shown := s.config.Stdout
	if h := s.harness; h != nil {
		shown = h.boundFor
	}
	if terminal.Is(shown) {
		s.logs.screen = &screen{to: s.streams.stdout, palette: terminal.PaletteFor(shown)}
		s.streams.stdout = s.logs.screen
	}
	return nil
}

// stdout writes to the run's standard output, through whatever has come to watch it.
type stdout struct{ streams *streams }

func (o stdout) Write(p []byte) (int, error) { return o.streams.stdout.Write(p) }

// copied returns a writer to w, and to the copy that is wanted of a channel.
func (s *Simulation) copied(w io.Writer, kind, channel string) io.Writer {
	copies := s.config.Probe.Copies
	if to := cmp.Or(copies[kind+":"+channel], copies[channel], copies[""]); to != nil {
		return io.MultiWriter(w, to)
	}
	return w
}

func (s *Simulation) attachDefmt() error {
	l, probe, text := &s.logs, s.config.Probe, stdout{s.streams}
	l.semihosting, l.itm, l.serial = s.copied(text, "semihosting", "stdout"), text, text

	table, err := defmt.ReadTable(s.image)
	if err != nil && !errors.Is(err, defmt.ErrAbsent) {
		return fmt.Errorf("%s: %w", s.image.Name, err)
	}
	l.template, err = defmt.ParseTemplate(probe.LogFormat, defmt.Look{
		Timestamp: table != nil && table.HasTimestamp() && !probe.NoTimestamps, Location: !probe.NoLocation,
	})
	if l.table = table; table == nil || err != nil {
		return err
	}
	// Firmware has one logger. One that we do not know by name may use the debugger's streams.
	switch _, hasRTT := s.image.Symbol(rtt.Symbol); {
	case usesCrate(s.image, "defmt_itm"):
		l.itm = s.newDecoder(text)
	case usesCrate(s.image, "defmt_serial"):
		l.serial = s.newDecoder(text)
	case !hasRTT, usesCrate(s.image, "defmt_semihosting"):
		l.semihosting, l.itm = s.newDecoder(l.semihosting).Shared(l.semihosting), s.newDecoder(text).Shared(text)
	}
	return nil
}

func usesCrate(image *firmware.Image, crate string) bool {
	symbols, _ := image.Symbols()
	prefix := crate + "::"
	return slices.ContainsFunc(symbols, func(s firmware.Symbol) bool { return strings.HasPrefix(s.Name, prefix) })
}

// newDecoder returns a decoder that writes each frame's line to w.
func (s *Simulation) newDecoder(w io.Writer) *defmt.Decoder {
	l, warn := &s.logs, s.streams.warnOnce()
	decoder := l.table.NewDecoder(func(frame *defmt.Frame) {
		if message, ok := frame.Panic(); ok {
			at := frame.Location()
			s.watcher.Panicked(message, firmware.Position{File: at.File, Line: at.Line})
		}
		if l.screen != nil {
			l.screen.instead = l.template.AppendForScreen(l.screen.instead[:0], frame, l.screen.palette)
		}
		l.line = l.template.Append(l.line[:0], frame)
		_, _ = w.Write(l.line) // a failure cancels the run
	}, func(err error) { warn(err.Error()) })
	s.machine.OnReset(func(emulator.ResetCause) { decoder.Reset() })
	return decoder
}

// attachITM prints stimulus port 0, which is the console by convention. The
// other ports carry binary traces.
func (s *Simulation) attachITM() error {
	var word [4]byte
	s.machine.OnITM(func(write emulator.Stimulus) {
		for i := 0; write.Port == 0 && i < int(write.Size); i++ {
			word[i] = byte(write.Value >> (8 * i))
			_, _ = s.logs.itm.Write(word[i : i+1]) // a failure cancels the run
		}
	})
	return nil
}
