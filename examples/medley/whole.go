package medley

import (
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/sim/faults"
)

// This file checks that large and growing state arrives whole, and that nothing starves.

// hoard is state with no declared limit. Sum changes with the rest, so a cut or a mix of
// two states shows.
type hoard struct {
	Items []uint32
	Label string
	Sum   uint32
}

func (h *hoard) sum() (sum uint32) {
	for _, item := range h.Items {
		sum = sum*31 + item + 1
	}
	for _, b := range []byte(h.Label) {
		sum = sum*31 + uint32(b)
	}
	return sum
}

// chest is a hoard that moves.
type chest struct {
	X float32 `wire:"range=0..100,step=1/16,lerp"`
	hoard
}

// runner moves on every tick, so the age of its state shows whether it is starved.
type runner struct {
	X, Y float32 `wire:"range=0..100,step=1/64,lerp"`
}

func (g *roomGame) checkHoard(where string, h *hoard) {
	if len(h.Items) > 274 {
		g.run.Count("large states checked")
	}
	if h.Sum != h.sum() {
		g.run.Breakf(faults.Wholeness, "%s has a cut or mixed hoard, of %d items and %d letters", where, len(h.Items), len(h.Label))
	}
}

// changeHoard grows, edits or shrinks the hoard of a chest, a pawn or the score.
func (r *roomServer) changeHoard() {
	rng := r.rng
	h := pick(rng, &r.chests.Get(r.room, r.Chest).hoard, &r.score.Get(r.room).hoard)
	if len(r.Peers) > 0 && rng.IntN(3) == 0 {
		if _, body := r.pawns.Of(pick(rng, r.Peers...)); body != nil {
			h = &body.Bag
		}
	}
	r.checkHoard("the server", h)
	switch choice := rng.IntN(10); {
	case 4*len(h.Items)+len(h.Label) > r.largestHoard:
		h.Items = h.Items[rng.IntN(len(h.Items)+1):]
		h.Label = h.Label[:len(h.Label)/2]
	case choice < 2 && len(h.Items) > 0:
		h.Items[rng.IntN(len(h.Items))] = rng.Uint32()
	case choice == 2:
		h.Label += strings.Repeat("é", rng.IntN(r.largestHoard/8))
	default:
		for range 1 + rng.IntN(pick(rng, 2, 8, r.largestHoard/12)) {
			h.Items = append(h.Items, rng.Uint32())
		}
	}
	h.Label = strings.ToValidUTF8(h.Label, "")
	h.Sum = h.sum()
}

func (r *roomServer) moveRunners(s *tickwire.Step) {
	for _, it := range r.runners.All(s) {
		it.X, it.Y = r.place(), r.place()
	}
}

func (p *player) checkHoards() {
	for _, c := range p.chests.Render(p.client) {
		p.checkHoard("a client's chest", &c.hoard)
	}
	for _, body := range p.pawns.Render(p.client) {
		p.checkHoard("a client's pawn", &body.Bag)
	}
	drawn := p.score.Render(p.client)
	p.checkHoard("a client's score", &drawn.hoard)
}

// checkRunners verifies that in steady play the predicted balls leave room for the rest.
func (p *player) checkRunners() {
	// The budget is BudgetLargeWorld's for each tick at 60 Hz, where this is a second.
	const oldest = 60
	for id := range p.runners.Render(p.client) {
		p.run.Count("ages checked")
		if tick, _ := p.runners.LatestTick(p.client, id); tick+oldest < p.client.SnapshotTick() {
			p.run.Breakf(faults.Wholeness, "peer %d has runner %d from %d ticks ago", p.client.ID(), id, p.client.SnapshotTick()-tick)
		}
	}
}
