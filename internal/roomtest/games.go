package roomtest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/wire"
)

// Reference is the link on which figures are given, and RunSpeed a Walker's.
const (
	Reference = "rtt=100ms,jitter=10ms,loss=5%"
	RunSpeed  = 6 // metres a second
)

// Controls is the input of Walkers.
type Controls struct {
	X, Y float32 `wire:"range=-1..1,step=1/32"`
	Fire bool    `wire:"pulse"`
}

// Walker is a player of Walkers.
type Walker struct {
	X, Y   float32 `wire:"range=-2048..<2048,step=1/1024,pos,snap=20"`
	Shots  uint32
	Ammo   uint8  `wire:"owner"`
	Secret uint32 `wire:"server"`
}

// Note is a command of any size.
type Note struct {
	N    uint32
	Data []byte `wire:"max=600000"`
}

// Walkers is the game that most tests start from. Each test makes its own, so that it
// can add to it.
type Walkers struct {
	*tickwire.Game
	Pad     *tickwire.InputType[Controls]
	Players *tickwire.EntityType[Walker]
	Notes   *tickwire.CommandType[Note]
}

// NewWalkers declares the game.
func NewWalkers() Walkers {
	game := tickwire.NewGame("walkers")
	g := Walkers{
		Game:    game,
		Pad:     tickwire.Input[Controls](game, "pad"),
		Players: tickwire.Entity[Walker](game, "player"),
		Notes:   tickwire.Command[Note](game, "note"),
	}
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *Walker, in Controls) {
		p.X += in.X * RunSpeed * s.Dt
		p.Y += in.Y * RunSpeed * s.Dt
		if in.Fire {
			p.Shots++
		}
	})
	return g
}

// Start is NewMatch, with a walker for everyone who joins.
func (g Walkers) Start(t testing.TB, net string, config tickwire.RoomConfig) *Match {
	t.Helper()
	m := NewMatch(t, g.Game, net, config)
	m.Room.OnJoin(func(p *tickwire.Peer) { g.Players.SpawnFor(p, Walker{Ammo: 10, Secret: 7}) })
	return m
}

// Crate takes 40 bytes.
type Crate struct {
	X, Y float32 `wire:"pos"`
	Load [4]uint64
}

// RandomCrate has a load that does not compress.
func RandomCrate(rng *rand.Rand, x, y float32) Crate {
	return Crate{x, y, [4]uint64{rng.Uint64(), rng.Uint64(), rng.Uint64(), rng.Uint64()}}
}

// Pellet is what Gunners fire.
type Pellet struct {
	X    float32 `wire:"range=-2048..2048,step=1/64,lerp"`
	Shot uint64
	Life uint8
}

// Gunners is Walkers whose shots are predicted pellets.
type Gunners struct {
	Walkers
	Pellets *tickwire.EntityType[Pellet]
	// PerShot and Life apply to both sides, and Refuse to the server alone.
	PerShot, Life uint8
	Refuse        bool
}

// NewGunners declares the game.
func NewGunners() *Gunners {
	g := &Gunners{Walkers: NewWalkers(), PerShot: 1, Life: 40}
	g.Pellets = tickwire.Entity[Pellet](g.Game, "pellet")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, p *Walker, in Controls) {
		for i := uint8(0); in.Fire && i < g.PerShot && (s.Room() == nil || !g.Refuse); i++ {
			g.Pellets.Spawn(s, Pellet{X: p.X, Shot: s.Tick<<2 | uint64(i), Life: g.Life})
		}
	})
	tickwire.Move(g.Pellets, func(s *tickwire.Step, p *Pellet) {
		p.X += 30 * s.Dt
		if p.Life == 0 {
			g.Pellets.Despawn(s, s.Entity())
		}
		p.Life--
	})
	return g
}

// Wander changes a player's direction about once a second.
func (g Walkers) Wander(p *Player, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 1))
	var in Controls
	p.Frame = func() {
		if rng.IntN(60) == 0 {
			in = Controls{X: rng.Float32()*2 - 1, Y: rng.Float32()*2 - 1}
		}
		g.Pad.Set(p.Client, in)
	}
}

// Mine is the id of a player's own Walker.
func Mine(g Walkers, p *Player) tickwire.ID {
	id, _, _ := g.Players.Mine(p.Client)
	return id
}

// Seal is a custom value of as many bytes as it counts.
type Seal struct{ Size uint16 }

// EncodeWire implements wire.Custom.
func (s *Seal) EncodeWire(w *wire.Writer) { w.WriteBytes(make([]byte, s.Size)) }

// DecodeWire implements wire.Custom.
func (s *Seal) DecodeWire(r *wire.Reader) error {
	s.Size = uint16(len(r.ReadBytes(nil, math.MaxUint16)))
	return nil
}

// Noise returns bytes that do not compress.
func Noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// Parcel is an entity of any size.
type Parcel struct {
	X, Y float32 `wire:"range=-2048..<2048,step=1/64,pos"`
	Data []byte
}

// NewFuzzGame has one of every kind of declaration, so that any message id finds a parser.
func NewFuzzGame() *Gunners {
	g := NewGunners()
	tickwire.Entity[[]string](g.Game, "cursor", tickwire.OwnerWritten())
	tickwire.Effect[string](g.Game, "effect")
	tickwire.Join[string, []byte](g.Game, "join")
	tickwire.Static[[]uint16](g.Game, "level")
	tickwire.Request[[]string, string](g.Game, "request")
	tickwire.Single[uint8](g.Game, "single")
	tickwire.Control(g.Players, g.Pad, func(s *tickwire.Step, _ *Walker, _ Controls) { Count(g.Players.Seen(s)) })
	return g
}
