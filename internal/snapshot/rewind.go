package snapshot

import (
	"iter"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

type rewindScratch struct {
	rows    [2]wire.Row
	clamped View // the latest to be counted
	anchors anchors
}

// anchors says where the search for each entity's samples may start, in one view.
type anchors struct {
	view View
	at   uint64 // the World's count of commits
	// The links' anchors that are past after, and up to the end of this part, hold.
	after, part uint64
}

// anchor marks the records of the first snapshot after a view's moment that the
// client had. Nothing newer can have been drawn, so a rewind starts there.
func (v *Viewer) anchor(view View) *anchors {
	a, log := &v.rewind.anchors, &v.sent
	if a.view == view && a.at == v.world.commits {
		return a
	}
	// A view is seldom more than a tick from the last, so the search starts there.
	first := log.parts.last() + 1
	if log.parts.holds(a.part) {
		first = a.part
	}
	*a = anchors{view: view, at: v.world.commits}
	for log.parts.holds(first-1) && log.parts.at(first-1).tick > view.Tick {
		first--
	}
	for first <= log.parts.last() && (log.parts.at(first).tick <= view.Tick || !log.parts.at(first).applied(view)) {
		first++
	}
	for i := first; i <= log.parts.last() && log.parts.at(i).tick == log.parts.at(first).tick; i++ {
		part := log.parts.at(i)
		applied := uint64(count(part.applied(view)))
		for j := part.start(); j <= part.end; j++ {
			log.records.at(j).link.anchor = j * applied
		}
		a.after, a.part = log.parts.at(first).start()-1, i
	}
	return a
}

// Clamp moves a view's moment into the history, and reports whether it had to.
// Rewind and Rewound do this themselves. A view is counted once however often
// it is used in a row.
func (v *Viewer) Clamp(view View) (View, bool) {
	w := v.world
	tick := max(w.pauses.gameTick(w.horizon()), min(view.Tick, w.gameTick))
	if tick == view.Tick {
		return view, false
	}
	if view != v.rewind.clamped || v.stats.ViewsClamped == 0 {
		v.rewind.clamped = view
		v.stats.ViewsClamped++
	}
	view.Tick, view.Fraction = tick, 0
	return view, true
}

// Rewind returns an entity exactly as the client drew it in this view, with its
// `server` fields as they truly were at the view's tick. ok is false if it was
// not on the client's screen. The rows are borrowed until this viewer's next rewind.
func (v *Viewer) Rewind(view View, id ID) (pair Pair, ok bool) {
	view, _ = v.Clamp(view)
	l := v.find(id)
	if l == nil {
		return pair, false
	}
	return v.redraw(view, l)
}

// Rewound yields, in order of id, all that the client drew of one of the
// world's types. Each pair is borrowed until the next.
func (v *Viewer) Rewound(view View, typ int) iter.Seq2[ID, Pair] {
	return func(yield func(ID, Pair) bool) {
		view, _ := v.Clamp(view)
		for i := 0; i < len(v.links); i++ {
			if l := v.links[i].link; l.entity.typ == typ {
				if pair, ok := v.redraw(view, l); ok && !yield(l.entity.id, pair) {
					return
				}
			}
		}
	}
}

func (v *Viewer) redraw(view View, l *link) (Pair, bool) {
	view.Tick = v.drawnTick(view)
	at := momentOf(view.Tick, view.Fraction)
	records := v.recordsAround(view, l, at)
	if records[current] == nil || records[current].gone {
		return Pair{}, false
	}
	var timings [3]*timing
	for i, r := range records {
		if r != nil {
			timings[i] = &r.timing
		}
	}
	from, to, t := interpolate(timings, at, v.world.extrapolation)
	layout := v.layouts[l.typ]
	var truth *version
	if layout.hasServerFields {
		truth = v.world.near(l.entity, view.Tick)
	}
	a := layout.recall(&v.rewind.rows[0], records[from], truth, v.world)
	b := a
	if to != from {
		b = layout.recall(&v.rewind.rows[1], records[to], truth, v.world)
	}
	return Pair{A: a, B: b, T: t, Meta: records[current].meta}, true
}

// around gathers the samples on either side of a moment, given them newest first.
type around struct {
	at    moment
	found [3]*record
}

// place returns where the next sample belongs.
func (a *around) place(reached moment) int {
	switch {
	case a.found[current] != nil:
		return earlier
	case reached <= a.at:
		return current
	}
	return later
}

// enough reports that no sample of this tick or before can change what is drawn. The
// earlier one matters only to an entity that coasts; see interpolate.
func (a *around) enough(tick uint64) bool {
	now, next := a.found[current], a.found[later]
	return now != nil && tick < now.tick && (now.still || next != nil && !next.gone && next.lag <= 0)
}

// recordsAround finds the samples that the client had on either side of a moment, or as
// many of them as decide what it drew.
func (v *Viewer) recordsAround(view View, l *link, at moment) [3]*record {
	w, log, samples := v.world, &v.sent, around{at: at}
	horizon, skipped := momentOf(w.horizon(), 0), 0
	part, i := v.searchFrom(view, l, at)
	enough := false
	for ; log.parts.holds(part) && samples.found[earlier] == nil; part-- {
		p := log.parts.at(part)
		if enough = samples.enough(p.tick); enough {
			break
		}
		var r *record // nil for an implicit one
		reached := momentOf(p.tick, 0)
		// Most samples are implicit, and leave the log's records unread. The history has lost the oldest.
		if p.tick < w.forgotten || !log.hasImplicit(l, p) {
			for i > p.end {
				i = log.records.at(i).before(i)
			}
			if i < p.start() {
				if p.tick < l.linkedAt || !log.records.holds(i) && !log.mayHaveImplicit(l, w.forgotten) {
					break
				}
				continue
			}
			e := log.records.at(i)
			r, i, reached = e.record, e.before(i), e.record.reached()
			if r.split && !v.stream.had(r, view, w.horizon()) {
				continue
			}
		}
		ancient := max(reached, momentOf(p.tick, 0)) <= horizon
		if p.applied(view) || w.pastHistory(p) && p.acked || ancient && skipped == maxWithheld {
			place := samples.place(reached)
			if r == nil {
				r = &w.implicitRecords[place]
				r.timing = timing{tick: p.tick} // the rest waits until it is known to be needed
			}
			samples.found[place], skipped = r, 0
		} else if ancient {
			skipped++
		}
	}
	for place, r := range samples.found {
		if r == &w.implicitRecords[place] {
			w.recallImplicit(r, l.entity)
		}
	}
	if enough {
		return samples.found
	}
	for _, r := range l.kept {
		if r != nil && samples.found[earlier] == nil && (!r.split || len(v.stream.entities[r.entity.id].arrivals) > 0) {
			samples.found[samples.place(r.reached())] = r
		}
	}
	return samples.found
}

// searchFrom returns the newest part that can hold a sample which was drawn at a moment,
// and the log's index of a record of the link's that is no older than its last in that part.
func (v *Viewer) searchFrom(view View, l *link, at moment) (part, record uint64) {
	log, a := &v.sent, v.anchor(view)
	if log.parts.holds(a.part) {
		p := log.parts.at(a.part)
		if log.hasImplicit(l, p) && p.applied(view) {
			return a.part, l.last
		}
		if !l.split && l.anchor > a.after && l.anchor <= p.end && log.records.holds(l.anchor) && log.records.at(l.anchor).record.reached() > at {
			return a.part, l.anchor
		}
	}
	// Most of the rest have been still or hidden for many parts.
	newest := l.lastSampled()
	if log.parts.len() == 0 || newest < log.parts.at(log.parts.first()).tick {
		return 0, l.last
	}
	return log.search(func(p *sentPart) bool { return p.tick > newest }) - 1, l.last
}

// applied reports whether the client had the part in this view.
func (p *sentPart) applied(view View) bool {
	switch age := int16(view.Sequence - uint16(p.sequence)); {
	case age < 0 || view.Missing&1 == 1:
		return false
	case age < viewWindow:
		return view.Missing>>age&1 == 0
	}
	return p.acked
}

// recall fills dst with a record as the client saw it, and the `server` fields
// of the truth, if there is one.
func (l *layout) recall(dst *wire.Row, r *record, truth *version, w *World) wire.Row {
	dst.Cells = slices.Grow(dst.Cells[:0], len(l.cells))[:len(l.cells)]
	dst.Blobs = slices.Grow(dst.Blobs[:0], len(l.blobs))[:len(l.blobs)]
	l.show(*dst, r.form, r.row.Cells, r.row.Blobs)
	if truth == nil {
		return *dst
	}
	for i := range l.cells {
		if l.cells[i].Server {
			dst.Cells[i] = truth.row.Cells[i]
		}
	}
	for i := range l.blobs {
		if _, extends := l.blobs[i].Extends(); extends && l.blobs[i].Server {
			dst.Blobs[i] = w.near(r.entity, r.tick).row.Blobs[i] // only these are of the record's elements
		} else if l.blobs[i].Server {
			dst.Blobs[i] = truth.row.Blobs[i]
		}
	}
	return *dst
}
