package tickwire

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/predict"
	"github.com/tickwire/tickwire/wire"
)

// anyClientTable is a clientTable, seen without its type.
type anyClientTable interface {
	bind(wireType int)
	clear()

	predicting() bool
	beginTick()
	endTick()
	captureSeen()
	keepDrawn(on bool) (changed bool)
	drawnFor(tick uint64, ids []ID) []placed
	sendWrites()
	flushWrites(channel int) error
	hasUnjudgedWrites() bool

	// A reconciliation calls these in order, with the replay before the last two.
	rewind()
	adopt(id snapshot.ID, row wire.Row, meta snapshot.Meta)
	predictsAs(snapshot.Meta) bool
	sortActors()
	keep(snapshot.ID, snapshot.Meta)
	dropUnadopted()
	restoreKept()
	easeErrors() (corrected bool)

	reach(snapshot.Change)
	present()
}

// clientTable holds a client's entities of one type.
type clientTable[T any] struct {
	*EntityType[T]
	client   *Client
	wireType int // -1 if the server does not send the type
	byID     map[ID]*replica[T]
	listed   []*replica[T]
	actors   []*replica[T] // the predicted ones, in the server's order
	retired  []*replica[T] // no longer predicted, and still to be looked after
	writing  []*replica[T]
	rejected []ID
	free     []*replica[T]
	untidy   bool

	// mirrors is the unpredicted entities, as rules see them.
	mirrors  []mirror[T]
	mirrored uint64

	// captures holds what was drawn for recent ticks, once a rule has asked for it.
	captures  []capture[T]
	rulesSee  bool
	sightings sightings[T]

	onSpawn, onChange, onDespawn []func(ID, T)
	onReject                     []func(ID)

	blender        blender[T]
	scratch, empty T
	stepEpoch      uint8
	ruled          ruledFields
	rows           [2]wire.Row
}

// replica is a client's copy of one entity.
type replica[T any] struct {
	id     ID
	wireID snapshot.ID // zero for a predicted spawn that the server has yet to confirm
	meta   snapshot.Meta

	// For drawing.
	onTimeline, shown, changed bool
	drawn                      T
	drawnFrame                 uint64
	drawnEpoch                 uint8
	source                     drawSource
	// handover eases a change of hands.
	handover *predict.Smoother[T]
	// Once prediction has ended, lastTick is that of value, and coastsUntil the moment by
	// which the timeline should have caught up.
	lastTick, coastsUntil uint64
	// hiddenUntil keeps an entity that ended while predicted from showing again as the
	// drawn moment goes through its past.
	hiddenUntil uint64

	// For an OwnerWritten entity that was written, value is the server's with the edits over it.
	written bool
	edits   editLog

	predicted bool
	actor[T]
}

// actor is the part of a replica that prediction uses.
type actor[T any] struct {
	value, previous T
	// storage holds the slices that the library writes into. A rule may point value's at
	// those of anything else, such as the map.
	storage T
	// start is the state that the rules last began from: the server's, or a spawn's.
	start        T
	alive        bool
	born, bornIn uint64
	smoother     *predict.Smoother[T]
	past         []pastState[T] // only while someone watches corrections

	// Set during a reconciliation.
	adopted, kept, wasAlive    bool
	was, wasPrevious, wasStart T
	wasMeta                    snapshot.Meta
}

type pastState[T any] struct {
	tick  uint64
	value T
}

type mirror[T any] struct {
	id     ID
	wireID snapshot.ID
	value  T
}

type capture[T any] struct {
	number uint64
	seen   sightings[T]
}

func newClientTable[T any](c *Client, e *EntityType[T]) *clientTable[T] {
	t := &clientTable[T]{EntityType: e, client: c, wireType: -1, byID: map[ID]*replica[T]{}, blender: blender[T]{codec: e.codec}}
	c.allTables = append(c.allTables, t)
	return t
}

func (t *clientTable[T]) bind(wireType int) { t.wireType = wireType }

// clear despawns everything, at the end of a visit.
func (t *clientTable[T]) clear() {
	for _, r := range t.listed {
		r.predicted, r.onTimeline = false, false
		r.source, r.coastsUntil = fromTimeline, 0
		t.refresh(r)
	}
	clear(t.byID)
	t.wireType, t.mirrored = -1, 0
	t.listed, t.actors, t.retired, t.writing, t.rejected, t.mirrors, t.captures = nil, nil, nil, nil, nil, nil, nil
}

// replica returns the replica with an id, making it if need be.
func (t *clientTable[T]) replica(id ID) *replica[T] {
	r := t.byID[id]
	if r != nil {
		return r
	}
	if last := len(t.free) - 1; last >= 0 {
		r, t.free = t.free[last], t.free[:last]
	} else {
		r = new(replica[T])
	}
	r.id, r.wireID = id, 0
	r.drawnFrame, r.changed = 0, false
	r.source, r.coastsUntil = fromTimeline, 0
	r.stopEasing()
	t.byID[id], t.listed = r, append(t.listed, r)
	return r
}

