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
func (p *past) prefetch(age uint8, t trend) {
	back := int32(age)
	for _, further := range [...]uint8{t.span, t.priorSpan, 0} {
		if back <= p.size {
			prefetch.Slice(slices.Clip(p.entry(p.size - back)))
		}
		back += int32(further)
	}
}

// prefetchLinks asks for those that inspectLinks is sure to read.
func (v *Viewer) prefetchLinks(passed uint8, known uint64) {
	news := v.world.news
	for i, b := range v.summaries {
		if b.watch > passed || news[b.slot] > known {
			prefetch.Value(v.links[i])
		}
	}
}
