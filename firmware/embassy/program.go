// Package embassy reads what an ELF file says of embassy-executor: the layout
// of task headers and executors, the task pools, and the futures in them.
//
// None of these types is repr(C), so every offset comes from DWARF. A file
// without DWARF gives what its symbols give, and the rest is marked unknown.
// Releases 0.5 to 0.10 are known, and any other that keeps their field names.
//
// The package describes a file. It knows nothing of a running program.
package embassy

import (
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/embsim/embsim/firmware"
)

const crate = "embassy_executor"

// ErrAbsent says that a file shows no sign of embassy-executor. A stripped
// file shows none.
var ErrAbsent = errors.New("the firmware does not use embassy-executor")

// A Program is firmware that uses embassy-executor. It is safe for concurrent
// use, and callers must not change what it returns.
type Program struct {
	// Header and Executor are nil if the file has no DWARF types.
	Header   *Header
	Executor *Executor

	img   *firmware.Image
	pools func() ([]Pool, error)
}

// Read finds embassy-executor in img. It reads the two layouts, and leaves
// everything else to the methods that ask for it.
func Read(img *firmware.Image) (*Program, error) {
	symbols, err := img.Symbols()
	if err != nil {
		return nil, err
	}
	// Poll and wake functions are called through pointers, so some of their
	// symbols survive any optimisation.
	if len(symbols) > 0 && !slices.ContainsFunc(symbols, func(s firmware.Symbol) bool { return strings.Contains(s.Raw, crate) }) {
		return nil, ErrAbsent
	}
	p := &Program{img: img}
	p.pools = sync.OnceValues(p.readPools)
	if err := p.readLayouts(); err != nil {
		return nil, err
	}
	if len(symbols) == 0 && p.Header == nil {
		return nil, ErrAbsent
	}
	return p, nil
}

// Version returns the release of embassy-executor, such as "0.10.0". Only the
// name of the crate's folder tells, so it is "" for a git checkout and for a
// file without DWARF. Decide by the layouts, and keep this for messages.
func (p *Program) Version() string {
	folder := regexp.MustCompile(`embassy-executor-(\d+\.\d+\.\d+)`)
	sources, _ := p.img.Sources() // Read has reported any error
	for _, source := range sources {
		if m := folder.FindStringSubmatch(source); m != nil {
			return m[1]
		}
	}
	return ""
}

// Traced reports whether the executor calls hooks around each poll, as it does
// with the features trace and rtos-trace. Link-time optimisation can leave the
// hooks no symbols, so without DWARF a false is not certain.
func (p *Program) Traced() (bool, error) {
	for _, hook := range []string{"task_exec_begin", "task_exec_end"} {
		for _, prefix := range []string{"_embassy_trace_", "_rtos_trace_", crate + "::raw::trace::"} {
			if s, ok := p.img.Symbol(prefix + hook); ok && s.Kind == firmware.Function {
				return true, nil
			}
		}
		if _, ok, err := first(p.img.Funcs("trace::" + hook)); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

// An Arena is the bump allocator from which releases 0.5 to 0.7 on stable Rust
// take each pool when its task is first spawned.
type Arena struct {
	Symbol   firmware.Symbol
	Capacity uint64
}

// Arena returns the task arena, or nil if the pools are statics.
func (p *Program) Arena() *Arena {
	s, ok := p.img.Symbol(crate + "::_export::ARENA")
	pointer := uint64(p.img.PointerSize) // the allocator's only other field
	if !ok || s.Size < pointer {
		return nil
	}
	return &Arena{Symbol: s, Capacity: s.Size - pointer}
}

// first returns the first item of a search, which then goes no further.
func first[T any](items iter.Seq2[T, error]) (item T, ok bool, err error) {
	for item, err := range items {
		return item, err == nil, err
	}
	return item, false, nil
}
