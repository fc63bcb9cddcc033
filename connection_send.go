package tickwire

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/link"
)

const (
	// smallestPart is the allowance below which a snapshot is not worth its headers.
	smallestPart = 8
	// budgetPerSnapshot keeps headers to about a quarter of a small budget.
	budgetPerSnapshot = 120
	// estimateBeats is how often the link's estimates are copied.
	estimateBeats = 8
)

// flush sends each client what is due.
func (r *Room) flush() {
	// In slow motion, what has changed since the last tick waits for the next.
	committed := r.tick != r.config.FirstTick && !r.stage()
	paused := r.timeline.Rate(r.now) == 0
	if paused && r.tick != r.config.FirstTick {
		r.amendPause(!committed)
		committed = true
	}
	for _, c := range r.conns {
		if c.stage != connClosed {
			c.flush(committed, paused)
		}
	}
}

// amendPause commits a paused room's changes. It also lets time pass for the snapshots, for
// as long as a client lacks something.
func (r *Room) amendPause(changed bool) {
	if changed {
		r.amend()
	}
	stuck := false
	for _, c := range r.conns {
		if c.behind = false; c.replicating() {
			c.updateView()
			c.behind = c.snapshotTick != r.tick || c.viewer.Behind()
		}
		stuck = stuck || c.behind && c.snapshotTick == r.tick
	}
	if stuck && !changed {
		r.amend()
	}
}

func (c *connection) replicating() bool {
	return c.viewer != nil && c.stage == connPlaying && !c.finished && !c.away && c.room.tick != c.room.config.FirstTick
}

func (c *connection) flush(committed, paused bool) {
	r := c.room
	if c.tool && c.stage == connPlaying {
		c.takeMessages() // after the beats, so that a pause falls between two ticks
	}
	if c.stage == connLoading || c.stage == connPlaying {
		c.postTimeline()
	}
	if c.forgetBarriers(); c.viewer != nil {
		c.viewer.SetBarriers(c.statics.barriers)
	}
	if c.stage >= connLoading && (committed || c.finished || c.tool) {
		if c.viewer != nil && c.peer != nil && (len(c.outbox.list) > 0 || c.statics.owesReady) {
			c.updateView() // what they must wait for depends on what this tick shows
		}
		c.postOutbox()
		c.postStatics()
	}
	if r.beats%estimateBeats == 0 {
		stats := c.link.Stats()
		c.roundTrip, c.jitter, c.loss = stats.RTT, stats.Jitter, stats.LossOut
	}
	switch {
	case c.stage == connLeaving:
	case c.snapshotDue(paused):
		c.sendSnapshot()
	case c.feedbackDue(paused):
		if r.state = c.appendFeedback(r.state[:0]); len(r.state) <= c.link.Allowance(r.now) {
			c.sendFeedback()
		}
	}
	c.sendQueued()
}

