package matchmaker_test

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/internal/testdb"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/queue"
	"github.com/tickwire/tickwire/match/sqlstore"
	"github.com/tickwire/tickwire/rating"
	"github.com/tickwire/tickwire/token"
)

func TestMain(m *testing.M) {
	status := m.Run()
	testdb.Stop()
	os.Exit(status)
}

var acceptance = match.Acceptance{Key: token.NewKey().Hex(), Endpoints: []token.Endpoint{{Transport: token.UDP, Address: "192.0.2.1:7777"}}}

var testModes = []matchmaker.Mode{
	{Name: "duel", Pools: []string{"", "v1", "v2"}},
	{Name: "pairs", Rules: queue.Rules{TeamSize: 2}, RateLobbies: true},
	{Name: "peer", Peer: true},
}

// world is a service on a clock that the test moves, with passes made by hand.
type world struct {
	*testing.T
	*matchmaker.Service
	cfg     matchmaker.Config
	elapsed *atomic.Int64
	// reopen gives another replica's handle on the same records.
	reopen func() matchmaker.Store
}

func opener(t *testing.T, source string) func() matchmaker.Store {
	return func() matchmaker.Store {
		db, err := sqlstore.Open(t.Context(), source)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
}

func inMemory() func() matchmaker.Store {
	db := new(store.Memory)
	return func() matchmaker.Store { return db }
}

// onEachStore is the storage suite: a test that uses it runs on every store.
func onEachStore(t *testing.T, cfg matchmaker.Config, test func(*world)) {
	t.Run("memory", func(t *testing.T) { test(newWorld(t, cfg, inMemory())) })
	t.Run("sqlite", func(t *testing.T) { test(newWorld(t, cfg, opener(t, testdb.SQLite(t)))) })
	t.Run("postgres", func(t *testing.T) { test(newWorld(t, cfg, opener(t, testdb.Postgres(t)))) })
}

func newWorld(t *testing.T, cfg matchmaker.Config, reopen func() matchmaker.Store) *world {
	w := &world{T: t, elapsed: new(atomic.Int64), reopen: reopen}
	start := time.Now().Truncate(time.Second)
	cfg.Now = func() time.Time { return start.Add(time.Duration(w.elapsed.Load())) }
	cfg.Rating = cmp.Or[rating.System](cfg.Rating, rating.Elo{})
	cfg.Log = slog.New(slog.DiscardHandler)
	cfg.Relays = []matchmaker.Relay{{Address: "relay.test:7778", Key: [32]byte{1}}}
	if cfg.Modes == nil {
		cfg.Modes = testModes
	}
	w.cfg = cfg
	return w.replica()
}

func (w *world) replica() *world {
	other := *w
	other.cfg.Store = w.reopen()
	other.Service = must(matchmaker.New(w.Context(), other.cfg))(w)
	w.Cleanup(other.Close)
	return &other
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func errOf[T any](_ T, err error) error { return err }

// gives checks a call's error, which may be wanted to be nil.
func (w *world) gives(err, want error) {
	w.Helper()
	if !errors.Is(err, want) {
		w.Fatalf("got error %v, want %v", err, want)
	}
}

// equal compares values as they print.
func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (w *world) advance(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w *world) as(id string) *match.Client { return w.Client(match.Player{ID: id}) }

func (w *world) status(id string) match.Status {
	w.Helper()
	return must(w.as(id).Status(w.Context()))(w)
}

func (w *world) rating(mode, id string) match.Standing {
	w.Helper()
	return must(w.as(id).Standing(w.Context(), mode, ""))(w)
}

func (w *world) queue(mode string, ids ...string) {
	w.Helper()
	for _, id := range ids {
		must(w.as(id).Queue(w.Context(), match.Request{Mode: mode}))(w)
		w.advance(time.Millisecond)
	}
}

func (w *world) pass() {
	w.Helper()
	w.gives(w.Pass(w.Context()), nil)
}

func (w *world) heartbeat(server string, info match.ServerInfo) []match.Match {
	w.Helper()
	return must(w.ServerClient(server).Heartbeat(w.Context(), info))(w).Matches
}

var roomy = match.ServerInfo{Capacity: 100}

// serve makes a pass, and has the server "s" accept what it was given.
func (w *world) serve() (begun []match.Match) {
	w.Helper()
	w.heartbeat("s", roomy)
	w.pass()
	for _, m := range w.heartbeat("s", roomy) {
		if m.State == match.Starting {
			begun = append(begun, must(w.ServerClient("s").Accept(w.Context(), m.ID, acceptance))(w))
		}
	}
	return begun
}

func (w *world) play(mode string, ids ...string) match.Match {
	w.Helper()
	w.queue(mode, ids...)
	w.serve()
	m := w.status(ids[0]).Match
	if m == nil {
		w.Fatalf("%v were not matched", ids)
	}
	return *m
}

func wonBy(m match.Match, player string) match.Result {
	_, team := m.Find(player)
	result := match.Result{Scores: make([]float64, len(m.Teams))}
	result.Scores[team] = 1
	return result
}

func (w *world) report(m match.Match, winner string) (match.Match, error) {
	return w.ServerClient("s").Report(w.Context(), m.ID, wonBy(m, winner))
}

func (w *world) seed(mode string, ratings map[string]float64) {
	w.Helper()
	var standings []match.Standing
	for id, value := range ratings {
		standings = append(standings, match.Standing{Player: match.Player{ID: id}, Rating: rating.Rating{Value: value}})
	}
	must(w.Seed(w.Context(), mode, standings))(w)
}

// lobby makes a lobby of the first player, which the others join and are ready in.
func (w *world) lobby(settings match.LobbySettings, ids ...string) match.Lobby {
	w.Helper()
	l := must(w.as(ids[0]).CreateLobby(w.Context(), settings))(w)
	for _, id := range ids[1:] {
		must(w.as(id).JoinLobby(w.Context(), l.Code))(w)
		l = must(w.as(id).Choose(w.Context(), match.Choice{Ready: true}))(w)
	}
	return l
}

func teamOf(m match.Match, player string) int {
	_, team := m.Find(player)
	return team
}
