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
	scenePhase    scenePhase
	heldSince     time.Duration
	// The rest is as of the last frame, and zero unless the client was playing.
	since              time.Duration
	tick, snapshotTick uint64
	drawnTick          float64
	pace               *pacing
}

// scenePhase is how far the carried entities are from being all brought or dropped.
type scenePhase uint8

const (
	sceneSettled scenePhase = iota
	sceneArriving
	// sceneHeld keeps them and their statics until the session's other statics can be shown with their own
	// entities, or for resumePatience.
	sceneHeld
	// sceneOutdated is once other statics have taken effect. Those still to come belong to the old ones.
	sceneOutdated
)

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
	next.carry.scenePhase, next.carry.heldSince = sceneArriving, 0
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
	if t.decl.OwnerWritten && t.follow(r) {
		t.refreshOrigin(r)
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

// continueFrom takes a welcome's word of how the room went on. That is nil for a client that had not joined, or only watches.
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
		c.dropEffects()
	} else {
		c.continueEffects(went)
		c.presses.continueAfter(went.Presses)
		for _, run := range went.Skipped {
			c.reportStale(run.First, run.Last, run.Last+1)
		}
	}
	for _, t := range c.allTables {
		for _, r := range t.listed {
			t.continueCarried(r, went)
		}
	}
}

func (t *Table) continueCarried(r *replica, went *proto.Continuation) {
	if went == nil {
		r.written = false
		return
	}
	r.carriedTicks.known = min(r.carriedTicks.known, went.Tick)
	if went.WentBack {
		r.edits.goBack(went.Tick)
	}
	if t.decl.OwnerWritten && t.owns(r) && !went.Owned.Has(r.wireID) {
		r.meta.Owner, r.written = 0, false
	}
}

// rebaseCarried moves the origins of an owner's writes to the new server's schema.
func (t *Table) rebaseCarried() {
	for _, r := range t.listed {
		switch {
		case t.writePatch == nil:
			r.editedFrom = nil
		case t.follow(r):
			*r.origin() = t.writePatch.rebase(*r.origin(), r.value)
		}
	}
}

// noteCarriedStatics is for statics that are ready to take effect.
func (c *Client) noteCarriedStatics() {
	if c.carry.scenePhase != sceneArriving {
		return
	}
	for _, static := range c.statics {
		switch {
		case !static.differs():
		case c.resuming():
			c.carry.scenePhase = sceneHeld
		default:
			c.carry.scenePhase = sceneOutdated
		}
	}
}

// holdsScene reports whether the scene must stay as it is for another frame. If not, and it has
// waited, then the statics take effect.
func (c *Client) holdsScene() bool {
	if c.carry.scenePhase != sceneHeld {
		return false
	}
	caughtUp := func(m proto.HeldMessage) bool {
		id, _, ok := c.openMessage(&m)
		return ok && id == proto.MessageCaughtUp
	}
	c.carry.heldSince = cmp.Or(c.carry.heldSince, c.now)
	lastTickDrawn := c.receiver.Ended() && c.drawnTick >= float64(c.receiver.Newest())
	if !lastTickDrawn && c.now-c.carry.heldSince < resumePatience && !slices.ContainsFunc(c.inbox.List, caughtUp) {
		return true
	}
	c.applyStatics()
	c.carry.scenePhase = sceneOutdated
	return false
}

// dropCarried despawns the entities that the session has not brought.
func (c *Client) dropCarried() {
	c.carry.scenePhase = sceneSettled
	// One that is only slow to come must not take its writes with it.
	c.postWaiting()
	if c.mail.unposted == 0 {
		_ = c.flushWrites(proto.ChannelOrdered) // nothing else can be done about a full queue
	}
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
