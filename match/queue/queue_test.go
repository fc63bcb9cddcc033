package queue

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const ms = time.Millisecond

var (
	anywhere     = []string{""}
	threeRegions = []string{"eu", "us", "asia"}
	fives        = Rules{TeamSize: 5}
)

func parties(sizes ...int) (tickets []Ticket) {
	for i, size := range sizes {
		tickets = append(tickets, Ticket{ID: fmt.Sprint(i), Players: make([]string, size), Rating: 1500})
	}
	return tickets
}

func solos(ratings ...float64) []Ticket {
	tickets := parties(slices.Repeat([]int{1}, len(ratings))...)
	for i, r := range ratings {
		tickets[i].Rating = r
	}
	return tickets
}

func crowd(n, largestParty int, seed uint64) []Ticket {
	random := rand.New(rand.NewPCG(seed, 7))
	tickets := make([]Ticket, n)
	for i := range tickets {
		t := Ticket{ID: fmt.Sprint(i), Rating: 1500 + 300*random.NormFloat64(), Pings: map[string]time.Duration{}}
		t.Players = make([]string, 1+random.IntN(1+random.IntN(largestParty)))
		t.Wait = time.Duration(random.Int64N(int64(30 * time.Second)))
		for j, region := range random.Perm(3) {
			t.Pings[threeRegions[region]] = time.Duration(15+70*j+random.IntN(40)) * ms
		}
		tickets[i] = t
	}
	return tickets
}

func shape(m Match) string {
	var teams []string
	for _, team := range m.Teams {
		var sizes []int
		for _, t := range team {
			sizes = append(sizes, len(t.Players))
		}
		slices.Sort(sizes)
		teams = append(teams, fmt.Sprint(sizes))
	}
	slices.Sort(teams)
	return fmt.Sprint(teams)
}

func TestScenarioParties(t *testing.T) {
	if got := Search(fives, parties(3, 2, 4, 1), anywhere, nil); len(got) != 1 || shape(got[0]) != "[[1 4] [2 3]]" {
		t.Errorf("parties 3,2,4,1 gave %v", got)
	}
	if got := Search(fives, parties(4, 4, 2), anywhere, nil); len(got) != 0 {
		t.Errorf("parties 4,4,2 gave %s", shape(got[0]))
	}
	for _, rules := range []Rules{fives, {Teams: 4, TeamSize: 3}, {TeamSize: 16}, {Teams: 8}} {
		rules = rules.WithDefaults()
		seen := map[string]bool{}
		for _, m := range Search(rules, crowd(10_000, min(rules.TeamSize, 5), 1), threeRegions, nil) {
			for _, team := range m.Teams {
				if _, players := total(team); players != rules.TeamSize || len(m.Teams) != rules.Teams {
					t.Fatalf("%dx%d gave %s", rules.Teams, rules.TeamSize, shape(m))
				}
				for _, ticket := range team {
					if seen[ticket.ID] {
						t.Fatalf("party %s is on two teams", ticket.ID)
					}
					seen[ticket.ID] = true
				}
			}
		}
		if len(seen) < 9500 {
			t.Errorf("%dx%d matched only %d of 10,000", rules.Teams, rules.TeamSize, len(seen))
		}
	}
}

// canPack is the slow, sure answer to whether some of the parties fill two teams.
func canPack(sizes []int, a, b int) bool {
	if len(sizes) == 0 || a < 0 || b < 0 {
		return a == 0 && b == 0
	}
	return canPack(sizes[1:], a, b) || canPack(sizes[1:], a-sizes[0], b) || canPack(sizes[1:], a, b-sizes[0])
}

func TestAMatchIsFoundWheneverSizesAllow(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		sizes := make([]int, 2+random.IntN(8))
		for i := range sizes {
			sizes[i] = 1 + random.IntN(5)
		}
		if got, want := len(Search(fives, parties(sizes...), anywhere, nil)) > 0, canPack(sizes, 5, 5); got != want {
			t.Fatalf("parties %v: matched %v, want %v", sizes, got, want)
		}
	}
}

