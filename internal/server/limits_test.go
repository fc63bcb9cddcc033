package server_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

func TestAHugeCountInAnyMessageCostsLittle(t *testing.T) {
	g := roomtest.NewFuzzGame()
	for _, fromServer := range []bool{false, true} {
		for id := range byte(20) {
			m := g.Start(t, "rtt=2ms", tickwire.RoomConfig{})
			p := m.Add(sim.ClientConfig{})
			p.AwaitPlaying()
			m.Run(100 * time.Millisecond)
			testenv.AllocatesAtMost(t, "messages of a few bytes", 256<<10, func() {
				// The count comes after a few other fields, or none.
				for skip := range 4 {
					for _, count := range []uint64{1000, 500_000, 1 << 24, 1 << 62} {
						var w wire.Writer
						w.WriteBits(uint64(id), 8)
						w.WriteBits(0, 8*skip)
						if w.WriteUvarint(count); fromServer {
							roomtest.ForgeServerPacket(m.Room, w.Bytes(), roomtest.OrderedChannel, w.Bytes())
						} else {
							roomtest.ForgePacket(p.Client, w.Bytes(), roomtest.OrderedChannel, w.Bytes())
						}
					}
				}
				m.Run(100 * time.Millisecond)
			})
		}
	}
}

func TestAJoinThatTakesTooLongIsCounted(t *testing.T) {
	g := roomtest.NewWalkers()
	m := g.Start(t, "rtt=2ms", tickwire.RoomConfig{JoinTimeout: time.Second})
	loading := m.AddWith(g.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{})
	m.Add(sim.ClientConfig{Tamper: func([]byte) []byte { return nil }}) // it never says hello
	m.Run(11 * time.Second)
	roomtest.Equal(t, "the slow client timed out", errors.Is(loading.Err(), tickwire.ErrTimeout), true)
	roomtest.Equal(t, "refusals", m.Room.Stats().Refused, 2)
}

func TestOvertakenMessagesAreCountedAsDiscarded(t *testing.T) {
	g := roomtest.NewWalkers()
	aim := tickwire.Command[uint8](g.Game, "aim", tickwire.UnreliableSequenced)
	m := g.Start(t, "rtt=200ms,reorder=20%", tickwire.RoomConfig{})
	var handled uint64
	aim.Handle(m.Room, func(*tickwire.Peer, uint8) { handled++ })
	p := m.Play(sim.ClientConfig{})
	for n := range uint8(100) {
		roomtest.Must(t, aim.Send(p.Client, n))
		m.Run(time.Second / 60)
	}
	m.Run(time.Second)
	discarded := p.Peer().Stats().Discarded
	roomtest.Equal(t, "some were overtaken", discarded > 0, true)
	roomtest.Equal(t, "handled or discarded", handled+discarded, 100)
}
