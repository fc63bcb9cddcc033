package server

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// unhandledCommands counts the reliable commands of one type that were still waiting for their
// limits when their client was replaced.
type unhandledCommands struct {
	decl  *proto.Decl
	count uint64
}

// dropBacklog drops a client's waiting messages, and notes the commands among them.
func (c *Conn) dropBacklog() {
	if c.Phase != Playing && c.Phase != Closed {
		return
	}
	known := len(c.unhandled)
	for _, q := range c.backlog.queues {
		for _, m := range q.waiting[q.first:] {
			c.dropWaiting(m.id, known)
		}
	}
	for _, message, ok := c.Link.Next(); ok; _, message, ok = c.Link.Next() {
		id, _ := proto.SplitMessage(message)
		c.dropWaiting(id, known)
	}
	c.backlog = backlog{}
	for _, u := range c.unhandled[known:] {
		c.Room.Log.Warn("a client went while its commands waited for their limits, or for earlier ones", "player", c.Who.Player, "command", u.decl.Name, "count", u.count)
	}
}

// dropWaiting counts a message, in an entry of unhandled from the given one on.
func (c *Conn) dropWaiting(id, from int) {
	d := c.Table.Find(id)
	if d == nil || d.OwnerWritten || d.Kind == proto.KindGrid {
		return
	}
	c.Stats.CommandsDropped++
	c.Room.Stats.CommandsDropped++
	if d.Mode > proto.ReliableUnordered {
		return
	}
	if i := slices.IndexFunc(c.unhandled[from:], func(u unhandledCommands) bool { return u.decl == d }); i >= 0 {
		c.unhandled[from+i].count++
	} else {
		c.unhandled = append(c.unhandled, unhandledCommands{d, 1})
	}
}

// postUnhandled tells a client of the commands that the one before it lost.
func (c *Conn) postUnhandled() {
	w := &c.Room.outgoing
	for _, u := range c.unhandled {
		w.Reset()
		w.WriteString(u.decl.Name)
		w.WriteUvarint(u.count)
		_ = c.Post(proto.ChannelTimeline, proto.MessageLostCommands, w.Bytes()) // the link is new, and has room
	}
	c.unhandled = nil
}
