package matchmaker

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/rating"
)

const (
	defaultPage = 25
	maxPage     = 100
	maxOffset   = 100_000
)

func (t *txn) storedRating(mode, player string) rating.Rating {
	if s := t.tx.Standing(mode, player); s != nil {
		return s.Rating
	}
	return rating.Rating{}
}

func (t *txn) participant(mode *Mode, p match.Player) match.Participant {
	return match.Participant{Player: p, Rating: t.s.cfg.Rating.At(t.storedRating(mode.Name, p.ID), t.now).Value}
}

func (t *txn) standing(c *caller, _ none) (match.Standing, error) {
	mode, err := t.s.mode(c.query.Get("mode"))
	if err != nil {
		return match.Standing{}, err
	}
	standing := match.Standing{Player: c.player}
	if other := c.query.Get("player"); other != "" && other != c.player.ID {
		standing.Player = match.Player{ID: other}
	}
	if stored := t.tx.Standing(mode.Name, standing.ID); stored != nil {
		standing = *stored
		standing.Rank = 1 + t.tx.Better(mode.Name, standing.Value)
	}
	standing.Rating = t.s.cfg.Rating.At(standing.Rating, t.now)
	return standing, nil
}

func (t *txn) leaderboard(c *caller, _ none) (match.Leaderboard, error) {
	mode, err := t.s.mode(c.query.Get("mode"))
	offset, offsetErr := c.number("offset", 0, maxOffset)
	limit, limitErr := c.number("limit", defaultPage, maxPage)
	if err = firstError(err, offsetErr, limitErr); err != nil {
		return match.Leaderboard{}, err
	}
	board := match.Leaderboard{Standings: []match.Standing{}}
	for i, s := range t.tx.Leaderboard(mode.Name, offset, limit) {
		switch {
		case i == 0:
			s.Rank = 1 + t.tx.Better(mode.Name, s.Value)
		case s.Value == board.Standings[i-1].Value:
			s.Rank = board.Standings[i-1].Rank
		default:
			s.Rank = 1 + offset + i
		}
		s.Rating = t.s.cfg.Rating.At(s.Rating, t.now)
		board.Standings = append(board.Standings, *s)
	}
	return board, nil
}

func (t *txn) history(c *caller, _ none) (match.History, error) {
	limit, err := c.number("limit", defaultPage, maxPage)
	if err != nil {
		return match.History{}, err
	}
	history := match.History{Matches: []match.Match{}}
	for i, m := range t.tx.History(cmp.Or(c.query.Get("player"), c.player.ID), c.query.Get("before"), limit+1) {
		if i == limit {
			history.Next = history.Matches[i-1].ID
			break
		}
		history.Matches = append(history.Matches, m.ShownTo(c.player.ID))
	}
	return history, nil
}

// Seed gives players ratings from before the matchmaker, and returns how many it
// stored. Players who already have one in the mode keep it, so it is safe to
// repeat. If any standing is invalid, none is stored.
func (s *Service) Seed(ctx context.Context, modeName string, standings []match.Standing) (stored int, err error) {
	mode, err := s.mode(modeName)
	if err != nil {
		return 0, err
	}
	for _, standing := range standings {
		if standing.ID == "" || !isText(standing.ID, maxPlayerID) {
			return 0, fmt.Errorf("matchmaker: the player id %q must be from 1 to %d bytes of text", standing.ID, maxPlayerID)
		}
		if !isFinite(standing.Value + standing.Deviation + standing.Volatility) {
			return 0, fmt.Errorf("matchmaker: the rating of %q is not a number", standing.ID)
		}
	}
	for batch := range slices.Chunk(standings, 500) {
		err := s.update(ctx, func(t *txn) error {
			for _, standing := range batch {
				if t.tx.Standing(mode.Name, standing.ID) == nil {
					standing.Name, standing.Rank = displayName(standing.Name), 0
					t.tx.PutStanding(mode.Name, &standing)
					t.onCommit(func() { stored++ })
				}
			}
			return nil
		})
		if err != nil {
			return stored, err
		}
	}
	return stored, nil
}
