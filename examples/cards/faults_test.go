package main

import (
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

func TestTheCardsSurviveFaults(t *testing.T) {
	report := faults.Test(t, faults.Room{
		Game: game, Players: 3, Spectators: 1,
		NewRoom: func(run *faults.Run, config tickwire.RoomConfig) (*tickwire.Room, error) {
			room, err := newRoom(2, config)
			if err == nil {
				room.OnTick(func(*tickwire.Step) { checkDeck(run, room) })
			}
			return room, err
		},
		Play: func(run *faults.Run, client *tickwire.Client) func() {
			return func() {
				if run.Rand().IntN(5) == 0 {
					blunder(run, client)
				}
			}
		},
	}, faults.Config{Seed: 1, Connected: 20 * time.Minute, Length: 2 * time.Minute})
	if report.Runs > 1 && report.Events["moves"] == 0 {
		t.Error("nobody made a move")
	}
}

// blunder plays any card, allowed or not, or asks for another round.
func blunder(run *faults.Run, client *tickwire.Client) {
	top := board.Render(client)
	switch me, mine, seated := hands.Mine(client); {
	case seated && top.Turn == 0:
		_ = again.Send(client, struct{}{})
	case seated && top.Turn == me && len(mine.Cards) > 0:
		m := move{Number: top.Number, Draw: run.Rand().IntN(8) == 0, Card: mine.Cards[run.Rand().IntN(len(mine.Cards))]}
		play.Call(client, m, func(_ struct{}, err error) {
			if err == nil {
				run.Count("moves")
			}
		})
	}
}

// checkDeck is the game's own invariant: in a round, each card is in exactly one place.
func checkDeck(run *faults.Run, room *tickwire.Room) {
	t := board.Get(room)
	if t.Turn == 0 {
		return
	}
	deck := slices.Concat(t.Stock, t.Pile, []card{t.Top})
	for _, h := range hands.All(room) {
		deck = append(deck, h.Cards...)
	}
	if slices.Sort(deck); len(deck) != 52 || len(slices.Compact(deck)) != 52 {
		run.Failf("the deck has lost or gained a card")
	}
}
