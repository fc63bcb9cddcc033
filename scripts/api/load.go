package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/types"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

var (
	private = regexp.MustCompile(`/(internal|examples|cmd|scripts)(/|$)`)
	// mayRise matches the constants whose values are not promised.
	mayRise = regexp.MustCompile(`^(Max|Version$)`)
	// internalName is a type of an internal package, as spell first writes it.
	internalName = regexp.MustCompile(`internal/\w+\.\w+`)
	// typeName is any exported type.
	typeName = regexp.MustCompile(`[\w/]+\.[A-Z]\w*`)
	// unexportedName is a type that no user can name, wherever it is declared.
	unexportedName = regexp.MustCompile(`[\w/]+\.[a-z]\w*`)
)

// api is what a module exports.
type api struct {
	root    string
	names   map[string]string // the type of each pkg.Name and pkg.Type.Member
	aliases map[string]string // the public name of each internal type that has one, and the root package's name for any type
	leaks   []string
}

func load(dir string) (*api, error) {
	// One platform, so that the record is the same on every machine.
	config := &packages.Config{Dir: dir, Env: append(os.Environ(), "GOOS=linux", "GOARCH=amd64"), Mode: packages.NeedName | packages.NeedModule}
	all, err := packages.Load(config, "work")
	if err != nil {
		return nil, err
	}
	a := &api{names: map[string]string{}, aliases: map[string]string{}}
	var module string
	var paths []string
	for _, p := range all {
		if p.Name != "main" && !private.MatchString(p.PkgPath) {
			a.root, module = p.Module.Dir, p.Module.Path
			paths = append(paths, p.PkgPath)
		}
	}
	config.Mode = packages.NeedName | packages.NeedTypes
	public, err := packages.Load(config, paths...)
	if err != nil || packages.PrintErrors(public) > 0 {
		return nil, errors.Join(err, errors.New("the packages do not compile"))
	}
	var exported []types.Object
	for _, p := range public {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				exported = append(exported, object)
			}
		}
	}
	for _, object := range exported {
		alias, ok := object.Type().(*types.Alias)
		if !ok || alias.Obj() != object {
			continue
		}
		if target := types.TypeString(types.Unalias(alias), qualify); internalName.MatchString(target) || object.Pkg().Path() == module {
			a.aliases[target] = types.TypeString(alias, qualify)
		}
	}
	for _, object := range exported {
		a.declare(object)
	}
	slices.Sort(a.leaks)
	return a, nil
}

func qualify(p *types.Package) string {
	if private.MatchString(p.Path()) {
		return "internal/" + p.Name()
	}
	return p.Name()
}

func (a *api) declare(object types.Object) {
	name := object.Pkg().Name() + "." + object.Name()
	declared := a.spell(object.Type())
	switch object := object.(type) {
	case *types.Const:
		if !mayRise.MatchString(object.Name()) {
			declared += " = " + object.Val().String()
		}
	case *types.TypeName:
		declared = "struct"
		if _, ok := object.Type().Underlying().(*types.Struct); !ok {
			declared = a.spell(object.Type().Underlying())
		}
		for member, text := range a.members(object.Type()) {
			// An alias cannot hide the members that only the library uses.
			if !object.IsAlias() || !internalName.MatchString(text) {
				a.add(name+"."+member, text)
			}
		}
	}
	a.add(name, declared)
}

func (a *api) add(name, declared string) {
	a.names[name] = declared
	if leak := internalName.FindString(declared); leak != "" {
		a.leaks = append(a.leaks, fmt.Sprintf("%s shows %s", name, leak))
	}
}

// members returns the exported fields and methods of t, promoted ones included.
func (a *api) members(t types.Type) map[string]string {
	members := map[string]string{}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			field := s.Field(i)
			if field.Embedded() {
				for name, text := range a.members(field.Type()) {
					members[name] = cmp.Or(members[name], text)
				}
			}
			if field.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
				members[field.Name()] = a.spell(field.Type())
				if key != "" {
					members[field.Name()] += " json:" + key
				}
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() {
			members[method.Obj().Name()] = a.spell(method.Type())
		}
	}
	return members
}

// spell returns a type as source, without the names of a function's parameters.
func (a *api) spell(t types.Type) string {
	if function, ok := t.(*types.Signature); ok {
		text := "func(" + a.spellAll(function.Params()) + ") " + a.spellAll(function.Results())
		if function.Variadic() {
			text += " variadic"
		}
		for p := range function.TypeParams().TypeParams() {
			text += fmt.Sprintf(" [%v %s]", p, a.spell(p.Constraint()))
		}
		return strings.TrimSpace(text)
	}
	if methods, ok := t.(*types.Interface); ok && methods.IsMethodSet() {
		// All of them are here, since a new one breaks those who implement it.
		text := "interface"
		for m := range methods.Methods() {
			if m.Exported() {
				text += " " + m.Name() + " " + a.spell(m.Type()) + ";"
			}
		}
		return text
	}
	text := unexportedName.ReplaceAllString(types.TypeString(t, qualify), "_")
	return typeName.ReplaceAllStringFunc(text, func(name string) string { return cmp.Or(a.aliases[name], name) })
}

func (a *api) spellAll(list *types.Tuple) string {
	var each []string
	for v := range list.Variables() {
		each = append(each, a.spell(v.Type()))
	}
	return strings.Join(each, ", ")
}
