package terrain

import (
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
)

// A client needs a tile at several ticks at once: as each tick that it replays found it, and as
// it was at the moment that is drawn. So an edit is kept beside its chunk until neither can
// need what was there before.

// Present is the tick to Get for the newest that is known or predicted.
const Present = math.MaxUint64

// maxConfirmed bounds the server's edits that wait for their tick. Past it they take effect early.
const maxConfirmed = 1 << 17

type recentTiles struct {
	recent    []*recentTile
	byAddress map[address]*recentTile
	// inSlot counts those of all chunks by slot, which spares most reads the map.
	inSlot         []int32
	confirmedCount int
	spare          []*recentTile
	changed        []address
}

type recentTile struct {
	address
	// confirmed is the server's edits, oldest first, and predicted this client's own.
	confirmed, predicted []edit
	// own says that this client has edited it, so that it is drawn in the present.
	own   bool
	drawn tile
}

// keptSpares is how many unused records are kept for reuse.
const keptSpares = 1024

func (r *Replica) find(a address) *recentTile {
	if len(r.recent) == 0 || r.inSlot[a.slot] == 0 {
		return nil
	}
	return r.byAddress[a]
}

func (r *Replica) findOrAdd(a address) *recentTile {
	t := r.find(a)
	if t != nil {
		return t
	}
	if r.byAddress == nil {
		r.byAddress, r.inSlot = map[address]*recentTile{}, make([]int32, r.slots())
	}
	if last := len(r.spare) - 1; last >= 0 {
		t, r.spare = r.spare[last], r.spare[:last]
	} else {
		t = &recentTile{}
	}
	*t = recentTile{address: a, confirmed: t.confirmed, predicted: t.predicted, drawn: r.base(a)}
	r.recent = append(r.recent, t)
	r.byAddress[a] = t
	r.inSlot[a.slot]++
	return t
}

// during returns the edit that a rule on a tick finds, or nil. The server's edits of that same
// tick are yet to be made, perhaps by that rule.
func (t *recentTile) during(tick uint64) (found *edit) {
	for i := range t.predicted {
		if e := &t.predicted[i]; e.tick <= tick && (found == nil || e.tick >= found.tick) {
			found = e
		}
	}
	if e := t.confirmedBefore(tick); e != nil && (found == nil || e.tick >= found.tick) {
		return e
	}
	return found
}

func (t *recentTile) confirmedBefore(tick uint64) *edit {
	for i := len(t.confirmed) - 1; i >= 0; i-- {
		if t.confirmed[i].tick < tick {
			return &t.confirmed[i]
		}
	}
	return nil
}

func (r *Replica) tileDuring(a address, tick uint64) tile {
	if t := r.find(a); t != nil {
		if e := t.during(tick); e != nil {
			return e.tile
		}
	}
	return r.base(a)
}

// newest returns a tile as the server last described it.
func (r *Replica) newest(a address) tile {
	if t := r.find(a); t != nil && len(t.confirmed) > 0 {
		return t.confirmed[len(t.confirmed)-1].tile
	}
	return r.base(a)
}

// Get returns a tile as a rule on a tick finds it. It is valid until the next call.
func (r *Replica) Get(p Point, tick uint64) schema.Value {
	r.found = tile{}
	if a, ok := r.locate(p); ok {
		r.found = r.tileDuring(a, tick)
	}
	return r.found.value()
}

// Drawn returns a tile as the last Present left it. It is valid until the next call.
func (r *Replica) Drawn(p Point) schema.Value {
	a, ok := r.locate(p)
	if !ok {
		return r.zero.value()
	}
	if t := r.find(a); t != nil {
		return t.drawn.value()
	}
	r.found = r.base(a)
	return r.found.value()
}

