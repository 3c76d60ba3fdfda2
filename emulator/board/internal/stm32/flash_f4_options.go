package stm32

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/embsim/embsim/emulator/device"
)

// The fields of OPTCR and OPTCR1.
const (
	optcrLock      = 1 << 0
	optcrStart     = 1 << 1
	optcrBORLEV    = 3 << 2
	optcrBFB2      = 1 << 4
	optcrWDGSW     = 1 << 5
	optcrNRSTSTOP  = 1 << 6
	optcrNRSTSTDBY = 1 << 7
	optcrRDP       = 0xFF << 8
	optcrNWRP      = 0xFFF << 16
	optcrDB1M      = 1 << 30
	optcrSPRMOD    = 1 << 31
)

// optionMemorySize is the number of bytes at which the option bytes of a bank can be read.
const optionMemorySize = 0x10

const (
	// factoryOptions is what a new chip has, as the fields of OPTCR.
	factoryOptions = 0x0FFFAAEC

	// modelledOptions are the fields of OPTCR that can be programmed. An erase sets all their bits.
	modelledOptions = optcrBORLEV | optcrWDGSW | optcrNRSTSTOP | optcrNRSTSTDBY | optcrRDP | optcrNWRP
)

// f4OptionState has the chip's non-volatile settings (RM0090, 3.7). OPTCR and OPTCR1 are loaded from them
// at each reset, and what firmware writes to those counts only once it has been programmed back.
type f4OptionState struct {
	optcr, optcr1 uint32
	stored        optionWords

	// While they are being programmed, earlier is what they were when that began.
	earlier      optionWords
	begins, ends time.Duration
}

// optionWords holds the fields of OPTCR and of OPTCR1, which protect one bank each.
type optionWords [2]uint32

func (w optionWords) bytes() []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, w[0]), w[1])
}

func optionWordsOf(data []byte) optionWords {
	return optionWords{binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])}
}

func (w optionWords) readProtection() uint32 { return device.Extract(w[0], optcrRDP) }

func (f *flashF4) addOptions() {
	f.stored = optionWords{factoryOptions, optcrNWRP}
	device.Keep(f.Block, &f.f4OptionState)
	f.m.AddNonVolatile("option bytes", &f.f4OptionState)
}

// MarshalBinary implements [emulator.NonVolatile]: the two words, least significant byte first.
func (o *f4OptionState) MarshalBinary() ([]byte, error) { return o.stored.bytes(), nil }

// UnmarshalBinary implements [emulator.NonVolatile].
func (o *f4OptionState) UnmarshalBinary(data []byte) error {
	if len(data) != len(o.stored.bytes()) {
		return errors.New("they are not two words")
	}
	words := optionWordsOf(data)
	if words[0]&^modelledOptions != 0 || words[1]&^optcrNWRP != 0 {
		return errors.New("they set an option that is not modelled")
	}
	o.stored = words
	return nil
}

// protects reports whether any sector in a part of flash is write-protected.
func (f *flashF4) protects(what span) bool {
	for bank, word := range f.stored {
		for n, protected := uint32(0), device.Extract(^word, optcrNWRP); protected != 0; n, protected = n+1, protected>>1 {
			if protected&1 != 0 && f.layout.page(uint32(bank), n).overlaps(what) {
				return true
			}
		}
	}
	return false
}

func (f *flashF4) startsWatchdog() bool { return f.stored[0]&optcrWDGSW == 0 }

func (f *flashF4) resetsInsteadOf(mode powerMode) bool {
	if mode == standby {
		return f.stored[0]&optcrNRSTSTDBY == 0
	}
	return f.stored[0]&optcrNRSTSTOP == 0
}

// loadOptions follows a reset. Programming the option bytes begins with an erase, which takes
// nearly all of the time, so a reset in the middle leaves them partly erased.
func (f *flashF4) loadOptions() {
	if f.m.Now() < f.ends {
		left := optionWords{modelledOptions, optcrNWRP}.bytes()
		f.m.LeavePartlyDone(left, f.earlier.bytes(), f.begins, f.ends)
		f.f4OptionState = f4OptionState{stored: optionWordsOf(left)}
	}
	f.optcr, f.optcr1 = f.stored[0]|optcrLock, f.stored[1]
}

// controlOptions takes a write to OPTCR, in which OPTSTRT programs the option bytes (RM0090, 3.7.2 and 3.7.3).
func (f *flashF4) controlOptions(old, written uint32) {
	if old&optcrLock != 0 || written&optcrStart == 0 || f.refusesOptions(f.stored.readProtection()) {
		return
	}
	wanted := optionWords{f.optcr & modelledOptions, f.optcr1}
	if f.optcr&(optcrBFB2|optcrDB1M) != 0 {
		f.Lacks(flashOPTCR, "options for two banks (BFB2 and DB1M)")
	}
	if f.optcr&optcrSPRMOD != 0 {
		f.Lacks(flashOPTCR, "proprietary code readout protection")
	}
	if f.stored.readProtection() != rdpLevel0 && wanted.readProtection() == rdpLevel0 {
		f.erase(f.layout, f.layout.banks(true, true), f.massEraseTime())
	}
	takes := f.sectorEraseTime(smallSector)
	f.ends = f.changeOptions(takes)
	f.stored, f.earlier, f.begins = wanted, f.stored, f.ends-takes
	f.stallCore()
}

// An optionMemoryF4 is where the option bytes of one bank can be read (RM0090, tables 16 and 17). Each
// halfword is followed by its complement, and the two are repeated in the next word.
type optionMemoryF4 struct {
	*slot
	flash *flashF4
}

func newOptionMemoryF4(s *slot, bank int, f *flashF4) optionMemoryF4 {
	const unusedUser, unusedProtection, pairSize = 0x0003, 0xF000, 8
	user := func() uint32 {
		if bank > 0 {
			return blankHalf
		}
		return f.stored[0]&blankHalf | unusedUser
	}
	protection := func() uint32 {
		// On a line with two banks, the top two bits of the first are SPRMOD and DB1M.
		return device.Extract(f.stored[bank], optcrNWRP) | unusedProtection&^device.Bits(bank == 0 && f.twoBanks, 3<<14)
	}
	for i, half := range [...]func() uint32{user, protection} {
		s.Declare(device.Array(2, 4, func(int) device.Register {
			return device.Register{
				Name: [...]string{"USER_RDP", "WRP"}[i], Offset: uint32(i) * pairSize, Fields: []device.Field{device.ReadOnly("OPTIONS", device.Word)},
				Peek: func() uint32 { return half() | ^half()<<16 },
			}
		})...)
	}
	return optionMemoryF4{s, f}
}

// Write implements [emulator.Device].
func (o optionMemoryF4) Write(offset uint32, _ uint8, _ uint32) {
	o.flash.refuse(o.Base+offset, flashWRPERR, "the option bytes lie there", "program them through FLASH_OPTCR")
}
