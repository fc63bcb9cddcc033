package server

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

const (
	// smallestPart is the allowance below which a snapshot is not worth its headers.
	smallestPart = 8
	// budgetPerSnapshot keeps headers to about a quarter of a small budget.
	budgetPerSnapshot = 120
	// estimateUpdates is how often the link's estimates are copied.
	estimateUpdates = 8
)

// flush sends each client what is due.
func (r *Room) flush() {
	// In slow motion, what has changed since the last tick waits for the next.
	committed := r.Tick != r.Config.FirstTick && !r.Stage()
	paused := r.timeline.Rate(r.Now) == 0
	if paused && r.Tick != r.Config.FirstTick {
		r.amendPause(!committed)
		committed = true
	}
	r.flushTerrain()
	for i, c := range r.Conns {
		if r.prefetchAhead(i); c.Phase != Closed {
			c.flush(committed, paused)
		}
	}
}

// amend commits what is staged, without a tick.
func (r *Room) amend() {
	r.History.Amend()
	r.noteStatics()
}

// amendPause commits a paused room's changes. It also lets time pass for the snapshots, for
// as long as a client lacks something.
func (r *Room) amendPause(changed bool) {
	if changed {
		r.amend()
	}
	stuck := false
	for _, c := range r.Conns {
		if c.behind = false; c.replicating() {
			c.updateView()
			c.behind = c.snapshotTick != r.Tick || c.Viewer.Behind()
		}
		stuck = stuck || c.behind && c.snapshotTick == r.Tick
	}
	if stuck && !changed {
		r.amend()
	}
}

func (c *Conn) replicating() bool {
	return c.Viewer != nil && c.Phase == Playing && !c.finished && c.takesState() && c.Room.Tick != c.Room.Config.FirstTick
}

func (c *Conn) flush(committed, paused bool) {
	r := c.Room
	if c.Tool && c.Phase == Playing {
		c.takeMessages() // after the updates, so that a pause falls between two ticks
	}
	if c.Phase == Loading || c.Phase == Playing {
		c.postTimeline()
	}
	if c.Phase == Leaving || c.finished { // no more of its inputs will run
		c.reportStale(0)
	} else {
		c.reportStalePulses()
	}
	c.sendMissedEffects()
	if c.forgetBarriers(); c.Viewer != nil {
		c.Viewer.SetBarriers(c.statics.barriers)
	}
	if c.Phase >= Loading && (committed || c.finished || c.Tool) {
		if c.Viewer != nil && c.Peer != nil && (len(c.outbox.List) > 0 || c.statics.owesReady) {
			c.updateView() // what they must wait for depends on what this tick shows
		}
		c.postOutbox()
		c.postStatics()
	}
	if r.Updates%estimateUpdates == 0 {
		stats := c.Link.Stats()
		c.roundTrip, c.jitter, c.loss = stats.RTT, stats.Jitter, stats.LossOut
	}
	switch {
	case c.Phase == Leaving:
	case c.snapshotDue(paused):
		c.sendSnapshot()
		c.postCaughtUp()
	case c.feedbackDue(paused):
		if r.state = c.appendFeedback(r.state[:0]); len(r.state) <= c.Link.Allowance(r.Now) {
			c.sendFeedback()
		}
	}
	c.sendQueued()
}

func (c *Conn) sendQueued() {
	for c.feedStream(); c.Link.Pending(c.Room.Now); c.feedStream() {
		c.sendPacket(nil)
	}
}

const (
	// The largest piece of the stream fills one of the link's chunks. On a slow link they are
	// smaller, so that snapshots fit between them.
	minStreamPiece, maxStreamPiece = 64, 272
	streamPiecesPerSecond          = 16
	// streamBacklog is how far ahead of its sending the link is given the stream. It is short,
	// so that a small change need not queue behind a large one.
	streamBacklog = 20 * time.Millisecond
	// streamSlack is how far small changes may go past the window.
	streamSlack = 4 << 10
)

// feedStream tops up the link with pieces of the viewer's stream.
func (c *Conn) feedStream() {
	for r := c.Room; c.Viewer != nil && c.Viewer.Streaming(); {
		backlog, window := c.Link.Backlog(proto.ChannelStream), c.window.Size(c.Link, proto.ChannelStream)
		ahead := min(int(float64(c.Link.Rate())*streamBacklog.Seconds()), 2*link.MaxState)
		if c.Link.Stats().QueuedBytes > backlog.Queued {
			// It needs enough to fill its turn, or on a slow link other channels crowd it out.
			ahead = max(ahead, maxStreamPiece)
		}
		if backlog.Unsent > ahead || backlog.Queued > window+streamSlack || c.Link.Room(proto.ChannelStream, 0) < 2*link.MaxState {
			return
		}
		// Past the window, only what is small may still go.
		size := min(max(c.Link.Rate()/streamPiecesPerSecond, minStreamPiece), maxStreamPiece)
		if r.piece = c.Viewer.NextPiece(r.piece[:0], size, backlog.Queued < window); len(r.piece) == 0 {
			return
		}
		_ = c.Link.Send(proto.ChannelStream, r.piece) // there is room
	}
}

func (c *Conn) sendPacket(state []byte) {
	r := c.Room
	r.packet = c.Link.Packet(r.Now, r.packet[:0], state)
	r.Host.Send(c.Session, r.packet)
}

