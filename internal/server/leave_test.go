package server_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestLastMessagesSurviveLoss(t *testing.T) {
	const messages = 5
	for _, how := range []string{"kick", "transfer", "close"} {
		for seed := range uint64(10) {
			g := roomtest.NewWalkers()
			m := roomtest.Serve(t, g.Game, roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{}),
				sim.Config{Seed: seed, Net: netsim.MustParse("rtt=60ms,jitter=10ms,loss=15%")})
			next := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})
			roomtest.Must(t, m.AddRoom("next", next))
			arrived, left := 0, false
			m.Room.OnLeave(func(*tickwire.Peer, error) { left = true })
			g.Notes.Handle(m.Room, func(*tickwire.Peer, roomtest.Note) { arrived++ })
			p := m.Play(sim.ClientConfig{})
			g.Notes.Receive(p.Client, func(roomtest.Note) { arrived++ })
			for range messages {
				if last := (roomtest.Note{Data: make([]byte, 900)}); how == "close" {
					roomtest.Must(t, g.Notes.Send(p.Client, last))
				} else {
					roomtest.Must(t, g.Notes.SendTo(p.Peer(), last))
				}
			}
			switch how {
			case "kick":
				p.Peer().Kick("")
				m.Within(20*time.Millisecond, "the peer to leave", func() bool { return left })
				m.Within(time.Second, "the kick", func() bool { return errors.Is(p.Err(), tickwire.ErrKicked) })
			case "transfer":
				roomtest.Equal(t, "a transfer to no room fails", errors.Is(p.Peer().Transfer("nowhere"), tickwire.ErrNoSuchRoom), true)
				roomtest.Must(t, p.Peer().Transfer("next"))
				m.Within(3*time.Second, "the transfer", func() bool { return next.Stats().Peers == 1 })
			case "close":
				p.Close()
				m.Within(time.Second, "the goodbye", func() bool { return left })
			}
			roomtest.Equal(t, "messages before a "+how, arrived, messages)
		}
	}
}

func TestAGuestsLastMessagesSurviveLoss(t *testing.T) {
	const messages = 5
	for seed := range uint64(10) {
		g, world := roomtest.NewWalkers(), sim.Test(t, sim.Config{Seed: seed, Net: netsim.MustParse("rtt=60ms,jitter=10ms,loss=10%")})
		room, arrived, left := roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{}), 0, false
		room.OnLeave(func(*tickwire.Peer, error) { left = true })
		g.Notes.Handle(room, func(*tickwire.Peer, roomtest.Note) { arrived++ })
		guest, err := tickwire.NewClient(g.Game, tickwire.ClientConfig{})
		roomtest.Must(t, err)
		match := world.NewMatch(sim.MatchConfig{})
		match.CreateRoom(room, sim.PeerConfig{})
		match.JoinRoom(guest, sim.PeerConfig{})
		world.Run(5 * time.Second)
		for range messages {
			roomtest.Must(t, g.Notes.Send(guest, roomtest.Note{Data: make([]byte, 900)}))
		}
		guest.Close()
		roomtest.Equal(t, "the goodbye came", world.RunUntil(2*time.Second, func() bool { return left }), true)
		roomtest.Equal(t, "messages before it", arrived, messages)
	}
}

func TestWithholdingAcksDelaysAKickByFiveSecondsAtMost(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=20ms", tickwire.RoomConfig{})
	p := m.Play(sim.ClientConfig{})
	p.Net.Freeze(10 * time.Second)
	roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{}))
	p.Peer().Kick("")
	m.Within(5100*time.Millisecond, "the session to end", func() bool { return m.ServerStats().Sessions == 0 })
}

func TestATransferToARoomThatClosesMeanwhileEndsTheSession(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=100ms", tickwire.RoomConfig{})
	roomtest.Must(t, m.AddRoom("next", roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})))
	p := m.Play(sim.ClientConfig{})
	roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{}))
	roomtest.Must(t, p.Peer().Transfer("next"))
	m.CloseRoom("next", "")
	m.Within(time.Second, "the reason", func() bool { return errors.Is(p.Err(), tickwire.ErrNoSuchRoom) })
}

func TestAClientThatLoadsAsItsRoomClosesIsSentNoState(t *testing.T) {
	g := roomtest.NewWalkers()
	m, joined := g.Start(t, "rtt=10ms", tickwire.RoomConfig{TickRate: 5}), false
	m.Room.OnJoin(func(*tickwire.Peer) { joined = true })
	g.Players.Spawn(m.Room, roomtest.Walker{})
	p := m.AddWith(g.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{})
	m.Within(5*time.Second, "the welcome", func() bool { return p.Status() == tickwire.Loading })
	tick := m.Room.Tick()
	m.Within(time.Second, "a tick", func() bool { return m.Room.Tick() > tick })
	p.Loaded()
	m.Run(60 * time.Millisecond)
	m.Room.Close("")
	p.Draw = func() { roomtest.Equal(t, "the snapshot's tick", p.SnapshotTick(), 0) }
	m.Within(5*time.Second, "the end", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "joined", joined, false)
}

