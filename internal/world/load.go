package world

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/terrain"
)

// loader reads one checkpoint. The first error stays in its reader.
type loader struct {
	*World
	in        schema.Reader
	blocks    []journal.Block
	saved     []*savedType
	row, next schema.Row
	// The world's peers and entities from before are used again where the checkpoint has the
	// same, since set-up may have kept pointers to them.
	oldPeers    map[proto.PeerID]*Peer
	oldEntities map[entityKey]*Entity
	unclamped   []*Entity
}

type entityKey struct {
	table  *Table
	wireID uint64 // zero for a single
}

func (t *Table) key(wireID uint64) entityKey {
	if t.Decl.Kind == proto.KindSingle {
		wireID = 0
	}
	return entityKey{t, wireID}
}

// Load replaces the state with a checkpoint's, of this build or an earlier one, and starts a new
// History. It may come at any time between updates. After an error the world is Spoilt until
// a load succeeds.
func (w *World) Load(c *journal.Checkpoint) error {
	l := loader{World: w, blocks: c.Blocks}
	w.Spoilt = l.load()
	if w.Spoilt != nil {
		return w.Spoilt
	}
	for _, handle := range w.Hooks.Load {
		handle()
	}
	return nil
}

func (l *loader) load() error {
	l.clear()
	l.one(blockHead, l.head)
	l.one(blockTypes, l.typeList)
	l.each(blockPeer, l.peer)
	l.each(blockEntities, l.entities)
	l.dropOldEntities()
	l.one(blockWrites, l.writes)
	for _, g := range l.Grids {
		g.regenerate()
	}
	l.each(blockTiles, l.tiles)
	l.each(blockStatic, l.static)
	l.one(blockTimers, l.timerList)
	l.one(blockTasks, l.taskList)
	l.each(blockKept, l.keptState)
	if l.in.Err() == nil {
		l.publishAll()
	}
	l.one(blockOutbox, func() { l.outbox.Load(&l.in) })
	l.check(len(l.blocks) == 0)
	err := l.in.Err()
	if errors.Is(err, schema.ErrShort) || errors.Is(err, schema.ErrTooLong) || errors.Is(err, schema.ErrInvalid) {
		return fmt.Errorf("%w: %w", journal.ErrDamaged, err)
	}
	return err
}

func (l *loader) check(ok bool) bool {
	if !ok {
		l.in.Fail(schema.ErrInvalid)
	}
	return l.in.Err() == nil
}

// each reads the next blocks for as long as they are of a kind, and counts them.
func (l *loader) each(kind blockKind, read func()) (n int) {
	for ; l.in.Err() == nil && len(l.blocks) > 0; n++ {
		data := l.blocks[0].Data
		if len(data) == 0 || blockKind(data[0]) != kind {
			break
		}
		l.blocks = l.blocks[1:]
		l.in.Reset(data[1:])
		read()
	}
	return n
}

func (l *loader) one(kind blockKind, read func()) { l.check(l.each(kind, read) == 1) }

// repeat reads a count, and then that many things.
func (l *loader) repeat(read func()) {
	n := l.in.ReadUvarint()
	for l.check(n <= uint64(l.in.Remaining())); n > 0 && l.in.Err() == nil; n-- {
		read()
	}
}

// clear empties the world of all but what set-up attached to it.
func (l *loader) clear() {
	l.oldPeers, l.oldEntities = map[proto.PeerID]*Peer{}, map[entityKey]*Entity{}
	for _, p := range l.peers {
		if p.Phase != PeerGone {
			l.oldPeers[p.ID] = p
		}
		p.Phase, p.Entities = PeerGone, nil
	}
	for _, t := range l.Tables {
		t.compact()
		for _, e := range t.Entities {
			l.oldEntities[t.key(e.WireID)] = e
		}
		t.Entities, t.live = nil, 0
	}
	for _, queue := range l.events {
		if queue != nil {
			queue.DeliverOne(true)
		}
	}
	l.updating, l.Simulating, l.Stepping = false, false, nil // an update may have panicked
	l.Step.Leave()
	clear(l.byConnection)
	clear(l.byID)
	clear(l.recent)
	clear(l.endedSpawns)
	clear(l.groups)
	clear(l.vanished)
	l.peers, l.events, l.written, l.touched, l.switching, l.exempted = nil, nil, nil, nil, nil, nil
	l.queue, l.jobs = simQueue{}, jobs{}
	l.World.blocks, l.loaded = nil, true
}

func (l *loader) head() {
	var h savedHead
	l.Structs.Read(&l.in, &h)
	switch {
	case !l.check(len(h.Secret) == len(l.secret) && h.Tick >= h.FirstTick && h.LastPeer < proto.MaxPeerID):
		return
	case h.Game != l.Game.Name:
		l.in.Fail(fmt.Errorf("it is of the game %q, and the room plays %q", h.Game, l.Game.Name))
	case int(h.TickRate) != l.TickRate:
		l.in.Fail(fmt.Errorf("it counts time in ticks, %d to the second, and the room's TickRate is %d; set that to match", h.TickRate, l.TickRate))
	}
	l.FirstTick, l.Updates = h.FirstTick, h.Updates
	l.Tick, l.Step.Tick = h.Tick, h.Tick
	l.reseeded = l.reseeded || l.seedsInUse && h.Secret != string(l.secret[:])
	l.secret, l.seedsInUse = [32]byte([]byte(h.Secret)), true
	l.derive()
	l.check(l.generator.UnmarshalBinary([]byte(h.Generator)) == nil)
	l.lastWireID, l.lastPeer = h.LastEntity, proto.PeerID(h.LastPeer)
	l.OriginSalt = h.OriginSalt
	l.timers.made = h.LastTimer
	l.jobs.last, l.jobs.keyPrefix = h.LastTask, h.KeyPrefix
	for _, name := range h.Groups {
		l.Group(name)
	}
	l.Closing, l.closed = nil, h.Closed
	if h.Closing {
		l.Closing = &drive.Goodbye{Reason: drive.Shutdown, Text: h.ClosingText}
	}
}

