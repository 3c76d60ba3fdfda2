package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/internal/text/suggest"
)

const (
	maxAddressSize  = 4
	maxRegisterSize = 256
)

// Validate finds the mistakes that show without a chip. [Load] finds them too, and a run calls it.
func (s *Scenario) Validate() error {
	if err := s.validateSettings(); err != nil {
		return fmt.Errorf("%s: %w", s.Title(), err)
	}
	return s.validateSteps()
}

func (s *Scenario) validateSteps() error {
	switches, _ := s.switchNames() // validateSettings has reported any mistake
	for i := range s.Steps {
		step := &s.Steps[i]
		for _, err := range []error{step.USB.validate(), step.validateCAN(), step.validateResets(), step.validateTimes(), step.validateValues(), s.validateDevices(step), s.validateScreens(step), s.validateHand(&step.Hand, switches)} {
			if err != nil {
				return fmt.Errorf("%s: %w", s.Where(i), err)
			}
		}
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func (s *Scenario) validateSettings() error {
	switch {
	case len(s.Steps)+len(s.I2C)+len(s.SPI)+s.countParts()+len(s.Pins)+len(s.Baud)+len(s.CAN)+len(s.FailOn)+len(s.Levels.Allow)+len(s.Levels.Deny) == 0 && s.For.IsZero() && !s.USBUnplugged:
		return errors.New("the scenario is empty: it needs a [[step]] or a device")
	case s.For.Time < 0 || s.Timeout.Time < 0:
		return errors.New("a time is negative")
	case slices.Contains(slices.Collect(maps.Values(s.Baud)), 0):
		return keyError{errors.New("a baud rate is 0"), "baud"}
	case slices.Contains(s.FailOn, ""):
		return keyError{errors.New("fail_on has an empty text"), "fail_on"}
	}
	if err := s.Levels.Validate(); err != nil {
		return keyError{err, "allow"}
	}
	if err := s.validateParts(); err != nil {
		return err
	}
	for _, name := range sortedKeys(s.I2C) {
		if err := s.I2C[name].validate(); err != nil {
			return keyError{fmt.Errorf("[i2c.%s]: %w", name, err), "i2c." + name}
		}
	}
	for _, name := range sortedKeys(s.SPI) {
		device := s.SPI[name]
		err := device.validate()
		switch _, taken := s.I2C[name]; {
		case taken:
			err = errors.New("an I2C device has the same name")
		case device.Registers != nil && device.ChipSelect == "":
			err = errors.New("registers need a chip_select pin, which shows where a transaction begins")
		case len(device.Modes) > 0 && slices.Max(device.Modes) > 3:
			err = errors.New("modes are 0, 1, 2 and 3")
		case device.ReadBit != 0 && device.WriteBit != 0:
			err = errors.New("give read_bit or write_bit, not both")
		}
		if err != nil {
			return keyError{fmt.Errorf("[spi.%s]: %w", name, err), "spi." + name}
		}
	}
	return nil
}

func (s Script) validate() error {
	switch {
	case s.AddressSize < 0 || s.AddressSize > maxAddressSize:
		return fmt.Errorf("address_size must be from 1 to %d bytes", maxAddressSize)
	case s.RegisterSize < 0 || s.RegisterSize > maxRegisterSize:
		return fmt.Errorf("register_size must be from 1 to %d bytes", maxRegisterSize)
	case slices.ContainsFunc(s.Replies, func(r Reply) bool { return len(r.With) == 0 }):
		return errors.New("a reply has no bytes to answer with")
	}
	return s.validateRegisters(s.Registers)
}

func (s Script) validateRegisters(registers Registers) error {
	size, count := uint64(max(s.RegisterSize, 1)), uint64(1)<<(8*max(s.AddressSize, 1))
	var previous, end uint64
	for _, address := range slices.Sorted(maps.Keys(registers)) {
		at, length := uint64(address), uint64(len(registers[address]))
		switch {
		case length == 0 || length%size != 0:
			return fmt.Errorf("register %#02x is given %d bytes, and register_size is %d", at, length, size)
		case at < end:
			return fmt.Errorf("the bytes of register %#02x run into register %#02x; if each holds several, set register_size", previous, at)
		case at+length/size > count:
			return fmt.Errorf("register %#02x lies beyond an address of %d bits; set address_size",
				at+length/size-1, 8*max(s.AddressSize, 1))
		}
		previous, end = at, at+length/size
	}
	return nil
}

func (s *Step) validateTimes() error {
	var at Duration
	if s.At != nil {
		at = *s.At
	}
	switch {
	case min(at.Time, s.After.Time, s.Within.Time, s.By.Time, s.Hold.Time) < 0:
		return errors.New("a time is negative")
	case s.At != nil && !s.After.IsZero():
		return errors.New("give at or after, not both")
	case !s.Within.IsZero() && !s.By.IsZero():
		return errors.New("give within or by, not both")
	case s.By.Time != 0 && s.By.Time < at.Time:
		return fmt.Errorf("by, %v, is before at, %v; within counts from the step's beginning", s.By, at)
	case s.HasDeadline() && !s.Expects():
		return errors.New("it has a deadline, and expects nothing")
	case !s.Hold.IsZero() && len(s.ExpectPins)+len(s.ExpectScreen) == 0:
		return errors.New("hold is for expect_pins and expect_screen; to hold an input, change it in a next step that has after")
	case !s.Expects() && !s.Drives() && s.At == nil && s.After.IsZero():
		return errors.New("it does nothing")
	}
	return nil
}

func (s *Step) validateValues() error {
	switch {
	case slices.ContainsFunc(s.Expect, func(text string) bool { return strings.Trim(text, "\r") == "" }):
		return errors.New("expect has an empty text")
	case s.Port != "" && len(s.Send)+len(s.ExpectReply) == 0 && !s.USB.takesPort():
		return errors.New("port is for send and expect_reply")
	}
	for _, pin := range sortedKeys(s.Set) {
		if drive := s.Set[pin]; drive.Level > High {
			return fmt.Errorf("set: %s is given no valid level", pin)
		} else if inRange := drive.Volts >= 0 && drive.Volts <= 2*wiring.Supply; !inRange {
			return fmt.Errorf("set: %s cannot take %g V; the supply is %g V", pin, drive.Volts, wiring.Supply)
		}
	}
	for _, pin := range sortedKeys(s.ExpectPins) {
		if s.ExpectPins[pin] > High {
			return fmt.Errorf("expect_pins: %s is given no valid level", pin)
		}
	}
	return nil
}

// validateDevices checks what a step says of the scenario's devices.
func (s *Scenario) validateDevices(step *Step) error {
	for _, name := range slices.Concat(sortedKeys(step.Registers), sortedKeys(step.Connect), sortedKeys(step.ExpectWrite)) {
		script, ok := s.script(name)
		registers, changes := step.Registers[name]
		written, expected := step.ExpectWrite[name]
		switch {
		case !ok:
			return fmt.Errorf("no device is named %q%s", name, suggest.Hint(name, append(sortedKeys(s.I2C), sortedKeys(s.SPI)...)))
		case expected && len(written) == 0:
			return fmt.Errorf("expect_write has no bytes for %s", name)
		case changes && script.Registers == nil:
			return fmt.Errorf("%s has no registers", name)
		}
		if err := script.validateRegisters(registers); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (s *Scenario) script(device string) (Script, bool) {
	if d, ok := s.I2C[device]; ok {
		return d.Script, true
	}
	d, ok := s.SPI[device]
	return d.Script, ok
}
