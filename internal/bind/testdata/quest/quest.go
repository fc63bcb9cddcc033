// Package quest is the game that the tests play through each binding. It has every kind of declaration.
package quest

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/rollback"
)

// Wall is as far as a player can walk.
const Wall = 100

// Constants of each kind.
const (
	Title   = `the "quest" ☃`
	Gravity = -9.5
	Largest = 1<<64 - 1
)

// Weapon is what a player holds.
type Weapon uint8

// The weapons.
const (
	// WeaponFists do little harm.
	WeaponFists Weapon = iota
	WeaponSword
)

// Controls is what a player sends each tick.
type Controls struct {
	X     int8 `wire:"range=-1..1"`
	Fire  bool `wire:"pulse"`
	Crash bool
}

// Place is a position.
type Place struct {
	X, Y float32 `wire:"range=-1024..1024,step=1/16,pos"`
}

// Player is one <player> & their things.
type Player struct {
	Place
	// Name is the player's own text.
	Name   string
	Weapon Weapon
	Slots  [3]uint8
	Shots  uint16
	Class  int    // is a keyword in C++
	Secret string `wire:"server"`
	Cache  func() `wire:"-"`
	Engine chan int
}

// Item is something in a chest.
type Item struct {
	Count uint16
	Notes []string
}

// Chest has collections, and the types that differ most between languages.
type Chest struct {
	Items  map[string]Item
	Log    []int16
	Key    uint64
	Wait   time.Duration
	Weight fixed.Num
}

// Bullet is a predicted spawn.
type Bullet struct{ Age uint8 }

// Lamp rides on a boat.
type Lamp struct {
	On tickwire.ID `wire:"parent"`
	Place
}

// Status has a name that the library's own types might have had.
type Status struct {
	Round  int32
	Leader struct{ Name string }
}

// Level is the map.
type Level struct {
	Name string
	Rows []byte
}

// Knock is what a player says on joining.
type Knock struct{ Name string }

// Greeting answers a player's name.
type Greeting struct {
	Text string
	Seed uint64
}

// Tile is one of the ground's.
type Tile struct{ Depth uint8 }

// Order asks for items.
type Order struct {
	Wanted map[string]uint16
}

// What crosses the network.
var (
	Game  = tickwire.NewGame("quest")
	Hello = tickwire.Join[Knock, Greeting](Game, "hello")
	Pad   = tickwire.Input[Controls](Game, "pad")
	// Players has one for each connection.
	Players = tickwire.Entity[Player](Game, "player", tickwire.Tag("Engine", "-"))
	Chests  = tickwire.Entity[Chest](Game, "chest")
	Bullets = tickwire.Entity[Bullet](Game, "bullet")
	Cursors = tickwire.Entity[Place](Game, "cursor", tickwire.OwnerWritten())
	Crowd   = tickwire.Entity[Place](Game, "walker")
	Lamps   = tickwire.Entity[Lamp](Game, "lamp")
	Score   = tickwire.Single[Status](Game, "score")
	Map     = tickwire.Static[Level](Game, "level")
	Ground  = tickwire.Grid[Tile](Game, "ground", 128, 64)
	Chat    = tickwire.Command[string](Game, "chat")
	Boom    = tickwire.Effect[Place](Game, "boom")
	Trade   = tickwire.Request[Order, []string](Game, "trade")

	boats = tickwire.Entity[Place](Game, "boat")
	_     = tickwire.Command[struct{}](Game, "give-up", tickwire.ToServer())
	_     = tickwire.Command[[2]float32](Game, "update", tickwire.ToClients())
	_     = tickwire.Entity[Item](Game, "loot", tickwire.ServerOnly())
)

func init() {
	Ground.Generate(func(_ uint64, x, _ int) Tile { return Tile{uint8(x)} })
	tickwire.Control(Players, Pad, func(s *tickwire.Step, p *Player, in Controls) {
		if in.Crash && s.Room() == nil {
			panic("as asked")
		}
		p.X = min(p.X+10*float32(in.X), Wall)
		if in.Fire {
			p.Shots++
			Bullets.Spawn(s, Bullet{})
			Boom.Emit(s, p.Place)
			Ground.Set(s, 2, 1, Tile{200})
		}
	})
	tickwire.Move(Bullets, func(s *tickwire.Step, b *Bullet) {
		if b.Age++; b.Age == 20 {
			Bullets.Despawn(s, s.Entity())
		}
	})
}

// Rope is the state of the rollback game.
type Rope struct {
	Pulls [2]int32
	Mix   uint64
}

// Tug is the rollback game.
var Tug = rollback.Game[Rope, Controls]{Name: "tug 1", Step: func(r *Rope, f *rollback.Frame[Controls]) {
	for i, in := range f.Inputs {
		r.Pulls[i] += int32(in.X)
		r.Mix = r.Mix*31 + uint64(in.X)
	}
	if f.Number == 10 {
		f.Emit(7, 1, -3)
	}
}}
