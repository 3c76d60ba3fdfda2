package identify

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/testenv"
)

// assemble links a program that defines the given symbols and says that it came from source.
func assemble(t *testing.T, source string, symbols []string, flags ...string) *firmware.Image {
	t.Helper()
	text := ".file 1 \"" + source + "\"\n.loc 1 1\n.global _start\n" + strings.Join(append(symbols, "_start: "), ": ")
	path := filepath.Join(t.TempDir(), "fw.elf")
	cmd := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-gcc"),
		append([]string{"-nostdlib", "-mthumb", "-mcpu=cortex-m4", "-xassembler", "-", "-o", path}, flags...)...)
	cmd.Stdin = strings.NewReader(text + "nop\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	image, err := firmware.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func TestTarget(t *testing.T) {
	for _, c := range []struct {
		source  string
		symbols []string
		flags   []string
		want    string
	}{
		{"stm32f429zi/notes.s", []string{"RADIO"}, nil, ""},
		{"a.s", []string{"PWM_GENERATOR_0", "HIBERNATION"}, nil, "lm3s6965"},
		{"a.s", []string{"RADIO_IRQHandler", "GPIOTE_IRQHandler"}, nil, "nRF"},
		{"a.s", []string{"_ZN12nrf52840_pac4take17h0123456789abcdefE"}, nil, "nrf52840"},
		{"stm32f429/chips/stm32f429zi/pac.rs", []string{"_ZN13embassy_stm324init17h0123456789abcdefE"}, nil, "stm32f429zi"},
		{"startup_stm32l476xx.s", nil, []string{"-Ttext=0x08000000"}, "stm32l476xx"},
	} {
		if chip, _ := Target(assemble(t, c.source, c.symbols, c.flags...)); chip.Name() != c.want {
			t.Errorf("%+v: got %+v", c, chip)
		}
	}
}

func TestForeignCore(t *testing.T) {
	for flag, want := range map[string]string{
		"-mcpu=cortex-m0": "", "-mcpu=cortex-m3": "", "-mcpu=cortex-m4": "",
		"-mcpu=cortex-m33": "ARMv8-M (Cortex-M23, M33 or later)",
		"-mcpu=cortex-a9":  "Cortex-A",
		"-mcpu=cortex-r5":  "Cortex-R",
		"-mbig-endian":     "big-endian Arm",
	} {
		if got, foreign := ForeignCore(assemble(t, "a.s", nil, flag)); got != want || foreign != (want != "") {
			t.Errorf("%s: got %q, want %q", flag, got, want)
		}
	}
}

func FuzzAttributes(f *testing.F) {
	f.Add([]byte("A\x20\x00\x00\x00aeabi\x00\x01\x16\x00\x00\x00\x057-A\x00\x06\x0a\x07A"))
	f.Fuzz(func(t *testing.T, section []byte) {
		if name := foreignArchitecture(section); name != "" && !strings.Contains(string(section), "aeabi") {
			t.Errorf("found %s without Arm's attributes", name)
		}
	})
}
