package examples

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/outcome"
)

// An ending is a row of the exit table in docs/run.md, shown by an example.
type ending struct {
	example example
	flags   string
	status  int
	stop    embsim.Stop
	says    string // part of the output
	blames  string // part of the source line that the diagnosis points to
}

func endings() []ending {
	return []ending{
		{example: "c-exit-256", status: 1, stop: embsim.StopExit},

		// These need a debug probe, which QEMU is not.
		{example: "defmt-types", stop: embsim.StopExit, says: "0.004500 [ERROR] as assert_eq! says it"},
		{example: "defmt-itm", stop: embsim.StopExit, says: "0.004500 [ERROR] as assert_eq! says it"},
		{example: "defmt-raw", stop: embsim.StopExit, says: "0.004500 [ERROR] as assert_eq! says it"},
		{example: "defmt-flood", flags: "--expect 0x10000", stop: embsim.StopExpect, says: "sample 256 reads"},
		{example: "rtt-shell", status: 125, stop: embsim.StopStuck, says: "ready for lines of any length", blames: "keys.read"},

		// QEMU has no nRF52. tests/nrf52 looks at these more closely.
		{example: "nrf-blinky", flags: "--for 10m", stop: embsim.StopFor, says: "blinking"},
		{example: "nrf-tour", stop: embsim.StopFinished, says: "nRF52840 with 256 pages"},
		{example: "nrf52832-tour", stop: embsim.StopFinished, says: "nRF52832 with 128 pages"},
		{example: "nrf-station", status: 125, stop: embsim.StopStuck, says: "press Enter"},
		{example: "nrf-endings", status: 125, stop: embsim.StopStuck, says: "finish, deadlock"},
		{example: "nrf-usb", status: 125, stop: embsim.StopStuck, says: "is configured"},
		{example: "nrf-storage", flags: "--for 1s", stop: embsim.StopFor, says: "stored 9"},
		{example: "nrf-displays", stop: embsim.StopExit, says: "no display answers"},
		{example: "nrf-thermostat", flags: "--for 3s", stop: embsim.StopFor, says: "the thermometer does not answer"},
		{example: "nrf-lost-wake", status: 125, stop: embsim.StopStuck, says: "doorbell"},

		// QEMU's STM32 has no clock tree. stm32f4_test.go looks at these more closely.
		{example: "stm32-blinky", flags: "--for 10m", stop: embsim.StopFor, says: "blinking"},
		{example: "stm32-tour", stop: embsim.StopFinished, says: "assuming a crystal of 8 MHz"},
		{example: "stm32-station", status: 125, stop: embsim.StopStuck, says: "ready"},
		{example: "stm32-can", status: 125, stop: embsim.StopStuck, says: "waits for a frame on CAN1"},
		{example: "stm32-endings", status: 125, stop: embsim.StopStuck, says: "waits for bytes on USART3"},
		{example: "stm32-low-power", status: 125, stop: embsim.StopStuck, says: "waits for bytes on USART3"},
		{example: "stm32-usb", status: 125, stop: embsim.StopStuck, says: "is configured"},
		{example: "stm32-storage", flags: "--for 1s", stop: embsim.StopFor, says: "stored 9"},
		{example: "stm32-lost-wake", status: 125, stop: embsim.StopStuck, says: "heater"},

		// lines_test.go has the speeds.
		{example: "line-stm32f303vc", stop: embsim.StopFinished, says: "the core runs at"},
		{example: "line-stm32g431kb", stop: embsim.StopFinished, says: "the core runs at"},
		{example: "line-stm32l432kc", stop: embsim.StopFinished, says: "the core runs at"},
		{example: "line-stm32l4r5zi", stop: embsim.StopFinished, says: "the core runs at"},
		{example: "line-stm32wb55rg", stop: embsim.StopFinished, says: "the core runs at"},
		{example: "line-stm32wle5jc", stop: embsim.StopFinished, says: "the core runs at"},
		{example: "line-nrf52810", stop: embsim.StopFinished, says: "the core runs at"},

		{example: "c-ticking", flags: "--for 35ms", stop: embsim.StopFor, says: "tick 3\n"},
		{example: "c-ticking", flags: "--expect 7", stop: embsim.StopExpect, says: "tick 7"},
		{example: "c-ticking", flags: "--for 35ms --expect 7", status: 1, stop: embsim.StopFor},
		{example: "c-ticking", flags: "--fail-on 7", status: 1, stop: embsim.StopFailOn},
		{example: "c-ticking", flags: "--timeout 35ms", status: 124, stop: embsim.StopTimeout},
		{example: "heartbeat", flags: "--for 10m", stop: embsim.StopFor},
		{example: "heartbeat", flags: "--timeout 10m", status: 124, stop: embsim.StopTimeout},
		{example: "tasks-end", stop: embsim.StopFinished, says: "worker ends"},

		{example: "lost-wake", status: 125, stop: embsim.StopStuck, says: "consumer"},
		{example: "lost-wake", flags: "--for 1h", status: 125, stop: embsim.StopStuck, says: "consumer"},
		{example: "lm3s-lost-reply", status: 125, stop: embsim.StopStuck, says: "client"},
		{example: "c-asleep", status: 125, stop: embsim.StopStuck, says: "asleep", blames: "wfi"},
		{example: "c-asleep", flags: "--for 1h", stop: embsim.StopFor},
		{example: "c-spinning", status: 125, stop: embsim.StopStuck, says: "masked", blames: "while (!ready)"},
		{example: "c-unmodelled", status: 125, stop: embsim.StopStuck, says: "Ethernet", blames: "PMT_CTRL & 1"},

		{example: "c-breakpoint", status: 133, stop: embsim.StopBreakpoint, blames: "bkpt"},
		{example: "c-breakpoint", flags: "--bkpt-ok", stop: embsim.StopBreakpoint},

		{example: "panic-halt", status: 134, stop: embsim.StopPanic, says: "taken from the caller", blames: "samples["},
		{example: "panic-halt", flags: "--for 1h", status: 134, stop: embsim.StopPanic},
		{example: "fault", status: 134, stop: embsim.StopFault, says: "0x70000000", blames: "read_volatile"},
		{example: "c-hard-fault", status: 134, stop: embsim.StopFault, says: "PRECISERR", blames: "*sensor"},
		{example: "c-hard-fault", flags: "--for 1h", status: 134, stop: embsim.StopFault},
		{example: "c-fault-reset", flags: "--for 1s", status: 134, stop: embsim.StopFault, says: "UNDEFINSTR", blames: "udf"},
		{example: "c-lockup", status: 134, stop: embsim.StopLockup, says: "HardFault_Handler"},
		{example: "stack-overflow", status: 134, stop: embsim.StopStackOverflow, says: "checksum"},
		{example: "c-stack-overflow", status: 134, stop: embsim.StopStackOverflow, says: "descend"},
		{example: "panic-probe", status: 134, stop: embsim.StopPanic, says: "overheated at 85 °C"},
		{example: "c-watchdog-reset", status: 134, stop: embsim.StopWatchdog, says: "the watchdog barks"},
	}
}

