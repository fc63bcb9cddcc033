package sim_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// stage is a world with one room of the walking game.
type stage struct {
	*sim.World
	t             testing.TB
	room          *tickwire.Room
	peer          *tickwire.Peer // the last to join
	joins, leaves int
}

func newStage(t testing.TB, seed uint64, net string) *stage {
	return newStageWith(t, sim.Config{Seed: seed, Net: netsim.MustParse(net)}, tickwire.RoomConfig{})
}

func newStageWith(t testing.TB, world sim.Config, room tickwire.RoomConfig) *stage {
	s := &stage{World: sim.Test(t, world), t: t, room: newRoom(room)}
	s.room.OnJoin(func(p *tickwire.Peer) { s.peer, s.joins = p, s.joins+1 })
	s.room.OnLeave(func(*tickwire.Peer, error) { s.leaves++ })
	if err := s.AddRoom("", s.room); err != nil {
		t.Fatal(err)
	}
	return s
}

// actor is a game's client and the simulated process that runs it.
type actor struct {
	*tickwire.Client
	process *sim.Client
}

// join adds a player who paces to and fro.
func (s *stage) join(cfg sim.ClientConfig) actor {
	client, err := tickwire.NewClient(Game, tickwire.ClientConfig{Build: 1})
	if err != nil {
		s.t.Fatal(err)
	}
	if cfg.Frame == nil {
		cfg.Frame = func() { Pad.Set(client, Controls{X: float32(s.Now()/time.Second%3) - 1}) }
	}
	return actor{client, s.Join(client, cfg)}
}

func (s *stage) play(cfg sim.ClientConfig, limit time.Duration) actor {
	s.t.Helper()
	a := s.join(cfg)
	if !s.RunUntil(limit, func() bool { return a.Status() == tickwire.Playing }) {
		s.t.Fatalf("after %v the client is %v: %v", limit, a.Status(), a.Err())
	}
	return a
}

func (s *stage) runTo(t time.Duration) { s.Run(t - s.Now()) }

// chatter sends numbered reliable messages both ways, and checks their order.
type chatter struct {
	stage          *stage
	actor          actor
	sent, up, down uint16
}

func (s *stage) chat(a actor) *chatter {
	c := &chatter{stage: s, actor: a}
	expect := func(next *uint16, m Numbered) {
		if m.N != *next {
			s.t.Fatalf("message %d came in place of %d", m.N, *next)
		}
		*next++
	}
	Numbers.Handle(s.room, func(_ *tickwire.Peer, m Numbered) { expect(&c.up, m) })
	Numbers.Receive(a.Client, func(m Numbered) { expect(&c.down, m) })
	return c
}

func (c *chatter) send() {
	m := Numbered{N: c.sent}
	c.sent++
	if up, down := Numbers.Send(c.actor.Client, m), Numbers.SendTo(c.stage.peer, m); up != nil || down != nil {
		c.stage.t.Fatalf("sending message %d: %v, %v", m.N, up, down)
	}
}

func fewerIfShort(full uint64) uint64 {
	if testing.Short() {
		return 2
	}
	return full
}
