package apb

// Bits returns bits if set is true, and otherwise 0.
func Bits(set bool, bits uint32) uint32 {
	if set {
		return bits
	}
	return 0
}

// Field returns width bits of a register, from bit shift up.
func Field(register uint32, shift, width int) uint32 { return register >> shift & (1<<width - 1) }

// A Setting is a register that holds what is written to it. The zero Setting is
// no register.
type Setting struct {
	value    *uint32
	writable uint32
}

// Holds returns a setting that is kept in value. Firmware can change its writable bits.
func Holds(value *uint32, writable uint32) Setting { return Setting{value, writable} }

// Fixed returns a setting that always reads the same.
func Fixed(value uint32) Setting { return Setting{value: &value} }

// Read returns the value, and whether there is a register.
func (s Setting) Read() (value uint32, ok bool) {
	if s.value == nil {
		return 0, false
	}
	return *s.value, true
}

// Write changes the writable bits, and reports whether there is a register.
func (s Setting) Write(value uint32) (ok bool) {
	if s.value != nil {
		*s.value = *s.value&^s.writable | value&s.writable
	}
	return s.value != nil
}
