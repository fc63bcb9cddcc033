package rating

import (
	"cmp"
	"math"
	"time"
)

// Elo is the Elo system. Its zero value is ready to use.
type Elo struct {
	// K is the most that one match can move a rating. The default is 32.
	K float64
	// Start is a newcomer's rating. The default is 1500.
	Start float64
}

// At implements System. Elo ratings do not change with time.
func (e Elo) At(r Rating, _ time.Time) Rating {
	if r.isNew() {
		r.Value = cmp.Or(e.Start, defaultStart)
	}
	r.Deviation, r.Volatility = 0, 0
	return r
}

// Predict implements System.
func (e Elo) Predict(a, b []Rating, now time.Time) float64 {
	return eloExpected(composite(e, a, now), composite(e, b, now))
}

// Update implements System. Team-mates move by the same amount.
func (e Elo) Update(teams []Team, now time.Time) ([][]Rating, error) {
	return updateTeams(e, teams, now, func(player, team Rating, games []Game) Rating {
		var surprise float64
		for _, game := range games {
			surprise += game.Score - eloExpected(team, game.Opponent)
		}
		player = e.At(player, now)
		player.Value += cmp.Or(e.K, 32) * surprise / float64(len(games))
		return player
	})
}

func eloExpected(a, b Rating) float64 { return 1 / (1 + math.Pow(10, (b.Value-a.Value)/400)) }
