package frontier

import (
	"math"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/physics"
	"github.com/tickwire/tickwire/ray"
)

// Sizes are in tiles, and times in seconds.
const (
	MaxHealth = 100
	WalkSpeed = 5
	JumpTime  = 0.5
	SwingTime = 0.22
	// Reach is how far from a settler the middle of a tile may be, to dig it or build on it.
	Reach = 2.75

	settlerRadius = 0.35
	grip          = 10 // how fast a settler's velocity follows the stick, a second
)

// Deck is half of the boat's length and width.
var Deck = ray.Vec2{X: 2.2, Y: 1.4}

type (
	space = physics.Space[float32]
	body  = physics.Body[float32]
)

var (
	settlerShape = physics.Shape{Radius: settlerRadius, Mass: 1}
	crateShape   = physics.Shape{Width: 0.9, Height: 0.9, Mass: 8, Friction: 0.5, Drag: 3.5}
)

func init() {
	Tiles.Generate(generate)
	tickwire.Control(Settlers, Pad, play)
	tickwire.Simulate(Game, func() *space { return new(space) }, collide)
}

// play is one tick of one settler. The server runs it, and the player's client runs it ahead
// of the server. Walking on land is left to collide.
func play(s *tickwire.Step, me *Settler, in Controls) {
	if me.Health == 0 {
		in = Controls{}
	}
	me.Air = max(me.Air-s.Dt, 0)
	me.Swing = max(me.Swing-s.Dt, 0)
	if in.Jump && me.Air == 0 {
		me.Air = JumpTime
	}
	me.Wish = in.Walk
	ride(s, me, in)
	if (in.Swing || in.Build) && me.Swing == 0 {
		me.Swing = SwingTime
		work(s, me, in)
	}
	if room := s.Room(); room != nil && in.Use {
		Used.Emit(room, s.Entity())
	}
}

// wished returns the velocity that the stick asks for.
func (s *Settler) wished() ray.Vec2 {
	wish := vec(s.Wish.X, s.Wish.Y)
	return wish.Scale(WalkSpeed / max(wish.Len(), 1))
}

func onDeck(local ray.Vec2) bool { return math.Abs(local.X) <= Deck.X && math.Abs(local.Y) <= Deck.Y }

// ride boards whoever steps onto a deck, walks them about it, and lets them step ashore. It uses
// the boat as this player drew it, so the client predicts all of that exactly.
func ride(s *tickwire.Step, me *Settler, in Controls) {
	if me.On == 0 {
		me.Aim = in.Aim
		if !Near(me.At(), Lake, lakeRadius) {
			return
		}
		for id, boat := range Boats.Seen(s) {
			if onDeck(Boats.Pose(boat).ToLocal2(me.At())) && Settlers.Attach(s, s.Entity(), id) == nil {
				me.VX, me.VY = 0, 0
				break
			}
		}
		return
	}
	boat, ok := Boats.SeenOne(s, me.On)
	if !ok {
		return
	}
	me.Aim = in.Aim - boat.Heading
	deck := Boats.Pose(boat)
	next := me.At().Add(deck.Rotation().ToLocal2(me.wished()).Scale(float64(s.Dt)))
	if onDeck(next) || GroundAt(s, CellAt(deck.ToWorld2(next))).Solid() {
		me.X = float32(min(max(next.X, -Deck.X), Deck.X))
		me.Y = float32(min(max(next.Y, -Deck.Y), Deck.Y))
		return
	}
	me.X, me.Y = Split(next)
	me.VX, me.VY = Split(me.wished())
	Settlers.Detach(s, s.Entity())
}

// collide moves the settlers who are on land, and the crates.
func collide(s *tickwire.Step, world *space) {
	for id, me := range Settlers.All(s) {
		if me.On != 0 {
			continue
		}
		wish := me.wished()
		if me.Air == 0 && GroundAt(s, CellAt(me.At())) == Pit {
			wish = wish.Scale(0.5)
		}
		if short := wish.Sub(vec(me.VX, me.VY)); short.Len() > 0.05 {
			wish = wish.Sub(short.Scale(max(1-grip*float64(s.Dt), 0)))
		}
		me.VX, me.VY = Split(wish)
		world.Add(body{ID: id, Shape: settlerShape, X: &me.X, Y: &me.Y, VX: &me.VX, VY: &me.VY})
	}
	for id, c := range Crates.All(s) {
		world.Add(body{ID: id, Shape: crateShape, X: &c.X, Y: &c.Y, VX: &c.VX, VY: &c.VY, Angle: &c.Angle, Spin: &c.Spin})
	}
	world.AddTiles(1, func(x, y int) bool { return Tiles.Get(s, x, y).Ground.Solid() })
	world.Step(s.Dt)
}
