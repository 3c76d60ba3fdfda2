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

// splitPath cuts a::b<c::d>::e before its last name.
func splitPath(path string) (parent, name string) {
	name = path
	for i := range outermost(path) {
		if strings.HasPrefix(path[i:], "::") {
			parent, name = path[:i], path[i+len("::"):]
		}
	}
	return parent, name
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
