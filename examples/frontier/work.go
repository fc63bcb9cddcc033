package frontier

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
)

// StrikeReach is how far from a settler a creature may be, to be hit.
const StrikeReach = 1.9

// work is one use of the pick. A swing hits the creatures in front, or if there are none digs.
func work(s *tickwire.Step, me *Settler, in Controls) {
	standing, _ := Settlers.InWorld(s, s.Entity())
	if in.Swing && strike(s, standing.At(), in.Aim) || !Near(standing.At(), in.Target.Middle(), Reach) {
		return
	}
	if in.Swing {
		dig(s, me, in.Target)
	} else {
		build(s, me, in.Target)
	}
}

// strike judges by where this player saw the creatures. Only the server wounds them.
func strike(s *tickwire.Step, from ray.Vec2, aim float32) (hit bool) {
	for id, creature := range Creatures.Seen(s) {
		if !Near(from, creature.At(), StrikeReach) || creature.At().Sub(from).Dot(Toward(aim)) < -0.3 {
			continue
		}
		hit = true
		if creature.Mood < Asleep {
			BurstAt(s, creature.At(), Fur)
		} else {
			BurstAt(s, creature.At(), Smoke)
		}
		if room := s.Room(); room != nil {
			Struck.Emit(room, Blow{By: s.Entity(), Victim: id, Angle: aim})
		}
	}
	return hit
}

func dig(s *tickwire.Step, me *Settler, cell Cell) {
	ground := GroundAt(s, cell)
	left, debris := Dirt, Splinters
	switch ground {
	case Tree:
		left = Grass
		me.Wood = min(me.Wood+3, maxStock)
	case Fence:
		me.Wood = min(me.Wood+1, maxStock)
	case Rock, Wall:
		debris = Chips
		me.Stone = min(me.Stone+1, maxStock)
	case Grass, Sand, Dirt:
		left, debris = Pit, Earth
	default:
		return
	}
	Tiles.Set(s, cell.X, cell.Y, Tile{Ground: left})
	BurstAt(s, cell.Middle(), debris)
	if room := s.Room(); room != nil {
		Dug.Emit(room, Dig{By: s.Entity(), Cell: cell, Ground: ground})
	}
}

const maxStock = 999

// build fills a pit, bridges water that the ferry does not need, or raises a wall of stone or else of wood.
func build(s *tickwire.Step, me *Settler, cell Cell) {
	var built Ground
	debris := Splinters
	switch ground := GroundAt(s, cell); {
	case ground == Pit:
		built, debris = Dirt, Earth
	case (ground == Water || ground == Deep && !Near(cell.Middle(), Lake, lakeRadius)) && me.Wood > 0:
		built = Planks
		me.Wood--
	case ground.Solid() || ground == Planks || occupied(s, cell):
		return
	case me.Stone > 0:
		built, debris = Wall, Chips
		me.Stone--
	case me.Wood > 0:
		built = Fence
		me.Wood--
	default:
		return
	}
	Tiles.Set(s, cell.X, cell.Y, Tile{Ground: built})
	BurstAt(s, cell.Middle(), debris)
}

// occupied reports whether a wall would shut in a settler or a crate. A client may not know of
// one who has just come, and then its wall is taken back.
func occupied(s *tickwire.Step, cell Cell) bool {
	const clearance = 0.8
	for _, other := range Settlers.PeekAll(s) {
		if other.On == 0 && Near(other.At(), cell.Middle(), clearance) {
			return true
		}
	}
	for _, crate := range Crates.PeekAll(s) {
		if Near(crate.At(), cell.Middle(), clearance) {
			return true
		}
	}
	return false
}
