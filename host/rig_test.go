//go:build !js

package host_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

// rig is a running server of the trial game, and the clients that a test plays on it.
// Its timeouts are long, so that a busy machine causes none.
type rig struct {
	*host.Server
	t   testing.TB
	log testenv.Output
	// stop ends Serve's context, and result waits for Serve.
	stop   context.CancelFunc
	result func() error

	players                    []*player
	joins, leaves, aways, back atomic.Int64
	goodbyes                   atomic.Int64
}

type player struct {
	*tickwire.Client
	sent, echoed uint32
}

// newRig starts a server from start, which is host.NewServer or listenOn. Unless cfg
// says otherwise, it opens a room for any name.
func newRig(t testing.TB, start func(host.Config) (*host.Server, error), cfg host.Config) *rig {
	t.Helper()
	r := &rig{t: t}
	cfg.Log = slog.New(slog.NewTextHandler(&r.log, nil))
	if cfg.Timeout == 0 {
		cfg.Timeout = testenv.Patience
	}
	if cfg.Open == nil {
		cfg.Open = func(string) (*tickwire.Room, error) { return r.newRoom(tickwire.RoomConfig{}) }
	}
	var err error
	if r.Server, err = start(cfg); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- r.Serve(ctx) }()
	r.stop, r.result = stop, sync.OnceValue(func() error { return <-served })
	t.Cleanup(func() {
		for _, p := range r.players {
			p.Close()
		}
		stop()
		if _ = r.result(); t.Failed() {
			t.Logf("the server's log:\n%s", r.log.String())
		}
	})
	if r.Addr() != "" && cfg.Replaces == "" {
		// Until then it would open any room that another server puts in their store.
		r.awaitLog("listening", 1)
	}
	return r
}

func (r *rig) awaitLog(text string, times int) {
	r.t.Helper()
	testenv.Eventually(r.t, "the log says "+text, func() bool { return strings.Count(r.log.String(), text) >= times })
}

func listenOn(addr string) func(host.Config) (*host.Server, error) {
	return func(cfg host.Config) (*host.Server, error) { return host.Listen(context.Background(), addr, cfg) }
}

var onLocalhost = listenOn("localhost:0")

// onHeldPort is for a server whose address is used after it has stopped.
func onHeldPort(t testing.TB) func(host.Config) (*host.Server, error) {
	return listenOn("localhost:" + testenv.FreePort(t))
}

func (r *rig) newRoom(cfg tickwire.RoomConfig) (*tickwire.Room, error) {
	cfg.Log = slog.New(slog.NewTextHandler(&r.log, nil))
	room, err := trial.NewRoom(cfg)
	if err == nil {
		room.OnJoin(func(*tickwire.Peer) { r.joins.Add(1) })
		room.OnLeave(func(_ *tickwire.Peer, why error) {
			r.leaves.Add(1)
			if errors.Is(why, tickwire.ErrLeft) {
				r.goodbyes.Add(1)
			}
		})
		room.OnAway(func(*tickwire.Peer) { r.aways.Add(1) })
		room.OnBack(func(*tickwire.Peer, tickwire.Return) { r.back.Add(1) })
	}
	return room, err
}

func patient() *host.Dialer {
	return &host.Dialer{ConnectTimeout: testenv.Patience, Timeout: testenv.Patience}
}

// grantsOf mints tokens that outlast an attempt which a stall of the machine has broken.
func grantsOf(s *host.Server, claims token.Claims) host.Source {
	return host.SourceFunc(func(context.Context) (token.Grant, error) {
		minter := s.Minter()
		minter.Lifetime = testenv.Patience
		return minter.Mint(claims)
	})
}

func (r *rig) dial(d *host.Dialer, source host.Source) (*tickwire.Client, error) {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	return d.Dial(ctx, trial.Game, source)
}

func (r *rig) join(d *host.Dialer, source host.Source) *player {
	r.t.Helper()
	client, err := r.dial(d, source)
	if err != nil {
		r.t.Fatal(err)
	}
	return r.adopt(client)
}

func (r *rig) adopt(client *tickwire.Client) *player {
	p := &player{Client: client}
	trial.Echo.Receive(client, func(n trial.Number) {
		if n.N != p.echoed {
			r.t.Errorf("got number %d, want %d", n.N, p.echoed)
		}
		p.echoed++
	})
	r.players = append(r.players, p)
	return p
}

func (r *rig) frame() {
	for _, p := range r.players {
		trial.Pad.Set(p.Client, trial.Controls{X: 1})
		p.Update()
	}
}

// until plays frames until done is true.
func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	testenv.Eventually(r.t, what, func() bool {
		if done() {
			return true
		}
		r.frame()
		return false
	})
}

// chatter plays for a time, while each player that can sends a number a frame.
func (r *rig) chatter(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Second / 60) {
		for _, p := range r.players {
			p.say()
		}
		r.frame()
	}
}

func (p *player) say() bool {
	ok := trial.Echo.Send(p.Client, trial.Number{N: p.sent}) == nil
	if ok {
		p.sent++
	}
	return ok
}

// expectAlive sends one more number for each player, and waits for all to come back.
func (r *rig) expectAlive(players ...*player) {
	r.t.Helper()
	for _, p := range players {
		r.until("a player can send", func() bool { return p.say() || p.Err() != nil })
	}
	for _, p := range players {
		r.until("every number is echoed", func() bool { return p.echoed == p.sent || p.Err() != nil })
		if p.Err() != nil {
			r.t.Fatalf("a player was dropped: %v", p.Err())
		}
	}
}

func (p *player) sees() (count int) {
	for range trial.Players.Render(p.Client) {
		count++
	}
	return count
}

func (r *rig) transport(name string) host.TransportStats {
	for _, stats := range r.Stats().Transports {
		if stats.Name == name {
			return stats
		}
	}
	return host.TransportStats{}
}
