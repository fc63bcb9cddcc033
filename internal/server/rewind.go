package server

import (
	"time"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
)

// This file is lag compensation: what a client drew as it made an input.

// View returns the moment that the client drew as it made this tick's input, in 256ths of a tick.
func (c *Conn) View() uint64 { return proto.Moment(c.inputs.view) }

func (n network) SeenTick(p *world.Peer) uint64 {
	if c := ConnOf(p); c != nil {
		return c.View()
	}
	return n.r.Tick << 8
}

func (n network) Seen(p *world.Peer, t *world.Table, into *proto.States) {
	r, c := n.r, ConnOf(p)
	if c == nil || c.Viewer == nil {
		return
	}
	r.Stats.Rewinds++
	blender := r.blender(t)
	for wireID, pair := range c.Viewer.Rewound(c.inputs.view, t.HistoryType) {
		if id := proto.PublicID(wireID, pair.Meta); id != r.Step.Entity && !proto.Predicts(p.ID, t.Decl, &pair.Meta) {
			blender.Blend(into.Add(t.Layout, id), &pair)
		}
	}
	predictable := p.Entities
	if t.Decl.Predicted {
		predictable = t.Entities
	}
	for _, e := range predictable {
		if e.Table == t && e.Alive && e.ID != r.Step.Entity && c.drawsPresent(e) {
			t.Layout.Copy(into.Add(t.Layout, e.ID), e.Value)
		}
	}
	proto.ComposeAll(t.Layout, into, c.seenLink)
	r.Debugger.Shot(c, t, *into)
}

func (n network) SeenOne(p *world.Peer, t *world.Table, id proto.ID, dst proto.Value) bool {
	c := ConnOf(p)
	if c == nil || c.Viewer == nil {
		return false
	}
	n.r.Stats.Rewinds++
	return c.rewind(t, id, dst) && proto.Compose(t.Layout, dst, c.seenLink)
}

// seenLink is a proto.Lookup of what the client drew.
func (c *Conn) seenLink(id proto.ID) (proto.Link, bool) {
	tables := c.Room.Tables // one that has gone may have been of any type
	if e := c.Room.Entity(id); e != nil {
		tables = []*world.Table{e.Table}
	}
	for _, t := range tables {
		if !t.Decl.Shared() {
			continue
		}
		if scratch := c.Room.blender(t).Result; c.rewind(t, id, scratch) {
			return proto.LinkOf(t.Layout, scratch), true
		}
	}
	return proto.Link{}, false
}

// rewind copies an entity as the client drew it, relative to any parent.
func (c *Conn) rewind(t *world.Table, id proto.ID, dst proto.Value) bool {
	r, p, e := c.Room, c.Peer, t.Find(id)
	var pair snapshot.Pair
	drawn := false
	switch {
	case e == nil: // it may have gone since it was drawn
		for wireID, other := range c.Viewer.Rewound(c.inputs.view, t.HistoryType) {
			if drawn = proto.PublicID(wireID, other.Meta) == id; drawn {
				pair = other
				break
			}
		}
	case c.drawsPresent(e):
		t.Layout.Copy(dst, e.Value)
		return true
	default:
		pair, drawn = c.Viewer.Rewind(c.inputs.view, e.WireID)
	}
	if !drawn || proto.Predicts(p.ID, t.Decl, &pair.Meta) {
		return false
	}
	r.blender(t).Blend(dst, &pair)
	return true
}

// drawsPresent reports whether the client predicts an entity, and so needs no rewind of it.
func (c *Conn) drawsPresent(e *world.Entity) bool {
	return proto.Predicts(c.Peer.ID, e.Table.Decl, &e.Meta) && c.sees(e)
}

func (r *Room) blender(t *world.Table) *proto.Blender {
	if r.blenders[t] == nil {
		r.blenders[t] = new(proto.NewBlender(t.Layout))
	}
	return r.blenders[t]
}

// slowFrame is the longest that an honest input is made after the frame it refers to.
const slowFrame = 100 * time.Millisecond

// plausibleView returns the view of an input for this tick, moved into the window
// that an honest client could have drawn. A view never goes back, so a cheat cannot
// pick the best moment for each shot, and its age is bounded by the history and by
// what this client's own round trip and jitter explain as of the input's own tick.
func (c *Conn) plausibleView(input *inputSlot) snapshot.View {
	r, claimed, margin := c.Room, input.view, input.margin
	view, oldest := claimed, r.Tick-min(r.HistoryTicks, r.Tick)
	if rate := r.timeline.Rate(r.Now); rate > 0 && c.roundTrip > 0 {
		spares := clock.Spares(c.loss*2, proto.ExtrapolationRisk, proto.MaxViewSpares)
		waiting := time.Duration(float64(c.snapshotEvery*uint64(2+spares)) / rate * float64(time.Second))
		age := c.roundTrip + 4*c.jitter + max(margin, 0) + max(waiting, r.Config.InterpolationDelay) + slowFrame
		oldest = max(oldest, input.tick-min(uint64(age.Seconds()*rate)+1, input.tick))
		// Denying packets would hold the others still at an old moment just as well.
		back := uint64((age-c.roundTrip).Seconds()*rate) + 1 + r.Tick - input.tick
		if slots := c.inputs.slots; back < min(uint64(len(slots)), r.Tick) {
			view = slots[(r.Tick-back)%uint64(len(slots))].acked.addTo(view)
		}
	}
	if last := c.inputs.view; proto.Moment(view) < proto.Moment(last) {
		view.Tick, view.Fraction = last.Tick, last.Fraction
	}
	switch {
	case view.Tick >= r.Tick:
		view.Tick, view.Fraction = r.Tick-1, 0
	case view.Tick < oldest:
		view.Tick, view.Fraction = oldest, 0
	}
	if proto.Moment(view) != proto.Moment(claimed) {
		c.Stats.ViewsClamped++
		r.Stats.ViewsClamped++
	}
	// Only a claim that no network explains counts against the player.
	gross := r.mostTicksIn(4 * time.Second)
	// A press keeps its view from as far back as the input before, which is seconds for
	// a client that waits for a slowed room to catch up.
	current := !c.hitches.explainsOldView(min(input.at, c.inputs.lastAt)) && c.roundTrip < hitchRecovery
	if claimed.Tick > r.Tick+gross || current && claimed.Tick+gross < oldest {
		c.Violate(guard.ViewTime, "claimed to be drawing a moment seconds away")
	}
	return view
}
