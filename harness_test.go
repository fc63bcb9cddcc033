package tickwire_test

import (
	"cmp"
	"log/slog"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

const (
	ms        = time.Millisecond
	second    = time.Second
	reference = "rtt=100ms,jitter=10ms,loss=5%"
	runSpeed  = 6 // metres a second
)

type controls struct {
	X, Y float32 `wire:"range=-1..1,step=1/32"`
	Fire bool    `wire:"pulse"`
}

type walker struct {
	X, Y   float32 `wire:"range=-2048..<2048,step=1/1024,pos,snap=20"`
	Shots  uint32
	Ammo   uint8  `wire:"owner"`
	Secret uint32 `wire:"server"`
}

type note struct {
	N    uint32
	Data []byte `wire:"max=600000"`
}

// walkers is the game that most tests start from. Each test makes its own, so that it
// can add to it.
type walkers struct {
	*tickwire.Game
	pad     *tickwire.InputType[controls]
	players *tickwire.EntityType[walker]
	notes   *tickwire.CommandType[note]
}

func newWalkers() walkers {
	game := tickwire.NewGame("walkers")
	g := walkers{
		Game:    game,
		pad:     tickwire.Input[controls](game, "pad"),
		players: tickwire.Entity[walker](game, "player"),
		notes:   tickwire.Command[note](game, "note"),
	}
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, p *walker, in controls) {
		p.X += in.X * runSpeed * s.Dt
		p.Y += in.Y * runSpeed * s.Dt
		if in.Fire {
			p.Shots++
		}
	})
	return g
}

// match is a room in virtual time.
type match struct {
	*sim.World
	t    testing.TB
	game *tickwire.Game
	room *tickwire.Room
}

var quiet = slog.New(slog.DiscardHandler)

func newRoom(t testing.TB, game *tickwire.Game, config tickwire.RoomConfig) *tickwire.Room {
	t.Helper()
	config.Log = cmp.Or(config.Log, quiet)
	room, err := tickwire.NewRoom(game, config)
	if err != nil {
		t.Fatal(err)
	}
	return room
}

func newMatch(t testing.TB, game *tickwire.Game, net string, config tickwire.RoomConfig) *match {
	t.Helper()
	return serve(t, game, newRoom(t, game, config), sim.Config{Seed: 1, Net: netsim.MustParse(net)})
}

func serve(t testing.TB, game *tickwire.Game, room *tickwire.Room, config sim.Config) *match {
	t.Helper()
	m := &match{World: sim.Test(t, config), t: t, game: game, room: room}
	if err := m.AddRoom("", room); err != nil {
		t.Fatal(err)
	}
	return m
}

// start is newMatch, with a walker for everyone who joins.
func (g walkers) start(t testing.TB, net string, config tickwire.RoomConfig) *match {
	t.Helper()
	m := newMatch(t, g.Game, net, config)
	m.room.OnJoin(func(p *tickwire.Peer) { g.players.SpawnFor(p, walker{Ammo: 10, Secret: 7}) })
	return m
}

// player is a client whose loop a test can change as it goes.
type player struct {
	*tickwire.Client
	net         *sim.Client
	m           *match
	frame, draw func()
}

func (m *match) join(config sim.ClientConfig) *player {
	return m.joinWith(m.game, tickwire.ClientConfig{}, config)
}

func (m *match) joinWith(game *tickwire.Game, client tickwire.ClientConfig, config sim.ClientConfig) *player {
	m.t.Helper()
	client.Log = cmp.Or(client.Log, quiet)
	c, err := tickwire.NewClient(game, client)
	if err != nil {
		m.t.Fatal(err)
	}
	p := &player{Client: c, m: m, frame: func() {}, draw: func() {}}
	config.Frame, config.Draw = func() { p.frame() }, func() { p.draw() }
	p.net = m.Join(c, config)
	return p
}

// play is join, and then runs until the player has settled in.
func (m *match) play(config sim.ClientConfig) *player {
	m.t.Helper()
	p := m.join(config)
	p.awaitPlaying()
	m.Run(2 * second)
	return p
}

func (p *player) awaitPlaying() {
	p.m.t.Helper()
	p.m.within(10*second, "the client to be playing", func() bool { return p.Status() == tickwire.Playing || p.Err() != nil })
	if p.Err() != nil {
		p.m.t.Fatalf("the client closed: %v", p.Err())
	}
}

func (p *player) peer() *tickwire.Peer { return p.m.room.Peer(p.ID()) }

// within runs until done, fails the test if that takes longer than limit, and returns
// how long it took.
func (m *match) within(limit time.Duration, what string, done func() bool) time.Duration {
	m.t.Helper()
	start := m.Now()
	if !m.RunUntil(limit, done) {
		m.t.Fatalf("waited %v for %s", limit, what)
	}
	return m.Now() - start
}

// onNextTick runs f once, inside the room's next tick.
func (m *match) onNextTick(f func()) { m.room.After(0, f) }

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func atMost[T cmp.Ordered](t testing.TB, what string, got, limit T) {
	t.Helper()
	if got > limit {
		t.Errorf("%s: %v, over the limit of %v", what, got, limit)
	}
}

func atLeast[T cmp.Ordered](t testing.TB, what string, got, limit T) {
	t.Helper()
	if got < limit {
		t.Errorf("%s: %v, under the limit of %v", what, got, limit)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func count[K, V any](all func(func(K, V) bool)) (n int) {
	for range all {
		n++
	}
	return n
}
