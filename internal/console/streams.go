package console

import (
	"context"
	"fmt"
	"io"

	"github.com/embsim/embsim/internal/terminal"
)

// Config names the host's side of a run. A nil reader is empty, and a nil writer discards.
type Config struct {
	Stdin               io.Reader
	Stdout, Stderr, Log io.Writer

	// Screen is where the output is shown in the end, if it is captured first.
	Screen io.Writer

	// WriteFailed hears of a failed write to a stream, on any goroutine. Stop hears
	// of a failed read or copy, on the machine's.
	WriteFailed, Stop func(error)

	// Warned, if set, also gets each warning that goes to Log.
	Warned func(line string)
}

// Streams is the run's side of a Config: the firmware's input and output, and
// the log of what embsim says. It is the [emulator.Console] of the run's machine.
type Streams struct {
	ctx    context.Context
	config Config
	output *Output

	stdout, stderr outlet
	serial         io.Writer
	one            [1]byte

	log      io.Writer
	palette  terminal.Palette
	held     []string // said before the start, and dropped if there is none
	started  bool
	progress progress

	input     *Input
	typed     []byte       // comes before input
	listening bool         // a serial port has asked for input
	live      bool         // input comes when it comes, and the run does not wait
	restore   func() error // the terminal's mode, if it was changed
}

// NewStreams returns streams whose waits end with ctx. The caller must call Close.
func NewStreams(ctx context.Context, config Config) *Streams {
	output := NewOutput(func(err error) { config.WriteFailed(outputError(err)) })
	s := &Streams{
		ctx:     ctx,
		config:  config,
		output:  output,
		log:     output.Stream(config.Log),
		palette: terminal.PaletteFor(config.Log),
		input:   NewInput(config.Stdin, ctx.Done()),
	}
	s.stdout.open(s.shown(config.Stdout))
	s.stderr.open(s.shown(config.Stderr))
	s.serial = &s.stdout
	return s
}

// shown returns a stream to w that lets the firmware draw on a terminal, and do no more to it.
func (s *Streams) shown(w io.Writer) io.Writer {
	stream := s.output.Stream(w)
	if terminal.Is(w) || terminal.Is(s.config.Screen) {
		return terminal.NewFilter(stream)
	}
	return stream
}

// An outlet is one of the firmware's two output streams. Taps can be put in
// after its writers have got hold of it.
type outlet struct {
	first io.Writer // the latest tap, or else end
	end   sink
}

func (o *outlet) open(to io.Writer) {
	o.end.to = to
	o.first = &o.end
}

func (o *outlet) Write(p []byte) (int, error) { return o.first.Write(p) }

// A sink lies behind all the taps of an outlet.
type sink struct {
	to      io.Writer
	count   uint64
	instead []byte // of the next write
}

func (k *sink) Write(p []byte) (int, error) {
	k.count += uint64(len(p))
	if k.instead == nil {
		return k.to.Write(p)
	}
	_, err := k.to.Write(k.instead)
	k.instead = nil
	return len(p), err
}

// Stdout takes the firmware's text. A failure goes to WriteFailed, not to the writer.
func (s *Streams) Stdout() io.Writer { return &s.stdout }

// Stderr is like Stdout, for the firmware's own standard error.
func (s *Streams) Stderr() io.Writer { return &s.stderr }

// Tap passes all later output through wrap's writers, one for each stream.
func (s *Streams) Tap(wrap func(io.Writer) io.Writer) {
	s.stdout.first = wrap(s.stdout.first)
	s.stderr.first = wrap(s.stderr.first)
}

// ShowNextAs replaces the next write to Stdout once the taps have seen it, so
// that a terminal can be shown a line in colour while --expect reads it plain.
func (s *Streams) ShowNextAs(styled []byte) { s.stdout.end.instead = styled }

// Printed returns how many bytes the firmware has written.
func (s *Streams) Printed() uint64 { return s.stdout.end.count + s.stderr.end.count }

// SetSerial sends what serial ports transmit to w, in place of Stdout.
func (s *Streams) SetSerial(w io.Writer) { s.serial = w }

// Transmit implements [emulator.Console].
func (s *Streams) Transmit(b byte) {
	s.one[0] = b
	_, _ = s.serial.Write(s.one[:])
}

// Flush delivers all output, and returns the first failure of any stream.
func (s *Streams) Flush() error {
	if err := s.output.Flush(); err != nil {
		return outputError(err)
	}
	return nil
}

// Tee returns a writer to w and to a copy, whose failure stops the run at once.
func (s *Streams) Tee(w, copyTo io.Writer) io.Writer {
	return io.MultiWriter(w, vital{copyTo, s.config.Stop})
}

type vital struct {
	to     io.Writer
	failed func(error)
}

func (v vital) Write(p []byte) (int, error) {
	n, err := v.to.Write(p)
	if err != nil {
		v.failed(outputError(err))
	}
	return n, err
}

func outputError(err error) error { return fmt.Errorf("cannot write the output: %w", err) }

// Close puts the terminal back as it was.
func (s *Streams) Close() error {
	if s.restore == nil {
		return nil
	}
	return s.restore()
}
