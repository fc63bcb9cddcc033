package server

import (
	"slices"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/report"
)

// Player is what a room keeps for a peer. It outlives the connection, which a reload replaces.
type Player struct {
	peer   *world.Peer
	room   *Room
	conn   *Conn // nil for a bot, in a playback, and once the session is over
	budget int
	// silentTicks counts the ticks since one had an input.
	silentTicks int
	// lastSerial is the highest that its clients have sent, which the world may have yet to handle.
	lastSerial uint64
	interest
}

// Player returns the room's record of a peer, and makes it the first time.
func (r *Room) Player(p *world.Peer) *Player {
	r.Fence.Check()
	if p.Remote == nil {
		p.Remote = &Player{peer: p, room: r, budget: r.Config.Budget, interest: interest{radius: r.ViewRadius}}
	}
	return p.Remote.(*Player)
}

// ConnOf returns a peer's connection. It is nil if the peer is nil or has none.
func ConnOf(p *world.Peer) *Conn {
	if p == nil || p.Remote == nil {
		return nil
	}
	return p.Remote.(*Player).conn
}

func (c *Conn) bind(p *world.Peer) {
	c.Peer, c.player = p, c.Room.Player(p)
	c.player.conn = c
}

// SetBudget replaces the room's Budget for this player.
func (p *Player) SetBudget(bytesPerSecond int) {
	if p.budget = 0; bytesPerSecond > 0 {
		p.budget = max(bytesPerSecond, link.MinBudget)
	}
	if p.conn != nil {
		p.conn.setBudget(p.budget)
	}
}

// Mismatches lists the Optional types that its client does not share with the room.
func (p *Player) Mismatches() []report.Mismatch {
	if p.conn == nil {
		return nil
	}
	return slices.Clone(p.conn.mismatches)
}

// Stats returns its connection's figures.
func (p *Player) Stats() report.PeerStats {
	c := p.conn
	if c == nil {
		return report.PeerStats{}
	}
	stats := c.Stats
	stats.NetStats, stats.Addr = proto.NewNetStats(c.Who.Transport, c.Link.Stats(), p.room.Host.Traffic(c.Session)), c.Who.Addr
	if c.Viewer != nil {
		viewer := c.Viewer.Stats()
		stats.Visible, stats.Oversize, stats.Backlogged = viewer.Visible, p.room.Oversized, viewer.Backlogged
	}
	return stats
}