func TestEndingsFollowTheExitTable(t *testing.T) {
	for _, want := range endings() {
		t.Run(strings.TrimSpace(string(want.example)+" "+want.flags), func(t *testing.T) {
			t.Parallel()
			got, document := want.example.embsim(t, t.TempDir(), strings.Fields(want.flags)...)
			result := parse(t, document)
			if got.Status != want.status || result.ExitCode != want.status || result.Stop != want.stop {
				t.Errorf("status %d, and %d with %q in the JSON; want %d with %q", got.Status, result.ExitCode, result.Stop, want.status, want.stop)
			}
			if !strings.Contains(got.Output, want.says) {
				t.Errorf("the output lacks %q", want.says)
			}
			if want.blames != "" {
				if line := blamedLine(t, result.Diagnosis); !strings.Contains(line, want.blames) {
					t.Errorf("it blames %q, want a line with %q", line, want.blames)
				}
			}
			if t.Failed() {
				t.Log(got.Output)
			}
		})
	}
}

func blamedLine(t *testing.T, d *outcome.Diagnosis) string {
	t.Helper()
	if d == nil || d.Place.Line == 0 {
		return ""
	}
	lines := strings.Split(string(readFile(t, filepath.Join(testenv.Root(t), d.Place.File))), "\n")
	return lines[min(d.Place.Line, len(lines))-1]
}
