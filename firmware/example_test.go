package firmware_test

import (
	"fmt"
	"log"
	"path"

	"github.com/embsim/embsim/firmware"
)

func Example() {
	img, err := firmware.Open("examples/elf/size.elf")
	if err != nil {
		log.Fatal(err)
	}
	pool, _ := img.Symbol("size::p2::POOL")
	fmt.Printf("%#x bytes in %s\n", pool.Size, pool.Section.Name)
	// Output: 0x110 bytes in .bss
}

func ExampleImage_Frames() {
	img, err := firmware.Open("examples/elf/size.elf")
	if err != nil {
		log.Fatal(err)
	}
	main, _ := img.Symbol("size::__cortex_m_rt_main")
	for _, frame := range img.Frames(main.Addr) {
		fmt.Println(frame.Function, "in", path.Base(frame.File))
	}
	// Output: size::__cortex_m_rt_main in size.rs
}

func ExampleImage_Types() {
	img, err := firmware.Open("examples/elf/size.elf")
	if err != nil {
		log.Fatal(err)
	}
	for header, err := range img.Types("raw::TaskHeader") {
		if err != nil {
			log.Fatal(err)
		}
		queued, _ := header.Member("state", "run_queued")
		fmt.Println(header.Path(), "has", header.Size, "bytes, and run_queued at", queued.Offset)
		break
	}
	// Output: embassy_executor::raw::TaskHeader has 40 bytes, and run_queued at 25
}
