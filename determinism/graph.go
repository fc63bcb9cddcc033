package determinism

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
)

const (
	// maxFaults bounds a summary. The rest show once these are fixed.
	maxFaults = 64
	maxVia    = 8
)

// node is a function, a marked function literal, or a variable or field that
// stands for whatever is assigned to it.
type node struct {
	name    string
	object  types.Object
	isData  bool // a variable that holds no functions
	params  []*types.Var
	sites   []site
	callees []*node
	callers []*node
	dynamic []dynamicSite
	passes  []argument
	summary summary
}

// site is a fault, or a use of something in another package that has one.
type site struct {
	fault
	pos   token.Pos
	edits []analysis.TextEdit
}

// graph is what calls what in one package.
type graph struct {
	pass    *analysis.Pass
	info    *types.Info
	nodes   []*node
	byObj   map[types.Object]*node
	roots   []*node
	rules   []*node // checked for the order of maps only
	allowed []extent
	fusions []fusion
}

func newGraph(pass *analysis.Pass) *graph {
	g := &graph{pass: pass, info: pass.TypesInfo, byObj: map[types.Object]*node{}}
	var marked []ast.Node
	for _, file := range pass.Files {
		marked = append(marked, g.readDirectives(file)...)
	}
	g.fusions = g.findFusions()
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			g.addDecl(decl)
		}
	}
	for _, n := range marked {
		g.roots = g.appendRoots(g.roots, n)
	}
	for _, file := range pass.Files {
		for _, rule := range g.rulesIn(file) {
			g.rules = g.appendRoots(g.rules, rule)
		}
	}
	return g
}

func (g *graph) nodeOf(obj types.Object) *node {
	n := g.byObj[obj]
	if n == nil {
		n = &node{name: g.nameOf(obj), object: obj, isData: !holdsFunc(obj.Type(), 3)}
		g.byObj[obj], g.nodes = n, append(g.nodes, n)
	}
	return n
}

func (g *graph) nameOf(obj types.Object) string {
	name := obj.Name()
	if t := receiverOf(obj); t != nil {
		name = t.Obj().Name() + "." + name
	}
	return obj.Pkg().Name() + "." + name
}

func receiverOf(obj types.Object) *types.Named {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Signature().Recv() == nil {
		return nil
	}
	t := types.Unalias(fn.Signature().Recv().Type())
	if p, ok := t.(*types.Pointer); ok {
		t = types.Unalias(p.Elem())
	}
	named, _ := t.(*types.Named)
	return named
}

func holdsFunc(t types.Type, depth int) bool {
	switch t := t.Underlying().(type) {
	case *types.Signature:
		return true
	case *types.Pointer:
	case interface{ Elem() types.Type }:
		return depth > 0 && holdsFunc(t.Elem(), depth-1)
	}
	return false
}

func isPackageVar(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.Pkg() != nil && v.Parent() == v.Pkg().Scope()
}

func (g *graph) addDecl(decl ast.Decl) {
	atStartUp := true
	if d, ok := decl.(*ast.FuncDecl); ok && d.Body != nil {
		atStartUp = d.Name.Name == "init" && d.Recv == nil
		if fn, ok := g.info.Defs[d.Name].(*types.Func); ok {
			n := g.nodeOf(fn)
			if recv := fn.Signature().Recv(); recv != nil {
				n.params = append(n.params, recv)
			}
			n.params = slices.AppendSeq(n.params, fn.Signature().Params().Variables())
			g.scan(n, d.Body)
		}
	}
	assigned := func(to types.Object, value ast.Expr) {
		v, ok := to.(*types.Var)
		if !ok || v.Pkg() != g.pass.Pkg {
			return
		}
		if holds := holdsFunc(v.Type(), 3); isPackageVar(v) && (atStartUp || holds) || v.IsField() && holds {
			g.scan(g.nodeOf(v.Origin()), value)
		}
	}
	ast.Inspect(decl, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ValueSpec:
			for i, name := range n.Names {
				if len(n.Values) > 0 {
					assigned(g.info.Defs[name], n.Values[min(i, len(n.Values)-1)])
				}
			}
		case *ast.AssignStmt:
			for i, to := range n.Lhs {
				assigned(g.named(to), n.Rhs[min(i, len(n.Rhs)-1)])
			}
		case *ast.KeyValueExpr:
			if field, ok := g.named(n.Key).(*types.Var); ok && field.IsField() {
				assigned(field, n.Value)
			}
		}
		return true
	})
}

// named returns the variable, field or function that an expression names, or is an
// element or instance of.
func (g *graph) named(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return g.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return g.named(e.Sel)
	case *ast.IndexExpr:
		return g.named(e.X)
	case *ast.IndexListExpr:
		return g.named(e.X)
	}
	return nil
}

// use records that n refers to a function or variable.
func (g *graph) use(n *node, pos token.Pos, obj types.Object) {
	if obj.Pkg() == g.pass.Pkg {
		callee := g.nodeOf(obj)
		if !slices.Contains(n.callees, callee) {
			n.callees, callee.callers = append(n.callees, callee), append(callee.callers, n)
		}
		return
	}
	var s summary
	if !g.pass.ImportObjectFact(obj, &s) {
		return
	}
	for _, f := range s.Faults {
		n.sites = append(n.sites, site{fault: f.through(g.nameOf(obj)), pos: pos})
	}
	for _, call := range s.Dynamic {
		if !slices.ContainsFunc(n.dynamic, func(d dynamicSite) bool { return d.dynamicCall == call }) {
			n.dynamic = append(n.dynamic, dynamicSite{call, pos})
		}
	}
}

func (f fault) through(name string) fault {
	f.Via = append([]string{name}, f.Via[:min(len(f.Via), maxVia-1)]...)
	return f
}

// summarise passes faults up to callers until nothing changes, and exports the result.
func (g *graph) summarise() {
	for _, n := range g.nodes {
		for _, s := range n.sites {
			n.addFault(s.fault)
		}
		for _, d := range n.dynamic {
			n.addDynamic(d.dynamicCall)
		}
	}
	for queue := slices.Clone(g.nodes); len(queue) > 0; queue = queue[1:] {
		n := queue[0]
		for _, caller := range n.callers {
			before := len(caller.summary.Faults) + len(caller.summary.Dynamic)
			for _, f := range n.summary.Faults {
				if caller.lacks(f) {
					caller.addFault(f.through(n.name))
				}
			}
			for _, call := range n.summary.Dynamic {
				caller.addDynamic(call)
			}
			if len(caller.summary.Faults)+len(caller.summary.Dynamic) > before {
				queue = append(queue, caller)
			}
		}
	}
	for _, n := range g.nodes {
		if s := &n.summary; n.object != nil && len(s.Faults)+len(s.Dynamic)+len(s.Floats) > 0 || s.Mutates != 0 {
			g.pass.ExportObjectFact(n.object, s)
		}
	}
}

func (n *node) lacks(f fault) bool {
	same := func(e fault) bool { return e.Where == f.Where && e.Kind == f.Kind }
	return len(n.summary.Faults) < maxFaults && (!n.isData || f.taintsValues()) && !slices.ContainsFunc(n.summary.Faults, same)
}

func (n *node) addFault(f fault) {
	if n.lacks(f) {
		n.summary.Faults = append(n.summary.Faults, f)
	}
}

func (n *node) addDynamic(call dynamicCall) {
	if s := &n.summary; !n.isData && len(s.Dynamic) < maxFaults && !slices.Contains(s.Dynamic, call) {
		s.Dynamic = append(s.Dynamic, call)
	}
}
