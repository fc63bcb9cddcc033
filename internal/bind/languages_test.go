//go:build !js

package bind_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/bind"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
	"github.com/tickwire/tickwire/internal/testenv/firefox"
)

// run returns what a program prints, and fails the test if the program does.
func run(t testing.TB, dir string, command ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*testenv.Patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command, err, out, stderr.Bytes())
	}
	return string(out)
}

// prepare returns a folder with a script, and the game's bindings in its folder quest.
func prepare(t testing.TB, language, script string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("no library is built in short mode")
	}
	testenv.DependOnSource(t)
	dir := t.TempDir()
	must(bind.Run(t.Context(), bind.Config{Language: language, Package: "./testdata/quest", Out: filepath.Join(dir, "quest"), Matchmaker: true, PlayerHosted: true}))(t)
	must(0, os.WriteFile(filepath.Join(dir, script), must(os.ReadFile(filepath.Join("testdata", "scripts", script)))(t), 0o644))(t)
	return dir
}

// player is the command that plays the script, less the server's URL and the room's name.
type player struct {
	dir     string
	command []string
}

func (p player) play(t testing.TB, s services, name string) string {
	t.Helper()
	return run(t, p.dir, append(p.command, s.URL(), name)...)
}

func node(t testing.TB) []string {
	command := []string{testenv.Program(t, "node"), "--experimental-websocket"}
	if exec.Command(command[0], command[1], "-e", "WebSocket, process.getBuiltinModule('fs')").Run() != nil {
		testenv.Missing(t, "Node 20.16 or later")
	}
	return command
}

func typeScriptPlayer(t testing.TB) player {
	tsc, command := testenv.Program(t, "tsc"), node(t)
	dir := prepare(t, "ts", "script.ts")
	declarations := must(os.ReadFile(filepath.Join(dir, "quest", "index.d.ts")))(t)
	if left := regexp.MustCompile(`.*\b(nil|ctx|slices?|zero value|Err|Err[A-Z]\w*|Config\.\w+|DevServer)\b.*`).FindAll(declarations, -1); left != nil {
		t.Errorf("the declarations speak Go: %q", left)
	}
	must(0, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o644))(t)
	run(t, dir, tsc, "--strict", "--exactOptionalPropertyTypes", "--target", "es2022", "--module", "nodenext", "script.ts")
	return player{dir, append(command, "--input-type=module", "-e", `import { play } from "./script.js"; console.log(await play(...process.argv.slice(1)))`)}
}

func needsLinux(t testing.TB) {
	if runtime.GOOS != "linux" {
		t.Skip("the test knows only how Linux finds a library")
	}
}

func monoPlayer(t testing.TB) player {
	needsLinux(t)
	mcs, mono := testenv.Program(t, "mcs"), testenv.Program(t, "mono")
	testenv.Program(t, "gcc")
	dir := prepare(t, "csharp", "Script.cs")
	run(t, dir, mcs, "-optimize", "-warnaserror", "-codepage:utf8", "-out:script.exe", "Script.cs", "quest/QuestBindings.cs", "quest/QuestRuntime.cs")
	plugins := must(filepath.Glob(filepath.Join(dir, "quest", "Plugins", "*")))(t)
	return player{dir, []string{"env", "LD_LIBRARY_PATH=" + plugins[0], mono, "script.exe"}}
}

const project = `<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net%s.0</TargetFramework>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
    <InvariantGlobalization>true</InvariantGlobalization>
    <UseAppHost>false</UseAppHost>
  </PropertyGroup>
  <Import Project="quest/Quest.props" />
</Project>`

// dotnetPlayer skips even in CI, which has no .NET.
func dotnetPlayer(t testing.TB) player {
	if _, err := exec.LookPath("dotnet"); err != nil {
		t.Skip("needs dotnet")
	}
	dir := prepare(t, "csharp", "Script.cs")
	major, _, _ := strings.Cut(run(t, dir, "dotnet", "--version"), ".")
	must(0, os.WriteFile(filepath.Join(dir, "script.csproj"), fmt.Appendf(nil, project, major), 0o644))(t)
	run(t, dir, "env", "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1",
		"dotnet", "build", "--disable-build-servers", "--source", dir, "-p:NuGetAudit=false", "-c", "Release", "-o", "out")
	return player{dir, []string{"dotnet", "out/script.dll"}}
}

