package scenario

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/embsim/embsim/emulator/wiring"
)

// A CANFrame is one that a step sends or expects.
type CANFrame struct {
	// Bus names a controller. With none, a frame goes to the first that listens, and is expected from any.
	Bus string

	wiring.CANFrame

	// AnyBytes has a bit for each byte of an expected frame whose value does not count. The lowest is for the first.
	AnyBytes uint64
}

// canSyntax matches the bus, the identifier, and then a request's length or else FD's flags and the data.
var canSyntax = regexp.MustCompile(`^(?:([A-Z]\w*)\s+)?([0-9A-F]{3}|[0-9A-F]{8})#(?:(R[0-8]?)|(#[01])?((?:\s*(?:[0-9A-F]{2}|\?\?)\.?)*))$`)

// ParseCANFrame reads a frame as can-utils write it, after the name of a controller if there is one:
// "123#DEADBEEF", "CAN2 1F334455#R2" or "123##1DEAD". A byte that is written as ?? stands for any.
func ParseCANFrame(text string) (CANFrame, error) {
	const standardDigits = 3
	parts := canSyntax.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if parts == nil {
		return CANFrame{}, fmt.Errorf(`%.80q is not a CAN frame; write 3 or 8 hexadecimal digits, # and the bytes, such as "123#DEADBEEF"`, text)
	}
	id, _ := strconv.ParseUint(parts[2], 16, 32) // the syntax has checked the digits, here and below
	f := CANFrame{Bus: parts[1], CANFrame: wiring.CANFrame{
		ID: uint32(id), Extended: len(parts[2]) > standardDigits, Remote: parts[3] != "", FD: parts[4] != "", FastData: parts[4] == "#1",
	}}
	digits := strings.Join(strings.Fields(strings.ReplaceAll(parts[5], ".", "")), "")
	for i := 0; i < len(digits); i += 2 {
		if digits[i] == '?' {
			f.AnyBytes |= 1 << (i / 2)
		}
	}
	data, _ := hex.DecodeString(strings.ReplaceAll(digits, "?", "0"))
	copy(f.Data[:], data)
	if f.Length = uint8(min(len(data), len(f.Data)+1)); len(parts[3]) > 1 {
		f.Length = parts[3][1] - '0'
	}
	if err := f.validate(); err != nil {
		return CANFrame{}, fmt.Errorf("%.80q: %w", text, err)
	}
	return f, nil
}

func (f *CANFrame) validate() error {
	const standardIDs, extendedIDs = 1 << 11, 1 << 29
	switch _, fits := f.DLC(); {
	case f.ID >= extendedIDs:
		return errors.New("an identifier is at most 1FFFFFFF")
	case f.ID >= standardIDs && !f.Extended:
		return errors.New("a standard identifier is at most 7FF; write an extended one with 8 digits")
	case f.FD && f.Remote, f.FastData && !f.FD:
		return errors.New("only an FD frame has fast data, and only a classic one can be remote")
	case !fits && f.FD:
		return errors.New("an FD frame has up to 8 bytes, or 12, 16, 20, 24, 32, 48 or 64")
	case !fits:
		return errors.New("a classic frame has at most 8 bytes; write an FD frame with ##0 or ##1")
	}
	return nil
}

// Matches reports whether a frame is the one that is expected. It does not look at the bus.
func (f *CANFrame) Matches(seen wiring.CANFrame) bool {
	for i := range seen.Data {
		if f.AnyBytes>>i&1 != 0 || i >= len(f.Bytes()) {
			seen.Data[i] = f.Data[i]
		}
	}
	return seen == f.CANFrame
}

// String is the inverse of [ParseCANFrame].
func (f CANFrame) String() string {
	text := []byte(strings.TrimSpace(f.Bus + " " + f.CANFrame.String()))
	data := text[len(text)-2*len(f.Bytes()):]
	for i := range data {
		if f.AnyBytes>>(i/2)&1 != 0 {
			data[i] = '?'
		}
	}
	return string(text)
}

func (s *Step) validateCAN() error {
	for i, frames := range [][]CANFrame{s.SendCAN, s.ExpectCAN} {
		for _, f := range frames {
			if err := f.validate(); err != nil {
				return fmt.Errorf("the CAN frame %X: %w", f.ID, err)
			}
			if sent := i == 0; sent && f.AnyBytes != 0 {
				return fmt.Errorf("send_can: %v has a byte with no value; ?? is for expect_can", f)
			}
		}
	}
	return nil
}

// fileCAN is a table [can.NAME].
type fileCAN struct {
	BitRate     uint32 `toml:"bit_rate"`
	DataBitRate uint32 `toml:"data_bit_rate"`
	Acknowledge *bool  `toml:"acknowledge"`
}

func convertCAN(tables map[string]fileCAN) map[string]wiring.CANNode {
	if len(tables) == 0 {
		return nil
	}
	nodes := map[string]wiring.CANNode{}
	for name, t := range tables {
		nodes[name] = wiring.CANNode{BitRate: t.BitRate, DataBitRate: t.DataBitRate, Silent: t.Acknowledge != nil && !*t.Acknowledge}
	}
	return nodes
}

func parseCANFrames(value any) ([]CANFrame, error) {
	texts, err := parseTexts(value)
	frames := make([]CANFrame, len(texts))
	for i := 0; i < len(texts) && err == nil; i++ {
		frames[i], err = ParseCANFrame(texts[i])
	}
	return frames, err
}
