package determinism_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/determinism"
	"github.com/tickwire/tickwire/internal/testenv"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the generated functions")
	functions = flag.Int("functions", 400, "how many functions to generate")
)

// library is compiled twice: beside the generated functions, and as a package that they import.
const library = `
type F = FLOAT
type Metres F
type Vec struct{ X, Y F }
type Twin Vec
type Body struct {
	Pos, Vel Vec
	Arr      [2]F
	Mass     F
	Next     *Body
}
type Mover interface{ Move() }

var Global F

func Same(x F) F                      { return x }
func Sum(x, y F) F                    { return x + y }
func Half(x F) F                      { return x / 2 }
func Swap(x, y F) (F, F)              { return y, x }
func Set(p *F, x F)                   { *p = x }
func Total(xs ...F) F                 { return xs[0] + xs[1] }
func Pick[T any](c bool, x, y T) T    { if c { return x }; return y }
func Rounded[T ~FLOAT](x, y T) T      { return T(x * y) }
func Twice(f func())                  { f(); f() }
func Once(yield func(int) bool)       { yield(0) }
func New(x F) *Vec                    { return &Vec{X: x} }
func (v Vec) Plus(w Vec) Vec          { return Vec{v.X + w.X, v.Y + w.Y} }
func (v *Vec) Scale(k F)              { v.X *= k }
func (b *Body) Damp(k F)              { b.Vel.Y *= k }
func (b *Body) Move()                 { b.Pos.Y += b.Vel.Y }
func (b *Body) Speed() F              { return b.Vel.X }
func (b *Body) Velocity() *Vec        { return &b.Vel }
`

// In these patterns E is an expression, P a place, S a statement, and L the library.
var grammar = map[rune][]string{
	'P': {"x", "x", "y", "v.X", "v.Y", "d[0]", "d[1]", "d[i&1]", "s.Vel.X", "s.Vel.Y", "s.Pos.X", "s.Arr[1]", "s.Next.Mass",
		"s.Velocity().X", "xs[0]", "xs[i]", "*p", "§L.Global"},
	'E': {"a", "b", "§P", "§P", "§P", "§P", "§P", "(§P * a)", "(§P * b)", "(§E * §P)", "(a * 0.3)", "(§E * 2)", "(§E * -1)", "(§P * 0.5)", "(§P / 4)",
		"(§E / b)", "(§E + §P)", "(a - §E)", "(-(§E))", "F(§E)", "F(§E * a)", "F(§L.Metres(§E))", "min(§E, a)", "real(complex(§E, a))",
		"§L.Same(§E)", "§L.Sum(§E, a)", "§L.Half(§P)", "§L.Total(§E, b)", "§L.Pick(true, §E, a)", "§L.Rounded(§E, a)", "§L.New(§E).X", "s.Speed()",
		"any(§E).(F)", "[2]F{§E, a}[0]", "func() F { return §P }()", "F(math.Abs(float64(§E)))"},
	'S': {"§P = §E", "§P = §E", "§P = §E", "§P += §P", "§P += §P", "§P -= §E", "§P *= a", "(§P)++", "x, y = §L.Swap(§E, §P)",
		"d = [2]F{§E, §E}", "v = §L.Vec{X: §E, Y: §P}", "v = §L.Vec(§L.Twin(v))", "s.Vel = v", "v = s.Vel", "s.Arr = d", "s.Pos = s.Pos.Plus(v)",
		"xs = []F{§E, a}", "xs = d[:]", "p = &§P", "§L.Set(&§P, §E)", "s.Vel.Scale(a)", "s.Damp(b)", "s.Move()", "§L.Mover(s).Move()",
		"if c { §S }", "if c { §S } else { §S }", "if c { §P = 0; return }", "if k := 1; k > 0 { §S }", "switch i { case 0: §S; case 1: §S }",
		"for range i { §S; §S }", "for j := 0; j < i; j++ { §S; if c { break } }", "for _, e := range d { §P += e }", "for range §L.Once { §S }",
		"func() { §S }()", "{ f := func() { §S }; §S; f() }", "§L.Twice(func() { §S })", "{ move := s.Move; §S; move() }"},
}

var (
	symbol = regexp.MustCompile(`§[EPS]`)
	// A product in the function's own package is reported once, and not for each caller.
	multiplies = regexp.MustCompile(`Half|Scale|Damp`)
)

func pick(r *rand.Rand, choices []string) string { return choices[r.IntN(len(choices))] }

func expand(r *rand.Rand, pattern string, places []string, depth int) string {
	return symbol.ReplaceAllStringFunc(pattern, func(found string) string {
		name := []rune(found)[1]
		choices := grammar[name]
		if name == 'P' {
			choices = places
		} else if depth > 2 {
			choices = choices[:5]
		}
		return expand(r, pick(r, choices), places, depth+1)
	})
}

