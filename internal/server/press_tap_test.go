package server_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func (g *pressers) tap(p *roomtest.Player) {
	g.pad.Set(p.Client, trigger{Jump: true})
	g.pad.Set(p.Client, trigger{})
}

func TestAHeldButtonIsOnePressWhereNothingIsGuessed(t *testing.T) {
	g := newPressers()
	p := g.play(t, "lan", tickwire.RoomConfig{GuessTicks: -1}, sim.ClientConfig{})
	g.pad.Set(p.Client, trigger{Jump: true})
	p.M.Run(time.Second)
	p.Net.Freeze(200 * time.Millisecond)
	p.M.Run(time.Second)
	roomtest.Equal(t, "jumps", g.onServer(p).Jumps, 1)
}

func TestAStaleTapShowsInNoLaterTick(t *testing.T) {
	for frame := 50 * time.Millisecond; frame < 500*time.Millisecond; frame += 50 * time.Millisecond {
		g := newPressers()
		p := g.play(t, "rtt=70ms", tickwire.RoomConfig{}, sim.ClientConfig{})
		p.Draw = func() {
			if _, me, _ := g.players.Mine(p.Client); me.Jumps > 0 {
				t.Fatalf("it jumped after a frame of %v", frame)
			}
		}
		p.M.Room.SetTimeScale(0)
		p.M.Run(time.Second)
		g.tap(p)
		p.M.Run(3 * time.Second)
		p.M.Room.SetTimeScale(1)
		p.Net.Freeze(frame)
		p.M.Run(time.Second)
		roomtest.Equal(t, "stale presses", p.Stats().StalePresses, 1)
	}
}

func TestATapIsNotAsOldAsTheReleaseThatItJoins(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{})
	g.pad.Set(p.Client, trigger{Jump: true})
	p.M.Run(time.Second)
	p.M.Room.SetTimeScale(0)
	p.M.Run(time.Second)
	g.pad.Set(p.Client, trigger{})
	p.M.Run(3 * time.Second)
	g.pad.Set(p.Client, trigger{Duck: true})
	g.pad.Set(p.Client, trigger{})
	p.M.Run(200 * time.Millisecond)
	roomtest.Equal(t, "stale presses", p.Stats().StalePresses, 0)
}

func TestATapWhoseReleaseWaitedOutAFreezeCountsOnce(t *testing.T) {
	for freeze := time.Second; freeze < 1600*time.Millisecond; freeze += 50 * time.Millisecond {
		g := newPressers()
		p := g.play(t, "rtt=100ms", tickwire.RoomConfig{TickRate: 10}, sim.ClientConfig{})
		g.pad.Set(p.Client, trigger{Jump: true})
		p.M.Run(110 * time.Millisecond)
		p.Net.Freeze(freeze)
		g.script(p, trigger{})
		// The server falls behind, so ticks that the client takes for overdue arrive in time.
		p.M.Run(freeze - 20*time.Millisecond)
		p.M.Room.SetTimeScale(0.1)
		p.M.Run(200 * time.Millisecond)
		p.M.Room.SetTimeScale(1)
		p.M.Run(2 * time.Second)
		roomtest.Equal(t, "jumps after a freeze of "+freeze.String(), g.onServer(p).Jumps, 1)
	}
}

func TestTapsCountOnceWhenNewsOfAClientsGoingBackIsLost(t *testing.T) {
	for n := range 80 {
		net, lost := []string{"rtt=40ms", "rtt=400ms,jitter=150ms"}[n%2], time.Duration(n/2)*[]time.Duration{50, 10}[n%2]*time.Millisecond
		g, cut := newPressers(), new(roomtest.Outage)
		p := g.play(t, net, tickwire.RoomConfig{TickRate: 20}, sim.ClientConfig{Filter: cut.Passes})
		var taps uint64
		stop := p.M.Every(230*time.Millisecond, func() {
			g.tap(p)
			taps++
		})
		// The client runs on through a pause of which it hears only afterwards.
		cut.Down = true
		p.M.Room.SetTimeScale(0)
		p.M.Run(2*time.Second + time.Duration(n%7)*33*time.Millisecond)
		p.M.Room.SetTimeScale(1)
		p.Draw = func() { cut.Up = p.Stats().Resyncs > 0 }
		cut.Down = false
		p.M.Within(4*time.Second, "the jump", func() bool { return cut.Up })
		p.Draw = func() {}
		p.M.Run(lost)
		cut.Up = false
		p.M.Run(2 * time.Second)
		stop()
		p.M.Run(3 * time.Second)
		roomtest.Equal(t, "taps that ran or went stale on "+net+" after "+lost.String(), uint64(g.onServer(p).Jumps)+p.Stats().StalePresses, taps)
	}
}

func TestATapCountsThoughTheReleaseBeforeItWentStaleInAPause(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{})
	g.pad.Set(p.Client, trigger{Jump: true})
	p.M.Run(200 * time.Millisecond)
	p.M.Room.SetTimeScale(0)
	p.M.Run(200 * time.Millisecond)
	g.pad.Set(p.Client, trigger{})
	p.M.Run(200 * time.Millisecond)
	g.pad.Set(p.Client, trigger{Jump: true})
	p.M.Run(2 * time.Second)
	p.M.Room.SetTimeScale(1)
	p.M.Run(2 * time.Second)
	roomtest.Equal(t, "jumps", g.onServer(p).Jumps, 2)
}
