package tickwire_test

import (
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim"
)

func (g *pressers) tap(p *player) {
	g.pad.Set(p.Client, trigger{Jump: true})
	g.pad.Set(p.Client, trigger{})
}

func TestAHeldButtonIsOnePressWhereNothingIsGuessed(t *testing.T) {
	g := newPressers()
	p := g.play(t, "lan", tickwire.RoomConfig{GuessTicks: -1}, sim.ClientConfig{})
	g.pad.Set(p.Client, trigger{Jump: true})
	p.m.Run(second)
	p.net.Freeze(200 * ms)
	p.m.Run(second)
	equal(t, "jumps", g.onServer(p).Jumps, 1)
}

func TestAStaleTapShowsInNoLaterTick(t *testing.T) {
	for frame := 50 * ms; frame < 500*ms; frame += 50 * ms {
		g := newPressers()
		p := g.play(t, "rtt=70ms", tickwire.RoomConfig{}, sim.ClientConfig{})
		p.draw = func() {
			if _, me, _ := g.players.Mine(p.Client); me.Jumps > 0 {
				t.Fatalf("it jumped after a frame of %v", frame)
			}
		}
		p.m.room.SetTimeScale(0)
		p.m.Run(second)
		g.tap(p)
		p.m.Run(3 * second)
		p.m.room.SetTimeScale(1)
		p.net.Freeze(frame)
		p.m.Run(second)
		equal(t, "stale presses", p.Stats().StalePresses, 1)
	}
}

func TestATapIsNotAsOldAsTheReleaseThatItJoins(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{})
	g.pad.Set(p.Client, trigger{Jump: true})
	p.m.Run(second)
	p.m.room.SetTimeScale(0)
	p.m.Run(second)
	g.pad.Set(p.Client, trigger{})
	p.m.Run(3 * second)
	g.pad.Set(p.Client, trigger{Duck: true})
	g.pad.Set(p.Client, trigger{})
	p.m.Run(200 * ms)
	equal(t, "stale presses", p.Stats().StalePresses, 0)
}
