package snapshot

import (
	"container/heap"
	"encoding/binary"
	"slices"

	"github.com/tickwire/tickwire/internal/cursor"
)

// The stream is what a client must get once and in order. The Viewer cuts it into pieces,
// which its owner sends as reliable, ordered messages. A piece is a series of items, each a
// tag and some uvarints.
const (
	// itemBegin starts a transfer, which patches the entity's last version if it has one.
	// Transfers are numbered from 1.
	itemBegin = iota // id, type*formCount + form, the version, the patch's size
	itemData         // how many transfers have begun since its own, a size, and that many bytes
	// itemDrop cancels an entity's transfer, and forgets its bulk.
	itemDrop // id
	// itemFloor says that the client has acknowledged all that some needs ask for.
	itemFloor // the newest of those needs' numbers, and a tick that no part of it is after
	// itemPart holds a part of the last snapshot, and itemEnd follows all else.
	itemPart // a size, and that many bytes
	itemEnd
	// itemRecordFloor is itemFloor for the records alone, while bulk holds that one back.
	itemRecordFloor
	// itemEdit plus a size, up to maxEdit, is a whole transfer that has no number. It patches
	// the entity's last version, and keeps its form.
	itemEdit // id, how many versions later it is, and that many bytes

	maxEdit = 120
	// maxEditHeader is the most that an itemEdit takes before its bytes.
	maxEditHeader = 1 + 2*binary.MaxVarintLen64
	// maxDataHeader is the most that an itemData takes before its bytes.
	maxDataHeader = 8
)

// stream is the server's end.
type stream struct {
	entities map[ID]*streamed
	// items are complete, and go before any more data. Each follows its size, and those up to sentItems have gone.
	items     []byte
	sentItems int
	fewItems  [48]byte // where they lie at first
	// Transfers take turns: the shortest, so that nothing small waits, and then the oldest,
	// so that nothing large starves. Both lists may hold finished ones.
	shortest transferHeap
	oldest   ring[*transfer]
	// credit is how many more bytes the oldest have had than the shortest.
	credit     int
	unfinished int
	// begun counts the transfers, and announced those of them that had an itemBegin.
	begun, announced uint64
	pieces           uint64
	delivered        uint64
	unacked          ring[*transfer]
	ending           bool
}

// streamed is a split entity's place in one stream.
type streamed struct {
	typ, wireType int
	// current is the last to have begun, or nil once it is dropped. Until it has all gone no other begins, so a client
	// on a slow link skips versions.
	current *transfer
	// wanted is what the latest record named, at the tick wantedAt.
	wanted   *bulk
	wantedAt uint64
	// through is the latest record's tick whose bulk has all gone.
	through uint64
	// arrivals are the versions that the client has, as far back as a rewind can ask.
	arrivals []arrival
	// first is the number of the first transfer since the last drop, and has says that it has arrived.
	first uint64
	has   bool
}

// arrival says that a client had a version once it had applied the packet with this number.
type arrival struct {
	bulkKey
	sequence uint16
	tick     uint64
}

type transfer struct {
	id     ID
	entity *streamed
	bulk   *bulk
	patch  *patch
	number uint64
	// announced is its number to the client. For an itemEdit it is 0, and age is set.
	announced, age uint64
	size           int
	rest           []byte
	namedAt        uint64 // the latest record's tick that named it
	lastPiece      uint64
}

type transferHeap []*transfer

func (h transferHeap) Len() int { return len(h) }
func (h transferHeap) Less(i, j int) bool {
	return h[i].size < h[j].size || h[i].size == h[j].size && h[i].number < h[j].number
}
func (h transferHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *transferHeap) Push(t any)   { *h = append(*h, t.(*transfer)) }
func (h *transferHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return t
}

// openStream returns the viewer's stream, which many never need.
func (v *Viewer) openStream() *stream {
	if v.stream == nil {
		v.stream = new(stream)
		v.stream.items = v.stream.fewItems[:0]
	}
	return v.stream
}

// streamed returns an entity's place in the stream, or nil.
func (v *Viewer) streamed(id ID) *streamed {
	if v.stream == nil {
		return nil
	}
	return v.stream.entities[id]
}

func (s *stream) add(values ...uint64) {
	var space [5 * binary.MaxVarintLen64]byte
	s.addItem(cursor.AppendUvarints(space[:0], values...))
}

func (s *stream) addItem(item []byte) {
	if 2*s.sentItems >= len(s.items) {
		s.items, s.sentItems = slices.Delete(s.items, 0, s.sentItems), 0
	}
	s.items = append(binary.AppendUvarint(s.items, uint64(len(item))), item...)
}

// want notes that a record which names b has gone to the client.
func (s *stream) want(l *link, b *bulk, tick uint64) {
	id := l.entity.id
	e := s.entities[id]
	if e == nil {
		if s.entities == nil {
			s.entities = map[ID]*streamed{}
		}
		e = &streamed{typ: l.entity.typ, wireType: int(l.typ)}
		s.entities[id] = e
	}
	e.wanted, e.wantedAt = b, tick
	s.advance(id, e)
}