func cPlayer(t testing.TB, flags ...string) player {
	needsLinux(t)
	gcc := testenv.Program(t, "gcc")
	dir := prepare(t, "c", "script.c")
	run(t, dir, append([]string{gcc, "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Iquest", "script.c", "-Lquest", "-lquest", "-Wl,-rpath,$ORIGIN/quest", "-o", "script"}, flags...)...)
	return player{dir, []string{"./script"}}
}

func TestTheScriptFromTypeScript(t *testing.T) {
	t.Parallel()
	s, p := serve(t), typeScriptPlayer(t)
	t.Run("Node", func(t *testing.T) { s.expectScript(t, "node", func() string { return p.play(t, s, "node") }) })

	s.Handle("/files/", http.StripPrefix("/files", http.FileServer(http.Dir(p.dir))))
	s.Handle("/page", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><script type="module">
			import { play } from "./files/script.js";
			window.seen = await play(location.origin, location.search.slice(1)).catch((error) => error + "\n" + error.stack);
		</script>`)
	}))
	t.Run("Chromium", func(t *testing.T) {
		tab := chromium.Launch(t, chromium.Options{})
		s.expectScript(t, "chromium", func() string {
			tab.Do(chromedp.Navigate(s.URL() + "/page?chromium"))
			tab.WaitFor("window.seen")
			return chromium.Eval[string](tab, "seen")
		})
	})
	t.Run("Firefox", func(t *testing.T) {
		browser := firefox.Launch(t)
		s.expectScript(t, "firefox", func() string {
			tab := browser.Open(s.URL() + "/page?firefox")
			tab.WaitFor("window.seen")
			return firefox.Eval[string](tab, "seen")
		})
	})
}

func TestTheScriptFromCSharpOnMono(t *testing.T) {
	t.Parallel()
	s, p := serve(t), monoPlayer(t)
	s.expectScript(t, "mono", func() string { return p.play(t, s, "mono") })
}

func TestTheScriptFromCSharpOnDotNet(t *testing.T) {
	s, p := serve(t), dotnetPlayer(t)
	s.expectScript(t, "dotnet", func() string { return p.play(t, s, "dotnet") })
}

// This one is not parallel, so that those for C# find its library's packages in Go's cache.
func TestTheScriptFromCUnderTheSanitisers(t *testing.T) {
	s, p := serve(t), cPlayer(t, "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
	s.expectScript(t, "c", func() string { return p.play(t, s, "c") })
	run(t, p.dir, testenv.Program(t, "g++"), "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-x", "c++", "quest/quest.h")
}

// BenchmarkRead1000 reads 1,000 moving entities on each of 600 frames, through a binding and then
// from Go on the same platform. It reports the 10th percentile of each, which leaves out the frames
// that the system interrupted, and their ratio.
func BenchmarkRead1000(b *testing.B) {
	s, dir := serve(b), b.TempDir()
	native := func(testing.TB) player {
		run(b, ".", "go", "build", "-o", dir, "./testdata/reader")
		return player{dir, []string{"./reader"}}
	}
	wasm := func(t testing.TB) player {
		run(b, ".", "env", "GOOS=js", "GOARCH=wasm", "go", "build", "-o", filepath.Join(dir, "reader.wasm"), "./testdata/reader")
		support := filepath.Join(strings.TrimSpace(run(b, ".", "go", "env", "GOROOT")), "lib", "wasm", "wasm_exec_node.js")
		return player{dir, append(node(t), support, "reader.wasm")}
	}
	for _, c := range []struct {
		name              string
		binding, baseline func(testing.TB) player
	}{
		{"C", func(t testing.TB) player { return cPlayer(t, "-O2") }, native},
		{"Mono", monoPlayer, native},
		{"DotNet", dotnetPlayer, native},
		{"TypeScript", typeScriptPlayer, wasm},
	} {
		b.Run(c.name, func(b *testing.B) {
			players := [2]player{c.binding(b), c.baseline(b)}
			var ns [2]float64
			for b.Loop() {
				for i, p := range players {
					ns[i] += must(strconv.ParseFloat(strings.TrimSpace(p.play(b, s, "crowd")), 64))(b)
				}
			}
			b.ReportMetric(ns[0]/float64(b.N), "ns/op")
			b.ReportMetric(ns[1]/float64(b.N), "go-ns/op")
			b.ReportMetric(ns[0]/ns[1], "x-go")
		})
	}
}
