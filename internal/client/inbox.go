package client

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// maxInboxBytes bounds the messages that wait for their state. Past it they are handled
// without waiting.
const maxInboxBytes = 16 << 20

// inbox holds the messages that have arrived, until the state that they need has.
type inbox struct {
	proto.HeldMessages
	// ordered counts the default lane's messages, and offered those that have had a turn.
	ordered, offered uint64
	// opened is the newest change of statics that has taken effect.
	opened snapshot.Stamp
}

// readMessages empties the link.
func (c *Client) readMessages() {
	for c.link != nil && c.err == nil && c.inbox.Bytes <= maxInboxBytes {
		channel, message, ok := c.link.Next()
		switch {
		case !ok:
			return
		case c.takeState(channel, message):
		case channel == proto.ChannelStream || channel == proto.ChannelTerrain || !c.takeWrapped(message): // those two have no ids
			c.inbox.Add(channel, message)
			if channel == proto.ChannelOrdered {
				c.inbox.ordered++
			}
		}
	}
}

// readOpening is readMessages, and takes the welcome and the statics if they are still awaited.
func (c *Client) readOpening() {
	c.readMessages()
	if c.carry.scene && c.phase < admitted {
		c.takeStatics()
	}
}

// takeState takes a message of the terrain or of the snapshots' stream, unless it has overtaken the welcome.
func (c *Client) takeState(channel int, message []byte) (taken bool) {
	switch {
	case c.receiver == nil || c.err != nil:
		return false
	case channel == proto.ChannelTerrain:
		c.takeTerrain(message)
	case channel == proto.ChannelStream:
		if err := c.receiver.TakePiece(message); err != nil {
			c.refuseState(err)
		}
	default:
		return false
	}
	return true
}

func (c *Client) refuseState(err error) {
	c.Fail(drive.Goodbye{Reason: drive.ProtocolError, Text: "the server's large state: " + err.Error()})
}

// checkMemory ends a client whose entities would take too much memory, before it decodes them.
func (c *Client) checkMemory() (ok bool) {
	if c.receiver == nil || !c.receiver.Exhausted() {
		return true
	}
	c.refuseState(snapshot.ErrMemory)
	for _, table := range c.tables {
		table.clear()
	}
	return false
}

// openMessage returns a message without its header, unless it must wait.
func (c *Client) openMessage(m *proto.HeldMessage) (id int, body []byte, ok bool) {
	after, message := proto.SplitWaitHeader(m.Body)
	in := &c.inbox
	waits := after.Barrier > in.opened || after.Ordered > in.offered ||
		len(after.Needs) > 0 && c.receiver != nil && (!c.replicating() || !c.receiver.Meets(after.Needs))
	if waits && c.parting.phase < partingLastFrame && in.Bytes <= maxInboxBytes {
		return 0, nil, false
	}
	id, body = proto.SplitMessage(message)
	return id, body, true
}

// takeStatics handles the channel of the welcome and the statics. No handler of the game's runs.
func (c *Client) takeStatics() {
	unwelcomed := c.phase < welcomed
	c.inbox.Drain(func(m *proto.HeldMessage) bool {
		if m.Channel != proto.ChannelStatics || c.err != nil {
			return false
		}
		id, body, ok := c.openMessage(m)
		if !ok {
			return false
		}
		switch err := c.takeMessage(id, body); {
		case isUnfit(err):
			c.Fail(drive.Goodbye{Reason: drive.VersionMismatch, Text: "the server's welcome: " + err.Error()})
		case err != nil && c.phase < admitted:
			c.Fail(drive.Goodbye{Reason: drive.ProtocolError, Text: "the server's welcome: " + err.Error()})
		case err != nil:
			c.stats.Malformed++
		}
		return true
	})
	if unwelcomed {
		c.inbox.Drain(func(m *proto.HeldMessage) bool { return c.takeState(m.Channel, m.Body) })
	}
}

// takeTimes handles the timeline's channel, ahead of the ticks that go by it.
func (c *Client) takeTimes() {
	if c.phase >= admitted {
		c.deliver(func(channel int) bool { return channel == proto.ChannelTimeline })
	}
}

// takeReady makes the statics that have arrived take effect.
func (c *Client) takeReady(body []byte) error {
	barrier, n := binary.Uvarint(body)
	if n <= 0 {
		return proto.ErrMalformed
	}
	for _, static := range c.statics {
		static.ready()
	}
	if c.noteCarriedStatics(); c.carry.scenePhase != sceneHeld {
		c.applyStatics()
	}
	c.phase, c.inbox.opened = max(c.phase, admitted), max(c.inbox.opened, snapshot.Stamp(barrier))
	c.receiver.OpenBarrier(c.inbox.opened)
	return nil
}

func (c *Client) applyStatics() {
	for _, static := range c.statics {
		static.apply()
	}
}

func (c *Client) announceStatics() {
	for _, static := range c.statics {
		static.announce()
	}
}

// deliverMessages runs the handlers of all that need wait no longer.
func (c *Client) deliverMessages() {
	c.readMessages()
	if c.takeStatics(); c.phase < admitted {
		return
	}
	c.announceRestore()
	if c.carry.scenePhase == sceneHeld && c.parting.phase != partingLastFrame {
		return
	}
	c.announceStatics()
	c.deliver(func(channel int) bool { return channel != proto.ChannelStatics })
	c.inbox.offered = c.inbox.ordered
}

func (c *Client) deliver(wanted func(channel int) bool) {
	c.inbox.Drain(func(m *proto.HeldMessage) bool {
		if !wanted(m.Channel) || c.err != nil {
			return false
		}
		id, body, ok := c.openMessage(m)
		if ok && c.takeMessage(id, body) != nil {
			c.stats.Malformed++
		}
		return ok
	})
}
