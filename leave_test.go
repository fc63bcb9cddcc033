package tickwire_test

import (
	"errors"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestLastMessagesSurviveLoss(t *testing.T) {
	const messages = 5
	for _, how := range []string{"kick", "transfer", "close"} {
		for seed := range uint64(10) {
			g := newWalkers()
			m := serve(t, g.Game, newRoom(t, g.Game, tickwire.RoomConfig{}),
				sim.Config{Seed: seed, Net: netsim.MustParse("rtt=60ms,jitter=10ms,loss=15%")})
			next := newRoom(t, g.Game, tickwire.RoomConfig{})
			must(t, m.AddRoom("next", next))
			arrived, left := 0, false
			m.room.OnLeave(func(*tickwire.Peer, error) { left = true })
			g.notes.Handle(m.room, func(*tickwire.Peer, note) { arrived++ })
			p := m.play(sim.ClientConfig{})
			g.notes.Receive(p.Client, func(note) { arrived++ })
			for range messages {
				if last := (note{Data: make([]byte, 900)}); how == "close" {
					must(t, g.notes.Send(p.Client, last))
				} else {
					must(t, g.notes.SendTo(p.peer(), last))
				}
			}
			switch how {
			case "kick":
				p.peer().Kick("")
				m.within(20*ms, "the peer to leave", func() bool { return left })
				m.within(second, "the kick", func() bool { return errors.Is(p.Err(), tickwire.ErrKicked) })
			case "transfer":
				equal(t, "a transfer to no room fails", errors.Is(p.peer().Transfer("nowhere"), tickwire.ErrNoSuchRoom), true)
				must(t, p.peer().Transfer("next"))
				m.within(3*second, "the transfer", func() bool { return next.Stats().Peers == 1 })
			case "close":
				p.Close()
				m.within(second, "the goodbye", func() bool { return left })
			}
			equal(t, "messages before a "+how, arrived, messages)
		}
	}
}

func TestAGuestsLastMessagesSurviveLoss(t *testing.T) {
	const messages = 5
	for seed := range uint64(10) {
		g, world := newWalkers(), sim.Test(t, sim.Config{Seed: seed, Net: netsim.MustParse("rtt=60ms,jitter=10ms,loss=10%")})
		room, arrived, left := newRoom(t, g.Game, tickwire.RoomConfig{}), 0, false
		room.OnLeave(func(*tickwire.Peer, error) { left = true })
		g.notes.Handle(room, func(*tickwire.Peer, note) { arrived++ })
		guest, err := tickwire.NewClient(g.Game, tickwire.ClientConfig{})
		must(t, err)
		match := world.NewMatch(sim.MatchConfig{})
		match.CreateRoom(room, sim.PeerConfig{})
		match.JoinRoom(guest, sim.PeerConfig{})
		world.Run(5 * second)
		for range messages {
			must(t, g.notes.Send(guest, note{Data: make([]byte, 900)}))
		}
		guest.Close()
		equal(t, "the goodbye came", world.RunUntil(2*second, func() bool { return left }), true)
		equal(t, "messages before it", arrived, messages)
	}
}

func TestWithholdingAcksDelaysAKickByTwoSecondsAtMost(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=20ms", tickwire.RoomConfig{})
	p := m.play(sim.ClientConfig{})
	p.net.Freeze(10 * second)
	must(t, g.notes.SendTo(p.peer(), note{}))
	p.peer().Kick("")
	m.within(2100*ms, "the session to end", func() bool { return m.ServerStats().Sessions == 0 })
}

func TestATransferToARoomThatClosesMeanwhileEndsTheSession(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=100ms", tickwire.RoomConfig{})
	must(t, m.AddRoom("next", newRoom(t, g.Game, tickwire.RoomConfig{})))
	p := m.play(sim.ClientConfig{})
	must(t, g.notes.SendTo(p.peer(), note{}))
	must(t, p.peer().Transfer("next"))
	m.CloseRoom("next", "")
	m.within(second, "the reason", func() bool { return errors.Is(p.Err(), tickwire.ErrNoSuchRoom) })
}
