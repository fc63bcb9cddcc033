package server

import "github.com/tickwire/tickwire/internal/prefetch"

// fewConns is how many connections stay in the processor's cache from a tick's start to its end.
const fewConns = 32

// prefetch asks for what a tick will use of each connection. Each pass follows the pointers
// that the one before has brought in, so the room waits for memory a few times in all.
func (r *Room) prefetch() {
	for _, c := range r.Conns {
		prefetch.Value(c)
	}
	for _, c := range r.Conns {
		c.prefetchOwn()
	}
	for _, c := range r.Conns {
		c.prefetchParts()
	}
	for _, c := range r.Conns {
		c.Link.PrefetchQueue()
		for _, q := range c.backlog.queues {
			prefetch.Slice(q.waiting)
			prefetch.Slice(q.bodies)
		}
	}
}

func (c *Conn) prefetchOwn() {
	prefetch.Value(c.Link)
	prefetch.Value(c.Viewer)
	prefetch.Value(c.Peer)
	prefetch.Value(c.player)
	prefetch.Slice(c.Table.ByWire)
	prefetch.Slice(c.Table.WireIDs)
	prefetch.Slice(c.quota.ByType)
	prefetch.Slice(c.pacer.byType)
	prefetch.Slice(c.backlog.queues)
	prefetch.Slice(c.inputs.buffers)
	if slots := c.inputs.slots; len(slots) > 0 {
		next := (c.Room.Tick + 1) % uint64(len(slots))
		prefetch.Slice(slots[next:])
	}
}

func (c *Conn) prefetchParts() {
	c.Link.Prefetch()
	if c.Viewer != nil && len(c.Room.Conns) <= fewConns {
		c.Viewer.Prefetch()
	}
	for _, q := range c.backlog.queues {
		prefetch.Value(q)
	}
	for i := range c.inputs.buffers {
		b := &c.inputs.buffers[i]
		prefetch.Value(b.SeatInput)
	}
}

// prefetchAhead asks again in a large room, for the connections that send after the i'th.
func (r *Room) prefetchAhead(i int) {
	if len(r.Conns) <= fewConns {
		return
	}
	ahead := r.Conns[i+1:]
	if len(ahead) > 2 {
		prefetch.Value(ahead[2])
	}
	if len(ahead) > 1 {
		prefetch.Value(ahead[1].Link)
		prefetch.Value(ahead[1].Viewer)
	}
	if len(ahead) > 0 && ahead[0].snapshotDue(false) {
		ahead[0].Link.Prefetch()
		ahead[0].Viewer.Prefetch()
		ahead[0].Viewer.PrefetchSnapshot()
	}
}
