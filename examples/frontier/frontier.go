// Package frontier is a co-op survival game: the game of "tickwire demo frontier". Settlers dig
// and build in a streamed world, push crates, share a chest, ride a ferry, and carry embers home
// while glooms try to put the hearth out.
//
// This package is what the server and its clients share: the declarations, the land and the
// rules. Package server runs a room, bot plays in one, web is the browser's client, and workload
// scores a game in virtual time.
//
// Two embers are on the isle, where the ferry calls, and three are far out in the wild. Walls and crates stop the
// glooms, and pits and torchlight slow them. The best blade and the best charm in a pack always count.
//
// Where to read:
//
//   - a generated world, and predicted digging: land.go and work.go
//   - pushing crates, and boarding a moving boat: rules.go
//   - a shared chest that is sent only while it is open: server/items.go
//   - carrying: server/things.go
//   - lists that follow a map and a slice: web/scene.go and site/files/items.js
package frontier

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
)

// The game, and everything that crosses the network.
var (
	Game = tickwire.NewGame("frontier")

	Entry = tickwire.Join[Hello, struct{}](Game, "entry")
	Pad   = tickwire.Input[Controls](Game, "pad")

	Tiles     = tickwire.Grid[Tile](Game, "tiles", Size, Size)
	Camp      = tickwire.Single[Progress](Game, "camp")
	Settlers  = tickwire.Entity[Settler](Game, "settler")
	Creatures = tickwire.Entity[Creature](Game, "creature")
	Crates    = tickwire.Entity[Crate](Game, "crate", tickwire.Predicted())
	Boats     = tickwire.Entity[Boat](Game, "boat")
	Things    = tickwire.Entity[Thing](Game, "thing")
	Packs     = tickwire.Entity[Pack](Game, "pack")
	Chests    = tickwire.Entity[Chest](Game, "chest")

	Bursts = tickwire.Effect[Burst](Game, "burst")
	News   = tickwire.Command[string](Game, "news", tickwire.ToClients())
	Orders = tickwire.Command[Order](Game, "order", tickwire.ToServer(), tickwire.RateLimit(20, 40))
)

// The events, by which the rules and the server's subsystems tell each other what happened.
var (
	Used   = tickwire.Event[tickwire.ID](Game, "used")
	Struck = tickwire.Event[Blow](Game, "struck")
	Dug    = tickwire.Event[Dig](Game, "dug")
	// Found gives a settler a new item, and Made and Eaten account for each by its serial.
	Found = tickwire.Event[Find](Game, "found")
	Made  = tickwire.Event[uint32](Game, "made")
	Eaten = tickwire.Event[uint32](Game, "eaten")
	// Ended stops the world for so many seconds, and gathers everyone at the open chest.
	Ended = tickwire.Event[int](Game, "ended")
	Began = tickwire.Event[struct{}](Game, "began")
)

// MaxName is the most bytes in a settler's name, as in the tags below.
const MaxName = 24

// Hello is what a player says on joining.
type Hello struct {
	Name string `wire:"max=24"`
}

// Stick is a direction, and how hard it is pushed.
type Stick struct {
	X, Y float32 `wire:"range=-1..1,step=1/16"`
}

// Controls is a player's input for one tick.
type Controls struct {
	Walk                    Stick
	Aim                     float32 `wire:"angle"`
	Swing, Build, Jump, Use bool    `wire:"pulse"`
	// Target names the tile to dig or build on, so that a correction cannot move the blow to another.
	Target Cell
}

