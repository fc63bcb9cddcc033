// Package arena is a top-down team shooter with a ball: the game of "tickwire demo".
// This package is what its server and its clients share: the declarations, the maps
// and the rules. Package server runs a match, bot plays in one, web is the browser's
// client, and workload scores a match in virtual time.
//
// Package site is the page, lobby is the front page with its matches, and ../demo puts them all on one server.
//
// Two teams play rounds of three minutes, on two maps in turn. A kill is 1 point, and a goal is 5. Four hits of the
// rifle kill, and its six rounds recharge. A rocket hurts enemies nearby, and throws the ball. Health comes back after
// four calm seconds. A bot plays for anyone whose connection is down. In a match from the front page, a team whose
// players all give up loses, whatever the points were.
//
// Enemies behind walls are not shown. The server sends one once any part of it could be seen from within two cells'
// walk of the viewer, so that it is there when the viewer's prediction rounds the corner. That keeps about 45% of the
// enemies who are behind a wall out of the packets. A modified client can still learn the rest, the ball's movement,
// and where its own rocket ended.
package arena

import (
	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ray"
	"github.com/tickwire/tickwire/token"
)

// The game, and everything that crosses the network.
var (
	Game = tickwire.NewGame("arena")

	Entry = tickwire.Join[Hello, struct{}](Game, "entry")
	Pad   = tickwire.Input[Controls](Game, "pad")

	Level   = tickwire.Static[Map](Game, "level")
	Match   = tickwire.Single[Round](Game, "match")
	Players = tickwire.Entity[Player](Game, "player")
	Rockets = tickwire.Entity[Rocket](Game, "rocket")
	Balls   = tickwire.Entity[Ball](Game, "ball", tickwire.Predicted())
	Cards   = tickwire.Entity[Card](Game, "card")

	Shots  = tickwire.Effect[Shot](Game, "shot")
	Marks  = tickwire.Effect[Mark](Game, "mark")
	Blasts = tickwire.Effect[Blast](Game, "blast")
	Feed   = tickwire.Effect[News](Game, "feed")

	Say       = tickwire.Command[Words](Game, "say", tickwire.ToServer(), tickwire.RateLimit(2, 10))
	Chat      = tickwire.Command[Line](Game, "chat", tickwire.ToClients())
	Rename    = tickwire.Command[Hello](Game, "rename", tickwire.ToServer(), tickwire.RateLimit(1, 10))
	ChangeMap = tickwire.Command[Words](Game, "change_map", tickwire.ToServer(), tickwire.Require(token.Admin))
)

// The most bytes in a name and in a line of chat, as in the tags below.
const (
	MaxName = 24
	MaxLine = 160
)

// Team is 0, which defends the left goal, or 1.
type Team uint8

// Hello is what a player says on joining.
type Hello struct {
	Name string `wire:"max=24"`
}

// Controls is a player's input for one tick.
type Controls struct {
	X, Y               int8    `wire:"range=-1..1"`
	Aim                float32 `wire:"angle,bits=12"`
	Fire, Launch, Dash bool    `wire:"pulse"`
	// NoRewind turns lag compensation off for this player's shots.
	NoRewind bool
}

// Player is a body in the arena. It is dead while its Health is 0.
type Player struct {
	X, Y float32 `wire:"range=0..1280,step=1/32,pos"`
	Aim  float32 `wire:"angle"`
	Team Team    `wire:"range=0..1"`
	// Damage is never predicted, so news of it is not a wrong prediction.
	Health uint8 `wire:"range=0..100,tolerance=100"`

	VX, VY float32 `wire:"range=-1200..1200,step=1/4,owner"`
	Ammo   uint8   `wire:"range=0..6,owner"`
	// These count ticks down: to the next shot, round of ammunition, rocket and dash.
	FireWait, AmmoWait, RocketWait, DashWait uint16 `wire:"bits=12,owner"`
}

// Rocket flies straight until it meets a wall, the ball or an enemy.
type Rocket struct {
	X, Y  float32 `wire:"range=0..1280,step=1/32,pos"`
	Angle float32 `wire:"angle,bits=12"`
	Team  Team    `wire:"range=0..1"`
}

// Ball is pushed by players and rockets into the goals.
type Ball struct {
	X, Y   float32 `wire:"range=0..1280,step=1/32,pos"`
	VX, VY float32 `wire:"range=-1200..1200,step=1/4"`
	// Netted is set from a goal until the next kick-off.
	Netted bool
	// Touched is who of each team played it last.
	Touched [2]tickwire.PeerID `wire:"server"`
}

// Card is a player's row on the scoreboard. Unlike the body, everyone sees it.
type Card struct {
	Name                 string      `wire:"max=24"`
	Body                 tickwire.ID `wire:"bits=32"`
	Team                 Team        `wire:"range=0..1"`
	Kills, Deaths, Goals uint16
	// Away says that a bot has the seat until the player is back.
	Away   bool
	HurtAt uint64 `wire:"server"`
}

// What a kill and a goal are worth.
const (
	KillPoints = 1
	GoalPoints = 5
)

// Points returns what the player has earned in this round.
func (c Card) Points() int { return KillPoints*int(c.Kills) + GoalPoints*int(c.Goals) }

// Phase is how far a round has got.
type Phase uint8

// The phases. Points count only while a round is Live.
const (
	Waiting Phase = iota
	Live
	Over
)

// Round is the state of the match.
type Round struct {
	Phase  Phase `wire:"range=0..2"`
	Points [2]uint32
	// Ends is the tick at which this phase ends, or 0 if it is not timed.
	Ends uint64
}

// Shot is a rifle's beam. It does not say where it ended, as that may be at a player
// whom the viewer cannot see; each client traces it through what it draws.
type Shot struct {
	X, Y  float32     `wire:"range=0..1280,step=1/32,pos"`
	Angle float32     `wire:"angle,bits=12"`
	Team  Team        `wire:"range=0..1"`
	By    tickwire.ID `wire:"bits=32"`
	// Tick is the low bits of the tick on which it was fired.
	Tick uint16
}

// Mark tells a shooter where the server saw the target of a shot.
type Mark struct {
	X, Y float32 `wire:"range=0..1280,step=1/32"`
	Hit  bool
}

// Blast is a rocket's explosion.
type Blast struct {
	X, Y float32 `wire:"range=0..1280,step=1/4,pos"`
	// Struck is the player whom the rocket flew into, if any.
	Struck tickwire.ID `wire:"server"`
}

// News is a kill, or with no Victim a goal. It names cards, and never a place.
type News struct {
	By, Victim tickwire.ID `wire:"bits=32"`
	Team       Team        `wire:"range=0..1"`
}

// Words is text from a client.
type Words struct {
	Text string `wire:"max=160"`
}

// Line is a line of chat.
type Line struct {
	Name string `wire:"max=24"`
	Team Team   `wire:"range=0..1"`
	Text string `wire:"max=160"`
}

// At returns the player's centre.
func (p *Player) At() ray.Vec2 { return vec(p.X, p.Y) }

// At returns the rocket's position.
func (r *Rocket) At() ray.Vec2 { return vec(r.X, r.Y) }

// At returns the ball's centre.
func (b *Ball) At() ray.Vec2 { return vec(b.X, b.Y) }

// At returns the blast's centre.
func (b Blast) At() ray.Vec2 { return vec(b.X, b.Y) }

func vec(x, y float32) ray.Vec2 { return ray.Vec2{X: float64(x), Y: float64(y)} }

func split(v ray.Vec2) (x, y float32) { return float32(v.X), float32(v.Y) }
