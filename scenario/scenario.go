// Package scenario describes the world around a chip for one run: what drives
// its pins and serial ports, which devices answer on its buses, and what the
// firmware must do in return. A [Scenario] is read from TOML by [Load] or written
// as a Go value, and is played by giving it to embsim.Config.
//
// A Scenario is only data, and any number of runs may share one. The package
// knows no chip, so the names of pins and buses are checked when a run is set up.
package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/finding"
	"github.com/embsim/embsim/simtime"
)

// DefaultTimeout stands for a [Scenario.Timeout] that is zero.
const DefaultTimeout = 10 * time.Second

// A Duration is a length of virtual time: Duration{Time: time.Second}, or
// Duration{Cycles: 5000}. The zero Duration is none.
type Duration = simtime.Duration

// A Scenario is a list of steps, and the devices that they speak of.
//
// One that expects something ends the run as a success when its last step is
// done. One that does not leaves the firmware to end by itself, within Timeout
// of its last step.
type Scenario struct {
	// Name is for messages. [Load] makes it the file's path.
	Name string

	// Files are the other files that [Load] has read: those that are included, or all if it was given several.
	Files []string

	// For makes the run last this long, as --for does, however soon the steps are done.
	For Duration

	// Timeout is how long a step with no deadline of its own may wait.
	Timeout Duration

	// FailOn fails the run on any of these texts in the output.
	FailOn []string

	// Levels makes findings warnings or errors, as --allow and --deny do.
	Levels finding.Levels

	// Pins gives names of your own to the chip's pins: "led" to "P0.13".
	Pins map[string]string

	// Baud gives the far ends of serial ports, by name, their own baud rates. The others follow the firmware's.
	Baud map[string]uint32

	// CAN describes the far nodes on the buses of CAN controllers, by name. The others follow the firmware, and acknowledge it.
	CAN map[string]wiring.CANNode

	I2C map[string]I2CDevice
	SPI map[string]SPIDevice

	// The parts on the board.
	Flash    map[string]Flash
	EEPROM   map[string]EEPROM
	Switches map[string]Switch
	Matrices map[string]Matrix
	Encoders map[string]Encoder
	Displays map[string]Display
	Wires    []Wire

	// USBUnplugged leaves the USB cable out until a step plugs it in.
	USBUnplugged bool

	Steps []Step
}

// A Step gives its inputs, and then waits until all that it expects has happened.
// Only what happens after it has begun counts.
type Step struct {
	// Name, File and Line are for messages. File is "" if it is the scenario's Name.
	Name, File string
	Line       int

	// A step begins when the one before it is done, or After that. With At, it
	// begins at that time since power-on, whatever the steps before it are doing.
	At    *Duration
	After Duration

	Set       map[string]Drive     // by pin
	Send      []byte               // to Port, or else as standard input would be
	Registers map[string]Registers // new values, by device
	Connect   map[string]bool      // by device; one that is not connected does not answer
	Reset     Reset                // ResetPin or ResetPower, after the other inputs

	// Port names the serial port of Send and ExpectReply.
	Port string

	Expect      []string          // texts in the output, in this order; carriage returns do not count
	ExpectRegex *regexp.Regexp    // a line of the output
	ExpectReply []byte            // bytes from Port, or else from any serial port
	ExpectWrite map[string][]byte // bytes in one transaction, by device
	ExpectPanic *Panic
	ExpectReset Reset // which is then no failure, even if it is a watchdog's

	// ExpectScreen has, by display, the path of a PNG file that it must come to show, and then
	// go on showing for Hold. The name "" stands for the only display.
	ExpectScreen map[string]string

	// ExpectPins must all hold at one moment. With no deadline, that is the moment
	// when the rest of the step is met. They must then stay so for Hold.
	ExpectPins map[string]Level
	Hold       Duration

	// SendCAN is frames for the chip. It must send those of ExpectCAN in their order, with any others between them.
	SendCAN, ExpectCAN []CANFrame

	Hand HandStep
	USB  USBStep

	// The deadline is Within the step's beginning, or By a time since power-on.
	Within, By Duration
}

// A Panic is a Rust panic that is no failure.
type Panic struct {
	// Text is part of its message, or of what its handler prints. It may be empty.
	Text string
}

// A Level is the state of a pin.
type Level = wiring.Level

