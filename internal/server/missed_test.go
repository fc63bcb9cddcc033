package server_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestInputsThatAreLateFromTheFirstCountAsMissed(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=60ms", tickwire.RoomConfig{})
	p := m.Add(sim.ClientConfig{})
	m.Room.OnJoin(func(*tickwire.Peer) { p.Net.SetNet(netsim.MustParse("rtt=400ms")) })
	p.AwaitPlaying()
	m.Within(5*time.Second, "an input in time", func() bool { return p.Peer().Stats().Inputs > 0 })
	roomtest.AtLeast(t, "missed", p.Peer().Stats().InputsMissed, 10)
	roomtest.AtMost(t, "missed", p.Peer().Stats().InputsMissed, p.Stats().Ticks)
}
