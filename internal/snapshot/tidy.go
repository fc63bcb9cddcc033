package snapshot

import (
	queue "github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/wire"
)

// This file gives back the memory that a busier time has left behind.

// tidySeconds is how often that is done, and so how long memory must have been idle.
const tidySeconds = 2

func (w *World) tidy() {
	if w.tick < w.tidiedAt+tidySeconds*w.tickRate {
		return
	}
	w.tidiedAt = w.tick
	for _, e := range w.slots[1:] {
		if e.past.capacity > 2*firstEntries && e.latest != nil && e.latest.stamp.tick()+2*tidySeconds*w.tickRate < w.forgotten {
			e.past.words, e.recalledFrom = nil, e.latest.stamp.tick()
			e.past.reuse(e.past.stride)
		}
	}
	for typ := range w.layouts {
		if abandonIfIdle(&w.spareVersions[typ]) {
			w.moveVersions(typ)
		}
		if abandonIfIdle(&w.spareRecords[typ]) {
			for _, v := range w.viewers {
				v.moveRecords(typ)
			}
		}
	}
	for _, v := range w.viewers {
		queue.Trim(&v.sent.records.Queue)
		queue.Trim(&v.sent.lists.Queue)
		queue.Trim(&v.sent.rests.Queue)
	}
	queue.Trim(&w.aging.Queue)
}

// moveVersions replaces each of a type's versions with a copy. None is staged after a Commit.
func (w *World) moveVersions(typ int) {
	for _, e := range w.slots[1:] {
		if e.typ != typ || e.latest == nil {
			continue
		}
		e.latest = w.copyVersion(typ, e.latest)
		for i, v := range e.older {
			e.older[i] = w.copyVersion(typ, v)
		}
	}
}

func (w *World) copyVersion(typ int, v *version) *version {
	to := w.spareVersions[typ].get()
	to.stamp, to.until, to.meta = v.stamp, v.until, v.meta
	copyRow(to.row, v.row)
	copyRow(to.quantised, v.quantised)
	return to
}

func copyRow(to, from wire.Row) {
	copy(to.Cells, from.Cells)
	copy(to.Blobs, from.Blobs)
}

// moveRecords replaces each of a type's records with a copy.
func (v *Viewer) moveRecords(typ int) {
	for i := v.sent.records.first(); i <= v.sent.records.last(); i++ {
		if e := v.sent.records.at(i); e.link.entity.typ == typ {
			e.record = v.world.copyRecord(typ, e.record)
		}
	}
	for _, l := range v.links {
		for i, r := range l.kept {
			if r != nil && l.entity.typ == typ {
				l.kept[i] = v.world.copyRecord(typ, r)
			}
		}
	}
}

func (r *Receiver) tidy() {
	if r.newest < r.tidiedAt+tidySeconds*r.tickRate {
		return
	}
	r.tidiedAt = r.newest
	for typ := range r.byType {
		tracks := r.byType[typ].all()
		for _, t := range tracks {
			r.trimRested(t)
		}
		if !abandonIfIdle(&r.spareSamples[typ]) {
			continue
		}
		for _, t := range tracks {
			for i, s := range t.samples {
				t.samples[i] = r.copySample(typ, s)
			}
			clear(t.samples[len(t.samples):cap(t.samples)])
			if t.shown != nil {
				t.shown = r.copySample(typ, t.shown)
			}
		}
		clear(r.staged[:cap(r.staged)])
	}
	queue.Trim(&r.applied.listed.Queue)
}
