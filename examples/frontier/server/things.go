package server

import (
	"fmt"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/ray"
)

const (
	crates     = 36
	torches    = 8
	isleEmbers = 2
)

// things lays out the crates, torches and embers, and lets settlers carry the last two. Two may
// reach for the same one, so picking up is not predicted.
func things(room *tickwire.Room) {
	hearth := frontier.Hearth.Middle()
	for n := range crates {
		// Two stacks, one on each side of the path to the west.
		column, row := n%6, n/6
		offset := ray.Vec2{X: -11 + 1.3*float64(column), Y: 1.3*float64(row%3) + 2}
		if row >= 3 {
			offset.Y = -offset.Y
		}
		x, y := frontier.Split(hearth.Add(offset))
		frontier.Crates.Spawn(room, frontier.Crate{X: x, Y: y})
	}
	for n := range torches {
		place(room, hearth.Add(frontier.Toward(0.785*float32(n)+0.39).Scale(3.8)), false)
	}
	frontier.Began.Handle(room, func(struct{}) { hideEmbers(room) })
	frontier.Used.Handle(room, func(id tickwire.ID) {
		switch use, thingID := useOf(room, id); use {
		case frontier.PickUp:
			thing := frontier.Things.Get(room, thingID)
			thing.Holder = id
			thing.X, thing.Y = frontier.Split(frontier.Hand)
		case frontier.PutDown:
			putDown(room, thingID)
		}
	})
	room.OnTick(func(s *tickwire.Step) {
		for id, thing := range frontier.Things.PeekAll(s) {
			if holder, held := frontier.Settlers.Peek(s, thing.Holder); held && holder.Health == 0 {
				putDown(room, id)
			} else if held && thing.Ember && holder.On == 0 && frontier.Near(holder.At(), hearth, 2.5) {
				deliver(room, id, holder.Name)
			}
		}
	})
}

func useOf(room *tickwire.Room, id tickwire.ID) (frontier.Use, tickwire.ID) {
	me, _ := frontier.Settlers.InWorld(room, id)
	return frontier.UseFor(id, me, frontier.Things.PeekAll(room))
}

func place(room *tickwire.Room, at ray.Vec2, ember bool) {
	x, y := frontier.Split(at)
	// The page points the way to each ember, however far it is.
	room.SetAlwaysVisible(frontier.Things.Spawn(room, frontier.Thing{X: x, Y: y, Ember: ember}), ember)
}

func hideEmbers(room *tickwire.Room) {
	for id, thing := range frontier.Things.PeekAll(room) {
		if thing.Ember {
			frontier.Things.Despawn(room, id)
		}
	}
	for n := range frontier.EmbersWanted {
		if n < isleEmbers {
			place(room, frontier.Isle.Add(frontier.Toward(anyAngle(room)).Scale(2)), true)
		} else {
			place(room, openGround(room, 70, 110), true)
		}
	}
}

// putDown leaves a thing where it is. One that falls in the water washes up at the camp.
func putDown(room *tickwire.Room, id tickwire.ID) {
	frontier.Things.Detach(room, id)
	thing := frontier.Things.Get(room, id)
	if frontier.GroundAt(room, frontier.CellAt(thing.At())) <= frontier.Deep {
		thing.X, thing.Y = frontier.Split(openGround(room, 8, frontier.CampRadius))
		room.Teleport(id)
	}
}

func deliver(room *tickwire.Room, ember tickwire.ID, bearer string) {
	frontier.Things.Despawn(room, ember)
	camp := frontier.Camp.Get(room)
	camp.Embers++
	camp.Hearth = min(camp.Hearth+25, fullHearth)
	frontier.BurstAt(room, frontier.Hearth.Middle(), frontier.Sparks)
	announce(room, fmt.Sprintf("%s brought an ember home: %d of %d.", bearer, camp.Embers, frontier.EmbersWanted))
}
