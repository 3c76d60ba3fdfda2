package wiring_test

import (
	"math/rand/v2"
	"testing"

	"github.com/embsim/embsim/emulator/wiring"
)

// A classic frame has 47 bits and its data, or 67 if it is extended. With the most stuff bits, it has
// 55 or 80, and 10 for each byte (Davis and others, "Controller Area Network (CAN) schedulability analysis", 2007).
func TestCANFramesLieBetweenTheirShortestAndLongest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		f := wiring.CANFrame{ID: random.Uint32N(1 << 11), Length: uint8(random.IntN(9))}
		least, most := uint64(47), uint64(55)
		if random.IntN(2) == 0 {
			f.ID, f.Extended, least, most = random.Uint32N(1<<29), true, 67, 80
		}
		for i := range f.Bytes() {
			f.Data[i] = []byte{0, 0xFF, 0x3C, 0x55}[random.IntN(4)]
		}
		if bits, fast := f.Bits(); bits < least+8*uint64(f.Length) || bits > most+10*uint64(f.Length) || fast != 0 {
			t.Fatalf("%v has %d and %d bits", f, bits, fast)
		}
	}
}

func TestCANStuffBits(t *testing.T) {
	// Its 34 bits up to the end of the CRC are all 0, so a 1 follows every fifth.
	if bits, _ := new(wiring.CANFrame).Bits(); bits != 47+6 {
		t.Errorf("a frame of zeros has %d bits", bits)
	}
	// The 17 bits up to BRS alternate but for three. Then come ESI, a length of 1111, the data, and a check of 4 + 21 + 7 bits.
	f := wiring.CANFrame{ID: 0x555, FD: true, FastData: true, Length: 64}
	for i := range f.Data {
		f.Data[i] = 0x55
	}
	if bits, fast := f.Bits(); bits != 17+13 || fast != 5+512+32 {
		t.Errorf("an FD frame has %d and %d bits", bits, fast)
	}
}

func TestCANArbitration(t *testing.T) {
	inOrder := []wiring.CANFrame{
		{ID: 0x3FFFF, Extended: true}, // its first 11 bits are 0
		{ID: 1}, {ID: 1, Remote: true}, {ID: 1 << 18, Extended: true}, {ID: 1 << 18, Extended: true, Remote: true}, {ID: 2},
	}
	for i := range inOrder {
		for j := range inOrder {
			if got := inOrder[i].Beats(&inOrder[j]); got != (i < j) {
				t.Errorf("%v beats %v: %v", inOrder[i], inOrder[j], got)
			}
		}
	}
}
