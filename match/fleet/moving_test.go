//go:build !js

package fleet_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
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
	"github.com/tickwire/tickwire/match/sqlstore"
	"github.com/tickwire/tickwire/rating"
	"github.com/tickwire/tickwire/save"
)

// storedFleet is a matchmaker, and a match of two on servers that have a store.
type storedFleet struct {
	*rig
	id       string
	restores atomic.Int32
	players  []chan error
}

// member is one of those servers. Its store and its matchmaker can be cut off, as by its death.
type member struct {
	*host.Server
	save.Store
	dead   atomic.Bool
	writes atomic.Int32
	opened chan *fleet.Match
	drain  context.CancelFunc
	result func() error
}

type mortalClaim struct {
	save.Claim
	of *member
}

func (m *member) Claim(ctx context.Context, room string) (save.Claim, error) {
	claim, err := m.Store.Claim(ctx, room)
	return mortalClaim{claim, m}, err
}

func (c mortalClaim) unlessDead(write func() error) error {
	if c.of.dead.Load() {
		return nil
	}
	defer c.of.writes.Add(1)
	return write()
}

func (c mortalClaim) Replace(ctx context.Context, record []byte) error {
	return c.unlessDead(func() error { return c.Claim.Replace(ctx, record) })
}

func (c mortalClaim) Append(ctx context.Context, record []byte) error {
	return c.unlessDead(func() error { return c.Claim.Append(ctx, record) })
}

func (c mortalClaim) Delete(ctx context.Context) error {
	return c.unlessDead(func() error { return c.Claim.Delete(ctx) })
}

func newStoredFleet(t *testing.T) *storedFleet {
	f := &storedFleet{rig: &rig{T: t, seats: make(chan string, 16)}}
	f.service = must(matchmaker.New(t.Context(), matchmaker.Config{
		Modes:  []matchmaker.Mode{{Name: "duel", ArrivalTime: time.Hour}},
		Rating: rating.Elo{}, Log: quiet, Interval: 10 * time.Millisecond, ClientTimeout: time.Hour, ServerTimeout: time.Hour, StartTimeout: time.Hour,
	}))
	go f.service.Run(t.Context())
	return f
}

