package client_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

// The finds travel on the stream, so after a loss the digger's state is older than the settled tick.
func TestADigIsReplayedWhileItsFindIsOnTheWay(t *testing.T) {
	type digger struct {
		Finds map[uint16]string
		Next  uint16
	}
	for _, options := range [][]tickwire.Option{nil, {tickwire.Predicted()}} {
		g := tickwire.NewGame("digs")
		pad := tickwire.Input[roomtest.Controls](g, "pad")
		diggers := tickwire.Entity[digger](g, "digger", options...)
		dug := tickwire.Grid[bool](g, "dug", 256, 1)
		tickwire.Control(diggers, pad, func(s *tickwire.Step, d *digger, in roomtest.Controls) {
			if x := int(d.Next); in.Fire && !dug.Get(s, x, 0) {
				dug.Set(s, x, 0, true)
				d.Finds[d.Next] = fmt.Sprintf("%x", roomtest.Noise(byte(x), 300))
				d.Next++
			}
		})
		m := roomtest.NewMatch(t, g, "rtt=120ms,loss=15%", tickwire.RoomConfig{})
		m.Room.OnJoin(func(p *tickwire.Peer) { diggers.SpawnFor(p, digger{}) })
		p := m.Play(sim.ClientConfig{})
		told, changes := map[tickwire.ChangeKind]int{}, 0
		finds := func(d *digger) map[uint16]string { return d.Finds }
		tickwire.OnMapChange(p.Client, diggers, finds, func(_ tickwire.ID, c tickwire.Change[uint16, string]) { told[c.Kind]++ })
		dug.OnChange(p.Client, func(tickwire.Region) { changes++ })
		const digs = 40
		for range digs {
			pad.Set(p.Client, roomtest.Controls{Fire: true})
			m.Run(17 * time.Millisecond)
			pad.Set(p.Client, roomtest.Controls{})
			m.Run(300 * time.Millisecond)
		}
		m.Run(time.Second)
		shows(t, "the changes to the finds", told, fmt.Sprintf("map[added:%d]", digs))
		roomtest.Equal(t, "the changes to tiles", changes, digs)
	}
}

func TestAClientKeepsNoEditOfAGridThatItIsNotSent(t *testing.T) {
	g := roomtest.NewWalkers()
	scent := tickwire.Grid[uint32](g.Game, "scent", 1024, 1024, tickwire.ServerOnly())
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, _ roomtest.Controls) {
		roomtest.Equal(t, "set", scent.Set(s, 1, 1, uint32(s.Tick)), true)
	})
	p := g.Start(t, "rtt=60ms", tickwire.RoomConfig{}).Play(sim.ClientConfig{})
	roomtest.Equal(t, "the client's tile", scent.Get(p.Client, 1, 1), 0)
}

func TestAnOldClientPredictsATileAsTheServerRoundsIt(t *testing.T) {
	type ground struct{ Height float32 }
	b := newBuilds()
	declare := func(g *tickwire.Game, tags string) (*tickwire.InputType[bool], *tickwire.EntityType[bool], *tickwire.GridType[ground]) {
		pad, builders := tickwire.Input[bool](g, "pad"), tickwire.Entity[bool](g, "builder")
		land := tickwire.Grid[ground](g, "land", 8, 8, tickwire.Tag("Height", tags))
		tickwire.Control(builders, pad, func(s *tickwire.Step, _ *bool, build bool) {
			if build {
				land.Set(s, 1, 1, ground{20.25})
			}
		})
		return pad, builders, land
	}
	_, builders, _ := declare(b.server, "range=0..100,step=1/4")
	pad, _, land := declare(b.client, "range=0..10,step=1")
	b.start(t, "rtt=100ms")
	b.Room.OnJoin(func(p *tickwire.Peer) { builders.SpawnFor(p, false) })
	p := b.play()
	var shown []ground
	land.OnChange(p.Client, func(tickwire.Region) { shown = append(shown, land.Render(p.Client, 1, 1)) })
	pad.Set(p.Client, true)
	b.Run(time.Second)
	shows(t, "the tile", shown, "[{Height:20.25}]")
}

func TestASimulationEditsTilesAndSpawnsOnceThroughAPause(t *testing.T) {
	g := roomtest.NewWalkers()
	trodden := tickwire.Grid[uint8](g.Game, "trodden", 256, 1)
	prints := tickwire.Entity[uint8](g.Game, "print")
	tickwire.Simulate(g.Game, func() bool { return false }, func(s *tickwire.Step, _ bool) {
		for _, w := range g.Players.All(s) {
			if x := int(w.X); x > 0 && trodden.Get(s, x, 0) == 0 {
				trodden.Set(s, x, 0, 1)
				prints.Spawn(s, uint8(x))
				w.Shots++
			}
		}
	})
	m := g.Start(t, "rtt=120ms", tickwire.RoomConfig{})
	walker, watcher := m.Play(sim.ClientConfig{}), m.Play(sim.ClientConfig{})
	changes := map[*roomtest.Player]int{}
	for _, p := range []*roomtest.Player{walker, watcher} {
		trodden.OnChange(p.Client, func(tickwire.Region) { changes[p]++ })
	}
	g.Pad.Set(walker.Client, roomtest.Controls{X: 1})
	m.Run(3 * time.Second)
	g.Pad.Set(walker.Client, roomtest.Controls{})
	m.Run(time.Second)
	m.Room.SetTimeScale(0)
	m.Run(time.Second)
	trodden.Set(m.Room, 200, 0, 1)
	m.Run(time.Second)
	steps := int(g.Players.Get(m.Room, roomtest.Mine(g, walker)).Shots)
	roomtest.AtLeast(t, "tiles trodden", steps, 17)
	for _, p := range []*roomtest.Player{walker, watcher} {
		roomtest.Equal(t, "changes to tiles", changes[p], steps+1)
		roomtest.Equal(t, "prints", roomtest.Count(prints.Render(p.Client)), steps)
		roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
	}
}
