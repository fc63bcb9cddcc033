package snapshot

import "slices"

// A mark goes before a record, and has the client hold back that sample and the entity's
// later ones until something else has arrived. That keeps what happened together on the
// server together on the screen.
type mark struct {
	kind  markKind
	id    ID     // for markEntity
	value uint64 // a tick, or for markFloor the number of some needs
}

type markKind uint8

const (
	// markEntity waits for a sample of an entity that this one names, from a tick on.
	markEntity markKind = iota
	// markFloor stands for more than maxEntityMarks of those.
	markFloor
	// markBarrier waits for the client to open the barrier of a tick.
	markBarrier
	markKinds

	maxEntityMarks = 4
	maxMarks       = maxEntityMarks + 1
)

func (c *coder) mark(m mark, tick uint64) mark {
	switch m.kind = markKind(c.tree(ctxMarkKind, int(m.kind), 2)); m.kind {
	case markFloor:
		m.value = c.number(ctxMarkID, m.value)
	case markEntity:
		m.id = c.number(ctxMarkID, m.id)
		fallthrough
	default:
		m.value = tick - c.number(ctxMarkAge, tick-m.value)
	}
	c.invalid = c.invalid || m.kind >= markKinds
	return m
}

// names is the other entities whose ids an entity holds.
type names struct {
	// ids starts with those in public fields, which the rest of them follow.
	ids    []ID
	public int
	at     uint64 // the tick of their latest change
}

// SetNames says which entities one names, as of the next Commit. The first public of them are
// in fields that all may see, and the rest in `owner` fields. A client that sees both does
// not get the name before the entity.
func (w *World) SetNames(h Handle, ids []ID, public int) {
	e := h.e
	if e.names == nil && len(ids) > 0 {
		e.names = new(names)
	}
	if n := e.names; n != nil && !e.next.removed && (n.public != public || !slices.Equal(n.ids, ids)) {
		n.ids, n.public, e.next.renamed = append(n.ids[:0], ids...), public, true
		w.touch(e)
	}
}

// A barrier is a tick on which something changed that travels apart from the snapshots, such
// as the map. That tick's spawns, removals and teleports wait for it, as do later spawns.
type barrier struct {
	wanted bool
	ids    []ID // what the latest holds back of its own tick
}

// RaiseBarrier puts a barrier on the next Commit.
func (w *World) RaiseBarrier() { w.barrier.wanted, w.barrier.ids = true, w.barrier.ids[:0] }

// holdBack notes a spawn, a removal or a teleport.
func (w *World) holdBack(e *entity) {
	if w.barrier.wanted {
		e.barredAt, w.barrier.ids = w.tick, append(w.barrier.ids, e.id)
	}
}

// JoinBarrier adds the entities that the World's latest barrier holds back to those that the
// next Needs.Barrier asks for.
func (v *Viewer) JoinBarrier() { v.barred = append(v.barred, v.world.barrier.ids...) }

// SetBarriers says which barriers the client may not have opened yet, oldest first. The
// viewer keeps the slice.
func (v *Viewer) SetBarriers(closed []Stamp) { v.barriers = closed }

// barrierOf returns the newest closed barrier that holds an entity back, or 0.
func (v *Viewer) barrierOf(e *entity) uint64 {
	for _, at := range slices.Backward(v.barriers) {
		// The client shows a spawn of its own before it hears of it anyway.
		if uint64(at) <= e.barredAt && (e.meta.Origin == 0 || !v.owns(e)) {
			return uint64(at)
		}
	}
	return 0
}

// unmarkedAt is the tick from which one acknowledged record makes further marks needless.
func (l *link) unmarkedAt() uint64 {
	if n := l.entity.names; n != nil {
		return max(l.since, l.entity.barredAt, n.at)
	}
	return max(l.since, l.entity.barredAt)
}

// considerMarks notes that a link's next records may need marks.
func (v *Viewer) considerMarks(l *link) {
	if e := l.entity; (e.names != nil || v.barrierOf(e) != 0) && l.baseTick < l.unmarkedAt() {
		l.marked = true
	}
}

// marksOf returns the marks of a link's next record, which are valid until the next call.
func (v *Viewer) marksOf(l *link) []mark {
	w, e := v.world, l.entity
	marks := w.marks[:0]
	if l.baseTick >= l.unmarkedAt() {
		l.marked = false
		return nil
	}
	if at := v.barrierOf(e); at != 0 && (l.visible || e.removed && e.removedAt == e.barredAt) {
		marks = append(marks, mark{kind: markBarrier, value: at})
	}
	if e.names != nil && l.visible {
		marks = v.appendNameMarks(marks, l)
	}
	if w.marks = marks; len(marks) > 0 {
		v.awaits.markedAt = w.tick
	}
	return marks
}

func (v *Viewer) appendNameMarks(marks []mark, l *link) []mark {
	n, start := l.entity.names, len(marks)
	ids := n.ids
	if l.form != formOwned {
		ids = ids[:n.public]
	}
	for _, id := range ids {
		named := v.find(id)
		if named == nil || named == l || !named.visible || v.shown(named) {
			continue
		}
		named.lost = named.lost || named.last == 0 // so that it is sent, if only as gone
		v.await(id, named.since)
		marks = append(marks, mark{markEntity, id, min(named.since, v.world.tick)})
	}
	if len(marks)-start > maxEntityMarks {
		return append(marks[:start], mark{kind: markFloor, value: v.awaits.number(true)})
	}
	return marks
}

// shown reports that the client is sure to have the use of a sample of a visible link.
func (v *Viewer) shown(l *link) bool {
	// It may itself be waiting for one that it names.
	if awaits := &v.awaits.list; l.entity.names != nil && awaits.len() > 0 && awaits.at(awaits.first()).tick <= l.unmarkedAt() {
		return false
	}
	v.sent.catchUp(l)
	return l.baseTick >= l.since && v.barrierOf(l.entity) == 0 && v.hasBulk(l)
}