func (c *Conn) setBudget(bytesPerSecond int) {
	config := &c.Room.Config
	every := (config.TickRate + config.SnapshotRate/2) / config.SnapshotRate
	if bytesPerSecond > 0 {
		every = max(every, (config.TickRate*budgetPerSnapshot+bytesPerSecond-1)/bytesPerSecond)
	}
	c.Link.SetBudget(bytesPerSecond)
	if uint64(every) != c.snapshotEvery {
		c.snapshotEvery, c.timelineVersion = uint64(every), 0
	}
}

// postTimeline queues the timeline if the client lacks it. What a full queue refuses is
// tried again on the next update.
func (c *Conn) postTimeline() {
	r := c.Room
	if c.timelineVersion != r.timelineVersion {
		r.state = r.timeline.Append(binary.AppendUvarint(r.state[:0], c.snapshotEvery))
		if c.Post(proto.ChannelTimeline, proto.MessageTimeline, r.state) == nil {
			c.timelineVersion = r.timelineVersion
		}
	}
}

func (c *Conn) snapshotDue(paused bool) bool {
	r := c.Room
	switch {
	case !c.replicating():
		return false
	case paused:
		// The usual pace is kept, or headers would use up a small budget.
		return c.behind && (c.snapshotTick != r.Tick || c.updatesSince(c.snapshotAt) >= c.snapshotEvery)
	}
	return r.Tick/c.snapshotEvery > c.snapshotTick/c.snapshotEvery
}

// feedbackDue is for a client that no snapshot will bring it soon.
func (c *Conn) feedbackDue(paused bool) bool {
	if paused && c.behind {
		return false
	}
	if c.ping.unanswered {
		return c.Viewer == nil || paused
	}
	return paused && c.replicating() && c.updatesSince(c.feedbackAt) >= max(c.snapshotEvery, estimateUpdates)
}

// updatesSince goes by the clock, since a closed room still sends and has no updates.
func (c *Conn) updatesSince(then time.Duration) uint64 {
	interval := c.Room.Interval()
	return uint64((c.Room.Now - then + interval/2) / interval)
}

// updateView tells the viewer what the peer may see.
func (c *Conn) updateView() {
	if c.watcher != nil {
		c.watcher.updateView()
		return
	}
	r, p := c.Room, c.player
	p.follow()
	c.Viewer.SetSight(p.centres, p.radius)
	c.Viewer.SetBarriers(c.statics.barriers)
	if c.rules != r.visibilityRules {
		c.rules = r.visibilityRules
		c.Viewer.SetRule(r.ruleFor(p.peer))
	}
}

func (c *Conn) sendSnapshot() {
	r := c.Room
	c.snapshotTick, c.snapshotAt = r.Tick, r.Now
	c.updateView()
	r.state = c.appendFeedback(r.state[:0])
	allowance := c.Link.Allowance(r.Now) - len(r.state)
	if allowance < smallestPart {
		c.Viewer.Plan(0, link.MaxState-proto.MaxFeedback) // it times how long entities wait
		c.Stats.SnapshotsSkipped++
		return
	}
	// Each part after the first has a byte of feedback too.
	c.Viewer.Plan(allowance-allowance/512, link.MaxState-len(r.state))
	for first := true; ; first = false {
		state, ok := c.Viewer.NextPart(r.state, c.Link.NextSequence())
		if !ok {
			break
		}
		c.feedStream() // so that a small change goes with its record
		if r.state = state; first {
			c.hitches.noteSnapshot(c.Link.NextSequence(), r.Now)
			c.sendFeedback()
		} else {
			c.sendPacket(r.state)
		}
		r.state = (&proto.Feedback{Missed: c.inputs.report.Missed, Terrain: c.terrainMark()}).Append(r.state[:0])
	}
	c.Stats.Snapshots++
}

// sendFeedback sends r.state, which starts with feedback that is then spent.
func (c *Conn) sendFeedback() {
	c.sendPacket(c.Room.state)
	c.feedbackAt = c.Room.Now
	c.ping.unanswered, c.inputs.report.HasMargin = false, false
}

func (c *Conn) appendFeedback(b []byte) []byte {
	r, f := c.Room, c.inputs.feedback()
	if c.ping.unanswered {
		f.HasPong, f.Ping, f.Arrived, f.Answered = true, c.ping.number, c.ping.arrived, max(r.Now, c.ping.arrived)
	}
	c.ended = slices.DeleteFunc(c.ended, func(e endedSpawn) bool { return r.Tick > e.until })
	var ended [3 * proto.MaxEnded]byte
	for i, e := range c.ended {
		ended[3*i], ended[3*i+1], ended[3*i+2] = byte(e.short), byte(e.short>>8), byte(e.short>>16)
	}
	f.Ended = ended[:3*len(c.ended)]
	f.Terrain = c.terrainMark()
	return f.Append(b)
}

// endedSpawn is a predicted spawn that was removed so soon that no snapshot which
// reached its client may have held it. Unless told, the client would take it as refused.
type endedSpawn struct {
	short uint32
	until uint64
}

func (c *Conn) noteEnded(e *world.Entity) {
	const snapshots = 8
	if until := e.Born + snapshots*c.snapshotEvery; until > c.Room.Tick && len(c.ended) < proto.MaxEnded {
		c.ended = append(c.ended, endedSpawn{proto.ShortOrigin(e.Meta.Origin), until})
	}
}
