package server

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
)

// Statics travel on a channel of their own, and take effect at the ready message that follows
// them. A tick that changes one is a barrier: the client shows its spawns, despawns and
// teleports, and later spawns, only together with the new statics.

// barrierGrace is how long after it could a client may take to open a barrier.
const barrierGrace = 2 * time.Second

type sentStatics struct {
	versions []int
	// owesReady says that a ready message must follow those queued so far.
	owesReady bool
	// opening is the count of the first on its channel, or zero until that is queued.
	opening uint64
	// barriers are those that the client may not have opened, oldest first.
	barriers []snapshot.Stamp
	readies  []sentReady
}

// sentReady opens the barriers up to one, once the client has the message with this count on
// its channel, and the floor with this number.
type sentReady struct {
	barrier        snapshot.Stamp
	message, floor uint64
	arrivedAt      time.Duration
}

// notedStatic is a static's version, and the one before it.
type notedStatic struct {
	version, previous  int
	body, previousBody []byte
	// The messages are made when a client first needs them.
	whole, patch []byte
}

// message returns what brings a client up to date from the version that it has, or 0.
func (n *notedStatic) message(static *world.Static, has int) []byte {
	if static.Version != n.version { // it was set between ticks
		return append([]byte{proto.StaticWhole}, static.Body...)
	}
	if has != 0 && has == n.previous {
		if n.patch == nil {
			var w schema.Writer
			w.WriteBits(proto.StaticPatch, 8)
			static.Decl.Layout.Schema().WritePatch(&w, n.previousBody, n.body)
			n.patch, n.previousBody = w.Bytes(), nil
		}
		if len(n.patch) <= len(n.body) {
			return n.patch
		}
	}
	if n.whole == nil {
		n.whole = append([]byte{proto.StaticWhole}, n.body...)
	}
	return n.whole
}

func (s *sentStatics) newestBarrier() snapshot.Stamp {
	if len(s.barriers) == 0 {
		return 0
	}
	return s.barriers[len(s.barriers)-1]
}

// noteStatics tells the connections of the statics that the last commit changed.
func (r *Room) noteStatics() {
	stamp := r.History.Stamp()
	for i, static := range r.Statics {
		if static.Version == r.noted[i].version {
			continue
		}
		r.noted[i] = notedStatic{version: static.Version, body: static.Body, previous: r.noted[i].version, previousBody: r.noted[i].body}
		for _, c := range r.Conns {
			if (c.Phase == Loading || c.Viewer != nil && !c.finished) && c.Table.Has(static.Decl) && c.statics.newestBarrier() != stamp {
				c.statics.barriers, c.statics.owesReady = append(c.statics.barriers, stamp), true
				if c.Viewer != nil {
					c.Viewer.JoinBarrier()
				}
			}
		}
	}
}

// staticsCommitted reports false if one has been set since the last commit, and so is ahead of the entities.
func (r *Room) staticsCommitted() bool {
	for i, static := range r.Statics {
		if static.Version != r.noted[i].version {
			return false
		}
	}
	return true
}

// postStatics queues the statics that the client lacks. What a full queue refuses is tried
// again on the next update.
func (c *Conn) postStatics() {
	r, s := c.Room, &c.statics
	if !s.owesReady {
		return
	}
	for i, static := range r.Statics {
		if s.versions[i] == static.Version || !c.Table.Has(static.Decl) {
			continue
		}
		message := r.noted[i].message(static, s.versions[i])
		if len(message)+proto.MaxMessageHeader > c.Link.Room(proto.ChannelStatics, 0) ||
			c.Post(proto.ChannelStatics, c.Table.MessageID(static.Decl), message) != nil {
			return
		}
		s.versions[i] = static.Version
	}
	if c.Link.Room(proto.ChannelStatics, 0) >= proto.MaxWaitHeader+proto.MaxMessageHeader {
		c.postReady()
	}
}

func (c *Conn) postReady() {
	r, s := c.Room, &c.statics
	after := proto.WaitHeader{Ordered: c.Link.Backlog(proto.ChannelOrdered).Sent}
	ready := sentReady{barrier: s.newestBarrier()}
	if c.Viewer != nil {
		needs := c.Viewer.Needs()
		needs.Barrier()
		for _, static := range r.Statics {
			r.names = r.AppendWireIDs(r.names[:0], static.Refs)
			for _, id := range r.names {
				needs.Drawn(id)
			}
		}
		r.needs = needs.Append(r.needs[:0])
		after.Needs, ready.floor = r.needs, needs.Number()
	}
	var body [binary.MaxVarintLen64]byte
	_ = c.postAfter(proto.ChannelStatics, after, proto.MessageReady, 0, binary.AppendUvarint(body[:0], uint64(ready.barrier))) // there is room
	ready.message = c.Link.Backlog(proto.ChannelStatics).Sent
	s.readies = append(s.readies, ready)
	s.opening = cmp.Or(s.opening, ready.message)
	s.owesReady = false
}

// opened reports that the client has the first ready message, or that none has been queued.
func (c *Conn) opened() bool {
	return c.Link.Backlog(proto.ChannelStatics).Delivered >= c.statics.opening
}

// forgetBarriers drops those that the client has surely opened.
func (c *Conn) forgetBarriers() {
	s, now := &c.statics, c.Room.Now
	if len(s.readies) == 0 {
		return
	}
	delivered, opened := c.Link.Backlog(proto.ChannelStatics).Delivered, 0
	for i := range s.readies {
		ready := &s.readies[i]
		if ready.message > delivered || ready.floor > 0 && ready.floor > c.Viewer.Floor() {
			break
		}
		if ready.arrivedAt == 0 {
			ready.arrivedAt = now
		}
		if now-ready.arrivedAt > barrierGrace {
			opened = i + 1
		}
	}
	if opened > 0 {
		n, _ := slices.BinarySearch(s.barriers, s.readies[opened-1].barrier+1)
		s.barriers, s.readies = slices.Delete(s.barriers, 0, n), slices.Delete(s.readies, 0, opened)
	}
}
