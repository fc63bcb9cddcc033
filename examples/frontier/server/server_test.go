package server_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/ray"
	"github.com/tickwire/tickwire/sim"
)

func start(t *testing.T) *roomtest.Match {
	room, err := server.NewRoom(tickwire.RoomConfig{Seed: 1, TickRate: 20, Log: roomtest.Quiet})
	roomtest.Must(t, err)
	return roomtest.Serve(t, frontier.Game, room, sim.Config{})
}

func TestBringingEveryEmberHomeWinsAndANewGameFollows(t *testing.T) {
	m := start(t)
	p := m.Play(sim.ClientConfig{FrameRate: 20})
	moveTo := func(at ray.Vec2) {
		id, me := frontier.Settlers.Of(p.Peer())
		me.X, me.Y = frontier.Split(at)
		m.Room.Teleport(id)
		m.Run(300 * time.Millisecond)
	}
	embers := func() (places []ray.Vec2) {
		for _, thing := range frontier.Things.Render(p.Client) {
			if thing.Ember {
				places = append(places, thing.At())
			}
		}
		return places
	}
	for _, place := range embers() {
		moveTo(place)
		frontier.Pad.Set(p.Client, frontier.Controls{Use: true})
		frontier.Pad.Set(p.Client, frontier.Controls{})
		m.Run(300 * time.Millisecond)
		moveTo(frontier.Hearth.Middle().Add(ray.Vec2{X: 2}))
	}
	camp := frontier.Camp.Render(p.Client)
	roomtest.Equal(t, "embers", camp.Embers, frontier.EmbersWanted)
	roomtest.Equal(t, "ended", camp.Ended, true)
	m.Run(11 * time.Second)
	roomtest.Equal(t, "embers to find again", len(embers()), frontier.EmbersWanted)
}

func TestAnUnguardedHearthGoesOutAtNight(t *testing.T) {
	m := start(t)
	m.Within(3*time.Minute, "the end", func() bool { return frontier.Camp.Get(m.Room).Ended })
	camp := frontier.Camp.Get(m.Room)
	roomtest.Equal(t, "the hearth", camp.Hearth, 0)
	roomtest.Equal(t, "night", camp.Night, true)
}

func TestALeaversItemsGoToTheChest(t *testing.T) {
	m := start(t)
	p := m.Play(sim.ClientConfig{FrameRate: 20})
	p.Peer().Kick("")
	m.Run(time.Second)
	items := 0
	for _, chest := range frontier.Chests.PeekAll(m.Room) {
		items += len(chest.Items)
	}
	roomtest.Equal(t, "items in the chest", items, 303)
}
