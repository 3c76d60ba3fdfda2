package board_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/board"
	"github.com/embsim/embsim/emulator/cpu"
)

func TestEveryNameFindsItsOwnBoard(t *testing.T) {
	for _, want := range board.Lines() {
		for _, name := range append(want.Chips, want.Name, strings.ToUpper(want.Name)) {
			if got, err := board.Find(name); err != nil || !strings.HasPrefix(got.Name, want.Name) {
				t.Errorf("Find(%q) = %q, %v; want %q", name, got.Name, err, want.Name)
			}
		}
	}
}

func TestWhatIsNotModelledIsReported(t *testing.T) {
	for _, tc := range []struct {
		board       string
		addr, value uint32
		name        string
	}{
		{"mps2-an386", 0x40010004, 1, "GPIO0-3"},
		{"mps2-an386", 0x10000000, 1, "reserved space"},
		{"mps2-an386", 0x40000000, 1 << 2, "this part of TIMER0"},      // the external clock
		{"mps2-an386", 0x40008F00, 1, "this part of the watchdog"},     // the integration test
		{"mps2-an386", 0x4002F0A8, 0x80900000, "this part of the SCC"}, // a reboot
		{"mps2-an386", 0xE000ED0C, 0x05FA0001, "a reset of the core alone"},
		{"mps2-an386", 0xE000EDFC, 1 << 16, "DebugMonitor"},
		{"lm3s6965evb", 0x40008008, 1, "the far end of SSI0"},
		{"lm3s6965evb", 0x40030000, 1, "this part of Timer0"},    // the real-time clock
		{"lm3s6965evb", 0x4000C030, 0x381, "this part of UART0"}, // loopback
		{"lm3s6965evb", 0x4000C02C, 0x61, "this part of UART0"},  // a break
		{"lm3s6965evb", 0x4000C038, 0x40, "this part of UART0"},  // the receive timeout alone
		{"lm3s6965evb", 0x40008000, 0x27, "this part of SSI0"},   // Microwire frames
		{"lm3s6965evb", 0x40008014, 0x02, "this part of SSI0"},   // the receive timeout
		{"lm3s6965evb", 0x4000D000, 'x', "the far end of UART1"},
		{"lm3s6965evb", 0x00020000, 1, "writing to flash"},
	} {
		b := newBench(t, tc.board)
		b.write(tc.addr, tc.value)
		want := []emulator.Unmodelled{{Name: tc.name, Addr: tc.addr, Write: true}}
		if diff := cmp.Diff(want, b.unmodelled); diff != "" {
			t.Errorf("%s, a write to %#x (-want +got):\n%s", tc.board, tc.addr, diff)
		}
	}
}

// No setting, such as a period of zero, may panic or make events without end.
func TestTimeGoesOnWhateverIsWritten(t *testing.T) {
	for name, bases := range map[string][]uint32{
		"mps2-an386":  {0x40000000, 0x40002000, 0x40004000, 0x40020000, 0x40028000, 0x4002F000},
		"lm3s6965evb": {0x4000C000, 0x40030000, 0x400FE000},
	} {
		rapid.Check(t, func(r *rapid.T) {
			b := newBench(t, name)
			defer b.Close()
			b.input = []byte("some input")
			base := rapid.SampledFrom(bases).Draw(r, "base")
			for range 30 {
				addr := base + 4*rapid.Uint32Max(0x1C).Draw(r, "register")
				b.write(addr, rapid.Uint32().Draw(r, "value"))
				start, cycles := b.Cycles(), rapid.Uint64Range(1, 500).Draw(r, "cycles")
				if b.wait(cycles); b.Cycles() != start+cycles {
					r.Fatalf("%d cycles took %d", cycles, b.Cycles()-start)
				}
			}
		})
	}
}

// CCR.BFHFNMIGN is for loads and stores alone (DUI 0553, 4.3.7), so a frame that
// cannot be pushed at priority -1 still locks the core up (DDI 0403, B1.5.15).
func TestStackingIsNotAmongTheIgnoredBusFaults(t *testing.T) {
	const icsr, ccr, nowhere = 0xE000ED04, 0xE000ED14, 0x30000000
	b := newBench(t, "mps2-an386")
	b.write(ccr, 1<<8)
	r := b.Registers()
	r.Faultmask, r.R[cpu.SP] = true, nowhere
	var faults []cpu.Fault
	b.OnFault(func(f cpu.Fault) { faults = append(faults, f) })
	b.write(icsr, 1<<31)
	if err := b.Run(t.Context()); len(faults) != 1 || faults[0].Cause != cpu.STKERR || faults[0].Taken != 0 {
		t.Errorf("an NMI gave the faults %+v and %v, want a lockup by STKERR", faults, err)
	}
}
