package snapshot

import (
	"errors"
	"math"
)

// The reasons for which Apply refuses a part.
var (
	ErrMalformed = errors.New("snapshot: the part is malformed")
	ErrStale     = errors.New("snapshot: the part came too late, or twice")
	ErrBaseline  = errors.New("snapshot: the part refers to state that this client does not hold")
	ErrTooMany   = errors.New("snapshot: the part would pass the limit on entities; raise MaxEntities or narrow the view")
	// ErrMemory is also TakePiece's. After it the Receiver is of no more use.
	ErrMemory = errors.New("snapshot: the strings, slices and arrays in view take more memory than a client allows; narrow the view")
)

// stagedSample is a decoded record, held back until the whole part is known to be good.
type stagedSample struct {
	id           ID
	typ          int
	sample, base *sample
	marks        int // it has the Receiver's marks from the last sample's up to here
}

// partReader is the state of the part being read.
type partReader struct {
	*Receiver
	c           *coder
	part        appliedPart
	reference   *appliedPart
	cursor, end uint64 // in the reference's list
	previousID  ID
	resumed     uint64
	unknown     int // records of entities that have no track
}

// Apply takes in the part that came in the packet with this sequence number,
// and returns its tick. Parts may come in any order, or never. After an error
// nothing has changed, and the packet must not be acknowledged.
func (r *Receiver) Apply(sequence uint64, part []byte) (tick uint64, err error) {
	p := partReader{Receiver: r, c: &r.coder, cursor: 1}
	r.staged, r.marks = r.staged[:0], r.marks[:0]
	err = p.read(sequence, part)
	p.c.in = nil
	if err != nil {
		for _, s := range r.staged {
			r.spareSamples[s.typ].put(s.sample)
		}
		return 0, err
	}
	gameTick := p.part.tick - p.part.amended
	r.pauses.note(gameTick-min(p.resumed, gameTick), p.part.amended)
	if p.reference != nil && p.reference.usedAt == 0 {
		p.reference.usedAt = p.part.tick
	}
	r.accept(p.part)
	return gameTick, nil
}

func (p *partReader) read(sequence uint64, part []byte) error {
	c := p.c
	if err := p.open(sequence, part); err != nil {
		return err
	}
	for more := true; more; {
		var err error
		switch more, err = p.record(); {
		case c.failed():
			return ErrMalformed
		case err != nil:
			return err
		case len(p.staged) > p.maxEntities || max(len(p.tracks), len(p.held.byID))+p.unknown > p.maxEntities:
			return ErrTooMany
		case p.memory.over:
			return ErrMemory
		}
	}
	p.part.trailer = c.trailer(trailer{}, c.learning)
	if c.invalid || c.read != c.end() {
		return ErrMalformed
	}
	return nil
}

func (p *partReader) open(sequence uint64, part []byte) error {
	c := p.c
	if age := p.latest - sequence; p.heard && sequence <= p.latest && (age == 0 || p.applied.find(sequence) != nil) {
		return ErrStale
	}
	c.startDecoding(part)
	h := c.header(header{})
	if c.failed() || h.ticks > maxTick || h.amended > h.ticks {
		return ErrMalformed
	}
	p.part = appliedPart{sequence: sequence, tick: h.ticks, amended: h.amended}
	if p.resumed = h.resumed; h.seed != 0 {
		p.part.seed = sequence + 1 - h.seed
	}
	if h.reference != 0 {
		ref := p.applied.find(sequence - h.reference)
		if ref == nil {
			return ErrBaseline
		}
		p.reference, p.cursor, p.end = ref, ref.end-uint64(ref.count)+1, ref.end
		p.part.tick += ref.tick
		p.part.amended += ref.amended
		if h.sameSeed {
			p.part.seed = ref.seed
		}
	}
	if p.part.tick > maxTick {
		return ErrMalformed
	}
	if p.part.tick+staleTicks < p.newest {
		return ErrStale
	}
	if p.cursor <= p.end && !p.applied.listed.holds(p.cursor) {
		return p.lacksBaseline()
	}
	seed, ok := p.applied.seed(p.part.seed)
	if !ok {
		return ErrBaseline
	}
	c.model, c.learning = seed, h.learning
	if h.learning {
		p.working = p.working.load(seed, p.modelSize)
		c.model = p.working
	}
	return nil
}

func (p *partReader) lacksBaseline() error {
	if p.part.tick < p.newest {
		return ErrStale // a newer part has used a newer one
	}
	return ErrBaseline
}

// record reads the next record, or the mark that there are no more.
func (p *partReader) record() (more bool, err error) {
	c := p.c
	c.offset = 0
	if p.cursor <= p.end {
		if next := c.flag(ctxNext, false); next || c.flag(ctxListed, false) {
			if !next {
				skips := c.number(ctxSkip, 0)
				if skips >= p.end-p.cursor {
					return false, ErrMalformed
				}
				p.cursor += skips + 1
			}
			p.cursor++
			return true, p.changed(*p.applied.listed.at(p.cursor - 1), p.reference.tick)
		}
	}
	if c.flag(ctxEnd, false) {
		if !c.flag(ctxMark, false) {
			return false, nil
		}
		p.marks = append(p.marks, c.mark(mark{}, p.part.tick))
		c.invalid = c.invalid || len(p.marks) > maxMarks*(len(p.staged)+1)
		return true, nil
	}
	id := p.previousID + uint64(c.signed(ctxID, 0))
	switch {
	case c.flag(ctxWhole, false):
		return true, p.whole(id)
	case p.reference != nil && c.flag(ctxAtReference, false):
		return true, p.changed(id, p.reference.tick)
	}
	return true, p.changed(id, p.part.tick-c.number(ctxAge, 0))
}

