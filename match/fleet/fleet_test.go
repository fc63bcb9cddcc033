//go:build !js

package fleet_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/fleet"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/rating"
	"github.com/tickwire/tickwire/token"
)

var (
	game  = tickwire.NewGame("fleet-test")
	quiet = slog.New(slog.DiscardHandler)
	// dialer outlasts a stall of the machine.
	dialer = &host.Dialer{ConnectTimeout: testenv.Patience, Timeout: testenv.Patience}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// rig is a matchmaker and one game server on loopback.
type rig struct {
	*testing.T
	service *matchmaker.Service
	server  *host.Server
	opened  chan *fleet.Match
	seats   chan string
	// deaf loses the matchmaker's answers, after it has acted on the request.
	deaf atomic.Bool
	// refusal, if set, answers in the matchmaker's place, and refused counts the
	// paths that it answered by their last part.
	refusal atomic.Pointer[match.Code]
	refused sync.Map
	drain   context.CancelFunc
	ended   chan error
}

func newRig(t *testing.T, change func(*fleet.Config)) *rig {
	return newRigOf(t, matchmaker.Mode{Name: "duel", ArrivalTime: time.Hour}, change)
}

func newRigOf(t *testing.T, mode matchmaker.Mode, change func(*fleet.Config)) *rig {
	r := &rig{T: t, opened: make(chan *fleet.Match, 16), seats: make(chan string, 16), ended: make(chan error, 1)}
	r.service = must(matchmaker.New(t.Context(), matchmaker.Config{
		Modes:  []matchmaker.Mode{mode},
		Rating: rating.Elo{}, Log: quiet, Interval: 10 * time.Millisecond, ClientTimeout: time.Hour, ServerTimeout: time.Hour, StartTimeout: time.Hour,
	}))
	go r.service.Run(t.Context())
	r.server = must(host.Listen(t.Context(), "localhost:0", host.Config{Log: quiet}))
	cfg := fleet.Config{Matchmaker: *r.service.ServerClient("s"), Open: r.open, Heartbeat: 20 * time.Millisecond, Linger: time.Millisecond, Log: quiet}
	cfg.ResultDir = t.TempDir()
	direct := cfg.Matchmaker.Transport
	cfg.Matchmaker.Transport = func(ctx context.Context, call match.Call) (int, io.ReadCloser, error) {
		if code := r.refusal.Load(); code != nil {
			count, _ := r.refused.LoadOrStore(path.Base(call.URL), new(atomic.Int32))
			count.(*atomic.Int32).Add(1)
			return 400, io.NopCloser(strings.NewReader(`{"code":"` + string(*code) + `"}`)), nil
		}
		status, body, err := direct(ctx, call)
		if r.deaf.Load() && err == nil {
			_ = body.Close()
			err = io.ErrUnexpectedEOF
		}
		return status, body, err
	}
	if change != nil {
		change(&cfg)
	}
	ctx, drain := context.WithCancel(t.Context())
	r.drain = drain
	go func() { r.ended <- fleet.Serve(ctx, r.server, cfg) }()
	t.Cleanup(func() { _ = r.server.Close() })
	return r
}

func (r *rig) open(m *fleet.Match) (*tickwire.Room, error) {
	room := must(tickwire.NewRoom(game, tickwire.RoomConfig{}))
	room.OnJoin(func(p *tickwire.Peer) {
		if seat, ok := match.ParseSeat(p.Data()); ok && seat.Name == p.Player() {
			r.seats <- p.Player() + []string{"0", "1"}[seat.Team]
		}
	})
	r.opened <- m
	return room, nil
}

func (r *rig) as(id string) *match.Client { return r.service.Client(match.Player{ID: id}) }

func (r *rig) pair(a, b string) match.Match {
	must(r.as(a).Queue(r.Context(), match.Request{}))
	return must(r.as(b).Play(r.Context(), match.Request{}))
}

// join connects a player, checks who the room takes them for, and plays until
// the connection ends.
func (r *rig) join(player, id string) (ended chan error) {
	client := must(dialer.Dial(r.Context(), game, host.SourceFunc(r.as(player).Grants(id))))
	ended = make(chan error, 1)
	go func() {
		defer client.Close()
		for ; client.Err() == nil && r.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			client.Update()
		}
		ended <- client.Err()
	}()
	m := must(r.as(player).Match(r.Context(), id))
	if _, team := m.Find(player); <-r.seats != player+[]string{"0", "1"}[team] {
		r.Errorf("%s's token has the wrong seat", player)
	}
	return ended
}

