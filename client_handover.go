package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/predict"
)

// This file is what a client draws when an entity changes hands.

// drawSource is where an entity's drawn state comes from. Each is at a different moment,
// so every change from one to another is eased.
type drawSource uint8

const (
	// fromTimeline is interpolated between snapshots.
	fromTimeline drawSource = iota
	fromPrediction
	// fromCoasting carries on from a prediction that has ended, until the timeline has
	// reached the spawn or the teleport that the prediction showed.
	fromCoasting
	// fromOwner is the newest state of an OwnerWritten entity, or what this client wrote.
	fromOwner
	// fromArriving is such an entity that was moving when this client was given it. It
	// finishes that move first, or the client's writes would set it back for everyone.
	fromArriving
)

// handoverEase hides the gap between the predicted and the interpolated moment when
// control changes. It takes at least twice that gap, so a moving entity keeps half its speed.
func (c *Client) handoverEase() predict.Ease {
	gap := time.Duration((c.position - c.drawnTick) * float64(c.interval()))
	return predict.Ease{Time: min(max(2*gap, 600*time.Millisecond), 3*time.Second)}
}

// ownSeat returns a seat if it is this client's, and otherwise zero.
func (c *Client) ownSeat(seat uint32) uint32 {
	if c.hasSeat(seat) {
		return seat
	}
	return 0
}

// changingHands reports whether this client gained or lost a stake in an entity between
// two settled states, or does so in the ticks that it has predicted since.
func (c *Client) changingHands(was, is *snapshot.Meta) bool {
	seat := c.ownSeat(is.Seat)
	return seat != c.ownSeat(was.Seat) || seat != c.ownSeat(controller(is, c.tick)) ||
		(PeerID(was.Owner) == c.id) != (PeerID(is.Owner) == c.id)
}

// steers reports whether the prediction of an entity has what moves it. It has not before
// this client's turn to control it, nor once another's has begun.
func (c *Client) steers(d *declaration, meta *snapshot.Meta) bool {
	seat := controller(meta, c.tick)
	thrown := meta.Origin != 0 && PeerID(meta.Owner) == c.id
	return d.predicted || c.hasSeat(seat) || seat == 0 && (thrown || c.hasSeat(meta.Seat))
}

func (t *clientTable[T]) sourceOf(r *replica[T]) drawSource {
	c := t.client
	if t.decl.ownerWritten {
		return t.writtenSourceOf(r)
	}
	if r.predicted && c.steers(t.decl, &r.meta) {
		return fromPrediction
	}
	if !r.predicted && r.source == fromTimeline {
		return fromTimeline
	}
	pair, drawn := c.receiver.DrawnOne(r.wireID)
	switch {
	case drawn && (r.source == fromTimeline || pair.Meta.Epoch == r.meta.Epoch):
		return fromTimeline
	case r.predicted:
		return fromPrediction
	case r.shown && c.drawnTick < float64(r.coastsUntil):
		return fromCoasting
	}
	return fromTimeline
}

func (t *clientTable[T]) writtenSourceOf(r *replica[T]) drawSource {
	c := t.client
	row, meta, owned := t.ownedLatest(r)
	if !owned {
		return fromTimeline
	}
	if r.source == fromOwner || r.written || !r.shown {
		return fromOwner
	}
	drawn, ok := t.drawInterpolated(&t.scratch, r)
	t.codec.Unpack(&t.blender.a, row)
	if ok && PeerID(drawn.Owner) != c.id && drawn.Epoch == meta.Epoch && t.codec.Distance(&t.scratch, &t.blender.a) > 0 {
		return fromArriving
	}
	return fromOwner
}

// followSource moves an entity to the source that it should now be drawn from, and eases
// it there from where the old one has it on this frame.
func (t *clientTable[T]) followSource(r *replica[T]) {
	next := t.sourceOf(r)
	if next == r.source {
		return
	}
	// What an owner wrote stays where it was last drawn.
	visible := r.shown && (r.source == fromOwner || t.redraw(r))
	before, epoch := &r.was, r.drawnEpoch
	t.codec.Copy(before, &r.drawn)
	r.source = next
	r.stopEasing()
	if visible && t.redraw(r) && r.drawnEpoch == epoch && !r.written {
		t.easeHandover(r, before, &r.drawn)
	}
	r.drawnFrame = 0
}

// easeReplay eases what a change of hands did to a prediction, and with it any correction
// that is still fading.
func (t *clientTable[T]) easeReplay(r *replica[T]) {
	before, after := &t.blender.a, &t.blender.b
	t.drawPredicted(before, r, &r.wasPrevious, &r.was)
	if r.smoother != nil {
		r.smoother.Clear()
	}
	t.drawPredicted(after, r, &r.previous, &r.value)
	t.easeHandover(r, before, after)
}

func (t *clientTable[T]) easeHandover(r *replica[T], was, is *T) {
	c := t.client
	if r.handover == nil {
		r.handover = predict.NewSmoother(predict.Tagged(t.codec), predict.Ease{})
	}
	if !r.handover.Easing(c.now) {
		r.handover.SetEase(c.handoverEase())
	}
	r.handover.Correct(c.now, was, is)
}

func (t *clientTable[T]) drawCoasting(r *replica[T]) {
	t.codec.Blend(&r.drawn, &r.previous, &r.value, max(t.client.position-float64(r.lastTick), 0))
}

// drawArriving takes what blends from the timeline, and the rest from the newest state,
// so that an early write undoes nothing else.
func (t *clientTable[T]) drawArriving(r *replica[T]) (snapshot.Meta, bool) {
	meta, ok := t.drawInterpolated(&t.scratch, r)
	row, _, owned := t.ownedLatest(r)
	if !ok || !owned {
		return meta, false
	}
	t.codec.Unpack(&r.drawn, row)
	t.codec.Unpack(&t.blender.a, row)
	t.codec.Shift(&r.drawn, &t.blender.a, &t.scratch, 1)
	return meta, true
}
