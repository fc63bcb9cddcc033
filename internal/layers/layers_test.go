// Package layers_test keeps imports pointing downward, and heavy libraries in leaves.
package layers_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

const module = "github.com/tickwire/tickwire"

// The layers, lowest first.
const (
	bits = iota
	protocol
	parts
	models
	drivers
	services
	programs
	testsOnly
)

var layerNames = [...]string{"bits", "protocol", "parts", "models", "drivers", "services", "programs", "tests"}

// layers places each folder, with those below it unless they have a line of their own.
var layers = map[string]int{
	"wire": bits, "internal/schema": bits,

	"internal": protocol,

	"predict": parts, "bridge": parts, "guard": parts, "fixed": parts, "rating": parts,
	"report": parts, "replay": parts, "token": parts, "netsim": parts, "invite": parts, "ray": parts, "physics": parts, "save": parts,

	"internal/proto": models, "internal/world": models, "internal/server": models, "internal/client": models, "internal/debug": models,
	".": models, "rollback": models,

	"host": drivers, "transport": drivers, "sim": drivers,
	// What drivers share.
	"internal/session": drivers, "internal/route/member": drivers,
	"internal/listen": drivers, "internal/unsent": drivers, "internal/platform": drivers, "internal/devsecret": drivers,

	"match": services, "relay": services, "debugger": services, "metrics": services,
	"determinism": services, "engine": services, "internal/bind": services,

	"cmd": programs, "examples": programs, "scripts": programs,

	"internal/testenv": testsOnly, "internal/layers": testsOnly, "internal/soak": testsOnly, "match/internal/testdb": testsOnly,
	"internal/manual": testsOnly, "internal/roomtest": testsOnly,
}

// plumbing is no part of the library's API, so programs share it as it is.
var plumbing = []string{"internal/bind", "internal/origin", "internal/private", "internal/table", "internal/text"}

func layerOf(folder string) (layer int, ok bool) {
	for {
		layer, ok = layers[folder]
		cut := strings.LastIndexByte(folder, '/')
		if ok || cut < 0 {
			return layer, ok
		}
		folder = folder[:cut]
	}
}

func folderOf(importPath string) (string, bool) {
	if importPath == module {
		return ".", true
	}
	return strings.CutPrefix(importPath, module+"/")
}

// list returns one field of each package, such as its Imports, by folder.
func list(t *testing.T, goos, field string) map[string][]string {
	t.Helper()
	testenv.DependOnSource(t)
	cmd := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "./...")
	cmd.Dir, cmd.Stderr = testenv.Root(t), os.Stderr
	cmd.Env = append(cmd.Environ(), "GOOS="+goos, "GOARCH="+map[string]string{"linux": "amd64", "js": "wasm"}[goos])
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		folder, _ := folderOf(words[0])
		packages[folder] = words[1:]
	}
	return packages
}

func TestImportsPointDownward(t *testing.T) {
	for _, goos := range []string{"linux", "js"} {
		for folder, imports := range list(t, goos, "Imports") {
			layer, ok := layerOf(folder)
			if !ok {
				t.Errorf("%s is in no layer: add it to this test and to docs/architecture.md", folder)
				continue
			}
			for _, path := range imports {
				imported, own := folderOf(path)
				below, _ := layerOf(imported)
				switch {
				case own && below > layer:
					t.Errorf("%s (%s) imports %s (%s)", folder, layerNames[layer], imported, layerNames[below])
				case own && layer == programs && strings.HasPrefix(imported, "internal/") && !slices.Contains(plumbing, imported):
					t.Errorf("%s is a program, so it may not import %s", folder, imported)
				case layer <= models && (path == "net" || path == "net/http"):
					t.Errorf("%s must have no sockets, but imports %s", folder, path)
				}
			}
		}
	}
}

func TestTheCoresImportsPointOneWay(t *testing.T) {
	may := map[string][]string{
		"proto":  {},
		"world":  {"proto"},
		"server": {"proto", "world"},
		"client": {"proto"},
		"debug":  {"proto", "world", "server", "client"},
	}
	packages := list(t, "linux", "Deps")
	for name, allowed := range may {
		if slices.Contains(packages["internal/"+name], module) {
			t.Errorf("%s imports the root", name)
		}
		for other := range may {
			if imports := slices.Contains(packages["internal/"+name], module+"/internal/"+other); imports != slices.Contains(allowed, other) {
				t.Errorf("%s imports %s: %v", name, other, imports)
			}
		}
	}
}

func TestAProgramThatOnlyDialsLinksNoServer(t *testing.T) {
	testenv.DependOnSource(t)
	binary := filepath.Join(t.TempDir(), "dialer")
	if out, err := exec.Command("go", "build", "-o", binary, "-ldflags=-w", "./testdata/dialer").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	symbols, err := exec.Command("go", "tool", "nm", binary).Output()
	if err != nil {
		t.Fatal(err)
	}
	functions := func(pkg string) (names []string) {
		for _, match := range regexp.MustCompile(` T `+module+`/internal/`+pkg+`\.(\S+)`).FindAllSubmatch(symbols, -1) {
			if name := string(match[1]); name != "init" { // which makes its error values
				names = append(names, name)
			}
		}
		return names
	}
	if len(functions("client")) == 0 {
		t.Fatal("the symbols have no function of the client")
	}
	for _, pkg := range []string{"server", "world", "debug"} {
		if linked := functions(pkg); len(linked) > 0 {
			t.Errorf("it links %v of %s", linked, pkg)
		}
	}
}

func expectWithout(t *testing.T, goos string, folders []string, unwanted ...string) {
	packages := list(t, goos, "Deps")
	for _, folder := range folders {
		if len(packages[folder]) == 0 {
			t.Errorf("there is no package %s", folder)
		}
		for _, prefix := range unwanted {
			if slices.ContainsFunc(packages[folder], func(path string) bool { return strings.HasPrefix(path, prefix) }) {
				t.Errorf("on %s, %s links %s", goos, folder, prefix)
			}
		}
	}
}

func TestAGameLinksNoQUICOrSQLOrPrometheus(t *testing.T) {
	expectWithout(t, "linux", []string{".", "host", "host/peer", "host/lan", "host/page", "sim", "transport/udp", "examples/minimal"},
		"github.com/quic-go", "database/sql", "modernc.org", "github.com/jackc", "github.com/prometheus", "github.com/jakecoffman", "testing")
}

func TestTheQuickStartCompilesLittle(t *testing.T) {
	expectWithout(t, "linux", []string{"examples/quickstart/server"},
		"github.com/quic-go", "database/sql", "github.com/prometheus", "golang.org/x/tools", "go/")
	expectWithout(t, "linux", []string{"examples/quickstart"}, "fmt", "reflect", "net", "github.com")
}

func TestTheBrowserClientLinksNoHTTP(t *testing.T) {
	expectWithout(t, "js", []string{".", "host", "host/peer", "token", "transport/websocket", "transport/webtransport"},
		"net/http", "crypto/tls", "github.com/quic-go", "github.com/coder/websocket")
}

func TestAServersClientLinksNoPeerHandshakeOrResolver(t *testing.T) {
	expectWithout(t, "js", []string{"host"}, "github.com/flynn/noise", "crypto/ecdh", "vendor/golang.org/x/net/dns")
}
