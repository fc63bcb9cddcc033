package tickwire

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// longestDrain is how long a peer outlives its session for the sake of its last commands.
const longestDrain = 30 * time.Second

// drain is a closed connection whose last commands are still within their limits' delay.
// Its peer leaves after them.
type drain struct {
	conn     *connection
	why      drive.Goodbye
	deadline time.Duration
}

// closedByClient forgets a session that is over, and keeps its stay while commands wait.
func (c *connection) closedByClient(why drive.Goodbye) {
	if c.stage != connPlaying || c.tool || !c.hasCommands() {
		c.forget(why)
		return
	}
	stay, peer := c.stay, c.peer
	c.stay = 0 // so that no leave is queued yet
	c.forget(why)
	c.stay, c.peer = stay, peer
	c.room.drains = append(c.room.drains, drain{c, why, c.room.now + longestDrain})
}

func (c *connection) hasCommands() bool {
	unread, _ := c.link.Waiting()
	return c.backlog.messages+unread > 0
}

// tendDrains takes the commands that are due from closed connections.
func (r *Room) tendDrains() {
	r.drains = slices.DeleteFunc(r.drains, func(d drain) bool {
		if d.conn.peer.dismissed {
			d.why = d.conn.peer.dismissal
		} else if r.now < d.deadline {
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
func (r *Room) endDrainsOf(player string) {
	r.drains = slices.DeleteFunc(r.drains, func(d drain) bool {
		same := d.conn.who.Player == player
		if same {
			d.end()
		}
		return same
	})
}

func (d drain) end() {
	d.conn.dropBacklog()
	d.conn.endStay(d.why)
}
