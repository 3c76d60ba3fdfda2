package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/embsim/embsim/finding"
	"github.com/embsim/embsim/internal/text/tomlfile"
)

// fileVersion is the newest version of the format. Every release reads all
// earlier versions; testdata/v1.toml holds it to that.
const fileVersion = 1

// Load reads a scenario file and those that it includes. Several paths make one scenario, as if a file
// included them in that order. Its error is one line that names the place and the cause.
func Load(paths ...string) (*Scenario, error) {
	if len(paths) == 0 {
		return nil, errors.New("no scenario file is given")
	}
	var r reader
	for _, path := range paths {
		if _, err := r.read(path); err != nil {
			return nil, err
		}
	}
	return assemble(strings.Join(paths, " + "), r.sources)
}

// Parse is [Load] for text in memory. The name is for messages, and the text's includes are relative to it.
func Parse(name string, text []byte) (*Scenario, error) {
	var r reader
	if err := r.add(&source{name: name, text: text}); err != nil {
		return nil, err
	}
	return assemble(name, r.sources)
}

// assemble makes one scenario of the sources, and checks it.
func assemble(name string, sources []*source) (*Scenario, error) {
	merged, err := merge(sources)
	if err != nil {
		return nil, err
	}
	f := &merged.file
	s := &Scenario{Name: name, Pins: f.Pins, Baud: f.Baud, CAN: convertCAN(f.CAN)}
	if err := f.convertSettings(s); err != nil {
		return nil, merged.locate(name, err)
	}
	for _, source := range sources {
		if source.name != name {
			s.Files = append(s.Files, source.name)
		}
		if err := s.addSteps(source); err != nil {
			return nil, err
		}
	}
	if err := s.validateSettings(); err != nil {
		return nil, merged.locate(name, err)
	}
	if err := s.validateSteps(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Scenario) addSteps(from *source) error {
	lines := tomlfile.Lines(from.text, "step")
	s.Steps = slices.Grow(s.Steps, len(from.file.Steps))
	for i, written := range from.file.Steps {
		step, err := written.convert(from.name)
		if len(lines) == len(from.file.Steps) {
			step.Line = lines[i]
		}
		if from.name != s.Name {
			step.File = from.name
		}
		s.Steps = append(s.Steps, step)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Where(len(s.Steps)-1), err)
		}
	}
	return nil
}

// A keyError is a mistake in the value of a dotted key.
type keyError struct {
	error
	key string
}

// A file is a Scenario as people write it. A value that has several spellings
// is decoded as any, and read by a function of values.go. A [merger] reads the tags "merge".
type file struct {
	Version int                `toml:"version" merge:"own"`
	Include any                `toml:"include" merge:"own"`
	For     any                `toml:"for" merge:"replace"`
	Timeout any                `toml:"timeout" merge:"replace"`
	FailOn  any                `toml:"fail_on" merge:"gather"`
	Allow   any                `toml:"allow" merge:"gather"`
	Deny    any                `toml:"deny" merge:"gather"`
	Pins    map[string]string  `toml:"pins"`
	Baud    map[string]uint32  `toml:"baud"`
	CAN     map[string]fileCAN `toml:"can"`
	I2C     map[string]fileI2C `toml:"i2c"`
	SPI     map[string]fileSPI `toml:"spi"`
	USB     fileUSB            `toml:"usb"`
	Steps   []fileStep         `toml:"step" merge:"own"`

	fileParts
}

type fileI2C struct {
	Bus     string `toml:"bus"`
	Address *uint8 `toml:"address"`
	fileScript
}

type fileSPI struct {
	Bus        string  `toml:"bus"`
	ChipSelect string  `toml:"chip_select"`
	Modes      []uint8 `toml:"modes"`
	ReadBit    uint32  `toml:"read_bit"`
	WriteBit   uint32  `toml:"write_bit"`
	fileScript
}

type fileScript struct {
	Replies []struct {
		To   any `toml:"to"`
		With any `toml:"with"`
	} `toml:"replies"`
	Registers    any    `toml:"registers"`
	AddressSize  int    `toml:"address_size"`
	AddressMask  uint32 `toml:"address_mask"`
	RegisterSize int    `toml:"register_size"`
	Fill         uint8  `toml:"fill"`
}

type fileStep struct {
	Name  string `toml:"name"`
	At    any    `toml:"at"`
	After any    `toml:"after"`

	Set       map[string]any  `toml:"set"`
	Send      any             `toml:"send"`
	Port      string          `toml:"port"`
	Registers map[string]any  `toml:"registers"`
	Connect   map[string]bool `toml:"connect"`
	Reset     any             `toml:"reset"`

	Expect       any            `toml:"expect"`
	ExpectRegex  *string        `toml:"expect_regex"`
	ExpectReply  any            `toml:"expect_reply"`
	ExpectWrite  map[string]any `toml:"expect_write"`
	ExpectPanic  any            `toml:"expect_panic"`
	ExpectReset  any            `toml:"expect_reset"`
	ExpectPins   map[string]any `toml:"expect_pins"`
	ExpectScreen any            `toml:"expect_screen"`

	SendCAN   any `toml:"send_can"`
	ExpectCAN any `toml:"expect_can"`

	fileHandStep
	fileUSBStep

	Hold   any `toml:"hold"`
	Within any `toml:"within"`
	By     any `toml:"by"`
}

