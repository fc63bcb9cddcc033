// Command vet runs the analyzers of "go vet" on this module and its tests, for each platform
// that is named, as in windows/amd64.
//
// It reads types from source. "go vet" first compiles each test's own variants of packages and
// analyses every dependency, which for another platform takes several times as long.
package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/suite/vet"
	"golang.org/x/tools/go/packages"
)

func main() {
	for _, platform := range os.Args[1:] {
		if err := check(platform); err != nil {
			fmt.Fprintf(os.Stderr, "on %s:\n%v\n", platform, err)
			os.Exit(1)
		}
	}
}

func check(platform string) error {
	roots, err := load(platform)
	if err != nil {
		return err
	}
	graph, err := checker.Analyze(vet.Suite, roots, nil)
	if err != nil {
		return err
	}
	var report strings.Builder
	if err := graph.PrintText(&report, -1); err != nil || report.Len() == 0 {
		return err
	}
	return errors.New(report.String())
}

// load returns the module's packages, unless one has an error.
func load(platform string) ([]*packages.Package, error) {
	module, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	goos, goarch, _ := strings.Cut(platform, "/")
	roots, err := packages.Load(&packages.Config{
		Mode:  packages.LoadAllSyntax | packages.NeedModule,
		Env:   append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch),
		Tests: true,
		ParseFile: func(files *token.FileSet, path string, source []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, path, source, parser.ParseComments)
			if err == nil && !strings.HasPrefix(path, module+string(filepath.Separator)) {
				dropBodies(file)
			}
			return file, err
		},
	}, "./...")
	roots = slices.DeleteFunc(roots, func(p *packages.Package) bool { return strings.HasSuffix(p.ID, ".test") }) // generated
	for p := range packages.Postorder(roots) {
		own := p.Module != nil && p.Module.Main
		for _, e := range p.Errors {
			if own || e.Kind != packages.TypeError { // without bodies, imports are unused
				err = errors.Join(err, e)
			}
		}
		p.IllTyped = false
	}
	return roots, err
}

// dropBodies spares the checker a dependency's code, which "go build" has checked.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}
