package firmware_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/internal/testenv/elfedit"
)

// FuzzParse overwrites a few bytes of a real file, since random files seldom
// get past the ELF header.
func FuzzParse(f *testing.F) {
	files := [][]byte{
		elfedit.Decompress(f, testenv.Example(f, "bare")),
		elfedit.Decompress(f, testenv.Example(f, "c-hello")),
		contents(f, "bare"),
	}
	for i := range uint32(300) {
		f.Add(uint8(i), i*7919, []byte{byte(i), 0xff})
	}
	f.Fuzz(func(t *testing.T, file uint8, offset uint32, patch []byte) {
		data := bytes.Clone(files[int(file)%len(files)])
		copy(data[int(offset)%len(data):], patch)
		img, err := firmware.Parse("fw.elf", data)
		if err == nil {
			exercise(img)
		} else if !strings.HasPrefix(err.Error(), "fw.elf: ") {
			t.Errorf("the error %q does not name the file", err)
		}
	})
}
