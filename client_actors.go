package tickwire

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/predict"
	"github.com/tickwire/tickwire/wire"
)

// This file is a clientTable's part in running ticks and reconciling.

// pastTicks is how many predictions are kept, to explain a correction.
const pastTicks = 64

func (t *clientTable[T]) predicting() bool { return len(t.actors) > 0 }

func (t *clientTable[T]) beginTick() {
	for _, r := range t.actors {
		if r.alive {
			t.codec.Copy(&r.previous, &r.value)
		}
	}
}

func (t *clientTable[T]) endTick() {
	c := t.client
	for _, r := range t.actors {
		if !r.alive {
			continue
		}
		t.codec.Clamp(&r.value)
		if !c.step.replaying && len(t.onChange) > 0 {
			r.changed = r.changed || !t.codec.Equal(&r.previous, &r.value)
		}
		if c.explaining() {
			if r.past == nil {
				r.past = make([]pastState[T], pastTicks)
			}
			then := &r.past[c.step.Tick%pastTicks]
			then.tick = c.step.Tick
			t.codec.Copy(&then.value, &r.value)
		}
	}
}

// inTurn yields the live predicted entities in this tick's order for rules. As on the
// server, that leaves out those that the running rule spawns.
func (t *clientTable[T]) inTurn(yield func(*replica[T]) bool) {
	c := t.client
	for i, n := 0, len(t.actors); i < n; i++ {
		if r := t.actors[turn(c.step.Tick, i, n)]; r.alive && r.bornIn != c.ruleRun && !yield(r) {
			return
		}
	}
}

func (t *clientTable[T]) begin(r *replica[T], seat uint32) {
	t.stepEpoch = r.meta.Epoch
	t.client.step.enter(r.id, &r.meta, seat, nil)
}

func (t *clientTable[T]) end(r *replica[T]) {
	c := t.client
	if clamped := t.codec.Clamp(&r.value); !c.step.replaying {
		c.stats.Clamped += uint64(clamped)
	}
	if r.meta.Epoch != t.stepEpoch {
		t.codec.Copy(&r.previous, &r.value)
	}
	c.step.leave()
}

// act returns an entity's replica, as one that is predicted.
func (t *clientTable[T]) act(id ID) *replica[T] {
	r := t.replica(id)
	if !r.predicted {
		r.predicted, r.switched, r.wasAlive, r.adopted, r.hiddenUntil = true, r.shown, false, false, 0
		t.actors = append(t.actors, r)
	}
	r.alive = true
	return r
}

func (t *clientTable[T]) spawn(s *Step, state *T) ID {
	c := t.client
	if s == nil || s.seatID == 0 {
		return 0
	}
	count := &c.spawned[seatIndex(s.seatID)]
	if *count++; *count > maxPredictedSpawns {
		return 0
	}
	meta := snapshot.Meta{Owner: uint32(c.id), Origin: origin(s.Tick, s.seatID, *count)}
	id := publicID(0, meta)
	if t.wireType < 0 || !predicts(c.id, t.decl, &meta) {
		return id
	}
	r := t.act(id)
	r.meta, r.born, r.bornIn = meta, s.Tick, c.ruleRun
	t.scratch = *state
	t.codec.Copy(&r.storage, &t.scratch)
	r.value = r.storage
	t.codec.Copy(&r.previous, &t.scratch)
	t.scratch = *new(T)
	return id
}

func (t *clientTable[T]) despawn(id ID) {
	if r := t.byID[id]; r != nil && r.predicted && t.decl.kind != kindSingle {
		r.alive = false
	}
}

func (t *clientTable[T]) rewind() {
	for _, r := range t.actors {
		t.codec.Copy(&r.was, &r.value)
		r.wasMeta, r.wasAlive = r.meta, r.alive
		r.alive, r.adopted, r.wrong = false, false, nil
	}
}

func (t *clientTable[T]) adopt(wireID snapshot.ID, row wire.Row, meta snapshot.Meta) {
	c := t.client
	if !predicts(c.id, t.decl, &meta) {
		return
	}
	r := t.act(publicID(wireID, meta))
	r.wireID, r.meta, r.adopted = wireID, meta, true
	t.codec.Copy(&r.storage, &r.value) // for the fields that are not sent
	t.codec.Unpack(&r.storage, row)
	r.value = r.storage
	t.codec.Copy(&r.previous, &r.value)
	if r.past != nil && r.wasAlive {
		if then := &r.past[c.settled%pastTicks]; then.tick == c.settled && t.codec.Differs(&then.value, &r.value) {
			r.wrong = t.codec.Diff(&then.value, &r.value, false)
		}
	}
}

// dropUnadopted stops predicting what the server's state does not hold, except for
// spawns that are still in its future.
func (t *clientTable[T]) dropUnadopted() {
	c := t.client
	t.actors = slices.DeleteFunc(t.actors, func(r *replica[T]) bool {
		if r.adopted || (r.wireID == 0 && r.born > c.settled) {
			return false
		}
		r.predicted = false
		if _, _, _, exists := c.receiver.At(r.wireID, c.settled); exists {
			r.switched = r.wasAlive
		} else {
			r.hiddenUntil = c.settled
		}
		if r.wireID == 0 && !c.noPrediction && !slices.Contains(c.ended, shortOrigin(r.meta.Origin)) {
			t.rejected = append(t.rejected, r.id)
		}
		t.retired = append(t.retired, r)
		return true
	})
	slices.SortFunc(t.actors, func(a, b *replica[T]) int { return cmp.Compare(a.rank(), b.rank()) })
}

// easeErrors compares the prediction after a replay with what it was before.
func (t *clientTable[T]) easeErrors() (corrected bool) {
	c := t.client
	for _, r := range t.actors {
		switch {
		case !r.alive || !r.wasAlive:
		case c.unsettled || r.meta.Epoch != r.wasMeta.Epoch:
			r.stopEasing()
			r.changed = true
		case t.codec.Differs(&r.was, &r.value):
			if r.smoother == nil {
				r.smoother = predict.NewSmoother(predict.Tagged(t.codec), *c.config.Ease)
			}
			r.smoother.Correct(c.now, &r.was, &r.value)
			// A frozen entity follows the server by design.
			if r.changed = true; !r.meta.Frozen && !r.wasMeta.Frozen {
				corrected = true
				t.explain(r)
			}
		}
	}
	return corrected
}

func (t *clientTable[T]) explain(r *replica[T]) {
	c := t.client
	if !c.explaining() {
		return
	}
	fields := r.wrong
	if fields == nil {
		// The snapshot's tick was predicted rightly, and news of others changed what follows.
		fields = t.codec.Diff(&r.was, &r.value, false)
	}
	missed := c.missedAt != 0 && c.settled <= c.missedAt+2*c.pace.snapshotEvery
	c.corrections = append(c.corrections, Correction{c.settled, r.id, t.decl.name, fields, missed})
}
