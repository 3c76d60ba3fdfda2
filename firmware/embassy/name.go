package embassy

import (
	"iter"
	"strings"
)

// innerSuffix ends the name of the function that holds a task's own body, from release 0.8.
const innerSuffix = "_inner_function"

// outermost yields the indices of the bytes of a Rust path that lie outside
// all brackets.
func outermost(s string) iter.Seq[int] {
	return func(yield func(int) bool) {
		depth := 0
		for i := range len(s) {
			switch c := s[i]; {
			case c == '<' || c == '(' || c == '[':
				depth++
			case c == ')' || c == ']' || c == '>' && !strings.HasSuffix(s[:i], "-"):
				depth--
			case depth == 0 && !yield(i):
				return
			}
		}
	}
}

// splitNames cuts a::b<c::d>::e into its three names.
func splitNames(path string) []string {
	var names []string
	start := 0
	for i := range outermost(path) {
		if i >= start && strings.HasPrefix(path[i:], "::") {
			names, start = append(names, path[start:i]), i+len("::")
		}
	}
	return append(names, path[start:])
}

// splitPath cuts a path before its last name.
func splitPath(path string) (parent, name string) {
	names := splitNames(path)
	last := len(names) - 1
	return strings.Join(names[:last], "::"), names[last]
}

// splitGenerics cuts name<A, B<C, D>> into its name and its arguments.
func splitGenerics(s string) (name string, args []string) {
	name, list, ok := strings.Cut(s, "<")
	if !ok {
		return s, nil
	}
	list = strings.TrimSuffix(list, ">")
	start := 0
	for i := range outermost(list) {
		if list[i] == ',' {
			args, start = append(args, strings.TrimSpace(list[start:i])), i+1
		}
	}
	return name, append(args, strings.TrimSpace(list[start:]))
}

// Tidy returns a path as its author would write it. It undoes the macros'
// renaming and drops what differs between compilations, so that
//
//	app::____embassy_main_task::____embassy_main_task_inner_function::{{closure}}::STATE
//
// becomes app::main::STATE. Generic arguments are left as they are.
func Tidy(path string) string {
	var names []string
	for _, name := range splitNames(path) {
		name = tidyName(name)
		if name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, "::")
}

func tidyName(name string) string {
	switch {
	case name == mainTask:
		return "main"
	case name == "{async block}", name == "{closure}": // it is tidy already
		return name
	case strings.HasPrefix(name, "{async_block_env#"):
		return "{async block}"
	case strings.HasPrefix(name, "{closure_env#"):
		return "{closure}"
	case strings.HasPrefix(name, "{"):
		return "" // the body of the function before it, or an impl block
	}
	if rest, generated := strings.CutPrefix(name, "__"); generated {
		if strings.HasSuffix(rest, "_task"+innerSuffix) {
			return ""
		}
		if task, ok := strings.CutSuffix(rest, "_task"); ok {
			return tidyName(task)
		}
	}
	return name
}

// Short returns a type without its modules, and a future as the call that made
// it: embassy_futures::join::Join<app::read::{async_fn_env#0}, app::Idle>
// becomes Join<read(), Idle>.
func Short(typ string) string {
	var out strings.Builder
	for typ != "" {
		end := strings.IndexAny(typ, "<>()[],;&* ")
		if end < 0 {
			end = len(typ)
		}
		if end == 0 {
			out.WriteByte(typ[0])
			typ = typ[1:]
			continue
		}
		path, continued := strings.CutPrefix(typ[:end], "::") // after generic arguments
		if continued {
			out.WriteString("::")
		}
		_, name := splitPath(Tidy(path))
		out.WriteString(name)
		typ = typ[end:]
		if _, env := splitPath(path); strings.HasPrefix(env, "{async_fn_env#") && !strings.HasPrefix(typ, "<") {
			out.WriteString("()")
		}
	}
	return out.String()
}

// HoldsTasks reports whether a symbol's name is that of a task's pool or of the arena.
func HoldsTasks(name string) bool {
	return strings.HasSuffix(name, "::"+poolName) || strings.HasSuffix(name, "::_export::ARENA")
}
