package client

import (
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/report"
)

// This file is a Table's part in running ticks and reconciling.

// pastTicks is how many predictions are kept, to explain a correction.
const pastTicks = 64

func (t *Table) predicting() bool { return len(t.predicted) > 0 }

func (t *Table) beginTick() {
	for _, r := range t.predicted {
		if r.alive {
			t.layout.Copy(r.previous, r.value)
		}
	}
}

func (t *Table) endTick() {
	c := t.client
	for _, r := range t.predicted {
		if !r.alive {
			continue
		}
		t.layout.Clamp(r.value)
		if !c.step.Replaying && len(t.OnChange) > 0 {
			r.changed = r.changed || !t.layout.Equal(r.previous, r.value)
		}
		if c.explaining() {
			if r.pastTicks == nil {
				r.past, r.pastTicks = proto.NewArray(t.layout, pastTicks), make([]uint64, pastTicks)
			}
			then := int(c.step.Tick % pastTicks)
			r.pastTicks[then] = c.step.Tick
			t.layout.Copy(r.past.At(then), r.value)
		}
	}
}

// runRule runs it for the live predicted entities in this tick's order. As on the server, that
// leaves out those that the rule spawns.
func (t *Table) runRule(rule proto.Rule) {
	c, step := t.client, &t.client.step
	for i, n := 0, len(t.predicted); i < n; i++ {
		r := t.predicted[proto.Turn(step.Tick, i, n)]
		if !r.alive || r.bornIn == c.ruleRun {
			continue
		}
		var input proto.Value
		if rule.Input != nil {
			seat := proto.Controller(&r.meta, step.Tick)
			if !c.hasSeat(seat) || r.meta.Frozen {
				continue
			}
			step.SeatID, input = seat, c.Part(rule.Input).(*Input).running(proto.SeatIndex(seat))
		}
		epoch := r.meta.Epoch
		step.Entity, step.Meta = r.id, &r.meta
		rule.Run(step, r.value, input)
		if clamped := t.layout.Clamp(r.value); !step.Replaying {
			c.stats.Clamped += uint64(clamped)
		}
		if r.meta.Epoch != epoch {
			t.layout.Copy(r.previous, r.value)
		}
		step.Leave()
	}
}

// Scratch returns the value that Spawn and Write take.
func (t *Table) Scratch() proto.Value { return t.incoming }

// Spawn predicts an entity, in a rule with an input. Anywhere else it returns zero.
func (t *Table) Spawn(inStep bool) proto.ID {
	defer t.layout.Zero(t.incoming)
	c, seat := t.client, t.client.step.SeatID
	if !inStep || seat == 0 {
		return 0
	}
	count := &c.spawned[proto.SeatIndex(seat)]
	if *count++; *count > proto.MaxPredictedSpawns {
		return 0
	}
	meta := snapshot.Meta{Owner: uint32(c.ID), Origin: proto.Origin(c.inputTick(), seat+c.OriginSalt, *count)}
	id := proto.PublicID(0, meta)
	if t.wireType < 0 || c.catchingUp || !t.predictsAs(meta) {
		return id
	}
	r := t.startPredicting(id)
	r.meta, r.born, r.bornIn = meta, c.step.Tick, c.ruleRun
	t.layout.Zero(r.value)
	t.layout.Copy(r.value, t.incoming)
	t.layout.Copy(r.previous, t.incoming)
	t.layout.Copy(r.start, t.incoming)
	return id
}

// Despawn predicts the end of a predicted entity, in a rule.
func (t *Table) Despawn(id proto.ID, inStep bool) {
	if r := t.byID[id]; inStep && r != nil && r.predicted && t.decl.Kind != proto.KindSingle {
		r.alive = false
	}
}

// startPredicting returns an entity's replica, as one that is predicted.
func (t *Table) startPredicting(id proto.ID) *replica {
	r := t.replica(id)
	if !r.predicted {
		r.predicted = true
		r.wasAlive, r.adopted = false, false
		r.hiddenUntil, r.coastsUntil = 0, 0
		t.predicted = append(t.predicted, r)
	}
	r.alive = true
	return r
}

func (t *Table) rewind() {
	for _, r := range t.predicted {
		t.layout.Copy(r.was, r.value)
		t.layout.Copy(r.wasPrevious, r.previous)
		r.wasMeta, r.wasAlive = r.meta, r.alive
		r.start, r.wasStart = r.wasStart, r.start
		r.alive, r.adopted = false, false
	}
}

func (t *Table) adopt(e snapshot.Exact, row schema.Row, meta snapshot.Meta) {
	c := t.client
	if !proto.Predicts(c.ID, t.decl, &meta) {
		return
	}
	r := t.startPredicting(proto.PublicID(e.ID, meta))
	r.wireID, r.meta = e.ID, meta
	r.sample = e.Sample
	r.adopted = true
	t.layout.Detach(r.value)
	t.layout.Unpack(r.value, row)
	t.layout.Copy(r.previous, r.value)
	t.layout.Copy(r.start, r.value)
}

