package medley

import (
	"slices"
	"strconv"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

func (g *roomGame) newRoom(_ *faults.Run, given tickwire.RoomConfig) (*tickwire.Room, error) {
	config := g.config
	config.Seed, config.FirstTick, config.ResumeWindow, config.Log = given.Seed, given.FirstTick, given.ResumeWindow, given.Log
	room, err := tickwire.NewRoom(g.Game, config)
	if err != nil {
		return nil, err
	}
	g.room = room
	room.OnJoin(g.join)
	room.OnLeave(func(p *tickwire.Peer, _ error) {
		g.score.Get(room).Leaves++
		g.peers = slices.DeleteFunc(g.peers, func(other *tickwire.Peer) bool { return other == p })
	})
	if g.riding {
		g.cart = g.carts.Spawn(room, mover{X: g.place(), Y: g.place()})
	}
	if g.rolling {
		g.balls.Spawn(room, mover{X: g.place(), Y: g.place(), DX: 7, DY: 3})
	}
	if g.hiding {
		g.crates.Visible(room, func(p *tickwire.Peer, _ tickwire.ID, c *crate) bool { return c.Key>>(p.ID()%16*2)&3 != 0 })
		g.pawns.Visible(room, func(p *tickwire.Peer, id tickwire.ID, _ *pawn) bool {
			return (room.Tick()/uint64(7*config.TickRate)+uint64(id)+uint64(p.ID()))%5 != 0
		})
	}
	g.cursors.Check(room, func(_ *tickwire.Peer, _ tickwire.ID, _ cursor, next *cursor) bool {
		next.X = min(next.X, 240)
		return next.X%50 != 49
	})
	for range g.mostCrates / 2 {
		g.spawnCrate()
	}
	g.mail.serve(room)
	room.OnTick(g.tick)
	room.Every(time.Minute, g.newLevel)
	g.newLevel()
	return room, nil
}

func (g *roomGame) place() float32 { return g.rng.Float32() * side }

func (g *roomGame) group() string { return pick(g.rng, "", "red", "blue") }

func (g *roomGame) join(p *tickwire.Peer) {
	g.score.Get(g.room).Joins++
	g.peers = append(g.peers, p)
	p.Subscribe(g.group())
	if p.Seat(0) == nil {
		p.SetView(g.config.ViewRadius, [3]float64{30, 30}, [3]float64{80, 60})
	}
	for seat := range p.Seats() {
		g.room.SetControl(g.pawns.SpawnFor(p, pawn{X: g.place(), Y: g.place()}), seat, 0)
	}
	if g.writing {
		g.room.SetOwner(g.cursors.Spawn(g.room, cursor{}), p)
	}
}

func (g *roomGame) newLevel() {
	g.version++
	if err := g.level.Set(g.room, level{g.version, filler(g.version, g.rng.IntN(g.mail.largest))}); err != nil {
		g.run.Failf("%v", err)
	}
}

func (g *roomGame) spawnCrate() {
	c := crate{At: [2]float32{g.place(), g.place()}, Seal: seal(0), Key: g.rng.Uint32()}
	g.boxes = append(g.boxes, g.crates.Spawn(g.room, c))
}

func (g *roomGame) tick(s *tickwire.Step) {
	rate := float64(g.config.TickRate)
	for _, id := range g.boxes[:min(g.drifting, len(g.boxes))] {
		// Each rests for two seconds in five.
		if c := g.crates.Get(s, id); c != nil && (s.Tick/uint64(rate)+uint64(id))%5 > 1 {
			if c.At[0] += 6 * s.Dt; c.At[0] > side {
				c.At[0] = 0
			}
		}
	}
	if g.mostCrates > 0 && often(g.rng, g.churn, rate) {
		for range pick(g.rng, 1, 1, 1, 4) {
			g.changeCrate()
		}
	}
	if len(g.peers) > 0 && often(g.rng, 0.5, rate) {
		g.changePeer(s, pick(g.rng, g.peers...))
	}
	for _, p := range g.peers {
		g.mail.postTo(p, rate)
	}
}

func (g *roomGame) changeCrate() {
	rng, room := g.rng, g.room
	i := rng.IntN(g.mostCrates)
	if i >= len(g.boxes) {
		g.spawnCrate()
		return
	}
	id := g.boxes[i]
	c := g.crates.Get(room, id)
	switch choice := rng.IntN(12); {
	case c == nil, choice == 0: // it may have left with its owner
		room.Despawn(id)
		g.boxes = slices.Delete(g.boxes, i, i+1)
		g.run.Count("despawns")
		return
	case choice == 1 && len(g.peers) > 0:
		room.SetOwner(id, pick(rng, nil, pick(rng, g.peers...)))
		g.run.Count("owner changes")
	case choice == 2 && g.grouping:
		room.SetGroup(id, g.group())
	case choice == 3:
		c.Key = rng.Uint32()
	case choice == 4:
		room.SetAlwaysVisible(id, rng.IntN(3) == 0)
	case choice == 5:
		c.At = [2]float32{g.place(), g.place()}
		room.Teleport(id)
	case choice == 6:
		c.Name, c.Parts = strconv.Itoa(rng.IntN(1e6)), append(c.Parts[:len(c.Parts)%5], int16(rng.IntN(99)))
	default:
		c.At[1], c.Turn, c.Count = inside(c.At[1]+rng.Float32()*8-4), rng.Float64()*3, rng.Int32N(1000)
	}
	c.Serial++
	c.Seal = seal(c.Serial)
}

func (g *roomGame) changePeer(s *tickwire.Step, p *tickwire.Peer) {
	rng, room := g.rng, g.room
	id, body := g.pawns.Of(p)
	switch choice := rng.IntN(10); {
	case choice < 3 && g.riding:
		room.Lend(g.cart, pick(rng, nil, p.Seat(0), p.Seat(0)), s.Tick+pick(rng, 0, rng.Uint64N(uint64(g.config.TickRate))))
		g.run.Count("control changes")
	case choice == 3 && g.grouping:
		p.Unsubscribe(g.group())
		p.Subscribe(g.group())
	case choice == 4 && body != nil:
		body.X, body.Y = g.place(), g.place()
		room.Teleport(id)
	case choice == 5 && body != nil:
		room.SetFrozen(id, true)
		room.After(time.Second, func() { room.SetFrozen(id, false) })
	case choice == 6 && body != nil && g.config.ViewRadius > 0:
		p.SetView(g.config.ViewRadius * pick(rng, 0, 0.5, 1, 1, 2))
	case choice == 7 && g.config.Budget > 0:
		p.SetBudget(g.config.Budget * pick(rng, 1, 1, 3))
	default:
		g.sparked++
		g.sparks.Emit(s, spark{g.place(), g.place(), g.sparked})
	}
}
