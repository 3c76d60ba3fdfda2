package embassy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/embsim/embsim/firmware"
)

// The values of a future's state that are not awaits.
const (
	Unresumed = iota // not polled yet
	Returned
	Panicked
)

// A Future is the state machine that rustc makes of an async function or block.
type Future struct {
	Type      *firmware.Type
	State     Field         // selects one of the constants above, or an await
	Decl      firmware.Decl // where its body starts
	Arguments []Local       // or what a block captures
	Awaits    []Await       // in the order of their states
}

// An Await is one point at which a future can be suspended.
type Await struct {
	State  uint64
	Decl   firmware.Decl
	Locals []Local // what the future holds there, by offset

	// Size is the figure that rustc's -Zprint-type-sizes gives for the
	// variant: the bytes up to the end of its last local, less the state.
	Size uint64

	// Shadowed names the locals that Locals lacks. Of several live variables
	// with one name, LLVM keeps the description of the first only.
	Shadowed []string
}

// A Role says why a future holds a value.
type Role uint8

// The roles of a local.
const (
	Variable  Role = iota // a named local that lives across the await
	Argument              // as it was passed; the body moves it into a Variable and its bytes stay
	Awaited               // the future that the await polls
	Temporary             // part of an expression, or a drop flag
)

// A Local is a value inside a future.
type Local struct {
	firmware.Member
	Role Role
}

// IsAsync reports whether t is the type of an async function or block.
func IsAsync(t *firmware.Type) bool {
	return t.Kind == firmware.Enum && t.Tag != nil && len(t.Variants) > Panicked && t.Variants[Unresumed].Name == "Unresumed"
}

// Describe returns the awaits of a future. It returns nil if t is not the type
// of an async function or block, as a future written by hand is not.
func Describe(t *firmware.Type) *Future {
	if !IsAsync(t) {
		return nil
	}
	f := &Future{Type: t, State: Field{Offset: t.Tag.Offset, Size: t.Tag.Type.Size}, Decl: t.Variants[Unresumed].Decl}
	for _, m := range t.Variants[Unresumed].Members {
		f.Arguments = append(f.Arguments, Local{m, Argument})
	}
	for _, v := range t.Variants[Panicked+1:] {
		f.Awaits = append(f.Awaits, f.await(v))
	}
	return f
}

// Name returns the path of the async function as [Tidy] gives it, without
// generic arguments. A method has its type in the path: app::Radio::send.
func (f *Future) Name() string {
	scope, env := splitPath(f.Type.Path())
	env, _ = splitGenerics(env)
	parent, function := splitPath(scope)
	if _, block := splitPath(parent); strings.HasPrefix(block, "{impl#") && len(f.Arguments) > 0 && f.Arguments[0].Name == "self" {
		receiver, _ := splitGenerics(Short(f.Arguments[0].Type.Name))
		scope = parent + "::" + strings.TrimPrefix(strings.TrimPrefix(receiver, "&"), "mut ") + "::" + function
	}
	return Tidy(scope + "::" + env)
}

// At returns the await that a value of the state selects, or nil.
func (f *Future) At(state uint64) *Await {
	for i := range f.Awaits {
		if f.Awaits[i].State == state {
			return &f.Awaits[i]
		}
	}
	return nil
}

// Awaited returns the future that the await polls, unless it is not described.
func (a *Await) Awaited() (Local, bool) {
	i := slices.IndexFunc(a.Locals, func(l Local) bool { return l.Role == Awaited })
	if i < 0 {
		return Local{}, false
	}
	return a.Locals[i], true
}

func (f *Future) await(v firmware.Variant) Await {
	a := Await{State: v.Value, Decl: v.Decl}
	// Each variant ends with the arguments. One that shares its name with a
	// local has that local's offset there, so they are taken from Unresumed.
	saved := v.Members[:max(0, len(v.Members)-len(f.Arguments))]
	offsets := make(map[string]uint64, len(saved))
	for _, m := range saved {
		if offset, seen := offsets[m.Name]; seen && offset == m.Offset {
			a.Shadowed = append(a.Shadowed, m.Name)
			continue
		}
		offsets[m.Name] = m.Offset
		a.Locals = append(a.Locals, Local{m, roleOf(m.Name)})
	}
	a.Size = cmp.Or(end(a.Locals), end(f.Arguments))
	if f.State.Offset < a.Size {
		a.Size -= f.State.Size
	}
	a.Locals = append(a.Locals, f.Arguments...)
	slices.SortStableFunc(a.Locals, func(a, b Local) int { return cmp.Compare(a.Offset, b.Offset) })
	return a
}

func end(locals []Local) uint64 {
	var last uint64
	for _, l := range locals {
		last = max(last, l.Offset+l.Type.Size)
	}
	return last
}

// roleOf reads the names that rustc invents: __awaitee, and __3 for the fourth
// field if it has no name.
func roleOf(name string) Role {
	switch rest, invented := strings.CutPrefix(name, "__"); {
	case invented && rest == "awaitee":
		return Awaited
	case invented && strings.Trim(rest, "0123456789") == "":
		return Temporary
	}
	return Variable
}
