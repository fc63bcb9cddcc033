package server_test

import (
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/sim"
)

func TestPlayersFeelNothingOfARoomChangingItsPhase(t *testing.T) {
	for _, net := range []string{"rtt=2ms", "rtt=200ms"} {
		g := roomtest.NewWalkers()
		m := g.Start(t, net, tickwire.RoomConfig{TickRate: 60})
		p := m.Play(sim.ClientConfig{})
		g.Wander(p, 1)
		m.Run(5 * time.Second)
		core := drive.Core[drive.Room](m.Room).(server.Core)
		client, room, tick := p.Stats(), m.Room.Stats(), m.Room.Tick()
		last, longest := roomtest.RoomClock(m.Room), time.Duration(0)
		m.Room.OnTick(func(*tickwire.Step) {
			now := roomtest.RoomClock(m.Room)
			longest = max(longest, now-last)
			last = now
		})
		const seconds = 10
		for _, phase := range []float64{0.9, 0.8} {
			for range seconds / 2 * 100 {
				core.Align(phase)
				m.Run(10 * time.Millisecond)
			}
			_, got := math.Modf(core.Advance(roomtest.RoomClock(m.Room)).Seconds() * 60)
			roomtest.AtMost(t, "error of the phase", math.Abs(got-phase), 0.002)
		}
		roomtest.AtMost(t, "time between ticks", longest, 18*time.Millisecond)
		roomtest.AtLeast(t, "ticks", m.Room.Tick()-tick, seconds*60-2)
		roomtest.Equal(t, "missed inputs", m.Room.Stats().InputsMissed, room.InputsMissed)
		roomtest.Equal(t, "corrections", p.Stats().Corrections, client.Corrections)
		roomtest.Equal(t, "extrapolated frames", p.Stats().Extrapolated, client.Extrapolated)
	}
}
