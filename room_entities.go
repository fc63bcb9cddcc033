package tickwire

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/wire"
)

// entity is the part of a server's entity that does not depend on its type.
type entity struct {
	decl   *declaration
	record entityRecord
	id     ID
	wireID snapshot.ID
	meta   snapshot.Meta
	handle snapshot.Handle // once published

	owner          *Peer
	seat, nextSeat *Seat
	group          uint32
	always         bool
	born           uint64
	ownedSince     uint64 // a tick

	alive, touched, published bool
	// reclassed marks a change of group or of always, which the world has yet to hear.
	reclassed bool
	// switching says that it is in the list of that name, and lent that its owner is
	// whoever controls it.
	switching, lent bool
}

// entityRecord is a typed entity, seen without its type.
type entityRecord interface {
	commit()
	stage()
	retire()
	position() ([3]float64, bool)
	visibleTo(*Peer) bool
	pack(*wire.Row)
}

// anyServerTable is a serverTable, seen without its type.
type anyServerTable interface {
	declaration() *declaration
	start(worldType int)
	sweep(most int)
	compact()
	writeState(w *wire.Writer, header func(*entity, *wire.Writer))
	count() int
	ruled() bool
	each(func(*entity))
}

// entityIndex finds a room's entities, and knows which may have changed.
type entityIndex struct {
	tables  []anyServerTable
	byID    map[ID]*entity
	bySlot  []*entity // by its slot in the world
	last    snapshot.ID
	touched []*entity
	singles []snapshot.ID
	// endedSpawns has those despawned since the last tick whose ID is not their wire id.
	endedSpawns map[ID]snapshot.ID
	switching   []ID
	groups      map[string]uint32
	worldType   map[*declaration]int
}

func (r *Room) startWorld() {
	var types []snapshot.Type
	index := &r.entities
	index.endedSpawns = map[ID]snapshot.ID{}
	index.groups, index.worldType = map[string]uint32{}, map[*declaration]int{}
	for _, table := range index.tables {
		d := table.declaration()
		index.worldType[d] = len(types)
		table.start(len(types))
		if d.shared() {
			types = append(types, snapshotType(d))
		}
	}
	r.world = snapshot.NewWorld(snapshot.WorldConfig{
		Types:        types,
		TickRate:     r.config.TickRate,
		HistoryTicks: int(r.historyTicks()),
		FirstTick:    r.tick,
	})
}

func snapshotType(d *declaration) snapshot.Type {
	return snapshot.Type{Schema: d.schemas[0], Priority: d.priority, Always: d.alwaysVisible, Single: d.kind == kindSingle}
}

func (r *Room) historyTicks() uint64 {
	return uint64(math.Ceil(r.config.History.Seconds() * float64(r.config.TickRate)))
}

func (x *entityIndex) touch(e *entity) {
	if !e.touched {
		e.touched = true
		x.touched = append(x.touched, e)
	}
}

// group numbers a group's name; the empty name is no group.
func (x *entityIndex) group(name string) uint32 {
	if name != "" && x.groups[name] == 0 {
		x.groups[name] = uint32(len(x.groups) + 1)
	}
	return x.groups[name]
}

// change returns a live entity that is about to change, or nil.
func (r *Room) change(id ID) *entity {
	e := r.entities.byID[id]
	if e != nil {
		r.entities.touch(e)
	}
	return e
}

// Despawn removes an entity of any type, if it exists.
func (r *Room) Despawn(id ID) {
	r.fence.Check()
	if e := r.entities.byID[id]; e != nil {
		r.despawn(e)
	}
}

func (r *Room) despawn(e *entity) {
	if e.decl.kind == kindSingle {
		return
	}
	if e.meta.Origin != 0 && e.owner != nil && e.owner.conn != nil {
		e.owner.conn.noteEnded(e)
	}
	// The rest of its rule may emit an effect, which goes by who predicted the entity.
	meta := e.meta
	e.hold(nil, nil, nil, 0)
	e.meta, e.alive = meta, false
	if delete(r.entities.byID, e.id); e.meta.Origin != 0 {
		r.entities.endedSpawns[e.id] = e.wireID
	}
	r.entities.touch(e)
	e.record.retire()
}

// Owner returns an entity's owner, or nil.
func (r *Room) Owner(id ID) *Peer {
	r.fence.Check()
	if e := r.entities.byID[id]; e != nil {
		return e.owner
	}
	return nil
}

// SetOwner gives an entity to a peer, or with nil to nobody. The owner always sees
// it, and alone gets its fields tagged owner. Control is set apart, by SetControl.
func (r *Room) SetOwner(id ID, owner *Peer) {
	r.fence.Check()
	if e := r.change(id); e != nil {
		if owner != nil && owner.stage == peerGone {
			owner = nil
		}
		e.lent = false
		e.hold(owner, e.seat, e.nextSeat, e.meta.SwitchTick)
	}
}

