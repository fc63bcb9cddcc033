package server_test

import (
	"errors"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

const delay = 5 * time.Second

var broadcasting = tickwire.RoomConfig{Saving: true, BroadcastDelay: delay}

func (g *heist) broadcastRoom(t *testing.T, world *sim.World, feed sim.ClientConfig, showAll bool) *tickwire.Room {
	room, err := tickwire.NewBroadcastRoom(g.Game, tickwire.BroadcastConfig{Connect: world.Feed(feed), NewRoom: g.newRoom, ShowAll: showAll, Log: roomtest.Quiet})
	roomtest.Must(t, err)
	return room
}

// spectate starts a broadcast, and returns a spectator of it who fails the test on seeing a tick too soon.
func (g *heist) spectate(t *testing.T, m *roomtest.Match, feed sim.ClientConfig, showAll bool) *roomtest.Player {
	roomtest.Must(t, m.AddRoom("tv", g.broadcastRoom(t, m.World, feed, showAll)))
	c := m.Add(sim.ClientConfig{Room: "tv", Roles: token.Spectator})
	c.Draw = func() {
		if newest := c.SnapshotTick(); m.Now() < delay+time.Duration(newest)*time.Second/60 {
			t.Fatalf("at %v a spectator has tick %d", m.Now(), newest)
		}
	}
	c.AwaitPlaying()
	return c
}

func (g *heist) expectLag(t *testing.T, when string, c *roomtest.Player) {
	t.Helper()
	lag := time.Duration(c.M.Room.Tick()-g.Clock.Render(c.Client)) * time.Second / 60
	if lag < delay || lag > delay+1500*time.Millisecond || c.Status() != tickwire.Playing {
		t.Errorf("%s the spectator is %v, and %v behind", when, c.Status(), lag)
	}
}

func expectSkipped(t *testing.T, c *roomtest.Player, least, most time.Duration) {
	t.Helper()
	watching, _ := c.Watching()
	roomtest.AtLeast(t, "skipped", watching.Skipped, least)
	roomtest.AtMost(t, "skipped", watching.Skipped, most)
}

func TestSpectatorsSeeAFilteredPastAndTheEnd(t *testing.T) {
	t.Parallel()
	ends := map[string]func(*roomtest.Match){
		"the game":   func(m *roomtest.Match) { m.Room.Close("") },
		"the server": func(m *roomtest.Match) { m.CloseRoom("", "") },
	}
	for closer, end := range ends {
		g := newHeist()
		m, _ := g.start(t, roomtest.Reference, broadcasting)
		m.Run(12 * time.Second)
		c := g.spectate(t, m, sim.ClientConfig{}, false)
		c.SetEyes(1)
		c.Seek(time.Hour)
		m.Run(3 * time.Second)
		g.expectLag(t, "at first", c)
		g.look(c.Client, new(sight)).expect(t, "in a broadcast", everyWalker, []string{"beside the second", "near"})

		end(m)
		var drawn uint64
		check := c.Draw
		c.Draw = func() {
			check()
			drawn = max(drawn, g.Clock.Render(c.Client))
		}
		m.Within(2*delay, "the broadcast to end", func() bool { return c.Err() != nil })
		if drawn != m.Room.Tick() || !errors.Is(c.Err(), tickwire.ErrShutdown) {
			t.Errorf("when %s closed the room on tick %d, the spectator drew up to %d: %v", closer, m.Room.Tick(), drawn, c.Err())
		}
	}
}

func TestSpectatorsCostTheRoomNothing(t *testing.T) {
	t.Parallel()
	cost := func(spectators int) (fed int) {
		g := newHeist()
		m, _ := g.start(t, "", broadcasting)
		feed := sim.ClientConfig{Tap: func(_ netsim.Direction, payload []byte) { fed += len(payload) }}
		c := g.spectate(t, m, feed, true)
		c.SetEyes(2)
		for range spectators {
			m.Add(sim.ClientConfig{Room: "tv"})
		}
		fed = 0
		m.Run(3 * time.Second)
		g.look(c.Client, new(sight)).expect(t, "with ShowAll", []string{"second with ammo"}, []string{"beside the second"})
		roomtest.Equal(t, "the room's peers", m.Room.Stats().Peers, 3)
		return fed
	}
	roomtest.Equal(t, "the feed's bytes with a crowd", cost(20), cost(0))
}

func TestABroadcastSurvivesALostFeed(t *testing.T) {
	t.Parallel()
	g := newHeist()
	m, _ := g.start(t, "rtt=40ms", broadcasting)
	outage := new(roomtest.Outage)
	c := g.spectate(t, m, sim.ClientConfig{Filter: outage.Passes}, false)
	for i, length := range []time.Duration{3 * time.Second, 40 * time.Second} { // the second ends its session
		*outage = roomtest.Outage{Up: true, Down: true}
		m.Run(length)
		*outage = roomtest.Outage{}
		m.Run(16 * time.Second)
		g.expectLag(t, "after an outage of "+length.String(), c)
		expectSkipped(t, c, time.Duration(i)*length, time.Duration(i)*(length+5*time.Second))
	}
}

func (g *heist) storedRoom(t *testing.T) (live *roomtest.Match, player *roomtest.Player) {
	live = &roomtest.Match{T: t, Game: g.Game}
	live.World = sim.Test(t, sim.Config{Store: save.Memory(), Log: roomtest.Quiet, Open: func(string) (*tickwire.Room, error) {
		room, err := g.newRoom(broadcasting)
		room.OnTick(func(*tickwire.Step) { live.Room = room })
		return room, err
	}})
	return live, live.Play(sim.ClientConfig{})
}

// twoServers has a stored room with a player on one, and its broadcast on the other, which runs both.
func (g *heist) twoServers(t *testing.T) (live, second *roomtest.Match, player *roomtest.Player) {
	live, player = g.storedRoom(t)
	second = roomtest.Serve(t, g.Game, g.broadcastRoom(t, live.World, sim.ClientConfig{}, false), sim.Config{})
	second.Every(time.Second/60, func() { live.Run(time.Second / 60) })
	return live, second, player
}

func TestSpectatorsPlayThroughUpgrades(t *testing.T) {
	t.Parallel()
	spectateThrough(t, func(live *roomtest.Match) { live.Upgrade(sim.UpgradeConfig{}) })
}

func TestSpectatorsPlayThroughCrashes(t *testing.T) {
	t.Parallel()
	spectateThrough(t, func(live *roomtest.Match) { live.Restart() })
}

func spectateThrough(t *testing.T, replace func(live *roomtest.Match)) {
	g := newHeist()
	live, second, _ := g.twoServers(t)
	c := second.Play(sim.ClientConfig{})
	second.Run(8 * time.Second)
	drawn, drawnAt := g.Clock.Render(c.Client), second.Now()
	c.Draw = func() {
		tick := g.Clock.Render(c.Client)
		if tick > drawn+45 || tick < drawn || second.Now()-drawnAt > 1500*time.Millisecond || c.SnapshotTick()+uint64(60*delay/time.Second) > live.Room.Tick() {
			t.Fatalf("on tick %d a spectator draws %d, and drew %d %v before", live.Room.Tick(), tick, drawn, second.Now()-drawnAt)
		}
		if tick > drawn {
			drawn, drawnAt = tick, second.Now()
		}
	}
	for range 2 { // the second comes before the first has been shown
		old := live.Room
		replace(live)
		second.Run(delay / 2)
		roomtest.Equal(t, "another process has the room", live.Room != old, true)
	}
	second.Run(2 * delay)
	second.Room = live.Room
	g.expectLag(t, "in the third process", c)
	expectSkipped(t, c, 0, time.Second)
}

func TestSpectatorsAreToldWhatAnotherBuildCostsThem(t *testing.T) {
	t.Parallel()
	for _, gainsType := range []bool{false, true} {
		g, next := newHeist(), newHeist()
		if gainsType {
			tickwire.Effect[uint8](next.Game, "extra", tickwire.Optional())
		} else {
			tickwire.Effect[uint8](g.Game, "extra", tickwire.Optional())
		}
		live, _ := g.storedRoom(t)
		second := &roomtest.Match{World: sim.New(sim.Config{Log: roomtest.Quiet}), T: t, Game: g.Game}
		roomtest.Must(t, second.AddRoom("", g.broadcastRoom(t, live.World, sim.ClientConfig{}, false)))
		second.Every(time.Second/60, func() { live.Run(time.Second / 60) })
		c := second.Play(sim.ClientConfig{})
		second.Run(8 * time.Second)
		live.Upgrade(sim.UpgradeConfig{Open: func(string) (*tickwire.Room, error) { return next.newRoom(broadcasting) }})
		second.Run(2 * delay)
		if gainsType {
			c.ExpectRefusal(tickwire.ErrRoomFailed, "moved to a build")
			roomtest.Mentions(t, second.Close(), "extra")
		} else {
			expectSkipped(t, c, delay-time.Second, delay+time.Second)
			roomtest.Must(t, second.Close())
		}
	}
}

func TestABroadcastFollowsARoomThroughACrash(t *testing.T) {
	t.Parallel()
	g := newHeist()
	live, second, player := g.twoServers(t)
	c := second.Play(sim.ClientConfig{})
	live.Restart()
	second.Run(2 * delay)
	second.Room = live.Room
	g.expectLag(t, "after a crash", c)

	player.Close()
	second.Within(4*delay, "the empty room to close, though it has a feed", func() bool { return c.Err() != nil })
}

func TestAFeedNeedsItsRoleAndARoomThatAllowsIt(t *testing.T) {
	t.Parallel()
	for _, try := range []struct {
		config tickwire.RoomConfig
		roles  token.Role
		says   string
	}{
		{broadcasting, token.Player | token.Spectator, "broadcaster role"},
		{broadcasting, token.Admin, "broadcaster role"},
		{tickwire.RoomConfig{Saving: true}, token.Broadcaster, "BroadcastDelay"},
	} {
		g := newHeist()
		m, _ := g.start(t, "", try.config)
		second := sim.New(sim.Config{Log: roomtest.Quiet})
		roomtest.Must(t, second.AddRoom("", g.broadcastRoom(t, m.World, sim.ClientConfig{Roles: try.roles}, false)))
		second.Every(time.Second/60, func() { m.Run(time.Second / 60) })
		second.Run(3 * time.Second)
		roomtest.Mentions(t, second.Close(), try.says)
		roomtest.Equal(t, "ticks that the second process ran", g.ticks, 0)
		m.Add(sim.ClientConfig{Roles: token.Broadcaster}).ExpectRefusal(tickwire.ErrRefused, "may not watch live")
	}
}
