//go:build !js

package main

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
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
	s := starter{t, filepath.Join(t.TempDir(), "coin-race")}
	var out bytes.Buffer
	if status := run(t.Context(), []string{"new", s.dir, "--kind", kind, "--client", client}, &out, &out); status != 0 {
		t.Fatalf("status %d: %s", status, &out)
	}
	return s
}

func (s starter) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = s.dir
	return cmd
}

func (s starter) do(words ...string) {
	s.t.Helper()
	if text, err := s.command(words...).CombinedOutput(); err != nil {
		s.t.Fatalf("%v: %v\n%s", words, err, text)
	}
}

func (s starter) serve() *testenv.Process {
	s.do("go", "build", "-o", "server.exe", "./server")
	return testenv.StartCommand(s.t, s.command(filepath.Join(s.dir, "server.exe"), "--listen", "127.0.0.1:0"))
}

func TestTheTypeScriptStarterDrawsItsPlayer(t *testing.T) {
	npm := testenv.Program(t, "npm")
	s := newStarter(t, "server", "ts")
	if s.command(npm, "install", "--prefix", "web", "--no-audit", "--no-fund").Run() != nil {
		testenv.Missing(t, "the npm registry")
	}
	s.do(npm, "run", "build", "--prefix", "web")
	// With no WebGL, Phaser draws on a canvas that can be read back.
	tab := chromium.Launch(t, chromium.Options{Flags: map[string]any{"window-size": "400,400", "disable-3d-apis": true}})
	tab.Do(chromedp.Navigate(s.serve().Match(`play at (\S+)\n`)))
	tab.WaitFor(`new Uint32Array(document.querySelector("canvas").getContext("2d").getImageData(0, 0, 800, 600).data.buffer).includes(0xffffc24c)`)
}

func TestTheCSharpStarterPlaysAMatch(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test knows only how Linux finds a library")
	}
	mcs, mono := testenv.Program(t, "mcs"), testenv.Program(t, "mono")
	s := newStarter(t, "rollback", "csharp")
	s.do("go", "generate", "./game")
	s.do(mcs, "-out:client.exe", "-recurse:client/*.cs")
	plugins, _ := filepath.Glob(filepath.Join(s.dir, "client", "Game", "Plugins", "*"))
	play := []string{"env", "LD_LIBRARY_PATH=" + plugins[0], mono, "client.exe", s.serve().Match(`client -- (\S+)\n`)}
	first := testenv.StartCommand(t, s.command(play...))
	testenv.StartCommand(t, s.command(append(play, first.Match(`client -- \S+ (\S+)\n`))...))
	first.Match(`Score ([1-9])`)
}
