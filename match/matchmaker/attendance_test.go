package matchmaker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/queue"
)

func (w *world) attend(m match.Match, attendance match.Attendance) match.Match {
	w.Helper()
	return must(w.ServerClient("s").ReportAttendance(w.Context(), m.ID, attendance))(w)
}

func (w *world) without(m match.Match, absent ...string) match.Match {
	w.Helper()
	return w.attend(m, match.Attendance{Absent: absent})
}

func (w *world) cooldown(id string) time.Duration {
	return max(0, w.status(id).QueueAfter.Sub(w.cfg.Now()))
}

func TestAMatchThatNeverBeganPutsItsPlayersBackInFront(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		m := w.play("duel", "ghost", "a")
		w.equal("the time to arrive", m.ArriveBy.Sub(m.Opened), 12*time.Second)
		w.advance(12 * time.Second)
		w.queue("duel", "b", "c")
		for range 2 {
			ended := w.without(m, "ghost")
			w.equal("the match", []any{ended.State, ended.NeverBegan, ended.Rated}, "[abandoned true false]")
		}
		must(w.report(m, "ghost"))(w)
		w.equal("rated games", w.rating("duel", "a").Games+w.rating("duel", "ghost").Games, 0)
		w.equal("notices", []any{w.status("a").Notice, w.status("ghost").Notice}, []any{match.NoShow, match.Missed})
		w.equal("cooldowns", []any{w.cooldown("a"), w.cooldown("ghost")}, "[0s 30s]")
		w.serve()
		w.equal("a is served before those who came later", []bool{w.status("a").Match != nil, w.status("c").Match != nil}, "[true false]")
	})
}

func TestTheCooldownGrowsAndIsForgiven(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		miss := func() time.Duration {
			w.without(w.play("duel", "dodger", "a"), "dodger")
			w.gives(w.as("a").Cancel(w.Context()), nil)
			wait := w.cooldown("dodger")
			w.advance(wait - time.Second)
			w.pass() // which forgets idle players
			w.gives(errOf(w.as("dodger").Queue(w.Context(), match.Request{Mode: "pairs"})), match.ErrCooldown)
			w.advance(time.Second)
			return wait
		}
		var waits []time.Duration
		for range 8 {
			waits = append(waits, miss())
		}
		w.equal("the waits", waits, "[30s 1m0s 2m0s 4m0s 8m0s 16m0s 30m0s 30m0s]")
		w.advance(24 * time.Hour)
		w.equal("a day later", miss(), 30*time.Second)
	})
}

func TestWhoIsBlamedForAnAbsence(t *testing.T) {
	for name, c := range map[string]struct {
		attendance     match.Attendance
		left, restart  bool
		wantedCooldown time.Duration
	}{
		"nobody could get in":       {attendance: match.Attendance{Absent: []string{"a", "b"}}},
		"the room closed early":     {attendance: match.Attendance{Absent: []string{"b"}, Early: true}},
		"the matchmaker was down":   {attendance: match.Attendance{Absent: []string{"b"}}, restart: true},
		"they left without a visit": {attendance: match.Attendance{Absent: []string{"b"}, Early: true}, left: true, wantedCooldown: 30 * time.Second},
	} {
		w := newWorld(t, matchmaker.Config{}, inMemory())
		m := w.play("duel", "a", "b")
		w.advance(time.Second)
		if c.left {
			w.gives(w.as("b").Leave(w.Context(), m.ID), nil)
		}
		if c.restart {
			w = w.replica()
		}
		w.equal(name, []any{w.attend(m, c.attendance).NeverBegan, w.cooldown("b")}, []any{true, c.wantedCooldown})
	}
}

func TestAReturnedTicketWaitsUntilItsClientKnowsOfIt(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx := w.Context()
		for name, wake := range map[string]func(*match.Client){
			"queue": func(c *match.Client) { must(c.Queue(ctx, match.Request{}))(w) },
			"watch": func(c *match.Client) {
				for range c.Watch(ctx) {
					break
				}
			},
		} {
			m := w.without(w.play("duel", "ghost "+name, name), "ghost "+name)
			must(w.as(name).WaitEnd(ctx, m.ID))(w)
			w.queue("duel", "after "+name)
			w.equal("matches with a player who may have gone", len(w.serve()), 0)
			wake(w.as(name))
			w.equal("matches after "+name, len(w.serve()), 1)
		}
		w.without(w.play("duel", "x", "y"), "x")
		w.equal("another mode", must(w.as("y").Queue(ctx, match.Request{Mode: "pairs"}))(w).Mode, "pairs")
		w.without(w.play("duel", "p", "q"), "p")
		must(w.as("q").CreateLobby(ctx, match.LobbySettings{}))(w)
	})
}

func TestAPartyGoesBackOnlyWhole(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		w.lobby(match.LobbySettings{Mode: "pairs"}, "a", "b")
		w.lobby(match.LobbySettings{Mode: "pairs"}, "c", "ghost")
		w.without(w.play("pairs", "a", "c"), "ghost")
		whole, short := w.status("b"), w.status("c")
		w.equal("the party that came", []any{whole.Ticket.Players, whole.Lobby.State}, "[[a b] queued]")
		w.equal("the other", []any{short.Ticket, short.Lobby.State, w.cooldown("c")}, "[<nil> open 0s]")
		must(w.as("ghost").Choose(w.Context(), match.Choice{Ready: true}))(w)
		w.gives(errOf(w.as("c").Queue(w.Context(), match.Request{})), match.ErrCooldown)
	})
}

func TestALargeMatchBeginsWithoutOne(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Modes: []matchmaker.Mode{{Name: "royale", Rules: queue.Rules{Teams: 20}}}}, inMemory())
	var ids []string
	for i := range 20 {
		ids = append(ids, fmt.Sprint(i))
	}
	m := w.without(w.play("royale", ids...), "0")
	w.equal("the match, and the absentee", []any{m.State, w.status("0").Match, w.cooldown("0")}, "[playing <nil> 30s]")
	must(w.report(m, "1"))(w)
	w.equal("rated games", []int{w.rating("royale", "0").Games, w.rating("royale", "1").Games}, "[0 1]")
}

func TestAPeerWhoNeverAsksForTheInvitationIsAbsent(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		missed, played := w.play("peer", "ghost", "a"), w.play("peer", "p", "q")
		for id, m := range map[string]match.Match{"a": missed, "p": played, "q": played} {
			must(w.as(id).Access(w.Context(), m.ID))(w)
		}
		w.advance(13 * time.Second)
		w.pass()
		a := w.status("a")
		w.equal("after 13 s", []any{a.Last.NeverBegan, a.Ticket != nil, w.cooldown("ghost")}, "[true true 30s]")
		w.equal("the match that both came to", w.status("p").Match.State, match.Playing)
	})
}

func TestAPeerWhoTakesTheInvitationAndNeverConnectsCostsTheOtherNothing(t *testing.T) {
	w := newWorld(t, matchmaker.Config{}, inMemory())
	m := w.play("peer", "ghost", "a")
	for _, id := range []string{"ghost", "a"} {
		must(w.as(id).Access(w.Context(), m.ID))(w)
	}
	w.gives(w.as("a").Leave(w.Context(), m.ID), nil)
	must(w.as("ghost").Report(w.Context(), m.ID, match.Result{Scores: []float64{1, 0}}))(w)
	w.equal("rated games, and the cooldown", []any{w.rating("peer", "a").Games, w.cooldown("a")}, "[0 0s]")
	w.queue("peer", "a")
}
