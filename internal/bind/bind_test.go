//go:build !js

package bind_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/bind"
	"github.com/tickwire/tickwire/internal/testenv"
)

func TestMistakesAreNamedWithTheirFix(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the Go toolchain")
	}
	const quest = "./testdata/quest"
	for want, c := range map[string]bind.Config{
		"choose ts, csharp or c":           {Language: "lua", Package: quest},
		"consoles are not supported":       {Language: "c", Package: quest, Target: "switch/arm64"},
		"the same wasm runs everywhere":    {Language: "ts", Package: quest, Target: "linux/arm64"},
		"install the Android NDK":          {Language: "csharp", Package: quest, Target: "android/arm64", CC: "absent-cc --flag"},
		"absent cc was not found; install": {Language: "c", Package: quest, CC: `"absent cc"`},
		"cannot name a library":            {Language: "ts", Package: quest, Name: "../up"},
		"attach its rules in that package": {Language: "ts", Package: "./testdata/reader"},
		"has no game":                      {Language: "ts", Package: "../text"},
		"with --game: Game, Tug":           {Language: "ts", Package: quest, Game: "Tag"},
		"inside the game's module":         {Language: "ts", Package: "./absent"},
	} {
		c.Out = filepath.Join(t.TempDir(), "out")
		if _, err := bind.Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if _, err := os.Stat(c.Out); err == nil {
			t.Errorf("%s: something was written", want)
		}
	}
}

// A tidy module lacks the sums of what only the library imports, and its internal package is out
// of reach of a main package elsewhere.
func TestAnInternalPackageOfATidyModuleIsRead(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the Go toolchain")
	}
	dir, root := t.TempDir(), testenv.Root(t)
	for name, text := range map[string]string{
		"go.mod": fmt.Sprintf("module example.com/tidy\ngo 1.26.0\nrequire github.com/tickwire/tickwire v0.0.0\nreplace github.com/tickwire/tickwire => %q\n", root),
		"go.sum": string(must(os.ReadFile(filepath.Join(root, "go.sum")))(t)),
		"internal/game/game.go": `package game
			import "github.com/tickwire/tickwire"
			var game = tickwire.NewGame("tidy")
			var pad = tickwire.Input[int8](game, "pad")`,
	} {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))(t)
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))(t)
	}
	run(t, dir, "go", "list", "-mod=mod", "-deps", "./...") // requires only what the game imports
	before := must(os.ReadFile(filepath.Join(dir, "go.mod")))(t)
	_, err := bind.Run(t.Context(), bind.Config{Language: "ts", Dir: dir, Package: "./internal/game", Out: t.TempDir(), PlayerHosted: true})
	if err == nil || !strings.Contains(err.Error(), `input "pad" has no rule`) {
		t.Errorf("got %v", err)
	}
	if after := must(os.ReadFile(filepath.Join(dir, "go.mod")))(t); string(after) != string(before) {
		t.Errorf("go.mod became:\n%s", after)
	}
}

func TestTheCompiledTypeScriptIsCurrent(t *testing.T) {
	tsc := testenv.Program(t, "tsc")
	pinned := regexp.MustCompile(`typescript_version=(\S+)`).FindSubmatch(must(os.ReadFile(filepath.Join(testenv.Root(t), ".ci", "run")))(t))[1]
	if strings.TrimSpace(run(t, ".", tsc, "--version")) != "Version "+string(pinned) {
		testenv.Missing(t, "tsc "+string(pinned))
	}
	dir := t.TempDir()
	run(t, ".", tsc, "-p", "ts", "--outDir", dir)
	for _, name := range []string{"runtime.js", "runtime.d.ts"} {
		if string(must(os.ReadFile(filepath.Join(dir, name)))(t)) != string(must(os.ReadFile(filepath.Join("ts", "compiled", name)))(t)) {
			t.Errorf("%s is out of date; run tsc -p internal/bind/ts", name)
		}
	}
}

func TestTypeScriptKnowsEachErrorCode(t *testing.T) {
	var want []string
	for _, found := range regexp.MustCompile(`(?m)^\t// (\w+) (?:is no error|means)`).FindAllSubmatch(must(os.ReadFile("../boundary/code.go"))(t), -1) {
		want = append(want, string(found[1]))
	}
	list := regexp.MustCompile(`(?s)const codes = \[(.*?)\]`).FindSubmatch(must(os.ReadFile("ts/runtime.ts"))(t))[1]
	got := regexp.MustCompile(`\w+`).FindAllString(string(list), -1)
	if !strings.EqualFold(strings.Join(got, " "), strings.Join(want, " ")) || len(want) < 40 {
		t.Errorf("TypeScript has %v, and Go %v", got, want)
	}
}
