package tickwire

import (
	"encoding/binary"
	"slices"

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
	for _, c := range r.conns {
		if c.stage == connLeaving {
			c.sendQueued()
		} else if c.stage != connClosed {
			c.flush()
		}
	}
}

func (c *connection) flush() {
	r := c.room
	if c.tool && c.stage == connPlaying {
		c.takeMessages() // after the beats, so that a pause falls between two ticks
	}
	if c.stage >= connLoading {
		c.postUpdates()
	}
	if r.beats%estimateBeats == 0 {
		stats := c.link.Stats()
		c.roundTrip, c.jitter, c.loss = stats.RTT, stats.Jitter, stats.LossOut
	}
	switch {
	case c.snapshotDue():
		c.sendSnapshot()
	case c.pong.hasPong && (c.viewer == nil || r.timeline.Rate(r.now) == 0):
		if r.state = c.appendFeedback(r.state[:0]); len(r.state) <= c.link.Allowance(r.now) {
			c.sendFeedback()
		}
	}
	c.sendQueued()
}

func (c *connection) sendQueued() {
	for c.link.Pending(c.room.now) {
		c.sendPacket(nil)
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

// postUpdates queues the timeline and the statics that the client lacks. What a full
// queue refuses is tried again on the next beat.
func (c *connection) postUpdates() {
	r := c.room
	if c.timelineVersion != r.timelineVersion {
		r.state = r.timeline.Append(binary.AppendUvarint(r.state[:0], c.snapshotEvery))
		if c.post(channelTimeline, messageTimeline, r.state) == nil {
			c.timelineVersion = r.timelineVersion
		}
	}
	if c.postStatics() {
		c.ready = c.ready || c.post(channelOrdered, messageReady, nil) == nil
	}
}

// postStatics reports whether the client now has every static queued.
func (c *connection) postStatics() bool {
	for i, static := range c.room.statics {
		if c.staticVersions[i] == static.version || !c.table.has(static.decl) {
			continue
		}
		if c.link.Stats().QueuedBytes+len(static.body) > link.DefaultQueueBytes ||
			c.post(channelOrdered, c.table.messageID(static.decl), static.body) != nil {
			return false
		}
		c.staticVersions[i] = static.version
	}
	return true
}

func (c *connection) snapshotDue() bool {
	r := c.room
	switch {
	case c.viewer == nil || c.away || r.tick == r.config.FirstTick:
		return false
	case r.timeline.Rate(r.now) == 0:
		// No later snapshot will make up for a lost one. Repeats keep to the usual pace, or
		// their headers would use up a small budget.
		waited := c.beatsSinceSnapshot()
		return c.snapshotTick != r.tick || waited >= c.snapshotEvery && (waited >= estimateBeats || c.viewer.Behind())
	}
	return r.tick/c.snapshotEvery > c.snapshotTick/c.snapshotEvery
}

// beatsSinceSnapshot goes by the clock, since a closed room still sends and has no beats.
func (c *connection) beatsSinceSnapshot() uint64 {
	beat := c.room.interval()
	return uint64((c.room.now - c.snapshotAt + beat/2) / beat)
}

func (c *connection) sendSnapshot() {
	r, p := c.room, c.peer
	if c.snapshotTick == r.tick {
		c.viewer.Linger(c.beatsSinceSnapshot())
	}
	c.snapshotTick, c.snapshotAt = r.tick, r.now
	p.follow()
	c.viewer.SetSight(p.sight.centres, p.sight.radius)
	if c.rules != r.visibilityRules {
		c.rules = r.visibilityRules
		c.viewer.SetRule(r.ruleFor(p))
	}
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
