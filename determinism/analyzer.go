// Package determinism finds code that can give different results on different
// machines or runs, and so desync a rollback or lockstep game.
//
// It checks each function marked with the comment //tickwire:deterministic, and
// all that the function can call, in any package. A line or function marked
// //tickwire:allow is left out. "tickwire vet" runs it. [Check] does so from a test,
// and [Analyzer] is for building into other tools.
//
// # Directives
//
// Above a statement, //tickwire:deterministic marks the function literals in it and the
// functions that it passes as values. Above the package clause, it marks every function in
// the file. "//tickwire:allow REASON" stands above or after a statement, or above a
// function: nothing in that is reported, and its calls are not followed. A misspelt
// directive, or one that applies to nothing, is a finding. The command warns if it checked
// nothing.
//
// # What is followed
//
//   - Every function that is called or named, in any package. A fault in another package is
//     reported at the call in yours, with its own position in the message, and one call
//     reports at most 64.
//   - Calls through your own interfaces and type parameters, to each method in the package
//     or its imports that could match.
//   - Functions stored in fields and package variables.
//   - The starting values of package variables, such as a table that init fills with math.Sin.
//
// # What is reported
//
//   - map: a range over a map; maps.Keys, Values and All; sync.Map.Range; reflect's map iteration.
//   - clock: time.Now, Since, Until, Sleep, timers and context deadlines.
//   - random: the top-level functions of math/rand and math/rand/v2; crypto/rand; maphash.MakeSeed.
//   - concurrency: go, select and WaitGroup.Go.
//   - global: a write to a package variable, directly, through a local pointer or slice, or by a
//     function that it is passed to.
//   - math: Sin, Exp, Pow, Hypot and all others that IEEE 754 does not fix to the last bit.
//   - fused: a floating-point product that can reach a sum, and any complex product or quotient.
//
// A loop over a map is no fault if it only collects into a
// slice that the next statement sorts, and nor are exact functions such as math.Sqrt and Floor.
//
// Any float product that can reach a sum is one, even where today's compiler does not fuse
// the two. That includes x*0.5 + z, which differs near zero, and a product that is returned
// or passed to an interface or a function value. A complex product or quotient has sums
// inside it, so work out its two parts yourself.
//
// # What is not seen
//
//   - The inside of the standard library, which is judged by the list above. Reading files, the
//     environment or a channel is not reported.
//   - Calls through standard interfaces such as io.Writer, reflection, assembly or unsafe.
//   - A function that unmarked code passes in as an argument. Mark that function too.
//   - A write through a pointer that a function returned.
//   - A product left in memory across a call through an interface or function value that another
//     function made.
//   - A division by a power of two that becomes a constant only once a call is inlined.
//   - Code whose result depends on the size of int, or on converting an out-of-range float to an integer.
//   - Files excluded by build tags. Run it again with another GOOS, GOARCH or GOFLAGS=-tags=...
//
// "go vet -vettool=$(which tickwire) ./..." also checks test files, and caches its results.
package determinism

import (
	"fmt"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Analyzer reports map iteration, the clock, global randomness, goroutines and
// select, writes to package variables, math functions that vary by processor, and
// floating-point products that the compiler may fuse with a sum.
var Analyzer = &analysis.Analyzer{
	Name:       "determinism",
	Doc:        "find what breaks determinism in and below functions marked //tickwire:deterministic",
	Run:        run,
	ResultType: reflect.TypeFor[int](), // how many functions are marked
	FactTypes:  []analysis.Fact{new(summary)},
}

// The kinds of fault, which are the categories of the diagnostics.
const (
	kindMap        = "map"
	kindClock      = "clock"
	kindRandom     = "random"
	kindConcurrent = "concurrency"
	kindGlobal     = "global"
	kindMath       = "math"
	kindFused      = "fused"
)

// fault is one finding. Its fields are exported for encoding as a fact.
type fault struct {
	Kind, What, Fix string
	Where           string   // a position that means something in other packages
	Via             []string // the calls that lead to it
}

// taintsValues reports whether the fault matters in code that only works out the
// value of a package variable, once, at start-up.
func (f fault) taintsValues() bool {
	return f.Kind != kindGlobal && f.Kind != kindConcurrent && f.Kind != kindMap
}

// summary is what other packages need to know of a function or variable.
type summary struct {
	Faults  []fault
	Dynamic []dynamicCall
	// Mutates has a bit for each parameter that the function writes through. The
	// receiver, if any, comes first.
	Mutates uint64
	// Floats is the unrounded floats that the function adds, returns or leaves in memory.
	Floats []holding
}

func (*summary) AFact() {}

func (s *summary) String() string {
	return fmt.Sprintf("%d faults, mutates %b", len(s.Faults), s.Mutates)
}

func run(pass *analysis.Pass) (any, error) {
	// The standard library is judged by the table in standard.go. Its insides are
	// full of locks and caches that never change a result.
	if module := pass.Module; (module == nil || module.Path == "" || module.Path == "std") && looksStandard(pass.Pkg.Path()) {
		return 0, nil
	}
	g := newGraph(pass)
	g.resolveWrites()
	g.resolveDynamicCalls()
	g.summarise()
	found := map[string]bool{}
	g.report(g.roots, found, func(fault) bool { return true })
	g.report(g.rules, found, breaksRule)
	return len(g.roots) + len(g.rules), nil
}

func looksStandard(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return !strings.Contains(first, ".") && first != "command-line-arguments"
}

func (g *graph) where(pos token.Pos) string {
	p := g.pass.Fset.Position(pos)
	return fmt.Sprintf("%s/%s:%d:%d", g.pass.Pkg.Path(), filepath.Base(p.Filename), p.Line, p.Column)
}

// report walks down from some functions. A fault in this package is reported
// where it is, and one in another at the call that leads there.
func (g *graph) report(roots []*node, found map[string]bool, matters func(fault) bool) {
	type visit struct {
		*node
		valuesOnly bool
		path       []string
	}
	type key struct {
		*node
		valuesOnly bool
	}
	var queue []visit
	for _, root := range roots {
		queue = append(queue, visit{node: root})
	}
	visited := map[key]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		v.valuesOnly = v.valuesOnly || v.isData
		if visited[key{v.node, v.valuesOnly}] {
			continue
		}
		visited[key{v.node, v.valuesOnly}] = true
		path := append(slices.Clip(v.path), v.name)
		for _, s := range v.sites {
			id := fmt.Sprint(s.pos, s.Where, s.Kind)
			if !found[id] && matters(s.fault) && (!v.valuesOnly || s.taintsValues()) {
				found[id] = true
				g.pass.Report(s.diagnostic(path))
			}
		}
		for _, callee := range v.callees {
			queue = append(queue, visit{callee, v.valuesOnly, path})
		}
	}
}

func (s site) diagnostic(path []string) analysis.Diagnostic {
	what := s.What
	if len(s.Via) > 0 {
		what += ", at " + s.Where
	}
	d := analysis.Diagnostic{
		Pos:      s.pos,
		Category: s.Kind,
		Message:  fmt.Sprintf("%s (in %s); fix: %s", what, strings.Join(slices.Concat(path, s.Via), " > "), s.Fix),
	}
	if s.edits != nil {
		d.SuggestedFixes = []analysis.SuggestedFix{{Message: s.Fix, TextEdits: s.edits}}
	}
	return d
}
