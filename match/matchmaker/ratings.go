package matchmaker

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/rating"
)

const (
	defaultMaxGain = 50
	// maxRivals is how many of a player's latest opponents are remembered.
	maxRivals = 64
)

// rate moves the ratings of those who were in a match from its start.
func (t *txn) rate(m *store.Match, scores []float64) error {
	var teams []rating.Team
	var players [][]*match.Participant
	for i, members := range m.Teams {
		team := rating.Team{Score: scores[i]}
		var starters []*match.Participant
		for j := range members {
			if p := &members[j]; !p.Replacement && !p.Absent {
				team.Players = append(team.Players, t.storedRating(m.Mode, p.ID))
				starters = append(starters, p)
			}
		}
		if len(starters) > 0 {
			teams = append(teams, team)
			players = append(players, starters)
		}
	}
	if len(teams) < 2 {
		return nil
	}
	after, err := t.s.cfg.Rating.Update(teams, t.now)
	if err != nil {
		return err
	}
	for i := range players {
		opponents := slices.Concat(slices.Concat(players[:i], players[i+1:])...)
		for j, p := range players[i] {
			p.Rating = t.s.cfg.Rating.At(teams[i].Players[j], t.now).Value
			t.moveRating(m.Mode, p, after[i][j], opponents)
		}
	}
	return nil
}

// moveRating stores a player's new rating, less the part that is owed to opponents
// with whom they have reached MaxGain.
func (t *txn) moveRating(modeName string, p *match.Participant, after rating.Rating, opponents []*match.Participant) {
	limit := float64(defaultMaxGain) // a result can outlive its mode
	if mode, err := t.s.mode(modeName); err == nil {
		limit = mode.MaxGain
	}
	key := modeName + "\n" + p.ID
	var rivals store.Rivals
	if stored := t.tx.Rivals().Get(key); stored != nil {
		rivals = *stored
	}
	p.Change = after.Value - p.Rating
	share := p.Change / float64(len(opponents))
	rivals, counted := credit(rivals, opponents, share, limit)
	t.tx.Rivals().Put(key, &rivals)
	if counted < len(opponents) {
		p.Capped = true
		p.Change = share * float64(counted)
		after.Value = p.Rating + p.Change
		t.count("rating_capped")
	}
	if counted == 0 {
		p.Change = 0 // and not minus zero
		return
	}
	// One who left the match may have been renamed since.
	player := match.Player{ID: p.ID, Name: cmp.Or(t.player(p.ID).Name, p.Name)}
	t.tx.PutStanding(modeName, &match.Standing{Player: player, Rating: after})
}

// credit adds a share to the points against each opponent, unless those have reached the
// limit in the same direction. Losses are bounded as wins are, so that honest rivals'
// ratings drift neither way.
func credit(before store.Rivals, opponents []*match.Participant, share, limit float64) (after store.Rivals, counted int) {
	unmet := map[string]float64{}
	for _, rival := range before {
		unmet[rival.ID] = rival.Points
	}
	for _, opponent := range opponents {
		points := unmet[opponent.ID]
		delete(unmet, opponent.ID)
		if math.Abs(points) < limit || points*share <= 0 {
			points += share
			counted++
		}
		after = append(after, store.Rival{ID: opponent.ID, Points: points})
	}
	for _, rival := range before {
		if _, ok := unmet[rival.ID]; ok {
			after = append(after, rival)
		}
	}
	return slices.Clone(after[:min(len(after), maxRivals)]), counted
}
