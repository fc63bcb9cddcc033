package matchmaker_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/queue"
	"github.com/tickwire/tickwire/rating"
)

func TestClaimedPingsDoNotChooseAnOpponent(t *testing.T) {
	meetings := func(claim int) (met int) {
		w, random := newWorld(t, matchmaker.Config{}, inMemory()), rand.New(rand.NewPCG(1, 2))
		server, eu := w.ServerClient("s"), match.ServerInfo{Region: "eu", Capacity: 9}
		for range 30 {
			for _, n := range random.Perm(12) {
				ping := 20 + n
				if n < 2 {
					ping = claim
				}
				must(w.as(fmt.Sprint(n)).Queue(w.Context(), match.Request{Pings: match.Pings{"eu": ping}}))(w)
				w.advance(time.Millisecond)
			}
			w.heartbeat("s", eu)
			w.pass()
			for _, m := range w.heartbeat("s", eu) {
				if teamOf(m, "0") >= 0 && teamOf(m, "1") >= 0 {
					met++
				}
				must(server.Accept(w.Context(), m.ID, acceptance))(w)
				must(server.Report(w.Context(), m.ID, match.Result{Void: true}))(w)
			}
		}
		return met
	}
	if odd, honest := meetings(900), meetings(25); odd != honest || odd > 6 {
		t.Errorf("two friends met in %d of 30 rounds by claiming 900 ms, and in %d with honest pings", odd, honest)
	}
}

var anyGap = []matchmaker.Mode{{Name: "duel", Rules: queue.Rules{MinQuality: -1}}, {Name: "pairs", Rules: queue.Rules{TeamSize: 2, MinQuality: -1}}}

func (w *world) points(id string) float64 { return math.Round(w.rating("duel", id).Value) }

func TestRepeatedWinsOverOneOpponentBuildNoRank(t *testing.T) {
	for system, want := range map[rating.System]string{rating.Elo{}: "[1556 1444 4]", rating.Glicko2{}: "[1662 1338 1]"} {
		onEachStore(t, matchmaker.Config{Rating: system, Modes: anyGap}, func(w *world) {
			for range 12 {
				must(w.report(w.play("duel", "a", "b"), "a"))(w)
				w.advance(40 * 24 * time.Hour) // patience does not help
			}
			w.equal("ratings and games", []any{w.points("a"), w.points("b"), w.rating("duel", "a").Games}, want)

			before := w.points("a")
			must(w.report(w.play("duel", "a", "c"), "a"))(w)
			w.equal("a win over another counts", w.points("a") > before, true)
			before = w.points("a")
			must(w.report(w.play("duel", "a", "b"), "a"))(w)
			w.equal("the old opponent is still spent", w.points("a"), before)
			must(w.report(w.play("duel", "a", "b"), "b"))(w)
			w.equal("a loss to them counts", w.points("a") < before, true)
		})
	}
}

func TestDrawsDoNotHandOverAFriendsRating(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Modes: anyGap}, inMemory())
	w.seed("duel", map[string]float64{"high": 2300})
	for range 30 {
		must(w.ServerClient("s").Report(w.Context(), w.play("duel", "high", "low").ID, match.Result{Scores: []float64{1, 1}}))(w)
	}
	w.equal("the lower rating", w.points("low"), 1562)
}

func TestRepeatedWinsOverOneTeamAreBoundedToo(t *testing.T) {
	modes := []matchmaker.Mode{{Name: "pairs", Rules: queue.Rules{TeamSize: 2}, RateLobbies: true}}
	w := newWorld(t, matchmaker.Config{Modes: modes}, inMemory())
	w.lobby(match.LobbySettings{}, "a", "b", "c", "d")
	for range 30 {
		for i, id := range []string{"a", "b", "c", "d"} {
			must(w.as(id).Choose(w.Context(), match.Choice{Ready: true, Team: new(i / 2)}))(w)
		}
		w.heartbeat("s", roomy)
		w.gives(w.as("a").StartLobby(w.Context()), nil)
		must(w.report(w.serve()[0], "a"))(w)
	}
	if gain := w.rating("pairs", "a").Value - 1500; gain < 100 || gain > 116 {
		t.Errorf("two opponents gave %v points", gain)
	}
}

// The bound must not flatten a small league, in which everyone meets everyone often.
func TestASmallLeagueIsStillRankedBySkill(t *testing.T) {
	w, random := newWorld(t, matchmaker.Config{Modes: anyGap}, inMemory()), rand.New(rand.NewPCG(3, 4))
	const players, step = 6, 120.0
	for range 600 {
		pair := random.Perm(players)
		winner := pair[1]
		if random.Float64() < 1/(1+math.Pow(10, step*float64(pair[1]-pair[0])/400)) {
			winner = pair[0]
		}
		must(w.report(w.play("duel", fmt.Sprint(pair[0]), fmt.Sprint(pair[1])), fmt.Sprint(winner)))(w)
	}
	for n := range players - 2 {
		if weak, strong := w.points(fmt.Sprint(n)), w.points(fmt.Sprint(n+2)); strong < weak+step/2 {
			t.Errorf("player %d has %v, and player %d only %v", n, weak, n+2, strong)
		}
	}
	t.Log("the spread is", w.points("5")-w.points("0"), "for a true", step*(players-1))
}
