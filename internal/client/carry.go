package client

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file keeps the game on the screen when its room goes on in another process. What was drawn
// is carried into the new session, and stands still until that brings it. Once the server says
// that all in view has come, the rest despawns.

// resumePatience is how long a client counts as playing while it waits for the new session's first tick.
const resumePatience = time.Second

// carryOver is what a session keeps of the one before.
type carryOver struct {
	// scene says that there was one, and loaded that the game had finished its loading.
	scene, loaded bool
	// The rest is as of the last frame, and zero unless the client was playing.
	since              time.Duration
	tick, snapshotTick uint64
	drawnTick          float64
	pace               *pacing
}

// carriedTicks are the receiver's LatestTick and KnownTick of a carried entity. Its replica's start
// is what Latest gave, and previous what Get gave.
type carriedTicks struct{ latest, known uint64 }

// resuming reports that the client was playing, and has yet to run a tick in the new session.
func (c *Client) resuming() bool { return c.tick == 0 && c.carry.tick != 0 }

// knownPace is the one that the game's questions about time are answered from.
func (c *Client) knownPace() *pacing {
	if c.resuming() && !c.pace.ready() {
		return c.carry.pace
	}
	return &c.pace
}

// carryInto ends the session, and passes to the next what is on the screen or under way.
func (c *Client) carryInto(next *roomSession) {
	next.Welcome, next.carry = c.Welcome, c.carry
	if c.tick != 0 {
		next.carry = carryOver{since: c.now, tick: c.tick, snapshotTick: c.SnapshotTick(), drawnTick: c.drawnTick, pace: new(c.pace)}
	}
	next.carry.scene, next.carry.loaded = true, c.carry.loaded || c.phase >= loaded
	next.presses, next.capture = c.presses, c.capture+1
	next.writes.number = c.writes.number
	// All are drawn first, since a child is drawn from its parent.
	for _, t := range c.allTables {
		for _, r := range t.listed {
			if r.shown {
				t.draw(r)
				t.noteLatest(r)
			}
		}
	}
	for _, t := range c.allTables {
		t.carry()
	}
	for _, g := range c.allGrids {
		g.Carry()
		g.askedWhole = false
	}
	c.effects = effectQueue{dropped: c.effects.dropped}
}

// noteLatest copies what the receiver knows of an entity. Its carriedTicks are zero if that is nothing.
func (t *Table) noteLatest(r *replica) {
	if r.source == fromCarried {
		return
	}
	receiver := t.client.receiver
	row, _, _, ok := receiver.Latest(r.wireID)
	if !ok {
		r.carriedTicks = carriedTicks{}
		return
	}
	if t.decl.OwnerWritten {
		t.follow(r)
	}
	r.carriedTicks.latest, _ = receiver.LatestTick(r.wireID)
	r.carriedTicks.known = receiver.KnownTick(r.wireID)
	t.layout.Detach(r.start)
	t.unpackLatest(r.start, row)
	if r.predicted {
		t.layout.Copy(r.previous, r.value)
	} else {
		t.layout.Copy(r.previous, r.start)
	}
}

func (t *Table) carry() {
	t.carried = nil
	for _, r := range t.listed {
		r.predicted, r.onTimeline = false, false
		r.hiddenUntil, r.coastsUntil = 0, 0
		r.written = r.written && r.shown
		r.edits.restart()
		r.stopEasing()
		r.decoded = schema.Decoded{}
		clear(r.pastTicks)
		if !r.shown {
			continue
		}
		r.source = fromCarried
		if r.carriedTicks.latest != 0 {
			t.carried = append(t.carried, r)
		}
	}
	slices.SortFunc(t.carried, func(a, b *replica) int { return cmp.Compare(a.wireID, b.wireID) })
	t.writing = slices.DeleteFunc(t.writing, func(r *replica) bool { return !r.written })
	t.tidy()
	t.leaveSession()
}

