package snapshot

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// ReceiverConfig configures a Receiver. Only Types is required.
type ReceiverConfig struct {
	// Types are in the order of the server's ViewerConfig.Types.
	Types []Type
	// Controls reports whether the client controls an entity. It may be nil.
	Controls func(Meta) bool
	// TickRate is ticks a second. The default is 60.
	TickRate int
	// MaxEntities bounds the entities held, counting those lately removed. The
	// default is a little over twice MaxVisible.
	MaxEntities int
	// MaxMemory bounds the bytes held of strings, slices and arrays, in all their recent
	// versions. The default is 512 MiB.
	MaxMemory int
	// Kept, if set, visits the blobs that the caller keeps, which count towards that.
	Kept func(visit func(blobs []string))
	// ExtrapolationTicks is how far past its newest sample an entity may be
	// drawn. The default is a fifth of a second, and a negative number is none.
	ExtrapolationTicks int
}

// Receiver is a client's copy of what it may see of a World.
type Receiver struct {
	layouts       []*layout
	contexts      []int
	modelSize     int
	tickRate      uint64
	maxEntities   int
	extrapolation moment
	controls      func(Meta) bool

	tracks map[ID]*track
	byType []trackList
	exact  trackList // those with an exact sample
	// active are the tracks whose timeline has something left to report, and
	// tombstones are those that only remember a removal, in case of a late part.
	active            []*track
	tombstones        ring[tombstone]
	sweptAt, tidiedAt uint64

	applied               appliedLog
	heard                 bool
	newest                uint64
	settled               uint64
	changes, exactChanges uint64
	drewEnd               bool
	pauses                pauses
	view                  View
	moment                moment // that view draws
	latest                uint64 // the newest sequence applied

	stream streamReader
	memory memory
	held   heldSamples
	floors struct{ whole, records floors }

	coder        coder
	marks        []mark // of the staged samples
	working      model
	staged       []stagedSample
	spareSamples []pool[sample] // by type
	spareTracks  pool[track]
}

// track is the timeline of one entity.
type track struct {
	id      ID
	typ     int
	samples []*sample // ordered by tick; never empty

	active, exact bool
	shown         *sample // a copy of what Changes last reported, while it is spawned
}

type sample struct {
	timing
	meta Meta
	// Past the length of its cells lie the same as they were sent, and then a baseline's prior and earliest.
	row wire.Row
	// mapped is row after the type's Mapping, and nil if it has none.
	mapped *wire.Row
	// bulkAt is the version that it names if it is split.
	bulkAt uint64
	// footprint is its type's Footprint, in KiB.
	footprint uint32
	// usedAfter is how many ticks later a part had it as a baseline, or 0. The server
	// has no use for older samples from then on.
	usedAfter uint32
}

// usedFor reports that it has been a baseline for some ticks.
func (s *sample) usedFor(ticks, now uint64) bool {
	return s.usedAfter != 0 && s.tick+uint64(s.usedAfter)+ticks <= now
}

// coded returns the cells as they were sent.
func (s *sample) coded() []uint64 { return s.row.Cells[len(s.row.Cells) : 2*len(s.row.Cells)] }

// NewReceiver returns a receiver that knows of no entity.
func NewReceiver(cfg ReceiverConfig) *Receiver {
	rate := cmp.Or(max(cfg.TickRate, 0), defaultTickRate)
	r := &Receiver{
		layouts:       newLayouts(cfg.Types),
		maxEntities:   cmp.Or(max(cfg.MaxEntities, 0), 2*MaxVisible+MaxVisible/2),
		tickRate:      uint64(rate),
		controls:      cfg.Controls,
		memory:        memory{limit: cmp.Or(cfg.MaxMemory, defaultMaxMemory), kept: cfg.Kept},
		extrapolation: moment(extrapolationTicks(cfg.ExtrapolationTicks, rate)) * tickMoments,
		tracks:        map[ID]*track{},
		byType:        make([]trackList, len(cfg.Types)),
		spareSamples:  make([]pool[sample], len(cfg.Types)),
		view:          View{Missing: 1<<viewWindow - 1},
	}
	for typ, l := range r.layouts {
		r.spareSamples[typ].prepare = l.prepareSamples
	}
	r.contexts, r.modelSize = placeContexts(r.layouts)
	return r
}

// Newest is the latest tick that any applied part was for.
func (r *Receiver) Newest() uint64 { return r.pauses.gameTick(r.newest) }

// Version counts the changes to what At, Latest and All give.
func (r *Receiver) Version() uint64 { return r.changes }

// At returns the newest state of an entity that is known as of tick. For an
// exact entity at the settled tick, that is the server's state then. The row is
// borrowed until the next Apply.
func (r *Receiver) At(id ID, tick uint64) (row wire.Row, meta Meta, typ int, ok bool) {
	if t := r.tracks[id]; t != nil {
		if s := t.by(r.pauses.tick(tick)); s != nil && !s.gone {
			return s.given(), s.meta, t.typ, true
		}
	}
	return row, meta, 0, false
}

// Latest returns the newest known state of an entity, which is ahead of the drawn moment.
func (r *Receiver) Latest(id ID) (row wire.Row, meta Meta, typ int, ok bool) {
	return r.At(id, r.Newest())
}

// LatestTick returns the tick of the state that Latest returns.
func (r *Receiver) LatestTick(id ID) (tick uint64, ok bool) {
	if t := r.tracks[id]; t != nil && !t.last().gone {
		return r.pauses.gameTick(t.last().tick), true
	}
	return 0, false
}

// All yields the newest known state of each entity of a type, in order of id.
func (r *Receiver) All(typ int) iter.Seq2[ID, wire.Row] {
	return func(yield func(ID, wire.Row) bool) {
		for _, t := range r.byType[typ].all() {
			if !t.last().gone && !yield(t.id, t.last().given()) {
				return
			}
		}
	}
}

