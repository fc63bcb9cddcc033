package tickwire

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// maxInboxBytes bounds the messages that wait for their state. Past it they are handled
// without waiting.
const maxInboxBytes = 16 << 20

// inbox holds the messages that have arrived, until the state that they need has.
type inbox struct {
	heldMessages
	// ordered counts the default lane's messages, and offered those that have had a turn.
	ordered, offered uint64
	// opened is the newest change of statics that has taken effect.
	opened snapshot.Stamp
}

// readMessages empties the link.
func (c *Client) readMessages() {
	for c.link != nil && c.err == nil && c.inbox.bytes <= maxInboxBytes {
		channel, message, ok := c.link.Next()
		switch {
		case !ok:
			return
		case channel != channelStream:
			c.inbox.add(channel, message)
			if channel == channelOrdered {
				c.inbox.ordered++
			}
		case c.receiver == nil || c.receiver.TakePiece(message) != nil:
			c.fail(drive.Goodbye{Reason: drive.ProtocolError, Text: "the server's stream of large state is malformed"})
		}
	}
}

// openMessage returns a message without its header, unless it must wait.
func (c *Client) openMessage(m *heldMessage) (id int, body []byte, ok bool) {
	after, message := splitWaitHeader(m.body)
	in := &c.inbox
	waits := after.barrier > in.opened || after.ordered > in.offered ||
		len(after.needs) > 0 && c.receiver != nil && !(c.replicating() && c.receiver.Meets(after.needs))
	if waits && c.parting.phase < partingLastFrame && in.bytes <= maxInboxBytes {
		return 0, nil, false
	}
	id, body = splitMessage(message)
	return id, body, true
}

// takeStatics handles the channel of the welcome and the statics. No handler of the game's runs.
func (c *Client) takeStatics() {
	c.inbox.drain(func(m *heldMessage) bool {
		if m.channel != channelStatics || c.err != nil {
			return false
		}
		id, body, ok := c.openMessage(m)
		if !ok {
			return false
		}
		switch err := c.takeMessage(id, body); {
		case err != nil && !c.admitted:
			c.fail(drive.Goodbye{Reason: drive.ProtocolError, Text: "the server's welcome: " + err.Error()})
		case err != nil:
			c.stats.Malformed++
		}
		return true
	})
}

// takeReady makes the statics that have arrived take effect.
func (c *Client) takeReady(body []byte) error {
	barrier, n := binary.Uvarint(body)
	if n <= 0 {
		return errMalformed
	}
	for _, static := range c.statics {
		static.apply()
	}
	c.admitted, c.inbox.opened = true, max(c.inbox.opened, snapshot.Stamp(barrier))
	c.receiver.OpenBarrier(c.inbox.opened)
	return nil
}

func (c *Client) announceStatics() {
	for _, static := range c.statics {
		static.announce()
	}
}

// deliverMessages runs the handlers of all that need wait no longer.
func (c *Client) deliverMessages() {
	c.readMessages()
	if c.takeStatics(); !c.admitted {
		return
	}
	c.announceStatics()
	c.inbox.drain(func(m *heldMessage) bool {
		if m.channel == channelStatics || c.err != nil {
			return false
		}
		id, body, ok := c.openMessage(m)
		if ok && c.takeMessage(id, body) != nil {
			c.stats.Malformed++
		}
		return ok
	})
	c.inbox.offered = c.inbox.ordered
}