func (r *rig) endsAs(id string, want match.State) {
	r.Helper()
	testenv.Eventually(r.T, "the match to be shown to its players", func() bool {
		_, err := r.as("a").Match(r.Context(), id)
		return err == nil
	})
	if m := must(r.as("a").WaitEnd(r.Context(), id)); m.State != want {
		r.Errorf("the match is %s, want %s", m.State, want)
	}
}

func TestADrainFinishesItsMatchAndDeliversTheResult(t *testing.T) {
	r := newRig(t, nil)
	m := r.pair("a", "b")
	r.drain()
	connection := r.join("a", m.ID)
	r.join("b", m.ID)
	must(r.as("c").Queue(t.Context(), match.Request{}))
	must(r.as("d").Queue(t.Context(), match.Request{}))

	hosted := <-r.opened
	r.awaitAttendance(hosted)
	r.deaf.Store(true)
	hosted.Report(match.Result{Scores: []float64{1, 0}})
	hosted.Report(match.Result{Void: true})
	testenv.Eventually(t, "retries", func() bool { return r.service.Stats().Events["result_repeated"] >= 2 })
	if len(r.ended) > 0 {
		t.Fatal("the server stopped before its result was acknowledged")
	}
	r.deaf.Store(false)
	if err, why := <-r.ended, <-connection; err != nil || !errors.Is(why, tickwire.ErrShutdown) {
		t.Errorf("the server ended with %v, and the client with %v", err, why)
	}
	if winner := hosted.Info().Teams[0][0]; winner.Change != 16 || must(r.as(winner.ID).Standing(t.Context(), "", "")).Value != 1516 {
		t.Errorf("the winner is %+v", winner)
	}
	if len(r.opened) > 0 || must(r.as("c").Status(t.Context())).Ticket == nil {
		t.Error("a draining server took a match")
	}
}

func TestDetailsThatAreRefusedDoNotCostTheResult(t *testing.T) {
	for name, details := range map[string]map[string]string{
		"a player's id as a key": {"dGlja3dpcmU=": "3 kills"},
		"a player's text":        {"last words": "good\ngame"},
		"too many bytes":         {"log": strings.Repeat("x", 20<<10)},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			r := newRig(t, func(c *fleet.Config) { c.ResultDir = dir })
			hosted := r.begin()
			hosted.Report(match.Result{Scores: []float64{1, 0}, Details: details})
			r.endsAs(hosted.Info().ID, match.Finished)
			awaitFiles(t, dir, hosted.Info().ID+".result.json.refused")
		})
	}
}

func TestALeaverIsRemovedAndReplaced(t *testing.T) {
	r := newRig(t, nil)
	m := r.pair("a", "b")
	hosted := <-r.opened
	hosted.SetBackfill(true)
	spare := must(r.as("b").Grants(m.ID)(t.Context()))
	connection := r.join("b", m.ID)
	if err := errors.Join(r.as("b").Leave(t.Context(), m.ID), <-connection); !errors.Is(err, tickwire.ErrKicked) {
		t.Errorf("the leaver's connection ended with %v", err)
	}
	if _, err := dialer.Dial(t.Context(), game, host.Granted(spare)); !errors.Is(err, tickwire.ErrRefused) {
		t.Errorf("the leaver's spare token gave %v", err)
	}
	hosted.Drop("a")
	for _, player := range []string{"c", "d"} {
		if got := must(r.as(player).Play(t.Context(), match.Request{})); got.ID != m.ID {
			t.Errorf("%s is in %s, want %s", player, got.ID, m.ID)
		}
		r.join(player, m.ID)
	}
}

func TestMatchesThatCannotEndWellAreAbandoned(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(*fleet.Config)
		then      func(*rig, string)
		complaint string
	}{
		"nobody comes":   {change: func(c *fleet.Config) { c.EmptyTimeout = time.Millisecond }},
		"the room ends":  {then: func(r *rig, id string) { r.server.CloseRoom(id, "") }},
		"the room fails": {then: func(r *rig, id string) { go r.server.Do(r.Context(), id, func(*tickwire.Room) { panic("bug") }) }}, //nolint:errcheck // it panics
		"the drain ends": {change: func(c *fleet.Config) { c.DrainTime = time.Millisecond }, then: func(r *rig, _ string) { r.drain() }},
		"a bad result":   {complaint: "has 1 scores and needs 2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.change)
			must(r.as("a").Queue(t.Context(), match.Request{}))
			must(r.as("b").Queue(t.Context(), match.Request{}))
			hosted := <-r.opened
			if c.then != nil || c.complaint != "" { // a match that nobody comes to may be over already
				testenv.Eventually(t, "the match", func() bool { return hosted.Info().State == match.Playing })
			}
			if c.then != nil {
				c.then(r, hosted.Info().ID)
			}
			if c.complaint != "" {
				r.join("a", hosted.Info().ID)
				r.join("b", hosted.Info().ID)
				hosted.Report(match.Result{Scores: []float64{1}})
			}
			r.endsAs(hosted.Info().ID, match.Abandoned)
			r.drain()
			if err := <-r.ended; c.complaint != "" && (err == nil || !strings.Contains(err.Error(), c.complaint)) {
				t.Errorf("the server ended with %v", err)
			}
		})
	}
}

