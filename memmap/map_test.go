package memmap_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/testenv"
	"github.com/embsim/embsim/memmap"
)

func ExampleOf() {
	img, err := firmware.Open("../firmware/examples/elf/bare.elf")
	if err != nil {
		log.Fatal(err)
	}
	m := memmap.Of(img, []memmap.Region{{Kind: memmap.Flash, Size: 1 << 20}})
	for _, area := range m.Areas {
		fmt.Printf("%s: %d KiB at %#x\n", area.Name, area.Size>>10, area.Base)
	}
	fmt.Printf("the stack starts at %#x\n", m.Stack.Top)
	// Output:
	// FLASH: 1024 KiB at 0x0
	// RAM: 64 KiB at 0x20000000
	// the stack starts at 0x20010000
}

// program has 0x100 bytes of code, 0x10 of data, 0x200 of zeros and 0x40 for
// wherever a script puts them.
const program = `
	.section .vectors, "a"
	.word _stack_start
	.space 0xfc
	.data
	.space 0x10
	.bss
	.global main_stack
	.type main_stack, %object
	.size main_stack, 0x200
main_stack:
	.space 0x200
	.section .extra, "aw", %nobits
	.space 0x40
`

// link links the program with GNU ld. The layout places all but its code.
func link(t *testing.T, layout string) *firmware.Image {
	t.Helper()
	dir := t.TempDir()
	script := "SECTIONS { .vectors 0x08000000 : { *(.vectors) }\n" + layout + "\n/DISCARD/ : { *(*) } }"
	for name, text := range map[string]string{"fw.s": program, "fw.ld": script} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), testenv.Oracle(t, "arm-none-eabi-gcc"), "-nostdlib", "-T", "fw.ld", "fw.s", "-o", "fw.elf")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	img, err := firmware.Open(filepath.Join(dir, "fw.elf"))
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func statics(addr int) string {
	return fmt.Sprintf(".data %#x : AT(0x08000100) { *(.data) } .bss (NOLOAD) : { *(.bss) }\n", addr)
}

func describe(m memmap.Map) string {
	var parts []string
	for _, a := range m.Areas {
		size := "?"
		if a.Bounded {
			size = fmt.Sprintf("%#x", a.Size)
		}
		parts = append(parts, fmt.Sprintf("%s %#x/%s", a.Name, a.Used(), size))
	}
	stack := "stack ?"
	if room, ok := m.Stack.Room(); ok {
		stack = fmt.Sprintf("stack %#x", room)
	}
	if m.Stack.Flipped {
		stack += " flipped"
	}
	return strings.Join(append(parts, stack), ", ")
}

func stm32f4() []memmap.Region {
	return []memmap.Region{
		{Name: "flash", Kind: memmap.Flash, Base: 0x08000000, Size: 0x100000},
		{Name: "CCM", Base: 0x10000000, Size: 0x10000},
		{Name: "SRAM1", Base: 0x20000000, Size: 0x1c000},
		{Name: "SRAM2", Base: 0x2001c000, Size: 0x4000},
	}
}

