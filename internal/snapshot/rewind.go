package snapshot

import (
	"iter"
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/wire"
)

type rewindScratch struct {
	clamped View // the latest to be counted
	anchor  anchor
}

// anchor is where the search for an entity's samples may start, in one view: the last part of
// the first snapshot after its moment that the client had any of.
type anchor struct {
	view View
	at   uint64 // the World's count of commits
	part uint64
}

func (v *Viewer) anchor(view View) uint64 {
	a, log := &v.rewind.anchor, &v.sent
	if a.view == view && a.at == v.world.commits {
		return a.part
	}
	// A view is seldom more than a tick from the last, so the search starts there.
	part := log.parts.last()
	if log.parts.holds(a.part) {
		part = a.part
	}
	for part > log.parts.first() && log.parts.at(part-1).tick > view.Tick {
		part--
	}
	for ; part < log.parts.last(); part++ {
		if p := log.parts.at(part); p.tick > view.Tick && p.applied(view) && log.parts.at(part+1).tick > p.tick {
			break
		}
	}
	*a = anchor{view, v.world.commits, part}
	return part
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
// not on the client's screen. The rows are borrowed until the next rewind.
func (v *Viewer) Rewind(view View, id ID) (pair Pair, ok bool) {
	view, _ = v.Clamp(view)
	if v.rewind.anchor.at != v.world.commits {
		prefetch.Whole(v.summaries) // a search would wait for one line after another
		prefetch.Whole(v.links)
	}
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
			if e := v.world.slots[v.summaries[i].slot]; e.typ == typ {
				if pair, ok := v.redraw(view, v.links[i]); ok && !yield(e.id, pair) {
					return
				}
			}
		}
	}
}

func (v *Viewer) redraw(view View, l *link) (Pair, bool) {
	w := v.world
	prefetch.Value(l)
	view.Tick = v.drawnTick(view)
	samples := around{at: momentOf(view.Tick, view.Fraction)}
	v.findAround(&samples, view, l)
	records := &samples.found
	if records[current] == nil || records[current].gone {
		return Pair{}, false
	}
	var timings [3]*timing
	for place, r := range records {
		if r != nil {
			timings[place] = &r.timing
		}
	}
	from, to, t := interpolate(timings, samples.at, w.extrapolation)
	layout := v.layouts[l.typ]
	a := layout.recall(&w.rewound[0], records[from], l.entity, view.Tick)
	b := a
	if to != from {
		b = layout.recall(&w.rewound[1], records[to], l.entity, view.Tick)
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

// enough reports that no older sample can change what is drawn. The earlier one matters
// only to an entity that coasts; see interpolate.
func (a *around) enough() bool {
	now, next := a.found[current], a.found[later]
	return a.found[earlier] != nil || now != nil && (now.still || now.gone || next != nil && !next.gone && next.lag <= 0)
}

// findAround finds the samples that the client had on either side of a moment, or as many of
// them as decide what it drew.
func (v *Viewer) findAround(samples *around, view View, l *link) {
	w, e := v.world, l.entity
	records := v.sent.recordsUpTo(l, v.anchor(view))
	p, r := records.nextDrawn()
	if p == nil || !p.applied(view) || l.split || reached(p, r) <= samples.at {
		// A newer one may be the next that was drawn.
		records = v.sent.recordsUpTo(l, v.sent.parts.last())
		p, r = records.nextDrawn()
	}
	horizon, skipped := momentOf(w.horizon(), 0), 0
	oldest := uint64(math.MaxUint64)
	for ; p != nil; p, r = records.nextDrawn() {
		if r == nil && !e.recalls(p.tick) || r != nil && r.split && !v.stream.had(e.id, r, view, w.horizon()) {
			continue
		}
		reached := reached(p, r)
		ancient := max(reached, momentOf(p.tick, 0)) <= horizon
		counts := p.applied(view) || w.pastHistory(p) && p.acked || ancient && skipped == maxWithheld
		if !counts {
			skipped += count(ancient)
			continue
		}
		place := samples.place(reached)
		if r == nil {
			r = &w.implicitRecords[place]
			r.recall(e, p.tick)
		}
		samples.found[place], skipped, oldest = r, 0, p.tick
		if samples.enough() {
			return
		}
	}
	for _, r := range l.kept {
		if r != nil && r.tick < oldest && !samples.enough() && (!r.split || v.stream.hadForm(e.id, r, view, w.horizon())) {
			samples.found[samples.place(r.reached())] = r
		}
	}
}

// reached is that of a part's record, which is nil if it is implicit.
func reached(p *sentPart, r *record) moment {
	if r == nil {
		return momentOf(p.tick, 0)
	}
	return r.reached()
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
// as they were at a tick.
func (l *layout) recall(dst *wire.Row, r *record, e *entity, tick uint64) wire.Row {
	dst.Cells = slices.Grow(dst.Cells[:0], len(l.cells))[:len(l.cells)]
	dst.Blobs = slices.Grow(dst.Blobs[:0], len(l.blobs))[:len(l.blobs)]
	l.show(*dst, r.form, r.row.Cells, r.row.Blobs)
	if !l.hasServerFields {
		return *dst
	}
	truth := e.cellsAt(tick)
	for _, i := range l.serverCells {
		dst.Cells[i] = truth[i]
	}
	for i := range l.blobs {
		if _, extends := l.blobs[i].Extends(); extends && l.blobs[i].Server {
			dst.Blobs[i] = e.versionAt(r.tick).row.Blobs[i] // only these are of the record's elements
		} else if l.blobs[i].Server {
			dst.Blobs[i] = e.versionAt(tick).row.Blobs[i]
		}
	}
	return *dst
}
