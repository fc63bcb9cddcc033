package tickwire

import (
	"iter"
	"reflect"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// EntityType is the handle on one type of replicated entity.
//
// Change an entity through the pointers that it gives out. One is good until its entity is
// despawned, but keep the ID for later: a change through a kept pointer is found only within 70 ms, or
// a tick if that is longer. The server examines each entity that it gave a pointer to on that tick, so to search many,
// use [EntityType.PeekAll].
type EntityType[T any] struct{ decl *proto.Decl }

// Entity declares a type of entity, whose state is T. The server spawns and changes
// entities, and each client is sent those that it can see.
func Entity[T any](g *Game, name string, opts ...Option) *EntityType[T] {
	return &EntityType[T]{g.declare(proto.KindEntity, name, opts, reflect.TypeFor[T]())}
}

func (e *EntityType[T]) table(w World) proto.Table { return w.scope().side.Table(e.decl) }

// Spawn makes an entity.
//
// Given the Step of a Control rule it is a predicted spawn: the player owns the
// entity and sees it at once, under the ID that the server will give it. Anywhere
// else the entity has no owner, and a client spawns nothing and gets zero.
func (e *EntityType[T]) Spawn(w World, state T) ID {
	table := e.table(w)
	store(table.Scratch(), state)
	return table.Spawn(w.scope().inStep)
}

// SpawnFor makes an entity that a peer owns and its first seat controls. It goes
// when the peer leaves, unless it has another owner by then.
func (e *EntityType[T]) SpawnFor(p *Peer, state T) ID {
	id := e.SpawnOwned(p, state)
	p.Room().SetControl(id, p.Seat(0), 0)
	return id
}

// SpawnOwned makes an entity that a peer owns and nobody controls, such as a hand of
// cards. Its owner draws it in step with the rest, where one from SpawnFor is ahead.
func (e *EntityType[T]) SpawnOwned(p *Peer, state T) ID {
	if p.peer().Phase == world.PeerGone {
		return 0
	}
	id := e.Spawn(p.Room(), state)
	p.Room().SetOwner(id, p)
	return id
}

// Despawn removes an entity, if it exists. A client can only predict that, in a
// step, for an entity that it predicts.
func (e *EntityType[T]) Despawn(w World, id ID) { e.table(w).Despawn(id, w.scope().inStep) }

// Get returns an entity's state, or nil if there is no such entity of this type. On
// a client, changes to an entity that it does not predict last only until the next
// snapshot.
func (e *EntityType[T]) Get(w World, id ID) *T { return (*T)(e.table(w).Get(id, true)) }

// All yields every entity of the type, oldest first. The loop may spawn and despawn.
func (e *EntityType[T]) All(w World) iter.Seq2[ID, *T] {
	return func(yield func(ID, *T) bool) {
		table := e.table(w)
		for at, s := table.Next(table.Start(), true); s.Value != nil && yield(s.ID, (*T)(s.Value)); {
			at, s = table.Next(at, true)
		}
	}
}

// Peek is [EntityType.Get] for reading. It returns a copy, so the server need not examine
// the entity for changes after the tick. Do not write to the copy's slices or maps.
func (e *EntityType[T]) Peek(w World, id ID) (state T, ok bool) {
	return load[T](e.table(w).Get(id, false))
}

// PeekAll is [EntityType.All] for reading, as [EntityType.Peek] is for Get.
func (e *EntityType[T]) PeekAll(w World) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		table := e.table(w)
		for at, s := table.Next(table.Start(), false); s.Value != nil && yield(s.ID, *(*T)(s.Value)); {
			at, s = table.Next(at, false)
		}
	}
}

// Of returns the entity of this type that a peer controls, or else one that it owns,
// or nil.
func (e *EntityType[T]) Of(p *Peer) (ID, *T) {
	table := p.peer().World.Part(e.decl).(*world.Table)
	id := table.Of(p.peer())
	return id, (*T)(table.Get(id, true))
}

// Seen is lag compensation. In a Control rule it yields the other entities of the
// type as that player drew them on making this input, alike on the server and in
// the player's own prediction. Test a shot against these, then apply it with Get.
//
// In any other step, and for a bot, it yields the present state. The values are
// valid until the rule returns.
func (e *EntityType[T]) Seen(s *Step) iter.Seq2[ID, T] {
	return func(yield func(ID, T) bool) {
		for _, seen := range e.table(s).Seen() {
			if !yield(seen.ID, *(*T)(seen.Value)) {
				return
			}
		}
	}
}

// SeenOne returns one entity as [EntityType.Seen] would yield it, and false if Seen
// would not. It rewinds and records only that one, so in a rule that runs on every
// tick it costs a server far less than Seen.
func (e *EntityType[T]) SeenOne(s *Step, id ID) (state T, ok bool) {
	return load[T](e.table(s).SeenOne(id))
}

// Visible sets a rule, such as line of sight, for which of the entities within a
// peer's view are sent to it. The rule must change nothing. It is not asked about
// what the peer owns or controls. It runs for each snapshot, and in the middle of a
// tick when the entity's rule emits an [Effect]. With RoomConfig.Saving, set it in set-up.
func (e *EntityType[T]) Visible(r *Room, rule func(viewer *Peer, id ID, entity *T) bool) {
	var untyped func(*world.Peer, ID, proto.Value) bool
	if rule != nil {
		untyped = func(p *world.Peer, id ID, entity proto.Value) bool { return rule(asPeer(p), id, (*T)(entity)) }
	}
	r.core.SetVisible(r.core.Part(e.decl).(*world.Table), untyped)
}

// Check sets the hook that judges each state that an owner writes to an OwnerWritten
// entity. It may change next, to clamp it, or return false to reject it. Either puts the
// fields concerned back to the server's on the owner's client.
//
// It runs once a tick at most, and also before each command that follows a write. was never
// includes what the owner wrote earlier on the same tick, so a limit on the distance from was
// to next is a limit for each tick.
func (e *EntityType[T]) Check(r *Room, accept func(from *Peer, id ID, was T, next *T) bool) {
	r.core.Part(e.decl).(*world.Table).Check = func(p *world.Peer, id ID, was, next proto.Value) bool {
		return accept == nil || accept(asPeer(p), id, *(*T)(was), (*T)(next))
	}
}
