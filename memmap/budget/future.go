package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/firmware/embassy"
)

// A Future is the state of an async function or block. A task's future that
// was written by hand is one too, with its fields as arguments and no awaits.
type Future struct {
	Name      string  `json:"name"` // app::Radio::send
	Type      string  `json:"type"`
	Size      uint64  `json:"size"`
	Arguments []Local `json:"arguments"`
	Awaits    []Await `json:"awaits"`

	// key identifies the future in another build of the program.
	key   string
	state embassy.Field
}

// An Await is a point at which a future is suspended.
type Await struct {
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Size    uint64  `json:"size"`    // as rustc's -Zprint-type-sizes gives it
	Largest bool    `json:"largest"` // it sets the future's size
	Locals  []Local `json:"locals"`  // by offset
}

// A Role says why a future holds a value.
type Role string

// The roles of a local.
const (
	Variable  Role = "variable"
	Argument  Role = "argument"
	Awaited   Role = "awaited"
	Temporary Role = "temporary"

	// Shadowed is a variable with the name of an earlier one, which debug
	// information leaves out. Its offset and size are those of the largest
	// hole among the other locals, and its type is unknown.
	Shadowed Role = "shadowed"
)

// A Local is a value inside a future.
type Local struct {
	Name    string   `json:"name"`
	Type    *string  `json:"type"`
	Offset  uint64   `json:"offset"`
	Size    uint64   `json:"size"`
	Role    Role     `json:"role"`
	Futures []Nested `json:"futures,omitempty"` // those that it is, or holds by value

	short string // Type without modules
}

// Nested is a future inside a local.
type Nested struct {
	Field  string `json:"field,omitempty"` // the outermost field that holds it; "" if it is the local
	Offset uint64 `json:"offset"`          // from the start of the local
	Future int    `json:"future"`          // an index into [Report.Futures]
}

// ShortType returns the local's type without modules, or "?" if it is unknown.
func (l Local) ShortType() string { return cmp.Or(l.short, "?") }

func (l Local) end() uint64 { return l.Offset + l.Size }

// label identifies the local in another build. The names that rustc invents
// do not, as it numbers them.
func (l Local) label() string {
	switch l.Role {
	case Variable:
		return l.Name
	case Awaited, Temporary:
		return string(l.Role) + " " + abridge(l.short)
	default:
		return string(l.Role) + " " + l.Name
	}
}

// abridge cuts a type where its generic arguments stop being of use to a reader.
func abridge(typ string) string {
	const limit = 60
	if name, _, generic := strings.Cut(typ, "<"); generic && len(typ) > limit {
		return name + "<…>"
	}
	return typ
}

// Largest returns the await that sets the future's size, or nil if it has none.
func (f *Future) Largest() *Await {
	if i := slices.IndexFunc(f.Awaits, func(a Await) bool { return a.Largest }); i >= 0 {
		return &f.Awaits[i]
	}
	return nil
}

// A Held is a local, and an await across which it lives.
type Held struct {
	Local
	Await *Await // nil in a future that has none
}

// Reserved returns the locals of other awaits that take room at a. rustc gives
// a local that lives across several awaits bytes that no other may use.
func (f *Future) Reserved(a *Await) []Held {
	type place struct{ offset, size uint64 }
	var (
		reserved []Held
		seen     = make(map[place]bool)
		limit    = end(a.Locals)
	)
	for i := range f.Awaits {
		for _, l := range f.Awaits[i].Locals {
			if seen[place{l.Offset, l.Size}] || l.Size == 0 || l.end() > limit {
				continue
			}
			seen[place{l.Offset, l.Size}] = true
			if !slices.ContainsFunc(a.Locals, func(live Local) bool { return live.Offset < l.end() && l.Offset < live.end() }) {
				reserved = append(reserved, Held{l, &f.Awaits[i]})
			}
		}
	}
	return reserved
}

// footprint returns the locals that make up the future's size, largest first.
func (f *Future) footprint() []Held {
	var held []Held
	a, locals := f.Largest(), f.Arguments
	if a != nil {
		held, locals = f.Reserved(a), a.Locals
	}
	for _, l := range locals {
		held = append(held, Held{l, a})
	}
	slices.SortStableFunc(held, func(a, b Held) int { return cmp.Compare(b.Size, a.Size) })
	return held
}

func end(locals []Local) uint64 {
	var last uint64
	for _, l := range locals {
		last = max(last, l.end())
	}
	return last
}

// A futureTable fills [Report.Futures]. Each type is described once, since a
// tree of nested futures can be exponentially larger than the program.
type futureTable struct {
	report *Report
	index  map[futureID]int
	nested map[*firmware.Type][]Nested
	keys   map[string]int // how many futures want each key
}

// A futureID is the same in each compilation unit that describes a type.
type futureID struct {
	path string
	size uint64
}

func newFutureTable(r *Report) *futureTable {
	return &futureTable{report: r, index: map[futureID]int{}, nested: map[*firmware.Type][]Nested{}, keys: map[string]int{}}
}

