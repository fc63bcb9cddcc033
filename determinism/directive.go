package determinism

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

type extent struct{ from, to token.Pos }

func (g *graph) isAllowed(pos token.Pos) bool {
	return slices.ContainsFunc(g.allowed, func(e extent) bool { return e.from <= pos && pos < e.to })
}

func isKnown(name string) bool { return name == "tickwire:deterministic" || name == "tickwire:allow" }

// directiveOf returns the name of the directive that a comment is, or is meant to be.
func directiveOf(c *ast.Comment) string {
	words := strings.Fields(strings.TrimPrefix(c.Text, "//"))
	// With a space after the slashes, an unknown name may be prose.
	if len(words) > 0 && isKnown(words[0]) || strings.HasPrefix(c.Text, "//tickwire:") {
		return words[0]
	}
	return ""
}

// readDirectives notes what a file allows, and returns what it marks.
func (g *graph) readDirectives(file *ast.File) (marked []ast.Node) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			name := directiveOf(c)
			if name == "" {
				continue
			}
			switch subject := g.subjectOf(file, group); {
			case !isKnown(name):
				g.pass.Reportf(c.Pos(), "unknown directive //%s; fix: write //tickwire:deterministic or //tickwire:allow", name)
			case subject == nil, name == "tickwire:deterministic" && len(g.functionsIn(subject)) == 0:
				g.pass.Reportf(c.Pos(), "//%s applies to nothing; fix: put it on the line just above a function", name)
			case name == "tickwire:allow":
				g.allowed = append(g.allowed, extent{subject.Pos(), subject.End()})
			default:
				marked = append(marked, subject)
			}
		}
	}
	return marked
}

// subjectOf returns the outermost syntax that starts on a comment's own line, or
// else on the line after it.
func (g *graph) subjectOf(file *ast.File, group *ast.CommentGroup) ast.Node {
	line := func(pos token.Pos) int { return g.pass.Fset.PositionFor(pos, false).Line }
	for _, want := range []int{line(group.Pos()), line(group.End()) + 1} {
		for n := range ast.Preorder(file) {
			switch n.(type) {
			case *ast.CommentGroup, *ast.Comment:
			default:
				if line(n.Pos()) == want {
					return n
				}
			}
		}
	}
	return nil
}

// functionsIn finds the functions that marked syntax declares, or passes as values.
func (g *graph) functionsIn(subject ast.Node) (found []ast.Node) {
	called := map[types.Object]bool{}
	ast.Inspect(subject, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			found = append(found, n.Name)
			return false
		case *ast.FuncLit:
			found = append(found, n)
			return false
		case *ast.CallExpr:
			called[g.named(n.Fun)] = true
		case *ast.Ident:
			if fn, ok := g.info.Uses[n].(*types.Func); ok && !called[fn] {
				found = append(found, n)
			}
		}
		return true
	})
	return found
}

func (g *graph) appendRoots(roots []*node, subject ast.Node) []*node {
	for _, f := range g.functionsIn(subject) {
		if name, ok := f.(*ast.Ident); ok && g.info.Defs[name] != nil {
			roots = append(roots, g.nodeOf(g.info.Defs[name]))
			continue
		}
		root := &node{name: g.pass.Pkg.Name() + ".func"}
		g.nodes, roots = append(g.nodes, root), append(roots, root)
		g.scan(root, f)
	}
	return roots
}
