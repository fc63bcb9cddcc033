package medley

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// roomServer is one room of a drawn game, in one process.
type roomServer struct {
	*roomGame
	room *tickwire.Room
	// rng is the room's own, so that its updates play again as they did.
	rng   *rand.Rand
	index int
	roomState
}

// roomState is all that a room keeps outside its entities.
type roomState struct {
	Peers   []*tickwire.Peer
	Tapped  map[*tickwire.Peer]uint32
	Sent    map[*tickwire.Peer]*letterCounts
	Version uint32 // of the level
	// Unsettled has the tick on which each purchase began.
	Unsettled map[tickwire.ID]uint64

	Boxes, ParcelIDs                        []tickwire.ID
	Cart, Chest, Banner, Piece, Sled, Shelf tickwire.ID
}

func (g *roomGame) newRoom(_ *faults.Run, given tickwire.RoomConfig) (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(g.Game, withGiven(g.config, given))
	if err != nil {
		return nil, err
	}
	r := &roomServer{roomGame: g, room: room, rng: room.Rand(), index: slices.Index(g.seeds, given.Seed)}
	if r.index < 0 {
		r.index, g.seeds, g.rooms = len(g.rooms), append(g.seeds, given.Seed), append(g.rooms, r)
	}
	r.Tapped, r.Sent, r.Unsettled = map[*tickwire.Peer]uint32{}, map[*tickwire.Peer]*letterCounts{}, map[tickwire.ID]uint64{}
	g.score.Get(room).Numbered = uint32(r.index)
	room.Keep("state", &r.roomState)
	room.OnRestore(func(tickwire.Restore) {
		if r.live() {
			g.rooms[r.index] = r
		}
	})
	r.setUp()
	return room, nil
}

func (r *roomServer) live() bool { return r.run.Live(r.room) }

// nextSerial returns a number that neither room has given, in the history that stands.
func (g *roomGame) nextSerial(room *tickwire.Room) uint32 {
	s := g.score.Get(room)
	s.Numbered += 2
	g.undone.watch(g.run, room, s.Numbered)
	return s.Numbered
}

func (r *roomServer) setUp() {
	room := r.room
	room.OnJoin(r.join)
	room.OnLeave(func(p *tickwire.Peer, _ error) {
		r.score.Get(room).Leaves++
		delete(r.Tapped, p)
		r.Peers = slices.DeleteFunc(r.Peers, func(other *tickwire.Peer) bool { return other == p })
	})
	if r.riding {
		r.Cart = r.carts.Spawn(room, mover{X: r.place(), Y: r.place()})
	}
	for range r.rolling {
		r.balls.Spawn(room, mover{X: r.place(), Y: r.place(), DX: 7, DY: 3})
	}
	for range r.running {
		r.runners.Spawn(room, runner{})
	}
	if r.largestHoard > 0 {
		r.Chest = r.chests.Spawn(room, chest{})
	}
	if r.sledding {
		r.Sled = r.sleds.Spawn(room, sled{})
	}
	if r.passing {
		r.servePiece()
	}
	r.serveNotices()
	r.serveStocks()
	r.serveFamily()
	if r.hiding {
		r.crates.Visible(room, func(p *tickwire.Peer, _ tickwire.ID, c *crate) bool { return c.Key>>(p.ID()%16*2)&3 != 0 })
		r.pawns.Visible(room, func(p *tickwire.Peer, id tickwire.ID, _ *pawn) bool {
			return (room.Tick()/uint64(7*r.config.TickRate)+uint64(id)+uint64(p.ID()))%5 != 0
		})
	}
	r.cursors.Check(room, func(_ *tickwire.Peer, _ tickwire.ID, _ cursor, next *cursor) bool {
		next.X = min(next.X, 240)
		return next.X%50 != 49
	})
	for range r.mostCrates / 2 {
		r.spawnCrate()
	}
	r.thaws.Handle(room, func(id tickwire.ID) { room.SetFrozen(id, false) })
	r.serveMail()
	r.serveTill()
	room.OnTick(r.tick)
	room.Every(time.Minute, r.newLevel)
	r.newLevel()
}

func (r *roomServer) place() float32 { return r.rng.Float32() * side }

func (r *roomServer) group() string { return pick(r.rng, "", "red", "blue") }

func (r *roomServer) join(p *tickwire.Peer) {
	r.score.Get(r.room).Joins++
	r.Peers = append(r.Peers, p)
	p.Subscribe(r.group())
	if p.Seat(0) == nil {
		p.SetView(r.config.ViewRadius, [3]float64{30, 30}, [3]float64{80, 60})
	}
	for seat := range p.Seats() {
		r.room.SetControl(r.pawns.SpawnFor(p, pawn{X: r.place(), Y: r.place(), Key: 1}), seat, 0)
	}
	if r.writing {
		r.room.SetOwner(r.cursors.Spawn(r.room, cursor{}), p)
	}
}

