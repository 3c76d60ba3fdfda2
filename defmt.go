package embsim

import (
	"errors"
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
	RTTMode rtt.Mode
}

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
	if terminal.Is(s.config.Stdout) {
		s.logs.screen = &screen{to: s.streams.stdout, palette: terminal.PaletteFor(s.config.Stdout)}
		s.streams.stdout = s.logs.screen
	}
	return nil
}

// stdout writes to the run's standard output, through whatever has come to watch it.
type stdout struct{ streams *streams }

func (o stdout) Write(p []byte) (int, error) { return o.streams.stdout.Write(p) }

func (s *Simulation) attachDefmt() error {
	l, probe, text := &s.logs, s.config.Probe, stdout{s.streams}
	l.semihosting, l.itm, l.serial = text, text, text

	table, err := defmt.ReadTable(s.image)
	if err != nil && !errors.Is(err, defmt.ErrAbsent) {
		return errors.New(s.image.Name + ": " + err.Error())
	}
	l.template, err = defmt.ParseTemplate(probe.LogFormat, defmt.Look{
		Timestamp: table != nil && table.HasTimestamp() && !probe.NoTimestamps, Location: !probe.NoLocation,
	})
	if l.table = table; table == nil || err != nil {
		return err
	}
	// Firmware has one logger. One that we do not know by name may use the debugger's streams.
	switch {
	case usesCrate(s.image, "defmt_rtt"):
	case usesCrate(s.image, "defmt_itm"):
		l.itm = s.newDecoder(text)
	case usesCrate(s.image, "defmt_serial"):
		l.serial = s.newDecoder(text)
	default:
		l.semihosting, l.itm = s.newDecoder(text).Shared(text), s.newDecoder(text).Shared(text)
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
