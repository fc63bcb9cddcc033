package main

import (
	"errors"
	"hash/fnv"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

type salon struct {
	*sim.World
	t    *testing.T
	room *tickwire.Room
}

func newSalon(t *testing.T, net string, players int) salon {
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse(net)})
	room, err := newRoom(players, tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	if err := world.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	return salon{world, t, room}
}

func (s salon) enter(config sim.ClientConfig, plays bool) (*tickwire.Client, *sim.Client) {
	client, err := tickwire.NewClient(game, tickwire.ClientConfig{})
	if err != nil {
		s.t.Fatal(err)
	}
	if config.FrameRate = 20; plays {
		config.Draw = robot(s.t, client)
	}
	return client, s.Join(client, config)
}

// robot plays the first card that it can, and checks on every frame that it sees no card but its own.
func robot(t *testing.T, client *tickwire.Client) func() {
	var moved uint32
	return func() {
		top := board.Render(client)
		me, mine, seated := hands.Mine(client)
		for id, h := range hands.Render(client) {
			if id != me && len(h.Cards) > 0 || len(top.Stock)+len(top.Pile) > 0 {
				t.Fatalf("hand %d sees %v in hand %d, and the table as %v", me, h.Cards, id, top)
			}
		}
		if !seated || top.Turn != me || moved == top.Number {
			return
		}
		moved = top.Number
		m := move{Number: moved, Draw: true}
		if i := slices.IndexFunc(mine.Cards, func(c card) bool { return c.follows(top.Top) }); i >= 0 {
			m = move{Number: moved, Card: mine.Cards[i]}
		}
		play.Call(client, m, func(_ struct{}, err error) {
			if err != nil {
				t.Errorf("playing %v: %v", m, err)
			}
		})
	}
}

func TestTwoRoundsOnABadLink(t *testing.T) {
	s := newSalon(t, "awful", 3)
	var clients []*tickwire.Client
	for range 3 {
		client, _ := s.enter(sim.ClientConfig{}, true)
		clients = append(clients, client)
	}
	s.enter(sim.ClientConfig{Roles: token.Spectator}, true)
	for range 2 {
		s.RunUntil(10*time.Minute, func() bool { return board.Get(s.room).Winner != 0 })
		s.Run(5 * time.Second)
		var endings []string
		for _, client := range clients {
			endings = append(endings, describe(client)[:7])
			if err := again.Send(client, struct{}{}); err != nil {
				t.Fatal(err)
			}
		}
		if slices.Sort(endings); !slices.Equal(endings, []string{"you los", "you los", "you win"}) {
			t.Errorf("the players were told %q", endings)
		}
		if !s.RunUntil(10*time.Second, func() bool { return board.Get(s.room).Turn != 0 }) {
			t.Fatal("there was no new deal")
		}
	}
}

func TestAPlayerWhoCrashesLosesATurnAndKeepsTheHand(t *testing.T) {
	s := newSalon(t, "mobile", 2)
	_, process := s.enter(sim.ClientConfig{Player: "ann"}, false)
	s.Run(2 * time.Second)
	s.enter(sim.ClientConfig{}, true)
	s.Run(2 * time.Second)
	missed := board.Get(s.room).Number
	process.Kill()
	s.Run(turnTime + 5*time.Second)
	ann, _ := s.enter(sim.ClientConfig{Player: "ann"}, false)
	s.Run(3 * time.Second)
	if me, h, _ := hands.Mine(ann); len(h.Cards) != dealt+1 || h.Away || board.Render(ann).Turn != me {
		t.Fatalf("ann came back to %q", describe(ann))
	}
	var outcome error
	play.Call(ann, move{Number: missed, Draw: true}, func(_ struct{}, err error) { outcome = err })
	if s.Run(2 * time.Second); !errors.Is(outcome, tickwire.ErrRejected) {
		t.Errorf("a move for the turn that was lost gave %v", outcome)
	}
}

// Packets are coded, so searching them for a card proves nothing. Instead, run one seed
// twice with only a secret changed: whoever may not know it must be sent the same bytes.
func TestAHiddenCardChangesNoByteForOthers(t *testing.T) {
	sent := func(secret card) (sums [3]uint64) {
		s := newSalon(t, "mobile", 2)
		var holder *tickwire.Client
		for i, roles := range []token.Role{token.Player, token.Player, token.Spectator} {
			sum := fnv.New64a()
			client, _ := s.enter(sim.ClientConfig{Roles: roles, Tap: func(_ netsim.Direction, payload []byte) {
				_, _ = sum.Write(payload)
				sums[i] = sum.Sum64()
			}}, false)
			if i == 0 {
				holder = client
			}
		}
		s.Run(3 * time.Second)
		s.room.After(0, func() {
			_, h := hands.Of(s.room.Peer(holder.ID()))
			h.Cards[0], board.Get(s.room).Stock[0] = secret, secret
		})
		s.Run(3 * time.Second)
		return sums
	}
	a, b := sent(0), sent(1)
	if a[0] == b[0] {
		t.Error("the holder was sent the same bytes too, so this test is blind")
	}
	if a[1] != b[1] || a[2] != b[2] {
		t.Error("the other player or the spectator was sent something that depends on a hidden card")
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
