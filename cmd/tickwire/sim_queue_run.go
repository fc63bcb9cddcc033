package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/rating"
	"github.com/tickwire/tickwire/token"
)

// queueParty is a group that arrives together, with much the same skill and pings.
type queueParty struct {
	at      time.Duration
	players []match.Standing
	pings   match.Pings
}

func queueRegion(i int) string { return fmt.Sprint("region-", i+1) }

func (w queueWorkload) arrivals() (parties []*queueParty) {
	random := rand.New(rand.NewPCG(w.seed, 0))
	for n := 0; n < w.players; {
		p := &queueParty{at: time.Duration(random.Float64() * w.seconds * float64(time.Second)), pings: match.Pings{}}
		skill, home, access := 1500+float64(w.spread*random.NormFloat64()), random.IntN(w.regions), 10+random.IntN(40)
		for region := range w.regions {
			p.pings[queueRegion(region)] = access + 70*max(region-home, home-region)
		}
		for range min(1+random.IntN(1+random.IntN(w.largestParty)), w.players-n) {
			own := rating.Rating{Value: skill + float64(w.spread/10*random.NormFloat64()), Games: 1}
			p.players = append(p.players, match.Standing{Player: match.Player{ID: fmt.Sprint("p", n)}, Rating: own})
			n++
		}
		parties = append(parties, p)
	}
	slices.SortStableFunc(parties, func(a, b *queueParty) int { return cmp.Compare(a.at, b.at) })
	return parties
}

// queueRun is the real service, on a virtual clock, with one server a region
// that accepts each match and ends it at once.
type queueRun struct {
	service *matchmaker.Service
	servers []*match.ServerClient
	now     time.Duration

	parties        map[string]*queueParty // by player
	matched        map[string]bool
	waits          []float64
	report         queueReport
	gaps, teamGaps float64
	pings          int
}

func (w queueWorkload) run(ctx context.Context) (queueReport, error) {
	const interval, never = 250 * time.Millisecond, 30 * 24 * time.Hour
	r := &queueRun{parties: map[string]*queueParty{}, matched: map[string]bool{}}
	r.report = queueReport{Seed: w.seed, Players: w.players, MinQuality: w.mode.MinQuality}
	var err error
	r.service, err = matchmaker.New(ctx, matchmaker.Config{
		Modes: []matchmaker.Mode{w.mode}, Limits: matchmaker.Limits{Tickets: w.players, Lobbies: w.players},
		ClientTimeout: never, ServerTimeout: never, Log: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return time.Unix(1e9, 0).Add(r.now) },
	})
	if err != nil {
		return r.report, err
	}
	defer r.service.Close()
	for i := range w.regions {
		r.servers = append(r.servers, r.service.ServerClient(queueRegion(i)))
		if _, err := r.servers[i].Heartbeat(ctx, match.ServerInfo{Region: queueRegion(i), Capacity: w.players}); err != nil {
			return r.report, err
		}
	}
	// The last to arrive get one MaxWait, as the others had at least.
	end := time.Duration(w.seconds*float64(time.Second)) + min(w.mode.MaxWait, time.Hour)
	arriving := w.arrivals()
	for pass := interval; pass <= end && len(r.matched) < w.players && err == nil; pass += interval {
		for ; len(arriving) > 0 && arriving[0].at < pass && err == nil; arriving = arriving[1:] {
			r.now = max(arriving[0].at, r.now+1) // no two at once, or random ids would break the tie
			err = r.enqueue(ctx, arriving[0])
		}
		if r.now = max(r.now, pass); err == nil && len(r.parties) > len(r.matched) {
			err = r.pass(ctx, w.players)
		}
	}
	return r.score(), err
}

func (r *queueRun) enqueue(ctx context.Context, p *queueParty) error {
	if _, err := r.service.Seed(ctx, "", p.players); err != nil {
		return err
	}
	leader := r.service.Client(p.players[0].Player)
	var lobby match.Lobby
	var err error
	for i, player := range p.players {
		r.parties[player.ID] = p
		if member := r.service.Client(player.Player); i > 0 {
			if _, err = member.JoinLobby(ctx, lobby.Code); err == nil {
				_, err = member.Choose(ctx, match.Choice{Ready: true})
			}
		} else if len(p.players) > 1 {
			lobby, err = leader.CreateLobby(ctx, match.LobbySettings{Private: true})
		}
		if err != nil {
			return err
		}
	}
	_, err = leader.Queue(ctx, match.Request{Pings: p.pings})
	return err
}

func (r *queueRun) pass(ctx context.Context, capacity int) error {
	if err := r.service.Pass(ctx); err != nil {
		return err
	}
	acceptance := match.Acceptance{Key: token.NewKey().Hex(), Endpoints: []token.Endpoint{{Transport: token.UDP, Address: "192.0.2.1:7777"}}}
	for _, server := range r.servers {
		assigned, err := server.Heartbeat(ctx, match.ServerInfo{Region: server.ID, Capacity: capacity})
		for i := 0; i < len(assigned.Matches) && err == nil; i++ {
			var m match.Match
			if m, err = server.Accept(ctx, assigned.Matches[i].ID, acceptance); err == nil {
				r.record(m)
				_, err = server.Report(ctx, m.ID, match.Result{Void: true})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// record sums whole numbers of thousandths, so that the order of matches, which
// follows their random ids, cannot change the result.
func (r *queueRun) record(m match.Match) {
	var ratings, teams []float64
	for _, team := range m.Teams {
		var mean float64
		for _, p := range team {
			if r.matched[p.ID] {
				r.report.MatchedTwice++
			}
			r.matched[p.ID] = true
			r.waits = append(r.waits, (r.now - r.parties[p.ID].at).Seconds())
			r.pings += r.parties[p.ID].pings[m.Region]
			ratings, mean = append(ratings, p.Rating), mean+p.Rating/float64(len(team))
		}
		teams = append(teams, mean)
	}
	r.report.Matches++
	r.gaps += math.Round(1000 * (slices.Max(ratings) - slices.Min(ratings)))
	r.teamGaps += math.Round(1000 * (slices.Max(teams) - slices.Min(teams)))
}

func (r *queueRun) score() queueReport {
	report := r.report
	if len(r.waits) == 0 {
		return report
	}
	round := func(x float64) float64 { return math.Round(x*100) / 100 }
	slices.Sort(r.waits)
	var waited float64
	for _, wait := range r.waits {
		waited += wait
	}
	seats, matches := float64(len(r.waits)), float64(report.Matches)
	report.MatchedPercent = round(100 * float64(len(r.matched)) / float64(report.Players))
	report.WaitMean, report.WaitP95 = round(waited/seats), round(r.waits[int(math.Ceil(0.95*seats))-1])
	report.RatingGap, report.TeamGap, report.Ping = round(r.gaps/1000/matches), round(r.teamGaps/1000/matches), round(float64(r.pings)/seats)
	return report
}
