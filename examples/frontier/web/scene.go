//go:build js

package main

import (
	"encoding/binary"
	"math"
	"slices"
	"syscall/js"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/ray"
)

const (
	span        = 64 // the side of the square of tiles that the page gets
	maxSprites  = 2048
	spriteBytes = 8 * 8
	duskSeconds = 5
)

var (
	grounds = []any{
		frontier.Void: "unknown", frontier.Deep: "deep", frontier.Water: "water", frontier.Fixture: "dirt",
		frontier.Tree: "tree", frontier.Rock: "rock", frontier.Fence: "fence", frontier.Wall: "wall",
		frontier.Grass: "grass", frontier.Sand: "sand", frontier.Dirt: "dirt", frontier.Pit: "pit", frontier.Planks: "planks",
	}
	debris = []string{
		frontier.Splinters: "wood", frontier.Chips: "stone", frontier.Earth: "earth", frontier.Fur: "fur",
		frontier.Smoke: "gloom", frontier.Blood: "hurt", frontier.Sparks: "fire",
	}
	kinds  = []string{frontier.Blade: "blade", frontier.Charm: "charm", frontier.Food: "food"}
	moods  = []string{frontier.Grazing: "hare", frontier.Hopping: "hare", frontier.Asleep: "sleeper", frontier.Hunting: "gloom"}
	shapes = []any{"player", "hare", "sleeper", "gloom", "crate", "boat", "torch", "ember", "hearth", "chest"}
)

// scene turns what a client draws into values for the page. Tiles and sprites cross in two
// buffers, since a call into JavaScript for each number would be slow.
type scene struct {
	client *tickwire.Client
	// events are what has happened since the last frame.
	events []any
	// seenTick is that of the newest snapshot, as of the last frame.
	seenTick uint64

	corner                   frontier.Cell
	tilesChanged             bool
	sprites                  []byte
	tileBuffer, spriteBuffer js.Value
}

func newScene(c *tickwire.Client) *scene {
	bytes := js.Global().Get("Uint8Array")
	s := &scene{client: c, tileBuffer: bytes.New(span * span), spriteBuffer: bytes.New(maxSprites * spriteBytes)}
	frontier.Tiles.OnChange(c, func(tickwire.Region) { s.tilesChanged = true })
	frontier.Bursts.Receive(c, func(b frontier.Burst) {
		s.events = append(s.events, object{"kind": "burst", "x": b.X, "y": b.Y, "what": debris[b.Debris]})
	})
	frontier.News.Receive(c, func(text string) { s.events = append(s.events, object{"kind": "news", "text": text}) })
	c.OnRestore(func(r tickwire.Restore) {
		undone := float64(s.seenTick-min(r.Tick, s.seenTick)) / float64(c.TickRate())
		s.events = append(s.events, object{"kind": "restore", "crashed": r.WentBack, "undone": undone})
	})
	tickwire.OnSliceChange(c, frontier.Packs, func(p *frontier.Pack) []frontier.Item { return p.Slots },
		func(_ tickwire.ID, change tickwire.Change[int, frontier.Item]) {
			s.addItem("pack", change.Key, change.New)
		})
	tickwire.OnMapChange(c, frontier.Chests, func(chest *frontier.Chest) map[uint32]frontier.Item { return chest.Items },
		func(_ tickwire.ID, change tickwire.Change[uint32, frontier.Item]) {
			s.addItem("chest", int(change.Key), change.New)
		})
	return s
}

func (s *scene) addItem(where string, key int, item frontier.Item) {
	event := object{"kind": "item", "where": where, "key": key, "item": nil}
	if item.Serial != 0 {
		event["item"] = object{"name": item.Name, "kind": kinds[item.Kind], "power": item.Power}
	}
	s.events = append(s.events, event)
}

func point(v ray.Vec2) object { return object{"x": v.X, "y": v.Y} }

