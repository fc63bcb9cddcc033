// Package fleet makes a host.Server one of a matchmaker's game servers. It
// registers the server, opens a room for each match, delivers results until
// they are acknowledged, and drains.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/token"
)

// Config describes a game server to the fleet. Matchmaker and Open are required.
type Config struct {
	// Matchmaker needs its URL and Credential. Its ID defaults to a random one, or for a
	// server with a Store to one made from its address, so that it finds its matches after a crash.
	Matchmaker match.ServerClient
	// Open makes the room for a match. An error gives the players another server. With a Store
	// it is also called for a match that goes on here, whose saved state is then loaded into the room.
	Open func(*Match) (*tickwire.Room, error)

	// Region, Modes, Pools and PingURL are as in match.ServerInfo.
	Region       string
	Modes, Pools []string
	PingURL      string
	// Capacity is the most matches at once. The default is 16.
	Capacity int
	// Load, if set, is asked at each heartbeat. At 1 or more, no match comes.
	Load func() float64
	// Endpoints replaces the server's own account of how players reach it.
	// Without it, a server fails at once if it would send a remote matchmaker's players to a loopback
	// address.
	Endpoints []token.Endpoint
	// Only, if set, is the one match to host, as an allocator named it. The
	// server takes no other, and stops when that one is over.
	Only string
	// ResultDir is where each result is kept until it is acknowledged, so that it
	// outlives a crash. A server that starts delivers what it finds there. The servers
	// of one matchmaker may share a directory. The default is under tickwire/results
	// in os.UserConfigDir, or if that cannot be written, under ./tickwire-results.
	// Each waits as MATCH.result.json, and gains the suffix .refused if the matchmaker will never take
	// it.
	ResultDir string

	// Heartbeat defaults to 2 s. Keep it well under the matchmaker's ServerTimeout.
	Heartbeat time.Duration
	// EmptyTimeout abandons a match whose room has had nobody in it for this
	// long. The default is 2 minutes.
	EmptyTimeout time.Duration
	// Linger is how long a room stays open after its result, for a scoreboard,
	// unless it closes or empties first. The default is 10 s.
	Linger time.Duration
	// DrainTime is how long matches may go on once the server has been told to
	// stop. The default is 30 minutes.
	// After it, the server tries for 20 s more to deliver results.
	DrainTime time.Duration

	// Log defaults to slog.Default.
	Log *slog.Logger
}

// partingTime is how long a server that is stopping goes on trying to deliver
// results, once its matches have had their time.
const partingTime = 20 * time.Second

// maxFailures bounds the errors that Run returns. The log has all of them.
const maxFailures = 100

// Serve is Run together with server.Serve. The server stops after the drain.
func Serve(ctx context.Context, server *host.Server, cfg Config) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	ctx, drain := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() {
		served <- server.Serve(serving)
		drain()
	}()
	err := Run(ctx, server, cfg)
	stop()
	return errors.Join(err, <-served)
}

