package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/token"
)

// runKeyCommand checks the exit status, and returns what went to either stream.
func runKeyCommand(t *testing.T, status int, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if got := run(t.Context(), args, &out, &out); got != status {
		t.Fatalf("%q exited with %d, want %d: %s", args, got, status, &out)
	}
	return out.String()
}

func TestKeygenRotatesInThreeSteps(t *testing.T) {
	path := filepath.Join(t.TempDir(), "server.key")
	step := func(status int, flags ...string) token.Keys {
		t.Helper()
		out := runKeyCommand(t, status, append([]string{"keygen", path}, flags...)...)
		keys, err := token.LoadKeys(path)
		if err != nil || strings.Contains(out, keys[0].Hex()) {
			t.Fatalf("%v, after printing %s", err, out)
		}
		return keys
	}
	old := step(0)[0]
	step(exitFailure)
	step(exitFailure, "--promote")
	step(exitUsage, "--add", "--promote")
	added := step(0, "--add")
	promoted, retired := step(0, "--promote"), step(0, "--retire", "--json")
	if next := added[1]; added[0] != old || !slices.Equal(promoted, token.Keys{next, old}) || !slices.Equal(retired, token.Keys{next}) {
		t.Errorf("from %v the file went through %v, %v and %v", old, added, promoted, retired)
	}
	if printed, err := token.ParseKeys([]byte(runKeyCommand(t, 0, "keygen"))); err != nil || printed[0] == old {
		t.Errorf("without a file it printed %v, %v", printed, err)
	}
}

func TestTokenMintsAGrant(t *testing.T) {
	keyFile, raw := filepath.Join(t.TempDir(), "server.key"), filepath.Join(t.TempDir(), "token")
	runKeyCommand(t, 0, "keygen", keyFile)
	base := []string{"token", "--key", keyFile, "--server", "192.0.2.1:7777"}
	out := runKeyCommand(t, 0, append(base, "--server", "https://a.example", "--cert-hash", strings.Repeat("AB:", 32), "--raw", raw, "--json")...)
	var grant token.Grant
	if err := json.Unmarshal([]byte(out), &grant); err != nil || len(grant.Endpoints) != 2 || len(grant.Endpoints[1].CertHashes) != 1 {
		t.Fatalf("%v: %s", err, out)
	}
	written, _ := os.ReadFile(raw)
	if wrapped, err := token.FromNetcode(written); err != nil || wrapped.Endpoints[0].Address != "192.0.2.1:7777" {
		t.Errorf("the raw token is for %v, %v", wrapped, err)
	}
	runKeyCommand(t, exitFailure, append(base, "--raw", keyFile)...)
	for want, flags := range map[string][]string{
		"unknown role": {"--roles", "king"},
		"port":         {"--server", "example.com"},
		"https":        {"--cert-hash", "00"},
		"positive":     {"--lifetime", "0s"},
		"only 246 fit": {"--data", strings.Repeat("x", 300)},
	} {
		if out := runKeyCommand(t, exitUsage, append(base, flags...)...); !strings.Contains(out, want) {
			t.Errorf("%q: no mention of %q in %s", flags[0], want, out)
		}
	}
}
