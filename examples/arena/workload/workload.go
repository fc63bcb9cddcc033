// Package workload plays the arena with bots in virtual time, and scores it from what
// their clients drew and what crossed their links. It is "tickwire sim arena".
package workload

import (
	"log/slog"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

// WarmUp is the time at the start that rates and means leave out.
const WarmUp = 2 * time.Second

// Config describes a match.
type Config struct {
	Players int
	Seed    uint64
	Net     netsim.Spec
	Server  server.Config
	// NoRewind turns lag compensation off for every bot.
	NoRewind bool
	// Prepare, if set, may change each bot and its machine before it joins.
	Prepare func(n int, b *bot.Bot, machine *sim.ClientConfig)
}

// Match is a running workload. Advance it with World.Run.
type Match struct {
	World   *sim.World
	Room    *tickwire.Room
	Players []*Player

	seed    uint64
	scoring bool
	before  tickwire.RoomStats
	// ticked has the times at which the server ran its recent ticks.
	ticked tickTimes
	byBody map[tickwire.ID]*Player
	tally
}

// New returns a match at time zero.
func New(config Config) (*Match, error) {
	if config.Server.Room.Log == nil {
		config.Server.Room.Log = slog.Default()
	}
	config.Server.Room.MaxPlayers = max(config.Server.Room.MaxPlayers, config.Players)
	room, err := server.NewRoom(config.Server)
	if err != nil {
		return nil, err
	}
	m := &Match{Room: room, seed: config.Seed, byBody: map[tickwire.ID]*Player{}}
	m.World = sim.New(sim.Config{Seed: config.Seed, Net: config.Net, Log: config.Server.Room.Log})
	m.watchServer()
	if err := m.World.AddRoom("", room); err != nil {
		return nil, err
	}
	for n := range config.Players {
		if err := m.join(n, &config); err != nil {
			return nil, err
		}
	}
	m.World.At(WarmUp, func() {
		m.scoring, m.before = true, room.Stats()
		for _, p := range m.Players {
			p.Machine.ResetTraffic()
			p.before = p.Client.Stats()
		}
	})
	return m, nil
}

func (m *Match) watchServer() {
	arena.Entered.Handle(m.Room, func(peer *tickwire.Peer) {
		for _, p := range m.Players {
			if p.Machine.Player() == peer.Player() {
				p.Peer = peer
				p.Body, _ = arena.Players.Of(peer)
				m.byBody[p.Body] = p
			}
		}
	})
	arena.RoundBegan.Handle(m.Room, func(struct{}) {
		for _, p := range m.Players {
			p.placed = m.World.Now()
		}
	})
	arena.Fired.Handle(m.Room, m.compareShot)
	arena.Killed.Handle(m.Room, func(arena.Kill) { m.kills++ })
	arena.Scored.Handle(m.Room, func(arena.Goal) { m.goals++ })
	m.Room.OnTick(func(s *tickwire.Step) {
		now := m.World.Now()
		m.ticked.set(s.Tick, now)
		for _, p := range m.Players {
			if body := arena.Players.Get(s, p.Body); body == nil || body.Health == 0 {
				p.placed = now
			}
			p.settlePresses()
			if ran, ok := p.ticked.at(s.Tick); ok && m.scoring {
				m.inputDelay.add(now - ran)
			}
		}
	})
}

// compareShot sets the server's verdict against the shooter's screen. A shot that the
// screen never showed counts as a disagreement.
func (m *Match) compareShot(v arena.Verdict) {
	body, _ := arena.Players.Of(v.Peer)
	p := m.byBody[body]
	if p == nil || v.Peer.Away() || !m.scoring {
		return
	}
	if i := p.running(); i >= 0 && p.presses[i].shown && p.presses[i].victim == v.Victim {
		m.agreed++
	}
	if m.shots++; v.Victim != 0 {
		m.hits++
	}
}

const recentTicks = 1024

// tickTimes remembers when recent ticks ran.
type tickTimes [recentTicks]struct {
	tick uint64
	at   time.Duration
}

func (t *tickTimes) set(tick uint64, at time.Duration) {
	t[tick%recentTicks].tick, t[tick%recentTicks].at = tick, at
}

func (t *tickTimes) at(tick uint64) (time.Duration, bool) {
	return t[tick%recentTicks].at, t[tick%recentTicks].tick == tick && tick != 0
}