func (t *track) last() *sample { return t.samples[len(t.samples)-1] }

func (t *track) by(tick uint64) *sample { return newestBy(t.samples, tick) }

// newestBy returns the newest sample from tick or before, or nil.
func newestBy(samples []*sample, tick uint64) *sample {
	for _, s := range slices.Backward(samples) {
		if s.tick <= tick {
			return s
		}
	}
	return nil
}

func (l *layout) prepareSamples(slab []sample) {
	n, m := len(l.cells), len(l.blobs)
	cells, blobs := make([]uint64, 4*n*len(slab)), make([]string, m*len(slab))
	for i := range slab {
		slab[i].row = wire.Row{Cells: carve(&cells, 4*n)[:n], Blobs: carve(&blobs, m)}
		if l.Mapping != nil {
			slab[i].mapped = new(l.Mapping.To().NewRow())
		}
	}
}

func (r *Receiver) newSample(typ int) *sample {
	s := r.spareSamples[typ].get()
	*s = sample{row: s.row, mapped: s.mapped}
	return s
}

func (r *Receiver) copySample(typ int, s *sample) *sample {
	to := r.newSample(typ)
	row, mapped := to.row, to.mapped
	*to = *s
	to.row, to.mapped = row, mapped
	if mapped != nil {
		copyRow(*mapped, *s.mapped)
	}
	copy(row.Cells[:cap(row.Cells)], s.row.Cells[:cap(s.row.Cells)])
	copy(row.Blobs, s.row.Blobs)
	return to
}

// insert adds a decoded sample to its entity's timeline.
func (r *Receiver) insert(id ID, typ int, s *sample) {
	t := r.tracks[id]
	if t == nil {
		t = r.spareTracks.get()
		*t = track{id: id, typ: typ, samples: slices.Grow(t.samples[:0], 16)}
		r.tracks[id] = t
		r.byType[typ].add(t)
	}
	i := len(t.samples)
	for i > 0 && t.samples[i-1].tick > s.tick {
		i--
	}
	if t.typ != typ || i > 0 && t.samples[i-1].tick == s.tick {
		r.spareSamples[typ].put(s) // the last snapshot may repeat the one before
		return
	}
	if s.mapped != nil && !s.gone && !r.memory.over {
		r.layouts[typ].convert(s, t.by(s.tick))
	}
	if r.layouts[typ].Footprint != nil {
		r.weigh(t, s)
	}
	t.samples = slices.Insert(t.samples, i, s)
	if s.footprint != 0 {
		r.spend(0)
	}
	if !t.active {
		t.active = true
		r.active = append(r.active, t)
	}
	if !t.exact && s.form != formQuantised {
		t.exact = true
		r.exact.add(t)
	}
	r.changes++
	r.exactChanges += uint64(count(t.exact && s.tick <= r.settled))
	r.trim(t)
}

// maxSamples is enough to hold the baseline of any part that is not stale.
const maxSamples = maxUnacked + staleTicks + 2

// trim drops the samples that neither a part, a frame nor a prediction can need.
func (r *Receiver) trim(t *track) {
	drop := max(len(t.samples)-maxSamples, 0)
	for i := 1; r.passed(t, i); i++ {
		s := t.samples[i]
		if s.usedFor(reorderTicks, r.newest) || s.gone && s.tick+staleTicks < r.newest {
			drop = max(drop, i)
		}
	}
	r.dropSamples(t, drop)
}

// trimRested is for a track that may get no more samples, and so use no more baselines.
func (r *Receiver) trimRested(t *track) {
	r.trim(t)
	drop := 0
	for r.passed(t, drop+1) && !t.samples[drop].still && t.samples[drop].tick+supersededSeconds*r.tickRate+staleTicks < r.newest {
		drop++
	}
	r.dropSamples(t, drop)
	// A rest is repeated until it is acknowledged. Once all are too old to give a span, the first
	// serves as well as any for a baseline.
	for r.passed(t, 1) && t.samples[1].tick+maxSpan+staleTicks < r.newest && t.samples[1].repeats(t.samples[0]) {
		r.spareSamples[t.typ].put(t.samples[1])
		t.samples = slices.Delete(t.samples, 1, 2)
	}
}

func (s *sample) repeats(first *sample) bool {
	return s.still && first.still && s.form == first.form && s.split == first.split && s.bulkAt == first.bulkAt &&
		s.meta == first.meta && slices.Equal(s.coded(), first.coded()) && slices.Equal(s.row.Blobs, first.row.Blobs)
}

// passed reports that only a part can need what is before a track's i'th sample.
func (r *Receiver) passed(t *track, i int) bool {
	if i+1 >= len(t.samples) {
		return false
	}
	tick := t.samples[i].tick
	forPrediction := t.exact && (tick > r.settled || tick+staleTicks >= r.newest)
	return tick+reorderTicks < r.newest && !forPrediction && t.samples[i+1].reached() <= r.moment
}

func (r *Receiver) dropSamples(t *track, n int) {
	if n == 0 {
		return
	}
	for _, s := range t.samples[:n] {
		r.spareSamples[t.typ].put(s)
	}
	t.samples = t.samples[:copy(t.samples, t.samples[n:])]
}

func (r *Receiver) forget(t *track) {
	delete(r.tracks, t.id)
	if h := r.held.byID[t.id]; h != nil {
		r.dropHeld(h, t.last().tick)
	}
	r.byType[t.typ].remove(t)
	if t.exact {
		r.exact.remove(t)
	}
	for _, s := range t.samples {
		r.spareSamples[t.typ].put(s)
	}
	clear(t.samples[:cap(t.samples)])
	r.spareTracks.put(t)
}
