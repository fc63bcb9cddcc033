package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

// seam is named by public types, but only behind unexported methods, so it is free to change.
const seam = "/internal/drive"

// compare lists the changes since an older record.
func (m *module) compare(record []byte) (broken, added []string, err error) {
	set, outside := token.NewFileSet(), map[string]*types.Package{}
	var sides [2]*reader
	var needed []string
	for i, text := range [][]byte{record, m.record()} {
		sides[i] = &reader{set: set, outside: outside, files: map[string]*ast.File{}, checked: map[string]*types.Package{}}
		for _, f := range txtar.Parse(text).Files {
			parsed, err := parser.ParseFile(set, f.Name, f.Data, 0)
			if err != nil {
				return nil, nil, err
			}
			sides[i].files[f.Name] = parsed
			for _, d := range parsed.Decls {
				if function, ok := d.(*ast.FuncDecl); ok {
					function.Body = &ast.BlockStmt{} // a generic one must have a body
				}
			}
			for _, spec := range parsed.Imports {
				if path := strings.Trim(spec.Path.Value, `"`); !m.owns(path) {
					needed = append(needed, path)
				}
			}
		}
	}
	loaded, err := loadPackages(m.dir, packages.NeedTypes, append(needed, "errors")...) // no pattern would mean "."
	if err != nil {
		return nil, nil, err
	}
	for _, p := range loaded {
		outside[p.PkgPath] = p.Types
	}
	var modules [2]apidiff.Module
	for i, side := range sides {
		modules[i].Path = m.path
		for path := range side.files {
			p, err := side.Import(path)
			if err != nil {
				return nil, nil, err
			}
			if path != m.path+seam {
				modules[i].Packages = append(modules[i].Packages, p)
			}
		}
	}
	for _, change := range apidiff.ModuleChanges(&modules[0], &modules[1]).Changes {
		if change.Compatible || grows(change.Message) {
			added = append(added, change.Message)
		} else {
			broken = append(broken, change.Message)
		}
	}
	now := jsonKeys(modules[1])
	for field, was := range jsonKeys(modules[0]) {
		if is, kept := now[field]; kept && is != was && was != "-" {
			broken = append(broken, fmt.Sprintf("%s: its JSON key changed from %q to %q", field, was, is))
		}
	}
	slices.Sort(broken)
	slices.Sort(added)
	return broken, added, nil
}

// apidiff refuses these two changes, which docs/compatibility.md allows.
var (
	lostEquality = regexp.MustCompile(`^\S*(Config|Limits|Rules|Stats)(\[.*\])?: old is comparable, new is not$`)
	movedLimit   = regexp.MustCompile(`^(?:\S*\.)?(?:Max\w+|Version): value changed from (\d+) to (\d+)$`)
)

// grows reports whether a change only lets a config or some statistics hold a slice, a
// map or a function, or raises a limit or a format's version.
func grows(change string) bool {
	if values := movedLimit.FindStringSubmatch(change); values != nil {
		was, is := values[1], values[2]
		return cmp.Or(cmp.Compare(len(is), len(was)), cmp.Compare(is, was)) > 0
	}
	return lostEquality.MatchString(change)
}

// reader turns one record's files into packages.
type reader struct {
	set              *token.FileSet
	files            map[string]*ast.File
	checked, outside map[string]*types.Package
}

func (r *reader) Import(path string) (p *types.Package, err error) {
	if r.files[path] == nil {
		if p = r.outside[path]; p == nil {
			err = fmt.Errorf("the record lacks %s", path)
		}
		return p, err
	}
	if r.checked[path] == nil {
		config := types.Config{Importer: r, IgnoreFuncBodies: true}
		r.checked[path], err = config.Check(path, r.set, []*ast.File{r.files[path]}, nil)
	}
	return r.checked[path], err
}

// jsonKeys returns each field's key, as apidiff does not look at tags.
func jsonKeys(m apidiff.Module) map[string]string {
	keys := map[string]string{}
	for _, p := range m.Packages {
		for _, name := range p.Scope().Names() {
			object, isType := p.Scope().Lookup(name).(*types.TypeName)
			if !isType {
				continue
			}
			s, _ := object.Type().Underlying().(*types.Struct)
			for i := 0; s != nil && i < s.NumFields(); i++ {
				key, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ",")
				if key == "" {
					key = s.Field(i).Name()
				}
				keys[p.Path()+"."+name+"."+s.Field(i).Name()] = key
			}
		}
	}
	return keys
}