func (l *loader) entities() {
	saved := l.stateType(proto.KindEntity, proto.KindSingle)
	if saved == nil {
		return
	}
	t := l.parts.Of(saved.decl).(*Table)
	l.repeat(func() {
		var header Entity
		header.readHeader(&l.in)
		header.ID = proto.PublicID(header.WireID, header.Meta)
		follows := t.live == 0 || t.Decl.Kind == proto.KindEntity && t.Entities[t.live-1].WireID < header.WireID
		if l.check(follows && header.WireID != 0 && header.WireID <= l.lastWireID && l.byID[header.ID] == nil) {
			l.value(saved, l.place(t, &header).Value)
		}
	})
}

// place adds an entity like a header.
func (l *loader) place(t *Table, header *Entity) *Entity {
	key := t.key(header.WireID)
	e := l.oldEntities[key]
	if e != nil {
		delete(l.oldEntities, key)
		e.reset(t)
	} else {
		e = t.storage.alloc(t)
	}
	meta := header.Meta
	e.ID, e.WireID, e.Alive = header.ID, header.WireID, true
	e.hold(l.Peer(proto.PeerID(meta.Owner)), l.seat(meta.Seat), l.seat(meta.NextSeat), meta.SwitchTick)
	l.check(e.Meta.Owner == meta.Owner && e.Meta.Seat == meta.Seat && e.Meta.NextSeat == meta.NextSeat)
	e.Meta.Origin, e.Meta.Epoch, e.Meta.Frozen = meta.Origin, meta.Epoch, meta.Frozen
	e.Born, e.ownedSince = header.Born, header.ownedSince
	e.Group, e.Always, e.lent = header.Group, header.Always, header.lent
	if meta.SwitchTick != 0 {
		e.switching, l.switching = true, append(l.switching, e.ID)
	}
	t.Entities, l.byID[e.ID] = append(t.Entities, e), e
	t.live++
	return e
}

func (l *loader) seat(id uint32) *Seat {
	if p := l.Peer(proto.SeatPeer(id)); p != nil && proto.SeatIndex(id) < len(p.Seats) {
		return p.Seats[proto.SeatIndex(id)]
	}
	return nil
}

// dropOldEntities spares a single that is new in this build.
func (l *loader) dropOldEntities() {
	for _, t := range l.Tables {
		if t.Decl.Kind == proto.KindSingle && t.live == 0 {
			l.lastWireID++
			l.place(t, &Entity{ID: proto.ID(l.lastWireID), WireID: l.lastWireID})
		}
	}
	for key, e := range l.oldEntities {
		e.reset(key.table)
		key.table.storage.release(e)
	}
}

func (l *loader) tiles() {
	saved := l.stateType(proto.KindGrid)
	if saved == nil {
		return
	}
	g := l.parts.Of(saved.decl).(*Grid)
	var at terrain.Point
	l.repeat(func() {
		for axis := range at {
			at[axis] += int(l.in.ReadVarint())
		}
		l.value(saved, g.Scratch())
		if !g.Set(at, false) {
			l.in.Fail(fmt.Errorf("%w: %v has an edit at %v, which is now outside it; keep its size", proto.ErrNeedsMigration, g.Decl, at))
		}
	})
}

func (l *loader) static() {
	if saved := l.stateType(proto.KindStatic); saved != nil {
		static := l.parts.Of(saved.decl).(*Static)
		value := static.layout.New() // the game may share the present one's slices
		l.value(saved, value)
		static.layout.Assign(static.Value, value)
		static.encode()
	}
}

func (l *loader) keptState() {
	name, encoded := l.in.ReadString(journal.MaxBytes), l.in.ReadBytes(nil, journal.MaxBytes)
	var pointer any
	for _, k := range l.kept {
		if k.name == name {
			pointer = k.pointer
		}
	}
	if pointer != nil {
		l.in.Fail(l.unpack(name, encoded, pointer))
	} else {
		l.in.Fail(cmp.Or(l.in.Err(), l.mayLose(name)))
	}
}

// publishAll gives a new History the world as of its tick, so that even a paused room has a snapshot.
func (l *loader) publishAll() {
	l.settleParents()
	ticked := l.Tick > l.FirstTick
	l.startHistory(max(l.Tick, l.FirstTick+1) - 1)
	l.touched = nil
	for _, t := range l.Tables {
		for _, e := range t.Entities {
			e.touched, e.visibilityDirty = false, true
			if ticked {
				l.publish(e, e.Clamped())
				e.remember()
			}
			if !ticked || t.writes != nil {
				l.touch(e)
			}
		}
	}
	if ticked {
		l.History.Commit(l.Tick)
	}
	for _, e := range l.unclamped {
		l.touch(e)
	}
}