func (f *storedFleet) start(addr string, store save.Store, results string, setUp func(*tickwire.Room)) *member {
	m := &member{Store: store, opened: make(chan *fleet.Match, 16)}
	m.Server = must(host.Listen(f.Context(), addr, host.Config{Store: m, Timeout: testenv.Patience, Log: quiet}))
	cfg := fleet.Config{Matchmaker: *f.service.ServerClient(""), Heartbeat: 20 * time.Millisecond, Linger: time.Millisecond, ResultDir: results, Log: quiet}
	cfg.Open = func(handle *fleet.Match) (*tickwire.Room, error) {
		room := must(tickwire.NewRoom(game, tickwire.RoomConfig{Saving: true}))
		room.OnJoin(func(p *tickwire.Peer) {
			seat, _ := match.ParseSeat(p.Data())
			f.seats <- p.Player() + []string{"0", "1"}[seat.Team]
		})
		room.OnRestore(func(tickwire.Restore) { f.restores.Add(1) })
		if setUp != nil {
			setUp(room)
		}
		m.opened <- handle
		return room, nil
	}
	direct := cfg.Matchmaker.Transport
	cfg.Matchmaker.Transport = func(ctx context.Context, call match.Call) (int, io.ReadCloser, error) {
		if m.dead.Load() {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return direct(ctx, call)
	}
	ctx, drain := context.WithCancel(f.Context())
	ended := make(chan error, 1)
	go func() { ended <- fleet.Serve(ctx, m.Server, cfg) }()
	m.drain, m.result = drain, sync.OnceValue(func() error { return <-ended })
	f.Cleanup(func() { _ = m.Close() })
	return m
}

func (m *member) crash() {
	m.dead.Store(true)
	_ = m.Close()
}

func (f *storedFleet) play() {
	f.id = f.pair("a", "b").ID
	f.players = []chan error{f.join("a", f.id), f.join("b", f.id)}
	testenv.Eventually(f.T, "the attendance is taken", func() bool { return must(f.as("a").Match(f.Context(), f.id)).ArriveBy.IsZero() })
}

// awaitDurable waits until the store has the sessions that the room has now. One write may be under way already.
func (f *storedFleet) awaitDurable(m *member) {
	before := m.writes.Load()
	testenv.Eventually(f.T, "the room is saved", func() bool { return m.writes.Load() >= before+2 })
}

// awaitPlayers waits until a server has both players' own clients.
func (f *storedFleet) awaitPlayers(m *member) {
	testenv.Eventually(f.T, "the players follow the match", func() bool { return m.Stats().Resumes >= 2 })
	for _, ended := range f.players {
		if len(ended) > 0 {
			f.Fatalf("a player was dropped: %v", <-ended)
		}
	}
}

func (f *storedFleet) expectOneResult(store save.Store) {
	f.Helper()
	f.endsAs(f.id, match.Finished)
	m := must(f.as("a").Match(f.Context(), f.id))
	if p, _ := m.Find("a"); must(f.as("a").Standing(f.Context(), "duel", "a")).Value != p.Rating+p.Change || p.Change == 0 {
		f.Errorf("the rating did not change once, by %v", p.Change)
	}
	testenv.Eventually(f.T, "the room leaves the store", func() bool {
		_, err := store.Read(f.Context(), f.id)
		return errors.Is(err, fs.ErrNotExist)
	})
}

var firstTeamWins = match.Result{Scores: []float64{1, 0}}

func TestADrainMovesAMatchToAServerThatCanTakeIt(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "rooms.db")
	storeOf := func(server string) save.Store {
		store := must(sqlstore.OpenSaves(t.Context(), database, server))
		t.Cleanup(func() { _ = store.Close() })
		return store
	}
	f, store := newStoredFleet(t), storeOf("heir")
	old := f.start("localhost:0", storeOf("old"), t.TempDir(), nil)
	f.play()
	stranger := f.start("localhost:0", save.Memory(), t.TempDir(), nil)
	old.drain()
	<-stranger.opened
	heir := f.start("localhost:0", store, t.TempDir(), nil)
	if err := old.result(); err != nil {
		t.Fatal(err)
	}
	f.awaitPlayers(heir)
	testenv.Eventually(t, "a rejoin leads to the new server", func() bool {
		return must(f.as("a").Grants(f.id)(t.Context())).Endpoints[0].Address == heir.Endpoints()[0].Address
	})
	(<-heir.opened).Report(firstTeamWins)
	if f.expectOneResult(store); f.restores.Load() != 1 {
		t.Errorf("the room was restored %d times", f.restores.Load())
	}
}

func TestAResultThatComesAsTheRoomMovesCounts(t *testing.T) {
	t.Parallel()
	f, store := newStoredFleet(t), save.Memory()
	var old *member
	old = f.start("localhost:0", store, t.TempDir(), func(room *tickwire.Room) {
		room.OnSuspend(func() {
			for f.service.Stats().Events["match_moved"] == 0 && t.Context().Err() == nil {
				time.Sleep(5 * time.Millisecond)
			}
			(<-old.opened).Report(firstTeamWins)
		})
	})
	f.play()
	f.start("localhost:0", store, t.TempDir(), nil)
	old.drain()
	if err := old.result(); err != nil {
		t.Fatal(err)
	}
	f.expectOneResult(store)
}

func TestAServerThatCrashesGetsItsMatchBack(t *testing.T) {
	for _, reported := range []bool{false, true} {
		f, store, results := newStoredFleet(t), save.Memory(), t.TempDir()
		first := f.start("localhost:"+testenv.FreePort(t), store, results, nil)
		f.play()
		f.awaitDurable(first)
		if first.dead.Store(true); reported {
			(<-first.opened).Report(firstTeamWins)
		}
		first.crash()
		second := f.start(first.Addr(), store, results, nil)
		if !reported {
			f.awaitPlayers(second)
			(<-second.opened).Report(firstTeamWins)
		}
		if f.expectOneResult(store); reported && len(second.opened) > 0 {
			t.Error("a match that had reported was opened again")
		}
	}
}
