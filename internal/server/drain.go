package server

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// A peer outlives its session for the sake of its last commands, by at most drainMargin more than
// the ResumeWindow. An outage can have bunched no more than that of what Send accepts.
const drainMargin = 30 * time.Second

// drain is a closed connection whose last commands are still within their limits' delay.
// Its peer leaves after them.
type drain struct {
	conn     *Conn
	why      drive.Goodbye
	deadline time.Duration
}

// closedByClient forgets a session that is over, and keeps its peer while commands wait.
func (c *Conn) closedByClient(why drive.Goodbye) {
	if c.Phase != Playing || c.Tool || !c.hasCommands() {
		c.dropBacklog()
		c.forget(why)
		return
	}
	id, peer := c.id, c.Peer
	c.id = 0 // so that no leave is queued yet
	c.forget(why)
	c.id, c.Peer = id, peer
	c.Room.drains = append(c.Room.drains, drain{c, why, c.Room.Now + max(c.Room.Config.ResumeWindow, 0) + drainMargin})
}

// hasCommands leaves out those behind a message that went with the client.
func (c *Conn) hasCommands() bool {
	unread, _ := c.Link.Waiting()
	return unread > 0 || c.backlog.canAdvance()
}

// tendDrains takes the commands that are due from closed connections.
func (r *Room) tendDrains() {
	r.drains = slices.DeleteFunc(r.drains, func(d drain) bool {
		if d.conn.Peer.Dismissed {
			d.why = d.conn.Peer.Dismissal
		} else if r.Now < d.deadline {
			d.conn.takeMessages()
			if d.conn.hasCommands() {
				return false
			}
		}
		d.end()
		return true
	})
}

// endDrainsOf makes way for a player who has connected again.
func (r *Room) endDrainsOf(next *Conn) {
	r.drains = slices.DeleteFunc(r.drains, func(d drain) bool {
		same := d.conn.Who.Player == next.Who.Player
		if same {
			d.end()
			next.unhandled = append(next.unhandled, d.conn.unhandled...)
		}
		return same
	})
}

func (d drain) end() {
	d.conn.dropBacklog()
	d.conn.endPeer(d.why)
}
