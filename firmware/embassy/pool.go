package embassy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/embsim/embsim/firmware"
)

const (
	poolName = "POOL"
	mainTask = "__embassy_main"
)

// A Storage says how the static POOL relates to the pool.
type Storage uint8

// The kinds of storage.
const (
	Static  Storage = iota // POOL is the pool, and the file has no types that say more
	Holder                 // POOL is a TaskPoolHolder of the pool's size: stable Rust, from release 0.8
	Typed                  // POOL is a TaskPool: the feature nightly
	InArena                // POOL points into the [Arena] once the task has been spawned
)

// A Pool is the memory of one #[task]: a slot for each of its instances.
type Pool struct {
	Task    string // the function's path: app::net::rx, or app::__embassy_main
	Storage Storage
	Decl    firmware.Decl // the attribute

	// Symbol is the static POOL. Unless Storage is InArena, its address and
	// size are the pool's.
	Symbol firmware.Symbol
	Type   *firmware.Type // of POOL; nil without DWARF types

	Slots int   // pool_size; 0 if it is not known
	Slot  *Slot // nil without DWARF types

	// FuturePath is the name of the future's type, which debug = 1 gives too.
	FuturePath string
}

// IsMain reports whether the task was made by #[main].
func (p *Pool) IsMain() bool { return strings.HasSuffix(p.Task, "::"+mainTask) }

// Size returns the bytes of all slots, and whether that is known.
func (p *Pool) Size() (uint64, bool) {
	switch {
	case p.Storage != InArena:
		return p.Symbol.Size, true
	case p.Slot != nil:
		return uint64(p.Slots) * p.Slot.Size, true
	}
	return 0, false
}

// BodyPath returns the path of the function that the macro makes to return the
// task's future: app::net::__rx_task for app::net::rx.
func (p *Pool) BodyPath() string {
	module, name := splitPath(p.Task)
	return module + "::__" + name + "_task"
}

// Pools returns the pools that the linker kept, in order of POOL's address.
func (p *Program) Pools() ([]Pool, error) { return p.pools() }

func (p *Program) readPools() ([]Pool, error) {
	pools, described, err := p.describedPools()
	if err != nil {
		return nil, err
	}
	pools = append(pools, p.undescribedPools(described)...)
	slices.SortStableFunc(pools, func(a, b Pool) int { return cmp.Compare(a.Symbol.Addr, b.Symbol.Addr) })
	links, err := p.readLinks()
	if err != nil {
		return nil, err
	}
	for i := range pools {
		if err := links.complete(&pools[i]); err != nil {
			return nil, err
		}
	}
	return pools, nil
}

// undescribedPools finds the pools of crates that were built without DWARF
// types. It takes on trust that a static called POOL in a function is the macro's.
func (p *Program) undescribedPools(described map[uint64]bool) []Pool {
	symbols, _ := p.img.Symbols() // Read has reported any error
	arena := p.Arena() != nil
	pointer := uint64(p.img.PointerSize)
	var pools []Pool
	for _, s := range symbols {
		task, isPool := strings.CutSuffix(s.Name, "::"+poolName)
		if !isPool || described[s.Addr] || !strings.Contains(task, "::") || s.Section == nil || !s.Section.Writable() {
			continue
		}
		const minHeaderWords = 4
		switch {
		case arena && s.Size == pointer:
			pools = append(pools, Pool{Task: task, Storage: InArena, Symbol: s})
		case !arena && s.Size >= minHeaderWords*pointer && s.Size%pointer == 0:
			pools = append(pools, Pool{Task: task, Storage: Static, Symbol: s})
		}
	}
	return pools
}

// describedPools also returns the address of every POOL in DWARF, Embassy's or not.
func (p *Program) describedPools() (pools []Pool, described map[uint64]bool, err error) {
	described = make(map[uint64]bool)
	for v, err := range p.img.Variables(poolName) {
		if err != nil {
			return nil, nil, err
		}
		t, err := v.Type()
		if err != nil {
			return nil, nil, err
		}
		s, linked := p.symbolOf(v, t)
		if !linked || t == nil || described[s.Addr] {
			continue
		}
		described[s.Addr] = true
		if storage, ok := storageOf(t); ok {
			pools = append(pools, Pool{Task: v.Scope, Storage: storage, Decl: v.Decl, Symbol: s, Type: t})
		}
	}
	return pools, described, nil
}

