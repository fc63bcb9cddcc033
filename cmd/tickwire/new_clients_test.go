//go:build !js

package main

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

func TestTheTypeScriptStarterPlaysByTouch(t *testing.T) {
	t.Parallel()
	npm := testenv.Program(t, "npm")
	s := newStarter(t, "server", "ts")
	if s.command(npm, "install", "--prefix", "web", "--no-audit", "--no-fund").Run() != nil {
		testenv.Missing(t, "the npm registry")
	}
	s.do(npm, "run", "build", "--prefix", "web")
	// With no WebGL, Phaser draws on a canvas that can be read back.
	tab := chromium.Launch(t, chromium.Options{Flags: map[string]any{"window-size": "400,400", "disable-3d-apis": true}})
	server := s.serve()
	checkServerStarter(tab, server, server.Match(`play at (\S+)\n`))
}

func TestTheCSharpStarterPlaysAMatch(t *testing.T) {
	t.Parallel()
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
