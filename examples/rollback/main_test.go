//go:build !js

package main

import (
	"testing"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/rollback"
)

func TestStepIsDeterministic(t *testing.T) {
	if err := rollback.SyncTest(rollback.Game[Rope, Hands]{Step: step}, rollback.SyncConfig[Rope, Hands]{}); err != nil {
		t.Error(err)
	}
}

func TestBothPlayersSeeTheSameEnd(t *testing.T) {
	server, err := relay.Listen(t.Context(), "localhost:0", relay.ServerConfig{})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(t.Context()) }()
	network := peer.Config{Relay: server.Addr(), Code: invite.NewCode(), Net: "rtt=40ms,loss=5%"}
	network.Timeout, network.ConnectTimeout = testenv.Patience, testenv.Patience
	ends := make(chan Rope)
	for _, code := range []string{"", network.Code.String()} {
		go func() {
			var last Rope
			pull := func() Hands { return Hands{Pull: code != ""} }
			if err := play(code, network, pull, func(rope *Rope, _ int) { last = *rope }); err != nil {
				t.Error(err)
			}
			ends <- last
		}()
	}
	if a, b := <-ends, <-ends; a != b || a.Knot != goal {
		t.Errorf("the ends are %+v and %+v", a, b)
	}
}
