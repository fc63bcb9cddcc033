package server_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func TestAFreshPressRunsHoweverOldATickItWasGiven(t *testing.T) {
	g := newPressers()
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{})
	p.M.Run(15 * time.Second)
	g.pad.Set(p.Client, trigger{Fire: true})
	roomtest.ForgePressTick(p.Client, 1)
	p.M.Run(100 * time.Millisecond)
	roomtest.Equal(t, "shots", len(g.shots), 1)
}

func TestSilenceAndALieAboutItsAgeGiveAPressNoViewFromBeforeItWouldBeStale(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{History: 10 * time.Second}, sim.ClientConfig{Filter: cut.Passes})
	last := p.Tick()
	cut.Up = true
	p.M.Run(3 * time.Second)
	g.pad.Set(p.Client, trigger{Fire: true})
	roomtest.ForgeView(p.Client, last)
	roomtest.ForgePressTick(p.Client, last+5)
	cut.Up = false
	p.M.Run(time.Second)
	roomtest.AtMost(t, "the age of the view", float64(g.shots[0].tick)-g.shots[0].seen, 60+15)
}

func TestAButtonThatIsStillDownAfterAnOutageCountsAndIsNotStale(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.Passes})
	var stale []trigger
	g.pad.OnStale(p.Client, func(_ int, in trigger) { stale = append(stale, in) })
	cut.Up = true
	g.script(p, trigger{Jump: true}, trigger{Jump: true, Duck: true}, trigger{Jump: true})
	p.M.Run(2 * time.Second)
	cut.Up = false
	p.M.Run(2 * time.Second)
	roomtest.Equal(t, "jumps", g.onServer(p).Jumps, 1)
	roomtest.Equal(t, "stale presses", len(stale), 1)
	roomtest.Equal(t, "the stale one is the tap", stale[0].Duck, true)

	g.pad.Set(p.Client, trigger{})
	p.M.Run(time.Second)
	g.pad.Set(p.Client, trigger{Jump: true})
	p.Net.Freeze(2 * time.Second)
	p.M.Run(4 * time.Second)
	roomtest.Equal(t, "jumps after a freeze", g.onServer(p).Jumps, 2)
	roomtest.Equal(t, "stale presses after it", len(stale), 1)
}

func TestATapWhoseReleaseWentStaleInAPauseCountsOrIsReported(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.Passes})
	var stale []uint16
	g.pad.OnStale(p.Client, func(_ int, in trigger) { stale = append(stale, in.Aim) })
	cut.Up = true
	g.pad.Set(p.Client, trigger{Aim: 1, Jump: true})
	p.M.Run(200 * time.Millisecond)
	p.M.Room.SetTimeScale(0)
	p.M.Run(200 * time.Millisecond)
	g.pad.Set(p.Client, trigger{})
	p.M.Run(2 * time.Second)
	g.pad.Set(p.Client, trigger{Aim: 2, Jump: true})
	p.M.Run(100 * time.Millisecond)
	cut.Up = false
	p.M.Room.SetTimeScale(1)
	p.M.Run(2 * time.Second)
	roomtest.Equal(t, fmt.Sprint("jumps, and the stale ", stale), int(g.onServer(p).Jumps)+len(stale), 2)
}

func TestAButtonThatIsStillDownAfterAnOutageAndAPauseIsNotStale(t *testing.T) {
	g, cut := newPressers(), new(roomtest.Outage)
	p := g.play(t, "rtt=40ms", tickwire.RoomConfig{}, sim.ClientConfig{Filter: cut.Passes})
	cut.Up = true
	g.pad.Set(p.Client, trigger{Jump: true})
	p.M.Run(1500 * time.Millisecond)
	p.M.Room.SetTimeScale(0)
	cut.Up = false
	p.M.Run(3 * time.Second)
	p.M.Room.SetTimeScale(1)
	p.M.Run(time.Second)
	roomtest.Equal(t, "jumps", g.onServer(p).Jumps, 1)
	roomtest.Equal(t, "stale presses", p.Stats().StalePresses, 0)
}
