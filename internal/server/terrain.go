package server

import (
	"time"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/terrain"
	"github.com/tickwire/tickwire/internal/world"
)

const (
	// Edits may wait in the link for editBacklog, and at least minEditBytes of them may.
	editBacklog  = 500 * time.Millisecond
	minEditBytes = 512
	// maxTerrainQueued leaves most of the link's queue to commands.
	maxTerrainQueued = 128 << 10
)

// sentTerrain is what a client has been sent of the grids.
type sentTerrain struct {
	feeds  []gridFeed
	window link.Window
	// chunksDue is when those that were last sent have had their share of a round trip.
	chunksDue time.Duration
	// lastEdit counts the channel's messages up to the last that had edits.
	lastEdit uint64
	// sinceChunks is the bytes of the messages after the last that had chunks.
	sinceChunks int
}

type gridFeed struct {
	*terrain.Feed
	decl *proto.Decl
}

// Grid implements proto.Side.
func (r *Room) Grid(d *proto.Decl) proto.Grid { return r.Part(d).(*world.Grid) }

func (c *Conn) startTerrain() {
	for _, g := range c.Room.Grids {
		if c.Table.Has(g.Decl) {
			feed := g.NewFeed()
			feed.Replaces = c.carried.scene
			c.terrain.feeds = append(c.terrain.feeds, gridFeed{feed, g.Decl})
		}
	}
}

// Feed returns what the client has been sent of a grid, or nil.
func (c *Conn) Feed(d *proto.Decl) *terrain.Feed {
	for _, f := range c.terrain.feeds {
		if f.decl == d {
			return f.Feed
		}
	}
	return nil
}

// takeTerrain passes on a client's message, unless its last tick has been sent.
func (c *Conn) takeTerrain(d *proto.Decl, body []byte) {
	if feed := c.Feed(d); feed != nil {
		c.Room.reader.Reset(body)
		feed.Receive(&c.Room.reader)
	}
}

// flushTerrain queues each client's edits and chunks, ahead of the snapshot of their tick.
func (r *Room) flushTerrain() {
	if len(r.Grids) == 0 {
		return
	}
	watched := false
	for _, c := range r.Conns {
		if c.Phase == Playing && c.joined() && len(c.terrain.feeds) > 0 {
			c.postTerrain()
			watched = true
		}
	}
	for _, g := range r.Grids {
		g.Flushed(r.Tick, watched)
	}
}

// finishTerrain queues the edits of a client's last tick.
func (c *Conn) finishTerrain() {
	c.postTerrain()
	c.terrain.feeds = nil
}

func (c *Conn) postTerrain() {
	r, t := c.Room, &c.terrain
	// Only its join puts a player somewhere.
	if len(t.feeds) == 0 || c.Peer != nil && c.Peer.Phase == world.PeerLoading {
		return
	}
	if c.Peer != nil {
		c.player.followEntities()
	}
	for i := range t.feeds {
		f := t.feeds[proto.Turn(r.Updates, i, len(t.feeds))]
		f.Look(r.Now, c.player.centres, c.player.radius)
		t.window.Gentle = f.Ready()
		window := min(t.window.Size(c.Link, proto.ChannelTerrain), maxTerrainQueued/2)
		allowance := c.terrainAllowance(window)
		edited, chunks := f.Write(&r.outgoing, r.Now, r.Tick, allowance)
		if size := len(r.outgoing.Bytes()); size > 0 {
			share := c.roundTrip * time.Duration(min(size, window)) / time.Duration(window)
			if allowance.Chunks > 0 {
				t.chunksDue = max(t.chunksDue, r.Now) + share
			}
			t.sinceChunks = min(t.sinceChunks+size+1, maxTerrainQueued)
			_ = c.Post(proto.ChannelTerrain, c.Table.MessageID(f.decl), r.outgoing.Bytes()) // there is room
		}
		if chunks {
			t.sinceChunks = 0
		}
		if edited {
			t.lastEdit = c.Link.Backlog(proto.ChannelTerrain).Sent
		}
	}
}

// terrainAllowance keeps chunks to what the path has to spare, so that neither an edit nor a
// snapshot waits behind many. They are spread over the round trip: sent together they would queue
// on the path, and the link would take that for jitter.
func (c *Conn) terrainAllowance(window int) (a terrain.Allowance) {
	r, backlog := c.Room, c.Link.Backlog(proto.ChannelTerrain)
	if !c.takesState() || backlog.Queued > maxTerrainQueued {
		return a
	}
	bytesIn := func(d time.Duration) int { return int(float64(c.Link.Rate()) * d.Seconds()) }
	a.Most = min(c.Link.Room(proto.ChannelTerrain, 0), proto.MaxMessage) - proto.MaxMessageHeader
	// A chunk takes no edit's place. That edit's chunk would have to go again, and so on without end.
	a.Edits = min(max(bytesIn(editBacklog), minEditBytes), maxTerrainQueued/2) - min(backlog.Unsent, c.terrain.sinceChunks)
	if !c.finished {
		ahead := bytesIn(max(streamBacklog, r.Interval()))
		turn := r.Now + r.Interval() - max(c.terrain.chunksDue, r.Now)
		paced := int(time.Duration(window) * turn / max(c.roundTrip, time.Millisecond))
		a.Chunks = min(window-backlog.Queued, ahead-backlog.Unsent, paced)
	}
	return a
}

// terrainMark tells a client which edits belong with the snapshot that is being sent.
func (c *Conn) terrainMark() proto.TerrainMark {
	t := &c.terrain
	for _, f := range t.feeds {
		if f.Behind() {
			return proto.TerrainBehind
		}
	}
	if t.lastEdit == 0 || t.lastEdit <= c.Link.Backlog(proto.ChannelTerrain).Delivered {
		return 0
	}
	return proto.TerrainMark(t.lastEdit)
}

// unackedTerrain counts the messages that a reloaded client will not miss, as it starts afresh.
func (c *Conn) unackedTerrain() int {
	backlog := c.Link.Backlog(proto.ChannelTerrain)
	return int(backlog.Sent - backlog.Delivered)
}
