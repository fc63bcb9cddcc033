// Package game has the rules of the LÖVE example, which draws them through the C bindings.
package game

import "github.com/tickwire/tickwire"

// Controls is what a player sends each tick.
type Controls struct {
	X, Y int8 `wire:"range=-1..1"`
}

// Player is what each player controls.
type Player struct {
	X float32 `wire:"range=0..800,step=1/16,lerp"`
	Y float32 `wire:"range=0..600,step=1/16,lerp"`
}

// What crosses the network.
var (
	Game    = tickwire.NewGame("dots")
	Pad     = tickwire.Input[Controls](Game, "pad")
	Players = tickwire.Entity[Player](Game, "player")
)

func init() {
	const speed = 240
	tickwire.Control(Players, Pad, func(s *tickwire.Step, p *Player, in Controls) {
		p.X = min(max(p.X+float32(in.X)*speed*s.Dt, 0), 800)
		p.Y = min(max(p.Y+float32(in.Y)*speed*s.Dt, 0), 600)
	})
}
