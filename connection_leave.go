package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// departure is how a connection will end, once its last messages have arrived.
type departure struct {
	why      drive.Goodbye // for a transfer, the text is the room
	transfer bool
	since    time.Duration
}

// owed reports whether a client that can be reached lacks a reliable message, or the last
// snapshot.
func (c *connection) owed() bool {
	if c.stage != connPlaying && c.stage != connLeaving || c.away {
		return false
	}
	return c.link.Unacked() > 0 || len(c.outbox.list) > 0 || c.viewer != nil && (!c.finished || c.viewer.Streaming())
}

// A client that is owed something at the end gets longestLinger for it to arrive, unless it
// is silent for lingerPatience.
const (
	lingerPatience = 2 * time.Second
	longestLinger  = 10 * time.Second
)

func (c *connection) worthWaitingFor(since time.Duration) bool {
	now := c.room.now
	return c.owed() && now-max(since, c.heardAt) <= lingerPatience && now-since <= longestLinger
}

// finishLeavers makes the last snapshot of each client that is leaving, or of all. It must
// be called before the next beat, in which a leaver's entities go.
func (r *Room) finishLeavers(all bool) {
	for _, c := range r.conns {
		if c.viewer == nil || c.finished || !all && c.stage != connLeaving {
			continue
		}
		if r.stage() {
			r.amend()
		}
		if c.peer != nil {
			c.updateView()
		}
		c.finished = true
		c.viewer.Finish()
		c.postStatics()
	}
}

// sendLast gives what is queued one chance to arrive before the goodbye.
func (c *connection) sendLast() {
	if c.viewer != nil && !c.finished {
		// Nothing more is worked out for the client, as the game's code may have panicked.
		c.viewer.Close()
		c.viewer = nil
	}
	c.postOutbox()
	c.sendQueued()
}

// leave ends the peer's stay now, and the session when nothing more is owed to it.
func (c *connection) leave(why drive.Goodbye) {
	if !c.owed() {
		c.close(why)
		return
	}
	why.Text = clipText(why.Text, drive.MaxGoodbyeText)
	c.linger(departure{why: why})
}

// transfer is leave for a client that goes to another room.
func (c *connection) transfer(room string) (err error) {
	why := drive.Goodbye{Reason: drive.Transferred, Text: room}
	if c.stage == connPlaying {
		c.postTally()
	}
	if c.owed() {
		if err = c.room.host.PrepareTransfer(c.session, room); err == nil {
			c.linger(departure{why: why, transfer: true})
		}
		return err
	}
	return c.handOver(why)
}

func (c *connection) handOver(why drive.Goodbye) error {
	c.postOutbox()
	c.sendQueued()
	err := c.room.host.Transfer(c.session, why.Text)
	if err == nil {
		c.forget(why)
	}
	return err
}

func (c *connection) linger(d departure) {
	if c.viewer != nil {
		c.updateView()
	}
	c.endStay(d.why)
	d.since = c.room.now
	c.stage, c.departure = connLeaving, d
}

func (c *connection) tendDeparture() {
	if !c.worthWaitingFor(c.departure.since) {
		c.depart()
	}
	for _, _, more := c.link.Next(); more; _, _, more = c.link.Next() {
		continue // its peer has gone
	}
}

// depart ends the lingering.
func (c *connection) depart() {
	why := c.departure.why
	if c.departure.transfer {
		err := c.handOver(why)
		if err == nil {
			return
		}
		why = reasonFor(err) // the other room has gone in the meantime
	}
	c.hangUp(why)
}
