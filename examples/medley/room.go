package medley

import (
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
	"github.com/tickwire/tickwire/token"
)

// side is the width and the height of the world.
const side = 100

// pawn is a player's body.
type pawn struct {
	X, Y  float32 `wire:"range=0..100,step=1/64,pos"`
	Hits  uint8
	Shots uint8  `wire:"owner"`
	Key   uint32 `wire:"server"`
	// Serial is that of the last notice to its owner.
	Serial uint32 `wire:"owner"`
	Bag    hoard
	Pocket stock
	// Luck is in the server's later builds only.
	Luck uint8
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
	// Serial is that of the last notice or farewell.
	Serial uint32
	hoard
	// Numbered is the last serial that the room has given to anything.
	Numbered uint32 `wire:"server"`
}

type spark struct {
	X, Y   float32 `wire:"range=0..100,step=1,pos"`
	Number uint32
}

// roomGame is one build of a drawn game. Clients have the first.
type roomGame struct {
	*tickwire.Game
	*memory
	run    *faults.Run
	rng    *rand.Rand
	config tickwire.RoomConfig
	build  int

	// Which features it has, and how much of them.
	shooting, rewinds, riding, writing, hiding, grouping, tapping, passing, sledding bool
	mostCrates, drifting, rolling, running, largestHoard, largestStock               int
	churn, walking, pressRate, noticeRate                                            float64

	pad                 *tickwire.InputType[controls]
	pawns               *tickwire.EntityType[pawn]
	bolts, carts, balls *tickwire.EntityType[mover]
	crates              *tickwire.EntityType[crate]
	cursors             *tickwire.EntityType[cursor]
	chests              *tickwire.EntityType[chest]
	shelves             *tickwire.EntityType[stock]
	catalogue           *tickwire.StaticType[map[uint16][]string]
	runners             *tickwire.EntityType[runner]
	parcels, banners    *tickwire.EntityType[uint32]
	pieces              *tickwire.EntityType[piece]
	sleds               *tickwire.EntityType[sled]
	score               *tickwire.SingleType[score]
	sparks              *tickwire.EffectType[spark]
	sounds              *tickwire.EffectType[sound]
	level               *tickwire.StaticType[level]
	notices             *tickwire.CommandType[notice]
	moves               *tickwire.CommandType[move]
	asks                *tickwire.RequestType[bool, notice]
	mail                mail
	family              *family  // nil in a game with no parents
	terrain             *terrain // nil in most games
	thaws               *tickwire.EventType[tickwire.ID]
	till                till
}

// memory is what a run remembers, apart from any room. No restore takes it back.
type memory struct {
	// rooms has each as its latest process has it, and seeds tells them apart.
	rooms   []*roomServer
	seeds   []uint64
	players map[*tickwire.Client]*player
	// square is the last that a player has written, and marked has the presses that made sounds.
	square uint32
	marked map[uint32]bool
	undone undone
	post   postOffice
	bank   bank
}

