//go:build !js

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

func TestNewWritesGamesThatBuildAndPass(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the Go toolchain")
	}
	testenv.DependOnSource(t)
	for _, kind := range []string{"server", "rollback"} {
		t.Run(kind, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "my games", "coin-race")
			var out bytes.Buffer
			if status := run(t.Context(), []string{"new", dir, "--kind", kind}, &out, &out); status != 0 || !strings.Contains(out.String(), "go run ./server") {
				t.Fatalf("status %d: %s", status, &out)
			}
			goCommand := func(env []string, args ...string) string {
				cmd := exec.Command("go", args...)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
				text, err := cmd.CombinedOutput()
				if err != nil {
					t.Errorf("go %s: %v\n%s", args, err, text)
				}
				return string(text)
			}
			if text := goCommand(nil, "test", "-v", "./..."); !strings.Contains(text, "--- PASS: Test") || !strings.Contains(text, "OnABadNetwork") {
				t.Errorf("the game's tests did not run:\n%s", text)
			}
			goCommand([]string{"GOOS=js", "GOARCH=wasm"}, "build", "-o", os.DevNull, "./client")
		})
	}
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
