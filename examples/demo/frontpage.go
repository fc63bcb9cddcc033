//go:build !js

package demo

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/examples/arena/lobby"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/page"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/fleet"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/token"
)

// addFrontPage mounts a matchmaker and its page on the demo's server, which is
// also that matchmaker's whole fleet. It works until ctx ends.
func (a *Arena) addFrontPage(ctx context.Context, s *host.Server, game *page.Page) error {
	service, err := matchmaker.New(ctx, matchmaker.Config{
		Modes: lobby.Modes(), Auth: matchmaker.Auth{Guests: true}, Log: a.config.Log,
		Limits: matchmaker.Limits{Tickets: 1000, Lobbies: 1000, Streams: 1000},
	})
	if err != nil {
		return err
	}
	results, err := os.MkdirTemp("", "tickwire-demo-") // the matches that they belong to end with the demo
	if err != nil {
		return err
	}
	round := a.config.Game
	round.Round = a.config.MatchRound
	round.Room.Saving = false // the matchmaker would not know a restored match
	a.running.Go(func() { service.Run(ctx) })
	a.running.Go(func() {
		defer os.RemoveAll(results)
		err := fleet.Run(ctx, s, fleet.Config{
			Matchmaker: *service.ServerClient("demo"), Open: lobby.Opener(round), ResultDir: results,
			Linger: 4 * time.Second, DrainTime: time.Millisecond, Log: a.config.Log,
		})
		if err != nil {
			a.config.Log.Warn("matchmaking has failed", "err", err)
		}
	})
	s.Handle("/", page.New(ctx, page.Config{Package: lobby.Package, Files: lobby.Files(), After: game, Log: a.config.Log}))
	s.Handle("/match/", a.forVisitors(http.StripPrefix("/match", service)))
	s.Handle("POST /bots", a.forVisitors(lobby.Bots(ctx, service, s)))
	s.Handle("POST /grant", a.forVisitors(grantsAsReached(strings.TrimSuffix(s.URL(), "/")+"/match")))
	a.Matchmaker = service
	return nil
}

// grantsAsReached gives the server the name by which the visitor reached it. A real
// fleet's servers are told theirs, but the demo may listen on every network.
func grantsAsReached(matchmakerURL string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor := &match.Client{URL: matchmakerURL, Token: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")}
		grant, err := visitor.Grants(r.URL.Query().Get("match"))(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		for i, e := range grant.Endpoints {
			if u, err := url.Parse(e.Address); err == nil && e.Transport != token.UDP {
				u.Host = net.JoinHostPort((&url.URL{Host: r.Host}).Hostname(), u.Port())
				grant.Endpoints[i].Address = u.String()
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(grant)
	})
}

// forVisitors keeps other sites out, and unless --guests is set, other machines and the
// proxies that own up. Any other proxy passes, so it guards only what a guest may do.
func (a *Arena) forVisitors(next http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.config.Guests || fromOwnMachine(r) {
			next.ServeHTTP(w, r)
			return
		}
		http.Error(w, `{"code":"forbidden","message":"this demo is for its own machine; start it with --guests to let others in"}`, http.StatusForbidden)
	}))
}

func fromOwnMachine(r *http.Request) bool {
	isLocal := func(address string) bool {
		hostname := (&url.URL{Host: address}).Hostname()
		return hostname == "localhost" || net.ParseIP(hostname).IsLoopback()
	}
	proxied := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"}, func(name string) bool {
		return r.Header.Get(name) != ""
	})
	return !proxied && isLocal(r.RemoteAddr) && isLocal(r.Host)
}
