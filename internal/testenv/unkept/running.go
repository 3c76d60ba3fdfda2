package unkept

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// runningCode returns the declarations and the literals of the functions that may run after a
// machine has been built. They are the exported methods, the functions that are used as
// values, as hooks are, and all that those call. A board's Build is not among them, and nor is
// a constructor, whose name begins with new, that is passed as a value.
func runningCode(p *packages.Package) map[ast.Node]bool {
	g := callGraph{info: p.TypesInfo, byName: map[string][]*ast.FuncDecl{}, locals: map[types.Object]*ast.FuncLit{}, running: map[ast.Node]bool{}}
	for _, file := range p.Syntax {
		for n := range ast.Preorder(file) {
			if f, ok := n.(*ast.FuncDecl); ok {
				g.byName[f.Name.Name] = append(g.byName[f.Name.Name], f)
			} else if variable, f := g.localFunction(n); f != nil {
				g.locals[variable] = f
			}
		}
	}
	for _, file := range p.Syntax {
		ast.PreorderStack(file, nil, g.findRoots)
	}
	return g.running
}

type callGraph struct {
	info    *types.Info
	byName  map[string][]*ast.FuncDecl
	locals  map[types.Object]*ast.FuncLit
	running map[ast.Node]bool
}

// localFunction takes apart a statement of the form "name := func() {}". It returns nils for anything else.
func (g *callGraph) localFunction(n ast.Node) (types.Object, *ast.FuncLit) {
	if s, ok := n.(*ast.AssignStmt); ok && s.Tok == token.DEFINE && len(s.Lhs) == 1 {
		if f, ok := s.Rhs[0].(*ast.FuncLit); ok {
			return g.info.Defs[s.Lhs[0].(*ast.Ident)], f
		}
	}
	return nil, nil
}

func (g *callGraph) findRoots(n ast.Node, stack []ast.Node) bool {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Recv != nil && n.Name.IsExported() {
			g.run(n)
		}
	case *ast.FuncLit:
		if _, local := g.localFunction(stack[len(stack)-1]); local == nil && g.isStored(n, stack) {
			g.run(n)
		}
	case *ast.Ident:
		if _, ok := g.info.Uses[n].(*types.Func); !ok && g.locals[g.info.Uses[n]] == nil {
			break
		}
		var value ast.Expr = n
		if selector, ok := stack[len(stack)-1].(*ast.SelectorExpr); ok && selector.Sel == n {
			value, stack = selector, stack[:len(stack)-1]
		}
		if g.isStored(value, stack) {
			g.runCallees(n)
		}
	}
	return true
}

// isStored reports whether a function is handed to something that may call it later.
func (g *callGraph) isStored(f ast.Expr, stack []ast.Node) bool {
	if name, ok := f.(*ast.Ident); isBuild(g.info, f) || ok && strings.HasPrefix(name.Name, "new") {
		return false
	}
	call, ok := stack[len(stack)-1].(*ast.CallExpr)
	return !ok || call.Fun != f && !callsAtOnce(types.ExprString(call.Fun))
}

// callsAtOnce reports whether a function is known to be done with its arguments when it returns.
func callsAtOnce(name string) bool {
	return slices.ContainsFunc([]string{"slices.", "strings.", "device.Array", "addAll"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (g *callGraph) run(f ast.Node) {
	if g.running[f] {
		return
	}
	g.running[f] = true
	ast.Inspect(f, func(n ast.Node) bool {
		if isBuild(g.info, n) {
			return false
		}
		if name, ok := n.(*ast.Ident); ok {
			g.runCallees(name)
		}
		return true
	})
}

// runCallees takes a method of an interface to stand for every method of its name.
func (g *callGraph) runCallees(name *ast.Ident) {
	if local := g.locals[g.info.Uses[name]]; local != nil {
		g.run(local)
	}
	f, ok := g.info.Uses[name].(*types.Func)
	if !ok {
		return
	}
	receiver := f.Signature().Recv()
	for _, decl := range g.byName[name.Name] {
		if g.info.Defs[decl.Name] == f.Origin() || receiver != nil && types.IsInterface(receiver.Type()) && decl.Recv != nil {
			g.run(decl)
		}
	}
}

// isBuild reports whether a node is a function that has the type of a board's Build.
func isBuild(info *types.Info, n ast.Node) bool {
	f, ok := n.(ast.Expr)
	if !ok {
		return false
	}
	s, ok := info.TypeOf(f).(*types.Signature)
	return ok && s.Params().Len() == 1 && s.Results().Len() == 0 && strings.HasSuffix(s.Params().At(0).Type().String(), "emulator.Machine")
}
