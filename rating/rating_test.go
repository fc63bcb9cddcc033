package rating

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

var epoch = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if !(math.Abs(got-want) <= within) {
		t.Errorf("%s = %v, want %v within %v", what, got, want, within)
	}
}

func update(t *testing.T, s System, now time.Time, teams ...Team) [][]Rating {
	t.Helper()
	after, err := s.Update(teams, now)
	if err != nil {
		t.Fatal(err)
	}
	return after
}

func side(score float64, players ...Rating) Team { return Team{players, score} }

// The paper rounds as it goes, so its last digits are good to one unit.
func TestGlickmansWorkedExample(t *testing.T) {
	got := Glicko2{}.RatePeriod(Rating{Value: 1500, Deviation: 200, Volatility: 0.06}, []Game{
		{Rating{Value: 1400, Deviation: 30}, 1},
		{Rating{Value: 1550, Deviation: 100}, 0},
		{Rating{Value: 1700, Deviation: 300}, 0},
	})
	near(t, "rating", got.Value, 1464.06, 0.01)
	near(t, "deviation", got.Deviation, 151.52, 0.01)
	near(t, "volatility", got.Volatility, 0.05999, 0.00001)
}

func TestAMatchAfterOnePeriodIsThePublishedUpdate(t *testing.T) {
	g, now := Glicko2{Period: time.Hour}, epoch.Add(time.Hour)
	a, b := Rating{Value: 1620, Deviation: 80, Played: epoch}, Rating{Value: 1400, Deviation: 60, Played: now}
	got, want := update(t, g, now, side(0, a), side(1, b))[0][0], g.RatePeriod(a, []Game{{b, 0}})
	near(t, "rating", got.Value, want.Value, 1e-9)
	near(t, "deviation", got.Deviation, want.Deviation, 1e-9)
}

func TestDeviationGrowsWithTimeAwayOnly(t *testing.T) {
	var g Glicko2
	var a, b Rating
	for i := range 2000 {
		before := g.At(a, epoch).Deviation
		after := update(t, g, epoch, side(float64(i%2), a), side(0.5, b))
		if a, b = after[0][0], after[1][0]; a.Deviation >= before {
			t.Fatalf("game %d took the deviation from %v to %v", i, before, a.Deviation)
		}
	}
	r := Rating{Value: 1500, Deviation: 50, Volatility: 0.06, Played: epoch}
	near(t, "after 26 periods", g.At(r, epoch.AddDate(0, 0, 26*14)).Deviation, 72.97, 0.01)
	near(t, "after 200 years", g.At(r, epoch.AddDate(200, 0, 0)).Deviation, 350, 0)
	near(t, "before the last game", g.At(r, epoch.AddDate(-1, 0, 0)).Deviation, 50, 0)
}

func TestEloDrawsTeamsAndFreeForAll(t *testing.T) {
	var e Elo
	draw := update(t, e, epoch, side(2, Rating{Value: 1900}), side(2, Rating{}))
	near(t, "favourite after a draw", draw[0][0].Value, 1900-32*(10.0/11-0.5), 1e-9)
	teams := update(t, e, epoch, side(1, Rating{Value: 1700}, Rating{Value: 1300}), side(0, Rating{}, Rating{}))
	near(t, "strong winner", teams[0][0].Value, 1716, 1e-9)
	near(t, "weak winner", teams[0][1].Value, 1316, 1e-9)
	melee := update(t, e, epoch, side(9, Rating{}), side(4, Rating{}), side(4, Rating{}), side(-1, Rating{}))
	for i, want := range []float64{1516, 1500, 1500, 1484} {
		near(t, "free-for-all", melee[i][0].Value, want, 1e-9)
	}
}

func TestSystemsLearnTrueSkill(t *testing.T) {
	for _, s := range []System{Elo{}, Glicko2{}} {
		random := rand.New(rand.NewPCG(1, 2))
		ratings := make([]Rating, 8)
		for game := range 3000 {
			p := random.Perm(len(ratings))
			lead := float64(p[0]+p[1]-p[2]-p[3]) * 150 / 2
			score := outcome(logistic(lead/scale), random.Float64())
			after := update(t, s, epoch.Add(time.Duration(game)*time.Hour),
				side(score, ratings[p[0]], ratings[p[1]]), side(0.5, ratings[p[2]], ratings[p[3]]))
			for i := range 4 {
				ratings[p[i]] = after[i/2][i%2]
			}
		}
		for i, r := range ratings {
			near(t, "learned rating", r.Value, 1500+150*(float64(i)-3.5), 200)
		}
	}
}

func TestAbsurdUpsetsStayFinite(t *testing.T) {
	for _, gap := range []float64{1e3, 4e3, 1e4, 1e6} {
		got := update(t, Glicko2{}, epoch, side(1, Rating{Value: 100}), side(0, Rating{Value: gap, Deviation: 30}))[0][0]
		if !(got.Value > 100 && got.Value < 1000 && got.Volatility <= maxVolatility && got.Deviation <= 350) {
			t.Errorf("beating %v gave %+v", gap, got)
		}
	}
}

func TestBadMatchesAreRefused(t *testing.T) {
	ok := side(0, Rating{})
	for _, teams := range [][]Team{{ok}, {ok, side(1)}, {ok, side(math.NaN(), Rating{})}, {ok, side(1, Rating{Value: math.Inf(1)})}} {
		if _, err := (Elo{}).Update(teams, epoch); err == nil {
			t.Errorf("%v was rated", teams)
		}
	}
}
