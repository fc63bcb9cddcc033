//go:build !js

package main

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/testenv"
)

func TestTheTypeScriptStartersPlay(t *testing.T) {
	t.Parallel()
	npm := testenv.Program(t, "npm")
	s := newStarter(t, "server", "ts")
	if s.command(npm, "install", "--prefix", "web", "--no-audit", "--no-fund").Run() != nil {
		testenv.Missing(t, "the npm registry")
	}
	s.do(npm, "run", "build", "--prefix", "web")
	tab := launchForStarter(t)
	server := s.serve()
	checkServerStarter(tab, server, server.Match(`play at (\S+)\n`))
	tab.Do(chromedp.Navigate("about:blank"))

	peers := newStarter(t, "rollback", "ts")
	if err := os.Rename(filepath.Join(s.dir, "web", "node_modules"), filepath.Join(peers.dir, "web", "node_modules")); err != nil {
		t.Fatal(err)
	}
	peers.do(npm, "run", "build", "--prefix", "web")
	checkRollbackStarter(t, tab, peers.serve().Match(`play at (\S+)\n`))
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
