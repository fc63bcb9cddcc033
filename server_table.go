package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// serverTable holds a room's entities of one type.
type serverTable[T any] struct {
	*EntityType[T]
	room      *Room
	worldType int
	records   []*record[T] // oldest first; the dead stay until the tick ends
	byID      map[ID]*record[T]
	free      []*record[T]
	hasDead   bool
	swept     int

	visible func(*Peer, ID, *T) bool
	check   func(*Peer, ID, T, *T) bool
	writes  writeRules

	noteClamp func(wire.Misfit)

	row             wire.Row
	blender         blender[T]
	sightings       sightings[T]
	sighted         T
	scratch, staged T
	names           []uint64
}

type record[T any] struct {
	entity
	table *serverTable[T]
	value T
	claim *typedClaim[T]
}

// maxFreeRecords bounds what a table keeps for reuse after a crowd has gone.
const maxFreeRecords = 1024

func newServerTable[T any](r *Room, e *EntityType[T]) *serverTable[T] {
	e = &EntityType[T]{decl: e.decl, codec: asRecorded(r, e.codec, e.decl.tags), fromOwner: e.fromOwner}
	t := &serverTable[T]{EntityType: e, room: r, byID: map[ID]*record[T]{}, blender: blender[T]{codec: e.codec}}
	t.writes = &ownerWrites[T]{serverTable: t}
	if r.playsVersion1() {
		t.writes = &writesVersion1[T]{serverTable: t, claims: map[ID]*claimVersion1[T]{}}
	}
	t.noteClamp = r.newClampLog(e.decl).note
	r.entities.tables = append(r.entities.tables, t)
	return t
}

func (t *serverTable[T]) declaration() *declaration { return t.decl }

func (t *serverTable[T]) ruled() bool { return t.visible != nil }

func (t *serverTable[T]) start(worldType int) {
	t.worldType = worldType
	if t.decl.kind == kindSingle {
		single := t.spawn(nil, new(T))
		t.codec.Clamp(&single.value)
		t.room.entities.singles = append(t.room.entities.singles, single.wireID)
	}
}

func (t *serverTable[T]) spawn(s *Step, state *T) *record[T] {
	var e *record[T]
	if last := len(t.free) - 1; last >= 0 {
		e, t.free = t.free[last], t.free[:last]
	} else {
		e = &record[T]{table: t}
	}
	index := &t.room.entities
	index.last++
	e.entity = entity{decl: t.decl, record: e, wireID: index.last, born: t.room.tick, alive: true}
	// The game may have given the last value's slices to something that lives on.
	e.value, e.claim, t.scratch = *new(T), nil, *state
	t.codec.Copy(&e.value, &t.scratch)
	t.scratch = *new(T)
	if s != nil && s.seat != nil && s.seat.peer.stage != peerGone {
		e.hold(s.seat.peer, nil, nil, 0)
		if s.seat.spawned++; s.seat.spawned <= maxPredictedSpawns && !s.seat.peer.bot {
			e.meta.Origin = s.seat.nextOrigin()
		}
	}
	e.id = publicID(e.wireID, e.meta)
	t.records, t.byID[e.id], index.byID[e.id] = append(t.records, e), e, &e.entity
	index.touch(&e.entity)
	return e
}

func (t *serverTable[T]) get(id ID) *T {
	e := t.byID[id]
	if e == nil {
		return nil
	}
	t.room.entities.touch(&e.entity)
	return &e.value
}

func (t *serverTable[T]) all(yield func(ID, *T) bool) {
	for _, e := range t.records {
		if e.alive {
			t.room.entities.touch(&e.entity)
			if !yield(e.id, &e.value) {
				return
			}
		}
	}
}

// inTurn yields the live entities in this tick's order for rules.
func (t *serverTable[T]) inTurn(yield func(*record[T]) bool) {
	for i, n := 0, len(t.records); i < n; i++ {
		if e := t.records[turn(t.room.tick, i, n)]; e.alive && !yield(e) {
			return
		}
	}
}

