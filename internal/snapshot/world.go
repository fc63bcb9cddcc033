package snapshot

import (
	"cmp"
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

	entities  map[ID]*entity
	cullInfos []cullInfo
	// news is, by slot, twice the Commit that last did more to the entity than move it a little
	// further, plus 1 while it is moving. It tells a viewer whether to look at the entity at all.
	news          []uint64
	newsAt        uint64 // the latest such Commit
	slots         []*entity
	commits       uint64
	touched       []*entity
	moving        []*entity // as of the last Commit
	forgotten     uint64    // the history is whole from this tick on
	aging         ring[aging]
	index         index
	movementBound movementBound
	viewers       []*Viewer
	tidiedAt      uint64
	clamped       uint64

	// load is a running mean of the records that a tick sends beyond one for each moving entity.
	load, busy  float64
	sentRecords int
	shared      []sharedBodies
	unsteady    unsteadyBodies

	spareVersions []pool[version] // by type
	spareRecords  []pool[record]  // by type
	spareEntities pool[entity]

	// Scratch space that the viewers share.
	coder               coder
	working             model
	costs               costs
	list, referenceList []listed
	visits              visits
	rewound             [2]wire.Row
	implicitRecords     [3]record // what the latest rewind found
	queue               []queued  // lent to the plan of planner
	planner             *Viewer
	ranked              []rankedLink
	found               []*entity
	suspects            []int32
	marks               []mark
	needs               Needs
	patchScratch        wire.Writer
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
		entities:      map[ID]*entity{},
		cullInfos:     make([]cullInfo, 1),
		news:          make([]uint64, 1),
		slots:         make([]*entity, 1),
		index:         newIndex(cfg.CellSize),
		spareVersions: make([]pool[version], len(cfg.Types)),
		spareRecords:  make([]pool[record], len(cfg.Types)),
	}
	w.stretchHistory()
	w.spareEntities.prepare = prepareEntities
	for typ, l := range w.layouts {
		w.spareVersions[typ].prepare = l.prepareVersions
		w.spareRecords[typ].prepare = l.prepareRecords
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
			w.cullInfos = append(w.cullInfos, cullInfo{})
			w.news = append(w.news, 0)
			w.slots = append(w.slots, e)
		}
		*e = entity{id: id, typ: typ, holders: 1, slot: e.slot, past: e.past, older: e.older}
		e.past.reuse(int32(1 + len(row.Cells)))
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
	w.BeginCommit(gameTick)
	w.EndCommit()
}

// BeginCommit and EndCommit are the halves of Commit. No viewer may be used between them.
func (w *World) BeginCommit(gameTick uint64) {
	tick := gameTick + w.pauses.last().amended
	w.load += (float64(max(w.sentRecords-len(w.moving), 0))/float64(max(tick-w.tick, 1)) - w.load) / 16
	w.tick, w.gameTick, w.sentRecords = tick, gameTick, 0
	w.stretchHistory()
	w.commits++
	w.shared = w.shared[:0]
	w.dropUnsteady()
}

// CommitEarly commits an entity that will not change again before EndCommit. It only saves time,
// since the entity is still in the processor's cache, and its old version serves for the next.
func (w *World) CommitEarly(h Handle) {
	switch e := h.e; {
	case !e.next.touched:
	case e.next.removed:
		w.commitRemoval(e)
	default:
		w.commitChange(e)
	}
	h.e.next.touched = false
}

// EndCommit commits the rest.
func (w *World) EndCommit() {
	tick := w.tick
	for _, e := range w.touched {
		w.CommitEarly(Handle{e})
	}
	for _, e := range w.moving {
		if e.due[formQuantised] <= tick {
			w.noteNews(e)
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
	w.tidy()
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
	arrived := revised || !e.listing.listed || e.meta != e.latest.meta || e.group != e.next.group || e.placed != placed
	if arrived {
		e.meta, g.id, g.revised = e.latest.meta, e.id, w.commits
		w.index.file(e, placed)
	}
	if placed && w.index.grid.size > 0 {
		w.index.grid.move(e)
		arrived = arrived || w.movementBound.jumps(step, w.index.grid.size)
	}
	if arrived {
		w.movementBound.arrive(e.slot)
	}
	news := &w.news[e.slot]
	moving := uint64(count(e.due[formQuantised] > w.tick))
	if arrived || e.due[formQuantised] == w.tick || moving > *news&1 {
		w.noteNews(e)
	}
	*news = *news&^1 | moving
}

func (w *World) noteNews(e *entity) { w.news[e.slot], w.newsAt = 2*w.commits, w.commits }

func (w *World) commitRemoval(e *entity) {
	w.cullInfos[e.slot].revised = w.commits
	w.noteNews(e)
	w.release(e.typ, e.next.version)
	e.next.version, e.removed, e.removedAt = nil, true, w.tick
	w.index.remove(e)
	w.holdBack(e)
	*w.aging.push() = aging{tick: w.tick, entity: e, removal: true}
}

// Clamped counts the values that were out of range, or NaN, when committed.
func (w *World) Clamped() uint64 { return w.clamped }
