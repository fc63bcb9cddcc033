package tickwire

import (
	"errors"
	"iter"

	"github.com/tickwire/tickwire/wire"
)

// EntityType is the handle on one type of replicated entity.
//
// The pointers that it gives out are for the present tick: change the entity through
// them, and keep the ID, not the pointer, for later. The server examines each entity
// that it gave a pointer to, so to search many, use [EntityType.PeekAll].
type EntityType[T any] struct {
	decl  *declaration
	codec *wire.Codec[T]
	// fromOwner codes what an owner writes. It is nil unless the type is OwnerWritten.
	fromOwner *wire.Codec[T]
}

// Entity declares a type of entity, whose state is T. The server spawns and changes
// entities, and each client is sent those that it can see.
func Entity[T any](g *Game, name string, opts ...Option) *EntityType[T] {
	return declareEntity[T](g, kindEntity, name, opts)
}

func declareEntity[T any](g *Game, k kind, name string, opts []Option) *EntityType[T] {
	d := g.declare(k, name, opts)
	if d.ownerWritten && d.predicted {
		d.fail(errors.New("it cannot be both OwnerWritten and Predicted"))
	}
	e := &EntityType[T]{decl: d, codec: compile[T](d, d.tags)}
	if d.ownerWritten {
		e.fromOwner = compileForClients[T](d)
	}
	if e.fromOwner != nil {
		d.maxClientBytes += maxWriteOverhead(e.fromOwner.Schema().Fields())
	}
	d.newServer = func(r *Room) any { return newServerTable(r, e) }
	d.newClient = func(c *Client) any { return newClientTable(c, e) }
	return e
}

func (e *EntityType[T]) server(r *Room) *serverTable[T] {
	return part[*serverTable[T]](&r.slots, e.decl)
}

func (e *EntityType[T]) client(c *Client) *clientTable[T] {
	return part[*clientTable[T]](&c.slots, e.decl)
}

// Spawn makes an entity.
//
// Given the Step of a Control rule it is a predicted spawn: the player owns the
// entity and sees it at once, under the ID that the server will give it. Anywhere
// else the entity has no owner, and a client spawns nothing and gets zero.
func (e *EntityType[T]) Spawn(w World, state T) ID {
	in := w.scope()
	if in.room != nil {
		return e.server(in.room).spawn(in.step, &state).id
	}
	return e.client(in.client).spawn(in.step, &state)
}

// SpawnFor makes an entity that a peer owns and its first seat controls. It goes
// when the peer leaves, unless it has another owner by then.
func (e *EntityType[T]) SpawnFor(p *Peer, state T) ID {
	id := e.SpawnOwned(p, state)
	p.room.SetControl(id, p.Seat(0), 0)
	return id
}

// SpawnOwned makes an entity that a peer owns and nobody controls, such as a hand of
// cards. Its owner draws it in step with the rest, where one from SpawnFor is ahead.
func (e *EntityType[T]) SpawnOwned(p *Peer, state T) ID {
	if p.stage == peerGone {
		return 0
	}
	id := e.server(p.room).spawn(nil, &state).id
	p.room.SetOwner(id, p)
	return id
}

// Despawn removes an entity, if it exists. A client can only predict that, in a
// step, for an entity that it predicts.
func (e *EntityType[T]) Despawn(w World, id ID) {
	if in := w.scope(); in.room != nil {
		if record := e.server(in.room).byID[id]; record != nil {
			in.room.despawn(&record.entity)
		}
	} else if in.step != nil {
		e.client(in.client).despawn(id)
	}
}

// Get returns an entity's state, or nil if there is no such entity of this type. On
// a client, changes to an entity that it does not predict last only until the next
// snapshot.
func (e *EntityType[T]) Get(w World, id ID) *T {
	in := w.scope()
	if in.room != nil {
		return e.server(in.room).get(id)
	}
	return e.client(in.client).get(id)
}

// All yields every entity of the type, oldest first. The loop may spawn and despawn.
func (e *EntityType[T]) All(w World) iter.Seq2[ID, *T] {
	return func(yield func(ID, *T) bool) { e.all(w.scope(), yield) }
}

func (e *EntityType[T]) all(in scope, yield func(ID, *T) bool) {
	if in.room != nil {
		e.server(in.room).all(yield)
	} else {
		e.client(in.client).all(yield)
	}
}

// Of returns the entity of this type that a peer controls, or else one that it owns,
// or nil.
func (e *EntityType[T]) Of(p *Peer) (ID, *T) {
	table := e.server(p.room)
	var found ID
	for _, held := range p.entities {
		if held.decl != e.decl {
			continue
		}
		if held.seat != nil && held.seat.peer == p {
			return held.id, table.get(held.id)
		}
		if found == 0 && held.owner == p {
			found = held.id
		}
	}
	return found, table.get(found)
}

// Seen is lag compensation. In a Control rule it yields the other entities of the
// type as that player drew them on making this input, alike on the server and in
// the player's own prediction. Test a shot against these, then apply it with Get.
//
// In any other step, and for a bot, it yields the present state. The values are
// valid until the rule returns.
func (e *EntityType[T]) Seen(s *Step) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		seen := e.seen(s)
		for i := range seen {
			if !yield(seen[i].id, seen[i].value) {
				return
			}
		}
	}
}

func (e *EntityType[T]) seen(s *Step) sightings[T] {
	if s.room != nil {
		return e.server(s.room).seen(s)
	}
	return e.client(s.client).seen(s)
}

// Visible sets a rule, such as line of sight, for which of the entities within a
// peer's view are sent to it. The rule must change nothing. It is not asked about
// what the peer owns or controls. It runs for each snapshot, and in the middle of a
// tick when the entity's rule emits an [Effect].
func (e *EntityType[T]) Visible(r *Room, rule func(viewer *Peer, id ID, entity *T) bool) {
	e.server(r).visible = rule
	r.visibilityRules++
}

// Check sets the hook that judges each state that an owner writes to an OwnerWritten
// entity. It may change next, to clamp it, or return false to reject it. Either puts the
// fields concerned back to the server's on the owner's client.
//
// It runs once a tick at most, and also before each command that follows a write. was never
// includes what the owner wrote earlier on the same tick, so a limit on the distance from was
// to next is a limit for each tick.
func (e *EntityType[T]) Check(r *Room, accept func(from *Peer, id ID, was T, next *T) bool) {
	e.server(r).check = accept
}

// sightings is a list of entities' states whose storage is reused.
type sightings[T any] []sighting[T]

type sighting[T any] struct {
	id    ID
	value T
}

// add appends an entry and returns its value, which holds stale data to overwrite.
func (s *sightings[T]) add(id ID) *T {
	last := extend((*[]sighting[T])(s))
	last.id = id
	return &last.value
}

// extend lengthens a list by one without clearing the element, so that any storage
// that the element had is used again.
func extend[T any](list *[]T) *T {
	if n := len(*list); n < cap(*list) {
		*list = (*list)[:n+1]
	} else {
		*list = append(*list, *new(T))
	}
	return &(*list)[len(*list)-1]
}
