package embsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/internal/console"
	"github.com/embsim/embsim/internal/terminal"
)

// inputPatience is how long the UART holds the run up for a pipe that is open and
// silent. Many runs inherit such a pipe, and would otherwise never end.
const inputPatience = 3 * time.Second

// streams is the run's side of Config's readers and writers, and the far end of the UART.
type streams struct {
	s      *Simulation
	output *console.Output
	input  *console.Input

	// Features that produce text write it here, and those that read it wrap these.
	stdout, stderr io.Writer
	count          uint64 // of the bytes written to them

	log     io.Writer
	palette terminal.Palette
	held    []string // said before the start, and dropped if there is none
	started bool

	progress *terminal.Progress

	typed []byte // by the scenario, in place of input

	listening bool // the UART has asked for input
	live      bool // input comes when it comes, and the run does not wait
	one       [1]byte
}

func newStreams(s *Simulation) *streams {
	output := console.NewOutput(func(err error) { s.cancel(outputError(err)) })
	c := &streams{
		s: s, output: output, input: console.NewInput(s.config.Stdin, s.ctx.Done()),
		stdout: output.Stream(s.config.Stdout), stderr: output.Stream(s.config.Stderr),
		log: output.Stream(s.config.Log), palette: terminal.PaletteFor(s.config.Log),
	}
	c.stdout, c.stderr = counter{c.stdout, &c.count}, counter{c.stderr, &c.count}
	return c
}

// A counter adds up the bytes that pass through it.
type counter struct {
	to    io.Writer
	count *uint64
}

func (c counter) Write(p []byte) (int, error) {
	*c.count += uint64(len(p))
	return c.to.Write(p)
}

func (c *streams) printed() uint64 { return c.count }

func outputError(err error) error { return fmt.Errorf("cannot write the output: %w", err) }

func (c *streams) flush() error {
	if err := c.output.Flush(); err != nil {
		return outputError(err)
	}
	return nil
}

func (c *streams) start() {
	c.started = true
	for _, message := range c.held {
		c.say(message)
	}
}

// say logs a message, which may hold text from the firmware. Before the run it
// is held back, so that an ELF that is refused gets one line and no more.
func (c *streams) say(message string) {
	if !c.started {
		c.held = append(c.held, message)
		return
	}
	c.print(terminal.Dim, terminal.Safe(message))
}

// print logs lines that are safe for a terminal.
func (c *streams) print(style terminal.Style, lines ...string) {
	if len(lines) > 0 && c.output.MidLine() && terminal.Is(c.s.config.Log) {
		fmt.Fprintln(c.log)
	}
	for _, line := range lines {
		fmt.Fprintln(c.log, c.palette.Paint(style, "embsim:"), line)
	}
}

// warnOnce returns a function that says each message once, up to a number that
// firmware cannot turn into a flood.
func (c *streams) warnOnce() func(string) {
	const most = 100
	said := make(map[string]bool)
	return func(message string) {
		if !said[message] && len(said) < most {
			said[message] = true
			c.print(terminal.Yellow, "warning: "+terminal.Safe(message))
			if h := c.s.harness; h != nil {
				h.warnings = append(h.warnings, "warning: "+terminal.Safe(message))
			}
		}
	}
}

// Transmit implements [emulator.Console].
func (c *streams) Transmit(b byte) {
	c.one[0] = b
	_, _ = c.s.logs.serial.Write(c.one[:]) // a failure cancels the run
}

// Receive implements [emulator.Console].
func (c *streams) Receive() (byte, emulator.Input) {
	if len(c.typed) > 0 {
		b, _ := c.ReadByte()
		return b, emulator.InputReady
	}
	if !c.listening {
		c.listen()
	}
	if !c.live && !c.await(inputPatience) && c.s.ctx.Err() == nil {
		c.live = true
		c.warnOnce()("standard input is open but silent, so the run goes on without waiting and may not repeat; " +
			"redirect it from /dev/null if the UART needs none")
	}
	if !c.input.Ready(0) {
		return 0, emulator.InputLater
	}
	b, err := c.ReadByte()
	if err != nil {
		return 0, emulator.InputEnded
	}
	return b, emulator.InputReady
}

func (s *Simulation) attachUART() error {
	if s.config.UART == "" {
		return nil
	}
	port, err := s.Port(s.config.UART)
	s.machine.SetTerminal(port, nil)
	return err
}

// typeIn adds input, and has the ports that had found none ask again.
func (c *streams) typeIn(data []byte) {
	c.typed = append(c.typed, data...)
	for _, port := range c.s.machine.Wiring().Ports() {
		port.Send(nil)
	}
}

// listen makes a terminal behave as a serial one, now that the firmware has a use for it.
func (c *streams) listen() {
	c.listening = true
	stdin := c.s.config.Stdin
	switch {
	case !terminal.Is(stdin):
	case !terminal.InForeground(stdin):
		c.input = console.NewInput(nil, nil)
	default:
		c.live = true
		if restore, err := terminal.PassKeys(stdin); err == nil {
			c.s.onClose = append(c.s.onClose, restore)
		}
	}
}

// await waits for input, having first shown the prompt for it.
func (c *streams) await(patience time.Duration) bool {
	if c.input.Ready(0) {
		return true
	}
	c.progress.Erase()
	_ = c.flush() // a failure cancels the wait
	return c.input.Ready(patience)
}

// ReadByte waits for a byte of input.
func (c *streams) ReadByte() (byte, error) {
	if len(c.typed) > 0 {
		b := c.typed[0]
		c.typed = c.typed[1:]
		return b, nil
	}
	c.await(0)
	b, err := c.input.ReadByte()
	switch {
	case errors.Is(err, console.ErrInterrupted):
		return 0, context.Cause(c.s.ctx)
	case err != nil && !errors.Is(err, io.EOF):
		c.s.machine.Stop(fmt.Errorf("cannot read the input: %w", err))
	}
	return b, err
}
