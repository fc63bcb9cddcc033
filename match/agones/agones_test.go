//go:build !js

package agones_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/agones"
	"github.com/tickwire/tickwire/match/fleet"
	"github.com/tickwire/tickwire/match/matchmaker"
)

var (
	game  = tickwire.NewGame("agones-test")
	quiet = slog.New(slog.DiscardHandler)
)

// startPod runs a game server whose match is won by the first team once anyone leaves.
func startPod(ctx context.Context, t *testing.T, s *standIn, service *matchmaker.Service) (ended chan error) {
	server := must(host.Listen(ctx, "127.0.0.1:0", host.Config{Log: quiet}))
	s.change(func() { _, s.port, _ = net.SplitHostPort(server.Addr()) })
	cfg := fleet.Config{Matchmaker: *service.ServerClient(""), Heartbeat: 50 * time.Millisecond, ResultDir: t.TempDir(), Log: quiet}
	cfg.Open = func(m *fleet.Match) (*tickwire.Room, error) {
		room := must(tickwire.NewRoom(game, tickwire.RoomConfig{}))
		room.OnLeave(func(*tickwire.Peer, error) { m.Report(match.Result{Scores: []float64{1, 0}}) })
		return room, nil
	}
	ended = make(chan error, 1)
	go func() {
		ended <- agones.Sidecar{URL: s.sidecar, HealthInterval: 20 * time.Millisecond}.Serve(ctx, server, cfg)
	}()
	return ended
}

func newService(t *testing.T, s *standIn) *matchmaker.Service {
	return must(matchmaker.New(t.Context(), matchmaker.Config{
		Allocator: must(agones.NewAllocator(s.cluster)), Log: quiet, ClientTimeout: time.Hour, StartTimeout: time.Hour,
		Modes: []matchmaker.Mode{{Name: "duel", ArrivalTime: time.Hour}},
	}))
}

func TestAGameServersWholeLife(t *testing.T) {
	ctx, s := t.Context(), newStandIn(t)
	s.failures = map[string][]int{"/gameserver": {14}, "/ready": {14}, "/health": {13}, "/shutdown": {14}, "/gameserverallocation": {10, 13}}
	service := newService(t, s)
	ended := startPod(ctx, t, s, service)
	testenv.Eventually(t, "ready and healthy", func() (ready bool) {
		s.change(func() { ready = s.state == "Ready" && s.calls["/ready"] == 2 && s.calls["/health"] > 2 })
		return ready
	})

	go service.Run(ctx)
	a, b := service.Client(match.Player{ID: "a"}), service.Client(match.Player{ID: "b"})
	must(a.Queue(ctx, match.Request{}))
	m := must(b.Play(ctx, match.Request{}))
	grant := must(b.Grants(m.ID)(ctx))
	if got, want := grant.Endpoints[1].Address, "ws://127.0.0.1:"+s.port+host.WebSocketPath; got != want || m.Region != "eu" {
		t.Errorf("the second endpoint is %s in %q, want %s", got, m.Region, want)
	}
	dialer := host.Dialer{Timeout: testenv.Patience}
	client := must(dialer.Dial(ctx, game, host.Granted(grant)))
	testenv.Eventually(t, "play", func() bool { client.Update(); return client.Tick() > 10 })
	other := must(dialer.Dial(ctx, game, host.SourceFunc(a.Grants(m.ID))))
	other.Close()
	client.Close()
	if m = must(a.WaitEnd(ctx, m.ID)); m.State != match.Finished || m.Teams[0][0].Change <= 0 {
		t.Errorf("the match is %+v", m)
	}
	if err := <-ended; err != nil || s.count("/shutdown") != 2 || s.count("/gameserverallocation") != 3 {
		t.Errorf("the server ended with %v after %v", err, s.calls)
	}
}

func TestAServerWithNoMatchShutsDown(t *testing.T) {
	for name, c := range map[string]struct {
		annotations map[string]string
		complaint   string
	}{
		"the match was called off":  {annotations: map[string]string{"tickwire.dev/match": "gone"}},
		"allocated by someone else": {annotations: map[string]string{}, complaint: "tickwire.dev/match"},
		"stopped while ready":       {},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			if s.annotations = c.annotations; c.annotations != nil {
				s.state = "Allocated"
			}
			ended := startPod(ctx, t, s, newService(t, s))
			if c.annotations == nil {
				testenv.Eventually(t, "ready", func() bool { return s.count("/ready") > 0 })
				stop()
			}
			err := <-ended
			if (err != nil) != (c.complaint != "") || err != nil && !strings.Contains(err.Error(), c.complaint) {
				t.Errorf("got %v", err)
			}
			if s.count("/shutdown") == 0 || c.annotations != nil && s.count("/ready") > 0 {
				t.Errorf("the calls were %v", s.calls)
			}
		})
	}
}

