// Package roomtest is what the tests of rooms and clients share: small games, a match in
// virtual time, and the means to play a modified client or server.
package roomtest

import (
	"cmp"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

// Match is a room in virtual time.
type Match struct {
	*sim.World
	T    testing.TB
	Game *tickwire.Game
	Room *tickwire.Room
}

// Quiet logs nothing.
var Quiet = slog.New(slog.DiscardHandler)

// NewRoom makes a quiet room, or fails the test.
func NewRoom(t testing.TB, game *tickwire.Game, config tickwire.RoomConfig) *tickwire.Room {
	t.Helper()
	config.Log = cmp.Or(config.Log, Quiet)
	room, err := tickwire.NewRoom(game, config)
	if err != nil {
		t.Fatal(err)
	}
	return room
}

// NewMatch serves a new room over a link.
func NewMatch(t testing.TB, game *tickwire.Game, net string, config tickwire.RoomConfig) *Match {
	t.Helper()
	return Serve(t, game, NewRoom(t, game, config), sim.Config{Seed: 1, Net: netsim.MustParse(net)})
}

// Serve serves a room in a new world.
func Serve(t testing.TB, game *tickwire.Game, room *tickwire.Room, config sim.Config) *Match {
	t.Helper()
	m := &Match{World: sim.Test(t, config), T: t, Game: game, Room: room}
	if err := m.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	return m
}

// Player is a client whose loop a test can change as it goes.
type Player struct {
	*tickwire.Client
	Net         *sim.Client
	M           *Match
	Frame, Draw func()
}

// Add adds a client of the room's game.
func (m *Match) Add(config sim.ClientConfig) *Player {
	return m.AddWith(m.Game, tickwire.ClientConfig{}, config)
}

// AddWith is Add for any game and config.
func (m *Match) AddWith(game *tickwire.Game, client tickwire.ClientConfig, config sim.ClientConfig) *Player {
	m.T.Helper()
	client.Log = cmp.Or(client.Log, Quiet)
	c, err := tickwire.NewClient(game, client)
	if err != nil {
		m.T.Fatal(err)
	}
	p := &Player{Client: c, M: m, Frame: func() {}, Draw: func() {}}
	config.Frame, config.Draw = func() { p.Frame() }, func() { p.Draw() }
	p.Net = m.Join(c, config)
	return p
}

// Play is Add, and then runs until the player has settled in.
func (m *Match) Play(config sim.ClientConfig) *Player {
	m.T.Helper()
	p := m.Add(config)
	p.AwaitPlaying()
	m.Run(2 * time.Second)
	return p
}

// AwaitPlaying runs until the client plays, or fails the test.
func (p *Player) AwaitPlaying() {
	p.M.T.Helper()
	p.M.Within(10*time.Second, "the client to be playing", func() bool { return p.Status() == tickwire.Playing || p.Err() != nil })
	if p.Err() != nil {
		p.M.T.Fatalf("the client closed: %v", p.Err())
	}
}

// Peer is the client as its room has it.
func (p *Player) Peer() *tickwire.Peer { return p.M.Room.Peer(p.ID()) }

// Within runs until done, fails the test if that takes longer than limit, and returns
// how long it took.
func (m *Match) Within(limit time.Duration, what string, done func() bool) time.Duration {
	m.T.Helper()
	start := m.Now()
	if !m.RunUntil(limit, done) {
		m.T.Fatalf("waited %v for %s", limit, what)
	}
	return m.Now() - start
}

// OnNextTick runs f once, inside the room's next tick.
func (m *Match) OnNextTick(f func()) { m.Room.After(0, f) }

// DebugTool is a tool with one watch, and all that it has been sent.
type DebugTool struct {
	*Player
	*tickwire.Watch
	Reports []*tickwire.DebugReport
}

// Attach adds a tool, and waits for its first report.
func (m *Match) Attach(query tickwire.DebugQuery) *DebugTool {
	m.T.Helper()
	config := sim.ClientConfig{Player: "dev", Roles: token.Admin, Net: netsim.MustParse("rtt=2ms")}
	d := &DebugTool{Player: m.AddWith(nil, tickwire.ClientConfig{Tool: true}, config)}
	var err error
	d.Watch, err = d.Client.Watch(func(r *tickwire.DebugReport) { d.Reports = append(d.Reports, r) })
	Must(m.T, err)
	d.SetQuery(query)
	m.Within(5*time.Second, "a report", func() bool { return len(d.Reports) > 0 })
	return d
}

// ExpectRefusal waits for the client to end with an error and a text.
func (p *Player) ExpectRefusal(want error, text string) {
	p.M.T.Helper()
	p.M.Within(2*time.Second, "a refusal", func() bool { return p.Err() != nil })
	if !errors.Is(p.Err(), want) || !strings.Contains(tickwire.ReasonText(p.Err()), text) {
		p.M.T.Errorf("got %q, want %q with %q", p.Err(), want, text)
	}
}

// Outage loses every packet for a time, in one direction or both.
type Outage struct{ Up, Down bool }

// Passes is a filter for a link.
func (o *Outage) Passes(d sim.Datagram) bool {
	if d.Direction == netsim.Up {
		return !o.Up
	}
	return !o.Down
}
