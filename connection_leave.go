package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// departure is how a connection will end, once its last messages have arrived.
type departure struct {
	why      drive.Goodbye // for a transfer, the text is the room
	transfer bool
	deadline time.Duration
}

// owed reports whether a client that can be reached lacks a reliable message.
func (c *connection) owed() bool {
	return (c.stage == connPlaying || c.stage == connLeaving) && !c.away && c.link.Unacked() > 0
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
	c.sendQueued()
	err := c.room.host.Transfer(c.session, why.Text)
	if err == nil {
		c.forget(why)
	}
	return err
}

func (c *connection) linger(d departure) {
	c.release(d.why)
	d.deadline = c.room.now + closeLinger
	c.stage, c.departure = connLeaving, d
}

func (c *connection) tendDeparture() {
	if !c.owed() || c.room.now > c.departure.deadline {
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