func TestLayouts(t *testing.T) {
	for _, test := range []struct{ name, layout, alone, withChip string }{
		{
			"the stack above the statics", statics(0x20000000) + "_stack_start = 0x20008000;",
			"FLASH 0x110/?, RAM 0x210/0x8000, stack 0x7df0",
			"FLASH 0x110/0x100000, RAM 0x210/0x8000, stack 0x7df0",
		},
		{
			"no room at all", statics(0x20000000) + ".extra (NOLOAD) : { *(.extra) } _stack_start = .;",
			"FLASH 0x110/?, RAM 0x250/0x250, stack 0x0",
			"FLASH 0x110/0x100000, RAM 0x250/0x250, stack 0x0",
		},
		{
			"flip-link", statics(0x2001fdf0) + "_stack_start = 0x2001fdf0; _stack_end = 0x20000000;",
			"FLASH 0x110/?, RAM 0x210/0x20000, stack 0x1fdf0 flipped",
			"FLASH 0x110/0x100000, RAM 0x210/0x20000, stack 0x1fdf0 flipped",
		},
		{
			"flip-link before it set _stack_end", statics(0x2001fdf0) + "_stack_start = 0x2001fdf0; _stack_end = .;",
			"FLASH 0x110/?, RAM 0x210/?, stack ? flipped",
			"FLASH 0x110/0x100000, RAM 0x210/0x20000, stack 0x1fdf0 flipped",
		},
		{
			"the stack in a memory of its own", statics(0x20000000) + "_stack_start = 0x10010000;",
			"FLASH 0x110/?, RAM 0x210/?, stack ?",
			"FLASH 0x110/0x100000, RAM 0x210/0x20000, stack 0x10000",
		},
		{
			"a second RAM", statics(0x20000000) + ".extra 0x10000000 (NOLOAD) : { *(.extra) } _stack_start = 0x20020000;",
			"FLASH 0x110/?, RAM@0x10000000 0x40/?, RAM 0x210/0x20000, stack 0x1fdf0",
			"FLASH 0x110/0x100000, RAM@0x10000000 0x40/0x10000, RAM 0x210/0x20000, stack 0x1fdf0",
		},
		{
			"a section that fills RAM for the stack", statics(0x20000000) + ".stack (NOLOAD) : { . = ABSOLUTE(0x20004000); } _stack_start = .;",
			"FLASH 0x110/?, RAM 0x210/0x4000, stack 0x3df0",
			"FLASH 0x110/0x100000, RAM 0x210/0x4000, stack 0x3df0",
		},
		{
			"a section that only checks the room", statics(0x20000000) + "._user_heap_stack (NOLOAD) : { . += 0x600; } _stack_start = 0x20008000;",
			"FLASH 0x110/?, RAM 0x810/0x8000, stack 0x7df0",
			"FLASH 0x110/0x100000, RAM 0x810/0x8000, stack 0x7df0",
		},
		{
			"a heap", statics(0x20000000) + ".heap (NOLOAD) : { . += 0x1000; } _stack_start = 0x20008000;",
			"FLASH 0x110/?, RAM 0x1210/0x8000, stack 0x6df0",
			"FLASH 0x110/0x100000, RAM 0x1210/0x8000, stack 0x6df0",
		},
		{
			"a section of other stacks", ".data 0x20000000 : AT(0x08000100) { *(.data) } .task_stacks (NOLOAD) : { *(.bss) } _stack_start = 0x20008000;",
			"FLASH 0x110/?, RAM 0x210/0x8000, stack 0x7df0",
			"FLASH 0x110/0x100000, RAM 0x210/0x8000, stack 0x7df0",
		},
		{
			"an array as the stack", statics(0x20000000) + ".extra (NOLOAD) : { *(.extra) } _stack_start = main_stack + 0x200;",
			"FLASH 0x110/?, RAM 0x250/?, stack 0x200",
			"FLASH 0x110/0x100000, RAM 0x250/0x20000, stack 0x200",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			img := link(t, test.layout)
			if got := describe(memmap.Of(img, nil)); got != test.alone {
				t.Errorf("alone:\n got %s\nwant %s", got, test.alone)
			}
			m := memmap.Of(img, stm32f4())
			if got := describe(m); got != test.withChip {
				t.Errorf("with the chip:\n got %s\nwant %s", got, test.withChip)
			}
			if run := memmap.StackAt(img, m.Stack.Top, stm32f4()); run.Floor != m.Stack.Floor {
				t.Errorf("a run has its floor at %#x, and the map at %#x", run.Floor, m.Stack.Floor)
			}
		})
	}
}

func TestStackInAMirror(t *testing.T) {
	chip := []memmap.Region{{Base: 0x20000000, Size: 0x1c000}, {Base: 0x2001c000, Size: 0x1c000, MirrorOffset: 0x1c000}}
	img := link(t, statics(0x20000000)+"_stack_start = 0x20038000;")
	if s := memmap.Of(img, chip).Stack; s.Floor != 0x2001c210 || !s.AboveStatics {
		t.Errorf("the stack does not end at the image of the statics: %#x", s.Floor)
	}
	if s := memmap.StackAt(img, 0x30000000, chip); s != nil {
		t.Errorf("a stack outside RAM has room: %+v", s)
	}
}

func TestFit(t *testing.T) {
	const stack = "_stack_start = 0x20020000;"
	if err := memmap.Fit(link(t, statics(0x2001bf00)+stack), stm32f4()); err != nil {
		t.Errorf("a section across two adjacent memories: %v", err)
	}
	if err := memmap.Fit(link(t, statics(0x2001ff00)+stack), stm32f4()); err == nil || !strings.Contains(err.Error(), ".bss") {
		t.Errorf("a section past the end of RAM: %v", err)
	}
}
