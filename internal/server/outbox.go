package server

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
)

// A reliable message waits in the outbox until its tick is committed. Only then is it known
// which state the client must have before it handles the message.

// maxOutboxBytes bounds the replies that wait for room in the link.
const maxOutboxBytes = 32 << 20

type outbox struct {
	proto.HeldMessages
	byChannel [proto.ChannelFirstSequenced]int
}

// enqueue takes a message that names some entities. A reply is taken even if the link is
// full, since a handler cannot try again as the sender of a command can.
func (c *Conn) enqueue(d *proto.Decl, body []byte, names []uint64) error {
	o := &c.outbox
	size := len(body) + proto.QueuedOverhead
	switch {
	case len(body) > proto.MaxMessage+proto.MaxMessageHeader:
		return proto.ErrTooLarge
	case d.Kind != proto.KindRequest && o.Bytes+size > c.Link.Room(d.Channel, o.byChannel[d.Channel]):
		return proto.ErrQueueFull
	case o.Bytes+size > maxOutboxBytes:
		c.close(drive.Goodbye{Reason: drive.Kicked, Text: "the client asks for replies faster than its link carries them"})
		return proto.ErrNotConnected
	}
	m := o.Add(d.Channel, body)
	m.Decl, m.Refs = d, c.Room.AppendWireIDs(m.Refs[:0], names)
	o.byChannel[d.Channel] += size
	c.countMessage(false, c.Table.MessageID(d), body)
	return nil
}

// postOutbox hands the link as many messages as it has room for.
func (c *Conn) postOutbox() {
	r := c.Room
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
		if c.postAfter(m.Channel, after, c.Table.MessageID(m.Decl), m.Body) != nil {
			return false
		}
		c.outbox.byChannel[m.Channel] -= size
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
func (c *Conn) postAfter(channel int, after proto.WaitHeader, id int, body []byte) error {
	scratch := &c.Room.message
	message := append(binary.AppendUvarint(after.Append((*scratch)[:0]), uint64(id)), body...)
	if len(message) <= proto.KeptBytes {
		*scratch = message
	}
	return c.Link.Send(channel, message)
}
