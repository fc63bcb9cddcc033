package snapshot

import (
	"cmp"
	"math"
	"slices"
)

// MaxVisible is the most entities that a client is shown. It is spared the least important
// of any more.
const MaxVisible = 1 << 17

// rank orders entities by importance. Among equals the older comes first, so that the
// choice is steady.
type rank struct {
	importance float64
	id         ID
}

func (a rank) compare(b rank) int {
	return cmp.Or(cmp.Compare(b.importance, a.importance), cmp.Compare(a.id, b.id))
}

// cutoff is the last entity that a crowded view has room for.
type cutoff struct {
	rank
	active  bool
	at      uint64
	leftOut int
}

// LeftOut is how many more entities the client would be shown, but for MaxVisible.
func (v *Viewer) LeftOut() int { return v.cutoff.leftOut }

func (v *Viewer) rank(e *entity) rank {
	if v.world.layouts[e.typ].Single || v.owns(e) || v.predicts(e) == Controlled {
		return rank{math.Inf(1), e.id}
	}
	return rank{v.weight(e), e.id}
}

// weight is how much an entity matters to this client.
func (v *Viewer) weight(e *entity) float64 {
	weight := v.world.layouts[e.typ].Priority
	if radius := v.sight.radius; e.placed && radius > 0 {
		weight /= 1 + 3*math.Sqrt(v.sight.nearest(&e.position))/radius
	}
	return weight
}

// needsCull reports that too much is in view, or that the last cutoff is a second old.
func (v *Viewer) needsCull() bool {
	if v.cutoff.active && v.world.tick >= v.cutoff.at+v.world.tickRate {
		return true
	}
	most := v.world.maxVisible + v.world.maxVisible/16*count(v.cutoff.active)
	return len(v.links) > most && v.Stats().Visible > most
}

// cull sets the cutoff afresh, for the next survey to apply.
func (v *Viewer) cull() {
	w := v.world
	v.cutoff = cutoff{at: w.tick}
	var ranks []rank
	for _, e := range w.slots[1:] {
		if v.wouldShow(e) {
			ranks = append(ranks, v.rank(e))
		}
	}
	if v.cutoff.leftOut = max(len(ranks)-w.maxVisible, 0); v.cutoff.leftOut > 0 {
		slices.SortFunc(ranks, rank.compare)
		v.cutoff.rank, v.cutoff.active = ranks[w.maxVisible-1], true
	}
	v.surveyed = 0
}
