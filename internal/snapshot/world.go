package snapshot

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// WorldConfig configures a World. Only Types is required.
type WorldConfig struct {
	Types []Type
	// TickRate is ticks a second. The default is 60.
	TickRate int
	// HistoryTicks is how far back At and Rewind reach. The default is half a second.
	HistoryTicks int
	// FirstTick is the tick before the first Commit.
	FirstTick uint64
	// CellSize is the side of the interest grid's cells. The default follows
	// the viewers' radius.
	CellSize float64
	// ExtrapolationTicks must equal that of the clients' ReceiverConfig.
	ExtrapolationTicks int
}

// World is the server's entities, with their recent history.
type World struct {
	layouts       []*layout
	tickRate      uint64
	history       uint64
	extrapolation moment
	tick          uint64

	entities map[ID]*entity
	glances  []glance
	slots    []*entity
	commits  uint64
	touched  []*entity
	aging    ring[aging]
	index    index
	batch    *batch // of this tick; nil until something is sent
	clamped  uint64

	spareVersions []pool[version] // by type
	spareEntities pool[entity]
	spareLinks    pool[link]
	spareRecords  pool[record]
	spareBatches  pool[batch]

	// Scratch space that the viewers share.
	encoder encoder
	working model
	costs   []cost
	framing coder
	bodies  coder // its tape holds every body coded at this tick
	survey  uint64
	listed  []uint64
	places  []int32
	found   []*link
}

// glance is the little of an entity that every viewer reads at every snapshot.
// Glances lie in one array, by slot, so that they stay in the processor's cache.
type glance struct {
	position [3]float64
	due      uint64 // for the quantised form
	// revised is the Commit, counted from 1, that last changed anything else on
	// which a viewer's interest depends.
	revised  uint64
	surveyed uint64 // the latest survey that has considered it
}

// entity is shared by the World and by each link to it.
type entity struct {
	position [3]float64
	slot     int32 // of its glance; recycled with it, and never 0
	group    uint32
	placed   bool // a viewer's radius applies to it
	removed  bool
	// due is, by form, the tick that a client must acknowledge to need nothing more.
	due  [formCount]uint64
	meta Meta // the latest version's
	typ  int
	id   ID

	latest    *version
	motion    [formCount]motion
	records   *record // the newest made at the tick recordsAt - 1
	recordsAt uint64
	holders   int
	removedAt uint64
	jumps     uint8
	next      staged
	listing   listing
}

// staged is what the next Commit will make of an entity.
type staged struct {
	touched, always, removed bool
	group                    uint32
	version                  *version
}

// motion is when an entity last moved, as one form shows it.
type motion struct {
	stillAt uint64 // the first tick after its latest move
	restEnd uint64 // the last tick of its latest rest
}

// restTicks is the shortest pause that counts as a rest.
const restTicks = 2

// version is an entity's state from one tick until the next change. It is
// immutable once committed, and shared by the history and the viewers.
type version struct {
	holders   int32
	typ       int32
	tick      uint64
	meta      Meta
	row       wire.Row
	quantised wire.Row
	older     *version
}

// aging is a change that will one day pass out of the history: a version that
// replaced another, or an entity's removal.
type aging struct {
	tick    uint64
	version *version
	removed *entity
}

// NewWorld returns an empty world.
func NewWorld(cfg WorldConfig) *World {
	rate := cmp.Or(max(cfg.TickRate, 0), defaultTickRate)
	w := &World{
		layouts:       newLayouts(cfg.Types),
		tickRate:      uint64(rate),
		history:       uint64(cmp.Or(max(cfg.HistoryTicks, 0), (rate+1)/2)),
		extrapolation: moment(extrapolationTicks(cfg.ExtrapolationTicks, rate)) * tickMoments,
		tick:          cfg.FirstTick,
		entities:      map[ID]*entity{},
		glances:       make([]glance, 1),
		slots:         make([]*entity, 1),
		index:         newIndex(cfg.CellSize),
		spareVersions: make([]pool[version], len(cfg.Types)),
	}
	for typ, l := range w.layouts {
		w.spareVersions[typ].prepare = l.prepareVersions
	}
	return w
}

