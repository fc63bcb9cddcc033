package matchmaker_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/queue"
	"github.com/tickwire/tickwire/rating"
)

func TestAResultCountsExactlyOnce(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx, m := w.Context(), w.play("duel", "a", "b")
		w.gives(errOf(w.ServerClient("s").Report(ctx, m.ID, match.Result{Scores: []float64{1}})), match.ErrInvalid)
		w.gives(errOf(w.ServerClient("other").Report(ctx, m.ID, wonBy(m, "b"))), match.ErrForbidden)
		var retries sync.WaitGroup
		for _, replica := range []*world{w, w.replica()} {
			for range 8 {
				retries.Go(func() {
					if _, err := replica.report(m, "a"); err != nil {
						w.Error(err)
					}
				})
			}
		}
		retries.Wait()
		w.gives(errOf(w.report(m, "b")), match.ErrConflict)
		a, b := w.rating("duel", "a"), w.rating("duel", "b")
		w.equal("standings", []any{a.Value, a.Games, a.Rank, b.Value, b.Games, b.Rank}, "[1516 1 1 1484 1 2]")
		ended := must(w.as("b").WaitEnd(ctx, m.ID))(w)
		loser, _ := ended.Find("b")
		w.equal("the record", []any{ended.State, loser.Rating, loser.Change}, "[finished 1500 -16]")
		w.equal("another mode", w.rating("pairs", "a").Rank, 0)

		void := w.play("duel", "a", "b")
		must(w.ServerClient("s").Report(ctx, void.ID, match.Result{Void: true}))(w)
		w.equal("games after a void match", w.rating("duel", "a").Games, 1)
	})
}

func TestGlicko2RatingsSurviveTheStore(t *testing.T) {
	system := rating.Glicko2{}
	onEachStore(t, matchmaker.Config{Rating: system, Modes: []matchmaker.Mode{{Name: "duel", Rules: queue.Rules{MinQuality: -1}}}}, func(w *world) {
		var a, b rating.Rating
		for _, winner := range []string{"a", "b", "a"} {
			w.advance(240 * time.Hour)
			ended := must(w.report(w.play("duel", "a", "b"), winner))(w)
			scores := wonBy(ended, winner).Scores
			after := must(system.Update([]rating.Team{
				{Players: []rating.Rating{a}, Score: scores[teamOf(ended, "a")]}, {Players: []rating.Rating{b}, Score: scores[teamOf(ended, "b")]},
			}, ended.Ended))(w)
			a, b = after[0][0], after[1][0]
			w.equal("a's rating", w.rating("duel", "a").Rating, system.At(a, ended.Ended))
		}
	})
}

func TestPeerMatches(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx, a, b := w.Context(), w.as("a"), w.as("b")
		m := w.play("peer", "a", "b")
		x, y := must(a.Access(ctx, m.ID))(w).Invitation, must(b.Access(ctx, m.ID))(w).Invitation
		if x.Code != y.Code || x.Code.IsZero() || x.Founder == y.Founder || !x.Ticket.For(x.Code) || x.Relay != "relay.test:7778" {
			w.Fatalf("invitations %+v and %+v", x, y)
		}
		w.gives(errOf(w.ServerClient("s").Report(ctx, m.ID, wonBy(m, "a"))), match.ErrForbidden)
		w.gives(errOf(w.as("c").Report(ctx, m.ID, wonBy(m, "a"))), match.ErrForbidden)
		for range 2 {
			w.equal("after one peer's word", must(a.Report(ctx, m.ID, wonBy(m, "a")))(w).State, match.Playing)
		}
		w.gives(errOf(a.Report(ctx, m.ID, wonBy(m, "b"))), match.ErrConflict)
		w.equal("the reporter is free", w.status("a").Match, nil)
		for range 2 {
			w.equal("after both", must(b.Report(ctx, m.ID, wonBy(m, "a")))(w).State, match.Finished)
		}

		m = w.play("peer", "a", "b")
		must(a.Report(ctx, m.ID, wonBy(m, "a")))(w)
		w.equal("reports that differ", must(b.Report(ctx, m.ID, wonBy(m, "b")))(w).State, match.Disputed)
		w.gives(errOf(b.Report(ctx, m.ID, wonBy(m, "a"))), match.ErrConflict)

		m = w.play("peer", "a", "b")
		must(a.Report(ctx, m.ID, wonBy(m, "a")))(w)
		w.advance(3 * time.Hour)
		w.pass()
		w.equal("one report only", must(a.Match(ctx, m.ID))(w).State, match.Abandoned)
		w.equal("a's rating", []any{w.rating("peer", "a").Value, w.rating("peer", "a").Games}, "[1516 1]")
	})
}