func (s *scene) describe(target frontier.Cell) object {
	s.seenTick = s.client.SnapshotTick()
	c, camp := s.client, frontier.Camp.Render(s.client)
	s.copySprites(camp)
	dark := max(1-secondsLeft(c, camp)/duskSeconds, 0)
	if camp.Night {
		dark = 1 - dark
	}
	frame := object{"events": s.events, "sprites": min(len(s.sprites)/spriteBytes, maxSprites), "dark": dark}
	s.events = nil
	if id, me, ok := frontier.Settlers.Mine(c); ok {
		s.copyTiles(frontier.CellAt(me.At()))
		use, _ := frontier.UseFor(id, me, frontier.Things.Render(c))
		frame["me"] = object{
			"id": uint64(id), "x": me.X, "y": me.Y, "health": me.Health, "wood": me.Wood, "stone": me.Stone,
			"target": object{"x": target.X, "y": target.Y}, "hint": string(use),
		}
	}
	frame["corner"] = object{"x": s.corner.X, "y": s.corner.Y}
	return frame
}

func (s *scene) copyTiles(middle frontier.Cell) {
	corner := frontier.Cell{X: middle.X&^3 - span/2, Y: middle.Y&^3 - span/2}
	if corner == s.corner && !s.tilesChanged {
		return
	}
	s.corner, s.tilesChanged = corner, false
	var tiles [span * span]byte
	for i := range tiles {
		tile := frontier.Tiles.Render(s.client, corner.X+i%span, corner.Y+i/span)
		tiles[i] = byte(tile.Ground) | tile.Wear<<4
	}
	js.CopyBytesToJS(s.tileBuffer, tiles[:])
}

// look is the part of a sprite that only some shapes have.
type look struct{ angle, health, height, phase float32 }

func (s *scene) addSprite(shape string, id tickwire.ID, at ray.Vec2, l look) {
	index := slices.Index(shapes, any(shape))
	for _, n := range [...]float64{float64(index), float64(id), at.X, at.Y, float64(l.angle), float64(l.health), float64(l.height), float64(l.phase)} {
		s.sprites = binary.LittleEndian.AppendUint64(s.sprites, math.Float64bits(n))
	}
}

func jumpHeight(me frontier.Settler) float32 {
	part := me.Air / frontier.JumpTime
	return 4 * part * (1 - part)
}

func (s *scene) copySprites(camp frontier.Progress) {
	c := s.client
	s.sprites = s.sprites[:0]
	s.addSprite("hearth", 0, frontier.Hearth.Middle(), look{health: float32(camp.Hearth) / 100, phase: float32(camp.Embers) / frontier.EmbersWanted})
	s.addSprite("chest", 0, frontier.ChestCell.Middle(), look{})
	for id, me := range frontier.Settlers.Render(c) {
		s.addSprite("player", id, me.At(), look{me.Aim, float32(me.Health) / frontier.MaxHealth, jumpHeight(me), me.Swing / frontier.SwingTime})
	}
	for id, thing := range frontier.Things.Render(c) {
		shape, l := "torch", look{}
		if thing.Ember {
			shape = "ember"
		}
		if holder, held := frontier.Settlers.Drawn(c, thing.Holder); held {
			l.height = 0.2 + jumpHeight(holder)
		}
		s.addSprite(shape, id, thing.At(), l)
	}
	for id, boat := range frontier.Boats.Render(c) {
		s.addSprite("boat", id, boat.At(), look{angle: boat.Heading})
	}
	for id, crate := range frontier.Crates.Render(c) {
		s.addSprite("crate", id, crate.At(), look{angle: crate.Angle})
	}
	for id, creature := range frontier.Creatures.Render(c) {
		l := look{angle: creature.Heading, health: float32(creature.Health) / frontier.GloomHealth}
		if creature.Mood == frontier.Hopping {
			l.phase = 1
		}
		s.addSprite(moods[creature.Mood], id, creature.At(), l)
	}
	js.CopyBytesToJS(s.spriteBuffer, s.sprites)
}
