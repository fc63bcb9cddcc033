// Package rating estimates players' skill from results, by Elo or Glicko-2.
// Both rate duels, draws, teams and free-for-all through one call, and neither
// keeps state: the caller stores each Rating.
//
// Elo moves a rating by at most a fixed amount. Glicko-2 moves it more while it is uncertain, as for a newcomer or a
// player who has been away. Scores only order the teams, and a team plays at its mean rating.
package rating

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// Rating is what a System knows about one player. The zero value is a newcomer.
type Rating struct {
	Value float64 `json:"rating"`
	// Deviation and Volatility are zero under Elo.
	Deviation  float64 `json:"deviation,omitzero"`
	Volatility float64 `json:"volatility,omitzero"`
	Games      int     `json:"games"`
	// Played is when the last game ended.
	Played time.Time `json:"played,omitzero"`
}

// Team is one side of a match. In a duel or a free-for-all it has one player.
type Team struct {
	Players []Rating
	// Score orders the teams: higher wins and equal draws. The margin is unused.
	Score float64
}

// System is a way to rate players.
type System interface {
	// At returns r as it stands at a time: with a newcomer's values filled in,
	// and with any uncertainty that time away has added. The result is for
	// showing and comparing; store only what Update returns.
	At(r Rating, now time.Time) Rating
	// Predict returns the score that a expects against b, from 0 to 1.
	Predict(a, b []Rating, now time.Time) float64
	// Update returns the ratings after a match, by team and then by player.
	Update(teams []Team, now time.Time) ([][]Rating, error)
}

// defaultStart is a newcomer's rating unless the System says otherwise.
const defaultStart = 1500

func (r Rating) isNew() bool { return r.Value == 0 && r.Games == 0 }

// afterGame counts a game. A result that arrives late never moves Played back.
func (r Rating) afterGame(now time.Time) Rating {
	r.Games++
	if now.After(r.Played) {
		r.Played = now
	}
	return r
}

func checkTeams(teams []Team) error {
	if len(teams) < 2 {
		return errors.New("rating: a match needs at least two teams")
	}
	for i, team := range teams {
		if len(team.Players) == 0 {
			return fmt.Errorf("rating: team %d has no players", i)
		}
		if math.IsNaN(team.Score) {
			return fmt.Errorf("rating: the score of team %d is not a number", i)
		}
		for j, p := range team.Players {
			if sum := p.Value + p.Deviation + p.Volatility; math.IsNaN(sum) || math.IsInf(sum, 0) {
				return fmt.Errorf("rating: player %d of team %d has a rating that is not finite", j, i)
			}
		}
	}
	return nil
}

// composite stands for a team: its mean rating and root-mean-square deviation.
func composite(s System, players []Rating, now time.Time) Rating {
	if len(players) == 0 {
		return s.At(Rating{}, now)
	}
	var sum, squares float64
	for _, p := range players {
		p = s.At(p, now)
		sum += p.Value
		squares += p.Deviation * p.Deviation
	}
	n := float64(len(players))
	return Rating{Value: sum / n, Deviation: math.Sqrt(squares / n)}
}

// updateTeams rates a match as a game between each pair of teams. It calls rate
// with each player, the composite of the player's team, and that team's games.
func updateTeams(s System, teams []Team, now time.Time, rate func(player, team Rating, games []Game) Rating) ([][]Rating, error) {
	if err := checkTeams(teams); err != nil {
		return nil, err
	}
	composites := make([]Rating, len(teams))
	for i, team := range teams {
		composites[i] = composite(s, team.Players, now)
	}
	after := make([][]Rating, len(teams))
	games := make([]Game, 0, len(teams)-1)
	for i, team := range teams {
		games = games[:0]
		for j, other := range teams {
			if j != i {
				games = append(games, Game{Opponent: composites[j], Score: outcome(team.Score, other.Score)})
			}
		}
		after[i] = make([]Rating, len(team.Players))
		for j, player := range team.Players {
			after[i][j] = rate(player, composites[i], games).afterGame(now)
		}
	}
	return after, nil
}

// Game is one result against one opponent.
type Game struct {
	Opponent Rating
	// Score is 1 for a win, 0.5 for a draw and 0 for a loss.
	Score float64
}

func outcome(own, other float64) float64 {
	switch {
	case own > other:
		return 1
	case own < other:
		return 0
	}
	return 0.5
}
