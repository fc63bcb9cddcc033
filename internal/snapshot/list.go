package snapshot

import (
	"cmp"
	"slices"
)

// list is the moving entities of a reference, which the parts coded against it expect
// again and in the same order. In a busy world one reference serves for several ticks,
// so the list is kept, with all that follow needs in order to leave the links unread.
type list struct {
	of      uint64 // the reference's index among the parts, or 0 once this is out of date
	start   uint64 // the log's index of its first record
	packed  bool
	entries []listed
}

type listed struct {
	link   *link
	record *record
	offset uint32 // from start
	// number is the link's, or 0 unless the record is its baseline and it is not delayed.
	number uint32
}

// listOf returns the list of the part with this index, for a part that is packed or not.
func (v *Viewer) listOf(index uint64, packed bool) []listed {
	list := &v.list
	if list.of == index && list.packed == packed {
		return list.entries
	}
	ref := v.sent.parts.at(index)
	entries := slices.Grow(list.entries[:0], int(ref.count))
	list.of, list.start, list.packed = index, ref.start(), packed
	for offset := range ref.count {
		i := list.start + uint64(offset)
		e := v.sent.records.at(i)
		if !e.record.listed() {
			continue
		}
		l, number := e.link, uint32(0)
		if l.base == i && l.waited|l.lastWait == 0 && l.lastLag == 0 && l.hasBaseline() {
			if number = l.number; packed {
				l.ridesUntil = max(l.ridesUntil, ref.tick+referenceTicks)
			}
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
	i, found := slices.BinarySearchFunc(entries, index-list.start, func(e listed, offset uint64) int {
		return cmp.Compare(uint64(e.offset), offset)
	})
	if !found {
		return -1
	}
	return i
}

// distrust must be called before a link loses its baseline or takes another.
func (list *list) distrust(l *link) {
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
	if p.next > p.urgent {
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
	world, e := w.world, &w.world.encoder
	buffer, at, full := e.out[:cap(e.out)], e.cursor, uint(max(8*limit-2*maxPut, 0))
	listed, riders, now, passing := w.listed[:len(queue)], world.riders, world.commits, w.part.passing
	i := 0
	for ; i < len(queue) && at.bits < full; i++ {
		next := &listed[i]
		if next.link != queue[i] || next.number == 0 {
			break
		}
		after := &next.record.after
		if after.packedAt != now {
			world.packAfter(next.record)
		}
		if after.short[0] == 0 {
			break
		}
		if at = at.put(buffer, after.short[0]); after.short[1] != 0 {
			at = at.put(buffer, after.short[1])
		}
		if passing && after.plain {
			riders[next.number/64] |= 1 << (next.number % 64)
		} else {
			w.log(next.link, world.recordAfter(next.record))
		}
	}
	e.advance(at)
	return i
}

// nextListed is the whole framing of a record that follows the list.
var nextListed = []token{{context: ctxNext, value: 1}}