func drawRoom(run *faults.Run) faults.Game {
	if run.Seed()%8 == 6 {
		return drawPatchedRoom(run)
	}
	rng := run.Rand()
	maybe := func(oneIn int) bool { return rng.IntN(oneIn) == 0 }
	g := &roomGame{
		run: run, rng: rng,
		shooting: maybe(3), rewinds: maybe(4), riding: maybe(3), writing: maybe(4), hiding: maybe(2), grouping: maybe(2),
		mostCrates: pick(rng, 0, 2, 2, 4, 4, 4, 8, 24), drifting: pick(rng, 0, 0, 0, 1, 2, 6), churn: pick(rng, 0.3, 1, 1, 3, 10),
		walking: pick(rng, 0.15, 0.3, 0.3, 1), pressRate: pick(rng, 0.2, 0.5, 0.5, 2), noticeRate: pick(rng, 0, 0.1, 0.5),
		tapping: maybe(4), passing: maybe(4), largestHoard: pick(rng, 0, 0, 0, 300, 3000, 3000, 12000),
		memory: &memory{players: map[*tickwire.Client]*player{}, marked: map[uint32]bool{}, undone: undone{}, post: newPostOffice(), bank: newBank()},
	}
	rate := drawTickRate(rng)
	g.config = tickwire.RoomConfig{
		TickRate: rate, SnapshotRate: max(rate/pick(rng, 1, 1, 1, 2, 3), 3), MaxSeats: 2,
		ViewRadius: pick(rng, 0, 0, 25.0, 50), Budget: pick(rng, 0, 0, 0, tickwire.BudgetTurnBased, 1500, 4000, tickwire.BudgetLargeWorld),
		History:            pick(rng, 0, 0, 200*time.Millisecond, time.Second),
		InterpolationDelay: pick(rng, 0, 0, 0, 250*time.Millisecond), GuessTicks: pick(rng, 0, 0, -1, 2),
	}
	if maybe(10) {
		g.rolling = 1
	}
	switch {
	case maybe(150):
		// A crowd, whose snapshots take several packets.
		g.mostCrates, g.drifting, g.config.Budget = 250, 80, pick(rng, 0, tickwire.BudgetLargeWorld)
	case maybe(100):
		// More is predicted than the budget can carry.
		g.rolling, g.running = 40, 100
		g.config.Budget = tickwire.BudgetLargeWorld * rate / 60
		g.largestHoard = 0
	case maybe(100):
		g.largestHoard = 200_000
	}
	g.config.FullState = g.config.Budget == 0 && g.largestHoard <= 300 && maybe(8)
	g.sledding = g.config.Budget == 0 && maybe(4)
	if g.config.Budget > 0 {
		// A client that joins must be sent every hoard within the run's patience.
		g.largestHoard = min(g.largestHoard, g.config.Budget/3)
		// Nor may effects and notices outrun the budget, or their queue would grow for ever.
		most := float64(g.config.Budget) / 4000
		g.pressRate, g.noticeRate = min(g.pressRate, most), min(g.noticeRate, most)
	}
	seed := rng.Uint64()
	later := []*roomGame{g.declared(1, seed), g.declared(2, seed)}
	g = g.declared(0, seed)
	room := faults.Room{
		Saving: maybe(2),
		Game:   g.Game, NewRoom: g.newRoom, Play: g.play, Farewell: g.farewell,
		Players: pick(rng, 2, 2, 3, 3, 4, 6), Spectators: pick(rng, 0, 1),
		Client: func(*faults.Run, int) tickwire.ClientConfig {
			return tickwire.ClientConfig{Seats: pick(rng, 1, 1, 1, 1, 1, 2), ManualLoad: maybe(5)}
		},
	}
	if run.Seed()%8 == 4 {
		room.Hosted, room.Spectators = true, 0
	}
	room.Transfers = !room.Hosted && maybe(4)
	for _, build := range later {
		if room.Saving && !room.Hosted {
			room.Upgrades = append(room.Upgrades, faults.ServerBuild{NewRoom: build.newRoom, Farewell: build.farewell})
		}
	}
	return room
}

// declared returns one build. Those with the same seed differ only in what a later one adds.
func (g *roomGame) declared(build int, seed uint64) *roomGame {
	next := *g
	next.Game, next.build, next.rng = tickwire.NewGame("medley"), build, rand.New(rand.NewPCG(seed, 0))
	next.declare()
	next.declareTerrain()
	next.rng = g.rng
	return &next
}

func (g *roomGame) declare() {
	rng := g.rng
	if g.build > 1 {
		tickwire.Entity[uint8](g.Game, "novelty", tickwire.Optional()) // which moves all the others
	}
	g.pad = tickwire.Input[controls](g.Game, "pad")
	g.pawns = tickwire.Entity[pawn](g.Game, "pawn", tickwire.Priority(pick(rng, 1.0, 4)), since(1, g.build, "Luck"))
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
	g.chests = tickwire.Entity[chest](g.Game, "chest")
	g.runners = tickwire.Entity[runner](g.Game, "runner")
	g.parcels = tickwire.Entity[uint32](g.Game, "parcel")
	g.banners = tickwire.Entity[uint32](g.Game, "banner")
	g.pieces = tickwire.Entity[piece](g.Game, "piece", tickwire.OwnerWritten(), since(2, g.build, "Polish"))
	g.sleds = tickwire.Entity[sled](g.Game, "sled")
	g.sounds = tickwire.Effect[sound](g.Game, "sound")
	anyone := tickwire.Require(token.Player | token.Spectator)
	g.notices = tickwire.Command[notice](g.Game, "notice", pick[tickwire.Option](rng, tickwire.ReliableOrdered, tickwire.ReliableUnordered, tickwire.Lane(2)))
	g.moves = tickwire.Command[move](g.Game, "move", anyone)
	g.asks = tickwire.Request[bool, notice](g.Game, "ask", anyone)
	g.thaws = tickwire.Event[tickwire.ID](g.Game, "thaw")
	g.mail.declare(g)
	g.declareTill()
	g.declareStocks()
	g.declareFamily()

	tickwire.Control(g.pawns, g.pad, g.movePawn)
	tickwire.Control(g.carts, g.pad, func(s *tickwire.Step, m *mover, in controls) {
		if m.DX, m.DY = in.X*20, in.Y*20; in.X != 0 {
			m.Fuel--
		}
		m.roll(s)
	})
	tickwire.Move(g.sleds, func(s *tickwire.Step, it *sled) { it.X += sledSpeed * float64(s.Dt) })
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
	if in.Pulse == 0 {
		return
	}
	p.Shots++
	if g.shooting {
		g.bolts.Spawn(s, mover{X: p.X, Y: p.Y, DX: 30 * in.X, DY: 25, Life: uint8(in.Pulse % 4 * uint32(g.config.TickRate) / 3)})
		g.makeSounds(s, p, in)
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
