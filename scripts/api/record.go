package main

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

// madeUpName is what the compiler calls a result that had no name.
var madeUpName = regexp.MustCompile(`#rv\d+`)

// record returns the API as an archive with a Go file for each package. It has the
// exported declarations, and the hidden types that those lead to, without bodies.
func (m *module) record() []byte {
	r := recorder{module: m, required: map[string]bool{}}
	// An interface may need an unexported method of a type that was written before it.
	for known := -1; known != len(r.required); {
		known, r.files = len(r.required), map[*types.Package]*file{}
		for _, p := range m.public {
			for _, name := range p.Scope().Names() {
				if object := p.Scope().Lookup(name); object.Exported() {
					r.declare(object)
				}
			}
		}
	}
	archive := txtar.Archive{Comment: []byte("The promised API. Do not edit; docs/compatibility.md says how to rewrite it.\n")}
	for p, f := range r.files {
		text := "package " + p.Name() + "\n"
		for _, name := range slices.Sorted(maps.Keys(f.imports)) {
			text += fmt.Sprintf("import %s %q\n", name, f.imports[name])
		}
		for _, name := range slices.Sorted(maps.Keys(f.declarations)) {
			text += f.declarations[name]
		}
		archive.Files = append(archive.Files, txtar.File{Name: p.Path(), Data: []byte(text)})
	}
	slices.SortFunc(archive.Files, func(a, b txtar.File) int { return cmp.Compare(a.Name, b.Name) })
	return txtar.Format(&archive)
}

type recorder struct {
	module *module
	files  map[*types.Package]*file
	// required has the names of the interfaces' methods.
	required map[string]bool
}

type file struct {
	*recorder
	pkg                   *types.Package
	imports, declarations map[string]string
}

func (r *recorder) declare(object types.Object) {
	p := object.Pkg()
	if p == nil || !r.module.owns(p.Path()) {
		return
	}
	if r.files[p] == nil {
		r.files[p] = &file{r, p, map[string]string{}, map[string]string{}}
	}
	f, name := r.files[p], object.Name()
	if _, done := f.declarations[name]; done {
		return
	}
	f.declarations[name] = "" // a type may lead to itself
	var text string
	switch object := object.(type) {
	case *types.Const:
		text = "const " + name + f.constant(object)
	case *types.Var:
		text = "var " + name + " " + f.spell(object.Type())
	case *types.Func:
		text = "func " + name + strings.TrimPrefix(f.spell(object.Type()), "func")
	case *types.TypeName:
		text = "type " + name + f.definition(object.Type())
	}
	f.declarations[name] = text + "\n"
}

func (f *file) constant(c *types.Const) string {
	value := c.Val().ExactString()
	if c.Val().Kind() == constant.Float && !strings.ContainsAny(value, ".p") {
		top, bottom, _ := strings.Cut(value, "/")
		value = top + ".0 / " + cmp.Or(bottom, "1")
	}
	if basic, ok := c.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
		return " = " + value
	}
	return " " + f.spell(c.Type()) + " = " + value
}

func (f *file) definition(t types.Type) string {
	if alias, ok := t.(*types.Alias); ok {
		return f.parameters(alias.TypeParams()) + " = " + f.spell(alias.Rhs())
	}
	named := t.(*types.Named)
	text := f.parameters(named.TypeParams()) + " "
	if s, ok := named.Underlying().(*types.Struct); ok {
		text += f.fields(s)
	} else {
		text += f.spell(named.Underlying())
	}
	var methods []string
	for m := range named.Methods() {
		if m.Exported() || f.required[m.Id()] {
			receiver, signature := f.spell(m.Signature().Recv().Type()), strings.TrimPrefix(f.spell(m.Type()), "func")
			methods = append(methods, fmt.Sprintf("\nfunc (%s) %s%s", receiver, m.Name(), signature))
		}
	}
	slices.Sort(methods)
	return text + strings.Join(methods, "")
}

func (f *file) parameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var each []string
	for p := range list.TypeParams() {
		each = append(each, p.Obj().Name()+" "+f.spell(p.Constraint()))
	}
	return "[" + strings.Join(each, ", ") + "]"
}

// fields keeps of the hidden fields only what they promote, and whether they can be compared.
func (f *file) fields(s *types.Struct) string {
	text, incomparable := "struct {\n", false
	for i := range s.NumFields() {
		field, tag := s.Field(i), ""
		if s.Tag(i) != "" {
			tag = fmt.Sprintf(" %#q", s.Tag(i))
		}
		switch {
		case field.Embedded():
			text += "\t" + f.spell(field.Type()) + tag + "\n"
		case field.Exported():
			text += "\t" + field.Name() + " " + f.spell(field.Type()) + tag + "\n"
		case !types.Comparable(field.Type()):
			incomparable = true
		}
	}
	if incomparable {
		text += "\t_ [0]func()\n"
	}
	return text + "}"
}

// spell returns a type as source, and declares the types that it names.
func (f *file) spell(t types.Type) string {
	f.follow(t)
	text := types.TypeString(t, func(p *types.Package) string {
		if p == f.pkg {
			return ""
		}
		name := p.Name()
		for f.imports[name] != "" && f.imports[name] != p.Path() || f.pkg.Scope().Lookup(name) != nil {
			name += "_"
		}
		f.imports[name] = p.Path()
		return name
	})
	return madeUpName.ReplaceAllString(text, "_")
}

func (r *recorder) follow(t types.Type) {
	switch t := t.(type) {
	case interface { // a defined type, or an alias
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		r.declare(t.Obj())
		for argument := range t.TypeArgs().Types() {
			r.follow(argument)
		}
	case *types.Map:
		r.follow(t.Key())
		r.follow(t.Elem())
	case interface{ Elem() types.Type }:
		r.follow(t.Elem())
	case *types.Signature:
		for p := range t.TypeParams().TypeParams() {
			r.follow(p.Constraint())
		}
		r.follow(t.Params())
		r.follow(t.Results())
	case *types.Tuple:
		for v := range t.Variables() {
			r.follow(v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			r.follow(field.Type())
		}
	case *types.Union:
		for term := range t.Terms() {
			r.follow(term.Type())
		}
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			r.follow(embedded)
		}
		for m := range t.ExplicitMethods() {
			r.required[m.Id()] = true
			r.follow(m.Type())
		}
	}
}
