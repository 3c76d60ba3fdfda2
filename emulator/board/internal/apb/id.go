package apb

// An ID is a peripheral identification number: PID7 to PID0, a byte each.
type ID uint64

// The identification registers that end a block each hold one byte.
const (
	regPID4 = 0xFD0
	regPID0 = 0xFE0
	regCID0 = 0xFF0

	primeCell = 0xB105F00D // CID3 to CID0
)

// Read reads an identification register, if offset is one.
func (id ID) Read(offset uint32) (value uint32, ok bool) {
	switch offset &^ 0xF {
	case regPID4:
		value = uint32(id >> 32)
	case regPID0:
		value = uint32(id)
	case regCID0:
		value = primeCell
	default:
		return 0, false
	}
	return value >> (offset & 0xF / 4 * 8) & 0xFF, true
}
