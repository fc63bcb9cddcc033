package main

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// robot plays the first card that it can, and checks on every frame that it sees no card but its own.
func robot(t *testing.T, client *tickwire.Client) func() {
	waiting := false
	return func() {
		top := board.Render(client)
		me, mine, seated := hands.Mine(client)
		for id, h := range hands.Render(client) {
			if id != me && len(h.Cards) > 0 || len(top.Stock)+len(top.Pile) > 0 {
				t.Fatalf("hand %d sees %v in hand %d, and the table as %v", me, h.Cards, id, top)
			}
		}
		if !seated || top.Turn != me || waiting {
			return
		}
		m := move{Draw: true}
		if i := slices.IndexFunc(mine.Cards, func(c card) bool { return c.follows(top.Top) }); i >= 0 {
			m = move{Card: mine.Cards[i]}
		}
		waiting = true
		play.Call(client, m, func(_ struct{}, err error) {
			waiting = false
			// A reply can overtake the state that the move changed, so a robot may move twice, and be told off.
			if err != nil && !errors.Is(err, tickwire.ErrRejected) {
				t.Errorf("playing %v: %v", m, err)
			}
		})
	}
}

func TestARoundOnABadLink(t *testing.T) {
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse("awful")})
	room, err := newRoom(3, tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	if err := world.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	var clients []*tickwire.Client
	for range 3 {
		client, err := tickwire.NewClient(game, tickwire.ClientConfig{})
		if err != nil {
			t.Fatal(err)
		}
		world.Join(client, sim.ClientConfig{FrameRate: 20, Draw: robot(t, client)})
		clients = append(clients, client)
	}
	world.RunUntil(10*time.Minute, func() bool { return board.Get(room).Winner != 0 })
	world.Run(5 * time.Second)
	var endings []string
	for _, client := range clients {
		endings = append(endings, describe(client))
	}
	if slices.Sort(endings); !slices.Equal(endings, []string{"you lose", "you lose", "you win"}) {
		t.Errorf("the players were told %q", endings)
	}
}

func TestTypedMoves(t *testing.T) {
	for line, want := range map[string]move{" qH\r": {Card: 36}, "2c": {}, "Draw": {Draw: true}} {
		if got, ok := parse(line); !ok || got != want {
			t.Errorf("parse(%q) = %v, %v, want %v", line, got, ok, want)
		}
	}
	if _, ok := parse("1x"); ok {
		t.Error("1x was taken for a move")
	}
}