func TestLeaderboardAndHistory(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		ctx := w.Context()
		w.seed("pairs", map[string]float64{"a": 1400, "b": 1700, "c": 1600, "d": 1600, "e": 1500.123456789012})
		w.seed("pairs", map[string]float64{"a": 9000})
		for offset, want := range []string{"1b 2c 2d ", "2c 2d 4e ", "2d 4e 5a ", "4e 5a ", "5a ", ""} {
			got := ""
			for _, s := range must(w.as("x").Leaderboard(ctx, "pairs", offset, 3))(w).Standings {
				got += fmt.Sprint(s.Rank) + s.ID + " "
			}
			w.equal("ranks", got, want)
		}
		w.equal("another's rating", must(w.as("x").Standing(ctx, "pairs", "e"))(w).Value, 1500.123456789012)
		w.gives(errOf(w.as("x").Leaderboard(ctx, "pairs", -1, 3)), match.ErrInvalid)

		var played, listed []string
		for i := range 27 {
			m := w.play("duel", "a", "b")
			must(w.report(m, []string{"a", "b"}[i%2]))(w)
			played = append([]string{m.ID}, played...)
		}
		for before, more := "", true; more; more = before != "" {
			page := must(w.as("x").History(ctx, "b", before))(w)
			for _, m := range page.Matches {
				listed = append(listed, m.ID)
			}
			before = page.Next
		}
		w.equal("history", listed, played)
	})
}

func TestMatchesGoOnlyToServersThatCanTakeThem(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		w.heartbeat("dead", roomy)
		w.advance(11 * time.Second)
		fleet := map[string]match.ServerInfo{
			"draining": {Capacity: 9, Draining: true}, "loaded": {Capacity: 9, Load: 1}, "other mode": {Capacity: 9, Modes: []string{"pairs"}},
			"other pool": {Capacity: 9, Pools: []string{"v2"}}, "far": {Capacity: 9, Region: "asia"},
			"small": {Capacity: 2, Region: "eu"}, "large": {Capacity: 4, Region: "eu"},
		}
		for id, info := range fleet {
			if info.Region == "" {
				info.Region = "eu"
			}
			fleet[id] = info
			w.heartbeat(id, info)
		}
		queued := 0
		for _, step := range []struct {
			pairs int
			want  string
		}{{3, "map[large:2 small:1]"}, {5, "map[large:4 small:2]"}} {
			for range 2 * step.pairs {
				queued++
				must(w.as(fmt.Sprint(queued)).Queue(w.Context(), match.Request{Pings: match.Pings{"eu": 20}}))(w)
			}
			w.pass()
			got := map[string]int{}
			for id, info := range fleet {
				if n := len(w.heartbeat(id, info)); n > 0 {
					got[id] = n
				}
			}
			w.equal("matches by server", got, step.want)
		}
		w.equal("the dead server's", len(w.heartbeat("dead", roomy)), 0)
	})
}

func TestALostServersPlayersAreFreedAndItsLateResultCounts(t *testing.T) {
	onEachStore(t, matchmaker.Config{}, func(w *world) {
		m := w.play("duel", "a", "b")
		w.advance(61 * time.Second)
		w.pass()
		w.equal("the match", w.status("a").Last.State, match.Abandoned)
		next := w.play("duel", "a", "c")
		for range 2 {
			must(w.report(m, "a"))(w)
		}
		w.equal("a's rating", w.rating("duel", "a").Value, 1516)
		w.equal("a's match", w.status("a").Match.ID, next.ID)
	})
}

func TestUpdatesArePushedAcrossReplicas(t *testing.T) {
	// A stream lasts 15 s here, so only a signal can bring news sooner.
	onEachStore(t, matchmaker.Config{ClientTimeout: time.Hour}, func(w *world) {
		other := w.replica()
		if w.Name() == t.Name()+"/sqlite" {
			other = w // SQLite has no signals between processes
		}
		steps := []func(){
			func() { other.queue("duel", "a", "b") },
			func() { other.heartbeat("s", roomy); other.pass() },
			func() { other.serve() },
			func() { must(other.report(*other.status("a").Match, "a"))(w) },
		}
		start := time.Now()
		for status, err := range w.as("a").Watch(w.Context()) {
			w.gives(err, nil)
			if time.Since(start) > 14*time.Second {
				w.Fatal("the update came only with the next stream")
			}
			if len(steps) == 0 {
				w.equal("the last update", status.Last.State, match.Finished)
				break
			}
			steps[0]()
			steps = steps[1:]
		}
	})
}