// Settler is a player's body. Aboard a boat, its position and aim are relative to the deck.
type Settler struct {
	On   tickwire.ID `wire:"parent"`
	X, Y float32     `wire:"range=-1024..1024,step=1/128,pos"`
	Aim  float32     `wire:"angle"`
	// Other clients carry a settler forward by these, to know what it is pushing.
	VX, VY float32 `wire:"range=-16..16,step=1/32"`
	Wish   Stick
	// Air and Swing count seconds down, to the end of a jump and of a blow.
	Air, Swing float32 `wire:"range=0..1,step=1/32"`

	Name        string `wire:"max=24"`
	Health      uint8  `wire:"range=0..100"`
	Wood, Stone uint16 `wire:"range=0..999,owner"`
	// HurtAt is the tick of the last wound, and Browsing says that the chest is open.
	HurtAt   uint64 `wire:"server"`
	Browsing bool   `wire:"server"`
}

// Mood is what a creature is, and what it is doing.
type Mood uint8

// The first two are a hare's, and the others a gloom's.
const (
	Grazing Mood = iota
	Hopping
	Asleep
	Hunting
)

// GloomHealth is what a gloom starts with.
const GloomHealth = 12

// Creature is a hare or a gloom.
type Creature struct {
	X, Y    float32 `wire:"range=0..1024,step=1/32,pos"`
	Heading float32 `wire:"angle,bits=4"`
	Mood    Mood    `wire:"range=0..3"`
	Health  uint8   `wire:"range=0..15"`
	// Next is the tick at which it may change its mind, or bite.
	Next uint64 `wire:"server"`
}

// Crate is pushed by settlers, and keeps glooms out.
type Crate struct {
	X, Y         float32 `wire:"range=0..1024,step=1/256,pos"`
	Angle        float32 `wire:"angle,bits=12"`
	VX, VY, Spin float32 `wire:"range=-16..16,step=1/256"`
}

// Boat is the ferry, which circles the lake.
type Boat struct {
	X, Y    float32 `wire:"range=0..1024,step=1/128,pos"`
	Heading float32 `wire:"angle,bits=12"`
	// Moored says that it is waiting at a dock.
	Moored bool
	// Voyage is the seconds that it has been running.
	Voyage float64 `wire:"server"`
}

// Thing is what a settler can carry: a torch, or an ember.
type Thing struct {
	Holder tickwire.ID `wire:"parent"`
	X, Y   float32     `wire:"range=-1024..1024,step=1/64,pos"`
	Ember  bool
}

// Progress is how the camp stands.
type Progress struct {
	Day          uint16
	Night, Ended bool
	// Until is the tick at which the day, the night or the ending is over.
	Until  uint64
	Hearth uint8 `wire:"range=0..100"`
	Embers uint8
	// Serial is that of the newest item.
	Serial uint32 `wire:"server"`
}

// Debris is what flies from a Burst.
type Debris uint8

// The kinds of Debris.
const (
	Splinters Debris = iota
	Chips
	Earth
	Fur
	Smoke
	Blood
	Sparks
)

// Burst is a puff of debris.
type Burst struct {
	X, Y   float32 `wire:"range=0..1024,step=1/8,pos"`
	Debris Debris  `wire:"range=0..6"`
}

// Blow is a settler's hit on a creature.
type Blow struct {
	By, Victim tickwire.ID
	Angle      float32
}

// Dig is a settler's digging of a tile that was Ground.
type Dig struct {
	By     tickwire.ID
	Cell   Cell
	Ground Ground
}

// At returns the settler's position.
func (s Settler) At() ray.Vec2 { return vec(s.X, s.Y) }

// At returns the creature's position.
func (c Creature) At() ray.Vec2 { return vec(c.X, c.Y) }

// At returns the crate's position.
func (c Crate) At() ray.Vec2 { return vec(c.X, c.Y) }

// At returns the boat's position.
func (b Boat) At() ray.Vec2 { return vec(b.X, b.Y) }

// At returns the thing's position.
func (t Thing) At() ray.Vec2 { return vec(t.X, t.Y) }

// BurstAt shows debris to everyone who is near.
func BurstAt(w tickwire.World, at ray.Vec2, debris Debris) {
	Bursts.Emit(w, Burst{float32(at.X), float32(at.Y), debris})
}
