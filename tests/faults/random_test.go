package faults

import (
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/wiring"
	"github.com/embsim/embsim/internal/testenv/boards"
	"github.com/embsim/embsim/internal/testenv/reference"
)

var (
	seeds     = flag.Uint64("seeds", 20, "how many seeds each fuzz test starts with")
	firstSeed = flag.Uint64("seed", 0, "the first of them")
)

// Every board has these.
const (
	ram      = 0x20000000
	stackTop = ram + 0x3000 // the end of the smallest RAM

	skipHandler, emptyHandler, codeOffset = 0x400, 0x406, 0x500 // from the vector table
)

var errEnough = errors.New("enough")

// A bench is a board whose faults skip a halfword, and whose interrupts return at once.
type bench struct {
	*emulator.Machine
	random *rand.Rand
	end    *clock.Event
	blocks []uint32 // the first address of each peripheral
	log    []string
	sum    uint32 // of the output, and of when it came
}

func newBench(t *testing.T, seed uint64, engine emulator.Engine) *bench {
	t.Helper()
	all := boards.Unlike()
	chip := all[seed%uint64(len(all))].Board
	b := &bench{random: rand.New(rand.NewPCG(seed, 0))}
	var err error
	if b.Machine, err = emulator.New(chip, emulator.Config{Engine: engine, Console: b}); err != nil {
		t.Fatal(err)
	}
	b.Write32(chip.Vectors, stackTop)
	b.Write32(chip.Vectors+4, chip.Vectors+codeOffset|1)
	for e := cpu.NMI; e < cpu.IRQ(chip.IRQs); e++ {
		handler := uint32(emptyHandler)
		if e >= cpu.HardFault && e <= cpu.UsageFault {
			handler = skipHandler
		}
		b.Write32(chip.Vectors+4*uint32(e), chip.Vectors+handler|1)
	}
	b.Write32(chip.Vectors+skipHandler, 0x3002_9806)   // ldr r0, [sp, #24]; adds r0, #2
	b.Write32(chip.Vectors+skipHandler+4, 0x4770_9006) // str r0, [sp, #24]; bx lr
	b.end = b.CoreClock().NewEvent(clock.Anything, func() { b.Stop(errEnough) })
	b.blocks = []uint32{0xE0000000, 0xE0001000, 0xE000E000, 0xE000ED00, 0xE000ED80, 0xE000EF00}
	for _, base := range []uint32{0x40000000, 0x40080000, 0x50000000} {
		for addr := base; addr < base+0x80000; addr += 0x400 {
			name := b.NameOf(addr)
			unmodelled := slices.ContainsFunc(chip.Unmodelled, func(r emulator.Range) bool { return r.Name == name })
			if name != "" && !unmodelled && name != b.NameOf(addr-1) {
				b.blocks = append(b.blocks, addr)
			}
		}
	}
	return b
}

func (b *bench) Transmit(c byte) { b.sum = b.sum*31 + uint32(c) + uint32(b.Cycles()) }

func (b *bench) Receive() (byte, emulator.Input) { return byte(b.Cycles()), emulator.InputReady }

func (b *bench) pick(values ...uint32) uint32 { return values[b.random.IntN(len(values))] }

// run goes on for at most so many cycles, and logs where that ends.
func (b *bench) run(t *testing.T, cycles uint64) {
	t.Helper()
	b.end.After(cycles)
	stop := b.Run(t.Context())
	if strings.Contains(stop.Error(), "unicorn") {
		t.Errorf("%s: %v", b.Board().Name, stop)
	}
	b.log = append(b.log, fmt.Sprintf("%v after %d instructions at cycle %d: %s, output %x, RAM %x",
		stop, b.Instructions(), b.Cycles(), fmt.Sprintf("%+v", *b.Registers()), b.sum, crc32.ChecksumIEEE(b.View(ram)[:stackTop-ram])))
}

// onBothEngines plays the same on two machines, which must agree.
func onBothEngines(t *testing.T, seed uint64, play func(*bench)) {
	t.Helper()
	var logs [2][]string
	for i, engine := range []emulator.Engine{reference.Engine, emulator.EngineAuto} {
		b := newBench(t, seed, engine)
		defer b.Close()
		play(b)
		logs[i] = b.log
	}
	for i := range logs[0] {
		if diff := cmp.Diff(logs[0][i], logs[1][i]); diff != "" {
			t.Fatalf("round %d (-unicorn +translator):\n%s", i, diff)
		}
	}
}

// FuzzCode runs any bytes, again and again so that they are translated, with
// registers that point to memory, to the code itself and to peripherals.
func FuzzCode(f *testing.F) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		code := make([]byte, 512)
		_, _ = rand.NewChaCha8([32]byte(fmt.Appendf(nil, "%032d", seed))).Read(code)
		f.Add(seed, code)
	}
	f.Fuzz(func(t *testing.T, seed uint64, code []byte) {
		code = code[:min(len(code), 1024)]
		if len(code) < 2 {
			return
		}
		onBothEngines(t, seed, func(b *bench) {
			start := b.pick(b.Board().Vectors+codeOffset, ram+0x1000-0x100)
			for range 8 {
				entry := start + 2*b.random.Uint32N(uint32(len(code)/2))
				for range 30 {
					if err := b.WriteMemory(start, code); err != nil {
						t.Fatal(err)
					}
					b.enter(entry)
					b.run(t, b.random.Uint64N(600))
				}
			}
		})
	})
}

