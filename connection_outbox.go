package tickwire

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// A reliable message waits in the outbox until its tick is committed. Only then is it known
// which state the client must have before it handles the message.

// maxOutboxBytes bounds the replies that wait for room in the link.
const maxOutboxBytes = 32 << 20

type outbox struct {
	heldMessages
	byChannel [channelFirstSequenced]int
}

// enqueue takes a message that names some entities. A reply is taken even if the link is
// full, since a handler cannot try again as the sender of a command can.
func (c *connection) enqueue(d *declaration, body []byte, names []uint64) error {
	o := &c.outbox
	size := len(body) + queuedOverhead
	switch {
	case len(body) > MaxMessage+maxMessageHeader:
		return ErrTooLarge
	case d.kind != kindRequest && o.bytes+size > c.link.Room(d.channel, o.byChannel[d.channel]):
		return ErrQueueFull
	case o.bytes+size > maxOutboxBytes:
		c.close(drive.Goodbye{Reason: drive.Kicked, Text: "the client asks for replies faster than its link carries them"})
		return ErrNotConnected
	}
	m := o.add(d.channel, body)
	m.decl, m.names = d, c.room.entities.appendWireIDs(m.names[:0], names)
	o.byChannel[d.channel] += size
	c.countMessage(false, c.table.messageID(d), body)
	return nil
}

// postOutbox hands the link as many messages as it has room for.
func (c *connection) postOutbox() {
	r := c.room
	var common []byte // the needs of a message that names nothing
	c.outbox.drain(func(m *heldMessage) bool {
		size := len(m.body) + queuedOverhead
		if size > c.link.Room(m.channel, 0) {
			return false
		}
		needs := common
		if plain := len(m.names) == 0 && m.decl.kind != kindEffect; !plain {
			r.needs = c.appendNeeds(r.needs[:0], m)
			needs = r.needs
		} else if common == nil {
			r.commonNeeds = c.appendNeeds(r.commonNeeds[:0], m)
			needs, common = r.commonNeeds, r.commonNeeds
		}
		var after waitHeader
		if after.needs = needs; m.channel == channelOrdered {
			after.barrier = c.statics.newestBarrier()
		}
		if c.postAfter(m.channel, after, c.table.messageID(m.decl), m.body) != nil {
			return false
		}
		c.outbox.byChannel[m.channel] -= size
		return true
	})
}

func (c *connection) appendNeeds(dst []byte, m *heldMessage) []byte {
	if c.viewer == nil {
		return dst
	}
	needs := c.viewer.Needs()
	if m.decl.kind == kindEffect {
		for _, id := range m.names {
			needs.Drawn(id)
		}
		return needs.Append(dst)
	}
	needs.Own()
	for _, id := range c.room.entities.singles {
		needs.Latest(id)
	}
	if c.peer != nil {
		for _, e := range c.peer.entities {
			needs.Latest(e.wireID)
		}
	}
	for _, id := range m.names {
		needs.Named(id)
	}
	return needs.Append(dst)
}

// postAfter queues a message that the client handles only once it has what the header asks for.
func (c *connection) postAfter(channel int, after waitHeader, id int, body []byte) error {
	scratch := &c.room.message
	message := append(binary.AppendUvarint(after.append((*scratch)[:0]), uint64(id)), body...)
	if len(message) <= keptBytes {
		*scratch = message
	}
	return c.link.Send(channel, message)
}

// waitHeader goes before a message that the client may have to hold.
type waitHeader struct {
	// barrier is the change of statics that must have taken effect, and ordered how many
	// messages of the default lane must have had their turn.
	barrier snapshot.Stamp
	ordered uint64
	needs   []byte
}

// maxWaitHeader is the most bytes that one takes.
const maxWaitHeader = 1 + 3*binary.MaxVarintLen64 + snapshot.MaxNeedsBytes

func (h waitHeader) append(dst []byte) []byte {
	switch {
	case h.barrier != 0 || h.ordered != 0:
		dst = binary.AppendUvarint(append(dst, messageAfterStatics), uint64(h.barrier))
		dst = binary.AppendUvarint(dst, h.ordered)
	case len(h.needs) > 0:
		dst = append(dst, messageAfterState)
	default:
		return dst
	}
	return append(binary.AppendUvarint(dst, uint64(len(h.needs))), h.needs...)
}

// splitWaitHeader returns the header, if any, and the message that follows it. That is empty
// if the header is malformed.
func splitWaitHeader(message []byte) (h waitHeader, rest []byte) {
	id, body := splitMessage(message)
	if id != messageAfterState && id != messageAfterStatics {
		return h, message
	}
	in := byteReader{rest: body}
	if id == messageAfterStatics {
		h.barrier, h.ordered = snapshot.Stamp(in.uvarint()), in.uvarint()
	}
	size := in.uvarint()
	if in.failed || size > uint64(len(in.rest)) {
		return waitHeader{}, nil
	}
	h.needs = in.rest[:size]
	return h, in.rest[size:]
}
