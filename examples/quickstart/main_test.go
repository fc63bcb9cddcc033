//go:build unix

package main

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
)

func TestItServesTheGameAndLeavesNothingBehind(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the Go toolchain")
	}
	testenv.DependOnSource(t)
	// With compiler flags here, the program uses none of its own, and so shares the other tests' packages.
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -gcflags=./absent=")
	program := filepath.Join(t.TempDir(), "quickstart")
	if out, err := exec.Command("go", "build", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// From cold caches, compiling would outlast a wait for the address.
	out, err := exec.Command(program, "duel").CombinedOutput()
	if err == nil || !strings.HasPrefix(string(out), "Building the arena") || !strings.Contains(string(out), "tickwire demo duel") {
		t.Fatalf("asked for the duel: %v\n%s", err, out)
	}

	scratch := t.TempDir()
	cmd := exec.Command(program, "--listen", "localhost:0", "--open=false")
	cmd.Env = append(cmd.Environ(), "TMPDIR="+scratch)
	started := testenv.StartCommand(t, cmd)
	t.Cleanup(func() { _ = cmd.Process.Signal(os.Interrupt); started.Wait() }) // a kill would orphan the server
	game := started.Match(`Play at (\S+)\n`)
	for path, want := range map[string]string{"": "<canvas", "main.wasm": "\x00asm", "../": "Quick match"} {
		response, err := http.Get(game + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(body), want) {
			t.Errorf("%s: %s: %.200q", path, response.Status, body)
		}
	}
	if status := started.Stop(os.Interrupt); status != 0 {
		t.Errorf("it stopped with status %d", status)
	}
	if left, _ := filepath.Glob(filepath.Join(scratch, "tickwire-[qd]*")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestItsFlagsSpareThePlumbingAndOptimiseTheGame(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the Go toolchain")
	}
	testenv.DependOnSource(t)
	t.Setenv("GOFLAGS", "")
	plan, err := exec.Command("go", slices.Concat([]string{"build", "-a", "-n", "-o", os.DevNull}, serverFlags(), []string{"./server"})...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, plan)
	}
	for pkg, optimised := range map[string]bool{"net/http": false, module + "/rollback": false, module: true, module + "/examples/arena": true} {
		compile := regexp.MustCompile(`/compile .* -p ` + regexp.QuoteMeta(pkg) + ` .*`).Find(plan)
		if compile == nil || bytes.Contains(compile, []byte(" -N ")) == optimised {
			t.Errorf("%s is compiled by %q", pkg, compile)
		}
	}
}
