package tickwire

import (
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
		r.predicted = true
		r.wasAlive, r.adopted = false, false
		r.hiddenUntil, r.coastsUntil = 0, 0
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
	meta := snapshot.Meta{Owner: uint32(c.id), Origin: origin(s.inputTick(), s.seatID, *count)}
	id := publicID(0, meta)
	if t.wireType < 0 || c.catchingUp || !predicts(c.id, t.decl, &meta) {
		return id
	}
	r := t.act(id)
	r.meta, r.born, r.bornIn = meta, s.Tick, c.ruleRun
	t.scratch = *state
	t.codec.Copy(&r.storage, &t.scratch)
	r.value = r.storage
	t.codec.Copy(&r.previous, &t.scratch)
	t.codec.Copy(&r.start, &t.scratch)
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
		t.codec.Copy(&r.wasPrevious, &r.previous)
		r.wasMeta, r.wasAlive = r.meta, r.alive
		r.start, r.wasStart = r.wasStart, r.start
		r.alive, r.adopted = false, false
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
	t.codec.Copy(&r.start, &r.value)
}

// dropUnadopted stops predicting what the server's state does not hold, except for
// spawns that are still in its future.
func (t *clientTable[T]) dropUnadopted() {
	c := t.client
	t.actors = slices.DeleteFunc(t.actors, func(r *replica[T]) bool {
		if r.adopted || (r.wireID == 0 && (r.born > c.settled || c.presses.live(r.meta.Origin>>spawnTickShift))) {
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
		if r.wireID == 0 && !c.noPrediction && !slices.Contains(c.ended, shortOrigin(r.meta.Origin)) {
			t.rejected = append(t.rejected, r.id)
		}
		t.retired = append(t.retired, r)
		return true
	})
	t.sortActors()
}

// findSpawn returns the server's id for a predicted spawn that changed hands before any
// snapshot had it, or zero.
func (t *clientTable[T]) findSpawn(spawn ID) (found snapshot.ID) {
	t.client.eachLatest(t.wireType, func(id ID, wireID snapshot.ID, _ wire.Row) bool {
		if id == spawn {
			found = wireID
		}
		return found == 0
	})
	return found
}

// easeErrors compares the prediction after a replay with what it was before.
func (t *clientTable[T]) easeErrors() (corrected bool) {
	c := t.client
	for _, r := range t.actors {
		switch {
		case !r.alive || !r.wasAlive || r.source != fromPrediction && r.shown:
		case c.unsettled || r.meta.Epoch != r.wasMeta.Epoch:
			r.stopEasing()
			r.changed = true
		case !t.codec.Differs(&r.was, &r.value):
		case c.changingHands(&r.wasMeta, &r.meta):
			t.easeReplay(r)
			r.changed = true
		default:
			if r.smoother == nil {
				r.smoother = predict.NewSmoother(predict.Tagged(t.codec), *c.config.Ease)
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
func (t *clientTable[T]) mispredicted(r *replica[T]) bool {
	t.ruled.reset(t.codec.Schema())
	t.ruled.add(t.pack(&r.wasStart, &r.was))
	t.ruled.add(t.pack(&r.start, &r.value))
	return t.codec.Differs(t.withNews(&r.was, &r.value), &r.value)
}

// withNews returns a predicted state with the true one's fields, except for those in t.ruled.
func (t *clientTable[T]) withNews(predicted, truth *T) *T {
	t.ruled.copyOthers(t.pack(predicted, truth))
	t.codec.Unpack(&t.scratch, t.rows[0])
	return &t.scratch
}

func (t *clientTable[T]) pack(a, b *T) (_, _ wire.Row) {
	t.codec.Pack(&t.rows[0], a)
	t.codec.Pack(&t.rows[1], b)
	return t.rows[0], t.rows[1]
}

func (t *clientTable[T]) explain(r *replica[T]) {
	c := t.client
	if !c.explaining() {
		return
	}
	var fields []wire.Difference
	if r.past != nil && r.adopted {
		if then := &r.past[c.settled%pastTicks]; then.tick == c.settled {
			fields = t.codec.Diff(t.withNews(&then.value, &r.start), &r.start, false)
		}
	}
	if fields == nil {
		// The snapshot's tick was predicted rightly, and news changed what follows.
		fields = t.codec.Diff(t.withNews(&r.was, &r.value), &r.value, false)
	}
	missed := c.missedAt != 0 && c.settled <= c.missedAt+2*c.pace.snapshotEvery
	c.corrections = append(c.corrections, Correction{c.settled, r.id, t.decl.name, fields, missed})
}