// Run hosts matches on a server that is being served, until ctx ends. It then
// drains: it takes no more matches, and returns when those that it has are over, or have
// moved to other servers, as they do if all have the same Store.
// It outlasts a matchmaker that is down, but fails if that refuses the server.
func Run(ctx context.Context, server *host.Server, cfg Config) error {
	if cfg.Open == nil {
		return errors.New("fleet: Config.Open is required")
	}
	if min(cfg.Heartbeat, cfg.EmptyTimeout, cfg.Linger, cfg.DrainTime) < 0 {
		return errors.New("fleet: a duration is negative")
	}
	handover := handoverAddress(server, cfg)
	cfg.Matchmaker.ID = cmp.Or(cfg.Matchmaker.ID, defaultID(handover))
	cfg.Capacity, cfg.Heartbeat = cmp.Or(cfg.Capacity, 16), cmp.Or(cfg.Heartbeat, 2*time.Second)
	cfg.EmptyTimeout, cfg.Linger = cmp.Or(cfg.EmptyTimeout, 2*time.Minute), cmp.Or(cfg.Linger, 10*time.Second)
	cfg.DrainTime, cfg.Log = cmp.Or(cfg.DrainTime, 30*time.Minute), cmp.Or(cfg.Log, slog.Default())

	a := &agent{cfg: cfg, server: server, api: &cfg.Matchmaker, matches: map[string]*Match{}, timeUp: make(chan struct{})}
	a.registered, a.handover = make(chan struct{}), handover
	if err := a.checkReachable(); err != nil {
		return err
	}
	kept, err := a.loadResults()
	if err != nil {
		return err
	}
	var end context.CancelFunc
	a.life, end = context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	ctx, a.drain = context.WithCancel(ctx)
	defer a.drain()
	a.draining = ctx

	var background sync.WaitGroup
	background.Go(a.beat)
	background.Go(func() {
		a.redeliver(kept)
		a.removeEndedRooms()
	})
	if cfg.Only == "" {
		background.Go(a.follow)
	} else {
		a.hostOnly()
	}
	<-ctx.Done()
	a.finishMatches(end)
	end()
	background.Wait()

	parting, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer stop()
	_ = a.api.Deregister(parting) // silence has the same effect, later
	return errors.Join(a.failures...)
}

type agent struct {
	cfg    Config
	server *host.Server
	api    *match.ServerClient
	outbox outbox
	// handover is empty unless the server has a store.
	handover string
	// registered closes when a heartbeat first passes.
	registered chan struct{}

	// draining ends first, then timeUp closes if matches outlast the drain, and
	// life ends when nothing more will be sent.
	draining, life context.Context
	drain          context.CancelFunc
	timeUp         chan struct{}

	mu       sync.Mutex
	matches  map[string]*Match
	hosting  sync.WaitGroup
	failures []error
}

// checkReachable catches a server that was never told its address, and would take
// matches that nobody can join.
func (a *agent) checkReachable() error {
	matchmaker, err := url.Parse(a.api.URL)
	isRemote := err == nil && matchmaker.Host != "" && !origin.IsLoopback(matchmaker.Host)
	own := a.server.Endpoints()
	if isRemote && a.cfg.Endpoints == nil && len(own) > 0 && origin.IsLoopback(own[0].Address) {
		return fmt.Errorf("fleet: players would be sent to %s, which is their own machine; set host.Config.Advertise, or Config.Endpoints if that is meant", own[0].Address)
	}
	return nil
}

func (a *agent) fail(err error) {
	a.cfg.Log.Error("fleet", "error", err)
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.failures) < maxFailures {
		a.failures = append(a.failures, fmt.Errorf("fleet: %w", err))
	}
}

func (a *agent) finishMatches(giveUp func()) {
	// Once the lock has been held after the drain began, no match can be added.
	a.mu.Lock()
	a.cfg.Log.Info("draining", "matches", len(a.matches), "at_most", a.cfg.DrainTime)
	a.mu.Unlock()
	defer time.AfterFunc(a.cfg.DrainTime, func() { close(a.timeUp) }).Stop()
	defer time.AfterFunc(a.cfg.DrainTime+partingTime, giveUp).Stop()
	a.hosting.Wait()
}

func (a *agent) info() match.ServerInfo {
	info := match.ServerInfo{Region: a.cfg.Region, PingURL: a.cfg.PingURL, Modes: a.cfg.Modes, Pools: a.cfg.Pools, Draining: a.draining.Err() != nil}
	info.Handover = a.handover
	if a.cfg.Only == "" {
		info.Capacity = a.cfg.Capacity
	}
	if a.cfg.Load != nil {
		if load := a.cfg.Load(); load > 0 {
			info.Load = min(load, 1)
		}
	}
	return info
}

