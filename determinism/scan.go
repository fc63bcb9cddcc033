package determinism

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// scanner reads one body of code, in source order, into a node.
type scanner struct {
	*graph
	node *node
	// harmless holds map iteration whose order cannot show.
	harmless map[ast.Node]bool
	// aliases maps a local variable to the variable whose memory it points into.
	aliases map[*types.Var]*types.Var
}

func (g *graph) scan(n *node, code ast.Node) {
	s := scanner{g, n, map[ast.Node]bool{}, map[*types.Var]*types.Var{}}
	ast.Inspect(code, s.visit)
	for _, f := range g.fusions {
		if code.Pos() <= f.at && f.at < code.End() {
			n.sites = append(n.sites, f.site)
		}
	}
}

func (g *graph) flag(n *node, pos token.Pos, f fault, edits ...analysis.TextEdit) {
	if !g.isAllowed(pos) {
		f.Where = g.where(pos)
		n.sites = append(n.sites, site{f, pos, edits})
	}
}

func (s *scanner) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.Ident:
		s.ident(n)
	case *ast.GoStmt:
		s.flag(s.node, n.Pos(), goroutineFault)
	case *ast.SelectStmt:
		s.flag(s.node, n.Pos(), selectFault)
	case *ast.BlockStmt:
		s.excuseSortedKeys(n.List)
	case *ast.CaseClause:
		s.excuseSortedKeys(n.Body)
	case *ast.RangeStmt:
		s.rangeStmt(n)
	case *ast.CallExpr:
		s.excuseSortedIterator(n)
		s.callWrites(n)
	case *ast.AssignStmt:
		s.assignWrites(n)
	case *ast.ValueSpec:
		for i, value := range n.Values {
			s.alias(n.Names[i], value)
		}
	case *ast.IncDecStmt:
		s.write(n.X)
	}
	return true
}

func (s *scanner) ident(id *ast.Ident) {
	obj := s.info.Uses[id]
	switch o := obj.(type) {
	case *types.Func:
		obj = o.Origin()
	case *types.Var:
		if obj = o.Origin(); !isPackageVar(o) && (!o.IsField() || !holdsFunc(o.Type(), 3)) {
			return
		}
	default:
		return
	}
	if obj.Pkg() == nil || s.harmless[id] || s.isAllowed(id.Pos()) {
		return
	}
	if f, ok := standardFault(obj); ok {
		s.flag(s.node, id.Pos(), f)
	} else if call, ok := s.asDynamic(obj); ok {
		s.node.dynamic = append(s.node.dynamic, dynamicSite{call, id.Pos()})
	} else {
		s.use(s.node, id.Pos(), obj)
	}
}

func (s *scanner) rangeStmt(n *ast.RangeStmt) {
	used := func(e ast.Expr) bool { return e != nil && types.ExprString(e) != "_" }
	if canBe(s.info.TypeOf(n.X), isMap) && (used(n.Key) || used(n.Value)) && !s.harmless[n] {
		s.flag(s.node, n.Pos(), mapFault("ranging over the map "+types.ExprString(n.X)))
	}
	if n.Tok == token.ASSIGN {
		s.write(n.Key)
		s.write(n.Value)
	} else if n.Value != nil {
		s.alias(n.Value, n.X)
	}
}

func isMap(t types.Type) bool {
	_, ok := t.(*types.Map)
	return ok
}

// canBe tests a type, or each type that a type parameter may stand for.
func canBe(t types.Type, test func(underlying types.Type) bool) bool {
	if t == nil {
		return false
	}
	switch u := t.Underlying().(type) {
	case *types.Interface:
		for embedded := range u.EmbeddedTypes() {
			if canBe(embedded, test) {
				return true
			}
		}
	case *types.Union:
		for term := range u.Terms() {
			if canBe(term.Type(), test) {
				return true
			}
		}
	default:
		return test(u)
	}
	return false
}

// calleeName is the standardName of the function that a call names, if any.
func (g *graph) calleeName(call *ast.CallExpr) string {
	if fn := typeutil.Callee(g.info, call); fn != nil {
		return standardName(fn)
	}
	return ""
}

// excuseSortedIterator accepts slices.Sorted(maps.Keys(m)) and its like.
func (s *scanner) excuseSortedIterator(call *ast.CallExpr) {
	if !ignoresOrder(s.calleeName(call)) {
		return
	}
	for _, arg := range call.Args {
		if inner, ok := ast.Unparen(arg).(*ast.CallExpr); ok {
			if fun, ok := inner.Fun.(*ast.SelectorExpr); ok && iteratesMap(s.calleeName(inner)) {
				s.harmless[fun.Sel] = true
			}
		}
	}
}

// excuseSortedKeys accepts a loop that only appends to a slice, which is sorted next.
func (s *scanner) excuseSortedKeys(list []ast.Stmt) {
	for i := 1; i < len(list); i++ {
		loop, ok := list[i-1].(*ast.RangeStmt)
		if !ok || len(loop.Body.List) != 1 {
			continue
		}
		body, isAssign := loop.Body.List[0].(*ast.AssignStmt)
		next, isExpr := list[i].(*ast.ExprStmt)
		if !isAssign || !isExpr {
			continue
		}
		grow, grows := body.Rhs[0].(*ast.CallExpr)
		sort, sorts := next.X.(*ast.CallExpr)
		s.harmless[loop] = grows && sorts && s.calleeName(grow) == "append" && sortsArgument(s.calleeName(sort)) &&
			types.ExprString(sort.Args[0]) == types.ExprString(body.Lhs[0])
	}
}
