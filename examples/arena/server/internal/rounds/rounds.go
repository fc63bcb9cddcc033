// Package rounds keeps the score and the clock, and changes the map.
package rounds

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
)

// Break is the time between two rounds.
const Break = 8 * time.Second

type rounds struct {
	room   *tickwire.Room
	length time.Duration
}

// Attach adds the subsystem to a room. A length of 0 is one endless round.
func Attach(room *tickwire.Room, firstMap string, length time.Duration, minPlayers int) error {
	r := rounds{room, length}
	arena.Entered.Handle(room, func(*tickwire.Peer) {
		if arena.Match.Get(room).Phase == arena.Waiting && len(arena.Standings(room).Players) >= minPlayers {
			r.begin(arena.Level.Get(room).Name)
		}
	})
	arena.ChangeMap.Handle(room, func(_ *tickwire.Peer, name arena.Words) { arena.MapChosen.Emit(room, name.Text) })
	arena.MapChosen.Handle(room, r.begin)
	arena.PhaseDue.Handle(room, r.endPhase)
	arena.Killed.Handle(room, r.countKill)
	arena.Scored.Handle(room, r.countGoal)
	return arena.Level.Set(room, arena.Maps[arena.MapIndex(firstMap)])
}

func (r rounds) begin(name string) {
	index := arena.MapIndex(name)
	if index < 0 || name != arena.Level.Get(r.room).Name && arena.Level.Set(r.room, arena.Maps[index]) != nil {
		return
	}
	for _, card := range arena.Cards.All(r.room) {
		card.Kills, card.Deaths, card.Goals = 0, 0, 0
	}
	*arena.Match.Get(r.room) = arena.Round{Phase: arena.Live}
	arena.RoundBegan.Emit(r.room, struct{}{})
	if r.length > 0 {
		r.limitPhase(r.length)
	}
}

func (r rounds) limitPhase(length time.Duration) {
	ends := r.room.Tick() + uint64(length.Seconds()*float64(r.room.TickRate()))
	arena.Match.Get(r.room).Ends = ends
	arena.PhaseDue.After(r.room, length, ends)
}

func (r rounds) endPhase(ends uint64) {
	switch match := arena.Match.Get(r.room); {
	case match.Ends != ends: // another round has begun
	case match.Phase == arena.Live:
		match.Phase = arena.Over
		arena.RoundEnded.Emit(r.room, arena.Standings(r.room))
		r.limitPhase(Break)
	default:
		next := arena.MapIndex(arena.Level.Get(r.room).Name) + 1
		r.begin(arena.Maps[next%len(arena.Maps)].Name)
	}
}

func (r rounds) countKill(k arena.Kill) {
	by, killer := cardOf(k.By)
	id, victim := cardOf(k.Victim)
	team := 1 - victim.Team
	arena.Feed.Emit(r.room, arena.News{By: by, Victim: id, Team: team})
	if match := arena.Match.Get(r.room); match.Phase == arena.Live {
		match.Points[team] += arena.KillPoints
		killer.Kills++
		victim.Deaths++
	}
}

func (r rounds) countGoal(g arena.Goal) {
	by, scorer := cardOf(g.By)
	arena.Feed.Emit(r.room, arena.News{By: by, Team: g.Team})
	if match := arena.Match.Get(r.room); match.Phase == arena.Live {
		match.Points[g.Team] += arena.GoalPoints
		scorer.Goals++
	}
}

// cardOf returns a player's card, or a blank one for nobody.
func cardOf(p *tickwire.Peer) (tickwire.ID, *arena.Card) {
	if p != nil {
		if id, card := arena.Cards.Of(p); card != nil {
			return id, card
		}
	}
	return 0, new(arena.Card)
}
