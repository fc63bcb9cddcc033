// Package workload plays the arena with bots in virtual time, and scores it from what
// their clients drew and what crossed their links. It is "tickwire sim arena".
package workload

import (
	"log/slog"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/internal/score"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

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

	board  *score.Board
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
	m := &Match{Room: room, byBody: map[tickwire.ID]*Player{}}
	m.World = sim.New(sim.Config{Seed: config.Seed, Net: config.Net, Log: config.Server.Room.Log})
	m.board = score.New(m.World, room, config.Seed)
	m.watchServer()
	if err := m.World.AddRoom("", room); err != nil {
		return nil, err
	}
	for n := range config.Players {
		if err := m.join(n, &config); err != nil {
			return nil, err
		}
	}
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
		for _, p := range m.Players {
			if body := arena.Players.Get(s, p.Body); body == nil || body.Health == 0 {
				p.placed = now
			}
			p.settlePresses()
		}
	})
}

// compareShot sets the server's verdict against the shooter's screen. A shot that the
// screen never showed counts as a disagreement.
func (m *Match) compareShot(v arena.Verdict) {
	body, _ := arena.Players.Of(v.Peer)
	p := m.byBody[body]
	if p == nil || v.Peer.Away() || !m.board.Scoring {
		return
	}
	if i := p.running(); i >= 0 && p.presses[i].shown && p.presses[i].victim == v.Victim {
		m.agreed++
	}
	if m.shots++; v.Victim != 0 {
		m.hits++
	}
}
