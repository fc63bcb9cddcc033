package determinism

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// Go may skip the rounding of a floating-point product that feeds a sum, even
// across statements and inlined calls. Only an explicit conversion forbids that.

// product is a multiplication with no conversion around it.
type product struct {
	x, y ast.Expr
	expr ast.Expr // nil for x *= y
}

func isFloat(t types.Type) bool {
	b, ok := t.(*types.Basic)
	return ok && b.Info()&(types.IsFloat|types.IsComplex) != 0
}

// rounds reports whether x*y can lose bits. Scaling by a power of two cannot.
func (s *scanner) rounds(x, y ast.Expr) bool {
	constants := 0
	for _, e := range []ast.Expr{x, y} {
		if v := s.info.Types[e].Value; v != nil {
			constants++
			if v = constant.ToFloat(v); v.Kind() != constant.Float {
				continue
			}
			f, _ := constant.Float64Val(v)
			if fraction, _ := math.Frexp(f); math.Abs(fraction) == 0.5 {
				return false
			}
		}
	}
	return constants < 2 && canBe(s.info.TypeOf(x), isFloat)
}

func (s *scanner) productIn(e ast.Expr) (product, bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.BinaryExpr:
		return product{e.X, e.Y, e}, e.Op == token.MUL && s.rounds(e.X, e.Y)
	case *ast.UnaryExpr:
		if e.Op == token.SUB || e.Op == token.ADD {
			return s.productIn(e.X)
		}
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		if len(s.products) > 0 {
			p, ok := s.products[types.ExprString(e)]
			return p, ok
		}
	}
	return product{}, false
}

func (s *scanner) remember(place, value ast.Expr) {
	name := types.ExprString(place)
	if p, ok := s.productIn(value); ok {
		s.products[name] = p
	} else {
		delete(s.products, name)
	}
	if literal, ok := ast.Unparen(value).(*ast.CompositeLit); ok {
		fields, _ := s.info.TypeOf(literal).Underlying().(*types.Struct)
		for i, element := range literal.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok && fields != nil {
				s.remember(&ast.SelectorExpr{X: place, Sel: ast.NewIdent(types.ExprString(pair.Key))}, pair.Value)
			} else if fields != nil {
				s.remember(&ast.SelectorExpr{X: place, Sel: ast.NewIdent(fields.Field(i).Name())}, element)
			}
		}
	}
}

func (s *scanner) assignProducts(n *ast.AssignStmt) {
	if len(n.Lhs) != len(n.Rhs) {
		return
	}
	for i, place := range n.Lhs {
		value := n.Rhs[i]
		switch n.Tok {
		case token.ADD_ASSIGN, token.SUB_ASSIGN:
			s.added(place)
			s.added(value)
			delete(s.products, types.ExprString(place))
		case token.MUL_ASSIGN:
			if s.rounds(place, value) {
				s.products[types.ExprString(place)] = product{x: place, y: value}
			}
		default:
			// The value may use the product that it replaces.
			ast.Inspect(value, func(n ast.Node) bool {
				if sum, ok := n.(*ast.BinaryExpr); ok && (sum.Op == token.ADD || sum.Op == token.SUB) {
					s.added(sum.X)
					s.added(sum.Y)
				}
				_, isFunc := n.(*ast.FuncLit)
				return !isFunc
			})
			s.remember(place, value)
		}
	}
}

func (s *scanner) added(e ast.Expr) {
	if p, ok := s.productIn(e); ok {
		s.flagProduct(p, " is fused with a sum on arm64 and amd64 v3, but not elsewhere")
	}
}

func (s *scanner) callProducts(call *ast.CallExpr) {
	if fn := typeutil.StaticCallee(s.info, call); fn != nil && !s.isStandard(fn.Pkg()) {
		for _, arg := range call.Args {
			s.escapes(arg)
		}
	}
}

// escapes flags products that leave the function, and so could meet any sum.
func (s *scanner) escapes(e ast.Expr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		for _, element := range e.Elts {
			s.escapes(element)
		}
	case *ast.KeyValueExpr:
		s.escapes(e.Value)
	default:
		const why = " can be fused with a sum in another function, once the call is inlined"
		if p, ok := s.productIn(e); ok {
			s.flagProduct(p, why)
		} else if id, ok := e.(*ast.Ident); ok && s.info.TypeOf(id) != nil {
			if fields, ok := s.info.TypeOf(id).Underlying().(*types.Struct); ok {
				for field := range fields.Fields() {
					if p, ok := s.products[id.Name+"."+field.Name()]; ok {
						s.flagProduct(p, why)
					}
				}
			}
		}
	}
}

func (s *scanner) flagProduct(p product, why string) {
	conversion := types.TypeString(s.info.TypeOf(p.x), func(pkg *types.Package) string {
		if pkg == s.pass.Pkg {
			return ""
		}
		return pkg.Name()
	})
	var text string
	before, after := conversion+"(", ")"
	edits := []analysis.TextEdit{{Pos: p.x.Pos(), End: p.x.Pos()}, {Pos: p.y.End(), End: p.y.End()}}
	if p.expr == nil {
		y := p.y
		if _, loose := y.(*ast.BinaryExpr); loose {
			y = &ast.ParenExpr{X: y}
		}
		text = types.ExprString(p.x) + " * " + types.ExprString(y)
		edits = nil // x may have effects, so it is not for a tool to repeat
	} else {
		text = types.ExprString(p.expr)
		edits[0].NewText, edits[1].NewText = []byte(before), []byte(after)
	}
	f := fault{Kind: kindFused, What: text + why, Fix: "write " + before + text + after + ", or use package fixed"}
	s.flag(s.node, p.x.Pos(), f, edits...)
}
