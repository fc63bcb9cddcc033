package matchmaker_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func TestTickets(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx, a := w.Context(), w.as("a")
		first := must(a.Queue(ctx, match.Request{}))(w)
		w.advance(time.Second)
		w.equal("a repeated ticket", must(a.Queue(ctx, match.Request{Mode: "duel"}))(w), first)
		w.gives(errOf(a.Queue(ctx, match.Request{Mode: "pairs"})), match.ErrBusy)
		w.gives(errOf(a.CreateLobby(ctx, match.LobbySettings{})), match.ErrBusy)
		w.gives(a.Cancel(ctx), nil)
		w.gives(a.Cancel(ctx), nil)
		w.gives(errOf(a.Wait(ctx)), match.ErrDropped)
		w.queue("duel", "b")
		w.equal("matches after the cancel", len(w.serve()), 0)

		m := w.play("duel", "a")
		w.gives(a.Cancel(ctx), match.ErrBusy)
		w.gives(errOf(a.Queue(ctx, match.Request{})), match.ErrBusy)
		w.equal("Play in mid-match", must(a.Play(ctx, match.Request{}))(w).ID, m.ID)
	})
}

func TestSilentClientsExpire(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		w.play("duel", "busy1", "busy2")
		w.queue("pairs", "quiet", "here")
		w.lobby(match.LobbySettings{}, "owner", "guest")
		for range 3 {
			w.advance(8 * time.Second)
			w.status("here")
			w.status("guest")
			w.serve()
		}
		quiet := w.status("quiet")
		w.equal("the silent", []any{quiet.Ticket, quiet.Notice}, []any{nil, match.Expired})
		w.equal("still queued", w.status("here").Ticket != nil, true)
		w.equal("still playing", w.status("busy1").Match != nil, true)
		w.equal("the lobby's owner", w.status("guest").Lobby.Owner, "guest")
		w.advance(21 * time.Second)
		w.pass()
		w.equal("a notice long after", w.status("quiet").Notice, "")
	})
}

func TestNobodyExpiresForTheMatchmakersOwnAbsence(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		w.play("duel", "x", "y")
		w.queue("duel", "a", "gone")
		w.advance(10 * time.Minute)
		w = w.replica()
		w.pass()
		w.equal("the ticket", w.status("a").Ticket != nil, true)
		w.equal("the match", w.status("x").Match != nil, true)
		w.equal("matches with one who has not come back", len(w.serve()), 0)
	})
}

func TestAMatchThatIsNotAcceptedLeavesNoTrace(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx := w.Context()
		w.queue("duel", "a", "b")
		since := w.status("a").Ticket.Since
		w.heartbeat("stuck", roomy)
		w.pass()
		stuck := w.heartbeat("stuck", roomy)[0]
		w.equal("while starting", []any{w.status("a").Ticket.Starting, w.status("a").Match}, []any{true, nil})
		w.gives(errOf(w.as("a").Access(ctx, stuck.ID)), match.ErrNotFound)
		w.advance(11 * time.Second)
		w.heartbeat("stuck", roomy)
		w.pass()
		w.equal("the ticket", w.status("a").Ticket.Since, since)
		w.equal("the stuck server's matches", len(w.heartbeat("stuck", roomy)), 0)
		w.gives(errOf(w.ServerClient("stuck").Accept(ctx, stuck.ID, acceptance)), match.ErrNotFound)
		w.equal("matches on another server", len(w.serve()), 1)
		w.equal("history", len(must(w.as("a").History(ctx, "", ""))(w).Matches), 1)
	})
}

func TestCancellingCallsOffAStartingMatch(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		w.queue("duel", "a", "b")
		w.heartbeat("s", roomy)
		w.pass()
		starting := w.heartbeat("s", roomy)[0]
		w.gives(w.as("a").Cancel(w.Context()), nil)
		w.gives(errOf(w.ServerClient("s").Accept(w.Context(), starting.ID, acceptance)), match.ErrNotFound)
		w.equal("b's next opponent", teamOf(w.play("duel", "c"), "b") >= 0, true)
	})
}