func (a *agent) beat() {
	ticker := time.NewTicker(a.cfg.Heartbeat)
	defer ticker.Stop()
	drainBegan, register := a.draining.Done(), sync.OnceFunc(func() { close(a.registered) })
	for reached, first := false, true; ; first = false {
		// One heartbeat that hangs must not hold up the next for long.
		ctx, stop := context.WithTimeout(a.life, max(2*a.cfg.Heartbeat, 4*time.Second))
		assigned, err := a.api.Heartbeat(ctx, a.info())
		refused := err != nil && ctx.Err() == nil && !match.Temporary(err)
		stop()
		switch {
		case a.life.Err() != nil:
			return
		case err == nil && !reached:
			register()
			a.cfg.Log.Info("registered with the matchmaker", "id", a.api.ID, "region", a.cfg.Region, "results", string(a.outbox))
		case refused && a.draining.Err() == nil:
			a.fail(err)
			a.drain()
		case err != nil && (reached || first):
			a.cfg.Log.Warn("cannot reach the matchmaker; matches go on, and results will wait", "error", err)
		}
		reached = err == nil
		a.reconcile(assigned)
		if reached {
			a.refreshUnlisted(assigned)
		}
		select {
		case <-ticker.C:
		case <-drainBegan:
			drainBegan = nil
		case <-a.life.Done():
			return
		}
	}
}

// follow only makes matches start sooner. Heartbeats bring the same news.
func (a *agent) follow() {
	for assigned, err := range a.api.Watch(a.life) {
		if err == nil {
			a.reconcile(assigned)
		}
	}
}

func (a *agent) hostOnly() {
	defer a.drain()
	info, err := a.retry(a.draining, match.Temporary, func(ctx context.Context) (match.Match, error) { return a.api.Match(ctx, a.cfg.Only) })
	if err != nil {
		// A match that was called off is no fault of this server's.
		if !errors.Is(err, match.ErrNotFound) && a.draining.Err() == nil {
			a.fail(err)
		}
		return
	}
	a.reconcile(match.Assignments{Matches: []match.Match{info}})
	a.mu.Lock()
	m := a.matches[info.ID]
	a.mu.Unlock()
	if m != nil && (info.State == match.Starting || m.resumed) {
		select {
		case <-m.over:
		case <-a.draining.Done():
		}
	}
}

func (a *agent) reconcile(assigned match.Assignments) {
	var unwanted []string
	a.mu.Lock()
	for _, info := range assigned.Matches {
		// A match being played that is unknown here died with an earlier process, unless it was stored.
		if m := a.matches[info.ID]; m != nil {
			m.update(info)
		} else if info.State == match.Playing && a.handover == "" || !a.begin(info, "") {
			unwanted = append(unwanted, info.ID)
		}
	}
	for _, offer := range assigned.Offers {
		if a.matches[offer.Match.ID] == nil && !a.begin(offer.Match, offer.From) {
			unwanted = append(unwanted, offer.Match.ID)
		}
	}
	a.mu.Unlock()
	for _, id := range unwanted {
		_ = a.api.Decline(a.life, id) // the next heartbeat tries again
	}
}

// begin hosts a match, unless the server is draining. from is the server that has its room, if any.
func (a *agent) begin(info match.Match, from string) bool {
	if a.draining.Err() != nil {
		return false
	}
	m := newMatch(info)
	m.stored, m.resumed = a.handover != "", info.State == match.Playing
	a.matches[info.ID] = m
	a.hosting.Go(func() { a.host(m, from) })
	return true
}

func (a *agent) forget(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.matches, id)
}

// retry repeats a call while it fails in a way that is worth that, until ctx ends.
func (a *agent) retry(ctx context.Context, worth func(error) bool, call func(context.Context) (match.Match, error)) (match.Match, error) {
	for {
		m, err := call(ctx)
		if !worth(err) {
			return m, err
		}
		select {
		case <-time.After(a.cfg.Heartbeat / 2):
		case <-ctx.Done():
			return m, err
		}
	}
}
