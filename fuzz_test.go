package tickwire_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
)

// newFuzzMatch has one of every kind of declaration, so that any message id finds a parser.
func newFuzzMatch(t *testing.T) (*gunners, *match) {
	g := newGunners()
	tickwire.Entity[[]string](g.Game, "cursor", tickwire.OwnerWritten())
	tickwire.Effect[string](g.Game, "effect")
	tickwire.Join[string, []byte](g.Game, "join")
	tickwire.Static[[]uint16](g.Game, "level")
	tickwire.Request[[]string, string](g.Game, "request")
	tickwire.Single[uint8](g.Game, "single")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, _ controls) { count(g.players.Seen(s)) })
	return g, g.start(t, "rtt=2ms", tickwire.RoomConfig{})
}

func addFuzzSeeds(f *testing.F) {
	for id := range byte(20) {
		f.Add([]byte{id, 0xff, 3, 0, 0x55, 9, 9, 9}, id%5, []byte{id, 1, 2, 3, 4, 5, 6, 7, 8, 9}, id%2 == 0)
	}
}

// FuzzHostileClient checks that nothing a client says, before or after it is
// admitted, panics the room or disturbs another player.
func FuzzHostileClient(f *testing.F) {
	addFuzzSeeds(f)
	f.Fuzz(func(t *testing.T, state []byte, channel uint8, message []byte, early bool) {
		_, m := newFuzzMatch(t)
		honest := m.join(sim.ClientConfig{})
		config := sim.ClientConfig{}
		if early {
			// The first link packet holds the hello.
			config.Tamper = func(payload []byte) []byte {
				for i := 0; i < len(message) && i+8 < len(payload); i++ {
					payload[i+8] ^= message[i]
				}
				return payload
			}
		}
		hostile := m.join(config)
		m.Run(200 * ms)
		if hostile.Status() == tickwire.Playing {
			tickwire.ForgePacket(hostile.Client, state, int(channel), message)
		}
		m.Run(200 * ms)
		equal(t, "the other player", honest.Status(), tickwire.Playing)
	})
}

// FuzzHostileServer checks that nothing a server says panics or hangs a client.
func FuzzHostileServer(f *testing.F) {
	addFuzzSeeds(f)
	f.Fuzz(func(t *testing.T, state []byte, channel uint8, message []byte, early bool) {
		g, m := newFuzzMatch(t)
		p := m.join(sim.ClientConfig{})
		p.frame = func() { g.pad.Set(p.Client, controls{X: 1, Fire: true}) }
		p.draw = func() { count(g.players.Render(p.Client)) }
		if m.Run(17 * ms); !early {
			m.Run(200 * ms)
		}
		tickwire.ForgeServerPacket(m.room, state, int(channel), message)
		ticks := p.Stats().Ticks
		m.Run(200 * ms)
		atMost(t, "ticks run in 12 frames", p.Stats().Ticks-ticks, 13*134)
	})
}

// FuzzPlayback checks that no record in an otherwise sound file panics a room.
func FuzzPlayback(f *testing.F) {
	file, err := os.ReadFile("testdata/room-v1.replay")
	must(f, err)
	golden, err := replay.NewReader(bytes.NewReader(file))
	must(f, err)
	var records [][]byte
	for frame, err := range golden.Frames() {
		must(f, err)
		records = append(records, bytes.Clone(frame.Record))
	}
	f.Add(uint8(3), records[40])
	f.Fuzz(func(t *testing.T, at uint8, record []byte) {
		var out bytes.Buffer
		w, err := replay.NewWriter(&out, golden.Header())
		must(t, err)
		for _, sound := range records[:at%64] {
			must(t, w.Frame(sound))
		}
		must(t, w.Frame(record))
		must(t, w.Close())
		if room, _ := playBack(t, newBusyGame(1), out.Bytes()); room == nil {
			t.Fatal("the header was refused")
		}
	})
}
