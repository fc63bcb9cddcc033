// Package trial is the small game that package host's tests play, natively and in a
// browser.
package trial

import "github.com/tickwire/tickwire"

// Controls is a player's input.
type Controls struct {
	X float32 `wire:"range=-1..1,step=1/32"`
}

// Player runs along a line.
type Player struct {
	X float32 `wire:"range=0..65536,step=1/64,lerp"`
}

// Number is echoed by the room.
type Number struct{ N uint32 }

// The game's declarations.
var (
	Game    = tickwire.NewGame("trial")
	Pad     = tickwire.Input[Controls](Game, "pad")
	Players = tickwire.Entity[Player](Game, "player")
	Echo    = tickwire.Command[Number](Game, "echo", tickwire.ReliableOrdered)
)

func init() {
	tickwire.Control(Players, Pad, func(s *tickwire.Step, p *Player, in Controls) { p.X += in.X * 100 * s.Dt })
}

// NewRoom returns a room that gives each peer a player, and echoes its numbers.
func NewRoom(config tickwire.RoomConfig) (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(Game, config)
	if err != nil {
		return nil, err
	}
	room.OnJoin(func(p *tickwire.Peer) { Players.SpawnFor(p, Player{}) })
	Echo.Handle(room, func(from *tickwire.Peer, n Number) {
		if err := Echo.SendTo(from, n); err != nil {
			panic(err)
		}
	})
	return room, nil
}
