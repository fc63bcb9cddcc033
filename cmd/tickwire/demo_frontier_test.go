//go:build !js

package main

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/bot"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/sim"
)

func TestTheFrontiersFirstDayWaitsForAPerson(t *testing.T) {
	t.Parallel()
	room, err := server.NewRoom(tickwire.RoomConfig{Seed: 1, TickRate: 10, Log: roomtest.Quiet})
	roomtest.Must(t, err)
	holdFirstDay(room)
	m := roomtest.Serve(t, frontier.Game, room, sim.Config{})
	join := func(player string) {
		m.AddWith(frontier.Game, bot.Config(0), sim.ClientConfig{Player: player})
	}
	join(frontierBotPrefix + "1")
	m.Run(time.Minute)
	join("ana")
	m.Run(40 * time.Second)
	if camp := frontier.Camp.Get(room); camp.Day != 1 || camp.Night {
		t.Fatalf("40 s after a person came, the camp is %+v", *camp)
	}
	m.Run(10 * time.Second)
	if !frontier.Camp.Get(room).Night {
		t.Error("night did not fall after a whole day with a person")
	}
}
