package bot

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/ray"
)

// errand is what a bot is busy with. It does each in turn.
type errand int

const (
	fetchTorch errand = iota
	sortChest
	pushCrates
	roam
	rideFerry
	errands
)

var errandTimes = [errands]time.Duration{
	fetchTorch: 3 * time.Second, sortChest: 7 * time.Second, pushCrates: 9 * time.Second, roam: 7 * time.Second, rideFerry: 24 * time.Second,
}

// runErrand returns the way to walk, and whether to press the key for using.
func (b *Bot) runErrand() (way ray.Vec2, use bool) {
	if b.now >= b.nextErrand && b.me.On == 0 {
		b.errand = (b.errand + 1) % errands
		b.nextErrand = b.now + errandTimes[b.errand]
		b.goal, b.rode = ray.Vec2{}, false
	}
	if b.me.On != 0 {
		return b.sail(), false
	}
	if way, threatened := b.guard(); threatened {
		return way, false
	}
	switch b.errand {
	case fetchTorch:
		return b.fetchTorch()
	case sortChest:
		return b.sortChest()
	case pushCrates:
		return b.pushCrates(), false
	case rideFerry:
		return b.catchFerry(), false
	}
	if b.goal == (ray.Vec2{}) {
		b.goal = frontier.Hearth.Middle().Add(frontier.Toward(1 + 4.3*b.luck.Float32()).Scale(24))
	}
	return b.wayTo(b.goal), false
}

// wayTo heads for a place. It keeps to the dock until it is off it, and goes round the hearth and the chest.
func (b *Bot) wayTo(place ray.Vec2) ray.Vec2 {
	way := place.Sub(b.me.At())
	if b.ground(frontier.CellAt(b.me.At())) == frontier.Planks {
		return ray.Vec2{X: way.X, Y: (frontier.Lake.Y - b.me.At().Y) * math.Abs(way.X)}
	}
	if b.ground(frontier.CellAt(b.me.At().Add(way.Unit().Scale(0.8)))) == frontier.Fixture {
		return frontier.Turn(way, 1.2)
	}
	return way
}

// guard goes for the hunting gloom that is nearest to the hearth, if it is in the camp.
func (b *Bot) guard() (way ray.Vec2, threatened bool) {
	nearest := 7.0
	for _, c := range frontier.Creatures.Render(b.Client) {
		if apart := c.At().Sub(frontier.Hearth.Middle()).Len(); c.Mood == frontier.Hunting && apart < nearest {
			nearest, way, threatened = apart, b.wayTo(c.At()), true
		}
	}
	return way, threatened
}

// patiently reports true at most once in a time, which is long enough for an answer to come.
func (b *Bot) patiently(d time.Duration) bool {
	if b.now < b.nextOrder || b.now < b.nextPress {
		return false
	}
	b.nextOrder = b.now + d
	return true
}

// fetchTorch picks up the nearest torch, unless it has one.
func (b *Bot) fetchTorch() (way ray.Vec2, use bool) {
	nearest := math.Inf(1)
	for _, thing := range frontier.Things.Render(b.Client) {
		if thing.Holder == b.self {
			b.nextErrand = b.now
			return ray.Vec2{}, false
		}
		if apart := thing.At().Sub(b.me.At()).Len(); thing.Holder == 0 && !thing.Ember && apart < nearest {
			nearest, way = apart, b.wayTo(thing.At())
		}
	}
	return way, nearest < 1 && b.patiently(time.Second)
}

func (b *Bot) sortChest() (way ray.Vec2, use bool) {
	if !frontier.Near(b.me.At(), frontier.ChestCell.Middle(), 1.7) {
		return b.wayTo(frontier.ChestCell.Middle()), false
	}
	for range frontier.Chests.Render(b.Client) {
		if b.patiently(400 * time.Millisecond) {
			b.MoveItem()
		}
		return ray.Vec2{}, false
	}
	return ray.Vec2{}, b.patiently(time.Second)
}

// MoveItem orders one item moved between the pack and the chest, if that is open. The fuller the
// pack is, the likelier it is to store one.
func (b *Bot) MoveItem() {
	_, pack, ok := frontier.Packs.Mine(b.Client)
	if !ok {
		return
	}
	for _, chest := range frontier.Chests.Render(b.Client) {
		order := frontier.Order{Verb: frontier.Store, Serial: pack.Slots[b.luck.IntN(len(pack.Slots))].Serial}
		if serials := slices.Sorted(maps.Keys(chest.Items)); order.Serial == 0 && len(serials) > 0 {
			order = frontier.Order{Verb: frontier.Take, Serial: serials[b.luck.IntN(len(serials))]}
		}
		_ = frontier.Orders.Send(b.Client, order) // it will try another
	}
}

// pushCrates walks through one crate after another.
func (b *Bot) pushCrates() ray.Vec2 {
	if b.goal == (ray.Vec2{}) || frontier.Near(b.me.At(), b.goal, 0.5) || b.patiently(3*time.Second) {
		b.goal = frontier.Hearth.Middle().Add(ray.Vec2{X: -4})
		seen := 0
		for _, crate := range frontier.Crates.Render(b.Client) {
			seen++
			if b.luck.IntN(seen) == 0 {
				b.goal = crate.At()
			}
		}
	}
	return b.wayTo(b.goal)
}

var homeDock = frontier.Lake.Sub(ray.Vec2{X: frontier.FerryRadius + 0.6})

// catchFerry walks to the end of the home dock, where the deck will come under its feet.
func (b *Bot) catchFerry() ray.Vec2 {
	if b.rode {
		b.nextErrand = b.now
		return b.wayTo(frontier.Hearth.Middle())
	}
	if offRoad := math.Abs(b.me.At().Y - homeDock.Y); offRoad > 0.6 {
		return b.wayTo(ray.Vec2{X: min(b.me.At().X+offRoad, homeDock.X-7), Y: homeDock.Y})
	}
	return b.wayTo(homeDock)
}

// sail stands on the deck for one trip round the lake, and then steps ashore.
func (b *Bot) sail() ray.Vec2 {
	boat, _ := frontier.Boats.Drawn(b.Client, b.me.On)
	atHome := boat.Moored && boat.At().X < frontier.Lake.X
	b.rode = b.rode || boat.At().X > frontier.Lake.X
	switch {
	case atHome && (b.rode || b.errand != rideFerry):
		return homeDock.Sub(ray.Vec2{X: 1.5}).Sub(b.me.At())
	case atHome && !frontier.Near(b.me.At(), boat.At(), 0.9):
		return boat.At().Sub(b.me.At())
	}
	return ray.Vec2{}
}