// The levels. To drive a pin Floating is to release it.
const (
	Floating = wiring.Floating
	Low      = wiring.Low
	High     = wiring.High
)

// A Drive is what the outside does to a pin: a Level, or Volts for an ADC.
type Drive struct {
	Level Level
	Volts float64 // used if it is above 0
}

// An I2CDevice is a scripted target on an I2C bus.
type I2CDevice struct {
	Bus     string // "" is every I2C bus
	Address uint8  // of 7 bits
	Script
}

// An SPIDevice is a scripted target on an SPI bus.
type SPIDevice struct {
	Bus        string // "" is every SPI bus
	ChipSelect string // a pin, active low; with none, the device is always selected

	// Modes are those of the clock that the device works in, each being 2 × CPOL + CPHA.
	// With none, it works in all four.
	Modes []uint8

	// One bit of the register's address tells a read from a write: ReadBit is set
	// for a read, or else WriteBit for a write. With neither, ReadBit is the top bit.
	ReadBit, WriteBit uint32
	Script
}

// A Script says how a device answers: from Replies if one fits, and otherwise from Registers.
type Script struct {
	Replies []Reply

	// Registers, unless it is nil, makes the first bytes of each write an address.
	// Reads and writes go on from there to the following registers.
	Registers    Registers
	AddressSize  int    // in bytes, the most significant first; 0 is 1
	AddressMask  uint32 // the bits of the address that count; 0 is all
	RegisterSize int    // in bytes; 0 is 1

	// Fill is what is read where there is no reply and no register.
	Fill byte
}

// Registers holds bytes by the address of their register. Those that do not fit
// in it go on to the following registers.
type Registers map[uint32][]byte

// A Reply answers a command. Several with the same To are a sequence: they are
// used in turn, and the last repeats.
type Reply struct {
	To   []byte // how the firmware's write begins; nothing fits every write
	With []byte
}

// Expects reports whether any step expects something.
func (s *Scenario) Expects() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Expects() })
}

// OnlyParts reports whether the scenario does nothing but describe the board: it has no length, expects nothing,
// and its steps, if it has any, only set pins and devices at power-on.
func (s *Scenario) OnlyParts() bool {
	return s.For.IsZero() && !slices.ContainsFunc(s.Steps, func(step Step) bool {
		later := !step.After.IsZero() || step.At != nil && !step.At.IsZero()
		return later || step.Expects() || len(step.Send)+len(step.SendCAN) > 0 || step.Hand.takesTime() || step.USB.Drives()
	})
}

// Sends reports whether any step sends bytes.
func (s *Scenario) Sends() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return len(step.Send) > 0 })
}

// Where names a step for a message, by its index: `boot.toml:12: step 3`. Each file numbers its own steps.
func (s *Scenario) Where(index int) string {
	step, place := &s.Steps[index], cmp.Or(s.Steps[index].File, s.Title())
	if step.Line != 0 {
		place = fmt.Sprintf("%s:%d", place, step.Line)
	}
	if step.Name != "" {
		return fmt.Sprintf("%s: step %q", place, step.Name)
	}
	first := slices.IndexFunc(s.Steps, func(other Step) bool { return other.File == step.File })
	return fmt.Sprintf("%s: step %d", place, index-first+1)
}

// Title returns Name, or a word in its place.
func (s *Scenario) Title() string {
	if s.Name == "" {
		return "scenario"
	}
	return s.Name
}

// Expects reports whether the step expects something.
func (s *Step) Expects() bool {
	return len(s.Expect)+len(s.ExpectReply)+len(s.ExpectWrite)+len(s.ExpectPins)+len(s.ExpectScreen)+len(s.ExpectCAN) > 0 || s.ExpectRegex != nil || s.ExpectPanic != nil ||
		s.ExpectReset != 0 || s.USB.Expects()
}

// Drives reports whether the step has an input.
func (s *Step) Drives() bool {
	return len(s.Set)+len(s.Send)+len(s.SendCAN)+len(s.Registers)+len(s.Connect) > 0 || s.Hand.Drives() || s.Reset != 0 || s.USB.Drives()
}

// HasDeadline reports whether the step has a deadline of its own.
func (s *Step) HasDeadline() bool { return !s.Within.IsZero() || !s.By.IsZero() }
