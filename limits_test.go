package tickwire_test

import (
	"errors"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

func TestAHugeCountInAnyMessageCostsLittle(t *testing.T) {
	g := newFuzzGame()
	for _, fromServer := range []bool{false, true} {
		for id := range byte(20) {
			m := g.start(t, "rtt=2ms", tickwire.RoomConfig{})
			p := m.join(sim.ClientConfig{})
			p.awaitPlaying()
			m.Run(100 * ms)
			testenv.AllocatesAtMost(t, "messages of a few bytes", 256<<10, func() {
				// The count comes after a few other fields, or none.
				for skip := range 4 {
					for _, count := range []uint64{1000, 500_000, 1 << 24, 1 << 62} {
						var w wire.Writer
						w.WriteBits(uint64(id), 8)
						w.WriteBits(0, 8*skip)
						if w.WriteUvarint(count); fromServer {
							tickwire.ForgeServerPacket(m.room, w.Bytes(), tickwire.OrderedChannel, w.Bytes())
						} else {
							tickwire.ForgePacket(p.Client, w.Bytes(), tickwire.OrderedChannel, w.Bytes())
						}
					}
				}
				m.Run(100 * ms)
			})
		}
	}
}

func TestAJoinThatTakesTooLongIsCounted(t *testing.T) {
	g := newWalkers()
	m := g.start(t, "rtt=2ms", tickwire.RoomConfig{JoinTimeout: second})
	loading := m.joinWith(g.Game, tickwire.ClientConfig{ManualLoad: true}, sim.ClientConfig{})
	m.join(sim.ClientConfig{Tamper: func([]byte) []byte { return nil }}) // it never says hello
	m.Run(11 * second)
	equal(t, "the slow client timed out", errors.Is(loading.Err(), tickwire.ErrTimeout), true)
	equal(t, "refusals", m.room.Stats().Refused, 2)
}

func TestOvertakenMessagesAreCountedAsDiscarded(t *testing.T) {
	g := newWalkers()
	aim := tickwire.Command[uint8](g.Game, "aim", tickwire.UnreliableSequenced)
	m := g.start(t, "rtt=200ms,reorder=20%", tickwire.RoomConfig{})
	var handled uint64
	aim.Handle(m.room, func(*tickwire.Peer, uint8) { handled++ })
	p := m.play(sim.ClientConfig{})
	for n := range uint8(100) {
		must(t, aim.Send(p.Client, n))
		m.Run(second / 60)
	}
	m.Run(second)
	discarded := p.peer().Stats().Discarded
	equal(t, "some were overtaken", discarded > 0, true)
	equal(t, "handled or discarded", handled+discarded, 100)
}
