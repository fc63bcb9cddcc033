package faults

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

// A bound that named no field would leave the renamed one with the usual bound, and nobody the wiser.
func TestEachBoundNamesAField(t *testing.T) {
	testenv.DependOnSource(t)
	fields := map[string]map[string]bool{}
	for name := range bounds {
		pkg, field, _ := strings.Cut(name, ".")
		if fields[pkg] == nil {
			fields[pkg] = fieldsOf(t, pkg)
		}
		if !fields[pkg][field] {
			t.Errorf("there is no field %s; give its bound the new name", name)
		}
	}
}

func namesOf(field *ast.Field) (names []string) {
	for _, name := range field.Names {
		names = append(names, name.Name)
	}
	if names == nil { // it is embedded
		typ, _, _ := strings.Cut(types.ExprString(field.Type), "[")
		names = append(names, typ[strings.LastIndexAny(typ, ".*")+1:])
	}
	return names
}

func fieldsOf(t *testing.T, pkg string) map[string]bool {
	public, _ := filepath.Glob(filepath.Join(testenv.Root(t), pkg, "*.go"))
	internal, _ := filepath.Glob(filepath.Join(testenv.Root(t), "internal", pkg, "*.go"))
	fields := map[string]bool{}
	for _, path := range append(public, internal...) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				if s, ok := spec.Type.(*ast.StructType); ok {
					for _, field := range s.Fields.List {
						for _, name := range namesOf(field) {
							fields[spec.Name.Name+"."+name] = true
						}
					}
				}
			}
		}
	}
	return fields
}
