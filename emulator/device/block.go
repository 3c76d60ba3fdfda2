// Package device is the kit for writing peripherals. Every chip in embsim is built with it,
// and so can a chip of your own be.
//
// A peripheral is a struct that embeds a [Block], keeps what changes in a plain struct of
// its own, and declares its registers as a table of [Register] rows. The block serves the
// bus from that table. What else the peripheral needs of its chip, such as an [Interrupt],
// it is given when it is made. Nothing ticks: a peripheral works out from its clock what a
// register holds when it is read, and schedules an event for what firmware could notice.
//
// The package knows no chip.
package device

import (
	"fmt"
	"slices"

	"github.com/embsim/embsim/emulator"
	"github.com/embsim/embsim/emulator/clock"
	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/emulator/snapshot"
)

// A Site is a peripheral's place in its chip.
type Site struct {
	emulator.Range

	// Clock is the clock that the peripheral counts. If it is nil, that is the core's.
	Clock *clock.Clock

	// Waits is the number of wait states that the bus adds to each access.
	Waits uint8

	// Narrow is what the bus does with a write of a byte or a halfword.
	Narrow Narrow

	// Strict treats a write to a read-only register, and a read of a write-only one, like
	// an access to an offset that has no row. Otherwise they pass without a report.
	Strict bool
}

// Narrow is a way of widening a write of a byte or a halfword to a register's word.
type Narrow uint8

// The ways.
const (
	KeepOtherLanes Narrow = iota // the bus has byte strobes, so the rest of the register is left as it is
	ZeroOtherLanes               // it has none, and the rest is written as 0
	RepeatInLanes                // it has none, and the value is repeated across the word
)

// A Block is a peripheral's registers, as the bus sees them. An access to an offset that
// has no row reads as 0, and is reported as a use of hardware that is not modelled.
//
// It implements [emulator.Device]. A peripheral that embeds it may give itself any of those
// methods, and call the block's from there. Most have their own Reset.
type Block struct {
	Site

	// AfterWrite, if set, is called after each write to any row, and after that row's
	// OnWrite. It is where a peripheral brings its interrupt and its events up to date.
	AfterWrite func()

	machine *emulator.Machine

	// The table is completed when it is first needed, and does not change after that.
	registers []Register                       `snapshot:"-"`
	taken     wordSet                          `snapshot:"-"` // the offsets that have a row
	complete  func(rows []Register) []Register `snapshot:"-"` // nil unless the rows are still incomplete

	// incomplete has the rows as they were first given. A reset goes by these too, so that it does the same before and after their completion.
	incomplete []Register

	// decoder finds rows by offset. It is a cache, made at the first access, since
	// firmware never touches most of a chip's peripherals.
	decoder []*decoded `snapshot:"-"`
}

type decoded struct {
	*Register
	masks masks

	// Under [Site.Strict], these say which accesses are reported.
	refusesReads, refusesWrites bool
}

// NewBlock returns a block with no registers, which is not yet on the bus.
func NewBlock(m *emulator.Machine, site Site) *Block {
	if site.Clock == nil {
		site.Clock = m.CoreClock()
	}
	return &Block{Site: site, machine: m}
}

// Declare adds rows to the table. A mistake in one, such as a missing name or an offset
// that already has a row, makes [emulator.New] fail with an error that names the row.
func (b *Block) Declare(rows ...Register) {
	b.finishTable()
	for i := range rows {
		if err := b.admit(rows, i); err != nil {
			b.machine.Stop(err)
			return
		}
	}
	if b.decoder = nil; b.registers == nil {
		b.registers = slices.Clip(rows)
	} else {
		b.registers = append(b.registers, rows...)
	}
}

// DeclareIncomplete gives a block that has no rows yet a table whose offsets and fields are costly to work out,
// as those from a vendor's description are. The rows need only their Value and Reset. complete is
// given them when the table is first needed, must not change them, and returns the rows to declare. Firmware never touches
// most of a chip's peripherals, so this makes the chip quicker to start.
func (b *Block) DeclareIncomplete(complete func(rows []Register) []Register, rows ...Register) {
	b.complete, b.incomplete = complete, rows
}

func (b *Block) finishTable() {
	if complete := b.complete; complete != nil {
		b.complete = nil
		b.Declare(complete(b.incomplete)...)
	}
}

// Map puts a peripheral on the bus at the block's site. It is usually the struct that embeds the block.
func (b *Block) Map(peripheral emulator.Device) {
	b.machine.Map(emulator.Peripheral{Range: b.Range, Device: peripheral, Waits: b.Waits})
}

// Keep makes a peripheral's state part of the machine's snapshots, under the rules of [snapshot.Keep].
func Keep[T any](b *Block, state *T) {
	if state == nil {
		b.machine.Stop(fmt.Errorf("the state that %s keeps is a nil pointer", b.Name))
		return
	}
	snapshot.Keep(b.machine.Parts(), b.Name, state)
}

// CheckKept implements [snapshot.Keeper]. It finds a register that firmware can write, and that
// lies in no struct which was given to [Keep]. It cannot find other state that is not kept.
func (b *Block) CheckKept(parts *snapshot.Set) error {
	b.finishTable()
	for i := range b.registers {
		r := &b.registers[i]
		if masks := r.masks(); r.Value != nil && masks.writable() != 0 && !snapshot.Holds(parts, r.Value) {
			return fmt.Errorf("its register %s lies in no struct that was given to device.Keep", r)
		}
	}
	return nil
}

