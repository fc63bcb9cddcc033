package medley

import (
	"iter"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// This file checks that a client draws only tiles that the server had or that it predicted, that
// it is told of each change, and that it ends with the server's terrain.

// tile has the serial of the edit that made it, and a seal that shows damage.
type tile struct {
	Serial uint32 `wire:"range=0..1000000"`
	Seal   uint8
	Dug    bool
	Key    uint8 // a server field, or else zero
}

func sealTile(serial uint32) uint8 { return uint8(serial * 31) }

// terrain is a game's grid.
type terrain struct {
	tiles    *tickwire.GridType[tile]
	perUnit  int // tiles
	editRate float64
	key      uint8
}

// declareTerrain gives one game in three a grid.
func (g *roomGame) declareTerrain() {
	rng := g.rng
	if rng.IntN(3) > 0 {
		return
	}
	t := &terrain{perUnit: pick(rng, 1, 2), editRate: pick(rng, 0.2, 1, 4)}
	if g.config.Budget > 0 {
		// Edits pile up, and late in a long run a joiner must still get its ground within the run's patience.
		t.editRate = min(t.editRate, float64(g.config.Budget)/2000)
	}
	options := []tickwire.Option{tickwire.TileSize(1 / float64(t.perUnit))}
	if rng.IntN(2) == 0 {
		options = append(options, tickwire.Reach(5))
	}
	// Clients generate the tiles only of a grid that has no server field.
	if g.run.Seed()%3 == 0 {
		t.key = 1
		options = append(options, tickwire.Tag("Key", "server"))
	}
	t.tiles = tickwire.Grid[tile](g.Game, "tiles", side*t.perUnit+1, side*t.perUnit+1, options...)
	if rng.IntN(2) == 0 {
		t.tiles.Generate(func(seed uint64, x, y int) tile { return tile{Dug: (seed+uint64(x*y))%3 == 0, Key: t.key} })
	}
	tickwire.Control(g.pawns, g.pad, func(s *tickwire.Step, p *pawn, in controls) {
		// The server refuses a third of the digs.
		if in.Pulse == 0 || in.Pulse%3 == 0 && s.Room() != nil {
			return
		}
		x, y := t.under(p)
		dug := t.tiles.Get(s, x, y)
		dug.Dug = !dug.Dug
		t.tiles.Set(s, x, y, dug)
		g.run.Count("digs")
	})
	g.terrain = t
}

func (t *terrain) under(p *pawn) (x, y int) {
	return int(p.X * float32(t.perUnit)), int(p.Y * float32(t.perUnit))
}

// changeTerrain rewrites a square of tiles, often under a player.
func (r *roomServer) changeTerrain() {
	t := r.terrain
	if t == nil || r.run.Calm() && r.live() || !often(r.rng, t.editRate, float64(r.config.TickRate)) {
		return
	}
	left, top := r.rng.IntN(side*t.perUnit), r.rng.IntN(side*t.perUnit)
	if len(r.Peers) > 0 && r.rng.IntN(2) == 0 {
		if _, body := r.pawns.Of(pick(r.rng, r.Peers...)); body != nil {
			left, top = t.under(body)
		}
	}
	serial := r.nextSerial(r.room)
	size := pick(r.rng, 1, 1, 1, 1, 1, 2, 2, 3, 4, 18)
	if r.config.Budget > 0 {
		size = min(size, 2) // a joiner must get its ground within the run's patience
	}
	for x, y := range tilesOf(tickwire.Region{X: left, Y: top, Width: size, Height: size}) {
		t.tiles.Set(r.room, x, y, tile{Serial: serial, Seal: sealTile(serial), Key: 2 * t.key})
	}
}

func tilesOf(r tickwire.Region) iter.Seq2[int, int] {
	return func(yield func(x, y int) bool) {
		for i := range r.Width * r.Height {
			if !yield(r.X+i%r.Width, r.Y+i/r.Width) {
				return
			}
		}
	}
}

// watchTerrain keeps a screen that is redrawn only where the client says.
func (p *player) watchTerrain() {
	t := p.terrain
	if t == nil {
		return
	}
	width, height := t.tiles.Size()
	screen := make([]tile, width*height)
	t.tiles.OnChange(p.client, func(r tickwire.Region) {
		p.run.Count("terrain changes checked")
		for x, y := range tilesOf(r) {
			drawn, was := tile{}, screen[y*width+x]
			if t.tiles.Has(p.client, x, y) {
				drawn = t.tiles.Render(p.client, x, y)
			}
			screen[y*width+x] = drawn
			switch {
			case drawn.Key != 0:
				p.run.Breakf(faults.Secrecy, "peer %d has the server's field of tile %d, %d", p.client.ID(), x, y)
			case drawn.Seal != sealTile(drawn.Serial):
				p.run.Breakf(faults.Truth, "peer %d drew tile %d, %d as it never was: %+v", p.client.ID(), x, y, drawn)
			case drawn.Serial < was.Serial && !p.undone[was.Serial] && t.tiles.Has(p.client, x, y):
				p.run.Breakf(faults.Order, "peer %d drew tile %d, %d going back, from %+v to %+v", p.client.ID(), x, y, was, drawn)
			}
		}
	})
	p.run.AtEnd(func() { p.checkTerrain(screen) })
}

// checkTerrain compares the screen with the room, once all is still.
func (p *player) checkTerrain(screen []tile) {
	t, client := p.terrain, p.client
	in := slices.IndexFunc(p.rooms, func(r *roomServer) bool { return r.Version == p.level.Get(client).Version })
	if client.Status() != tickwire.Playing || p.run.Now()-p.last > time.Second || in < 0 {
		return // this process has ended
	}
	p.run.Count("terrains checked")
	if _, body, ok := p.pawns.Mine(client); ok {
		if x, y := t.under(&body); !t.tiles.Has(client, x, y) {
			p.run.Breakf(faults.Convergence, "peer %d lacks tile %d, %d, on which it stands", client.ID(), x, y)
		}
	}
	width, height := t.tiles.Size()
	for x, y := range tilesOf(tickwire.Region{Width: width, Height: height}) {
		var want tile
		if t.tiles.Has(client, x, y) {
			want = p.rooms[in].terrain.tiles.Get(p.rooms[in].room, x, y)
		}
		if want.Key = 0; screen[y*width+x] != want {
			p.run.Breakf(faults.Convergence, "peer %d draws tile %d, %d as %+v, and the room has %+v", client.ID(), x, y, screen[y*width+x], want)
			return
		}
	}
}
