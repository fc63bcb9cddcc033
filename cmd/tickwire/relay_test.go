//go:build !js

package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/token"
)

func TestRelayCommand(t *testing.T) {
	keyFile, first, second := filepath.Join(t.TempDir(), "relay.key"), token.NewKey(), token.NewKey()
	if err := (token.Keys{first}).Save(keyFile); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var log testenv.Output
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, []string{"relay", "--listen", "127.0.0.1:0", "--webtransport", "127.0.0.1:0", "--key", keyFile}, io.Discard, &log)
	}()
	logged := func(text string) {
		testenv.Eventually(t, text, func() bool { return strings.Contains(log.String(), text) })
	}
	logged("listening")
	addr := regexp.MustCompile(`addr=(\S+)`).FindStringSubmatch(log.String())[1]

	create := func(key token.Key) error {
		session, _ := rollback.New(duel.Game(), rollback.Config{})
		code := invite.NewCode()
		match, err := peer.Accept(session,
			invite.Invitation{Code: code, Ticket: invite.NewTicket(key, code, time.Now().Add(time.Hour)), Relay: addr, Founder: true},
			peer.Config{Listen: "127.0.0.1:0", ConnectTimeout: testenv.Patience})
		if err != nil {
			return err
		}
		defer match.Close()
		return match.Wait(ctx)
	}
	admitsOnly := func(good, bad token.Key) {
		t.Helper()
		if admitted, refused := create(good), create(bad); admitted != nil || !errors.Is(refused, tickwire.ErrRefused) {
			t.Fatal(admitted, refused)
		}
	}
	admitsOnly(first, second)
	if err := os.WriteFile(keyFile, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	logged("keeping the old keys")
	admitsOnly(first, second)
	if err := (token.Keys{second}).Save(keyFile); err != nil {
		t.Fatal(err)
	}
	logged("keys changed")
	admitsOnly(second, first)

	for path, want := range map[string]string{"/healthz": "ok", "/metrics": "tickwire_relay_joins_total 3", "/relay": `"cert_hashes"`} {
		answer, err := http.Get("http://" + addr + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(answer.Body)
		if answer.Body.Close(); !strings.Contains(string(body), want) {
			t.Errorf("%s lacks %s:\n%s", path, want, body)
		}
	}
	if stop(); <-status != 0 {
		t.Fatal(log.String())
	}
}

func TestRelayUsageErrors(t *testing.T) {
	for args, want := range map[string]string{
		"--listen 7778":            "host:port",
		"--max-peers-per-room 300": "from 2 to 255",
		"--max-rooms -1":           "negative",
		"--peer-rate 100":          "less than one packet",
		"--idle 1s":                "would drop live peers",
		"--trusted-proxies hall":   "10.0.0.0/8",
		"--tls-key key.pem":        "needs --tls-cert",
	} {
		var stderr bytes.Buffer
		status := run(t.Context(), strings.Fields("relay "+args), io.Discard, &stderr)
		if status != exitUsage || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: status %d, %s", args, status, &stderr)
		}
	}
}
