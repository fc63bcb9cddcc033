package server

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// A reliable message waits in the outbox until its tick is committed. Only then is it known
// which state the client must have before it handles the message.

// maxOutboxBytes bounds the replies that wait for room in the link.
const maxOutboxBytes = 32 << 20

type outbox struct {
	proto.HeldMessages
	byChannel [proto.ChannelFirstSequenced]int32
}

// enqueue takes a message that names some entities. A reply is taken even if the link is
// full, since a handler cannot try again as the sender of a command can.
func (c *Conn) enqueue(m world.Message) error {
	o, d, body := &c.outbox, m.Decl, m.Body
	size := len(body) + proto.QueuedOverhead
	switch {
	case len(body) > proto.MaxMessage+proto.MaxMessageHeader:
		return proto.ErrTooLarge
	case d.Kind != proto.KindRequest && o.Bytes+size > c.Link.Room(d.Channel, int(o.byChannel[d.Channel])):
		return proto.ErrQueueFull
	case o.Bytes+size > maxOutboxBytes:
		c.close(drive.Goodbye{Reason: drive.Kicked, Text: "the client asks for replies faster than its link carries them"})
		return proto.ErrNotConnected
	}
	c.addToOutbox(m)
	return nil
}

func (c *Conn) addToOutbox(m world.Message) {
	held := c.outbox.Add(m.Decl.Channel, m.Body)
	held.Decl, held.Serial = m.Decl, m.Serial
	held.Refs = c.Room.AppendWireIDs(held.Refs[:0], m.Names)
	c.outbox.byChannel[held.Channel] += int32(len(m.Body) + proto.QueuedOverhead)
	c.countMessage(false, c.Table.MessageID(m.Decl), m.Body)
}

// postOutbox hands the link as many messages as it has room for.
func (c *Conn) postOutbox() {
	r := c.Room
	if len(c.outbox.List) == 0 {
		return
	}
	if c.Phase == Playing && !c.opened() {
		return // they would hold up the welcome, without which the client can neither read nor keep them
	}
	var common []byte // the needs of a message that names nothing
	c.outbox.Drain(func(m *proto.HeldMessage) bool {
		size := len(m.Body) + proto.QueuedOverhead
		if size > c.Link.Room(m.Channel, 0) {
			return false
		}
		needs := common
		if plain := len(m.Refs) == 0 && m.Decl.Kind != proto.KindEffect; !plain {
			r.needs = c.appendNeeds(r.needs[:0], m)
			needs = r.needs
		} else if common == nil {
			r.commonNeeds = c.appendNeeds(r.commonNeeds[:0], m)
			needs, common = r.commonNeeds, r.commonNeeds
		}
		var after proto.WaitHeader
		if after.Needs = needs; m.Channel == proto.ChannelOrdered {
			after.Barrier = c.statics.newestBarrier()
		}
		if c.postAfter(m.Channel, after, c.Table.MessageID(m.Decl), m.Serial, m.Body) != nil {
			return false
		}
		if m.Serial != 0 {
			c.posted = append(c.posted, postedMessage{m.Serial, c.Link.Backlog(m.Channel).Sent, m.Channel})
		}
		c.outbox.byChannel[m.Channel] -= int32(size)
		return true
	})
}

func (c *Conn) appendNeeds(dst []byte, m *proto.HeldMessage) []byte {
	if c.Viewer == nil {
		return dst
	}
	needs := c.Viewer.Needs()
	if m.Decl.Kind == proto.KindEffect {
		for _, id := range m.Refs {
			needs.Drawn(id)
		}
		return needs.Append(dst)
	}
	needs.Own()
	for _, id := range c.Room.Singles {
		needs.Latest(id)
	}
	if c.Peer != nil {
		for _, e := range c.Peer.Entities {
			needs.Latest(e.WireID)
		}
	}
	for _, id := range m.Refs {
		needs.Named(id)
	}
	return needs.Append(dst)
}

// postAfter queues a message that the client handles only once it has what the header asks for.
func (c *Conn) postAfter(channel int, after proto.WaitHeader, id int, serial uint64, body []byte) error {
	scratch := &c.Room.message
	message := binary.AppendUvarint(after.Append((*scratch)[:0]), uint64(id))
	if serial != 0 {
		message = binary.AppendUvarint(message, serial)
	}
	message = append(message, body...)
	if len(message) <= proto.KeptBytes {
		*scratch = message
	}
	return c.Link.Send(channel, message)
}
