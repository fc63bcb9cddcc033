package snapshot

import (
	"encoding/binary"
	"unsafe"
)

// listed is a moving entity's place in a part, where later parts expect it again.
type listed struct {
	slot int32
	trend
}

// bytes is quicker to copy than the fields, and key to compare.
func (l *listed) bytes() *[8]byte { return (*[unsafe.Sizeof(*l)]byte)(unsafe.Pointer(l)) }
func (l *listed) key() uint64     { return binary.LittleEndian.Uint64(l.bytes()[:]) }

// unfollowable is the span of a record that the history cannot rebuild as a baseline.
const unfollowable = maxSpan + 1

// steady reports whether a moving link's next records may be written without reading it.
func (v *Viewer) steady(l *link) bool {
	return l.runUntil == openRun && l.restless && l.lastLag == 0 && l.waited|l.lastWait == 0 && !l.waiting &&
		!l.split && !l.marked && max(l.since, l.runFrom) <= l.baseTick && l.baseTick <= v.sent.referenceTick
}

// steadyBaseline sets b to a listed record of a tick, if the entity has only moved on since.
func (w *World) steadyBaseline(b *baseline, was *listed, tick uint64) bool {
	e := w.slots[was.slot]
	m := &e.motion[formQuantised]
	return w.tick < m.stillAt && m.restEnd <= tick && e.recallBaseline(b, tick, was.trend)
}

// writeSteady codes the body of the record that follows it, and returns its trend.
func (w *World) writeSteady(c *coder, e *entity, base *baseline) trend {
	t := timing{tick: w.tick, epoch: e.meta.Epoch}
	w.writeBody(c, e, &t, base)
	return t.trend
}

// follow writes the next link's record, if it is steady and fits.
func (w *partWriter) follow(limit int) bool {
	world, c, slot := w.world, w.c, w.plan.queue[w.plan.next].steadySlot
	if slot == 0 {
		return false
	}
	e, place := world.slots[slot], 0
	for place < len(w.listed) && world.cullInfos[w.listed[place].slot].id < e.id {
		place++
	}
	if place == len(w.listed) || w.listed[place].slot != slot {
		return false
	}
	w.beginRecord()
	w.nameListed(place)
	var base baseline
	var next trend
	ok := false
	if w.sharing() {
		next, ok = w.copyShared(&w.listed[place])
	} else if world.steadyBaseline(&base, &w.listed[place], w.reference.tick) {
		c.offset = w.contexts[w.wireTypes[e.typ]]
		next, ok = world.writeSteady(c, e, &base), true
	}
	if !ok || c.size() > limit {
		c.undo()
		return false
	}
	w.endRecord(e, &base)
	world.list = append(world.list, listed{slot, next})
	w.listed = w.listed[place+1:]
	w.followed(1)
	return true
}

// followed notes that the next n links have had steady records.
func (w *partWriter) followed(n int) {
	p, cullInfos := &w.plan, w.world.cullInfos
	w.part.cover(cullInfos[p.queue[p.next].steadySlot].id)
	p.next += n
	w.written += n
	w.part.cover(cullInfos[p.queue[p.next-1].steadySlot].id)
	w.previous, p.progressAt = w.part.lastID, p.tick
}
