package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/internal/snapshot"
)

// This file is a clientTable's part in drawing.

func (t *clientTable[T]) render(yield func(ID, T) bool) {
	for _, r := range t.listed {
		if r.shown && !yield(r.id, *t.draw(r)) {
			return
		}
	}
}

// draw returns an entity as it looks on this frame.
func (t *clientTable[T]) draw(r *replica[T]) *T {
	if r.drawnFrame != t.client.frame {
		t.followSource(r)
		t.redraw(r)
		r.drawnFrame = t.client.frame
	}
	return &r.drawn
}

// redraw sets r.drawn from the entity's source, unless that does not have it.
func (t *clientTable[T]) redraw(r *replica[T]) bool {
	meta, ok := r.meta, true
	switch r.source {
	case fromTimeline:
		meta, ok = t.drawInterpolated(&r.drawn, r)
	case fromPrediction:
		t.drawPredicted(&r.drawn, r, &r.previous, &r.value)
	case fromCoasting:
		t.drawCoasting(r)
	case fromOwner:
		ok = t.drawOwnWritten(r)
		meta = r.meta
	case fromArriving:
		meta, ok = t.drawArriving(r)
	}
	if !ok {
		return false
	}
	if !r.predicted {
		r.meta = meta
	}
	if t.decl.ownerWritten && r.source == fromTimeline && PeerID(meta.Owner) == t.client.id {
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
func (t *clientTable[T]) drawPredicted(dst *T, r *replica[T], previous, value *T) {
	// Blending backwards takes the fields that do not blend from the newer tick.
	const almostAll = 1 - 1e-9
	t.codec.Blend(dst, value, previous, min(1-t.client.fraction(), almostAll))
	if r.smoother != nil {
		r.smoother.Apply(t.client.now, dst)
	}
}

func (t *clientTable[T]) drawInterpolated(dst *T, r *replica[T]) (snapshot.Meta, bool) {
	pair, ok := t.client.receiver.DrawnOne(r.wireID)
	if ok {
		t.blender.blend(dst, &pair)
	}
	return pair.Meta, ok
}

// reach takes a change that the drawn moment has passed.
func (t *clientTable[T]) reach(change snapshot.Change) {
	r := t.replica(publicID(change.ID, change.Meta))
	if r.onTimeline = change.Kind != snapshot.Despawned; r.predicted {
		return
	}
	r.wireID = change.ID
	if change.Kind == snapshot.Despawned && r.shown && r.drawnFrame+1 != t.client.frame {
		t.codec.Unpack(&r.drawn, change.Row)
	}
	if change.Kind == snapshot.Despawned {
		r.source, r.coastsUntil = fromTimeline, 0
	}
	r.changed = change.Kind == snapshot.Changed
	t.refresh(r)
}

// present shows and hides the entities that prediction made or ended.
func (t *clientTable[T]) present() {
	c := t.client
	for _, r := range t.actors {
		t.refresh(r)
	}
	for _, r := range t.retired {
		if r.hiddenUntil != 0 && c.drawnTick > float64(r.hiddenUntil) {
			r.hiddenUntil = 0
		}
		t.refresh(r)
	}
	t.retired = slices.DeleteFunc(t.retired, func(r *replica[T]) bool { return r.hiddenUntil == 0 && r.source != fromCoasting })
	for _, id := range t.rejected {
		for _, handle := range t.onReject {
			handle(id)
		}
	}
	if t.rejected = t.rejected[:0]; t.untidy {
		t.tidy()
	}
}

// refresh brings an entity's presence up to date, and tells the game.
func (t *clientTable[T]) refresh(r *replica[T]) {
	if r.hiddenUntil == 0 && (r.predicted || r.onTimeline || r.coastsUntil != 0) {
		t.followSource(r)
	}
	show := r.alive
	if !r.predicted {
		show = (r.onTimeline || r.source == fromCoasting) && r.hiddenUntil == 0
		t.untidy = t.untidy || !show
	}
	handlers := t.onChange
	switch {
	case show && !r.shown:
		handlers = t.onSpawn
	case !show && r.shown:
		handlers, r.drawnFrame = t.onDespawn, t.client.frame
	case !show || !r.changed:
		handlers = nil
	}
	r.shown, r.changed = show, false
	for _, handle := range handlers {
		handle(r.id, *t.draw(r))
	}
}
