// Package taint tells from one run of a handler whether all later runs take the
// same path. It follows the bytes that may differ next time. If they steer no
// branch and no address, the next run goes the same way and changes no other
// bytes, and so does each one after it.
//
// Package flow cannot tell this, as it takes every operand to steer. This package
// knows nothing of the machine, or of what a handler is for.
package taint

import "github.com/embsim/embsim/emulator/internal/thumb"

// A Step is an instruction on the path.
type Step struct {
	*thumb.Inst

	Skipped bool
	Data    []byte // the live memory that it loads or stores
	After   []byte // what that held at the end of the run
}

// A Run is a path whose effects have been undone. Its last step returns.
type Run struct {
	Steps  []Step
	Stack  []byte   // the live memory that it used below its stack pointer
	Shared [][]byte // and that which other code may change
}

// Cells is a set of bytes of live memory. A pointer is the same for all mirrors of one.
type Cells map[*byte]bool

// Overlaps reports whether the set has any byte of memory.
func (c Cells) Overlaps(memory []byte) bool {
	for i := range memory {
		if c[&memory[i]] {
			return true
		}
	}
	return false
}

func cellsOf(memories ...[]byte) Cells {
	c := Cells{}
	for _, memory := range memories {
		for i := range memory {
			c[&memory[i]] = true
		}
	}
	return c
}

// Varying returns the bytes outside the stack that any run may change, and false
// if a later run may take another path.
func (r *Run) Varying() (Cells, bool) {
	varying, stack, shared := Cells{}, cellsOf(r.Stack), cellsOf(r.Shared...)
	for _, s := range r.Steps {
		for i := range s.Data {
			if s.Data[i] != s.After[i] && !stack[&s.Data[i]] {
				varying[&s.Data[i]] = true
			}
		}
	}
	// What is worked out from a varying byte varies too, as the upper half of a counter does.
	for known := -1; known != len(varying); {
		known = len(varying)
		t := tracer{memory: Cells{}, before: func(cell *byte) bool { return varying[cell] || shared[cell] || stack[cell] }}
		if !t.follow(r.Steps) {
			return nil, false
		}
		for cell, varies := range t.memory {
			if varies && !stack[cell] {
				varying[cell] = true
			}
		}
	}
	return varying, true
}
