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
	layouts  []*layout
	tickRate uint64
	// history is gameHistory, stretched over the amendments within it.
	history, gameHistory uint64
	extrapolation        moment
	tick, gameTick       uint64
	pauses               pauses
	barrier              barrier
	maxVisible           int

	entities      map[ID]*entity
	cullInfos     []cullInfo
	activities    []activity
	slots         []*entity
	commits       uint64
	touched       []*entity
	moving        []*entity // as of the last Commit
	forgotten     uint64    // the versions replaced up to this tick are gone
	aging         ring[aging]
	index         index
	movementBound movementBound
	batch         *batch  // of this tick; nil until something is sent
	openPages     []*page // of the batch, by type
	clamped       uint64

	// load is a running mean of sentRecords, the records sent at one tick.
	load, busy  float64
	sentRecords int
	implicitAt  uint64 // the last tick with an implicit record

	spareVersions []pool[version] // by type
	spareEntities pool[entity]
	sparePages    []pool[page] // by type
	spareBatches  pool[batch]

	// Scratch space that the viewers share.
	encoder encoder
	working model
	costs   []cost
	framing coder
	// These two hold every body coded at this tick.
	tapeCoder, packer coder
	survey            uint64
	implicitRecords   [3]record // what the latest rewind found
	implicitBits      []uint64
	uncertain         []uncertainLink
	queue             []*link // lent to the plan of planner
	planner           *Viewer
	ranked            []rankedLink
	found             []*link
	marks             []mark
	needs             Needs
	patchScratch      wire.Writer
}

// aging is a change that will one day pass out of the history: a version that
// was replaced, or an entity's removal.
type aging struct {
	tick     uint64
	replaced *version
	typ      int
	removed  *entity
}

// NewWorld returns an empty world.
func NewWorld(cfg WorldConfig) *World {
	rate := cmp.Or(max(cfg.TickRate, 0), defaultTickRate)
	w := &World{
		layouts:       newLayouts(cfg.Types),
		tickRate:      uint64(rate),
		gameHistory:   uint64(cmp.Or(max(cfg.HistoryTicks, 0), (rate+1)/2)),
		extrapolation: moment(extrapolationTicks(cfg.ExtrapolationTicks, rate)) * tickMoments,
		tick:          cfg.FirstTick,
		gameTick:      cfg.FirstTick,
		maxVisible:    MaxVisible,
		busy:          busyRecords,
		packer:        coder{packed: true},
		entities:      map[ID]*entity{},
		cullInfos:     make([]cullInfo, 1),
		activities:    make([]activity, 1),
		slots:         make([]*entity, 1),
		index:         newIndex(cfg.CellSize),
		spareVersions: make([]pool[version], len(cfg.Types)),
		sparePages:    make([]pool[page], len(cfg.Types)),
		openPages:     make([]*page, len(cfg.Types)),
	}
	w.stretchHistory()
	for typ, l := range w.layouts {
		w.spareVersions[typ].prepare = l.prepareVersions
		w.sparePages[typ].prepare = l.preparePages
	}
	return w
}

// Handle stands for an entity from its first Put until it is removed.
type Handle struct{ e *entity }

// Slot is a small number that no other entity has while any viewer knows of this one.
type Slot int32

// Slot returns the entity's.
func (h Handle) Slot() Slot { return Slot(h.e.slot) }

// SetRuled makes a type subject to the viewers' rules, which must then be set again.
func (w *World) SetRuled(typ int) { w.layouts[typ].ruled = true }

// Put spawns or updates an entity as of the next Commit. It copies row. An
// entity keeps the type that it was spawned with.
func (w *World) Put(id ID, typ int, meta Meta, row wire.Row) Handle {
	e := w.entities[id]
	if e == nil {
		e = w.spareEntities.get()
		if e.slot == 0 {
			e.slot = int32(len(w.cullInfos))
			w.cullInfos, w.activities, w.slots = append(w.cullInfos, cullInfo{}), append(w.activities, activity{}), append(w.slots, e)
		}
		*e = entity{id: id, typ: typ, holders: 1, slot: e.slot}
		w.entities[id] = e
	}
	w.Update(Handle{e}, &meta, &row)
	return Handle{e}
}

// Update is a quicker Put.
func (w *World) Update(h Handle, given *Meta, row *wire.Row) {
	e, meta := h.e, *given
	if e.next.removed {
		return
	}
	meta.Epoch += e.jumps
	if e.next.version == nil {
		if was := e.latest; was != nil && slices.Equal(was.row.Cells, row.Cells) &&
			e.meta == meta && slices.Equal(was.row.Blobs, row.Blobs) {
			return
		}
		e.next.version = w.spareVersions[e.typ].get()
		w.touch(e)
	}
	e.next.version.meta = meta
	copy(e.next.version.row.Cells, row.Cells)
	if len(row.Blobs) > 0 {
		copy(e.next.version.row.Blobs, row.Blobs)
	}
}

