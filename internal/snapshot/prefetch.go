package snapshot

import (
	"slices"

	"github.com/tickwire/tickwire/internal/prefetch"
	queue "github.com/tickwire/tickwire/internal/ring"
)

// Prefetch asks for the memory beyond the Viewer itself that a tick is likely to use.
func (v *Viewer) Prefetch() {
	queue.Prefetch(&v.sent.parts.Queue)
	queue.Prefetch(&v.sent.records.Queue)
	queue.Prefetch(&v.sent.lists.Queue)
	prefetch.Slice(v.sent.fated)
	prefetch.Slice(v.summaries)
	if v.watching {
		prefetch.Slice(v.links)
	}
	prefetch.Slice(v.own)
	prefetch.Slice(v.groups)
	prefetch.Slice(v.layouts)
	prefetch.Slice(v.contexts)
	prefetch.Slice(v.wireTypes)
}

// Expect says that Update is about to get these entities. It only saves time, by asking for
// the memory that their changes will use. A handle may be zero.
func (w *World) Expect(handles []Handle) {
	for _, h := range handles {
		prefetch.Value(h.e)
	}
	for i, h := range handles {
		if e := h.e; e != nil {
			prefetch.Value(e.latest)
			prefetch.Value(w.spareVersions[e.typ].peek(i))
			if p := &e.past; p.capacity > 0 {
				prefetch.Value(&p.entry(p.size)[0])
			}
		}
	}
	for i, h := range handles {
		if e := h.e; e != nil {
			e.latest.prefetchCells()
			w.spareVersions[e.typ].peek(i).prefetchCells()
		}
	}
}

// peek returns what get would after n other calls, or nil if that is yet to be made.
func (p *pool[T]) peek(n int) *T {
	if n >= len(p.free) {
		return nil
	}
	return p.free[len(p.free)-1-n]
}

func (v *version) prefetchCells() {
	if v != nil {
		prefetch.Slice(v.row.Cells)
		prefetch.Slice(v.quantised.Cells)
	}
}

// prefetch asks for the entries that a baseline of some age has, if the entity has changed on each tick since.
func (p *past) prefetch(age, span uint8) {
	for _, back := range [...]int32{int32(age), int32(age) + int32(span)} {
		if back <= p.size {
			prefetch.Slice(slices.Clip(p.entry(p.size - back)))
		}
	}
}

// prefetchLinks asks for those that inspectLinks is likely to read.
func (v *Viewer) prefetchLinks(suspects []int32) {
	for _, i := range suspects {
		if v.summaries[i].watch != watchRule {
			prefetch.Value(v.links[i])
		}
	}
}

// prefetchHistories asks for the baselines of all that moves, if they have some age and trend.
func (w *World) prefetchHistories(age uint8, t trend) {
	for _, e := range w.moving {
		e.past.prefetch(age, t.span)
	}
}
