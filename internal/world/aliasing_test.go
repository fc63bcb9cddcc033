package world_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

// Games assign slices freely. The library reuses storage, and must never write into any
// that a game's value may have come to share.

type bag struct {
	Items []uint16 `wire:"max=8"`
	N     uint32
}

func TestLootOutlivesItsDespawnedOwner(t *testing.T) {
	game := tickwire.NewGame("loot")
	bags := tickwire.Entity[bag](game, "bag")
	m := roomtest.NewMatch(t, game, "rtt=0ms", tickwire.RoomConfig{})
	dead, chest := bags.Spawn(m.Room, bag{Items: []uint16{1, 2}}), bags.Spawn(m.Room, bag{})
	bags.Get(m.Room, chest).Items = bags.Get(m.Room, dead).Items
	bags.Despawn(m.Room, dead)
	m.Run(100 * time.Millisecond)
	bags.Spawn(m.Room, bag{Items: []uint16{8, 9}})
	roomtest.Equal(t, "the chest", fmt.Sprint(bags.Get(m.Room, chest).Items), "[1 2]")
}

func TestACheckMayKeepTheServersSlice(t *testing.T) {
	game := tickwire.NewGame("written")
	bags := tickwire.Entity[bag](game, "bag", tickwire.OwnerWritten())
	m := roomtest.NewMatch(t, game, "rtt=20ms", tickwire.RoomConfig{})
	bags.Check(m.Room, func(_ *tickwire.Peer, _ tickwire.ID, was bag, next *bag) bool {
		next.Items = was.Items
		return true
	})
	p := m.Play(sim.ClientConfig{})
	id := bags.SpawnFor(p.Peer(), bag{Items: []uint16{1, 2}})
	for n := range uint32(3) {
		m.Run(time.Second)
		roomtest.Must(t, bags.Write(p.Client, id, bag{[]uint16{9, 9}, n}))
	}
	m.Run(time.Second)
	roomtest.Equal(t, "the bag", fmt.Sprint(*bags.Get(m.Room, id)), "{[1 2] 2}")
}

func TestARuleMayKeepSlicesOfItsInputAndTheMap(t *testing.T) {
	type order struct {
		Path       []uint16 `wire:"max=8"`
		Take, Home bool     `wire:"pulse"`
	}
	game := tickwire.NewGame("paths")
	pad, bags, level := tickwire.Input[order](game, "pad"), tickwire.Entity[bag](game, "bag"), tickwire.Static[bag](game, "level")
	tickwire.Control(bags, pad, func(s *tickwire.Step, b *bag, in order) {
		if b.N++; in.Take {
			b.Items = in.Path
		} else if in.Home {
			b.Items = level.Get(s).Items
		}
	})
	m := roomtest.NewMatch(t, game, "rtt=100ms", tickwire.RoomConfig{})
	roomtest.Must(t, level.Set(m.Room, bag{Items: []uint16{5, 6}}))
	m.Room.OnJoin(func(p *tickwire.Peer) { bags.SpawnFor(p, bag{}) })
	p := m.Play(sim.ClientConfig{})
	for _, c := range []struct {
		order order
		want  string
	}{
		{order{Path: []uint16{1, 2}, Take: true}, "[1 2]"},
		{order{Path: []uint16{3, 4}}, "[1 2]"},
		{order{Home: true}, "[5 6]"},
	} {
		pad.Set(p.Client, c.order)
		m.Run(time.Second)
		_, truth := bags.Of(p.Peer())
		_, drawn, _ := bags.Mine(p.Client)
		roomtest.Equal(t, "on the server and drawn", fmt.Sprint(truth.Items, drawn.Items), c.want+" "+c.want)
	}
	roomtest.Equal(t, "the client's map", fmt.Sprint(level.Get(p.Client).Items), "[5 6]")
	roomtest.Equal(t, "corrections", p.Stats().Corrections, 0)
}
