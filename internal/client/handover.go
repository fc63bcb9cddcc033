package client

import (
	"time"

	"github.com/tickwire/tickwire/internal/proto"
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
	// fromCarried stays as the last session drew it, until this one brings it.
	fromCarried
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
	return seat != c.ownSeat(was.Seat) || seat != c.ownSeat(proto.Controller(is, c.tick)) ||
		(proto.PeerID(was.Owner) == c.ID) != (proto.PeerID(is.Owner) == c.ID)
}

// steers reports whether the prediction of an entity has what moves it. It has not before
// this client's turn to control it, nor once another's has begun.
func (c *Client) steers(d *proto.Decl, meta *snapshot.Meta) bool {
	seat := proto.Controller(meta, c.tick)
	thrown := meta.Origin != 0 && proto.PeerID(meta.Owner) == c.ID
	return d.Predicted || c.hasSeat(seat) || seat == 0 && (thrown || c.hasSeat(meta.Seat))
}

func (t *Table) sourceOf(r *replica) drawSource {
	c := t.client
	if r.source == fromCarried && !r.predicted && !r.onTimeline {
		return fromCarried
	}
	if t.decl.OwnerWritten {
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

func (t *Table) writtenSourceOf(r *replica) drawSource {
	c := t.client
	row, meta, owned := t.ownedLatest(r)
	if !owned {
		return fromTimeline
	}
	if r.source == fromOwner || r.written || !r.shown {
		return fromOwner
	}
	drawn, ok := t.drawInterpolated(t.scratch, r)
	t.layout.Unpack(t.blender.A, row)
	if ok && proto.PeerID(drawn.Owner) != c.ID && drawn.Epoch == meta.Epoch && t.layout.Distance(t.scratch, t.blender.A) > 0 {
		return fromArriving
	}
	return fromOwner
}

// followSource moves an entity to the source that it should now be drawn from, and eases
// it there from where the old one has it on this frame.
func (t *Table) followSource(r *replica) {
	next := t.sourceOf(r)
	if next == r.source {
		return
	}
	// What an owner wrote stays where it was last drawn.
	visible := r.shown && (r.source == fromOwner || t.redraw(r))
	epoch := r.drawnEpoch
	t.layout.Copy(r.was, r.drawn)
	if r.source == fromCarried {
		r.changed = true
		visible = visible && t.client.continued // a recording that has been sought jumps
	}
	r.source = next
	r.stopEasing()
	if visible && t.redraw(r) && r.drawnEpoch == epoch && !r.written {
		t.easeHandover(r, &r.was, &r.drawn)
	}
	r.drawnFrame = 0
}

// easeReplay eases what a change of hands did to a prediction, and with it any correction
// that is still fading.
func (t *Table) easeReplay(r *replica) {
	before, after := t.blender.A, t.blender.B
	t.drawPredicted(before, r, r.wasPrevious, r.was)
	if r.smoother != nil {
		r.smoother.Clear()
	}
	t.drawPredicted(after, r, r.previous, r.value)
	t.easeHandover(r, &t.blender.A, &t.blender.B)
}

func (t *Table) easeHandover(r *replica, was, is *proto.Value) {
	c := t.client
	if r.handover == nil {
		r.handover = t.newSmoother(predict.Ease{})
	}
	if !r.handover.Easing(c.now) {
		r.handover.SetEase(c.handoverEase())
	}
	r.handover.Correct(c.now, was, is)
}

func (t *Table) drawCoasting(r *replica) {
	t.layout.Blend(r.drawn, r.previous, r.value, max(t.client.position-float64(r.lastTick), 0))
}

// drawArriving takes what blends from the timeline, and the rest from the newest state,
// so that an early write undoes nothing else.
func (t *Table) drawArriving(r *replica) (snapshot.Meta, bool) {
	meta, ok := t.drawInterpolated(t.scratch, r)
	row, _, owned := t.ownedLatest(r)
	if !ok || !owned {
		return meta, false
	}
	t.layout.Unpack(r.drawn, row)
	t.layout.Unpack(t.blender.A, row)
	t.layout.Shift(r.drawn, t.blender.A, t.scratch, 1)
	return meta, true
}