// A converter keeps the first error among the values that it reads.
type converter struct{ err error }

// read converts the value of a key, unless the file has none.
func read[T any](c *converter, key string, value any, parse func(any) (T, error)) (result T) {
	if value == nil {
		return result
	}
	result, err := parse(value)
	if err != nil && c.err == nil {
		c.err = keyError{fmt.Errorf("%s: %w", key, err), key}
	}
	return result
}

// readEach converts the values of a table.
func readEach[T any](c *converter, key string, table map[string]any, parse func(any) (T, error)) map[string]T {
	if len(table) == 0 {
		if table != nil && c.err == nil {
			c.err = fmt.Errorf("%s: %w", key, errEmpty)
		}
		return nil
	}
	results := make(map[string]T, len(table))
	for _, name := range sortedKeys(table) {
		results[name] = read(c, key+"."+name, table[name], parse)
	}
	return results
}

func (f *file) convertSettings(s *Scenario) error {
	var c converter
	s.For = read(&c, "for", f.For, parseDuration)
	s.Timeout = read(&c, "timeout", f.Timeout, parseDuration)
	s.FailOn = read(&c, "fail_on", f.FailOn, parseTexts)
	s.Levels.Allow = read(&c, "allow", f.Allow, finding.ParseAll)
	s.Levels.Deny = read(&c, "deny", f.Deny, finding.ParseAll)
	s.USBUnplugged = f.USB.Plugged != nil && !*f.USB.Plugged
	s.I2C, s.SPI = map[string]I2CDevice{}, map[string]SPIDevice{}
	for _, name := range sortedKeys(f.I2C) {
		d := f.I2C[name]
		if d.Address == nil {
			return keyError{fmt.Errorf("[i2c.%s] has no address", name), "i2c." + name}
		}
		s.I2C[name] = I2CDevice{Bus: d.Bus, Address: *d.Address, Script: d.convert(&c, "i2c."+name)}
	}
	f.convertParts(&c, s)
	for _, name := range sortedKeys(f.SPI) {
		d := f.SPI[name]
		s.SPI[name] = SPIDevice{
			Bus:        d.Bus,
			ChipSelect: d.ChipSelect,
			Modes:      d.Modes,
			ReadBit:    d.ReadBit,
			WriteBit:   d.WriteBit,
			Script:     d.convert(&c, "spi."+name),
		}
	}
	return c.err
}

func (f *fileScript) convert(c *converter, key string) Script {
	s := Script{AddressSize: f.AddressSize, AddressMask: f.AddressMask, RegisterSize: f.RegisterSize, Fill: f.Fill}
	s.Registers = read(c, key+".registers", f.Registers, parseRegisters)
	for _, r := range f.Replies {
		s.Replies = append(s.Replies, Reply{
			To:   read(c, key+".replies.to", r.To, parseBytes),
			With: read(c, key+".replies.with", r.With, parseBytes),
		})
	}
	return s
}

// convert reads a step of the file at a path.
func (f *fileStep) convert(path string) (Step, error) {
	var c converter
	step := Step{
		Name:    f.Name,
		Port:    f.Port,
		Connect: f.Connect,

		After:  read(&c, "after", f.After, parseOffset),
		Hold:   read(&c, "hold", f.Hold, parseDuration),
		Within: read(&c, "within", f.Within, parseDuration),
		By:     read(&c, "by", f.By, parseDuration),

		Set:         readEach(&c, "set", joinDotted(f.Set), parseDrive),
		Send:        read(&c, "send", f.Send, parseBytes),
		Registers:   readEach(&c, "registers", f.Registers, parseRegisters),
		Expect:      read(&c, "expect", f.Expect, parseTexts),
		ExpectReply: read(&c, "expect_reply", f.ExpectReply, parseBytes),
		ExpectWrite: readEach(&c, "expect_write", f.ExpectWrite, parseBytes),
		ExpectPanic: read(&c, "expect_panic", f.ExpectPanic, parsePanic),
		Reset:       read(&c, "reset", f.Reset, parseResetInput),
		ExpectReset: read(&c, "expect_reset", f.ExpectReset, parseExpectedReset),
		ExpectPins:  readEach(&c, "expect_pins", joinDotted(f.ExpectPins), parseLevel),

		ExpectScreen: read(&c, "expect_screen", f.ExpectScreen, func(value any) (map[string]string, error) { return parseScreens(path, value) }),

		SendCAN:   read(&c, "send_can", f.SendCAN, parseCANFrames),
		ExpectCAN: read(&c, "expect_can", f.ExpectCAN, parseCANFrames),

		Hand: f.convertHand(&c),
		USB:  f.convertUSB(&c),
	}
	if f.At != nil {
		step.At = new(read(&c, "at", f.At, parseOffset))
	}
	var err error
	if f.ExpectRegex != nil {
		if step.ExpectRegex, err = regexp.Compile(*f.ExpectRegex); *f.ExpectRegex == "" {
			err = errEmpty
		}
		if err != nil {
			err = fmt.Errorf("expect_regex: %w", err)
		}
	}
	return step, cmp.Or(c.err, err)
}