// known are bodies that once passed, or that the grammar is unlikely to find.
var known = []string{
	"d = [2]F{a * b, b * b}; xs[0] += d[0]",
	"x = a * b; if c { x = 0; return }; *p += x",
	"z := complex128(complex(a, b)); *p = F(real(complex128(z * z)))",
	"z := complex(a, b); z *= z; *p = imag(z)",
	"*p -= *p * 0.5",
	"s.Damp(a); s.Move()",
	"if k := 1; k > 0 { x = a * b }; *p += x",
	"*p = (a * b) * 2",
	"*p = F(math.Dim(float64(a)*float64(b), 1))",
	"_, f := math.Modf(float64(a) * float64(b)); *p = F(f)",
}

// writeModule writes a function on each line, and returns their bodies.
func writeModule(t *testing.T, dir, float string, r *rand.Rand) (bodies []string) {
	shared := strings.ReplaceAll(library, "FLOAT", float)
	source := "//tickwire:deterministic\npackage game; import (\"math\"; \"fused.test/game/lib\"); const _ = math.Pi\n"
	for n := range *functions / 2 {
		pattern := "§P = §P * b; " + strings.Repeat("§S; ", r.IntN(4)) + "§P += §E"
		if n < len(known) {
			pattern = known[n]
		}
		// With few places, what is stored is often what is read.
		places := []string{pick(r, grammar['P']), pick(r, grammar['P']), pick(r, grammar['P'])}
		body := expand(r, pattern, places, 0)
		qualifier := "lib."
		if n%2 == 0 && !multiplies.MatchString(body) {
			qualifier = ""
		}
		body = strings.ReplaceAll(body, "§L.", qualifier)
		source += fmt.Sprintf("func G%d(s *%[2]sBody, xs []F, p *F, a, b, x, y F, i int, c bool) { v, d := %[2]sVec{X: a, Y: b}, [2]F{a, b}; "+
			"{ %s }; lib.Keep(x, y, v.X, v.Y, d[0], d[1]) }\n", n, qualifier, body)
		bodies = append(bodies, body)
	}
	for name, content := range map[string]string{
		"go.mod":     "module fused.test/game\ngo 1.26\n",
		"game.go":    source,
		"own.go":     "package game\n" + shared,
		"lib/lib.go": "package lib\n" + shared + "//go:noinline\nfunc Keep(a, b, c, d, e, f F) {}\n",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return bodies
}

// firstLine is where writeModule puts G0.
const firstLine = 3

// fusedOnArm64 returns the generated functions whose assembly has a fused instruction.
func fusedOnArm64(t *testing.T, dir string) map[int]bool {
	build := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-S", ".")
	build.Dir = dir
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64")
	assembly, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %.2000s", err, assembly)
	}
	name := regexp.MustCompile(`^fused\.test/game\.G(\d+)`)
	instruction := regexp.MustCompile(`\tFN?M(ADD|SUB)[SD]\t`)
	fused := map[int]bool{}
	var function []string
	for line := range strings.Lines(string(assembly)) {
		if strings.Contains(line, " STEXT") {
			function = name.FindStringSubmatch(line)
		} else if function != nil && instruction.MatchString(line) {
			n, _ := strconv.Atoi(function[1])
			fused[n] = true
		}
	}
	return fused
}

func TestWhatTheCompilerFusesIsReported(t *testing.T) {
	testenv.DependOnSource(t)
	r := rand.New(rand.NewPCG(*seed, 0))
	for _, float := range []string{"float32", "float64"} {
		dir := t.TempDir()
		bodies := writeModule(t, dir, float, r)
		fused := fusedOnArm64(t, dir)
		report, err := determinism.Check(t.Context(), dir, ".")
		if err != nil {
			t.Fatal(err)
		}
		reported := map[int]bool{}
		for _, f := range report.Findings {
			if f.Kind == "fused" && filepath.Base(f.File) == "game.go" {
				reported[f.Line-firstLine] = true
			}
		}
		var spared int // the language lets most of these be fused, but this compiler does not
		for n, body := range bodies {
			switch {
			case fused[n] && !reported[n]:
				t.Errorf("%s: fused with no report: %s", float, body)
			case !fused[n] && n < len(known):
				t.Errorf("%s: this no longer tests anything: %s", float, body)
			case !fused[n] && reported[n]:
				spared++
			}
		}
		counts := fmt.Sprintf("%s: %d of %d are fused, and %d others are reported", float, len(fused), len(bodies), spared)
		t.Log(counts)
		if len(fused) < len(bodies)/3 || spared > len(bodies)/3 {
			t.Error(counts)
		}
	}
}