func (ft *futureTable) add(t *firmware.Type) int {
	id := futureID{t.Path(), t.Size}
	if i, ok := ft.index[id]; ok {
		return i
	}
	f := Future{Name: embassy.Short(id.path), Type: id.path, Size: t.Size, Arguments: []Local{}, Awaits: []Await{}}
	f.key = f.Name
	if async := embassy.Describe(t); async != nil {
		ft.describe(&f, async)
	} else {
		for _, m := range t.Members {
			f.Arguments = append(f.Arguments, ft.local(embassy.Local{Member: m, Role: embassy.Argument}))
		}
	}
	if ft.keys[f.key]++; ft.keys[f.key] > 1 {
		f.key = fmt.Sprintf("%s #%d", f.key, ft.keys[f.key])
	}
	// The futures that it holds have been added, so indices only point down.
	ft.index[id] = len(ft.report.Futures)
	ft.report.Futures = append(ft.report.Futures, f)
	return ft.index[id]
}

func (ft *futureTable) describe(f *Future, async *embassy.Future) {
	f.Name, f.state = async.Name(), async.State
	f.key = f.Name
	if _, generics, ok := strings.Cut(async.Type.Name, "<"); ok {
		f.key += abridge("<" + embassy.Short(generics))
	}
	for _, l := range async.Arguments {
		f.Arguments = append(f.Arguments, ft.local(l))
	}
	for _, a := range async.Awaits {
		await := Await{File: a.Decl.File(), Line: a.Decl.Line, Size: a.Size, Locals: []Local{}}
		for _, l := range a.Locals {
			await.Locals = append(await.Locals, ft.local(l))
		}
		f.Awaits = append(f.Awaits, await)
	}
	for i, a := range async.Awaits {
		for _, name := range a.Shadowed {
			f.addShadowed(&f.Awaits[i], name, async.Type.Align)
		}
	}
	f.markLargest()
}

// addShadowed gives a variable the largest hole at its await. That may be the
// end of the future, if no await accounts for it.
func (f *Future) addShadowed(a *Await, name string, align uint64) {
	taken := append(slices.Clone(a.Locals), Local{Offset: f.state.Offset, Size: f.state.Size})
	for _, h := range f.Reserved(a) {
		if h.Role != Shadowed {
			taken = append(taken, h.Local)
		}
	}
	reached := end(taken)
	for _, other := range f.Awaits {
		reached = max(reached, end(slices.DeleteFunc(slices.Clone(other.Locals), func(l Local) bool { return l.Role == Shadowed })))
	}
	if reached+align <= f.Size {
		taken = append(taken, Local{Offset: f.Size})
	}
	byOffset := func(a, b Local) int { return cmp.Compare(a.Offset, b.Offset) }
	slices.SortFunc(taken, byOffset)
	hole := Local{Name: name, Role: Shadowed}
	var next uint64
	for _, l := range taken {
		if l.Offset > next+hole.Size {
			hole.Offset, hole.Size = next, l.Offset-next
		}
		next = max(next, l.end())
	}
	if hole.Size > 0 {
		a.Locals = append(a.Locals, hole)
		a.Size = max(a.Size, hole.end()-f.state.Size)
		slices.SortStableFunc(a.Locals, byOffset)
	}
}

// markLargest prefers, of awaits that reach equally far, the one that holds most.
func (f *Future) markLargest() {
	var largest *Await
	var reach, most uint64
	for i := range f.Awaits {
		a := &f.Awaits[i]
		var held uint64
		for _, l := range a.Locals {
			held += l.Size
		}
		if largest == nil || cmp.Or(cmp.Compare(end(a.Locals), reach), cmp.Compare(held, most)) > 0 {
			largest, reach, most = a, end(a.Locals), held
		}
	}
	if largest != nil {
		largest.Largest = true
	}
}

func (ft *futureTable) local(l embassy.Local) Local {
	roles := [...]Role{embassy.Variable: Variable, embassy.Argument: Argument, embassy.Awaited: Awaited, embassy.Temporary: Temporary}
	path := l.Type.Path()
	return Local{
		Name: l.Name, Type: &path, Offset: l.Offset, Size: l.Type.Size, Role: roles[l.Role],
		Futures: ft.futuresIn(l.Type), short: embassy.Short(path),
	}
}

// futuresIn looks through joins, selects, options and other wrappers. It gives
// each type of future once for each field, and the first element of an array.
func (ft *futureTable) futuresIn(t *firmware.Type) []Nested {
	if nested, ok := ft.nested[t]; ok {
		return nested
	}
	var nested []Nested
	switch {
	case embassy.IsAsync(t):
		nested = []Nested{{Future: ft.add(t)}}
	case t.Kind == firmware.Array && t.Len > 0:
		nested = ft.futuresInFields([]firmware.Member{{Name: "[0]", Type: t.Elem}})
	default:
		fields := slices.Clone(t.Members)
		for _, v := range t.Variants {
			fields = append(fields, v.Members...)
		}
		nested = ft.futuresInFields(fields)
	}
	ft.nested[t] = nested
	return nested
}

func (ft *futureTable) futuresInFields(fields []firmware.Member) []Nested {
	var nested []Nested
	for _, m := range fields {
		seen := make(map[int]bool)
		for _, n := range ft.futuresIn(m.Type) {
			if !seen[n.Future] {
				nested = append(nested, Nested{Field: strings.TrimPrefix(m.Name, "__"), Offset: m.Offset + n.Offset, Future: n.Future})
			}
			seen[n.Future] = true
		}
	}
	return nested
}