func storageOf(t *firmware.Type) (Storage, bool) {
	switch name, _ := splitGenerics(t.Name); name {
	case "TaskPoolHolder":
		return Holder, true
	case "TaskPool":
		return Typed, true
	case "TaskPoolRef":
		return InArena, true
	}
	return Static, false
}

// symbolOf reports false for the POOL of a task that is never spawned, which
// DWARF still describes.
func (p *Program) symbolOf(v firmware.Variable, t *firmware.Type) (firmware.Symbol, bool) {
	if s, ok := p.img.Symbol(v.Linkage); ok {
		return s, true
	}
	section := p.img.SectionAt(v.Addr)
	if !v.HasAddr || v.Addr == 0 || section == nil || t == nil {
		return firmware.Symbol{}, false
	}
	return firmware.Symbol{
		Name: v.Scope + "::" + v.Name, Raw: v.Linkage,
		Addr: v.Addr, Size: t.Size, Kind: firmware.Object, Section: section,
	}, true
}

// links joins a task to its TaskPool<F, N>, which on stable Rust is not the
// type of its POOL.
type links struct {
	spawns map[string][]poolArgs         // by task
	types  map[poolArgs][]*firmware.Type // more than one if tasks share a path
	byBody map[string][]poolArgs         // by the function that declares the future
}

// poolArgs are the generic arguments of a TaskPool.
type poolArgs struct {
	future string
	slots  int
}

func parsePoolArgs(args []string) (poolArgs, bool) {
	if len(args) < 2 {
		return poolArgs{}, false
	}
	slots, err := strconv.Atoi(args[1])
	return poolArgs{future: args[0], slots: slots}, err == nil && slots > 0
}

func (p *Program) readLinks() (*links, error) {
	l := &links{spawns: map[string][]poolArgs{}, types: map[poolArgs][]*firmware.Type{}, byBody: map[string][]poolArgs{}}
	// The last argument of spawn_impl<F, N, T, C> is a closure in the task's
	// function. This holds whatever future the task returns.
	for f, err := range p.img.Funcs("spawn_impl") {
		if err != nil {
			return nil, err
		}
		_, args := splitGenerics(f.Name)
		if pool, ok := parsePoolArgs(args); ok {
			task, _ := splitPath(args[len(args)-1])
			l.spawns[task] = append(l.spawns[task], pool)
		}
	}
	for t, err := range p.img.Types(crate + "::raw::TaskPool") {
		if err != nil {
			return nil, err
		}
		_, args := splitGenerics(t.Name)
		if pool, ok := parsePoolArgs(args); ok {
			l.types[pool] = append(l.types[pool], t)
			scope, _ := splitPath(pool.future)
			if outer, inner := splitPath(scope); strings.HasSuffix(inner, innerSuffix) {
				scope = outer
			}
			l.byBody[scope] = append(l.byBody[scope], pool)
		}
	}
	return l, nil
}

// complete adds what is known of the pool's slots. The future's name is the
// second way to them, for when spawn_impl has left no trace.
func (l *links) complete(pool *Pool) error {
	if pool.Storage == Typed {
		_, args := splitGenerics(pool.Type.Name)
		if named, ok := parsePoolArgs(args); ok {
			return pool.setSlots(named, pool.Type)
		}
		return nil
	}
	candidates := slices.Concat(l.spawns[pool.Task], l.byBody[pool.BodyPath()])
	for _, args := range candidates {
		for _, t := range l.types[args] {
			if len(t.Members) > 0 && (pool.Storage == InArena || t.Size == pool.Symbol.Size) {
				return pool.setSlots(args, t)
			}
		}
	}
	if len(candidates) > 0 && (pool.Storage == InArena || pool.Symbol.Size%uint64(candidates[0].slots) == 0) {
		pool.FuturePath, pool.Slots = candidates[0].future, candidates[0].slots
	}
	return nil
}

func (p *Pool) setSlots(args poolArgs, taskPool *firmware.Type) (err error) {
	p.FuturePath, p.Slots = args.future, args.slots
	array, ok := taskPool.Member("pool")
	if !ok || array.Type.Elem == nil {
		return nil
	}
	p.Slot, err = readSlot(array.Type.Elem)
	return err
}
