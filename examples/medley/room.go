package medley

import (
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// side is the width and the height of the world.
const side = 100

type controls struct {
	X, Y float32 `wire:"range=-1..1,step=1/16"`
	Fire bool    `wire:"pulse"`
	// Press numbers the presses of Fire, so that the server can tell one that ran twice.
	Press uint32
}

// pawn is a player's body.
type pawn struct {
	X, Y  float32 `wire:"range=0..100,step=1/64,pos"`
	Hits  uint8
	Shots uint8  `wire:"owner"`
	Press uint32 `wire:"server"`
}

// mover is a bolt that a pawn fired, a cart that players borrow, or a ball.
type mover struct {
	X, Y   float32 `wire:"range=0..100,step=1/32,pos"`
	DX, DY float32 `wire:"range=-32..32,step=1/8"`
	Life   uint8   `wire:"range=0..255"`
	Fuel   uint8   `wire:"owner"`
}

// crate is what the server churns. Its tags are drawn.
type crate struct {
	At    [2]float32
	Turn  float64
	Count int32
	Name  string
	Parts []int16
	// Serial and Seal change together, so a mix of two states shows.
	Serial, Seal uint16
	Key          uint32 `wire:"server"`
}

func seal(serial uint16) uint16 { return serial*40503 + 1 }

// cursor is moved by its owner.
type cursor struct {
	X uint8
}

type score struct {
	Joins, Leaves uint32
}

type spark struct {
	X, Y float32 `wire:"range=0..100,step=1,pos"`
	// Number is zero for one that a rule emitted.
	Number uint32
}

type level struct {
	Version uint32
	Tiles   []byte `wire:"max=4096"`
}

// roomGame is one drawn game, and what its run remembers.
type roomGame struct {
	*tickwire.Game
	run    *faults.Run
	rng    *rand.Rand
	config tickwire.RoomConfig
	room   *tickwire.Room

	// Which features it has, and how much of them.
	shooting, rewinds, riding, rolling, writing, hiding, grouping bool
	mostCrates, drifting                                          int
	churn, walking                                                float64

	pad                 *tickwire.InputType[controls]
	pawns               *tickwire.EntityType[pawn]
	bolts, carts, balls *tickwire.EntityType[mover]
	crates              *tickwire.EntityType[crate]
	cursors             *tickwire.EntityType[cursor]
	score               *tickwire.SingleType[score]
	sparks              *tickwire.EffectType[spark]
	level               *tickwire.StaticType[level]
	mail                mail

	presses, sparked, version uint32
	boxes                     []tickwire.ID
	cart                      tickwire.ID
	peers                     []*tickwire.Peer
}

func drawRoom(run *faults.Run) faults.Game {
	rng := run.Rand()
	maybe := func(oneIn int) bool { return rng.IntN(oneIn) == 0 }
	g := &roomGame{
		Game: tickwire.NewGame("medley"), run: run, rng: rng,
		shooting: maybe(3), rewinds: maybe(4), riding: maybe(3), rolling: maybe(10), writing: maybe(4), hiding: maybe(2), grouping: maybe(2),
		mostCrates: pick(rng, 0, 2, 2, 4, 4, 4, 8, 24), drifting: pick(rng, 0, 0, 0, 1, 2, 6), churn: pick(rng, 0.3, 1, 1, 3, 10),
		walking: pick(rng, 0.15, 0.3, 0.3, 1),
	}
	rate := drawTickRate(rng)
	g.config = tickwire.RoomConfig{
		TickRate: rate, SnapshotRate: max(rate/pick(rng, 1, 1, 1, 2, 3), 3), MaxSeats: 2,
		ViewRadius: pick(rng, 0, 0, 25.0, 50), Budget: pick(rng, 0, 0, 0, tickwire.BudgetTurnBased, 1500, 4000, tickwire.BudgetLargeWorld),
		History:            pick(rng, 0, 0, 200*time.Millisecond, time.Second),
		InterpolationDelay: pick(rng, 0, 0, 0, 250*time.Millisecond), GuessTicks: pick(rng, 0, 0, -1, 2),
	}
	g.config.FullState = g.config.Budget == 0 && maybe(12)
	if maybe(150) {
		// A crowd, whose snapshots take several packets.
		g.mostCrates, g.drifting, g.config.Budget = 250, 80, pick(rng, 0, tickwire.BudgetLargeWorld)
	}
	g.declare()
	room := faults.Room{
		Game: g.Game, NewRoom: g.newRoom, Play: g.play, Players: pick(rng, 2, 2, 3, 3, 4, 6), Spectators: pick(rng, 0, 1),
		Client: func(*faults.Run, int) tickwire.ClientConfig {
			return tickwire.ClientConfig{Seats: pick(rng, 1, 1, 1, 1, 1, 2), ManualLoad: maybe(5)}
		},
	}
	if run.Seed()%8 == 4 {
		room.Hosted, room.Spectators = true, 0
	}
	return room
}

func (g *roomGame) declare() {
	rng := g.rng
	g.pad = tickwire.Input[controls](g.Game, "pad")
	g.pawns = tickwire.Entity[pawn](g.Game, "pawn", tickwire.Priority(pick(rng, 1.0, 4)))
	g.bolts = tickwire.Entity[mover](g.Game, "bolt")
	g.carts = tickwire.Entity[mover](g.Game, "cart")
	g.balls = tickwire.Entity[mover](g.Game, "ball", tickwire.Predicted(), tickwire.AlwaysVisible())
	g.cursors = tickwire.Entity[cursor](g.Game, "cursor", tickwire.OwnerWritten())
	g.crates = tickwire.Entity[crate](g.Game, "crate",
		tickwire.Tag("At", pick(rng, "pos", "range=0..100,step=1/64,pos", "range=0..100,bits=7,pos,snap=9", "range=0..100,step=0.01")),
		tickwire.Tag("Turn", pick(rng, "lerp", "angle", "angle,bits=12", "range=-4..4,step=0.01")),
		tickwire.Tag("Count", pick(rng, "range=0..1000", "range=-5..3000,lerp", "range=0..1000,owner")),
		tickwire.Tag("Name", pick(rng, "max=20", "max=20,owner")),
		tickwire.Tag("Parts", pick(rng, "max=6", "max=6,range=0..99", "max=6,owner", "max=6,server")))
	g.score = tickwire.Single[score](g.Game, "score")
	g.sparks = tickwire.Effect[spark](g.Game, "spark")
	g.level = tickwire.Static[level](g.Game, "level")
	g.mail.declare(g)

	tickwire.Control(g.pawns, g.pad, g.movePawn)
	tickwire.Control(g.carts, g.pad, func(s *tickwire.Step, m *mover, in controls) {
		if m.DX, m.DY = in.X*20, in.Y*20; in.X != 0 {
			m.Fuel--
		}
		m.roll(s)
	})
	tickwire.Move(g.balls, func(s *tickwire.Step, m *mover) { m.roll(s) })
	tickwire.Move(g.bolts, func(s *tickwire.Step, m *mover) {
		if m.roll(s); m.Life == 0 {
			g.bolts.Despawn(s, s.Entity())
		} else {
			m.Life--
		}
	})
}

func inside(x float32) float32 { return min(max(x, 0), side) }

func (m *mover) roll(s *tickwire.Step) {
	m.X, m.Y = inside(m.X+m.DX*s.Dt), inside(m.Y+m.DY*s.Dt)
	if m.X == 0 || m.X == side {
		m.DX = -m.DX
	}
	if m.Y == 0 || m.Y == side {
		m.DY = -m.DY
	}
}

func (g *roomGame) movePawn(s *tickwire.Step, p *pawn, in controls) {
	p.X, p.Y = inside(p.X+in.X*12*s.Dt), inside(p.Y+in.Y*12*s.Dt)
	if !in.Fire {
		return
	}
	if p.Shots++; s.Room() != nil {
		if in.Press <= p.Press {
			g.run.Failf("press %d ran on tick %d, after press %d", in.Press, s.Tick, p.Press)
		}
		p.Press = in.Press
	}
	if g.shooting {
		g.bolts.Spawn(s, mover{X: p.X, Y: p.Y, DX: 30 * in.X, DY: 25, Life: uint8(in.Press % 4 * uint32(g.config.TickRate) / 3)})
		g.sparks.Emit(s, spark{X: p.X, Y: p.Y})
	}
	if !g.rewinds {
		return
	}
	for id, seen := range g.pawns.Seen(s) {
		if target := g.pawns.Get(s, id); target != nil && s.Room() != nil && seen.X > p.X {
			target.Hits++
		}
	}
	for id, seen := range g.crates.Seen(s) {
		if g.run.Count("rewound states"); seen.Seal != seal(seen.Serial) {
			g.run.Failf("a rewind on tick %d found crate %d as it never was: %+v", s.Tick, id, seen)
		}
	}
}