// enter resets the chip, and starts it at entry with random registers.
func (b *bench) enter(entry uint32) {
	const regCPACR, regSHCSR = 0xE000ED88, 0xE000ED24
	b.Reset(emulator.SystemReset)
	b.WriteRegister(regCPACR, 4, 0xF<<20)
	b.WriteRegister(regSHCSR, 4, 7<<16)
	r := b.Registers()
	for i := range r.R {
		near := b.random.Uint32N(64)
		r.R[i] = b.pick(ram+0x4000+4*near, ram+0x4000+4*near, ram+0x4000+near, near, near, entry+near, b.pick(b.blocks...)+4*near, b.random.Uint32())
	}
	for i := range r.S {
		r.S[i] = b.random.Uint32()
	}
	r.SetAPSR(b.random.Uint32())
	r.R[cpu.SP], r.R[cpu.PC] = stackTop-0x400, entry
}

// A program is Thumb code.
type program []byte

func (p *program) emit(halfwords ...uint32) {
	for _, h := range halfwords {
		*p = binary.LittleEndian.AppendUint16(*p, uint16(h))
	}
}

// set is MOVW and MOVT.
func (p *program) set(reg, value uint32) {
	for i, v := range []uint32{value & 0xFFFF, value >> 16} {
		p.emit(0xF240|uint32(i)<<7|v>>12|v>>11&1<<10, v>>8&7<<12|reg<<8|v&0xFF)
	}
}

func (p *program) access(opcode, addr, value uint32) {
	p.set(0, addr)
	p.set(1, value)
	p.emit(opcode, 0x41F7, 0x404F) // rors r7, r6; eors r7, r1
}

// Loads and stores of r1 at r0.
const (
	str, strh, strb = 0x6001, 0x8001, 0x7001
	ldr, ldrh, ldrb = 0x6801, 0x8801, 0x7801
)

// FuzzPeripherals runs a loop of random accesses to the registers of a few
// peripherals, while pins change.
func FuzzPeripherals(f *testing.F) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		onBothEngines(t, seed, func(b *bench) {
			pins := b.Wiring().Pins()
			for _, pin := range pins {
				pin.OnChange(clock.Anything, func(level wiring.Level) { b.Transmit(byte(level)) })
			}
			for range 3 {
				if err := b.WriteMemory(b.Board().Vectors+codeOffset, b.accesses()); err != nil {
					t.Fatal(err)
				}
				b.Reset(emulator.SystemReset)
				for range 10 {
					b.run(t, b.random.Uint64N(3000))
					pins[b.random.IntN(len(pins))].Drive(wiring.Level(b.random.IntN(3)))
				}
			}
			b.Drain()
		})
	})
}

func (b *bench) accesses() program {
	var p program
	p.set(6, 5)
	name := b.Board().Name
	some := []uint32{b.pick(b.blocks...), b.pick(b.blocks...), b.pick(b.blocks...)}
	groups := []uint32{0}
	switch {
	case strings.HasPrefix(name, "stm32"):
		for _, enable := range []uint32{0x40023830, 0x40023834, 0x40023840, 0x40023844} { // RCC's clocks
			p.access(str, enable, 0xFFFFFFFF)
		}
		some = append(some, b.pick(0x40026000, 0x40026400, 0x40020000)) // DMA, or the pins of most
	case strings.HasPrefix(name, "nRF"):
		groups = []uint32{0, 0, 0x100, 0x200, 0x300, 0x500, 0x500, 0x500, 0x540, 0x700}
	}
	register := func() uint32 {
		return b.pick(some...) + b.pick(groups...) + 4*b.random.Uint32N(b.pick(2, 6, 6, 16, 16, 24, 64, 1024))
	}
	for range b.pick(20, 100, 400) {
		value := b.pick(0, 1, 1, 0xFFFFFFFF, 1<<b.random.IntN(32), b.random.Uint32N(10), b.random.Uint32N(256), b.random.Uint32N(1<<16),
			b.random.Uint32(), b.random.Uint32()&b.random.Uint32(), ram+b.random.Uint32N(64), register())
		p.access(b.pick(str, str, str, str, str, str, strh, strb, ldr, ldr, ldrh, ldrb), register()+b.random.Uint32N(b.pick(1, 1, 1, 1, 1, 1, 1, 4)), value)
		if b.random.IntN(20) == 0 {
			p.emit(0x2200|b.random.Uint32N(255)+1, 0x3A01, 0xD1FD) // movs r2, #n; subs r2, #1; bne
		}
	}
	p.set(0, b.Board().Vectors+codeOffset|1)
	p.emit(b.pick(0xBF00, 0xBF00, 0xBF30), 0x4700) // nop or wfi; bx r0
	return p
}
