package rating

import (
	"cmp"
	"math"
	"time"
)

// Glicko2 is Mark Glickman's Glicko-2 system, applied after each match. The
// growth that the system adds to a deviation once a period is here added in
// proportion to the time since the player's last game, so that a busy evening
// adds almost none. Its zero value is ready to use.
type Glicko2 struct {
	// Period is the time away that adds one volatility to a deviation, in
	// quadrature. The default is 14 days.
	Period time.Duration
	// Tau limits how fast volatility changes. The default is 0.5.
	Tau float64
	// Start, Deviation and Volatility describe a newcomer. The defaults are
	// 1500, 350 and 0.06. No deviation grows past a newcomer's.
	Start, Deviation, Volatility float64
}

// scale converts rating points to the natural-log odds that Glicko-2 works in.
const scale = 400 / math.Ln10

// maxVolatility stops a player who throws games on purpose from making their
// rating arbitrarily quick to move.
const maxVolatility = 0.3

func (g Glicko2) maxDeviation() float64 { return cmp.Or(g.Deviation, 350) }

func (g Glicko2) filled(r Rating) Rating {
	if r.isNew() {
		r.Value = cmp.Or(g.Start, defaultStart)
	}
	if r.Deviation <= 0 {
		r.Deviation = g.maxDeviation()
	}
	if r.Volatility <= 0 {
		r.Volatility = cmp.Or(g.Volatility, 0.06)
	}
	return r
}

func (g Glicko2) periodsAway(r Rating, now time.Time) float64 {
	if r.Played.IsZero() {
		return 0
	}
	return max(0, float64(now.Sub(r.Played))/float64(cmp.Or(g.Period, 14*24*time.Hour)))
}

func (g Glicko2) grown(r Rating, periods float64) float64 {
	return min(math.Hypot(r.Deviation, r.Volatility*scale*math.Sqrt(periods)), g.maxDeviation())
}

// At implements System.
func (g Glicko2) At(r Rating, now time.Time) Rating {
	r = g.filled(r)
	r.Deviation = g.grown(r, g.periodsAway(r, now))
	return r
}

// Predict implements System. Uncertainty on either side pulls it towards 0.5.
func (g Glicko2) Predict(a, b []Rating, now time.Time) float64 {
	x, y := composite(g, a, now), composite(g, b, now)
	return logistic(damping(math.Hypot(x.Deviation, y.Deviation)) * (x.Value - y.Value) / scale)
}

// Update implements System. A team shares one expected score, and each member
// moves by their own deviation. A match weighs as one game however many teams
// it has.
func (g Glicko2) Update(teams []Team, now time.Time) ([][]Rating, error) {
	return updateTeams(g, teams, now, func(player, team Rating, games []Game) Rating {
		return g.learn(g.filled(player), team.Value, games, 1/float64(len(games)), g.periodsAway(player, now))
	})
}

// RatePeriod is the system in its published form: it rates the games of one
// whole period together, which suits a league or a tournament.
func (g Glicko2) RatePeriod(r Rating, games []Game) Rating {
	r = g.filled(r)
	r.Games += len(games)
	return g.learn(r, r.Value, games, 1, 1)
}

// learn updates r from games that were played at the given strength.
func (g Glicko2) learn(r Rating, strength float64, games []Game, weight, periods float64) Rating {
	var information, surprise float64
	for _, game := range games {
		opponent := g.filled(game.Opponent)
		d := damping(opponent.Deviation)
		expected := logistic(d * (strength - opponent.Value) / scale)
		information += weight * d * d * expected * (1 - expected)
		surprise += weight * d * (game.Score - expected)
	}
	// A foregone conclusion says nothing of volatility, and would divide by zero.
	if information > 1e-12 {
		r.Volatility = min(g.volatility(r, 1/information, surprise/information), max(maxVolatility, g.Volatility))
	}
	prior := g.grown(r, periods) / scale
	variance := 1 / (1/(prior*prior) + information)
	r.Value += scale * variance * surprise
	r.Deviation = scale * math.Sqrt(variance)
	return r
}

// volatility finds the most likely volatility by the Illinois method, given the
// variance of the games' evidence and the improvement that they suggest.
func (g Glicko2) volatility(r Rating, variance, improvement float64) float64 {
	const tolerance, maxSteps = 1e-6, 100
	tau := math.Abs(cmp.Or(g.Tau, 0.5))
	spread := r.Deviation*r.Deviation/(scale*scale) + variance
	excess := improvement*improvement - spread
	start := 2 * math.Log(r.Volatility)
	slope := func(x float64) float64 {
		e := math.Exp(x)
		return e*(excess-e)/(2*(spread+e)*(spread+e)) - (x-start)/(tau*tau)
	}
	a, b := start, start-tau
	if excess > 0 {
		b = math.Log(excess)
	} else {
		for step := 0; step < maxSteps && slope(b) < 0; step++ {
			b -= tau
		}
	}
	fa, fb := slope(a), slope(b)
	for step := 0; step < maxSteps && math.Abs(b-a) > tolerance; step++ {
		c := a + (a-b)*fa/(fb-fa)
		fc := slope(c)
		if fc*fb <= 0 {
			a, fa = b, fb
		} else {
			fa /= 2
		}
		b, fb = c, fc
	}
	return math.Exp(a / 2)
}

// damping discounts a rating difference by how uncertain it is.
func damping(deviation float64) float64 {
	phi := deviation / scale
	return 1 / math.Sqrt(1+3*phi*phi/(math.Pi*math.Pi))
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