// Controller returns the seat whose input moves an entity, or nil.
func (r *Room) Controller(id ID) *Seat {
	r.fence.Check()
	if e := r.entities.byID[id]; e != nil {
		return e.seat
	}
	return nil
}

// SetControl gives control of an entity to a seat, or with nil to nobody, from the
// given tick on; a tick that is not in the future means now. If the tick is a round
// trip or more ahead, the client predicts the change itself and is not corrected.
//
// An entity has one change waiting at most, and each call replaces it. To chain them,
// or to change fields on the same tick, use [Room.At].
func (r *Room) SetControl(id ID, seat *Seat, tick uint64) {
	r.fence.Check()
	e := r.change(id)
	if seat != nil && seat.peer.stage == peerGone {
		seat = nil
	}
	switch {
	case e == nil:
	case tick <= r.tick:
		e.hold(e.owner, seat, nil, 0)
	default:
		e.hold(e.owner, e.seat, seat, tick)
		if !e.switching {
			e.switching, r.entities.switching = true, append(r.entities.switching, id)
		}
	}
}

// Lend is SetControl for something shared, such as a vehicle. Whoever controls the
// entity is also its owner, and so gets the owner fields for just as long as their
// prediction needs them, and it stays if they leave the room. A nil seat takes it back,
// and SetOwner ends the arrangement.
func (r *Room) Lend(id ID, seat *Seat, tick uint64) {
	r.fence.Check()
	if e := r.entities.byID[id]; e != nil {
		e.lent = true
		r.SetControl(id, seat, tick)
	}
}

func (r *Room) switchControls() {
	r.entities.switching = slices.DeleteFunc(r.entities.switching, func(id ID) bool {
		e := r.entities.byID[id]
		if e == nil {
			return true
		}
		if e.meta.SwitchTick != 0 && e.meta.SwitchTick <= r.tick {
			r.SetControl(id, e.nextSeat, 0)
		}
		e.switching = e.meta.SwitchTick != 0
		return !e.switching
	})
}

// hold sets who has a stake in an entity, and keeps their lists in step.
func (e *entity) hold(owner *Peer, seat, next *Seat, switchTick uint64) {
	if e.lent {
		owner = cmp.Or(seat.holder(), next.holder())
	}
	if p := e.owner; e.decl.ownerWritten && p != nil && p != owner {
		p.lostWrittenBefore = p.room.tick + 1
	}
	if owner != nil && owner != e.owner {
		e.ownedSince = owner.room.tick
	}
	was := [...]*Peer{e.owner, e.seat.holder(), e.nextSeat.holder()}
	now := [...]*Peer{owner, seat.holder(), next.holder()}
	for i := range was {
		if p := was[i]; p != nil && !slices.Contains(now[:], p) {
			p.entities = slices.DeleteFunc(p.entities, func(held *entity) bool { return held == e })
		}
		if p := now[i]; p != nil && !slices.Contains(was[:], p) && slices.Index(now[:], p) == i {
			at, _ := slices.BinarySearchFunc(p.entities, e, func(a, b *entity) int { return cmp.Compare(a.wireID, b.wireID) })
			p.entities = slices.Insert(p.entities, at, e)
		}
	}
	e.owner, e.seat, e.nextSeat = owner, seat, next
	e.meta.Owner, e.meta.Seat, e.meta.NextSeat, e.meta.SwitchTick = 0, seat.id(), next.id(), switchTick
	if owner != nil {
		e.meta.Owner = uint32(owner.id)
	}
}

// Teleport marks an entity as having jumped on this tick, as on a respawn. Nobody
// draws it sliding, and its player counts no correction.
func (r *Room) Teleport(id ID) {
	r.fence.Check()
	if e := r.change(id); e != nil {
		e.meta.Epoch++
	}
}

// SetFrozen stops or restarts an entity's Control rules, as for a player who is dead
// or stunned. Its client follows the server meanwhile.
func (r *Room) SetFrozen(id ID, frozen bool) {
	r.fence.Check()
	if e := r.change(id); e != nil {
		e.meta.Frozen = frozen
	}
}

// SetGroup puts an entity in a named group, such as a region or a team, which only
// subscribers see. The empty name is no group.
func (r *Room) SetGroup(id ID, group string) {
	r.fence.Check()
	if e := r.change(id); e != nil {
		e.group, e.reclassed = r.entities.group(group), true
	}
}

// SetAlwaysVisible exempts one entity from the view radius, or ends that.
func (r *Room) SetAlwaysVisible(id ID, always bool) {
	r.fence.Check()
	if e := r.change(id); e != nil {
		e.always, e.reclassed = always, true
	}
}
