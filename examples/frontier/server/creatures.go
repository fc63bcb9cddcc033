package server

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/ray"
)

const (
	hares, glooms = 430, 70
	// rangeRadius is how far from the hearth creatures live.
	rangeRadius = 55
	hopSpeed    = 1.6
	huntSpeed   = 2.6
)

// creatures runs the hares, which are food, and the glooms, which hunt at night.
func creatures(room *tickwire.Room) {
	for range hares {
		spawnHare(room, 6)
	}
	for range glooms {
		spawnGloom(room)
	}
	frontier.Struck.Handle(room, func(blow frontier.Blow) { wound(room, blow) })
	room.OnTick(func(s *tickwire.Step) {
		camp := frontier.Camp.Get(s)
		if camp.Ended {
			return
		}
		// More glooms wake on each night, and for each settler.
		awake := 0
		if camp.Night {
			for range frontier.Settlers.PeekAll(s) {
				awake += 2
			}
			awake += 7 * int(camp.Day)
		}
		for _, c := range frontier.Creatures.All(s) {
			switch {
			case c.Mood < frontier.Asleep:
				graze(s, c)
			case awake > 0:
				awake--
				c.Mood = frontier.Hunting
				hunt(s, c)
			default:
				c.Mood = frontier.Asleep
			}
		}
	})
}

func spawnHare(room *tickwire.Room, nearest float64) {
	x, y := frontier.Split(openGround(room, nearest, rangeRadius))
	frontier.Creatures.Spawn(room, frontier.Creature{X: x, Y: y, Health: 1})
}

func spawnGloom(room *tickwire.Room) {
	x, y := frontier.Split(openGround(room, ViewRadius, 45))
	frontier.Creatures.Spawn(room, frontier.Creature{X: x, Y: y, Mood: frontier.Asleep, Health: frontier.GloomHealth})
}

// wound knocks a creature back, or kills it. Another is then born out of the camp's sight.
func wound(room *tickwire.Room, blow frontier.Blow) {
	c, striker := frontier.Creatures.Get(room, blow.Victim), room.Owner(blow.By)
	if c == nil || striker == nil {
		return
	}
	_, pack := frontier.Packs.Of(striker)
	c.Health -= min(c.Health, 3+pack.Best(frontier.Blade))
	switch {
	case c.Health > 0:
		c.X, c.Y = frontier.Split(c.At().Add(frontier.Toward(blow.Angle).Scale(0.7)))
		c.Next = tickIn(room, 0.5)
		return
	case c.Mood < frontier.Asleep:
		frontier.Found.Emit(room, frontier.Find{By: blow.By, Kind: frontier.Food})
		spawnHare(room, ViewRadius)
	default:
		spawnGloom(room)
	}
	frontier.Creatures.Despawn(room, blow.Victim)
}

func graze(s *tickwire.Step, c *frontier.Creature) {
	room := s.Room()
	if s.Tick >= c.Next {
		c.Mood, c.Heading = frontier.Mood(room.Rand().IntN(2)), anyAngle(room)
		c.Next = tickIn(room, 1+2*room.Rand().Float64())
	}
	if c.Mood == frontier.Grazing {
		return
	}
	next := c.At().Add(frontier.Toward(c.Heading).Scale(hopSpeed * float64(s.Dt)))
	if frontier.GroundAt(s, frontier.CellAt(next)).Solid() || !frontier.Near(next, frontier.Hearth.Middle(), rangeRadius) {
		c.Mood = frontier.Grazing
		return
	}
	c.X, c.Y = frontier.Split(next)
}

// hunt goes for a settler who is near, or else for the hearth. A gloom floats over all but what
// settlers have put in its way, and chews through their walls.
func hunt(s *tickwire.Step, c *frontier.Creature) {
	if s.Tick < c.Next {
		return
	}
	prey, goal := tickwire.ID(0), frontier.Hearth.Middle()
	nearest := min(6, goal.Sub(c.At()).Len())
	for id, me := range frontier.Settlers.PeekAll(s) {
		if apart := me.At().Sub(c.At()).Len(); me.On == 0 && me.Health > 0 && apart < nearest {
			prey, goal, nearest = id, me.At(), apart
		}
	}
	c.Heading = frontier.AngleOf(goal.Sub(c.At()))
	ahead := c.At().Add(frontier.Toward(c.Heading).Scale(0.5))
	cell := frontier.CellAt(ahead)
	switch tile := frontier.Tiles.Get(s, cell.X, cell.Y); {
	case tile.Ground == frontier.Fence || tile.Ground == frontier.Wall:
		chew(s, cell, tile)
	case prey != 0 && nearest < 0.8:
		bite(s.Room(), prey)
	case prey == 0 && nearest < 1.3:
		camp := frontier.Camp.Get(s)
		camp.Hearth -= min(camp.Hearth, 1)
		frontier.BurstAt(s, goal, frontier.Smoke)
	default:
		step := frontier.Toward(c.Heading).Scale(huntSpeed * pace(s, c.At(), ahead) * float64(s.Dt))
		c.X, c.Y = frontier.Split(c.At().Add(step))
		return
	}
	c.Next = tickIn(s.Room(), 1)
}

// pace is the share of its speed that a gloom keeps, for crates, pits and torchlight.
func pace(s *tickwire.Step, at, ahead ray.Vec2) float64 {
	for _, crate := range frontier.Crates.PeekAll(s) {
		if frontier.Near(crate.At(), ahead, 0.6) {
			return 0
		}
	}
	for id := range frontier.Things.PeekAll(s) {
		if light, _ := frontier.Things.InWorld(s, id); frontier.Near(light.At(), at, 2.5) {
			return 0.5
		}
	}
	if frontier.GroundAt(s, frontier.CellAt(at)) == frontier.Pit {
		return 0.25
	}
	return 1
}

func chew(s *tickwire.Step, cell frontier.Cell, tile frontier.Tile) {
	strength, debris := uint8(7), frontier.Chips
	if tile.Ground == frontier.Fence {
		strength, debris = 3, frontier.Splinters
	}
	if tile.Wear == strength {
		tile = frontier.Tile{Ground: frontier.Dirt}
	} else {
		tile.Wear++
	}
	frontier.Tiles.Set(s, cell.X, cell.Y, tile)
	frontier.BurstAt(s, cell.Middle(), debris)
}

// bite misses a settler who is in the air.
func bite(room *tickwire.Room, id tickwire.ID) {
	me := frontier.Settlers.Get(room, id)
	if me.Air > 0 {
		return
	}
	_, pack := frontier.Packs.Of(room.Owner(id))
	me.Health -= min(me.Health, 14-pack.Best(frontier.Charm))
	me.HurtAt = room.Tick()
	frontier.BurstAt(room, me.At(), frontier.Blood)
}
