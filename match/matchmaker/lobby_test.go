package matchmaker_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func TestLobbyMembership(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx, a, b, c, d := w.Context(), w.as("a"), w.as("b"), w.as("c"), w.as("d")
		l := w.lobby(match.LobbySettings{Mode: "pairs", Capacity: 3, Private: true}, "a", "b")
		typed := strings.NewReplacer("0", "o", "1", "l").Replace(strings.ToLower(" " + l.Code[:4] + "-" + l.Code[4:] + "\r\n"))
		for range 2 {
			w.equal("members", len(must(c.JoinLobby(ctx, typed))(w).Members), 3)
		}
		w.gives(errOf(d.JoinLobby(ctx, l.Code)), match.ErrFull)
		w.gives(errOf(d.JoinLobby(ctx, "nope\x00")), match.ErrNotFound)
		w.gives(errOf(b.Kick(ctx, "c")), match.ErrForbidden)
		w.gives(errOf(b.ChangeLobby(ctx, match.LobbySettings{})), match.ErrForbidden)
		w.gives(b.StartLobby(ctx), match.ErrForbidden)
		w.gives(errOf(a.Kick(ctx, "d")), match.ErrNotFound)
		w.gives(errOf(a.ChangeLobby(ctx, match.LobbySettings{Mode: "duel"})), match.ErrInvalid)

		must(a.Kick(ctx, "c"))(w)
		w.equal("the kicked", []any{w.status("c").Lobby, w.status("c").Notice}, []any{nil, match.Kicked})
		w.gives(errOf(c.JoinLobby(ctx, l.Code)), match.ErrForbidden)
		w.equal("ready after new settings", must(a.ChangeLobby(ctx, match.LobbySettings{Mode: "duel"}))(w).Members[1].Ready, false)
		w.gives(a.LeaveLobby(ctx), nil)
		w.equal("the new owner", w.status("b").Lobby.Owner, "b")
		w.gives(b.LeaveLobby(ctx), nil)
		w.gives(errOf(d.JoinLobby(ctx, l.Code)), match.ErrNotFound)
	})
}

func TestLobbyStart(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx, a := w.Context(), w.as("a")
		w.seed("pairs", map[string]float64{"a": 1900, "b": 1800, "c": 1200})
		l := w.lobby(match.LobbySettings{Mode: "pairs", Tags: map[string]string{"map": "'); DROP TABLE tickwire_lobbies; --"}}, "a")
		w.gives(a.StartLobby(ctx), match.ErrNotReady)
		for _, id := range []string{"b", "c"} {
			must(w.as(id).JoinLobby(ctx, l.Code))(w)
			w.gives(a.StartLobby(ctx), match.ErrNotReady)
			must(w.as(id).Choose(ctx, match.Choice{Ready: true}))(w)
		}
		w.gives(a.StartLobby(ctx), match.ErrNoServer)
		w.heartbeat("s", roomy)
		w.gives(a.StartLobby(ctx), nil)
		w.gives(a.StartLobby(ctx), match.ErrConflict)
		w.gives(errOf(w.as("late").JoinLobby(ctx, l.Code)), match.ErrConflict)

		w.gives(w.ServerClient("s").Decline(ctx, w.heartbeat("s", roomy)[0].ID), nil)
		w.equal("after a failed start", []any{w.status("b").Notice, w.status("b").Lobby.State}, []any{match.StartFailed, match.LobbyOpen})
		w.advance(5e9)
		w.gives(a.StartLobby(ctx), nil)
		m := w.serve()[0]
		w.equal("teams", []int{teamOf(m, "a"), teamOf(m, "b"), teamOf(m, "c")}, "[0 1 1]")
		w.equal("tags", m.Tags, l.Tags)
		must(w.report(m, "b"))(w)
		after := w.status("c")
		w.equal("afterwards", []any{after.Lobby.State, after.Lobby.Members[2].Ready, after.Last.Teams[1][1].Change > 0}, "[open false true]")
	})
}

func TestLobbyTeamsAreChosenAndUnratedByDefault(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx := w.Context()
		w.lobby(match.LobbySettings{}, "a", "b")
		must(w.as("a").Choose(ctx, match.Choice{Team: new(1)}))(w)
		w.gives(errOf(w.as("b").Choose(ctx, match.Choice{Team: new(1)})), match.ErrFull)
		w.gives(errOf(w.as("b").Choose(ctx, match.Choice{Team: new(2)})), match.ErrInvalid)
		w.heartbeat("s", roomy)
		w.gives(w.as("a").StartLobby(ctx), nil)
		m := w.serve()[0]
		w.equal("a's team", teamOf(m, "a"), 1)
		must(w.report(m, "a"))(w)
		w.equal("rated games", w.rating("duel", "a").Games, 0)
	})
}