func TestALastSnapshotHasTheViewAsItsTickLeftIt(t *testing.T) {
	for name, hide := range map[string]func(*tickwire.Peer){
		"radius": func(p *tickwire.Peer) { p.SetView(10) },
		"group":  func(p *tickwire.Peer) { p.Unsubscribe("red") },
	} {
		g := roomtest.NewWalkers()
		m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{ViewRadius: 100})
		p := m.Play(sim.ClientConfig{})
		peer := p.Peer()
		peer.Subscribe("red")
		var secret tickwire.ID
		m.OnNextTick(func() {
			peer.Kick("")
			hide(peer)
			secret = g.Players.Spawn(m.Room, roomtest.Walker{X: 50})
			m.Room.SetGroup(secret, "red")
		})
		sent := false
		p.Draw = func() { sent = sent || secret != 0 && g.Players.Get(p.Client, secret) != nil }
		m.Within(5*time.Second, "the end", func() bool { return p.Err() != nil })
		roomtest.Equal(t, name+": it was sent", sent, false)
	}
}

func TestASlowLinkGetsItsLastTickHoweverMuchStateIsOnTheWay(t *testing.T) {
	g := roomtest.NewWalkers()
	parcels := tickwire.Entity[roomtest.Parcel](g.Game, "parcel")
	m := g.Start(t, "rtt=100ms,rate=64kbit,queue=500ms", tickwire.RoomConfig{TickRate: 20})
	p := m.Play(sim.ClientConfig{})
	m.OnNextTick(func() {
		parcels.Spawn(m.Room, roomtest.Parcel{Data: roomtest.Noise(1, 100_000)})
		p.Peer().Kick("")
	})
	drawn := 0
	p.Draw = func() { drawn = max(drawn, roomtest.Count(parcels.Render(p.Client))) }
	m.Within(30*time.Second, "the kick", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "parcels drawn", drawn, 1)
}

func TestAClientThatDrawsOneRoomsEndSendsTheNextNothing(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=20ms", tickwire.RoomConfig{InterpolationDelay: 500 * time.Millisecond})
	roomtest.Must(t, m.AddRoom("next", roomtest.NewRoom(t, g.Game, tickwire.RoomConfig{})))
	p := m.Play(sim.ClientConfig{})
	id := p.ID()
	roomtest.Must(t, p.Peer().Transfer("next"))
	m.Within(time.Second, "the transfer", func() bool { return m.ServerStats().Transfers == 1 })
	m.Run(50 * time.Millisecond)
	sent := p.Net.Traffic().Up.Plaintext
	m.Run(200 * time.Millisecond)
	roomtest.Equal(t, "its peer", p.ID(), id)
	roomtest.Equal(t, "bytes of payload sent", p.Net.Traffic().Up.Plaintext-sent, 0)
}

func TestABurstOfLossCostsNoLastMessage(t *testing.T) {
	g, cut := roomtest.NewWalkers(), new(roomtest.Outage)
	p := g.Start(t, "rtt=40ms", tickwire.RoomConfig{}).Play(sim.ClientConfig{Filter: cut.Passes})
	arrived := false
	g.Notes.Receive(p.Client, func(roomtest.Note) { arrived = true })
	cut.Up, cut.Down = true, true
	roomtest.Must(t, g.Notes.SendTo(p.Peer(), roomtest.Note{}))
	p.Peer().Kick("")
	p.M.Run(3 * time.Second)
	cut.Up, cut.Down = false, false
	p.M.Within(5*time.Second, "the kick", func() bool { return p.Err() != nil })
	roomtest.Equal(t, "it arrived", arrived, true)
}

func TestASlowClientHoldsUpNoOtherAtAClose(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=40ms", tickwire.RoomConfig{})
	quick, slow := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{Net: netsim.MustParse("rtt=40ms,rate=64kbit,queue=500ms")})
	arrived := false
	g.Notes.Receive(slow.Client, func(roomtest.Note) { arrived = true })
	roomtest.Must(t, g.Notes.SendTo(slow.Peer(), roomtest.Note{Data: roomtest.Noise(1, 40_000)}))
	m.Room.Close("")
	m.Within(time.Second, "the quick one's end", func() bool { return errors.Is(quick.Err(), tickwire.ErrShutdown) })
	m.Within(20*time.Second, "the slow one's", func() bool { return errors.Is(slow.Err(), tickwire.ErrShutdown) })
	roomtest.Equal(t, "its message arrived", arrived, true)
}
