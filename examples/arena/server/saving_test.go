package server_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/arena/workload"
	"github.com/tickwire/tickwire/netsim"
)

func TestALoadedArenaGoesOnAsIfItHadNotStopped(t *testing.T) {
	config := server.Config{Room: tickwire.RoomConfig{Saving: true, Log: slog.New(slog.DiscardHandler)}, Round: 12 * time.Second}
	m, err := workload.New(workload.Config{Players: 6, Seed: 1, Net: netsim.MustParse("rtt=60ms"), Server: config})
	if err != nil {
		t.Fatal(err)
	}
	m.World.CheckSaves(m.Room, func() (*tickwire.Room, error) { return server.NewRoom(config) })
	var respawns, kickOffs, standIns int
	arena.RespawnDue.Handle(m.Room, func(arena.Death) { respawns++ })
	arena.KickOffDue.Handle(m.Room, func(struct{}) { kickOffs++ })
	m.Room.OnAway(func(*tickwire.Peer) { standIns++ })
	m.World.Run(2 * time.Second)
	m.Players[0].Machine.Suspend(time.Minute)
	for _, ball := range arena.Balls.All(m.Room) {
		ball.X, ball.Y = 30, arena.Height/2
	}
	m.World.Run(22 * time.Second)
	if err := m.World.Err(); err != nil {
		t.Fatal(err)
	}
	if name := arena.Level.Get(m.Room).Name; respawns == 0 || kickOffs == 0 || standIns != 1 || name != "Cloister" {
		t.Errorf("the match had only %d respawns, %d kick-offs and %d stand-ins, and is on %s", respawns, kickOffs, standIns, name)
	}
}
