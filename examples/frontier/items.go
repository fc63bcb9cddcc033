package frontier

import (
	"iter"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
)

// Slots is how many items a pack holds, and EmbersWanted how many embers win the game.
const (
	Slots        = 40
	EmbersWanted = 5
)

// Kind is what an item is for.
type Kind uint8

// The best Blade in a pack adds to each blow, and the best Charm softens each bite. Food heals.
const (
	Blade Kind = iota
	Charm
	Food
)

// Item is one of a kind: no other has its serial. An empty slot's serial is zero.
type Item struct {
	Serial uint32 `wire:"bits=24"`
	Name   string `wire:"max=32"`
	Kind   Kind   `wire:"range=0..2"`
	Power  uint8  `wire:"range=0..7"`
}

// Pack is what one player carries.
type Pack struct {
	Slots []Item `wire:"max=40,owner"`
}

// Best returns the power of the pack's best item of a kind.
func (p *Pack) Best(kind Kind) (power uint8) {
	for _, item := range p.Slots {
		if item.Kind == kind {
			power = max(power, item.Power)
		}
	}
	return power
}

// Chest is the camp's store, by serial. It is sent only to those who have it open.
type Chest struct {
	Items map[uint32]Item
}

// Verb is what an Order does with an item.
type Verb uint8

// Store and Take need the chest to be open.
const (
	Store Verb = iota
	Take
	Eat
)

// Order asks the server to do something with an item.
type Order struct {
	Verb   Verb   `wire:"range=0..2"`
	Serial uint32 `wire:"bits=24"`
}

// Find is a settler's luck.
type Find struct {
	By   tickwire.ID
	Kind Kind
}

// Use is what the key for using would do.
type Use string

// The uses, in the words of the page's hint.
const (
	NoUse     Use = ""
	PickUp    Use = "pick it up"
	PutDown   Use = "put it down"
	OpenChest Use = "open or close the chest"
	FeedFire  Use = "feed the hearth with wood"
)

// Hand is where a settler holds a thing.
var Hand = ray.Vec2{X: 0.25, Y: -0.375}

// UseFor returns what a settler would use, and the thing if it is one. The settler is as it
// stands in the world.
func UseFor(id tickwire.ID, s Settler, things iter.Seq2[tickwire.ID, Thing]) (Use, tickwire.ID) {
	const reach = 2
	if Near(s.At(), ChestCell.Middle(), reach) {
		return OpenChest, 0
	}
	if Near(s.At(), Hearth.Middle(), reach) && s.Wood > 0 {
		return FeedFire, 0
	}
	use, nearest, distance := NoUse, tickwire.ID(0), float64(reach)
	for thingID, thing := range things {
		if thing.Holder == id {
			return PutDown, thingID
		}
		if apart := thing.At().Sub(s.At()).Len(); thing.Holder == 0 && apart < distance {
			use, nearest, distance = PickUp, thingID, apart
		}
	}
	return use, nearest
}
