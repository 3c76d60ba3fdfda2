package embassy

import (
	"slices"
	"strings"

	"github.com/embsim/embsim/firmware"
)

// An Expansion is what #[task] or #[main] became in one file.
type Expansion struct {
	Pool *Pool

	Outer  Function  // has the task's name; claims a slot and returns a token
	Body   Function  // returns the future; before release 0.8 it is the user's async fn
	Inner  *Function // the user's async fn, from release 0.8
	Getter *Function // casts a holder to its pool; nil for other kinds of storage
	Spawn  Function  // TaskPool::spawn_impl for this pool
	Resume *Function // the state machine; nil if the future is not an async fn or block
	Poll   Function  // TaskStorage<F>::poll, which poll_fn points to

	Main *Main // nil for a plain task
}

// A Function is a function of an expansion, and what is left of it.
type Function struct {
	Path string

	// Instances are the copies of its code. There are none if it was optimised
	// away, and the inlined ones are unknown without DWARF.
	Instances []firmware.Instance
}

// Main is what #[main] adds to a task: the function that makes the executor,
// on its own stack, and runs it.
type Main struct {
	Function
	Entry        string         // the attribute that the function's name shows; "" if it shows none
	ExecutorPath string         // "" if it is not known
	Executor     *firmware.Type // nil without DWARF types
}

// Expand finds the parts of a task. It reads all of the file's DWARF.
func (p *Program) Expand(pool *Pool) (*Expansion, error) {
	instances, err := p.img.Instances()
	if err != nil {
		return nil, err
	}
	s := &search{img: p.img, instances: instances}
	e := &Expansion{Pool: pool, Outer: s.named(pool.Task), Body: s.named(pool.BodyPath())}

	_, body := splitPath(pool.BodyPath())
	inner := pool.BodyPath() + "::" + body + innerSuffix
	if f := s.named(inner); pool.Storage == Holder || strings.HasPrefix(pool.FuturePath, inner) || len(f.Instances) > 0 {
		e.Inner = &f
	}
	if pool.Storage == Holder {
		e.Getter = new(s.named(pool.Task + "::__task_pool_get"))
	}
	e.Spawn = s.generic("TaskPool<F, N>::spawn_impl", "spawn_impl", func(args []string) bool {
		task, _ := splitPath(args[len(args)-1])
		return task == pool.Task
	})
	e.Poll = s.generic("TaskStorage<F>::poll", "poll", func(args []string) bool { return args[0] == pool.FuturePath })
	if len(e.Poll.Instances) == 0 {
		e.Poll.Instances = s.symbols("TaskStorage<"+pool.BodyPath()+"::", ">::poll")
	}
	if scope, env := splitPath(pool.FuturePath); strings.HasPrefix(env, "{async_") {
		env, _ = splitGenerics(env)
		e.Resume = new(s.named(scope + "::" + strings.Replace(env, "_env#", "#", 1)))
	}
	if pool.IsMain() {
		module, _ := splitPath(pool.Task)
		e.Main = s.main(module)
	}
	return e, s.err
}

// A search finds functions and keeps its first error.
type search struct {
	img       *firmware.Image
	instances map[string][]firmware.Instance
	err       error
}

func (s *search) funcs(suffix string, wanted func(firmware.Func) bool) []firmware.Func {
	var found []firmware.Func
	for f, err := range s.img.Funcs(suffix) {
		if err != nil {
			s.err = err
		} else if wanted(f) {
			found = append(found, f)
		}
	}
	return found
}

func (s *search) declarations(path string) []firmware.Func {
	scope, name := splitPath(path)
	return s.funcs(name, func(f firmware.Func) bool { return f.Scope == scope })
}

func (s *search) named(path string) Function {
	f := s.collect(path, s.declarations(path))
	if symbol, ok := s.img.Symbol(path); ok && symbol.Kind == firmware.Function && len(f.Instances) == 0 {
		f.Instances = []firmware.Instance{{Addr: symbol.Addr, Size: symbol.Size}}
	}
	return f
}

// generic finds one instantiation of a method of the executor, by its arguments.
func (s *search) generic(path, name string, wanted func(args []string) bool) Function {
	return s.collect(crate+"::raw::"+path, s.funcs(name, func(f firmware.Func) bool {
		_, args := splitGenerics(f.Name)
		return strings.HasPrefix(f.Scope, crate+"::raw::") && len(args) > 0 && wanted(args)
	}))
}

func (s *search) collect(path string, declarations []firmware.Func) Function {
	f := Function{Path: path}
	seen := make(map[string]bool)
	for _, d := range declarations {
		if seen[d.Key()] {
			continue
		}
		seen[d.Key()] = true
		f.Instances = append(f.Instances, s.instances[d.Key()]...)
		// A function that was merged with an identical one keeps only its symbol.
		symbol, ok := s.img.Symbol(d.Linkage)
		if ok && !slices.ContainsFunc(f.Instances, func(i firmware.Instance) bool { return i.Host == "" }) {
			f.Instances = append(f.Instances, firmware.Instance{Addr: symbol.Addr, Size: symbol.Size})
		}
	}
	return f
}

// symbols finds functions by their v0 names, which spell out generic arguments.
func (s *search) symbols(part, suffix string) []firmware.Instance {
	var found []firmware.Instance
	symbols, _ := s.img.Symbols() // Read has reported any error
	for _, symbol := range symbols {
		if strings.HasSuffix(symbol.Name, suffix) && strings.Contains(symbol.Name, part) {
			found = append(found, firmware.Instance{Addr: symbol.Addr, Size: symbol.Size})
		}
	}
	return found
}

// main finds the real main, which an entry attribute may have renamed. It is
// the function whose closure is passed to some executor's run.
func (s *search) main(module string) *Main {
	entries := map[string]string{"__cortex_m_rt_main": "cortex_m_rt::entry", "__risc_v_rt__main": "riscv_rt::entry"}
	executors := make(map[string]string) // by the function that runs them
	var paths []string
	s.funcs("run", func(f firmware.Func) bool {
		if _, args := splitGenerics(f.Name); len(args) == 1 {
			caller, closure := splitPath(args[0])
			scope, name := splitPath(caller)
			if scope == module && strings.Contains(name, "main") && strings.HasPrefix(closure, "{closure") {
				executors[caller], paths = f.Scope, append(paths, caller)
			}
		}
		return false
	})
	for _, name := range []string{"__cortex_m_rt_main", "__risc_v_rt__main", "main"} {
		paths = append(paths, module+"::"+name)
	}
	var best *Main
	for _, path := range paths {
		_, name := splitPath(path)
		m := &Main{Function: s.named(path), Entry: entries[name], ExecutorPath: executors[path], Executor: s.executorIn(path)}
		if m.Executor != nil {
			m.ExecutorPath = m.Executor.Path()
			return m
		}
		if best == nil && (m.ExecutorPath != "" || len(m.Instances) > 0) {
			best = m
		}
	}
	if best == nil {
		return &Main{Function: s.named("main")}
	}
	return best
}

// executorIn returns the type of the macro's local variable, or nil.
func (s *search) executorIn(path string) *firmware.Type {
	for _, f := range s.declarations(path) {
		for _, local := range f.Locals {
			if local.Name != "executor" {
				continue
			}
			t, err := local.Type()
			if err == nil && t != nil && t.Kind == firmware.Pointer { // the macro shadows it with a reference
				t, err = t.Pointee()
			}
			if err != nil {
				s.err = err
			}
			return t
		}
	}
	return nil
}
