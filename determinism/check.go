package determinism

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"
)

// Finding is one thing that breaks determinism.
type Finding struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Kind is map, clock, random, concurrency, global, math, fused or directive.
	Kind string `json:"kind"`
	// Message says what is wrong, which calls lead there, and the fix.
	Message string `json:"message"`
}

// String gives the position, then the message, as compilers do.
func (f Finding) String() string {
	return fmt.Sprintf("%s:%d:%d: %s", f.File, f.Line, f.Column, f.Message)
}

// Report is the result of Check.
type Report struct {
	// Marked counts the functions marked deterministic, and the rules of rooms. At 0, nothing was checked.
	Marked   int       `json:"marked"`
	Findings []Finding `json:"findings"`
}

// Check runs Analyzer on packages, named as for the go command run in dir.
func Check(ctx context.Context, dir string, patterns ...string) (Report, error) {
	cfg := &packages.Config{Context: ctx, Dir: dir, Mode: packages.NeedName | packages.NeedFiles}
	listed, err := packages.Load(cfg, patterns...)
	if err != nil {
		return Report{}, err
	}
	if len(listed) == 0 {
		return Report{}, fmt.Errorf("%s matches no packages", strings.Join(patterns, " "))
	}
	cfg.Mode = packages.LoadAllSyntax | packages.NeedModule
	loaded, err := packages.Load(cfg, narrow(patterns, listed)...)
	if err != nil {
		return Report{}, err
	}
	var faults []error
	for pkg := range packages.Postorder(loaded) {
		for _, e := range pkg.Errors {
			faults = append(faults, e)
		}
	}
	if len(faults) > 0 {
		return Report{}, fmt.Errorf("the packages must compile first:\n%w", errors.Join(faults[:min(len(faults), 10)]...))
	}
	result, err := checker.Analyze([]*analysis.Analyzer{Analyzer}, loaded, nil)
	if err != nil {
		return Report{}, err
	}
	report := Report{Findings: []Finding{}}
	for _, action := range result.Roots {
		if action.Err != nil {
			return Report{}, action.Err
		}
		report.Marked += action.Result.(int)
		for _, d := range action.Diagnostics {
			p := action.Package.Fset.Position(d.Pos)
			report.Findings = append(report.Findings, Finding{p.Filename, p.Line, p.Column, cmp.Or(d.Category, "directive"), d.Message})
		}
	}
	slices.SortStableFunc(report.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return report, nil
}

// narrow leaves out the packages with no directive and no rule. They can have no finding, and what they
// import, such as a server's database, may take gigabytes to load. Any doubt keeps them all.
func narrow(patterns []string, listed []*packages.Package) []string {
	var paths []string
	for _, pkg := range listed {
		if len(pkg.Errors) > 0 || pkg.PkgPath == "command-line-arguments" {
			return patterns
		}
		if slices.ContainsFunc(pkg.GoFiles, mayHaveRoot) {
			paths = append(paths, pkg.PkgPath)
		}
	}
	if len(paths) == 0 {
		return patterns
	}
	return paths
}

func mayHaveRoot(path string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
	return err != nil || mayHaveRule(file) || slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return directiveOf(c) != "" })
	})
}