func TestLobbyListing(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		for i := range 7 {
			w.lobby(match.LobbySettings{Name: fmt.Sprint("Room ", i), Mode: testModes[i%2].Name, Region: []string{"eu", "us", "us"}[i%3],
				Tags: map[string]string{"map": fmt.Sprint(i / 4)}}, fmt.Sprint("owner", i))
		}
		w.lobby(match.LobbySettings{Name: "Room private", Private: true}, "hermit")
		w.lobby(match.LobbySettings{Name: "Room full"}, "x", "y")
		for want, filter := range map[string]match.LobbyFilter{
			"0123456": {Limit: 2},
			"135":     {Mode: "pairs"},
			"036":     {Region: "eu", Limit: 1},
			"46":      {Mode: "duel", Tags: map[string]string{"map": "1"}},
			"5":       {Name: "ROOM 5"},
			"":        {Name: "%"},
		} {
			var got []string
			for more := true; more; more = filter.After != "" {
				page := must(w.as("visitor").Lobbies(w.Context(), filter))(w)
				for _, l := range page.Lobbies {
					got = append(got, strings.TrimPrefix(l.Name, "Room "))
				}
				filter.After = page.Next
			}
			slices.Sort(got)
			w.equal(fmt.Sprint(filter), strings.Join(got, ""), want)
		}
	})
}

func TestALobbysPoolChoosesItsServers(t *testing.T) {
	w := newWorld(t, matchmaker.Config{}, inMemory())
	ctx, current := w.Context(), match.ServerInfo{Capacity: 9, Pools: []string{"v2"}}
	w.gives(errOf(w.as("a").CreateLobby(ctx, match.LobbySettings{Mode: "pairs", Pool: "v\n2"})), match.ErrInvalid)
	w.heartbeat("old", match.ServerInfo{Capacity: 9, Pools: []string{"v1"}})
	w.heartbeat("new", current)
	w.lobby(match.LobbySettings{Mode: "pairs", Pool: "v2"}, "a", "b")
	for pool, want := range map[string]int{"": 1, "v1": 0, "v2": 1} {
		w.equal("lobbies in pool "+pool, len(must(w.as("c").Lobbies(ctx, match.LobbyFilter{Pool: pool}))(w).Lobbies), want)
	}
	w.gives(w.as("a").StartLobby(ctx), nil)
	w.equal("the new server's matches", len(w.heartbeat("new", current)), 1)

	w.lobby(match.LobbySettings{Pool: "v2"}, "c")
	must(w.as("c").Queue(ctx, match.Request{}))(w)
	must(w.as("d").Queue(ctx, match.Request{Pool: "v2"}))(w)
	w.pass()
	w.equal("with the party's", len(w.heartbeat("new", current)), 2)
}

// hangUp is an allocator during whose call the player's connection closes.
type hangUp struct{ close context.CancelFunc }

func (*hangUp) Regions() []string { return []string{"eu"} }

func (h *hangUp) Allocate(ctx context.Context, _ match.Match) error {
	h.close()
	return ctx.Err()
}

func TestAnOwnerWhoHangsUpDoesNotRestTheRegion(t *testing.T) {
	allocator := new(hangUp)
	w := newWorld(t, matchmaker.Config{Allocator: allocator, Auth: logins}, inMemory())
	w.lobby(match.LobbySettings{}, "a", "b")
	for range 10 {
		ctx, cancel := context.WithCancel(w.Context())
		allocator.close = cancel
		r := httptest.NewRequestWithContext(ctx, "POST", "/v1/me/lobby/start", nil)
		r.Header.Set("Authorization", "Bearer "+loginOf("a"))
		w.ServeHTTP(httptest.NewRecorder(), r)
		cancel()
		w.gives(w.as("a").Cancel(w.Context()), nil)
	}
	w.lobby(match.LobbySettings{}, "c", "d")
	w.gives(w.as("c").StartLobby(w.Context()), nil)
}

func TestAPrivateLobbysWordsStayWithItsPlayers(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		const whole = "[ours map[voice:room 7]]"
		for private, toStrangers := range map[bool]string{true: "[ map[]]", false: whole} {
			owner, guest := fmt.Sprint("owner", private), fmt.Sprint("guest", private)
			w.heartbeat("s", roomy)
			w.lobby(match.LobbySettings{Mode: "pairs", Private: private, Pool: "ours", Tags: map[string]string{"voice": "room 7"}}, owner, guest)
			w.gives(w.as(owner).StartLobby(w.Context()), nil)
			m := w.serve()[0]
			w.equal("to the server", []any{m.Pool, m.Tags}, whole)
			must(w.report(m, owner))(w)
			for reader, want := range map[string]string{guest: whole, "stranger": toStrangers} {
				byID := must(w.as(reader).Match(w.Context(), m.ID))(w)
				listed := must(w.as(reader).History(w.Context(), owner, ""))(w).Matches[0]
				w.equal("by id to "+reader, []any{byID.Pool, byID.Tags}, want)
				w.equal("in history to "+reader, []any{listed.Pool, listed.Tags}, want)
			}
		}
	})
}
