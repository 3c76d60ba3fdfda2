package firmware

import (
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// sourceName returns the name in the source of a Rust (legacy or v0) or C++ symbol,
// without hashes or parameters. It returns any other name unchanged.
func sourceName(raw string) string {
	// Back references let a short name expand exponentially.
	const log2MaxLength = 14
	name, err := demangle.ToString(padUnderscores(raw), demangle.NoParams, demangle.NoClones, demangle.MaxLength(log2MaxLength))
	if err != nil {
		return raw
	}
	return name
}

// padUnderscores works around the demangler, which drops the first underscore
// of each name in a legacy Rust symbol. Embassy has _export and __embassy_main.
func padUnderscores(raw string) string {
	rest, legacy := strings.CutPrefix(raw, "_ZN")
	padded, name := []byte("_ZN"), ""
	for legacy && !strings.HasPrefix(rest, "E") {
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		length, err := strconv.Atoi(rest[:digits])
		if err != nil || length > len(rest)-digits {
			return raw
		}
		name, rest = rest[digits:digits+length], rest[digits+length:]
		if strings.HasPrefix(name, "_") {
			name = "_" + name
		}
		padded = append(strconv.AppendInt(padded, int64(len(name)), 10), name...)
	}
	if len(name) != len("h0123456789abcdef") || name[0] != 'h' { // the hash tells Rust from C++
		return raw
	}
	return string(padded) + rest
}