func (r *roomServer) spawnCrate() {
	c := crate{At: [2]float32{r.place(), r.place()}, Seal: seal(0), Key: r.rng.Uint32()}
	r.Boxes = append(r.Boxes, r.crates.Spawn(r.room, c))
}

func (r *roomServer) tick(s *tickwire.Step) {
	rate := float64(r.config.TickRate)
	for _, id := range r.Boxes[:min(r.drifting, len(r.Boxes))] {
		// Each rests for two seconds in five.
		if c := r.crates.Get(s, id); c != nil && (s.Tick/uint64(rate)+uint64(id))%5 > 1 {
			if c.At[0] += 6 * s.Dt; c.At[0] > side {
				c.At[0] = 0
			}
		}
	}
	if r.mostCrates > 0 && often(r.rng, r.churn, rate) {
		for range pick(r.rng, 1, 1, 1, 4) {
			r.changeCrate()
		}
	}
	if len(r.Peers) > 0 && often(r.rng, 0.5, rate) {
		r.changePeer(s, pick(r.rng, r.Peers...))
	}
	if r.largestHoard > 0 && often(r.rng, 0.7, rate) {
		r.changeHoard()
	}
	if c := r.chests.Get(s, r.Chest); c != nil && r.drifting > 0 {
		c.X = float32(s.Tick % side)
	}
	for _, p := range r.Peers {
		r.postTo(p, rate)
		if often(r.rng, r.noticeRate/2, rate) {
			_ = r.notices.SendTo(p, r.makeNotice(p)) // it may be reloading
		}
	}
	r.moveRunners(s)
	r.changeTerrain()
	r.takePresses()
}

func (r *roomServer) changeCrate() {
	rng, room := r.rng, r.room
	i := rng.IntN(r.mostCrates)
	if i >= len(r.Boxes) {
		r.spawnCrate()
		return
	}
	id := r.Boxes[i]
	c := r.crates.Get(room, id)
	switch choice := rng.IntN(12); {
	case c == nil, choice == 0: // it may have left with its owner
		room.Despawn(id)
		r.Boxes = slices.Delete(r.Boxes, i, i+1)
		r.run.Count("despawns")
		return
	case choice == 1 && len(r.Peers) > 0:
		room.SetOwner(id, pick(rng, nil, pick(rng, r.Peers...)))
		r.run.Count("owner changes")
	case choice == 2 && r.grouping:
		room.SetGroup(id, r.group())
	case choice == 3:
		c.Key = rng.Uint32()
	case choice == 4:
		room.SetAlwaysVisible(id, rng.IntN(3) == 0)
	case choice == 5:
		c.At = [2]float32{r.place(), r.place()}
		room.Teleport(id)
	case choice == 6:
		c.Name, c.Parts = strconv.Itoa(rng.IntN(1e6)), append(c.Parts[:len(c.Parts)%5], int16(rng.IntN(99)))
	default:
		c.At[1], c.Turn, c.Count = inside(c.At[1]+rng.Float32()*8-4), rng.Float64()*3, rng.Int32N(1000)
	}
	c.Serial++
	c.Seal = seal(c.Serial)
	r.undone.watch(r.run, room, crateState{id, c.Serial})
}

func (r *roomServer) changePeer(s *tickwire.Step, p *tickwire.Peer) {
	rng, room := r.rng, r.room
	id, body := r.pawns.Of(p)
	switch choice := rng.IntN(14); {
	case choice > 10 && r.sledding:
		room.Lend(r.Sled, pick(rng, nil, p.Seat(0), p.Seat(0)), s.Tick+pick(rng, 0, rng.Uint64N(uint64(r.config.TickRate))))
	case choice == 10 && body != nil:
		body.Hits++
		body.Luck += uint8(r.build)
	case choice < 3 && r.riding:
		room.Lend(r.Cart, pick(rng, nil, p.Seat(0), p.Seat(0)), s.Tick+pick(rng, 0, rng.Uint64N(uint64(r.config.TickRate))))
		r.run.Count("control changes")
	case choice == 3 && r.grouping:
		p.Unsubscribe(r.group())
		p.Subscribe(r.group())
	case choice == 4 && body != nil:
		body.X, body.Y = r.place(), r.place()
		room.Teleport(id)
	case choice == 5 && body != nil:
		room.SetFrozen(id, true)
		r.thaws.After(room, time.Second, id)
	case choice == 6 && body != nil && r.config.ViewRadius > 0:
		p.SetView(r.config.ViewRadius * pick(rng, 0, 0.5, 1, 1, 2))
	case choice == 7 && r.config.Budget > 0:
		p.SetBudget(r.config.Budget * pick(rng, 1, 1, 3))
	default:
		r.sparks.Emit(s, spark{r.place(), r.place(), r.nextSerial(room)})
	}
}
