package client

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
)

// A closed client keeps trying to deliver reliable messages for clientLinger, unless the
// server is silent for lingerSilence.
const (
	clientLinger  = 10 * time.Second
	lingerSilence = time.Second
)

// Close says goodbye, once reliable messages have arrived or it has given up on them.
func (c *Client) Close() {
	if c.err == nil {
		_ = c.flushWrites(proto.ChannelOrdered) // nothing else can be done about a full queue
	}
	c.send()
	why := drive.Goodbye{Reason: drive.Left}
	line, patient := c.line.(drive.Lingerer)
	owing := c.err == nil && (c.phase >= admitted && c.unacked() > 0 || c.mail.unposted > 0)
	if !owing || !patient || c.away || c.ending || c.mail.unposted > 0 {
		c.Fail(why)
		if owing {
			c.noteUndelivered()
		}
		return
	}
	c.err = why
	c.failCalls(why)
	start := c.line.Now()
	heardAt := start
	line.Linger(func() bool {
		heard, ended := c.deliverLast()
		if heard {
			heardAt = c.now
		}
		switch {
		case c.unacked() == 0:
		case ended || c.now-heardAt > lingerSilence || c.now-start > clientLinger:
			c.noteUndelivered()
		default:
			return false
		}
		return true
	})
}

func (c *Client) noteUndelivered() {
	count := c.unacked() + c.mail.unposted
	c.err = fmt.Errorf("%w: %d %w", c.err, count, proto.ErrUndelivered)
	c.config.Log.Warn("the client closed before the server had acknowledged its messages", "count", count)
}

// deliverLast serves the link alone, and reports whether a packet came or the session ended.
func (c *Client) deliverLast() (heard, ended bool) {
	for ev, ok := c.line.Poll(); ok; ev, ok = c.line.Poll() {
		switch ev.Kind {
		case drive.Packet:
			_, _ = c.link.Receive(ev.At, ev.Payload) // only its acks matter
			heard = true
		case drive.Opened, drive.Closed:
			return heard, true
		}
	}
	for c.now = c.line.Now(); c.link.Pending(c.now); {
		c.sendPacket(nil)
	}
	return heard, false
}