func TestPartiesThatFitNowhereHideNobody(t *testing.T) {
	tickets := parties(append(slices.Repeat([]int{4}, 500), 3, 2, 3, 2)...)
	tickets[500].Rating, tickets[501].Rating = 1490, 1510
	if got := Search(fives, tickets, anywhere, nil); len(got) != 1 {
		t.Errorf("got %d matches, want 1", len(got))
	}
}

func TestSorted(t *testing.T) {
	var got []int32
	for _, k := range sorted([]sortKey{{3, 0}, {-1e9, 1}, {0.5, 2}, {3, 3}, {-2, 4}, {1e300, 5}, {0, 6}}) {
		got = append(got, k.item)
	}
	if !slices.Equal(got, []int32{1, 4, 6, 2, 0, 3, 5}) {
		t.Error(got)
	}
}

func TestDefaultQuality(t *testing.T) {
	for _, c := range []struct {
		Pairing
		want float64
	}{
		{Pairing{RatingGap: 200, Wait: 15 * time.Second}, 0.8},
		{Pairing{Wait: time.Hour}, 1},
		{Pairing{RatingGap: 4000}, 0},
	} {
		if got := (Rules{}).DefaultQuality(c.Pairing); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("%+v: got %v, want %v", c.Pairing, got, c.want)
		}
	}
}

func TestStandardsRelaxWithWaiting(t *testing.T) {
	tickets := solos(1500, 1740)
	for wait, want := range map[time.Duration]int{29 * time.Second: 0, 31 * time.Second: 1} {
		tickets[1].Wait = wait
		if got := len(Search(Rules{}, tickets, anywhere, nil)); got != want {
			t.Errorf("after %v: %d matches, want %d", wait, got, want)
		}
	}
}

func TestTheOldestTicketGetsItsBestOpponent(t *testing.T) {
	tickets := solos(1500, 1510, 1560)
	tickets[2].Wait = time.Second
	m := Search(Rules{}, tickets, anywhere, nil)[0]
	if a, b := m.Teams[0][0].ID, m.Teams[1][0].ID; a != "2" || b != "1" {
		t.Errorf("matched %s and %s", a, b)
	}
}

// A fleet with little room gives it to the first matches.
func TestMatchesAreListedLongestWaitFirst(t *testing.T) {
	last := time.Hour
	for _, m := range Search(Rules{}, crowd(3*bandSize, 1, 5), threeRegions, nil) {
		if wait := m.Teams[0][0].Wait; wait > last {
			t.Fatalf("a wait of %v is listed after one of %v", wait, last)
		} else {
			last = wait
		}
	}
}

func TestRegionsAndPools(t *testing.T) {
	type pings = map[string]time.Duration
	west, east := pings{"eu": 20 * ms, "us": 150 * ms}, pings{"asia": 20 * ms, "us": 150 * ms}
	for name, c := range map[string]struct {
		a, b  Ticket
		rules Rules
		want  string
	}{
		"nearest":           {a: Ticket{Pings: east}, b: Ticket{Pings: east}, want: "asia"},
		"no pings":          {a: Ticket{}, b: Ticket{Pings: east}, want: "asia"},
		"far apart":         {a: Ticket{Pings: west}, b: Ticket{Pings: east}},
		"far apart, waited": {a: Ticket{Pings: west, Wait: time.Minute}, b: Ticket{Pings: east, Wait: time.Minute}, want: "us"},
		"over MaxPing":      {a: Ticket{Pings: west, Wait: time.Hour}, b: Ticket{Pings: east, Wait: time.Hour}, rules: Rules{MaxPing: 149 * ms}},
		"other pool":        {a: Ticket{Pool: "v2", Wait: time.Hour}},
		"not a number":      {a: Ticket{Rating: math.NaN()}, rules: Rules{MinQuality: -1}},
	} {
		c.a.Players, c.b.Players = []string{"a"}, []string{"b"}
		got := ""
		for _, m := range Search(c.rules, []Ticket{c.a, c.b}, threeRegions, nil) {
			got = m.Region
		}
		if got != c.want {
			t.Errorf("%s: region %q, want %q", name, got, c.want)
		}
	}
}

