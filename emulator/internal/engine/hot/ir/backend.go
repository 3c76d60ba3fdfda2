package ir

import (
	"github.com/embsim/embsim/emulator/internal/engine/hot/label"
	"github.com/embsim/embsim/emulator/internal/thumb"
)

// A Backend selects the instructions of one kind of host. It only makes bytes, so it works on any host.
type Backend interface {
	// Traits describes the host.
	Traits() Traits

	// Prepare emits the routines that all translations share, which go at the start of the buffer.
	// The first is the gate, by which Go enters. It returns the offset of the one that goes back to
	// Go, at which an entry of State.Links points until its exit is linked.
	Prepare(Setup) (leave int32)

	// Begin starts a new run of code, which will lie at origin in the buffer, and forgets all labels.
	Begin(origin int32)

	// Emit adds the code for an instruction.
	Emit(*Inst)

	// Code resolves the labels and returns the run of code, which is valid until the next one begins.
	Code() []byte

	// Here returns the offset in the buffer of the next instruction.
	Here() int32

	// Label returns a label that is not yet bound, and LabelAt one for an offset in the buffer.
	Label() label.Label
	LabelAt(offset int32) label.Label

	// Holds reports whether the host's own flags can still answer one of the guest's conditions.
	Holds(thumb.Cond) bool

	// MayRefuse reports whether [Float] may go to its label for an instruction.
	MayRefuse(*thumb.Inst) bool
}

// Traits are what the translator must know of a host to make good code for it.
type Traits struct {
	// InRegisters holds the core registers that live in host registers. The others stay where [Saved] says.
	InRegisters thumb.RegSet

	// FarOffsets says that an access costs the same whatever the offset of its place.
	FarOffsets bool
}

// Setup holds what stays the same for all of a machine's translations.
type Setup struct {
	// Counters holds the places of the counters while translated code is not running.
	Counters [2]Operand

	// Places are indexed often, and Constants are added often, the most frequent first.
	// A host with registers to spare keeps them there.
	Places    []Operand
	Constants []int32

	// FlushToZero says that [StartFloat] should succeed in that mode too, even if that makes [Float] slower in the others.
	FlushToZero bool
}
