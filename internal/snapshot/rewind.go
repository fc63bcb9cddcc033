package snapshot

import (
	"iter"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

type rewindScratch struct {
	rows    [2]wire.Row
	clamped View // the latest to be counted
}

// Clamp moves a view's moment into the history, and reports whether it had to.
// Rewind and Rewound do this themselves. A view is counted once however often
// it is used in a row.
func (v *Viewer) Clamp(view View) (View, bool) {
	w := v.world
	tick := max(w.horizon(), min(view.Tick, w.tick))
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
	layout, truth := v.layouts[l.typ], l.entity.near(view.Tick)
	return Pair{
		A:    layout.recall(&v.rewind.rows[0], records[from], truth),
		B:    layout.recall(&v.rewind.rows[1], records[to], truth),
		T:    t,
		Meta: records[current].version.meta,
	}, true
}

// recordsAround finds the samples that the client had on either side of a moment.
func (v *Viewer) recordsAround(view View, l *link, at moment) (found [3]*record) {
	offer := func(r *record) {
		switch {
		case found[current] != nil:
			found[earlier] = r
		case r.reached() <= at:
			found[current] = r
		default:
			found[later] = r
		}
	}
	log, horizon, skipped := &v.sent, momentOf(v.world.horizon(), 0), 0
	part := log.parts.last()
	for i := l.last; log.records.holds(i) && found[earlier] == nil; i = log.records.at(i).before(i) {
		for log.parts.at(part).start() > i {
			part--
		}
		r := log.records.at(i).record
		ancient := max(r.reached(), momentOf(r.tick, 0)) <= horizon
		if log.parts.at(part).applied(view) || ancient && skipped == forgiven {
			offer(r)
			skipped = 0
		} else if ancient {
			skipped++
		}
	}
	for _, r := range l.kept {
		if r != nil && found[earlier] == nil {
			offer(r)
		}
	}
	return found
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

// recall fills dst with a record as the client saw it, and the truth's `server` fields.
func (l *layout) recall(dst *wire.Row, r *record, truth *version) wire.Row {
	dst.Cells = slices.Grow(dst.Cells[:0], len(l.cells))[:len(l.cells)]
	dst.Blobs = slices.Grow(dst.Blobs[:0], len(l.blobs))[:len(l.blobs)]
	l.show(*dst, r.form, r.version.as(r.form).Cells, r.version.as(r.form).Blobs)
	for i := range l.cells {
		if l.cells[i].Server {
			dst.Cells[i] = truth.row.Cells[i]
		}
	}
	for i := range l.blobs {
		if l.blobs[i].Server {
			dst.Blobs[i] = truth.row.Blobs[i]
		}
	}
	return *dst
}