// Predict replaces a tile with the value in Scratch from a tick on, and reports false outside the grid.
func (r *Replica) Predict(p Point, tick uint64) bool {
	a, ok := r.locate(p)
	if !ok {
		return false
	}
	next := r.public(r.quantise(&r.incoming, nil))
	if next == r.tileDuring(a, tick) {
		return true
	}
	t := r.findOrAdd(a)
	t.predicted = slices.DeleteFunc(t.predicted, func(e edit) bool { return e.tick == tick })
	t.predicted = append(t.predicted, edit{tick: tick, tile: next})
	t.own = true
	return true
}

// Rewind undoes the predicted edits that are to be replayed, which are those after from, and
// those up to answered, of which the server's own have all arrived.
func (r *Replica) Rewind(answered, from uint64) {
	for _, t := range r.recent {
		t.predicted = slices.DeleteFunc(t.predicted, func(e edit) bool { return e.tick <= answered || e.tick > from })
	}
}

// Predicting reports whether there is a predicted edit up to a tick.
func (r *Replica) Predicting(tick uint64) bool {
	for _, t := range r.recent {
		for i := range t.predicted {
			if t.predicted[i].tick <= tick {
				return true
			}
		}
	}
	return false
}

func (r *Replica) confirm(a address, tick uint64, next tile) {
	if !r.Contains(r.point(a)) {
		return
	}
	t := r.findOrAdd(a)
	t.confirmed = append(t.confirmed, edit{tick: tick, tile: next})
	r.confirmedCount++
	if r.confirmedCount > maxConfirmed {
		r.recent = slices.DeleteFunc(r.recent, func(t *recentTile) bool {
			r.fold(t, Present)
			r.noteMoved(t.chunk)
			return r.release(t)
		})
	}
}

// release lets go of a tile that has no edit left, and reports whether it did.
func (r *Replica) release(t *recentTile) bool {
	if len(t.confirmed)+len(t.predicted) > 0 {
		return false
	}
	delete(r.byAddress, t.address)
	r.inSlot[t.slot]--
	if len(r.spare) < keptSpares {
		r.spare = append(r.spare, t)
	}
	return true
}

// fold moves a tile's confirmed edits up to a tick into its chunk.
func (r *Replica) fold(t *recentTile, tick uint64) {
	n := 0
	for n < len(t.confirmed) && t.confirmed[n].tick <= tick {
		n++
	}
	if n == 0 {
		return
	}
	last := t.confirmed[n-1]
	r.setBase(t.address, last.tile)
	t.confirmed = slices.Delete(t.confirmed, 0, n)
	t.predicted = slices.DeleteFunc(t.predicted, func(e edit) bool { return e.tick <= last.tick })
	r.confirmedCount -= n
}

func (r *Replica) forgetConfirmed(chunk int32) {
	for slot := int32(0); r.confirmedCount > 0 && int(slot) < r.slots(); slot++ {
		if t := r.find(address{chunk, slot}); t != nil {
			r.confirmedCount -= len(t.confirmed)
			t.confirmed = t.confirmed[:0]
		}
	}
}

// Present moves on to a frame that draws a tick, and reports each region that then looks
// different. No replay will start before the end of the tick oldest.
func (r *Replica) Present(drawn, oldest uint64, report func(Region)) {
	r.changed = r.changed[:0]
	r.recent = slices.DeleteFunc(r.recent, func(t *recentTile) bool {
		r.fold(t, min(drawn, oldest))
		r.redraw(t, drawn)
		return r.release(t)
	})
	slices.Sort(r.moved)
	for _, number := range slices.Compact(r.moved) {
		report(r.region(number))
	}
	r.moved = r.moved[:0]
	for _, a := range r.changed {
		p := r.point(a)
		report(Region{p[0], p[1], p[2], 1, 1, 1})
	}
}

func (r *Replica) redraw(t *recentTile, tick uint64) {
	e, was := t.confirmedBefore(tick+1), t.drawn
	if t.own {
		e = t.during(Present)
	}
	if e != nil {
		t.drawn = e.tile
	} else {
		t.drawn = r.base(t.address)
	}
	if t.drawn != was {
		r.changed = append(r.changed, t.address)
	}
}
