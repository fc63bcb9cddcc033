// Package tag is a game of tag: its rules, and a client that any engine can
// draw. The module in examples/ebiten gives it a window.
package tag

import (
	"math"

	"github.com/tickwire/tickwire"
)

// The field, and a runner's size.
const (
	Width  = 640
	Height = 480
	Radius = 16

	speed    = 200 // units a second
	tickRate = 60
)

// Controls is what a player sends each tick.
type Controls struct {
	X, Y int8 `wire:"range=-1..1"`
}

// Runner is one player.
type Runner struct {
	X  float32 `wire:"range=0..640,step=1/16,lerp"`
	Y  float32 `wire:"range=0..480,step=1/16,lerp"`
	It bool
}

// Game is what the server and its clients share.
var Game = tickwire.NewGame("tag")

var (
	pad     = tickwire.Input[Controls](Game, "pad")
	runners = tickwire.Entity[Runner](Game, "runner")
)

func init() {
	tickwire.Control(runners, pad, func(s *tickwire.Step, r *Runner, in Controls) {
		r.X = min(max(r.X+float32(in.X)*speed*s.Dt, 0), Width)
		r.Y = min(max(r.Y+float32(in.Y)*speed*s.Dt, 0), Height)
	})
}

// NewRoom returns a room in which one runner is always it, and passes that on by touch.
func NewRoom() (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(Game, tickwire.RoomConfig{TickRate: tickRate})
	if err != nil {
		return nil, err
	}
	room.OnJoin(func(p *tickwire.Peer) {
		runners.SpawnFor(p, Runner{X: float32(100 + p.ID()%4*140), Y: Height / 2})
	})
	var it tickwire.ID
	var safeUntil uint64
	room.OnTick(func(s *tickwire.Step) {
		chaser := runners.Get(s, it)
		for id, r := range runners.All(s) {
			if chaser == nil || id != it && room.Tick() >= safeUntil && touch(chaser, r) {
				if chaser != nil {
					chaser.It = false
				}
				it, r.It, safeUntil = id, true, room.Tick()+2*tickRate
				return
			}
		}
	})
	return room, nil
}

func touch(a, b *Runner) bool { return math.Hypot(float64(a.X-b.X), float64(a.Y-b.Y)) < 2*Radius }
