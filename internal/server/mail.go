package server

import (
	"encoding/binary"
	"slices"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// This file is a connection's part in numbered messages, which a room that can be saved uses.

// numbering is how far a client's have got.
type numbering struct {
	// continuing says that the room was restored, and this client has yet to play in it again.
	continuing bool
	// received is what it had by then.
	received proto.Serials
	// posted is those that the link has, and may not have delivered.
	posted []postedMessage
	// told is the last durableMark's message.
	told string
	// awaitsRecord holds back the welcome until a durable checkpoint has the session.
	awaitsRecord bool
}

// postedMessage is delivered once its channel has delivered so many.
type postedMessage struct {
	serial, count uint64
	channel       int
}

// durableMark is what to tell a client once a checkpoint is durable.
type durableMark struct {
	conn    *Conn
	link    *link.Link
	message string
	awaited bool
	departs bool
}

// marks returns those for a checkpoint of the present.
func (r *Room) marks() (marks []durableMark) {
	for _, c := range r.Conns {
		if c.departure.awaitsRecord {
			marks = append(marks, durableMark{conn: c, departs: true})
		}
		if c.Peer == nil || c.Tool || c.Phase == Closed {
			continue
		}
		c.forgetDelivered()
		mark := durableMark{conn: c, link: c.Link, awaited: c.awaitsRecord}
		r.outgoing.Reset()
		c.Peer.Mail.Handled.Write(&r.outgoing)
		r.outgoing.WriteUvarint(c.Peer.Mail.Sent.Last())
		if c.Phase == Playing && string(r.outgoing.Bytes()) != c.told {
			mark.message = string(r.outgoing.Bytes())
		}
		if mark.message != "" || mark.awaited {
			marks = append(marks, mark)
		}
	}
	return marks
}

func (m durableMark) apply() {
	c := m.conn
	switch {
	case m.departs:
		c.departure.awaitsRecord = false
	case c.Link != m.link || c.Peer == nil:
	case m.awaited && c.Phase == Asking:
		c.sendWelcome()
	case m.message != "" && c.Phase == Playing && c.Post(proto.ChannelTimeline, proto.MessageDurable, []byte(m.message)) == nil:
		c.told = m.message
	}
}

func (c *Conn) forgetDelivered() {
	var delivered proto.Serials
	c.posted = slices.DeleteFunc(c.posted, func(m postedMessage) bool {
		done := m.count <= c.Link.Backlog(m.channel).Delivered
		if done {
			delivered.Add(m.serial)
		}
		return done
	})
	c.Peer.Mail.Forget(func(m world.Message) bool { return delivered.Has(m.Serial) })
}

// continuation says what stands of all that the client has done.
func (c *Conn) continuation() *proto.Continuation {
	p, mail := c.Peer, &c.Peer.Mail
	went := &proto.Continuation{Tick: c.Room.restoredAt, WentBack: mail.WentBack, Handled: mail.Handled, Sent: mail.Sent}
	if mail.WentBack {
		went.Tick = mail.WentBackTo
	}
	if !c.reloading {
		went.Presses, went.Skipped, went.Owned = p.LastPress, p.SkippedPresses, p.WritableSince(went.Tick)
	}
	return went
}

// holdForClient takes a message while the client is on its way to this process. The world keeps it.
func (c *Conn) holdForClient(m world.Message) error {
	if m.Serial != 0 && m.Decl.Kind != proto.KindRequest && c.Peer.Mail.KeptBytes+len(m.Body) > link.DefaultQueueBytes {
		return proto.ErrQueueFull
	}
	return nil
}

// sendKept queues the messages that a continuing client lacks.
func (c *Conn) sendKept() {
	mail := &c.Peer.Mail
	mail.Forget(func(m world.Message) bool {
		return c.received.Has(m.Serial) || !c.Table.Has(m.Decl) || c.checkFit(m.Decl, m.Body) != nil
	})
	for _, m := range mail.Kept {
		c.addToOutbox(m)
	}
	c.continuing, c.received = false, nil
}

// startAfresh is for a client that is a new process, and is owed nothing that the last was.
func (c *Conn) startAfresh() {
	mail := &c.Peer.Mail
	if c.continuing {
		c.lost += len(mail.Kept)
	}
	c.continuing = false
	mail.Forget(func(world.Message) bool { return true })
}

// withoutSerial returns the value in a client's message.
func (c *Conn) withoutSerial(d *proto.Decl, body []byte) []byte {
	if !c.Room.Saving || d == nil || !d.Numbered() {
		return body
	}
	serial, n := binary.Uvarint(body)
	c.player.lastSerial = max(c.player.lastSerial, serial)
	return body[max(n, 0):]
}
