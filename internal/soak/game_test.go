//go:build linux

package soak

import (
	"log/slog"

	"github.com/tickwire/tickwire"
)

const tickRate = 20

type controls struct {
	X float32 `wire:"range=-1..1,step=1/32"`
}

type runner struct {
	X float32 `wire:"range=-4096..4096,step=1/64,lerp"`
}

var (
	game    = tickwire.NewGame("soak")
	pad     = tickwire.Input[controls](game, "pad")
	runners = tickwire.Entity[runner](game, "runner")
	echo    = tickwire.Command[uint32](game, "echo", tickwire.ReliableOrdered)
	quiet   = slog.New(slog.DiscardHandler)
)

func init() {
	tickwire.Control(runners, pad, func(s *tickwire.Step, r *runner, in controls) { r.X += in.X * s.Dt })
}

// newRoom gives each peer a runner, and echoes its numbers.
func newRoom(string) (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{TickRate: tickRate, Log: quiet})
	if err != nil {
		return nil, err
	}
	room.OnJoin(func(p *tickwire.Peer) { runners.SpawnFor(p, runner{}) })
	echo.Handle(room, func(from *tickwire.Peer, n uint32) { _ = echo.SendTo(from, n) }) // the player notices a gap
	return room, nil
}

// player sends a number on each frame, and checks that they come back in order.
type player struct {
	*tickwire.Client
	sent, echoed, disordered uint32
}

func newPlayer(client *tickwire.Client) *player {
	p := &player{Client: client}
	echo.Receive(client, func(n uint32) {
		if n != p.echoed {
			p.disordered++
		}
		p.echoed = n + 1
	})
	return p
}

func (p *player) frame(talk bool) {
	if talk && p.Status() == tickwire.Playing && echo.Send(p.Client, p.sent) == nil {
		p.sent++
	}
	pad.Set(p.Client, controls{X: float32(p.sent/40%2*2) - 1})
	p.Update()
}