// dropUnadopted stops predicting what the server's state does not hold, except for
// spawns that are still in its future.
func (t *Table) dropUnadopted() {
	c := t.client
	t.predicted = slices.DeleteFunc(t.predicted, func(r *replica) bool {
		if r.adopted || (r.wireID == 0 && (r.born > c.settled || c.presses.live(r.meta.Origin>>proto.SpawnTickShift))) {
			return false
		}
		r.predicted = false
		if r.wireID == 0 {
			r.wireID = t.findSpawn(r.id)
		}
		if _, _, _, exists := c.receiver.At(r.wireID, c.settled); !exists || !r.wasAlive {
			r.hiddenUntil = c.settled
			r.source = fromTimeline
		} else {
			r.lastTick, r.coastsUntil = c.tick, c.settled+1
		}
		if r.wireID == 0 && !c.noPrediction && !slices.Contains(c.ended, proto.ShortOrigin(r.meta.Origin)) {
			t.rejected = append(t.rejected, r.id)
		}
		t.retired = append(t.retired, r)
		return true
	})
	t.sortPredicted()
}

// findSpawn returns the server's id for a predicted spawn that changed hands before any
// snapshot had it, or zero.
func (t *Table) findSpawn(spawn proto.ID) (found snapshot.ID) {
	t.eachLatest(func(id proto.ID, wireID snapshot.ID, _ schema.Row) bool {
		if id == spawn {
			found = wireID
		}
		return found == 0
	})
	return found
}

// easeErrors compares the prediction after a replay with what it was before.
func (t *Table) easeErrors() (corrected bool) {
	c := t.client
	for _, r := range t.predicted {
		if c.settled == c.tick && r.alive && r.wasAlive && r.meta.Epoch == r.wasMeta.Epoch {
			// No tick was replayed, so none has given it a state to be drawn on from.
			t.layout.Copy(r.previous, r.wasPrevious)
			t.layout.Shift(r.previous, r.was, r.value, 1)
		}
		switch {
		case !r.alive || !r.wasAlive || r.source != fromPrediction && r.shown:
		case c.unsettled || r.meta.Epoch != r.wasMeta.Epoch:
			r.stopEasing()
			r.changed = true
		case !t.layout.Differs(r.was, r.value):
		case t.reparentedByServer(r):
			r.changed = true
		case c.changingHands(&r.wasMeta, &r.meta):
			t.easeReplay(r)
			r.changed = true
		default:
			if r.smoother == nil {
				r.smoother = t.newSmoother(c.config.Ease)
			}
			r.smoother.Correct(c.now, &r.was, &r.value)
			r.changed = true
			// A frozen entity follows the server by design.
			if !r.meta.Frozen && !r.wasMeta.Frozen && t.mispredicted(r) {
				corrected = true
				t.explain(r)
			}
		}
	}
	return corrected
}

// mispredicted reports whether a replay changed any field that the prediction answers for.
func (t *Table) mispredicted(r *replica) bool {
	t.ruled.reset(t.layout.Schema())
	t.ruled.add(t.pack(r.wasStart, r.was))
	t.ruled.add(t.pack(r.start, r.value))
	return t.layout.Differs(t.withNews(r.was, r.value), r.value)
}

// withNews returns a predicted state with the true one's fields, except for those in t.ruled.
func (t *Table) withNews(predicted, truth proto.Value) proto.Value {
	t.ruled.copyOthers(t.pack(predicted, truth))
	t.layout.Unpack(t.scratch, t.rows[0])
	return t.scratch
}

func (t *Table) pack(a, b proto.Value) (_, _ schema.Row) {
	t.layout.Pack(&t.rows[0], a)
	t.layout.Pack(&t.rows[1], b)
	return t.rows[0], t.rows[1]
}

func (t *Table) explain(r *replica) {
	c := t.client
	if !c.explaining() {
		return
	}
	var fields []schema.Difference
	if then := int(c.settled % pastTicks); r.pastTicks != nil && r.adopted && r.pastTicks[then] == c.settled {
		fields = t.layout.Diff(t.withNews(r.past.At(then), r.start), r.start, false)
	}
	if fields == nil {
		// The snapshot's tick was predicted rightly, and news changed what follows.
		fields = t.layout.Diff(t.withNews(r.was, r.value), r.value, false)
	}
	c.corrections = append(c.corrections, report.Correction{
		Tick: c.settled, Entity: r.id, Type: t.decl.Name, Fields: fields, Distance: t.layout.Distance(r.was, r.value), InputMissed: c.missedLately(),
	})
}