func TestReadyIsNotRepeatedOnceTheServerIsAllocated(t *testing.T) {
	s := newStandIn(t)
	s.whenReady = func(w http.ResponseWriter) {
		s.whenReady, s.state, s.annotations = nil, "Allocated", map[string]string{"tickwire.dev/match": "gone"}
		refuse(w, 14, "the answer was lost")
	}
	ended := startPod(t.Context(), t, s, newService(t, s))
	testenv.Eventually(t, "the end", func() bool { return len(ended) > 0 || s.count("/ready") > 1 })
	if n := s.count("/ready"); n != 1 {
		t.Errorf("%d calls of Ready took the server back from its match", n)
	}
}

func TestAServerThatAgonesHasGivenUpStopsWaiting(t *testing.T) {
	for state, fails := range map[string]bool{"Shutdown": false, "Unhealthy": true} {
		s := newStandIn(t)
		ended := startPod(t.Context(), t, s, newService(t, s))
		testenv.Eventually(t, "ready", func() bool { return s.count("/ready") > 0 })
		s.change(func() { s.state = state })
		testenv.Eventually(t, "the end", func() bool { return len(ended) > 0 })
		if err := <-ended; (err != nil) != fails {
			t.Errorf("%s: got %v", state, err)
		}
	}
}

func TestAllocatorErrors(t *testing.T) {
	s, m := newStandIn(t), match.Match{ID: "m", Mode: "duel", Region: "eu"}
	allocate := func(c agones.Cluster) error { return must(agones.NewAllocator(c)).Allocate(t.Context(), m) }
	for _, code := range []int{8, 14, 0} {
		s.change(func() { s.unallocated = code })
		if err := allocate(s.cluster); !errors.Is(err, match.ErrNoServer) {
			t.Errorf("with nothing ready, and code %d for that: %v", code, err)
		}
	}
	s.change(func() { s.state, s.failures["/gameserverallocation"] = "Ready", []int{10, 10, 10, 7} })
	for _, want := range []int{409, 403} {
		var refusal *agones.Error
		if err := allocate(s.cluster); !errors.As(err, &refusal) || refusal.Status != want || refusal.Message != "a planned failure" {
			t.Errorf("got %v, want status %d", err, want)
		}
	}
	stranger, untrusting := s.cluster, s.cluster
	stranger.CertFile, stranger.KeyFile, _ = clientCertificate(t)
	untrusting.CAFile = stranger.CertFile
	if allocate(stranger) == nil || allocate(untrusting) == nil || s.count("/gameserverallocation") != 7 {
		t.Error("a side that is not trusted got through TLS")
	}
	if err := allocate(s.cluster); err != nil {
		t.Error(err)
	}
	plain := s.cluster
	plain.URL = "http://allocator.test"
	for _, clusters := range [][]agones.Cluster{{plain}, {s.cluster, s.cluster}, {{URL: s.cluster.URL, Fleet: "f"}}} {
		if _, err := agones.NewAllocator(clusters...); err == nil {
			t.Errorf("%+v was taken", clusters)
		}
	}
}

func TestAPoolChoosesItsFleet(t *testing.T) {
	s := newStandIn(t) // whose only fleet is game-duel
	s.change(func() { s.state = "Ready" })
	s.cluster.Fleet = "game-{pool}"
	allocator := must(agones.NewAllocator(s.cluster))
	if err := allocator.Allocate(t.Context(), match.Match{Region: "eu", Mode: "duel", Pool: "v2"}); !errors.Is(err, match.ErrNoServer) {
		t.Errorf("a pool with no fleet gave %v", err)
	}
	if err := allocator.Allocate(t.Context(), match.Match{Region: "eu", Pool: "duel"}); err != nil {
		t.Error(err)
	}
	cfg := matchmaker.Config{Allocator: allocator, Modes: []matchmaker.Mode{{Name: "casual", Unrated: true}}}
	if err := cfg.Check(); err == nil || !strings.Contains(err.Error(), "list its pools") {
		t.Errorf("a mode in which players could name any fleet gave %v", err)
	}
	cfg.Modes[0].Pools = []string{"duel"}
	must(0, cfg.Check())
}
