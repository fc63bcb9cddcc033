//go:build !js

package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

// starter is the folder of a game that "tickwire new" wrote.
type starter struct {
	t   *testing.T
	dir string
}

func newStarter(t *testing.T, kind, client string) starter {
	if testing.Short() {
		t.Skip("runs the Go toolchain")
	}
	testenv.DependOnSource(t)
	s := starter{t, filepath.Join(t.TempDir(), "my games", "coin-race")}
	var out bytes.Buffer
	if status := run(t.Context(), []string{"new", s.dir, "--kind", kind, "--client", client}, &out, &out); status != 0 || !strings.Contains(out.String(), "go run ./server") {
		t.Fatalf("status %d: %s", status, &out)
	}
	return s
}

func (s starter) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = s.dir
	return cmd
}

func (s starter) do(words ...string) string {
	s.t.Helper()
	text, err := s.command(words...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s", words, err, text)
	}
	return string(text)
}

func (s starter) serve() *testenv.Process {
	s.do("go", "build", "-ldflags=-w", "-o", "server.exe", "./server")
	return testenv.StartCommand(s.t, s.command(filepath.Join(s.dir, "server.exe"), "--listen", "127.0.0.1:0"))
}

// testAndServe writes a game in Go, runs its tests and serves it. It returns once the page is built.
func testAndServe(t *testing.T, kind string) (server *testenv.Process, address string) {
	s := newStarter(t, kind, "go")
	if text := s.do("go", "test", "-v", "./..."); !strings.Contains(text, "--- PASS: Test") || !strings.Contains(text, "OnABadNetwork") {
		t.Errorf("the game's tests did not run:\n%s", text)
	}
	server = s.serve()
	address = server.Match(`play at (\S+)\n`)
	built, err := http.Get(address + "wasm_exec.js")
	if err != nil {
		t.Fatal(err)
	}
	defer built.Body.Close()
	if text, _ := io.ReadAll(built.Body); built.StatusCode != http.StatusOK {
		t.Fatalf("%s", text)
	}
	return server, address
}

func TestNewWritesGamesThatPassAndPlay(t *testing.T) {
	t.Parallel()
	server, roomPage := testAndServe(t, "server")
	_, rollbackPage := testAndServe(t, "rollback")
	t.Run("in a browser", func(t *testing.T) {
		tab := launchForStarter(t)
		checkServerStarter(tab, server, roomPage)
		checkRollbackStarter(t, tab, rollbackPage)
	})
}

func TestNewRefusesAndWritesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.CopyFS("taken", starters); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		"":                                  "missing NAME",
		"taken":                             "is in use",
		"taken/starters/common/go.mod.tmpl": "is in use",
		"game --kind lockstep":              "server or rollback",
		"game --client lua":                 "go, ts or csharp",
		`ga"me`:                             "cannot name a game",
		"game --module https://a.example":   "a path of your own",
		"aux":                               "on Windows",
		"Con.1 --module a.example/game":     "on Windows",
		"game --module a.example/nul/game":  "on Windows",
		"vendor":                            "Go reserves",
		"game --module go":                  "Go reserves",
		"game --module golang.org/x/sys":    "a path of your own",
		"game --tickwire taken":             "is not in taken",
	} {
		var out bytes.Buffer
		if status := run(t.Context(), strings.Fields("new "+args), &out, &out); status == 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: status %d, %s", args, status, &out)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}