func (t *serverTable[T]) begin(e *record[T], seat *Seat) {
	t.room.entities.touch(&e.entity)
	t.room.stepping = &e.entity
	t.room.step.enter(e.id, &e.meta, seat.id(), seat)
}

func (t *serverTable[T]) end(e *record[T]) {
	t.room.stats.Clamped += uint64(t.codec.ClampEach(&e.value, t.noteClamp))
	t.room.stepping = nil
	t.room.step.leave()
}

func (t *serverTable[T]) sweep(most int) {
	for range min(most, len(t.records)) {
		t.swept = (t.swept + 1) % len(t.records)
		if e := t.records[t.swept]; e.alive {
			t.room.entities.touch(&e.entity)
		}
	}
}

func (t *serverTable[T]) compact() {
	if t.hasDead {
		t.hasDead = false
		t.records = slices.DeleteFunc(t.records, func(e *record[T]) bool {
			if !e.alive && len(t.free) < maxFreeRecords {
				t.free = append(t.free, e)
			}
			return !e.alive
		})
	}
}

// writeState writes everything about the entities that can affect a later tick.
func (t *serverTable[T]) writeState(w *wire.Writer, header func(*entity, *wire.Writer)) {
	for _, e := range t.records {
		if e.alive {
			header(&e.entity, w)
			t.codec.EncodeExact(w, &e.value)
		}
	}
}

// writeHeader writes what an entity has besides its value.
func (e *entity) writeHeader(w *wire.Writer) {
	w.WriteBits(uint64(e.id), 64)
	w.WriteUvarint(uint64(e.meta.Owner))
	w.WriteUvarint(uint64(e.meta.Seat))
	w.WriteUvarint(uint64(e.meta.NextSeat))
	w.WriteUvarint(e.meta.SwitchTick)
	w.WriteBool(e.meta.Frozen)
	w.WriteBool(e.lent)
}

func (e *record[T]) commit() {
	t := e.table
	t.room.stats.Clamped += uint64(t.codec.ClampEach(&e.value, t.noteClamp))
	if t.decl.ownerWritten {
		t.writes.commit(&e.entity)
	}
	e.publish(&e.value)
}

func (e *record[T]) stage() { e.publish(e.clamped()) }

// clamped returns a copy that is valid until the next.
func (e *record[T]) clamped() *T {
	t := e.table
	t.codec.Copy(&t.staged, &e.value)
	t.codec.Clamp(&t.staged)
	return &t.staged
}

func (e *record[T]) publish(value *T) {
	t := e.table
	if !t.decl.shared() {
		return
	}
	public := 0
	if t.decl.namesEntities {
		t.names = t.codec.AppendHeld(t.names[:0], value, idType, false)
		public = len(t.names)
		t.names = t.codec.AppendHeld(t.names, value, idType, true)
	}
	t.codec.Pack(&t.row, value)
	t.room.publish(&e.entity, t.worldType, &t.row, t.names, public)
}

func (e *record[T]) retire() {
	delete(e.table.byID, e.id)
	e.table.hasDead = true
}

func (e *record[T]) position() ([3]float64, bool) { return e.table.codec.Position(&e.value) }

func (e *record[T]) visibleTo(p *Peer) bool {
	return e.table.visible == nil || (e.alive && e.table.visible(p, e.id, &e.value))
}

// blender turns two samples into the state that is drawn between them.
type blender[T any] struct {
	codec *wire.Codec[T]
	a, b  T
}

func (b *blender[T]) blend(dst *T, pair *snapshot.Pair) {
	if pair.T == 0 {
		b.codec.Unpack(dst, pair.A)
		return
	}
	b.codec.Unpack(&b.a, pair.A)
	b.codec.Unpack(&b.b, pair.B)
	b.codec.Blend(dst, &b.a, &b.b, pair.T)
}
