package tickwire

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/snapshot"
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
	admitted  bool // the first has been queued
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

func (s *sentStatics) newestBarrier() snapshot.Stamp {
	if len(s.barriers) == 0 {
		return 0
	}
	return s.barriers[len(s.barriers)-1]
}

// noteStatics tells the connections of the statics that the last commit changed.
func (r *Room) noteStatics() {
	for _, c := range r.conns {
		changed := func(s *encodedStatic) bool { return s.changed && c.table.has(s.decl) }
		if (c.stage == connLoading || c.viewer != nil && !c.finished) && slices.ContainsFunc(r.statics, changed) {
			c.statics.barriers, c.statics.owesReady = append(c.statics.barriers, r.world.Stamp()), true
			if c.viewer != nil {
				c.viewer.JoinBarrier()
			}
		}
	}
	for _, s := range r.statics {
		s.changed = false
	}
	r.staticsChanged = false
}

// postStatics queues the statics that the client lacks. What a full queue refuses is tried
// again on the next beat.
func (c *connection) postStatics() {
	r, s := c.room, &c.statics
	if !s.owesReady {
		return
	}
	for i, static := range r.statics {
		if s.versions[i] == static.version || !c.table.has(static.decl) {
			continue
		}
		if len(static.body)+maxMessageHeader > c.link.Room(channelStatics, 0) ||
			c.post(channelStatics, c.table.messageID(static.decl), static.body) != nil {
			return
		}
		s.versions[i] = static.version
	}
	if c.link.Room(channelStatics, 0) >= maxWaitHeader+maxMessageHeader {
		c.postReady()
	}
}

func (c *connection) postReady() {
	r, s := c.room, &c.statics
	after := waitHeader{ordered: c.link.Backlog(channelOrdered).Sent}
	ready := sentReady{barrier: s.newestBarrier()}
	if c.viewer != nil {
		needs := c.viewer.Needs()
		needs.Barrier()
		for _, static := range r.statics {
			r.names = r.entities.appendWireIDs(r.names[:0], static.names)
			for _, id := range r.names {
				needs.Drawn(id)
			}
		}
		r.needs = needs.Append(r.needs[:0])
		after.needs, ready.floor = r.needs, needs.Number()
	}
	var body [binary.MaxVarintLen64]byte
	_ = c.postAfter(channelStatics, after, messageReady, binary.AppendUvarint(body[:0], uint64(ready.barrier))) // there is room
	ready.message = c.link.Backlog(channelStatics).Sent
	s.readies = append(s.readies, ready)
	s.owesReady, s.admitted = false, true
}

// forgetBarriers drops those that the client has surely opened.
func (c *connection) forgetBarriers() {
	s, now := &c.statics, c.room.now
	if len(s.readies) == 0 {
		return
	}
	delivered, opened := c.link.Backlog(channelStatics).Delivered, 0
	for i := range s.readies {
		ready := &s.readies[i]
		if ready.message > delivered || ready.floor > 0 && ready.floor > c.viewer.Floor() {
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
