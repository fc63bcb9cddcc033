package snapshot

import "slices"

// list is the moving entities of a reference, which the parts coded against it expect
// again and in the same order. In a busy world one reference serves for several ticks,
// so the list is kept, with all that follow needs in order to leave the links unread.
type list struct {
	of      uint64 // the reference's index among the parts, or 0 once this is out of date
	start   uint64 // the log's index of its first record
	entries []listed
}

type listed struct {
	link   *link
	record *record
	offset uint32 // from start
	// number is the link's, or 0 unless the record is its baseline and it needs no other care.
	number uint32
}

// listOf returns the list of the part with this index.
func (v *Viewer) listOf(index uint64) []listed {
	list := &v.list
	if list.of == index {
		return list.entries
	}
	ref := v.sent.parts.at(index)
	entries := slices.Grow(list.entries[:0], int(ref.count))
	list.of, list.start = index, ref.start()
	for offset := range ref.count {
		i := list.start + uint64(offset)
		e := v.sent.records.at(i)
		if !e.record.listed() {
			continue
		}
		l, number := e.link, uint32(0)
		if l.base == i && l.waited|l.lastWait == 0 && l.lastLag == 0 && !l.split && !l.marked && v.sent.hasBaseline(l) {
			number, l.mayBeImplicit = l.number, true
		}
		entries = append(entries, listed{l, e.record, offset, number})
	}
	list.entries = entries
	return entries
}

// place returns where a record of the log is in some of the list's entries, or -1.
func (list *list) place(entries []listed, index uint64) int {
	if len(entries) == 0 || index < list.start+uint64(entries[0].offset) {
		return -1
	}
	offset := index - list.start
	first := lastWhere(len(entries), func(i int) bool { return uint64(entries[i].offset) <= offset })
	if uint64(entries[first].offset) != offset {
		return -1
	}
	return first
}

// lastWhere returns the last index below n for which holds is true, or else 0. Unlike
// sort.Search it does not branch on the answers, which no processor could predict.
func lastWhere(n int, holds func(int) bool) (last int) {
	for ; n > 1; n -= n / 2 {
		last += n / 2 * count(holds(last+n/2))
	}
	return last
}

// invalidate must be called before a link loses its baseline or takes another.
func (list *list) invalidate(l *link) {
	if list.of != 0 {
		if i := list.place(list.entries, l.base); i >= 0 {
			list.entries[i].number = 0
		}
	}
}

// follow is a quick way to do what write does for the commonest run of records:
// those that follow the reference's list, undelayed, and are sure to fit.
func (w *partWriter) follow(limit int) {
	p, e := &w.plan, &w.world.encoder
	if w.measure || e.learning || len(w.listed) == 0 || limit <= e.size() {
		return
	}
	e.out = slices.Grow(e.out, limit-len(e.out)+putSlack)
	queue := p.queue[p.next:]
	queue = queue[:min(len(queue), len(w.listed))]
	var done int
	if e.packed {
		done = w.followPacked(queue, limit)
	} else {
		done = w.followModelled(queue, limit)
	}
	if done == 0 {
		return
	}
	w.listed, w.previous, w.written, p.next = w.listed[done:], queue[done-1], w.written+done, p.next+done
	if p.next > p.forced {
		p.progressAt = p.tick
	}
}

func (w *partWriter) followModelled(queue []*link, limit int) int {
	world, e := w.world, &w.world.encoder
	for i, l := range queue {
		next := &w.listed[i]
		if next.link != l || next.number == 0 {
			return i
		}
		tape := world.tapeAfter(next.record)
		if e.size()+maxTokenBytes*(len(tape)+1) > limit {
			return i
		}
		e.emit(nextListed, 0)
		e.emit(tape, w.contexts[l.typ])
		w.log(l, world.recordAfter(next.record))
	}
	return len(queue)
}

func (w *partWriter) followPacked(queue []*link, limit int) int {
	world := w.world
	listed := w.listed[:len(queue)]
	for i := range listed {
		next := &listed[i]
		if next.link != queue[i] || next.number == 0 {
			listed = listed[:i]
			break
		}
		if next.record.after.packedAt != world.commits {
			world.packAfter(next.record)
		}
	}
	done := world.copyListed(listed, uint(max(8*limit-2*maxPut, 0)))
	for listed = listed[:done]; len(listed) > 0; listed = listed[1:] {
		if w.part.transient {
			if listed = listed[markImplicit(listed, world.implicitBits):]; len(listed) == 0 {
				break
			}
		}
		w.log(listed[0].link, world.recordAfter(listed[0].record))
	}
	return done
}

// copyListed writes successors until the part's bits would pass full, and counts them.
func (w *World) copyListed(listed []listed, full uint) (done int) {
	e := &w.encoder
	buffer, at := e.out[:cap(e.out)], e.cursor
	for {
		var short int
		at, short = copyShort(listed[done:], buffer, at, full)
		if done += short; done == len(listed) {
			break
		}
		pieces := w.piecesAfter(listed[done].record)
		if at.bits+maxPut*uint(len(pieces)) >= full {
			break
		}
		at = at.put(buffer, pieces[0].following())
		for _, p := range pieces[1:] {
			at = at.put(buffer, p)
		}
		done++
	}
	e.advance(at)
	return done
}

// copyShort also stops at a long one. It calls nothing, so as to stay in registers.
func copyShort(listed []listed, buffer []byte, at bitCursor, full uint) (bitCursor, int) {
	for i := range listed {
		short := &listed[i].record.after.short
		if short[0] == 0 || at.bits >= full {
			return at, i
		}
		if at = at.put(buffer, short[0]); short[1] != 0 {
			at = at.put(buffer, short[1])
		}
	}
	return at, len(listed)
}

// nextListed is the whole framing of a record that follows the list.
var nextListed = []token{{context: ctxNext, value: 1}}
