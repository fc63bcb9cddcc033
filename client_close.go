package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// clientLinger is how long a closed client keeps trying to deliver reliable messages.
const clientLinger = time.Second

// Close says goodbye and frees the connection. If reliable messages are still on their
// way it first blocks until they arrive, for up to a second, so the program may exit next.
// A game that goes on drawing can write "go client.Close()" as its last use of the client.
//
// In a browser and in package sim it returns at once, and waits in the background.
func (c *Client) Close() {
	if c.err == nil {
		_ = c.flushWrites(channelOrdered) // nothing else can be done about a full queue
	}
	c.send()
	why := drive.Goodbye{Reason: drive.Left}
	line, patient := c.line.(drive.Lingerer)
	if !patient || c.err != nil || !c.admitted || c.away || c.ending || c.link.Unacked() == 0 {
		c.fail(why)
		return
	}
	c.err = why
	c.failCalls(why)
	deadline := c.line.Now() + clientLinger
	line.Linger(func() bool { return c.deliverLast() || c.line.Now() > deadline })
}

// deliverLast serves the link alone, and reports whether there is no more to do.
func (c *Client) deliverLast() (done bool) {
	for ev, ok := c.line.Poll(); ok; ev, ok = c.line.Poll() {
		switch ev.Kind {
		case drive.Packet:
			_, _ = c.link.Receive(ev.At, ev.Payload) // only its acks matter
		case drive.Opened, drive.Closed:
			return true
		}
	}
	for c.now = c.line.Now(); c.link.Pending(c.now); {
		c.sendPacket(nil)
	}
	return c.link.Unacked() == 0
}