func TestPartiesQueueByConsentAndStayWhole(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx := w.Context()
		w.seed("pairs", map[string]float64{"a": 1560, "b": 1560})
		w.lobby(match.LobbySettings{Mode: "pairs"}, "a", "b")
		w.gives(errOf(w.as("b").Queue(ctx, match.Request{})), match.ErrBusy)
		must(w.as("b").Choose(ctx, match.Choice{}))(w)
		w.gives(errOf(w.as("a").Queue(ctx, match.Request{})), match.ErrNotReady)
		must(w.as("b").Choose(ctx, match.Choice{Ready: true, Pings: match.Pings{"eu": 10}}))(w)
		w.gives(errOf(w.as("a").Queue(ctx, match.Request{Pings: match.Pings{"us": 10}})), match.ErrConflict)
		w.queue("", "a")
		w.gives(w.as("b").Cancel(ctx), nil)
		a := w.status("a")
		w.equal("after a member cancels", []any{a.Ticket, a.Notice, a.Lobby.State}, []any{nil, match.Cancelled, match.LobbyOpen})

		m := w.play("pairs", "a", "c", "d")
		w.equal("b's team", teamOf(m, "b"), teamOf(m, "a"))
		w.equal("the lobby", w.status("b").Lobby.State, match.LobbyPlaying)
		must(w.report(m, "a"))(w)
		w.equal("the lobby", w.status("b").Lobby.State, match.LobbyOpen)
	})
}

func TestBackfill(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx, server := w.Context(), w.ServerClient("s")
		m := w.play("pairs", "a", "b", "c", "d")
		for range 2 {
			must(server.SetRoster(ctx, m.ID, match.Roster{Left: []string{"d"}, Backfill: true}))(w)
		}
		w.gives(errOf(w.as("d").Access(ctx, m.ID)), match.ErrConflict)
		w.queue("pairs", "d", "e", "f")
		w.serve()
		w.equal("the leaver, and one too many", []any{w.status("d").Match, w.status("f").Match}, []any{nil, nil})
		w.equal("the replacement's team", teamOf(*w.status("e").Match, "e"), teamOf(m, "d"))
		must(w.as("e").Access(ctx, m.ID))(w)
		w.gives(w.as("a").Leave(ctx, m.ID), nil)
		w.serve()
		w.equal("the next replacement's team", teamOf(*w.status("f").Match, "f"), teamOf(m, "a"))

		must(w.report(m, "d"))(w)
		w.equal("the leaver's rating", w.rating("pairs", "d").Value, 1516)
		w.equal("the replacement's games", w.rating("pairs", "e").Games, 0)
		w.equal("the leaver's new ticket", w.status("d").Ticket != nil, true)
		w.equal("the replacement's history", len(must(w.as("e").History(ctx, "", ""))(w).Matches), 1)
	})
}

type allocatorFunc func(match.Match) error

func (allocatorFunc) Regions() []string { return []string{"eu", "us"} }

func (f allocatorFunc) Allocate(_ context.Context, m match.Match) error { return f(m) }

func TestARegionWithNoServersRests(t *testing.T) {
	var asked []string
	w := newWorld(t, matchmaker.Config{Allocator: allocatorFunc(func(m match.Match) error {
		asked = append(asked, m.Region)
		return match.ErrNoServer
	})}, inMemory())
	for _, id := range []string{"a", "b"} {
		must(w.as(id).Queue(w.Context(), match.Request{Pings: match.Pings{"eu": 90, "us": 20}}))(w)
	}
	for range 5 {
		w.pass()
		w.advance(time.Second)
	}
	w.equal("regions asked", asked, "[us eu us eu]")
}

