package workload

import (
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/bot"
	"github.com/tickwire/tickwire/examples/internal/score"
	"github.com/tickwire/tickwire/sim"
)

// Player is one bot, with the machine that it runs on.
type Player struct {
	*bot.Bot
	*score.Player
	// Peer and Body are the server's, once the bot has joined.
	Peer *tickwire.Peer
	Body tickwire.ID

	match     *Match
	lastFrame time.Duration
	// placed is when the body was last dead or moved by the server.
	placed  time.Duration
	presses []press
}

func (m *Match) join(n int, config *Config) error {
	client, err := tickwire.NewClient(arena.Game, bot.Config(n))
	if err != nil {
		return err
	}
	p := &Player{Bot: bot.New(client, config.Seed<<16+uint64(n)), match: m}
	p.NoRewind = config.NoRewind
	arena.Shots.Receive(client, p.showShot)
	arena.Players.OnSpawn(client, p.reveal)
	if config.Server.Killcam {
		client.Killcam() // so that they cross its link
	}
	machine := sim.ClientConfig{Frame: p.frame}
	if config.Prepare != nil {
		config.Prepare(n, p.Bot, &machine)
	}
	p.Player = m.board.Join(client, machine)
	m.Players = append(m.Players, p)
	return nil
}

func (p *Player) frame() {
	now := p.match.World.Now()
	in := p.Frame(now - p.lastFrame)
	p.lastFrame = now
	p.notePress(in)
}

// reveal counts an enemy who comes into the client's world already in plain sight.
func (p *Player) reveal(id tickwire.ID, enemy arena.Player) {
	m := p.match
	_, self, _ := arena.Players.Mine(p.Client)
	if other := m.byBody[id]; !m.board.Scoring || other == nil || m.World.Now()-max(p.placed, other.placed) < time.Second {
		return
	}
	if m.reveals++; arena.Level.Get(p.Client).Clear(self.At(), enemy.At()) {
		m.popIns++
	}
}