// Put spawns or updates an entity as of the next Commit. It copies row. An
// entity keeps the type that it was spawned with.
func (w *World) Put(id ID, typ int, meta Meta, row wire.Row) {
	e := w.entities[id]
	if e == nil {
		e = w.spareEntities.get()
		if e.slot == 0 {
			e.slot = int32(len(w.glances))
			w.glances, w.slots = append(w.glances, glance{}), append(w.slots, e)
		}
		*e = entity{id: id, typ: typ, holders: 1, slot: e.slot}
		w.entities[id] = e
	}
	if e.next.removed {
		return
	}
	meta.Epoch += e.jumps
	if e.next.version == nil {
		if was := e.latest; was != nil && was.meta == meta &&
			slices.Equal(was.row.Cells, row.Cells) && slices.Equal(was.row.Blobs, row.Blobs) {
			return
		}
		e.next.version = w.newVersion(e.typ)
		w.touch(e)
	}
	e.next.version.meta = meta
	copy(e.next.version.row.Cells, row.Cells)
	copy(e.next.version.row.Blobs, row.Blobs)
}

// Remove despawns an entity as of the next Commit.
func (w *World) Remove(id ID) {
	if e := w.edit(id); e != nil {
		e.next.removed = true
	}
}

// SetGroup shows an entity only to the group's subscribers and to its owner, as
// of the next Commit. Group 0 is everyone.
func (w *World) SetGroup(id ID, group uint32) {
	if e := w.edit(id); e != nil {
		e.next.group = group
	}
}

// SetAlways makes an entity ignore the viewers' radius, as of the next Commit.
func (w *World) SetAlways(id ID, always bool) {
	if e := w.edit(id); e != nil {
		e.next.always = always
	}
}

func (w *World) edit(id ID) *entity {
	e := w.entities[id]
	if e == nil || e.next.removed {
		return nil
	}
	w.touch(e)
	return e
}

func (w *World) touch(e *entity) {
	if !e.next.touched {
		e.next.touched = true
		w.touched = append(w.touched, e)
	}
}

// Commit makes everything since the last Commit the state at tick. Ticks must
// increase, and may skip.
func (w *World) Commit(tick uint64) {
	w.tick = tick
	w.commits++
	w.releaseBatch(w.batch)
	w.batch, w.bodies.tape = nil, w.bodies.tape[:0]
	for _, e := range w.touched {
		e.next.touched = false
		g := &w.glances[e.slot]
		if e.next.removed {
			w.commitRemoval(e)
			g.revised = w.commits
			continue
		}
		if e.next.version != nil {
			w.commitVersion(e)
			g.position, g.due = e.position, e.due[formQuantised]
		}
		l := w.layouts[e.typ]
		placed := l.placed && !l.Always && !e.next.always
		if !e.listing.listed || e.meta != e.latest.meta || e.group != e.next.group || e.placed != placed {
			e.meta, g.revised = e.latest.meta, w.commits
			w.index.file(e, placed)
		}
		if placed && w.index.grid.size > 0 {
			w.index.grid.move(e)
		}
	}
	w.touched = w.touched[:0]
	w.forget()
}

func (w *World) commitRemoval(e *entity) {
	w.release(e.next.version)
	e.next.version, e.removed, e.removedAt = nil, true, w.tick
	w.index.remove(e)
	*w.aging.push() = aging{tick: w.tick, removed: e}
}

func (w *World) commitVersion(e *entity) {
	l, was, is := w.layouts[e.typ], e.latest, e.next.version
	e.latest, e.next.version = is, nil
	is.tick, is.older = w.tick, was
	w.clamped += uint64(l.Schema.Quantize(is.quantised.Cells, is.row.Cells))
	for i, blob := range is.row.Blobs {
		if was != nil && blob == was.row.Blobs[i] {
			is.quantised.Blobs[i] = was.quantised.Blobs[i]
		} else {
			is.quantised.Blobs[i] = l.Schema.QuantizeBlob(i, blob)
		}
	}
	e.position, _ = l.Schema.Position(is.row)
	if was == nil {
		for f := range e.due {
			e.due[f] = w.tick
		}
		return
	}
	*w.aging.push() = aging{tick: w.tick, version: is}
	if is.meta.Epoch == was.meta.Epoch && l.jumped(was.row.Cells, is.row.Cells) {
		e.jumps++
		is.meta.Epoch++
	}
	for f := range formCount {
		changed, moved := l.shapes[f].compare(was, is, f)
		a := &e.motion[f]
		if moved {
			if w.tick >= a.stillAt+restTicks {
				a.restEnd = w.tick - 1
			}
			// One more sample is owed after a move, to say that it has ended.
			a.stillAt, e.due[f] = w.tick+1, w.tick+1
		} else if changed || is.meta != was.meta {
			e.due[f] = max(e.due[f], w.tick)
		}
	}
}