func (p *partReader) stage(id ID, typ int, base *sample) *sample {
	s := p.newSample(typ)
	p.spend(sampleCellBytes * len(p.layouts[typ].cores[formOwned].bulk))
	s.tick, p.previousID = p.part.tick, id
	p.staged = append(p.staged, stagedSample{id, typ, s, base, len(p.marks)})
	return s
}

func (p *partReader) whole(id ID) error {
	c := p.c
	number := c.number(ctxType, 0)
	t := p.tracks[id]
	if number >= uint64(len(p.layouts)) || t != nil && t.typ != int(number) {
		return ErrMalformed
	}
	p.unknown += count(t == nil)
	typ := int(number)
	s := p.stage(id, typ, nil)
	if s.gone = c.flag(ctxGone, false); s.gone {
		c.offset = p.contexts[typ]
		c.goneTiming(&s.timing)
		return nil
	}
	if s.form = form(c.tree(ctxForm, 0, 2)); s.form >= formCount {
		return ErrMalformed
	}
	s.split = p.layouts[typ].bulky && c.flag(ctxSplit, false)
	c.offset = p.contexts[typ]
	c.preamble(&s.timing, nil, &s.meta, &Meta{})
	shape := p.layouts[typ].shapeOf(&s.timing)
	clear(s.coded())
	c.wholeCells(shape, s.coded())
	if c.blobs(shape, s.row.Blobs, nil); s.split {
		s.bulkAt = c.bulkVersion(0, 0)
	}
	return p.finish(typ, s, nil)
}

// changed reads a record against the entity's newest sample as of baseTick.
func (p *partReader) changed(id ID, baseTick uint64) error {
	c := p.c
	base, typ := p.baselineOf(id, baseTick)
	if base == nil || base.gone || base.tick >= p.part.tick {
		return p.lacksBaseline()
	}
	s := p.stage(id, typ, base)
	s.form, s.split, s.meta, s.bulkAt = base.form, base.split, base.meta, base.bulkAt
	c.offset = p.contexts[typ]
	shape := p.layouts[typ].shapeOf(&s.timing)
	cells, n := s.coded(), len(s.row.Cells)
	was := base.row.Cells[n : 4*n]
	from := baseline{timing: base.timing, cells: was[:n], prior: was[n : 2*n], earliest: was[2*n:]}
	c.aim(&from, s.tick)
	copy(cells, from.cells)
	copy(cells[n:3*n], was)
	if s.linear = !base.still && !from.curving(shape) && c.flag(ctxLinear+count(base.linear), false); s.linear {
		c.readLinearStep(shape, cells, &from)
		copy(s.row.Blobs, base.row.Blobs)
	} else {
		c.preamble(&s.timing, &base.timing, &s.meta, &base.meta)
		s.curves = c.changedCells(shape, cells, &from)
		if c.blobs(shape, s.row.Blobs, base.row.Blobs); s.split {
			s.bulkAt = c.bulkVersion(0, base.bulkAt)
		}
	}
	return p.finish(typ, s, base)
}

func (p *partReader) finish(typ int, s, base *sample) error {
	l := p.layouts[typ]
	s.epoch = s.meta.Epoch
	if base != nil {
		s.measureSpans(&base.timing)
	}
	if s.partial = s.split; s.partial {
		return nil
	}
	l.show(s.row, s.form, s.coded(), s.row.Blobs)
	for i, blob := range s.row.Blobs {
		if blob != "" && (base == nil || blob != base.row.Blobs[i]) && !l.Schema.ValidBlob(i, blob) {
			return ErrMalformed
		}
	}
	return nil
}

// accept makes a part that has decoded in full take effect.
func (r *Receiver) accept(part appliedPart) {
	r.noteSequence(part.sequence)
	r.newest = max(r.newest, part.tick)
	for _, s := range r.staged {
		if s.base != nil && s.base.usedAfter == 0 {
			s.base.usedAfter = uint32(min(part.tick-s.base.tick, math.MaxUint32))
		}
		if s.sample.listed() {
			*r.applied.listed.push() = s.id
			part.count++
		}
	}
	marks := 0
	for _, s := range r.staged {
		r.place(s.id, s.typ, s.sample, r.marks[marks:s.marks])
		marks = s.marks
	}
	part.end = r.applied.listed.last()
	*r.applied.parts.push() = part
	if part.save {
		r.applied.save(part.sequence+1, r.working)
	}
	if part.tick > r.settled && r.applied.settles(part.tick) {
		r.settled = part.tick
		r.exactChanges++
	}
	r.applied.expire(r.newest, r.maxEntities*(referenceTicks+staleTicks+1))
	r.sweep()
	r.tidy()
}

func (r *Receiver) noteSequence(sequence uint64) {
	if !r.heard || sequence > r.latest {
		skipped := min(sequence-r.latest, viewWindow)
		r.view.Missing = r.view.Missing<<skipped | (1<<skipped - 1)
		r.heard, r.latest, r.view.Sequence = true, sequence, uint16(sequence)
	}
	r.view.Missing &^= 1 << (r.latest - sequence)
}