// relayCarried moves the carried entities to a layout that has gained or lost the parent field
// which only a server's build has.
func (t *Table) relayCarried() {
	own := t.decl.Layout
	for _, r := range t.listed {
		drawn, value, start, previous := r.drawn, r.value, r.start, r.previous
		if r.attachment != nil {
			drawn, value = r.attachment.inWorld, r.attachment.inWorld
		}
		t.allocate(r)
		own.Copy(r.drawn, drawn)
		own.Copy(r.value, value)
		own.Copy(r.start, start)
		own.Copy(r.previous, previous)
		r.smoother, r.handover, r.pastTicks, r.attachment = nil, nil, nil, nil
		if t.resetAttachment(r); r.attachment != nil {
			r.attachment.present = true
		}
		if !r.written {
			continue
		}
		// The fields have other numbers now.
		r.edits.reset(t.layout.Schema().Fields())
		for i := range r.edits.fields {
			if !t.layout.FieldEqual(i, r.value, r.start) {
				r.edits.fields[i] = edit{base: r.carriedTicks.known, first: t.client.writes.number}
				r.edits.add(i, t.client.writes.number)
			}
		}
	}
}

// continueFrom takes a welcome's word of how the room went on. That is nil if it has no past of this client.
func (c *Client) continueFrom(went *proto.Continuation) {
	if !c.carry.scene {
		return
	}
	for _, g := range c.allGrids {
		if !c.table.Has(g.decl) {
			g.Reset()
		}
	}
	if went == nil {
		c.endPresses()
		c.predictedEffects = effectMatcher{}
	} else {
		c.presses.continueAfter(went.Presses)
	}
	for _, t := range c.allTables {
		for _, r := range t.listed {
			r.written = r.written && went != nil
			if went != nil {
				r.carriedTicks.known = min(r.carriedTicks.known, went.Tick)
				r.edits.goBack(went.Tick)
			}
		}
	}
}

// arrive is for a carried entity that the session has brought.
func (t *Table) arrive(r *replica) {
	r.changed = true
	r.editedFrom = nil
	if _, _, owned := t.ownedLatest(r); owned && r.written && t.writePatch != nil {
		t.writePatch.startFrom(r, t.client.receiver.AsSent(r.wireID, t.wireType), func(int) bool { return false })
	}
}

// dropCarried despawns the entities that the session has not brought.
func (c *Client) dropCarried() {
	for _, t := range c.allTables {
		t.carried, t.remoteVersion = nil, noVersion
		for _, r := range t.listed {
			if r.source != fromCarried {
				continue
			}
			t.announce(r, false)
			r.source, r.written = fromTimeline, false
			t.resetAttachment(r)
			if r.wireID == 0 {
				t.rejected = append(t.rejected, r.id)
			}
		}
		t.writing = slices.DeleteFunc(t.writing, func(r *replica) bool { return !r.written })
		t.tidy()
	}
}

// writesWait reports an owner's writes that cannot be sent until their entity has come. The commands
// that followed them wait too.
func (c *Client) writesWait() bool {
	waits := func(r *replica) bool { return r.source == fromCarried && r.written && r.edits.open() }
	return c.carry.scene && slices.ContainsFunc(c.allTables, func(t *Table) bool { return slices.ContainsFunc(t.writing, waits) })
}

// eachKnown is eachLatest, with the carried entities that the receiver lacks. Those have a replica and no row.
func (t *Table) eachKnown(visit func(proto.ID, snapshot.ID, schema.Row, *replica) bool) {
	carried, more := t.carried, true
	visitBefore := func(limit snapshot.ID) {
		for ; more && len(carried) > 0 && carried[0].wireID <= limit; carried = carried[1:] {
			if r := carried[0]; r.wireID < limit && r.source == fromCarried {
				more = visit(r.id, r.wireID, schema.Row{}, r)
			}
		}
	}
	t.eachLatest(func(id proto.ID, wireID snapshot.ID, row schema.Row) bool {
		visitBefore(wireID)
		more = more && visit(id, wireID, row, nil)
		return more
	})
	visitBefore(math.MaxUint64)
}
