package manual_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/tickwire/tickwire/internal/testenv"
)

// A Go block may mix declarations and statements, and write { … } for a body. It needs no
// imports. Names that it does not declare come from testdata/PAGE.go, and then from
// testdata/common.go.

var standard = strings.Fields(`bytes cmp context encoding/json errors flag fmt io io/fs log log/slog maps math
	math/rand/v2 net net/http net/netip os os/signal runtime slices strings sync syscall testing time`)

var (
	elidedBody  = regexp.MustCompile(`\{ *(…|\.\.\.) *\}`)
	declaration = regexp.MustCompile(`^(type|var|const|import|func \w|func \([^)]*\) \w+\()`)
	unused      = regexp.MustCompile(`declared and not used|imported and not used|\(value of .*\) is not used`)
	private     = regexp.MustCompile(`/(internal|examples|cmd|scripts)(/|$)`)
)

// library is the packages that a block may name, by import path.
type library map[string]*types.Package

func (l library) Import(path string) (*types.Package, error) {
	if l[path] == nil {
		return nil, fmt.Errorf("add %s to the packages that this test loads", path)
	}
	return l[path], nil
}

func loadLibrary(t *testing.T) library {
	t.Helper()
	testenv.DependOnSource(t)
	load := func(mode packages.LoadMode, patterns []string) []*packages.Package {
		loaded, err := packages.Load(&packages.Config{Mode: mode, Dir: testenv.Root(t)}, patterns...)
		if err != nil || packages.PrintErrors(loaded) > 0 {
			t.Fatalf("loading the library: %v", err)
		}
		return loaded
	}
	paths := append(slices.Clone(standard), "./internal/manual/testdata/mgl32")
	for _, p := range load(packages.NeedName, []string{"./..."}) {
		if !private.MatchString(p.PkgPath) {
			paths = append(paths, p.PkgPath)
		}
	}
	l := library{}
	for _, p := range load(packages.NeedName|packages.NeedTypes, paths) {
		l[p.PkgPath] = p.Types
	}
	return l
}

// asFile makes a block into a Go file. Each statement opens a scope, so that a block may
// show two ways to get one variable.
func asFile(name string, b block) string {
	text := elidedBody.ReplaceAllString(b.text, "{ panic(0) }")
	file := token.NewFileSet().AddFile("", -1, len(text))
	var tokens scanner.Scanner
	tokens.Init(file, []byte(text), nil, 0) // the parser reports errors
	var declarations, statements, closing string
	start, depth, header := -1, 0, false
	emit := func(end int) {
		part := fmt.Sprintf("//line %s:%d\n%s\n", name, b.line+strings.Count(text[:start], "\n"), text[start:end])
		if declaration.MatchString(text[start:end]) {
			declarations += part
		} else if !strings.HasPrefix(text[start:end], "package ") {
			statements, closing = statements+part+"{\n", closing+"}"
		}
		start = -1
	}
	for pos, kind, _ := tokens.Scan(); kind != token.EOF; pos, kind, _ = tokens.Scan() {
		if start < 0 {
			start, header = file.Offset(pos), kind == token.FOR || kind == token.IF || kind == token.SWITCH
		}
		switch kind {
		case token.LPAREN, token.LBRACE, token.LBRACK:
			depth++
		case token.RPAREN, token.RBRACE, token.RBRACK:
			depth--
		case token.SEMICOLON:
			at := file.Offset(pos)
			if written := at < len(text) && text[at] == ';'; depth == 0 && (!header || !written) {
				emit(at)
			}
		}
	}
	if start >= 0 {
		emit(len(text))
	}
	return "package p\n" + declarations + "func _() (_ error) {\n" + statements + closing + "\npanic(0)\n}\n"
}

// shadow renames to _ what a file declares and an earlier one has taken, and drops its methods.
func shadow(file *ast.File, taken map[string]bool) {
	file.Decls = slices.DeleteFunc(file.Decls, func(d ast.Decl) bool {
		f, ok := d.(*ast.FuncDecl)
		return ok && f.Recv != nil && taken[strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*")]
	})
	take := func(names ...*ast.Ident) {
		for _, name := range names {
			if taken[name.Name] {
				name.Name = "_"
			}
			taken[name.Name] = true
		}
	}
	for _, d := range file.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				take(d.Name)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					take(spec.Name)
				case *ast.ValueSpec:
					take(spec.Names...)
				}
			}
		}
	}
}

// check returns a block's faults.
func (l library) check(pageName string, b block) (faults []string) {
	sources := [][2]string{{"block", asFile(pageName, b)}}
	for _, context := range []string{strings.TrimSuffix(path.Base(pageName), ".md"), "common"} {
		name := "testdata/" + context + ".go"
		if text, err := os.ReadFile(name); err == nil {
			sources = append(sources, [2]string{name, string(text)})
		}
	}
	set, taken := token.NewFileSet(), map[string]bool{}
	var files []*ast.File
	for _, source := range sources {
		file, err := parser.ParseFile(set, source[0], source[1], parser.SkipObjectResolution)
		if err != nil {
			return []string{err.Error()}
		}
		shadow(file, taken)
		files = append(files, file)
	}
	for _, file := range files {
		imports := &ast.GenDecl{Tok: token.IMPORT}
		for path, p := range l {
			quoted := `"` + path + `"`
			if !taken[p.Name()] && !slices.ContainsFunc(file.Imports, func(i *ast.ImportSpec) bool { return i.Path.Value == quoted }) {
				imports.Specs = append(imports.Specs, &ast.ImportSpec{Path: &ast.BasicLit{Kind: token.STRING, Value: quoted}})
			}
		}
		file.Decls = append(file.Decls, imports)
	}
	config := types.Config{Importer: l, DisableUnusedImportCheck: true, Error: func(err error) {
		if !unused.MatchString(err.Error()) {
			faults = append(faults, err.Error())
		}
	}}
	_, _ = config.Check("p", set, files, nil) // Error has had each one
	return faults
}

func TestGoBlocksCompile(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the Go toolchain")
	}
	l, checked, seen := loadLibrary(t), 0, map[string]bool{}
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			switch {
			case !b.isGo():
				if b.language == "" && strings.Contains(b.text, " := ") {
					t.Errorf("%s:%d: mark this block as Go", p.name, b.line)
				}
			case p.name != tutorial: // its own test builds every block
				checked++
				for _, fault := range l.check(p.name, b) {
					if !seen[fault] {
						t.Error(fault)
					}
					seen[fault] = true
				}
			}
		}
	}
	t.Logf("checked %d blocks; the names that they take for granted are in internal/manual/testdata", checked)

	for text, want := range map[string]string{
		"\ntickwire.NoSuchThing()":                   "x.md:2: undefined: tickwire.NoSuchThing",
		"_ = host.Config{Missing: 1}":                "unknown field Missing",
		"for i := 0; i < 2; i++ { room.OnJoin(i) }":  "cannot use i",
		"func f() { … }\nx := f()":                   "x.md:2: f() (no value) used as value",
		"client, err := host.Dial(ctx, Game, nil\n ": "missing ','",
	} {
		if faults := strings.Join(l.check("x.md", block{text: text, line: 1}), "\n"); !strings.Contains(faults, want) {
			t.Errorf("in %q, want the fault %q, got %q", text, want, faults)
		}
	}
}
