//go:build !js

package main

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/fleet"
)

// Stride is how hard a player runs.
type Stride struct {
	Effort float32 `wire:"range=0..1,step=1/64"`
}

// Runner is a player on the track.
type Runner struct {
	Distance float32 `wire:"range=0..100,step=1/64,lerp"`
	Team     uint8
}

var (
	game    = tickwire.NewGame("sprint")
	strides = tickwire.Input[Stride](game, "stride")
	runners = tickwire.Entity[Runner](game, "runner")
)

func init() {
	tickwire.Control(runners, strides, func(s *tickwire.Step, r *Runner, in Stride) {
		r.Distance = min(r.Distance+in.Effort*50*s.Dt, 100)
	})
}

// openRace makes the room for one match. The race starts when everyone has loaded,
// or has had time to, and ends when someone has run 100.
func openRace(m *fleet.Match) (*tickwire.Room, error) {
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{TickRate: 30})
	if err != nil {
		return nil, err
	}
	teams, awaited, started := m.Info().Teams, 0, false
	for _, team := range teams {
		awaited += len(team)
	}
	line := func(p *tickwire.Peer) {
		if seat, ok := match.ParseSeat(p.Data()); ok {
			runners.SpawnFor(p, Runner{Team: uint8(seat.Team)})
		}
	}
	start := func() {
		if !started {
			started = true
			for p := range room.Peers() {
				line(p)
			}
		}
	}
	room.After(30*time.Second, start)
	room.OnJoin(func(p *tickwire.Peer) {
		if awaited--; started {
			line(p)
		} else if awaited == 0 {
			start()
		}
	})
	room.OnLeave(func(p *tickwire.Peer, _ error) { m.Drop(p.Player()) })
	room.OnTick(func(s *tickwire.Step) {
		scores, over := make([]float64, len(teams)), room.Time() > 2*time.Minute
		for _, r := range runners.All(s) {
			scores[r.Team] += float64(r.Distance)
			over = over || r.Distance >= 100
		}
		if over {
			m.Report(match.Result{Scores: scores})
			room.Close("the race is over")
		}
	})
	return room, nil
}
