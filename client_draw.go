package tickwire

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/predict"
)

// This file is a clientTable's part in drawing.

// handoverEase hides the gap between the predicted and the interpolated moment when
// control changes. It takes at least twice that gap, so a moving entity keeps half its speed.
func (c *Client) handoverEase() predict.Ease {
	gap := time.Duration((c.position - c.drawnTick) * float64(c.interval()))
	return predict.Ease{Time: min(max(2*gap, 600*time.Millisecond), 3*time.Second)}
}

func (t *clientTable[T]) render(yield func(ID, T) bool) {
	for _, r := range t.listed {
		if r.shown && !yield(r.id, *t.draw(r)) {
			return
		}
	}
}

// draw returns an entity as it looks on this frame.
func (t *clientTable[T]) draw(r *replica[T]) *T {
	c := t.client
	if r.drawnFrame == c.frame {
		return &r.drawn
	}
	r.drawnFrame = c.frame
	if r.predicted {
		t.drawPredicted(&r.drawn, r)
	} else if !t.drawOwnWritten(r) {
		meta, ok := t.drawInterpolated(&r.drawn, r)
		if !ok {
			return &r.drawn
		}
		r.meta = meta
	}
	if r.handover != nil {
		r.handover.Apply(c.now, &r.drawn)
	}
	return &r.drawn
}

func (t *clientTable[T]) drawPredicted(dst *T, r *replica[T]) {
	// Blending backwards takes the fields that do not blend from the newer tick.
	const almostAll = 1 - 1e-9
	t.codec.Blend(dst, &r.value, &r.previous, min(1-t.client.fraction(), almostAll))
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
	t.retired = slices.DeleteFunc(t.retired, func(r *replica[T]) bool { return r.hiddenUntil == 0 })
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
	show := r.alive
	if !r.predicted {
		show = r.onTimeline && r.hiddenUntil == 0
		t.untidy = t.untidy || !show
	}
	if r.switched && show && r.shown {
		t.handOver(r)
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
	r.shown, r.changed, r.switched = show, false, false
	for _, handle := range handlers {
		handle(r.id, *t.draw(r))
	}
}

// handOver eases an entity from the moment at which it was drawn to the other one.
func (t *clientTable[T]) handOver(r *replica[T]) {
	interpolated, predicted := &t.scratch, &r.was
	meta, ok := t.drawInterpolated(interpolated, r)
	if !ok || meta.Epoch != r.meta.Epoch {
		return
	}
	t.drawPredicted(predicted, r)
	if r.handover == nil {
		r.handover = predict.NewSmoother(predict.Tagged(t.codec), predict.Ease{})
	}
	r.handover.SetEase(t.client.handoverEase())
	if r.drawnFrame = 0; r.predicted {
		r.handover.Correct(t.client.now, interpolated, predicted)
	} else {
		r.handover.Correct(t.client.now, predicted, interpolated)
	}
}
