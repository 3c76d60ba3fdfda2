package board_test

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/device"
	"github.com/embsim/embsim/emulator/wiring"
)

// An exerciser works a chip's peripherals at random, guided by their tables, while the core
// sleeps. It writes down all that firmware or the world outside could notice.
type exerciser struct {
	t *testing.T
	*emulator.Machine
	random *rand.Rand
	log    []string

	// inspect makes it look at registers as a debugger does, which must change nothing.
	inspect bool
}

const exerciserRAM = 0x20000000 // every board has RAM here

func newExerciser(t *testing.T, board emulator.Board) *exerciser {
	t.Helper()
	m, err := emulator.New(board, emulator.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	e := &exerciser{t: t, Machine: m}
	m.OnUnmodelled(func(u emulator.Unmodelled) { e.note("unmodelled", u) })
	m.OnNotice(func(n emulator.Notice) { e.note("notice", n) })
	m.OnReset(func(cause emulator.ResetCause) { e.note("reset", cause) })
	for _, port := range m.Wiring().Ports() {
		port.OnTransmit(func(b byte) { e.note("sent", port.Name(), b) })
	}
	for _, p := range m.Peripherals() {
		// A bus has the name of its peripheral, or of one of those that share a block.
		for name := range strings.SplitSeq(p.Name, "/") {
			for address := uint8(0x08); address < 0x78; address++ {
				if m.Wiring().AttachI2C(name, address, willingTarget{}) != nil {
					break
				}
			}
		}
	}
	e.boot()
	return e
}

// A willingTarget is an I2C device that acknowledges everything and has no state.
type willingTarget struct{}

func (willingTarget) Start(bool) bool { return true }
func (willingTarget) Write(byte) bool { return true }
func (willingTarget) Read() byte      { return 0x5A }
func (willingTarget) Stop()           {}
func (willingTarget) Save() any       { return nil }
func (willingTarget) Restore(any)     {}

func (e *exerciser) note(what ...any) { e.log = append(e.log, fmt.Sprintln(e.Cycles(), what)) }

// boot starts the chip afresh on "1: wfi; b 1b", with handlers for NMI and HardFault that only return.
func (e *exerciser) boot() {
	const wfiLoop, returns = 0xE7FDBF30, 0x47704770
	vectors := e.Board().Vectors
	code := vectors + 0x100
	for i, word := range []uint32{exerciserRAM + 0x1000, code | 1, code + 4 | 1, code + 4 | 1} {
		e.Write32(vectors+4*uint32(i), word)
	}
	e.Write32(code, wfiLoop)
	e.Write32(code+4, returns)
	e.Reset(emulator.PowerOn)
}

// enableClocks opens the clock gates of a chip that has them, which ST names ...ENR.
func (e *exerciser) enableClocks() {
	for _, p := range e.Peripherals() {
		for _, r := range device.RegistersOf(p) {
			if strings.Contains(r.Name, "ENR") {
				e.WriteRegister(p.Base+r.Offset, 4, device.Word)
			}
		}
	}
}

// exercise takes so many steps, most of them on the given peripherals, and returns what
// it has noticed. The same seed gives the same steps.
func (e *exerciser) exercise(seed uint64, steps int, peripherals ...emulator.Peripheral) []string {
	e.random, e.log = rand.New(rand.NewPCG(seed, 0)), nil
	e.enableClocks()
	for step := range steps {
		p := pick(e, peripherals)
		rows := device.RegistersOf(p)
		switch kind := e.random.IntN(20); {
		case step%40 == 0:
			e.setUp(p)
		case kind < 3:
			e.pass(1 + e.random.Uint64N(2<<e.random.IntN(15)))
		case kind < 4:
			pick(e, e.Wiring().Pins()).Drive(pick(e, []wiring.Level{wiring.Floating, wiring.Low, wiring.High}))
		case kind < 5:
			e.giveInput()
		case kind < 6 && p.Name == "PWR":
			e.sleepAgain()
		case kind < 6 && (p.Name == "NVMC" || p.Name == "FLASH"):
			e.access(e.Board().Vectors+0x8000+4*e.random.Uint32N(8), true, e.random.Uint32())
		case len(rows) == 0:
			e.access(p.Base+e.random.Uint32N(p.Size)&^3, kind < 15, e.random.Uint32())
		default:
			r := pick(e, rows)
			for range 3 {
				if !isCommand(r) {
					r = pick(e, rows)
				}
			}
			if r.Name == "KEYR" { // ST's flash stays locked for good after a wrong key
				e.WriteRegister(p.Base+r.Offset, 4, 0x45670123)
				e.WriteRegister(p.Base+r.Offset, 4, 0xCDEF89AB)
				break
			}
			e.access(p.Base+r.Offset, kind < 15, e.valueFor(r))
		}
		for i := range rows {
			if e.inspect {
				rows[i].Inspect()
			}
		}
		e.noteInterrupts()
	}
	e.noteLevels(peripherals)
	return e.log
}

// setUp does as a driver would: it turns a peripheral off, writes its settings, and turns it on.
// Single writes at random seldom get a transfer going.
func (e *exerciser) setUp(p emulator.Peripheral) {
	isSwitch := func(r device.Register) bool { return slices.Contains([]string{"ENABLE", "CR", "CR1", "CR2"}, r.Name) }
	rows := device.RegistersOf(p)
	for _, r := range rows {
		if isSwitch(r) {
			e.WriteRegister(p.Base+r.Offset, 4, 0)
		}
	}
	for _, r := range rows {
		if r.Value != nil && !isSwitch(r) && e.random.IntN(8) > 0 {
			e.WriteRegister(p.Base+r.Offset, 4, e.valueFor(r))
		}
	}
	for _, r := range slices.Backward(rows) {
		if isSwitch(r) {
			e.WriteRegister(p.Base+r.Offset, 4, e.valueFor(r))
		}
	}
}

// isCommand reports whether writing to a register is likely to start something.
func isCommand(r device.Register) bool {
	return r.Name == "DR" || r.Name != "POWER" && len(r.Fields) > 0 && r.Fields[0].Access == device.AccessWriteOnly
}

func pick[T any](e *exerciser, from []T) T { return from[e.random.IntN(len(from))] }

func (e *exerciser) access(addr uint32, write bool, value uint32) {
	size := pick(e, []uint8{4, 4, 4, 4, 4, 4, 4, 4, 2, 1})
	addr += e.random.Uint32N(4) &^ uint32(size-1)
	if write {
		e.WriteRegister(addr, size, value)
	} else {
		value, _ = e.ReadRegister(addr, size)
	}
	e.note(fmt.Sprintf("%#x", addr), write, value)
}

// valueFor favours the values that start something: ones, small numbers, keys and addresses.
func (e *exerciser) valueFor(r device.Register) (value uint32) {
	if e.random.IntN(8) == 0 {
		return pick(e, []uint32{0, r.Reset, e.random.Uint32(), 0x1ACCE551, 0x5555, 0xAAAA, 0xCCCC, 0x6E524635})
	}
	for _, f := range r.Fields {
		field := pick(e, []uint32{0, 1, e.random.Uint32N(10), e.random.Uint32N(64), e.random.Uint32()})
		switch {
		case f.Access == device.AccessNotModelled, f.Name == "LOCK", f.Name == "SWRST", strings.HasPrefix(r.Name, "PSEL") && f.Bits > 0x1F: // a pin of port 0
			field = 0
		case r.Name == "ENABLE" && f.Bits == 0xF: // the modes of Nordic's serial peripherals
			field = pick(e, []uint32{4, 6, 7, 8})
		case r.Name == "ENABLE", strings.HasPrefix(r.Name, "TASKS_"):
			field = 1
		case r.Name == "FREQUENCY", r.Name == "BAUDRATE":
			field = 0x04000000 << e.random.IntN(3)
		case f.Bits == device.Word && (strings.Contains(r.Name, "PTR") || strings.HasSuffix(r.Name, "AR")):
			field = exerciserRAM + 0x2000 + 4*e.random.Uint32N(64)
		case f.Bits == device.Word && strings.HasSuffix(r.Name, "EP"): // an event or a task, for the PPI
			field = pick(e, e.Peripherals()).Base + pick(e, []uint32{0, 0x100}) + 4*e.random.Uint32N(4)
		}
		value |= field << bits.TrailingZeros32(f.Bits) & f.Bits
	}
	return value
}

// giveInput sends bytes, and changes a pin that some peripheral is set up to respond to.
func (e *exerciser) giveInput() {
	if port := pick(e, e.Wiring().Ports()); port.Pending() < 4 {
		port.Send([]byte{byte(e.random.Uint32()), '\n'})
	}
	armed := slices.DeleteFunc(e.Armed(), func(a emulator.Armed) bool { return a.Pin == nil || a.Effect == clock.Quiet })
	if len(armed) > 0 {
		pin := pick(e, armed).Pin
		pin.Drive(wiring.LevelOf(pin.Level() != wiring.High))
	}
}

// sleepAgain wakes the core with an NMI, so that it goes to sleep once more, deeply or not.
func (e *exerciser) sleepAgain() {
	const icsr, nmiPendSet, scr, sleepDeep = 0xE000ED04, 1 << 31, 0xE000ED10, 1 << 2
	e.WriteRegister(scr, 4, e.random.Uint32()&sleepDeep)
	e.WriteRegister(icsr, 4, nmiPendSet)
}

var errPassed = errors.New("the time has passed")

// pass lets time go by. The chip boots again if it cannot go on, as after its flash was erased.
func (e *exerciser) pass(cycles uint64) {
	end := e.CoreClock().NewEvent(clock.Anything, func() { e.Stop(errPassed) })
	end.After(cycles)
	if err := e.Run(e.t.Context()); !errors.Is(err, errPassed) {
		e.note("stopped", err)
		end.Cancel()
		e.boot()
	}
}

// noteInterrupts notes and clears those that are pending. None is enabled, so the core sleeps on.
func (e *exerciser) noteInterrupts() {
	const clearPending = nvicPending + 0x80
	for word := uint32(0); int(word) < e.Board().IRQs/8; word += 4 {
		if pending, _ := e.ReadRegister(nvicPending+word, 4); pending != 0 {
			e.note("pending", word, pending)
			e.WriteRegister(clearPending+word, 4, pending)
		}
	}
}

// noteLevels reads every pin, and every register of some peripherals.
func (e *exerciser) noteLevels(peripherals []emulator.Peripheral) {
	var levels []wiring.Level
	for _, pin := range e.Wiring().Pins() {
		levels = append(levels, pin.Level())
	}
	e.note("pins", levels)
	for _, p := range peripherals {
		var values []uint32
		for _, r := range device.RegistersOf(p) {
			value, _ := e.ReadRegister(p.Base+r.Offset, 4)
			values = append(values, value)
		}
		e.note(p.Name, values)
	}
}