func TestAResultCountsThoughItsRoomWasWaitingForSlowWork(t *testing.T) {
	r := newRig(t, nil)
	id := r.pair("a", "b").ID
	m := <-r.opened
	r.join("a", id)
	r.join("b", id)
	judged := make(chan struct{})
	judge := func(context.Context) ([]float64, error) {
		<-judged
		return []float64{1, 0}, nil
	}
	if err := r.server.Do(t.Context(), id, func(room *tickwire.Room) {
		tickwire.Go(room, judge, func(scores []float64, _ error) { m.Report(match.Result{Scores: scores}) })
	}); err != nil {
		t.Fatal(err)
	}
	r.server.CloseRoom(id, "")
	time.Sleep(300 * time.Millisecond) // many heartbeats, in which the match must not be given up
	close(judged)
	r.endsAs(id, match.Finished)
}

func TestARoomThatDoesNotOpenIsDeclined(t *testing.T) {
	r := newRig(t, func(c *fleet.Config) { c.Open = func(*fleet.Match) (*tickwire.Room, error) { panic("no map") } })
	must(r.as("a").Queue(t.Context(), match.Request{}))
	must(r.as("b").Queue(t.Context(), match.Request{}))
	testenv.Eventually(t, "the decline", func() bool { return r.service.Stats().Events["start_failed"] > 0 })
	if status := must(r.as("a").Status(t.Context())); status.Ticket == nil {
		t.Errorf("the status is %+v", status)
	}
}

func TestARefusedServerStops(t *testing.T) {
	r := newRig(t, func(c *fleet.Config) { c.Region = "a\nb" })
	if err := <-r.ended; !errors.Is(err, match.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestAServerTakesNoMatchOfAnotherPool(t *testing.T) {
	ctx := t.Context()
	allocated := make(allocator, 1)
	service := must(matchmaker.New(ctx, matchmaker.Config{Allocator: allocated, Log: quiet, Modes: []matchmaker.Mode{{Name: "duel", Pools: []string{"v2"}}}}))
	for _, id := range []string{"a", "b"} {
		must(service.Client(match.Player{ID: id}).Queue(ctx, match.Request{Pool: "v2"}))
	}
	must(0, service.Pass(ctx))
	must(0, fleet.Serve(ctx, must(host.Listen(ctx, "localhost:0", host.Config{Log: quiet})), fleet.Config{
		Matchmaker: *service.ServerClient("s"), Only: <-allocated, Pools: []string{"v1"}, ResultDir: t.TempDir(), Log: quiet,
		Open: func(*fleet.Match) (*tickwire.Room, error) {
			t.Error("a server of v1 opened a room for v2")
			return nil, io.EOF
		},
	}))
}

type allocator chan string

func (allocator) Regions() []string { return []string{""} }

func (a allocator) Allocate(_ context.Context, m match.Match) error {
	a <- m.ID
	return nil
}

func TestAServerThatNobodyCouldReachDoesNotStart(t *testing.T) {
	// The rig's transport stays in this process, whatever the URL.
	r := newRig(t, func(c *fleet.Config) { c.Matchmaker.URL = "https://play.test" })
	testenv.Eventually(t, "the end", func() bool { return len(r.ended) > 0 })
	if err := <-r.ended; err == nil || !strings.Contains(err.Error(), "Advertise") {
		t.Errorf("got %v", err)
	}
}

func TestADevelopmentTokenGetsNoStrangerIntoAMatch(t *testing.T) {
	r := newRig(t, nil)
	m := r.pair("a", "b")
	// Like any request through a plain reverse proxy, these come from loopback with no secret.
	for _, query := range []string{"", "&player=a", "&role=spectator"} {
		client, err := dialer.Dial(t.Context(), game, host.Backend{URL: r.server.URL() + "/tickwire/grant?room=" + m.ID + query})
		if err == nil {
			client.Close()
		}
		if !errors.Is(err, tickwire.ErrRefused) || !strings.Contains(err.Error(), "private") {
			t.Errorf("a stranger who asked for %q got %v", query, err)
		}
	}
	must(dialer.Dial(t.Context(), game, host.Dev{Addr: r.server.URL(), Room: m.ID, Roles: token.Spectator | token.Admin})).Close()
	r.join("a", m.ID)
}