func (l *layout) jumped(was, is []uint64) bool {
	for _, i := range l.snaps {
		cell := &l.cells[i]
		jump := cell.Float(is[i]) - cell.Float(was[i])
		if cell.Angle {
			jump = math.Remainder(jump, 2*math.Pi)
		}
		if math.Abs(jump) > cell.Snap {
			return true
		}
	}
	return false
}

// compare reports what a client would notice. A blob may have a blend of its
// own, so a change to one counts as motion.
func (s *shape) compare(was, is *version, f form) (changed, moved bool) {
	before, after := was.as(f).Cells, is.as(f).Cells
	for i := range s.fields {
		if field := &s.fields[i]; before[field.cell] != after[field.cell] {
			if field.moves {
				return true, true
			}
			changed = true
		}
	}
	moved = !s.sameBlobs(was.as(f), is.as(f))
	return changed || moved, moved
}

func (s *shape) sameBlobs(a, b *wire.Row) bool {
	for _, f := range s.blobs {
		if a.Blobs[f.index] != b.Blobs[f.index] {
			return false
		}
	}
	return true
}

// horizon is the oldest tick in the history.
func (w *World) horizon() uint64 { return w.tick - min(w.tick, w.history) }

func (w *World) forget() {
	for ; w.aging.len() > 0; w.aging.pop() {
		old := w.aging.at(w.aging.first())
		switch {
		case old.tick > w.horizon():
			return
		case old.removed != nil:
			delete(w.entities, old.removed.id)
			w.releaseEntity(old.removed)
		default:
			w.release(old.version.older)
			old.version.older = nil
		}
	}
}

// At returns an entity as it truly was at a tick within the history, `server`
// fields included. The row is borrowed until the next Commit.
func (w *World) At(id ID, tick uint64) (row wire.Row, meta Meta, ok bool) {
	e := w.entities[id]
	if e == nil || e.latest == nil || tick < w.horizon() || tick > w.tick || e.removed && tick >= e.removedAt {
		return row, meta, false
	}
	v := e.near(tick)
	if v.tick > tick {
		return row, meta, false
	}
	return v.row, v.meta, true
}

// Clamped counts the values that were out of range, or NaN, when committed.
func (w *World) Clamped() uint64 { return w.clamped }

// near returns the version in force at tick, or else the oldest one.
func (e *entity) near(tick uint64) *version {
	v := e.latest
	for v.tick > tick && v.older != nil {
		v = v.older
	}
	return v
}

// as returns the row that a form is sent from.
func (v *version) as(f form) *wire.Row {
	if f == formQuantised {
		return &v.quantised
	}
	return &v.row
}

func (l *layout) prepareVersions(slab []version) {
	n, m := len(l.cells), len(l.blobs)
	cells, blobs := make([]uint64, 2*n*len(slab)), make([]string, 2*m*len(slab))
	for i := range slab {
		slab[i].row = wire.Row{Cells: carve(&cells, n), Blobs: carve(&blobs, m)}
		slab[i].quantised = wire.Row{Cells: carve(&cells, n), Blobs: carve(&blobs, m)}
	}
}

func (w *World) newVersion(typ int) *version {
	v := w.spareVersions[typ].get()
	v.holders, v.typ, v.older = 1, int32(typ), nil
	return v
}

func (v *version) hold() *version {
	if v != nil {
		v.holders++
	}
	return v
}

func (w *World) release(v *version) {
	if v == nil {
		return
	}
	if v.holders--; v.holders == 0 {
		w.spareVersions[v.typ].put(v)
	}
}

func (w *World) releaseEntity(e *entity) {
	if e.holders--; e.holders == 0 {
		w.release(e.latest)
		w.spareEntities.put(e)
	}
}
