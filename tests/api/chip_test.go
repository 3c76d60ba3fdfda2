package api_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/testenv"
)

// stripped returns an example after arm-none-eabi-strip with the given flag.
func stripped(t *testing.T, name, flag string) *firmware.Image {
	t.Helper()
	return tool(t, "strip", flag, testenv.Example(t, name))
}

// linked returns a program of one breakpoint, with a vector table at base, from a source file of the given name.
func linked(t *testing.T, source, base string) *firmware.Image {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fw.elf")
	cmd := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-gcc"),
		"-nostdlib", "-mthumb", "-mcpu=cortex-m4", "-xassembler", "-", "-o", path, "-Wl,-n,--section-start=.vectors="+base)
	cmd.Stdin = strings.NewReader(`.file "` + source + `"
		.section .vectors, "ax"; .word 0x20008000, _start
		.global _start; .thumb_func; _start: bkpt` + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return must(embsim.Load(path))(t)
}

// choice returns what embsim says of the chip, or why it refuses.
func choice(t *testing.T, image *firmware.Image, chip string) string {
	t.Helper()
	var log bytes.Buffer
	result, err := embsim.Run(t.Context(), image, embsim.Config{Chip: chip, Log: &log, For: embsim.Duration{Cycles: 100}})
	if err != nil {
		return err.Error()
	}
	return "[" + result.Chip + "] " + log.String()
}

func TestTheChipIsInferredWithOrWithoutSymbols(t *testing.T) {
	for name, want := range map[string]string{"nrf-blinky": "nRF52840", "nrf52832-tour": "nRF52832", "stm32-blinky": "stm32f429", "blink": "mps2-an386"} {
		whole := choice(t, example(t, name), "")
		line := whole[:min(len("[stm32f429"), len(whole))]
		for _, got := range []string{whole, choice(t, stripped(t, name, "--strip-debug"), ""), choice(t, stripped(t, name, "--strip-all"), "")} {
			if !strings.HasPrefix(got, line) || !strings.Contains(got, "running on "+want) {
				t.Errorf("%s: got %q, want %s", name, got, want)
			}
		}
	}
}

func TestChoiceOfChip(t *testing.T) {
	const flash = "0x08000000"
	for _, c := range []struct{ source, base, chip, want string }{
		{"startup_stm32f407xx.s", flash, "", "[stm32f407] embsim: running on stm32f407: its code lies at 0x08000000; it gives no size"},
		{"startup_stm32f401xc.s", flash, "", "[stm32f401cc]"},
		{"startup_stm32f103xb.s", flash, "", "built for STM32F103XB (its code lies at 0x08000000), which embsim does not model"},
		{"system_stm32f4xx.c", flash, "", "stm32f415 and 9 more that `embsim boards` lists, pass that to --chip"},
		{"main.c", flash, "", "does not say for which one"},
		{"stm32f107_usbd.c", flash, "", "does not say for which one"}, // libopencm3's driver for the F4 too

		{"main.c", flash, "STM32F429ZITx", "[stm32f429zi] embsim: the firmware stopped at a breakpoint"},
		{"main.c", "0", "NRF52840_XXAA", "[nRF52840] embsim: the firmware stopped"},
		{"main.c", "0", "nrf5284", "[nRF52840]"},
		{"main.c", "0", "nrf52480", `did you mean "nRF52840"?`},
		{"main.c", "0", "pentium", "the boards and series are mps2-an386, "},
		{"main.c", "0", "nrf52", "several chips have a name that begins"},
		{"main.c", flash, "STM32H743ZITx", "the chip STM32H743ZITx is one that embsim does not model"},
		{"startup_stm32f411xe.s", flash, "STM32F407VGTx", "as asked, although the ELF is built for STM32F411XE"},
		{"startup_stm32f411xe.s", flash, "nRF52840", "outside the memory of nRF52840"},

		{"main.c", "0x20000000", "nRF52840", "starting from the vector table at 0x20000000, as a debugger or a bootloader would\nembsim: the firmware stopped"},
		{"main.c", "0x08008000", "stm32f411", "starting from the vector table at 0x08008000"},
	} {
		if got := choice(t, linked(t, c.source, c.base), c.chip); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
