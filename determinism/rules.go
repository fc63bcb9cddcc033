package determinism

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// A room's rules and tick hooks need no directive. Its state may hold maps, whose order would
// spoil prediction and recordings. The other kinds of fault may be meant, as a clock is for a log.

const library = "github.com/tickwire/tickwire"

func breaksRule(f fault) bool {
	return f.Kind == kindMap && !strings.HasPrefix(f.Where, library+"/internal/")
}

// rulesIn finds the outermost functions that take a *tickwire.Step.
func (g *graph) rulesIn(file *ast.File) []ast.Node {
	return functionsTaking(file, func(param ast.Expr) bool {
		pointer, ok := g.info.TypeOf(param).(*types.Pointer)
		return ok && types.TypeString(types.Unalias(pointer.Elem()), nil) == library+".Step"
	})
}

// mayHaveRule judges a file that has no types yet.
func mayHaveRule(file *ast.File) bool {
	return functionsTaking(file, func(param ast.Expr) bool {
		name := types.ExprString(param)
		return name == "*Step" || strings.HasSuffix(name, ".Step")
	}) != nil
}

func functionsTaking(file *ast.File, matches func(param ast.Expr) bool) (found []ast.Node) {
	ast.Inspect(file, func(n ast.Node) bool {
		var signature *ast.FuncType
		switch n := n.(type) {
		case *ast.FuncDecl:
			signature = n.Type
		case *ast.FuncLit:
			signature = n.Type
		default:
			return true
		}
		takes := slices.ContainsFunc(signature.Params.List, func(f *ast.Field) bool { return matches(f.Type) })
		if takes {
			found = append(found, n)
		}
		return !takes
	})
	return found
}