func TestScenarioMatchedTwice(t *testing.T) {
	var allocate allocatorFunc
	cfg := matchmaker.Config{Allocator: allocatorFunc(func(m match.Match) error { return allocate(m) })}
	onEachStore(t, cfg, func(w *world) {
		players := 10_000
		if w.Name() != t.Name()+"/memory" {
			players = 300
		}
		ctx, replicas := w.Context(), []*world{w, w.replica()}
		var (
			mu        sync.Mutex
			random    = rand.New(rand.NewPCG(1, 1))
			matched   = map[string]int{}
			cancelled = map[string]bool{}
			failed    = map[string]bool{}
			since     = map[string]time.Time{}
		)
		locked := func(f func()) { mu.Lock(); defer mu.Unlock(); f() }
		chance := func(p float64) (yes bool) { locked(func() { yes = random.Float64() < p }); return yes }
		var allocations atomic.Int64
		allocate = func(m match.Match) error {
			both := slices.Concat(m.Teams...)
			if allocations.Add(1)%20 == 0 {
				locked(func() { failed[both[0].ID], failed[both[1].ID] = true, true })
				return errors.New("no pod")
			}
			for _, p := range both {
				var retried bool
				var want time.Time
				if locked(func() { retried, want = failed[p.ID], since[p.ID] }); retried && !want.IsZero() {
					if status, _ := w.as(p.ID).Status(ctx); status.Ticket != nil && !status.Ticket.Since.Equal(want) {
						w.Errorf("%s lost their waiting time", p.ID)
					}
				}
			}
			_, err := w.ServerClient(m.ID).Accept(ctx, m.ID, acceptance)
			if err == nil {
				locked(func() { matched[both[0].ID]++; matched[both[1].ID]++ })
			}
			return nil
		}

		var arrivals, passes sync.WaitGroup
		var next atomic.Int64
		var done atomic.Bool
		for i := range 8 {
			here, there := replicas[i%2], replicas[1-i%2]
			passes.Go(func() {
				for ; !done.Load(); time.Sleep(5 * time.Millisecond) {
					if err := here.Pass(ctx); err != nil {
						w.Error(err)
					}
				}
			})
			arrivals.Go(func() {
				for n := next.Add(1); n <= int64(players); n = next.Add(1) {
					id := fmt.Sprint("p", n)
					w.advance(time.Microsecond)
					var duplicate sync.WaitGroup
					if chance(0.05) {
						duplicate.Go(func() { _, _ = there.as(id).Queue(ctx, match.Request{}) })
					}
					ticket, err := here.as(id).Queue(ctx, match.Request{})
					if duplicate.Wait(); err != nil && !errors.Is(err, match.ErrBusy) {
						w.Error(err)
					}
					locked(func() { since[id] = ticket.Since })
					if chance(0.1) && there.as(id).Cancel(ctx) == nil {
						locked(func() { cancelled[id] = true })
					}
				}
			})
		}
		arrivals.Wait()
		done.Store(true)
		passes.Wait()
		for i := 0; i < 20 && len(matched)+len(cancelled) < players-1; i++ {
			w.advance(time.Second / 2) // in case a run of failures has rested the region
			w.pass()
		}

		for id, times := range matched {
			if times > 1 || cancelled[id] {
				w.Errorf("%s was matched %d times; cancelled: %v", id, times, cancelled[id])
			}
		}
		if left := players - len(matched) - len(cancelled); left > 1 || len(failed) == 0 || len(cancelled) == 0 {
			w.Errorf("%d tickets were lost, with %d failed allocations and %d cancels", left, len(failed), len(cancelled))
		}
		w.Logf("%d matched, %d cancelled, %d put back, %d claims lost to another pass", len(matched), len(cancelled), len(failed), w.Stats().Events["claim_lost"])
	})
}

func TestAFailedAllocationIsBackByTheNextPass(t *testing.T) {
	asked := 0
	onEachStore(t, matchmaker.Config{Allocator: allocatorFunc(func(match.Match) error { asked++; return errors.New("no pod") })}, func(w *world) {
		w.queue("duel", "a", "b")
		before := w.status("a").Ticket
		asked = 0
		for pass := range 3 {
			w.advance(time.Second)
			w.pass()
			w.equal("allocations", asked, pass+1)
			w.equal("the ticket", w.status("a").Ticket, before)
		}
	})
}

func TestFriendsCannotInventARatedPool(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Modes: []matchmaker.Mode{
		{Name: "rated"}, {Name: "peer", Peer: true}, {Name: "casual", Unrated: true}, {Name: "listed", Pools: []string{"v2"}},
	}}, inMemory())
	for i, c := range []struct {
		mode, pool   string
		lobby, queue error
	}{
		{"rated", "", nil, nil},
		{"rated", "ours", nil, match.ErrInvalid},
		{"peer", "ours", nil, match.ErrInvalid},
		{"casual", "ours", nil, nil},
		{"listed", "v2", nil, nil},
		{"listed", "ours", match.ErrInvalid, match.ErrInvalid},
		{"listed", "", match.ErrInvalid, match.ErrInvalid}, // everyone else is in v2
	} {
		alone, owner := w.as(fmt.Sprint("alone", i)), w.as(fmt.Sprint("owner", i))
		w.gives(errOf(alone.Queue(w.Context(), match.Request{Mode: c.mode, Pool: c.pool})), c.queue)
		w.gives(errOf(owner.CreateLobby(w.Context(), match.LobbySettings{Mode: c.mode, Pool: c.pool})), c.lobby)
		w.gives(errOf(owner.Queue(w.Context(), match.Request{Mode: c.mode})), c.queue)
	}
}