// NewEvent returns an event on the block's clock, which is not yet scheduled.
func (b *Block) NewEvent(name string, effect clock.Effect, fire func()) *clock.Event {
	e := b.Clock.NewEvent(effect, fire)
	e.Owner, e.Name = b.Name, name
	return e
}

func (b *Block) find(offset uint32) *decoded {
	if b.decoder == nil {
		b.decode()
	}
	if word := offset / 4; word < uint32(len(b.decoder)) {
		return b.decoder[word]
	}
	return nil
}

func (b *Block) decode() {
	b.finishTable()
	var words uint32
	for i := range b.registers {
		words = max(words, b.registers[i].Offset/4+1)
	}
	b.decoder = make([]*decoded, words)
	rows := make([]decoded, len(b.registers))
	for i := range b.registers {
		r := &b.registers[i]
		m := r.masks()
		rows[i] = decoded{
			Register: r, masks: m,
			refusesReads:  b.Strict && m.writeOnly() && r.Peek == nil && r.OnRead == nil,
			refusesWrites: b.Strict && m.writable() == 0 && r.OnWrite == nil,
		}
		b.decoder[r.Offset/4] = &rows[i]
	}
}

// held returns what the register holds, with no side effect.
func (r *Register) held() uint32 {
	if r.Value == nil {
		return r.Reset
	}
	return *r.Value
}

// Read implements [emulator.Device].
func (b *Block) Read(offset uint32, size uint8) uint32 {
	r := b.find(offset)
	switch {
	case r == nil || r.refusesReads:
		b.reportMissing(offset, false)
		return 0
	case r.OnRead != nil:
		return r.OnRead() >> (offset % 4 * 8)
	case r.Peek != nil:
		return r.Peek() >> (offset % 4 * 8)
	}
	return r.held() >> (offset % 4 * 8)
}

// Write implements [emulator.Device].
func (b *Block) Write(offset uint32, size uint8, value uint32) {
	r := b.find(offset)
	if r == nil || r.refusesWrites {
		b.reportMissing(offset, true)
		return
	}
	if size != 4 {
		value = b.widen(r, offset, size, value)
	}
	old := r.held()
	if r.Value != nil {
		var locked uint32
		if r.Locked != nil {
			locked = r.Locked()
		}
		*r.Value = r.masks.apply(old, value)&^locked | old&locked
	}
	if used := (value ^ r.Reset) & r.masks[AccessNotModelled]; used != 0 {
		b.reportFields(r.Register, used)
	}
	if r.OnWrite != nil {
		r.OnWrite(old, value)
	}
	if b.AfterWrite != nil {
		b.AfterWrite()
	}
}

// reportFields reports the features of the fields that have any of the bits, each feature once.
func (b *Block) reportFields(r *Register, bits uint32) {
	var reported []string
	for _, f := range r.Fields {
		if f.Bits&bits != 0 && !slices.Contains(reported, f.Feature) {
			reported = append(reported, f.Feature)
			b.Lacks(r.Offset, f.Feature)
		}
	}
}

func (b *Block) widen(r *decoded, offset uint32, size uint8, value uint32) uint32 {
	lanes, shift := uint32(1)<<(8*size)-1, offset%4*8
	switch b.Narrow {
	case ZeroOtherLanes:
		return value << shift
	case RepeatInLanes:
		return value * (Word / lanes)
	}
	return r.masks.unchanging(r.held())&^(lanes<<shift) | value<<shift
}

// Reset implements [emulator.Device]: it gives each register its reset value.
func (b *Block) Reset(emulator.ResetCause) {
	for _, rows := range [...][]Register{b.incomplete, b.registers} {
		for i := range rows {
			if r := &rows[i]; r.Value != nil {
				*r.Value = r.Reset
			}
		}
	}
}

// Steady implements [emulator.SteadyDevice].
func (b *Block) Steady(offset uint32) bool {
	r := b.find(offset)
	return r == nil || r.Steady == nil || r.Steady()
}

// Ramp implements [emulator.CountingDevice].
func (b *Block) Ramp(offset uint32) (ramp clock.Ramp, into uint32, ok bool) {
	if r := b.find(offset); r != nil && r.Ramp != nil {
		ramp, ok = r.Ramp()
	}
	return ramp, offset, ok
}

// Registers returns the table, which the caller must not change.
func (b *Block) Registers() []Register {
	b.finishTable()
	return b.registers
}

func (b *Block) reportMissing(offset uint32, write bool) {
	b.machine.ReportUnmodelled("this part of "+b.Name, b.Base+offset, write)
}

// Lacks reports that a write to the register at offset has asked for a feature that is not modelled.
// The feature is named as in [Field.Feature].
func (b *Block) Lacks(offset uint32, feature string) {
	if feature == "" {
		b.reportMissing(offset, true)
		return
	}
	b.machine.ReportUnmodelled(b.Name+"'s "+feature, b.Base+offset, true)
}

// Report raises a finding for firmware that misuses the peripheral.
func (b *Block) Report(n emulator.Notice) { b.machine.Report(n) }

// PC returns the address of the instruction that is making an access. A peripheral keeps
// it as the Origin of a notice that it may have to raise later, from an event.
func (b *Block) PC() uint32 { return b.machine.Registers().R[cpu.PC] }
