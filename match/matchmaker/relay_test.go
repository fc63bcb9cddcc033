//go:build !js

package matchmaker_test

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/token"
)

func TestInvitationsLetPeersMeetAtARelayWithAKey(t *testing.T) {
	ctx, key, quiet := t.Context(), token.NewKey(), slog.New(slog.DiscardHandler)
	server := must(relay.Listen(ctx, "localhost:0", relay.ServerConfig{Config: relay.Config{Keys: token.Keys{key}, Log: quiet}}))(t)
	go func() { _ = server.Serve(ctx) }()
	service := must(matchmaker.New(ctx, matchmaker.Config{
		Modes: []matchmaker.Mode{{Name: "peer", Peer: true}}, Relays: []matchmaker.Relay{{Region: "eu", Address: server.Addr(), Key: key}}, Log: quiet,
	}))(t)
	go service.Run(ctx)

	type tally struct{ Sum uint32 }
	type press struct{ N uint8 }
	game := rollback.Game[tally, press]{Name: "tally", Step: func(*tally, *rollback.Frame[press]) {}}
	clients := []*match.Client{service.Client(match.Player{ID: "a"}), service.Client(match.Player{ID: "b"})}
	for _, c := range clients {
		must(c.Queue(ctx, match.Request{}))(t)
	}
	var sessions []*rollback.Session[tally, press]
	for _, c := range clients {
		access := must(c.Access(ctx, must(c.Wait(ctx))(t).ID))(t)
		session := must(rollback.New(game, rollback.Config{Players: 2, InputTimeout: testenv.Patience}))(t)
		defer must(peer.Accept(session, *access.Invitation, peer.Config{Timeout: testenv.Patience, ConnectTimeout: testenv.Patience}))(t).Close()
		sessions = append(sessions, session)
	}
	testenv.Eventually(t, "agreed frames", func() bool {
		for _, session := range sessions {
			must(0, session.Update(press{}))(t)
		}
		return min(sessions[0].Agreed(), sessions[1].Agreed()) > 10
	})
	if got := fmt.Sprint(must(clients[0].Info(ctx))(t).Regions); got != "[{eu http://"+server.Addr()+"/healthz}]" {
		t.Errorf("the regions are %s", got)
	}
}
