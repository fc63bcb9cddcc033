package server_test

import (
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/bot"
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

func TestALoadedGameGoesOnAsIfItHadNotStopped(t *testing.T) {
	t.Parallel()
	const frameRate = 20
	m := start(t)
	var pushed, aboard, browsing, night int
	m.CheckSaves(m.Room, func() (*tickwire.Room, error) {
		twin, err := server.NewRoom(tickwire.RoomConfig{TickRate: m.Room.TickRate(), Log: roomtest.Quiet})
		if err != nil {
			return nil, err
		}
		twin.OnLoad(func() {
			for _, me := range frontier.Settlers.PeekAll(twin) {
				for _, crate := range frontier.Crates.PeekAll(twin) {
					pushed += count(crate.VX != 0 && frontier.Near(crate.At(), me.At(), 0.9))
				}
				aboard += count(me.On != 0)
				browsing += count(me.Browsing)
			}
			night += count(frontier.Camp.Get(twin).Night)
		})
		return twin, nil
	})
	for errand := range 5 {
		p := m.AddWith(frontier.Game, bot.Config(errand), sim.ClientConfig{FrameRate: frameRate})
		b := bot.New(p.Client, uint64(errand))
		p.Frame = func() { b.Frame(time.Second / frameRate) }
	}
	m.Run(50 * time.Second)
	roomtest.Must(t, m.Err())
	for what, loads := range map[string]int{"in a collision": pushed, "with a rider": aboard, "with the chest open": browsing, "at night": night} {
		roomtest.AtLeast(t, "loads "+what, loads, 1)
	}
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}