func (r *replica[T]) stopEasing() {
	for _, smoother := range [...]*predict.Smoother[T]{r.smoother, r.handover} {
		if smoother != nil {
			smoother.Clear()
		}
	}
}

// tidy forgets the replicas that nothing refers to.
func (t *clientTable[T]) tidy() {
	t.untidy = false
	t.listed = slices.DeleteFunc(t.listed, func(r *replica[T]) bool {
		if r.shown || r.onTimeline || r.predicted || r.written || r.hiddenUntil != 0 {
			return false
		}
		if delete(t.byID, r.id); len(t.free) < maxFreeRecords {
			t.free = append(t.free, r)
		}
		return true
	})
}

// blank returns a zero value for a Single that has not arrived.
func (t *clientTable[T]) blank() *T {
	t.empty = *new(T)
	return &t.empty
}

func (t *clientTable[T]) latest(yield func(ID, T) bool) {
	if t.wireType < 0 {
		return
	}
	t.client.eachLatest(t.wireType, func(id ID, _ snapshot.ID, row wire.Row) bool {
		t.codec.Unpack(&t.scratch, row)
		return yield(id, t.scratch)
	})
}

func (t *clientTable[T]) refreshMirrors() {
	c := t.client
	if t.wireType < 0 || t.mirrored == c.knowledge {
		return
	}
	t.mirrored, t.mirrors = c.knowledge, t.mirrors[:0]
	c.eachLatest(t.wireType, func(id ID, wireID snapshot.ID, row wire.Row) bool {
		if r := t.byID[id]; r == nil || !r.predicted {
			m := extend(&t.mirrors)
			m.id, m.wireID = id, wireID
			t.codec.Unpack(&m.value, row)
		}
		return true
	})
}

func (t *clientTable[T]) get(id ID) *T {
	if r := t.byID[id]; r != nil && r.predicted {
		if !r.alive {
			return nil
		}
		return &r.value
	}
	t.refreshMirrors()
	i, found := slices.BinarySearchFunc(t.mirrors, id, func(m mirror[T], id ID) int { return cmp.Compare(m.wireID, snapshot.ID(id)) })
	if id&originMark != 0 {
		i = slices.IndexFunc(t.mirrors, func(m mirror[T]) bool { return m.id == id })
		found = i >= 0
	}
	if !found {
		return nil
	}
	return &t.mirrors[i].value
}

// all merges the predicted entities and the others into the server's order.
func (t *clientTable[T]) all(yield func(ID, *T) bool) {
	t.refreshMirrors()
	mirrors := t.mirrors
	for _, r := range t.actors {
		for ; len(mirrors) > 0 && mirrors[0].wireID < r.rank(); mirrors = mirrors[1:] {
			if !yield(mirrors[0].id, &mirrors[0].value) {
				return
			}
		}
		if r.alive && !yield(r.id, &r.value) {
			return
		}
	}
	for i := range mirrors {
		if !yield(mirrors[i].id, &mirrors[i].value) {
			return
		}
	}
}

// rank orders replicas as the server orders its entities: unconfirmed spawns are newest.
func (r *replica[T]) rank() uint64 { return cmp.Or(r.wireID, uint64(r.id)) }

// captureSeen notes the unpredicted entities as they are drawn, for the next tick.
func (t *clientTable[T]) captureSeen() {
	if t.captures == nil {
		return
	}
	c := t.client
	into := &t.captures[c.capture%historyTicks]
	into.number, into.seen = c.capture, into.seen[:0]
	c.eachDrawn(t.decl, t.wireType, func(id ID, pair snapshot.Pair) { t.blender.blend(into.seen.add(id), &pair) })
}

// seen gives a replay what it gave the tick's first run, which is what the server
// will rewind to.
func (t *clientTable[T]) seen(s *Step) sightings[T] {
	c := t.client
	t.sightings = t.sightings[:0]
	if note := c.stepNote; note != nil && s.seatID != 0 && t.wireType >= 0 {
		if t.rulesSee = true; t.captures == nil {
			t.captures = make([]capture[T], historyTicks)
			t.captureSeen()
		}
		if then := &t.captures[note.capture%historyTicks]; then.number == note.capture {
			for i := range then.seen {
				if then.seen[i].id != s.id {
					t.codec.Copy(t.sightings.add(then.seen[i].id), &then.seen[i].value)
				}
			}
			for _, r := range t.actors {
				if r.alive && r.id != s.id {
					t.codec.Copy(t.sightings.add(r.id), &r.value)
				}
			}
			return t.sightings
		}
	}
	for id, value := range t.all {
		if id != s.id {
			t.codec.Copy(t.sightings.add(id), value)
		}
	}
	return t.sightings
}
