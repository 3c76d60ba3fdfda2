package firmware_test

import (
	"debug/dwarf"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/internal/testenv/elfedit"
)

// nestedStructs returns a file whose DWARF has the structs T0000 to Tn, each
// of which holds the next. The last holds the first if cyclic is set.
func nestedStructs(t *testing.T, n int, cyclic bool) *firmware.Image {
	const (
		unit, structure, member = 1, 2, 3
		formString, formRef4    = 0x08, 0x13
		headerSize, structSize  = 12, 13
	)
	abbrev := []byte{
		unit, byte(dwarf.TagCompileUnit), 1, 0, 0,
		structure, byte(dwarf.TagStructType), 1, byte(dwarf.AttrName), formString, 0, 0,
		member, byte(dwarf.TagMember), 0, byte(dwarf.AttrType), formRef4, 0, 0, 0,
	}
	info := []byte{0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 4, unit}
	for i := range n + 1 {
		info = fmt.Appendf(info, "%cT%04d\x00", structure, i)
		if i < n || cyclic {
			info = binary.LittleEndian.AppendUint32(append(info, member), uint32(headerSize+(i+1)%(n+1)*structSize))
		}
		info = append(info, 0)
	}
	info = append(info, 0)
	binary.LittleEndian.PutUint32(info, uint32(len(info)-4))
	data := elfedit.Replace(t, testenv.Example(t, "bare"), map[string][]byte{".debug_info": info, ".debug_abbrev": abbrev})
	img, err := firmware.Parse("fw.elf", data)
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestTypeNestingLimit(t *testing.T) {
	for _, test := range []struct {
		depth           int
		cyclic, refused bool
	}{{1000, false, false}, {1001, false, true}, {3, true, true}} {
		results := 0
		for _, err := range nestedStructs(t, test.depth, test.cyclic).Types("T0000") {
			results++
			if refused := err != nil && strings.Contains(err.Error(), "limit of 1,000"); refused != test.refused || err != nil && !refused {
				t.Errorf("%+v: %v", test, err)
			}
		}
		if results != 1 {
			t.Errorf("%+v: %d results", test, results)
		}
	}
}