// advance begins the transfer that an entity needs next, unless one is under way.
func (s *stream) advance(id ID, e *streamed) {
	var held *bulk
	if t := e.current; t != nil {
		if held = t.bulk; held.bulkKey == e.wanted.bulkKey {
			t.namedAt = e.wantedAt
		}
		if len(t.rest) > 0 {
			return
		}
		if e.through = t.namedAt; held.bulkKey == e.wanted.bulkKey {
			return
		}
	}
	s.begun++
	s.unfinished++
	if held == nil {
		e.first, e.has = s.begun, false
	}
	patch := e.wanted.patchAfter(held)
	t := &transfer{id: id, entity: e, bulk: e.wanted, patch: patch, number: s.begun, size: len(patch.data), rest: patch.data, namedAt: e.wantedAt}
	e.current, *s.oldest.push() = t, t
	heap.Push(&s.shortest, t)
	if held != nil && held.form == t.bulk.form && t.size <= maxEdit {
		t.age = t.bulk.at - held.at
		return
	}
	s.announced++
	t.announced = s.announced
	s.add(itemBegin, id, uint64(e.wireType*int(formCount)+int(t.bulk.form)), t.bulk.at, uint64(t.size))
}

// drop is for an entity that is hidden, or no longer split.
func (s *stream) drop(id ID) {
	if e := s.entities[id]; e != nil && e.current != nil {
		s.unfinished -= count(len(e.current.rest) > 0)
		e.current.rest, e.current, e.wanted = nil, nil, nil
		s.add(itemDrop, id)
	}
}

// next returns the transfer whose turn it is, and what each of its bytes adds to the credit.
func (s *stream) next(large bool) (t *transfer, sign int) {
	for ; s.oldest.len() > 0 && len((*s.oldest.at(s.oldest.first())).rest) == 0; s.oldest.pop() {
		*s.oldest.at(s.oldest.first()) = nil
	}
	for len(s.shortest) > 0 && len(s.shortest[0].rest) == 0 {
		heap.Pop(&s.shortest)
	}
	switch {
	case s.unfinished == 0:
		return nil, 0
	case s.credit < 0 && large:
		return *s.oldest.at(s.oldest.first()), 1
	}
	return s.shortest[0], -1
}

// Streaming reports whether NextPiece has more.
func (v *Viewer) Streaming() bool {
	s := v.stream
	return s != nil && (s.sentItems < len(s.items) || s.unfinished > 0 || s.ending)
}

// NextPiece appends the stream's next piece to dst. It has at most limit bytes, unless it
// is one item that cannot be cut. Unless large is set it takes nothing from a transfer of
// over limit bytes, and so may be empty, which is no piece.
func (v *Viewer) NextPiece(dst []byte, limit int, large bool) []byte {
	s, start := v.openStream(), len(dst)
	for {
		room := start + limit - len(dst)
		if items := (cursor.Cursor{Rest: s.items[s.sentItems:]}); len(items.Rest) > 0 {
			item := items.Bytes(items.Uvarint())
			if len(item) > room && len(dst) > start {
				break
			}
			dst = append(dst, item...)
			s.sentItems = len(s.items) - len(items.Rest)
			continue
		}
		t, sign := s.next(large)
		if t == nil && s.ending {
			s.add(itemEnd)
			s.ending = false
			continue
		}
		if t == nil || room <= maxDataHeader || !large && t.size > limit {
			break
		}
		n := len(t.rest)
		if t.announced != 0 {
			n = min(n, room-maxDataHeader)
			dst = cursor.AppendUvarints(dst, itemData, s.announced-t.announced, uint64(n))
		} else if n+maxEditHeader <= room || len(dst) == start {
			dst = cursor.AppendUvarints(dst, itemEdit+uint64(n), t.id, t.age)
		} else {
			break
		}
		dst = append(dst, t.rest[:n]...)
		s.credit = max(s.credit+sign*n, -limit)
		if v.measure {
			v.stats.addBulk(v.world, t, n)
		}
		if t.rest = t.rest[n:]; len(t.rest) == 0 {
			t.rest, t.lastPiece, *s.unacked.push() = nil, s.pieces+1, t
			s.unfinished--
			s.advance(t.id, t.entity)
		}
	}
	s.pieces += uint64(count(len(dst) > start))
	return dst
}

// Delivered tells the viewer how many of the pieces have been acknowledged, counting from
// the first with no gap. Call it after Fate.
func (v *Viewer) Delivered(pieces uint64) {
	s, w := v.stream, v.world
	if s == nil {
		return
	}
	for s.delivered = pieces; s.unacked.len() > 0; s.unacked.pop() {
		first := s.unacked.at(s.unacked.first())
		t, e := *first, (*first).entity
		if t.lastPiece > pieces {
			return
		}
		for len(e.arrivals) > 1 && e.arrivals[1].tick+w.history+w.tickRate < w.tick {
			e.arrivals = e.arrivals[1:]
		}
		e.arrivals = append(e.arrivals, arrival{t.bulk.bulkKey, uint16(v.sent.ackedSequence), w.tick})
		e.has, *first = e.has || t.number >= e.first, nil
	}
}

// had reports whether the client had the bulk of a split record in a view.
func (s *stream) had(id ID, r *record, view View, horizon uint64) bool {
	return slices.ContainsFunc(s.entities[id].arrivals, func(a arrival) bool {
		return a.bulkKey == bulkKey{r.bulkAt, r.form} && a.before(view, horizon)
	})
}

// hadForm is had for a record from before the history. Any version in its form will do, since a
// client on a slow link skips some.
func (s *stream) hadForm(id ID, r *record, view View, horizon uint64) bool {
	return slices.ContainsFunc(s.entities[id].arrivals, func(a arrival) bool { return a.form == r.form && a.before(view, horizon) })
}

func (a arrival) before(view View, horizon uint64) bool {
	return a.tick < horizon || int16(view.Sequence-a.sequence) >= 0
}

// hasBulk is false while the client has no version of a split entity's bulk.
func (v *Viewer) hasBulk(l *link) bool {
	if !l.split {
		return true
	}
	e := v.streamed(l.entity.id)
	return e != nil && e.current != nil && e.has
}