func TestCustomQualityHoldsForEveryPair(t *testing.T) {
	rules := Rules{Teams: 3, Quality: func(p Pairing) float64 {
		if ids := p.A.ID + p.B.ID; ids == "12" || ids == "21" {
			return 0
		}
		return 1
	}}
	if got := Search(rules, solos(1, 2, 3), anywhere, nil); len(got) != 0 {
		t.Error("two players who avoid each other were matched")
	}
	if got := Search(rules, solos(1, 2, 3, 9000), anywhere, nil); len(got) != 1 {
		t.Error("no match around them")
	}
}

func TestTeamsAreBalanced(t *testing.T) {
	for _, rules := range []Rules{{TeamSize: 4}, {Teams: 4, TeamSize: 2}, {TeamSize: 8}} {
		rules = rules.WithDefaults()
		var ratings []float64
		for i := range rules.Teams * rules.TeamSize {
			ratings = append(ratings, 1500+10*float64(i))
		}
		teams := Search(rules, solos(ratings...), anywhere, nil)[0].Teams
		for _, team := range teams {
			got, _ := total(team)
			if want, _ := total(teams[0]); got != want {
				t.Errorf("%dx%d: totals %v and %v", rules.Teams, rules.TeamSize, got, want)
			}
		}
	}
}

func TestVacanciesComeFirst(t *testing.T) {
	tickets := append(parties(2, 2), solos(1510, 2500)...)
	vacancy := Vacancy{Match: Ticket{Rating: 1500}, Region: "full", Open: []int{0, 1}}
	got := Search(Rules{TeamSize: 2}, tickets, []string{"eu"}, []Vacancy{vacancy})
	if len(got) != 2 || got[0].Fills == nil || len(got[0].Teams[0]) != 0 || got[0].Teams[1][0] != &tickets[2] || got[1].Region != "eu" {
		t.Errorf("got %+v", got)
	}
}

func TestComparisonsGrowLinearly(t *testing.T) {
	for _, quality := range []float64{0, 1} {
		count := func(n int) (calls int) {
			Search(Rules{TeamSize: 5, Quality: func(Pairing) float64 { calls++; return quality }}, crowd(n, 5, 2), threeRegions, nil)
			return calls
		}
		if small, large := count(2000), count(20_000); large > 11*small {
			t.Errorf("quality %v: %d comparisons for 2,000 tickets and %d for 20,000", quality, small, large)
		}
	}
}

// BenchmarkPassGrowth reports the cost of a pass over 100,000 tickets as a
// multiple of one over 10,000.
func BenchmarkPassGrowth(b *testing.B) {
	for _, c := range []struct {
		name  string
		rules Rules
	}{{"1v1", Rules{TeamSize: 1}}, {"5v5", fives}, {"5v5-none-match", Rules{TeamSize: 5, MinQuality: 2}}} {
		b.Run(c.name, func(b *testing.B) {
			sets := [2][]Ticket{crowd(10_000, c.rules.TeamSize, 1), crowd(100_000, c.rules.TeamSize, 2)}
			best := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				// Ten small passes are timed together, so that both samples are
				// equally exposed to the collector and to other processes.
				for i, repeats := range []time.Duration{10, 1} {
					start := time.Now()
					for range repeats {
						Search(c.rules, sets[i], threeRegions, nil)
					}
					best[i] = min(best[i], time.Since(start)/repeats)
				}
			}
			b.ReportMetric(best[0].Seconds()*1000, "ms/10k")
			b.ReportMetric(best[1].Seconds()*1000, "ms/100k")
			b.ReportMetric(float64(best[1])/float64(best[0]), "growth")
		})
	}
}

func TestOfTwoEqualTicketsTheOlderIsTaken(t *testing.T) {
	old := Ticket{ID: "old", Players: []string{"a"}, Rating: 1500, Wait: time.Second}
	young := Ticket{ID: "young", Players: []string{"b"}, Rating: 1500}
	for _, tickets := range [][]Ticket{{old, young}, {young, old}} {
		got := Search(Rules{TeamSize: 2}, tickets, nil, []Vacancy{{Match: Ticket{Rating: 1500}, Region: "eu", Open: []int{1, 0}}})
		if len(got) != 1 || got[0].Teams[0][0].ID != "old" {
			t.Errorf("with %s first: %+v", tickets[0].ID, got)
		}
	}
}
