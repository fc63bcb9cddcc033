package server_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
)

func TestSeenOneAgreesWithSeen(t *testing.T) {
	type mote struct {
		X float32 `wire:"range=0..1000,step=1/8,lerp"`
	}
	game := tickwire.NewGame("motes")
	motes := tickwire.Entity[mote](game, "mote")
	pad := tickwire.Input[struct{ Idle bool }](game, "pad")
	var newest tickwire.ID
	var found, departed int
	tickwire.Move(motes, func(_ *tickwire.Step, m *mote) { m.X += 0.5 })
	tickwire.Control(motes, pad, func(s *tickwire.Step, _ *mote, _ struct{ Idle bool }) {
		seen := map[tickwire.ID]mote{}
		for id, m := range motes.Seen(s) {
			seen[id] = m
		}
		for id := range newest + 2 {
			got, ok := motes.SeenOne(s, id)
			if want, drawn := seen[id]; ok != drawn || got != want {
				t.Fatalf("tick %d, entity %d: SeenOne gave %v, %v and Seen %v, %v", s.Tick, id, got, ok, want, drawn)
			}
			if found += len(seen); ok && s.Room() != nil && motes.Get(s, id) == nil {
				departed++
			}
		}
	})
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
	if err != nil {
		t.Fatal(err)
	}
	room.OnJoin(func(p *tickwire.Peer) {
		motes.SpawnFor(p, mote{})
		motes.SpawnFor(p, mote{X: 100})
	})
	room.Every(300*time.Millisecond, func() {
		room.Despawn(newest)
		newest = motes.Spawn(room, mote{})
	})
	world := sim.Test(t, sim.Config{Seed: 1, Net: netsim.MustParse(netsim.Reference)})
	if err := world.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		client, err := tickwire.NewClient(game, tickwire.ClientConfig{})
		if err != nil {
			t.Fatal(err)
		}
		world.Join(client, sim.ClientConfig{})
	}
	world.Run(2 * time.Second)
	if found == 0 || departed == 0 {
		t.Errorf("%d sightings, %d of them of entities that had gone", found, departed)
	}
}

func TestSeenTickIsWhatWasDrawnAndIsRecorded(t *testing.T) {
	g := roomtest.NewWalkers()
	age := tickwire.Single[float64](g.Game, "age", tickwire.ServerOnly())
	var predicted, served float64
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *roomtest.Walker, in roomtest.Controls) {
		switch {
		case !in.Fire:
		case s.Room() == nil:
			predicted = s.SeenTick()
		default:
			served = s.SeenTick()
			*age.Get(s) = float64(s.Tick) - served
		}
	})
	setUp := func(config tickwire.RoomConfig) *tickwire.Room {
		room := roomtest.NewRoom(t, g.Game, config)
		room.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, roomtest.Walker{}) })
		room.OnTick(func(s *tickwire.Step) { roomtest.Equal(t, "the moment in a hook", s.SeenTick(), float64(s.Tick)) })
		return room
	}
	var file bytes.Buffer
	m := roomtest.Serve(t, g.Game, setUp(tickwire.RoomConfig{Record: &file}), sim.Config{Seed: 1, Net: netsim.MustParse("rtt=100ms")})
	p := m.Play(sim.ClientConfig{FrameRate: 144})
	drawn := p.DrawnTick()
	g.Pad.Set(p.Client, roomtest.Controls{Fire: true})
	m.Run(time.Second)
	roomtest.Equal(t, "on the client and the server", [2]float64{predicted, served}, [2]float64{drawn, drawn})
	roomtest.AtLeast(t, "the age in ticks", *age.Get(m.Room), 6)
	roomtest.Must(t, m.Close())

	reader, err := replay.NewReader(&file)
	roomtest.Must(t, err)
	playback, err := tickwire.NewPlayback(reader)
	roomtest.Must(t, err)
	roomtest.Must(t, playback.Verify(setUp(playback.Config())))
}
