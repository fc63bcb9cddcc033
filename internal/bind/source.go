package bind

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/tickwire/tickwire/internal/boundary"
)

// source is what only Go's source says: doc comments and constants.
type source struct {
	// docs has keys such as "path.Type", "path.Type.Field" and "path.Variable".
	docs map[string]string
	// enums has the constants of each type that numbers them with iota, and constants those of
	// each package that are plain numbers, strings or bools.
	enums, constants map[string][]namedValue
}

type namedValue struct {
	name, doc string
	value     constant.Value
	kind      types.BasicKind
}

// notePackages finds the packages whose source has something to say of a description.
func notePackages(d *boundary.Description, used map[string]bool) {
	for _, c := range d.Classes {
		for _, name := range c.GoTypes {
			path, _ := splitName(ownName(name))
			used[path] = true
		}
	}
	var note func(t *boundary.Type)
	note = func(t *boundary.Type) {
		if t == nil {
			return
		}
		if strings.Contains(t.Package, "/") || t.Kind == boundary.Struct && t.Package != "" {
			used[t.Package] = true
		}
		note(t.Elem)
		for _, f := range t.Fields {
			if path, _ := splitName(f.From); path != "" {
				used[path] = true
			}
			note(f.Type)
		}
	}
	eachType(d, note)
}

// eachType visits the types that a description names directly.
func eachType(d *boundary.Description, visit func(*boundary.Type)) {
	scope := func(s boundary.Scope) {
		for _, m := range s.Methods {
			visit(m.In)
			visit(m.Out)
		}
		for _, e := range s.Events {
			visit(e.Value)
		}
	}
	visit(d.Failure)
	for _, c := range d.Classes {
		scope(c.Scope)
		for _, m := range c.Members {
			scope(m.Scope)
			scope(boundary.Scope{Events: m.Watches})
		}
	}
}

// ownName turns "rollback.Session" into a key of the docs.
func ownName(short string) string {
	if name, ok := strings.CutPrefix(short, "tickwire."); ok {
		return boundary.Module + "." + name
	}
	return boundary.Module + "/" + short
}

// splitName parts "path.Name", and drops any type arguments.
func splitName(qualified string) (path, name string) {
	qualified, _, _ = strings.Cut(qualified, "[")
	dot := strings.LastIndexByte(qualified, '.')
	if dot < 0 {
		return "", qualified
	}
	return qualified[:dot], qualified[dot+1:]
}

func readSource(loaded []*packages.Package) *source {
	s := &source{docs: map[string]string{}, enums: map[string][]namedValue{}, constants: map[string][]namedValue{}}
	for _, p := range loaded {
		for _, file := range p.Syntax {
			for _, decl := range file.Decls {
				switch decl := decl.(type) {
				case *ast.FuncDecl:
					s.readMethod(p, decl)
				case *ast.GenDecl:
					s.readDeclaration(p, decl)
				}
			}
		}
	}
	return s
}

func (s *source) readMethod(p *packages.Package, f *ast.FuncDecl) {
	if f.Recv != nil && len(f.Recv.List) == 1 {
		_, receiver := splitName(strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"))
		s.docs[p.PkgPath+"."+receiver+"."+f.Name.Name] = docText(p, f.Doc)
	}
}

func (s *source) readDeclaration(p *packages.Package, decl *ast.GenDecl) {
	var shared *ast.CommentGroup // a comment on a group is about the group
	if !decl.Lparen.IsValid() {
		shared = decl.Doc
	}
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			key := p.PkgPath + "." + spec.Name.Name
			s.docs[key] = docText(p, cmp.Or(spec.Doc, shared, spec.Comment))
			if fields, ok := spec.Type.(*ast.StructType); ok {
				s.readFields(p, key, fields)
			}
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				doc := docText(p, cmp.Or(spec.Doc, shared, spec.Comment))
				s.docs[p.PkgPath+"."+name.Name] = doc
				if c, ok := p.Types.Scope().Lookup(name.Name).(*types.Const); ok && decl.Tok == token.CONST && c.Exported() {
					s.readConstant(c, doc, usesIota(decl))
				}
			}
		}
	}
}

func (s *source) readFields(p *packages.Package, key string, fields *ast.StructType) {
	for _, field := range fields.Fields.List {
		for _, name := range field.Names {
			s.docs[key+"."+name.Name] = docText(p, cmp.Or(field.Doc, field.Comment))
		}
	}
}

func (s *source) readConstant(c *types.Const, doc string, counted bool) {
	basic := c.Type().Underlying().(*types.Basic)
	value := namedValue{c.Name(), doc, c.Val(), basic.Kind()}
	named, isNamed := types.Unalias(c.Type()).(*types.Named)
	switch {
	case isNamed && named.Obj().Pkg() != c.Pkg() || basic.Info()&types.IsComplex != 0: // such as a Duration, whose units differ
	case isNamed && counted && basic.Info()&types.IsInteger != 0:
		key := c.Pkg().Path() + "." + named.Obj().Name()
		s.enums[key] = append(s.enums[key], value)
	default:
		s.constants[c.Pkg().Path()] = append(s.constants[c.Pkg().Path()], value)
	}
}

func usesIota(decl *ast.GenDecl) bool {
	for node := range ast.Preorder(decl) {
		if name, ok := node.(*ast.Ident); ok && name.Name == "iota" {
			return true
		}
	}
	return false
}

var docLink = regexp.MustCompile(`(^|[\s(])\[\*?(?:\w+\.)*([A-Z]\w*)\]`)

func docText(p *packages.Package, comment *ast.CommentGroup) string {
	text := docLink.ReplaceAllString(strings.TrimSpace(comment.Text()), "$1$2")
	if boundary.OwnPackage(p.PkgPath) == "" {
		return text
	}
	return withoutGo.Replace(text)
}
