//go:build !js

package main

import (
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

func TestDebugJoinsAProductionServerByKeyOrGrant(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	key := filepath.Join(t.TempDir(), "server.key")
	testenv.Start(t, "keygen", key).Wait()
	server, err := host.Listen(t.Context(), "127.0.0.1:0", host.Config{KeyFile: key, Log: slog.New(slog.DiscardHandler)})
	must(err)
	room, err := tickwire.NewRoom(tickwire.NewGame("empty"), tickwire.RoomConfig{})
	must(err)
	must(server.AddRoom("", room))
	go func() { _ = server.Serve(t.Context()) }()
	addr := strings.Trim(strings.TrimPrefix(server.URL(), "http://"), "/")
	grantFile := func(roles token.Role) string {
		grant, err := server.Minter().Mint(token.Claims{Roles: roles})
		must(err)
		text, err := json.Marshal(grant)
		must(err)
		path := filepath.Join(t.TempDir(), "grant.json")
		must(os.WriteFile(path, []byte(testenv.SavedForms(string(text))["UTF-16LE"]), 0o600)) // as PowerShell's > saves it
		return path
	}
	for _, c := range []struct {
		args   []string
		says   string
		status int
	}{
		{[]string{"--key", key}, "The debugger is at", 0},
		{[]string{"--grant", grantFile(token.Admin)}, "The debugger is at", 0},
		{[]string{"--grant", grantFile(token.Player)}, "admin role", 1},
		{nil, "needs --key or --grant", 1},
		{[]string{"--listen", "0.0.0.0:0"}, "only on loopback", 2},
	} {
		debug := testenv.Start(t, append([]string{"debug", "--open=false", "--server", addr}, c.args...)...)
		debug.Match("(" + c.says + ")")
		end := debug.Wait
		if c.status == 0 {
			end = func() int { return debug.Stop(os.Interrupt) }
		}
		if status := end(); status != c.status {
			t.Errorf("%v: exit status %d, want %d", c.args, status, c.status)
		}
	}
}
