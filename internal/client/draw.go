package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file is a Table's part in drawing.

// Render yields the entities to draw on this frame.
func (t *Table) Render(yield func(proto.ID, proto.Value) bool) {
	for _, r := range t.listed {
		if r.shown && !yield(r.id, t.draw(r)) {
			return
		}
	}
}

// Drawn returns one of them and its owner, or nil.
func (t *Table) Drawn(id proto.ID) (proto.Value, proto.PeerID) {
	r := t.byID[id]
	if r == nil || !r.shown {
		return nil, 0
	}
	drawn := t.draw(r)
	return drawn, proto.PeerID(r.meta.Owner)
}

// Mine returns the drawn entity that the client controls, or else one that it owns, or zero.
func (t *Table) Mine() (owned proto.ID) {
	c := t.client
	for _, r := range t.listed {
		if !r.shown {
			continue
		}
		t.draw(r)
		if c.hasSeat(proto.Controller(&r.meta, c.tick)) {
			return r.id
		}
		if owned == 0 && proto.PeerID(r.meta.Owner) == c.ID {
			owned = r.id
		}
	}
	return owned
}

// draw returns an entity as it looks on this frame.
func (t *Table) draw(r *replica) proto.Value {
	if r.attachment != nil {
		return t.drawAttached(r)
	}
	return t.drawLocal(r)
}

// drawLocal is draw, relative to any parent.
func (t *Table) drawLocal(r *replica) proto.Value {
	if r.drawnFrame != t.client.frame {
		t.followSource(r)
		t.redraw(r)
		r.drawnFrame = t.client.frame
	}
	return r.drawn
}

// redraw sets r.drawn from the entity's source, unless that does not have it.
func (t *Table) redraw(r *replica) bool {
	meta, ok := r.meta, true
	switch r.source {
	case fromTimeline:
		meta, ok = t.drawInterpolated(r.drawn, r)
	case fromPrediction:
		t.drawPredicted(r.drawn, r, r.previous, r.value)
	case fromCoasting:
		t.drawCoasting(r)
	case fromOwner:
		ok = t.drawOwnWritten(r)
		meta = r.meta
	case fromArriving:
		meta, ok = t.drawArriving(r)
	case fromCarried:
		if r.written {
			t.layout.Copy(r.drawn, r.value)
		}
	}
	if !ok {
		return false
	}
	if !r.predicted {
		r.meta = meta
	}
	if t.decl.OwnerWritten && r.source == fromTimeline && proto.PeerID(meta.Owner) == t.client.ID {
		// It is already lost, and Mine must not offer what Write would refuse.
		_, latest, _ := t.ownedLatest(r)
		r.meta.Owner = latest.Owner
	}
	if r.handover != nil {
		// A teleport ends the ease, and so does a write, which starts from what was drawn.
		if meta.Epoch != r.drawnEpoch || r.written {
			r.handover.Clear()
		}
		r.handover.Apply(t.client.now, &r.drawn)
	}
	r.drawnEpoch = meta.Epoch
	return true
}

// drawPredicted draws the moment between two predicted ticks, with corrections eased.
func (t *Table) drawPredicted(dst proto.Value, r *replica, previous, value proto.Value) {
	// Blending backwards takes the fields that do not blend from the newer tick.
	const almostAll = 1 - 1e-9
	t.layout.Blend(dst, value, previous, min(1-t.client.fraction(), almostAll))
	if r.smoother != nil {
		t.eased = dst
		r.smoother.Apply(t.client.now, &t.eased)
	}
}

func (t *Table) drawInterpolated(dst proto.Value, r *replica) (snapshot.Meta, bool) {
	pair, ok := t.client.receiver.DrawnOne(r.wireID)
	if ok {
		t.blender.Redraw(dst, &pair, &r.decoded)
	}
	return pair.Meta, ok
}

// reach takes a change that the drawn moment has passed.
func (t *Table) reach(change snapshot.Change) {
	r := t.replica(proto.PublicID(change.ID, change.Meta))
	if r.onTimeline = change.Kind != snapshot.Despawned; r.predicted {
		return
	}
	r.wireID = change.ID
	if change.Kind == snapshot.Despawned && r.shown && r.drawnFrame+1 != t.client.frame {
		t.layout.Unpack(r.drawn, change.Row)
	}
	if change.Kind == snapshot.Despawned {
		r.source, r.coastsUntil = fromTimeline, 0
	}
	r.changed = change.Kind == snapshot.Changed
	t.refresh(r)
}

// present shows and hides the entities that prediction made or ended.
func (t *Table) present() {
	c := t.client
	for _, r := range t.predicted {
		t.refresh(r)
	}
	for _, r := range t.retired {
		if r.hiddenUntil != 0 && c.drawnTick > float64(r.hiddenUntil) {
			r.hiddenUntil = 0
		}
		t.refresh(r)
	}
	t.retired = slices.DeleteFunc(t.retired, func(r *replica) bool { return r.hiddenUntil == 0 && r.source != fromCoasting })
	for _, id := range t.rejected {
		for _, handle := range t.OnReject {
			handle(id)
		}
	}
	if t.rejected = t.rejected[:0]; t.untidy {
		t.tidy()
	}
}

// refresh brings an entity's presence up to date, and tells the game.
func (t *Table) refresh(r *replica) {
	if r.hiddenUntil == 0 && (r.predicted || r.onTimeline || r.coastsUntil != 0) {
		t.followSource(r)
	}
	show := r.alive
	if !r.predicted {
		show = (r.onTimeline || r.source == fromCoasting || r.source == fromCarried) && r.hiddenUntil == 0
		t.untidy = t.untidy || !show
	}
	if r.attachment != nil {
		r.attachment.present = show // presentAttached does the rest, once its parent is up to date
		return
	}
	t.announce(r, show)
}

// announce shows or hides an entity, and runs the game's handlers.
func (t *Table) announce(r *replica, show bool) {
	handlers := t.OnChange
	switch {
	case show && !r.shown:
		handlers = t.OnSpawn
	case !show && r.shown:
		handlers, r.drawnFrame = t.OnDespawn, t.client.frame
		for _, w := range t.watches {
			w.forget(r.id)
		}
	case !show || !r.changed:
		handlers = nil
	}
	r.shown, r.changed = show, false
	for _, handle := range handlers {
		handle(r.id, t.draw(r))
	}
}

// RenderOwned is Render, with each entity's owner.
func (t *Table) RenderOwned(take func(proto.ID, proto.PeerID, proto.Value)) {
	for _, r := range t.listed {
		if r.shown {
			drawn := t.draw(r)
			take(r.id, proto.PeerID(r.meta.Owner), drawn)
		}
	}
}

// MostDrawn is at least the number of entities that Render yields.
func (t *Table) MostDrawn() int { return len(t.listed) }
