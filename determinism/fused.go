package determinism

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"math"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"
)

// Go may skip the rounding of a floating-point product that feeds a sum, even across
// statements, memory and inlined calls. Only an explicit conversion forbids that. This
// file finds the products, and flow.go follows them.

// product is a multiplication with no conversion around it. Its fields are exported for
// encoding as a fact.
type product struct {
	Text, Fix   string
	Where, Func string
	// Scales is set for a power of two, which rounds only at the ends of the range.
	Scales bool
}

// fusion is a fault, and the place where its product meets a sum or is lost from sight.
type fusion struct {
	site
	at token.Pos
}

// fusionFinder checks the floating-point arithmetic of one package.
type fusionFinder struct {
	*graph
	// syntax has each multiplication and division, by the position that SSA gives it.
	syntax map[token.Pos]ast.Node
	// own has the position and the fix of each product in this package.
	own     map[product]site
	effects map[*ssa.Function][]holding
	found   []fusion
}

func (g *graph) findFusions() []fusion {
	f := &fusionFinder{graph: g, syntax: map[token.Pos]ast.Node{}, own: map[product]site{}, effects: map[*ssa.Function][]holding{}}
	pkg := f.buildSSA()
	f.effectsOf(pkg.Func("init")) // the starting values of variables
	for _, file := range g.pass.Files {
		for _, decl := range file.Decls {
			if d, ok := decl.(*ast.FuncDecl); ok {
				fn := g.info.Defs[d.Name].(*types.Func)
				g.nodeOf(fn).summary.Floats = f.effectsOf(pkg.Prog.FuncValue(fn))
			}
		}
	}
	slices.SortFunc(f.found, func(a, b fusion) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.Where, b.Where), cmp.Compare(a.What, b.What))
	})
	return f.found
}

// buildSSA does what the analyzer buildssa does, but keeps roundings. Package ssa drops
// a conversion to the same type, so each is given a type of its own.
func (f *fusionFinder) buildSSA() *ssa.Package {
	info := *f.info
	info.Types = maps.Clone(info.Types)
	rounded := types.NewNamed(types.NewTypeName(token.NoPos, f.pass.Pkg, "rounded", nil), types.Typ[types.Float64], nil)
	for _, file := range f.pass.Files {
		for n := range ast.Preorder(file) {
			switch n := n.(type) {
			case *ast.BinaryExpr:
				f.syntax[n.OpPos] = n
			case *ast.AssignStmt:
				f.syntax[n.Pos()] = n
			case *ast.CallExpr:
				result := info.Types[n]
				if info.Types[n.Fun].IsType() && result.Value == nil && isFloat(result.Type) {
					result.Type = rounded
					info.Types[n] = result
				}
			}
		}
	}
	program := ssa.NewProgram(f.pass.Fset, 0)
	for _, imported := range f.pass.Pkg.Imports() {
		program.CreatePackage(imported, nil, nil, true)
	}
	pkg := program.CreatePackage(f.pass.Pkg, f.pass.Files, &info, false)
	pkg.Build()
	return pkg
}

// isFloat reports whether t can be a floating-point or a complex number.
func isFloat(t types.Type) bool { return isNumber(t, types.IsFloat|types.IsComplex) }

func isNumber(t types.Type, kinds types.BasicInfo) bool {
	return canBe(t, func(t types.Type) bool {
		basic, ok := t.(*types.Basic)
		return ok && basic.Info()&kinds != 0
	})
}

// constantFactor returns the other operand of a product or quotient with a constant, and
// what it is multiplied by. It returns nil if the compiler has to divide, or there is no constant.
func constantFactor(op *ssa.BinOp) (ssa.Value, float64) {
	x, y := op.X, op.Y
	if _, ok := x.(*ssa.Const); ok && op.Op == token.MUL {
		x, y = y, x
	}
	c, ok := y.(*ssa.Const)
	if !ok || c.Value == nil {
		return nil, 0
	}
	factor, _ := constant.Float64Val(constant.ToFloat(c.Value))
	switch {
	case op.Op == token.MUL:
		return x, factor
	case isPowerOfTwo(factor):
		return x, 1 / factor
	}
	return nil, 0
}

func isPowerOfTwo(x float64) bool {
	fraction, _ := math.Frexp(x)
	return math.Abs(fraction) == 0.5
}

// written returns a product or quotient as an expression, even if it is an assignment.
func (f *fusionFinder) written(op *ssa.BinOp) *ast.BinaryExpr {
	assign, ok := f.syntax[op.Pos()].(*ast.AssignStmt)
	if !ok {
		return f.syntax[op.Pos()].(*ast.BinaryExpr)
	}
	y := assign.Rhs[0]
	if _, loose := y.(*ast.BinaryExpr); loose {
		y = &ast.ParenExpr{X: y}
	}
	return &ast.BinaryExpr{X: assign.Lhs[0], Op: op.Op, Y: y}
}

func (f *fusionFinder) newProduct(op *ssa.BinOp, scales bool) product {
	e := f.written(op)
	conversion := types.TypeString(op.Type(), func(pkg *types.Package) string {
		if pkg == f.pass.Pkg {
			return ""
		}
		return pkg.Name()
	})
	p := product{Text: types.ExprString(e), Where: f.where(e.Pos()), Func: f.pass.Pkg.Name() + "." + op.Parent().Name(), Scales: scales}
	p.Fix = "write " + conversion + "(" + p.Text + "), or use package fixed"
	s := site{pos: e.Pos()}
	if e.OpPos.IsValid() { // the x of x *= y may have effects, so it is not for a tool to repeat
		s.edits = []analysis.TextEdit{
			{Pos: e.Pos(), End: e.Pos(), NewText: []byte(conversion + "(")},
			{Pos: e.End(), End: e.End(), NewText: []byte(")")},
		}
	}
	f.own[p] = s
	return p
}

func (f *fusionFinder) flagProduct(p product, at token.Pos, why string) {
	s, isOwn := f.own[p]
	s.fault = fault{Kind: kindFused, What: p.Text + why, Fix: p.Fix, Where: p.Where}
	if !isOwn {
		s.pos = at
		s.Via = []string{p.Func}
	}
	f.found = append(f.found, fusion{s, at})
}

// flagComplex reports a complex product or quotient. Its sums are inside it, where no
// conversion reaches.
func (f *fusionFinder) flagComplex(op *ssa.BinOp) {
	e := f.written(op)
	f.found = append(f.found, fusion{at: op.Pos(), site: site{pos: e.Pos(), fault: fault{
		Kind:  kindFused,
		What:  types.ExprString(e) + " is complex, and its parts are fused on arm64 and amd64 v3, but not elsewhere",
		Fix:   "work out the real and imaginary parts with a conversion around each product, or use package fixed",
		Where: f.where(e.Pos()),
	}}})
}
