package snapshot

import (
	"slices"
	"unsafe"

	"github.com/tickwire/tickwire/internal/prefetch"
	queue "github.com/tickwire/tickwire/internal/ring"
)

// Prefetch asks for the memory beyond the Viewer itself that a tick is likely to use.
func (v *Viewer) Prefetch() {
	queue.Prefetch(&v.sent.parts.Queue)
	queue.Prefetch(&v.sent.records.Queue)
	queue.Prefetch(&v.sent.lists.Queue)
	prefetch.Slice(v.sent.fated)
	prefetch.Slice(v.sending.ordinary)
	if v.watching {
		prefetch.Slice(v.summaries)
		prefetch.Slice(v.sending.exact)
		prefetch.Slice(v.links)
	}
	prefetch.Slice(v.own)
	prefetch.Slice(v.groups)
	prefetch.Slice(v.layouts)
	prefetch.Slice(v.contexts)
	prefetch.Slice(v.wireTypes)
}

// PrefetchSnapshot follows Prefetch, for a viewer that is about to plan.
func (v *Viewer) PrefetchSnapshot() {
	s := &v.sent
	prefetch.Whole(v.sending.ordinary)
	if v.watching || v.world.newsAt > v.surveyed {
		prefetch.Whole(v.summaries)
	}
	prefetch.Whole(v.leaveCandidates)
	prefetch.Whole(v.enterCandidates.near)
	prefetch.Whole(v.enterCandidates.ruled)
	prefetch.Slice(v.enterCandidates.centres)
	prefetch.Slice(v.sight.centres)
	if s.parts.holds(s.newestAcked) && s.newestAcked >= s.listsFrom {
		p := s.parts.at(s.newestAcked)
		list, _ := queue.View(&s.lists.Queue, p.listEnd-uint64(p.listed), int(p.listed))
		prefetch.Whole(list)
	}
}

// Expect says that Update is about to get these entities. It only saves time, by asking for
// the memory that their changes will use. A handle may be zero.
func (w *World) Expect(handles []Handle) {
	for _, h := range handles {
		prefetch.Value(h.e)
	}
	for _, h := range handles {
		if e := h.e; e != nil {
			prefetch.Value(e.latest)
			if p := &e.past; p.capacity > 0 {
				prefetch.Slice(slices.Clip(p.entry(p.size)))
			}
		}
	}
	for _, h := range handles {
		if h.e != nil && h.e.latest != nil {
			prefetch.Slice(h.e.latest.row.Cells)
			prefetch.Slice(h.e.latest.quantised.Cells)
		}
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

// manyListed is the length of a list from which asking for its baselines repays the time.
const manyListed = 16

// prefetch asks for what a part that shares no bodies will read: its model and its baselines.
func (w *partWriter) prefetch() {
	if w.plan.plain || w.plan.next == len(w.plan.queue) {
		return
	}
	if m := w.seeds.model; len(m) > 0 {
		prefetch.Bytes(unsafe.Pointer(&m[0]), uintptr(len(m))*unsafe.Sizeof(m[0]))
	}
	if len(w.listed) >= manyListed {
		for _, was := range w.listed {
			w.world.slots[was.slot].past.prefetch(w.part.span, was.span)
		}
	}
}
