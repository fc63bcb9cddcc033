package determinism

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// argument is a variable's memory handed to a function, which may write to it.
type argument struct {
	callee *types.Func
	index  int
	owner  *types.Var
	pos    token.Pos
}

func isReference(t types.Type) bool {
	switch t.(type) {
	case *types.Pointer, *types.Slice, *types.Map:
		return true
	}
	return false
}

func (s *scanner) refers(e ast.Expr) bool { return canBe(s.info.TypeOf(e), isReference) }

// owner returns the package variable, or the caller's argument, whose memory e is
// part of. With through set, it is what e points to that is meant.
func (s *scanner) owner(e ast.Expr, through bool) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		v, _ := s.info.ObjectOf(e).(*types.Var)
		switch {
		case v != nil && isPackageVar(v), through && slices.Contains(s.node.params, v):
			return v
		case through:
			return s.aliases[v]
		}
	case *ast.SelectorExpr:
		if selection := s.info.Selections[e]; selection != nil {
			return s.owner(e.X, through || selection.Indirect())
		}
		return s.owner(e.Sel, through)
	case *ast.IndexExpr:
		return s.owner(e.X, through || s.refers(e.X))
	case *ast.SliceExpr:
		return s.owner(e.X, s.refers(e.X))
	case *ast.StarExpr:
		return s.owner(e.X, true)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return s.owner(e.X, false)
		}
	}
	return nil
}

func (s *scanner) alias(to, value ast.Expr) {
	if id, ok := to.(*ast.Ident); ok && s.refers(id) {
		if v, ok := s.info.ObjectOf(id).(*types.Var); ok {
			s.aliases[v] = s.owner(value, true)
		}
	}
}

func (s *scanner) assignWrites(n *ast.AssignStmt) {
	for i, to := range n.Lhs {
		if n.Tok != token.DEFINE {
			s.write(to)
		}
		s.alias(to, n.Rhs[min(i, len(n.Rhs)-1)])
	}
}

func (s *scanner) write(place ast.Expr) {
	if v := s.owner(place, false); v != nil {
		s.wrote(s.node, v, place.Pos(), "a write to")
	}
}

func (g *graph) wrote(n *node, v *types.Var, pos token.Pos, how string) {
	if isPackageVar(v) {
		g.flag(n, pos, fault{
			Kind: kindGlobal,
			What: how + " the package variable " + v.Name() + " is not undone by a rollback",
			Fix:  "move " + v.Name() + " into the state",
		})
	} else if !g.isAllowed(pos) {
		n.summary.Mutates |= 1 << slices.Index(n.params, v)
	}
}

func (s *scanner) callWrites(call *ast.CallExpr) {
	callee := typeutil.Callee(s.info, call)
	if callee == nil {
		return
	}
	fn, _ := callee.(*types.Func)
	args, isMethod := call.Args, false
	if fun, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if selection := s.info.Selections[fun]; selection != nil && selection.Kind() == types.MethodVal {
			args, isMethod = append([]ast.Expr{fun.X}, args...), true
		}
	}
	for i, arg := range args {
		through := true
		if i == 0 && isMethod && !s.refers(arg) {
			// A pointer method takes the address of its operand.
			_, takesAddress := fn.Signature().Recv().Type().(*types.Pointer)
			through = !takesAddress
		}
		switch v := s.owner(arg, through); {
		case v == nil:
		case i == 0 && mutatesFirst(standardName(callee)):
			s.wrote(s.node, v, arg.Pos(), callee.Name()+"'s write to")
		case fn != nil:
			s.node.passes = append(s.node.passes, argument{fn.Origin(), i, v, arg.Pos()})
		}
	}
}

// resolveWrites follows writes up through parameters until nothing changes.
func (g *graph) resolveWrites() {
	for changed := true; changed; {
		changed = false
		for _, n := range g.nodes {
			n.passes = slices.DeleteFunc(n.passes, func(a argument) bool {
				var s summary
				if callee := g.byObj[a.callee]; callee != nil {
					s = callee.summary
				} else {
					g.pass.ImportObjectFact(a.callee, &s)
				}
				if s.Mutates>>a.index&1 == 0 {
					return false
				}
				g.wrote(n, a.owner, a.pos, a.callee.Name()+"'s write to")
				changed = true
				return true
			})
		}
	}
}
