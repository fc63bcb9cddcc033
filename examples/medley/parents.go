package medley

import (
	"math"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// This file checks that what is attached is drawn with its parent, and in its place on it.

// part is a raft, a player's rider, or a load that the server puts anywhere.
type part struct {
	On   tickwire.ID `wire:"parent"`
	X, Y float32     `wire:"range=-256..256,step=1/256,pos"`
	Turn float32     `wire:"angle,bits=12"`
}

// family is the types that have a parent.
type family struct {
	rafts, riders, loads *tickwire.EntityType[part]
}

func (f *family) types() [3]*tickwire.EntityType[part] {
	return [...]*tickwire.EntityType[part]{f.rafts, f.riders, f.loads}
}

// mounted returns a child in its place, which follows from the two ids so that any screen can check it.
func mounted(child, parent tickwire.ID) part {
	return part{On: parent, X: float32((child+parent)%5) - 2, Y: float32(child%3) - 1, Turn: float32(parent % 3)}
}

func (g *roomGame) declareFamily() {
	// A small budget is spent on the rest.
	if g.rng.IntN(3) != 0 || g.config.Budget > 0 && g.config.Budget < 4000 {
		return
	}
	options := func() []tickwire.Option {
		return pick(g.rng, nil, nil, []tickwire.Option{tickwire.Predicted()}, []tickwire.Option{tickwire.Tag("X", "snap=9")})
	}
	f := &family{
		rafts:  tickwire.Entity[part](g.Game, "raft", options()...),
		riders: tickwire.Entity[part](g.Game, "rider"),
		loads:  tickwire.Entity[part](g.Game, "load", options()...),
	}
	g.family = f
	tickwire.Move(f.rafts, func(s *tickwire.Step, raft *part) {
		// Each sails in a circle, and rests for two seconds in five.
		if (s.Tick/uint64(g.config.TickRate)+uint64(s.Entity()))%5 > 1 {
			raft.Turn = float32(math.Remainder(float64(raft.Turn+0.4*s.Dt), 2*math.Pi))
			sin, cos := math.Sincos(float64(raft.Turn))
			raft.X, raft.Y = inside(raft.X+float32(8*cos)*s.Dt), inside(raft.Y+float32(8*sin)*s.Dt)
		}
	})
	tickwire.Control(f.riders, g.pad, func(s *tickwire.Step, me *part, in controls) {
		switch {
		case in.Pulse == 0:
		case me.On != 0:
			f.riders.Detach(s, s.Entity())
		default:
			for id := range f.rafts.Seen(s) {
				if f.riders.Attach(s, s.Entity(), id) == nil {
					*me = mounted(s.Entity(), id)
				}
			}
		}
	})
}

func (r *roomServer) serveFamily() {
	f, room := r.family, r.room
	if f == nil {
		return
	}
	spawn := func(of *tickwire.EntityType[part]) { of.Spawn(room, part{X: r.place(), Y: r.place()}) }
	for _, of := range []*tickwire.EntityType[part]{f.rafts, f.rafts, f.loads, f.loads, f.loads, f.loads} {
		spawn(of)
	}
	if r.hiding {
		f.rafts.Visible(room, func(p *tickwire.Peer, id tickwire.ID, _ *part) bool { return (uint64(id)+uint64(p.ID()))%4 != 0 })
	}
	room.OnJoin(func(p *tickwire.Peer) {
		if p.Seat(0) != nil {
			f.riders.SpawnFor(p, part{X: r.place(), Y: r.place()})
		}
	})
	choose := func() (of *tickwire.EntityType[part], id tickwire.ID) {
		seen := 0
		for _, typ := range f.types() {
			for other := range typ.PeekAll(room) {
				if seen++; r.rng.IntN(seen) == 0 {
					of, id = typ, other
				}
			}
		}
		return of, id
	}
	room.OnTick(func(*tickwire.Step) {
		if !often(r.rng, 1.5, float64(r.config.TickRate)) {
			return
		}
		of, id := choose()
		_, parent := choose()
		switch choice := r.rng.IntN(12); {
		case choice == 0 && of != f.riders:
			room.Despawn(id)
			spawn(of)
		case choice == 1 && r.grouping:
			room.SetGroup(id, r.group())
		case choice == 2:
			room.SetAlwaysVisible(id, r.rng.IntN(3) == 0)
		case of == f.rafts:
		case choice == 3:
			of.Detach(room, id)
		case of.Attach(room, id, parent) == nil: // it refuses a cycle
			*of.Get(room, id) = mounted(id, parent)
		}
	})
}

// watchFamily checks that spawns and despawns alternate, though a child also comes and goes with its parent.
func (p *player) watchFamily() {
	if p.family == nil {
		return
	}
	shown := map[tickwire.ID]bool{}
	turn := func(show bool) func(tickwire.ID, part) {
		return func(id tickwire.ID, _ part) {
			if shown[id] == show {
				p.run.Breakf(faults.Attachments, "peer %d was told twice that part %d came or went", p.client.ID(), id)
			}
			shown[id] = show
		}
	}
	for _, of := range p.family.types() {
		of.OnSpawn(p.client, turn(true))
		of.OnDespawn(p.client, turn(false))
	}
}

func (p *player) drawnPart(id tickwire.ID) (part, bool) {
	for _, of := range p.family.types() {
		if drawn, ok := of.Drawn(p.client, id); ok {
			return drawn, true
		}
	}
	return part{}, false
}

func (p *player) checkFamily() {
	if p.family == nil {
		return
	}
	for _, of := range p.family.types() {
		for id, child := range of.Render(p.client) {
			if child.On != 0 {
				p.checkChild(id, child, of.Gliding(p.client, id))
			}
		}
	}
}

func (p *player) checkChild(id tickwire.ID, child part, gliding bool) {
	parent, drawn := p.drawnPart(child.On)
	if !drawn {
		p.run.Breakf(faults.Attachments, "peer %d drew part %d without its parent %d", p.client.ID(), id, child.On)
		return
	}
	if !gliding {
		delete(p.glides, id)
		p.checkPlace(id, child, parent)
		return
	}
	// A glide excuses a child for a second at most, and steady play gives it few changes of parent.
	since, began := p.glides[id]
	switch now := p.run.Now(); {
	case !began || since.parent != child.On || !p.run.Steady(p.client) || p.client.TimeScale() != 1:
		if p.glides == nil {
			p.glides = map[tickwire.ID]glideStart{}
		}
		p.glides[id] = glideStart{child.On, now, now}
	case now-since.seen > time.Second/2: // it was away meanwhile
		delete(p.glides, id)
	case now-since.at > 4*time.Second:
		p.run.Breakf(faults.Attachments, "peer %d has drawn part %d gliding for %v", p.client.ID(), id, now-since.at)
	default:
		p.glides[id] = glideStart{child.On, since.at, now}
	}
}

// glideStart is when a screen began to draw a child on its way to a parent, and last did.
type glideStart struct {
	parent   tickwire.ID
	at, seen time.Duration
}

func (p *player) checkPlace(id tickwire.ID, child, parent part) {
	p.run.Count("riders checked")
	place := mounted(id, child.On)
	sin, cos := math.Sincos(float64(parent.Turn))
	x := float64(parent.X-child.X) + float64(place.X)*cos - float64(place.Y)*sin
	y := float64(parent.Y-child.Y) + float64(place.X)*sin + float64(place.Y)*cos
	turn := math.Remainder(float64(parent.Turn+place.Turn-child.Turn), 2*math.Pi)
	if !(math.Hypot(x, y) <= 0.01 && math.Abs(turn) <= 0.01) {
		p.run.Breakf(faults.Attachments, "peer %d drew part %d as %+v, off its place on %+v", p.client.ID(), id, child, parent)
	}
}