func (c *connection) sendQueued() {
	for c.feedStream(); c.link.Pending(c.room.now); c.feedStream() {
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
func (c *connection) feedStream() {
	for r := c.room; c.viewer != nil && c.viewer.Streaming(); {
		backlog, window := c.link.Backlog(channelStream), c.window.Size(c.link, channelStream)
		ahead := min(int(float64(c.link.Rate())*streamBacklog.Seconds()), 2*link.MaxState)
		if backlog.Unsent > ahead || backlog.Queued > window+streamSlack || c.link.Room(channelStream, 0) < 2*link.MaxState {
			return
		}
		// Past the window, only what is small may still go.
		size := min(max(c.link.Rate()/streamPiecesPerSecond, minStreamPiece), maxStreamPiece)
		if r.piece = c.viewer.NextPiece(r.piece[:0], size, backlog.Queued < window); len(r.piece) == 0 {
			return
		}
		_ = c.link.Send(channelStream, r.piece) // there is room
	}
}

func (c *connection) sendPacket(state []byte) {
	r := c.room
	r.packet = c.link.Packet(r.now, r.packet[:0], state)
	r.host.Send(c.session, r.packet)
}

func (c *connection) setBudget(bytesPerSecond int) {
	config := &c.room.config
	every := (config.TickRate + config.SnapshotRate/2) / config.SnapshotRate
	if bytesPerSecond > 0 {
		every = max(every, (config.TickRate*budgetPerSnapshot+bytesPerSecond-1)/bytesPerSecond)
	}
	c.link.SetBudget(bytesPerSecond)
	if uint64(every) != c.snapshotEvery {
		c.snapshotEvery, c.timelineVersion = uint64(every), 0
	}
}

// postTimeline queues the timeline if the client lacks it. What a full queue refuses is
// tried again on the next beat.
func (c *connection) postTimeline() {
	r := c.room
	if c.timelineVersion != r.timelineVersion {
		r.state = r.timeline.Append(binary.AppendUvarint(r.state[:0], c.snapshotEvery))
		if c.post(channelTimeline, messageTimeline, r.state) == nil {
			c.timelineVersion = r.timelineVersion
		}
	}
}

func (c *connection) snapshotDue(paused bool) bool {
	r := c.room
	switch {
	case !c.replicating():
		return false
	case paused:
		// The usual pace is kept, or headers would use up a small budget.
		return c.behind && (c.snapshotTick != r.tick || c.beatsSince(c.snapshotAt) >= c.snapshotEvery)
	}
	return r.tick/c.snapshotEvery > c.snapshotTick/c.snapshotEvery
}

// feedbackDue is for a client that no snapshot will bring it soon.
func (c *connection) feedbackDue(paused bool) bool {
	if paused && c.behind {
		return false
	}
	if c.pong.hasPong {
		return c.viewer == nil || paused
	}
	return paused && c.replicating() && c.beatsSince(c.feedbackAt) >= max(c.snapshotEvery, estimateBeats)
}

// beatsSince goes by the clock, since a closed room still sends and has no beats.
func (c *connection) beatsSince(then time.Duration) uint64 {
	beat := c.room.interval()
	return uint64((c.room.now - then + beat/2) / beat)
}

// updateView tells the viewer what the peer may see.
func (c *connection) updateView() {
	r, p := c.room, c.peer
	p.follow()
	c.viewer.SetSight(p.sight.centres, p.sight.radius)
	c.viewer.SetBarriers(c.statics.barriers)
	if c.rules != r.visibilityRules {
		c.rules = r.visibilityRules
		c.viewer.SetRule(r.ruleFor(p))
	}
}

func (c *connection) sendSnapshot() {
	r := c.room
	c.snapshotTick, c.snapshotAt = r.tick, r.now
	c.updateView()
	r.state = c.appendFeedback(r.state[:0])
	allowance := c.link.Allowance(r.now) - len(r.state)
	if allowance < smallestPart {
		c.viewer.Plan(0, link.MaxState-maxFeedback) // it times how long entities wait
		c.stats.SnapshotsSkipped++
		return
	}
	// Each part after the first has a byte of feedback too.
	c.viewer.Plan(allowance-allowance/512, link.MaxState-len(r.state))
	for first := true; ; first = false {
		state, ok := c.viewer.NextPart(r.state, c.link.NextSequence())
		if !ok {
			break
		}
		c.feedStream() // so that a small change goes with its record
		if r.state = state; first {
			c.hitches.noteSnapshot(c.link.NextSequence(), r.now)
			c.sendFeedback()
		} else {
			c.sendPacket(r.state)
		}
		r.state = (&feedback{missed: c.inputs.report.missed}).append(r.state[:0])
	}
	c.stats.Snapshots++
}

// sendFeedback sends r.state, which starts with feedback that is then spent.
func (c *connection) sendFeedback() {
	c.sendPacket(c.room.state)
	c.feedbackAt = c.room.now
	c.pong.hasPong, c.inputs.report.hasMargin = false, false
}

func (c *connection) appendFeedback(b []byte) []byte {
	r, f := c.room, c.inputs.feedback()
	if c.pong.hasPong {
		f.hasPong, f.ping, f.arrived, f.answered = true, c.pong.ping, c.pong.arrived, max(r.now, c.pong.arrived)
	}
	c.ended = slices.DeleteFunc(c.ended, func(e endedSpawn) bool { return r.tick > e.until })
	var ended [3 * maxEnded]byte
	for i, e := range c.ended {
		ended[3*i], ended[3*i+1], ended[3*i+2] = byte(e.short), byte(e.short>>8), byte(e.short>>16)
	}
	f.ended = ended[:3*len(c.ended)]
	return f.append(b)
}

// endedSpawn is a predicted spawn that was removed so soon that no snapshot which
// reached its client may have held it. Unless told, the client would take it as refused.
type endedSpawn struct {
	short uint32
	until uint64
}

func (c *connection) noteEnded(e *entity) {
	const snapshots = 8
	if until := e.born + snapshots*c.snapshotEvery; until > c.room.tick && len(c.ended) < maxEnded {
		c.ended = append(c.ended, endedSpawn{shortOrigin(e.meta.Origin), until})
	}
}
