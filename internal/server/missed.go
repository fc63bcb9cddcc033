package server

import (
	"bytes"
	"slices"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// missedEffects is those that were emitted while a client was reconnecting. It is sent the fresh
// ones when it is back, and only a count of the rest, so that a long absence leaves no backlog.
type missedEffects struct {
	fresh []missedEffect // oldest first
	bytes int
	// stale counts by the index of the declaration. It is nil unless some effect has been missed.
	stale []uint64
}

type missedEffect struct {
	world.Message
	tick uint64
}

func (e *missedEffect) size() int { return len(e.Body) + proto.QueuedOverhead }

func (c *Conn) holdEffect(m world.Message) {
	r, missed := c.Room, &c.missed
	if missed.stale == nil {
		missed.stale = make([]uint64, len(r.Game.Decls))
	}
	m.Body, m.Names = bytes.Clone(m.Body), slices.Clone(m.Names)
	e := missedEffect{m, r.Tick}
	missed.fresh = append(missed.fresh, e)
	missed.bytes += e.size()
	c.ageMissedEffects()
}

func (c *Conn) ageMissedEffects() {
	r, missed := c.Room, &c.missed
	for ; len(missed.fresh) > 0; missed.fresh = missed.fresh[1:] {
		e := &missed.fresh[0]
		if r.Tick-e.tick <= r.mostTicksIn(proto.StaleEffect) && missed.bytes <= link.DefaultQueueBytes {
			return
		}
		missed.stale[e.Decl.Index]++
		missed.bytes -= e.size()
		*e = missedEffect{}
	}
}

// sendMissedEffects does nothing until the client is back.
func (c *Conn) sendMissedEffects() {
	r, missed := c.Room, &c.missed
	if missed.stale == nil || !c.watching() {
		return
	}
	c.ageMissedEffects()
	for _, e := range missed.fresh {
		if (network{r}).Send(c.Peer, e.Message) != nil {
			missed.stale[e.Decl.Index]++
		}
	}
	for _, d := range c.Table.ByWire {
		if count := missed.stale[d.Index]; count > 0 {
			r.outgoing.Reset()
			r.outgoing.WriteUvarint(uint64(c.Table.MessageID(d)))
			r.outgoing.WriteUvarint(count)
			_ = c.Post(proto.ChannelTimeline, proto.MessageSkippedEffects, r.outgoing.Bytes()) // the link keeps room for a channel that holds little
		}
	}
	*missed = missedEffects{}
}