// Row returns an entity's state as it was last given. It is borrowed until the next Update.
func (h Handle) Row() wire.Row { return cmp.Or(h.e.next.version, h.e.latest).row }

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

// SetAnchor has viewers take an entity to be at another place than its row says, as of the next
// Commit, which reads it. Nil ends that, from the entity's next change.
func (w *World) SetAnchor(id ID, place *[3]float64) {
	if e := w.edit(id); e != nil {
		e.next.anchor = place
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
func (w *World) Commit(gameTick uint64) {
	tick := gameTick + w.pauses.last().amended
	w.load += (float64(w.sentRecords)/float64(max(tick-w.tick, 1)) - w.load) / 16
	w.tick, w.gameTick, w.sentRecords = tick, gameTick, 0
	w.stretchHistory()
	w.commits++
	w.releaseBatch(w.batch)
	clear(w.openPages)
	w.batch, w.tapeCoder.tape, w.packer.pieces = nil, w.tapeCoder.tape[:0], w.packer.pieces[:0]
	for _, e := range w.touched {
		if e.next.touched = false; e.next.removed {
			w.commitRemoval(e)
		} else {
			w.commitChange(e)
		}
	}
	for _, e := range w.moving {
		if e.due[formQuantised] <= tick {
			w.activities[e.slot].news = 2 * w.commits
		}
	}
	w.moving = w.moving[:0]
	for _, e := range w.touched {
		if !e.removed && e.due[formQuantised] > tick {
			w.moving = append(w.moving, e)
		}
	}
	w.touched, w.barrier.wanted = w.touched[:0], false
	w.movementBound.commit()
	w.forget()
}

func (w *World) commitChange(e *entity) {
	g, l, step := &w.cullInfos[e.slot], w.layouts[e.typ], 0.0
	revised := e.next.renamed
	if revised {
		e.next.renamed, e.names.at = false, w.tick
	}
	if e.next.version != nil {
		revised = w.commitVersion(e) || revised
	}
	if e.next.anchor != nil {
		e.position = *e.next.anchor
	}
	if g.position != e.position {
		step = squaredDistance(&g.position, e.position[0], e.position[1], e.position[2])
		g.position = e.position
	}
	placed := l.placed && !l.Always && !e.next.always
	changed := e.due[formQuantised] == w.tick
	if revised || !e.listing.listed || e.meta != e.latest.meta || e.group != e.next.group || e.placed != placed {
		e.meta, g.id, g.revised = e.latest.meta, e.id, w.commits
		w.index.file(e, placed)
		step, changed = math.Inf(1), true
	}
	if placed && w.index.grid.size > 0 {
		w.index.grid.move(e)
		changed = w.movementBound.note(e.slot, step, w.index.grid.size) || changed
	}
	news := &w.activities[e.slot].news
	if changed {
		*news = 2 * w.commits
	}
	*news = *news&^1 | uint64(count(e.due[formQuantised] > w.tick))
}

func (w *World) commitRemoval(e *entity) {
	w.cullInfos[e.slot].revised, w.activities[e.slot].news = w.commits, 2*w.commits
	w.release(e.typ, e.next.version)
	e.next.version, e.removed, e.removedAt = nil, true, w.tick
	w.index.remove(e)
	w.holdBack(e)
	*w.aging.push() = aging{tick: w.tick, removed: e}
}

// horizon is the oldest tick in the history.
func (w *World) horizon() uint64 { return w.tick - min(w.tick, w.history) }

// forget drops what has passed out of the history. Implicit records are rewound from it,
// so while there are any it also keeps the few samples before its start.
func (w *World) forget() {
	horizon := w.horizon()
	if kept := horizon - min(horizon, w.graceTicks()); w.implicitAt > kept {
		horizon = kept
	}
	for ; w.aging.len() > 0; w.aging.pop() {
		old := w.aging.at(w.aging.first())
		switch {
		case old.tick > horizon:
			return
		case old.removed != nil:
			delete(w.entities, old.removed.id)
			w.releaseEntity(old.removed)
		default:
			w.release(old.typ, old.replaced)
			w.forgotten = old.tick
		}
	}
}

// At returns an entity as it truly was at a tick within the history, `server`
// fields included. The row is borrowed until the next Commit.
func (w *World) At(id ID, gameTick uint64) (row wire.Row, meta Meta, ok bool) {
	e, tick := w.entities[id], w.pauses.tick(gameTick)
	if e == nil || e.latest == nil || tick < w.horizon() || tick > w.tick || e.removed && tick >= e.removedAt {
		return row, meta, false
	}
	v := w.near(e, tick)
	if v.tick > tick {
		return row, meta, false
	}
	return v.row, v.meta, true
}

// Clamped counts the values that were out of range, or NaN, when committed.
func (w *World) Clamped() uint64 { return w.clamped }
