package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// EffectType is the handle on something one-off that clients show.
type EffectType[T any] struct{ decl *proto.Decl }

// Effect declares something such as an explosion. A client gets each once, on the
// frame that draws its tick, or at once if its own prediction emitted it.
func Effect[T any](g *Game, name string, opts ...Option) *EffectType[T] {
	return &EffectType[T]{g.declare(proto.KindEffect, name, opts, reflect.TypeFor[T]())}
}

// Receive adds a handler on a client.
func (e *EffectType[T]) Receive(c *Client, handle func(T)) { c.receive(e.decl, withValue(handle)) }

// Visible sets a rule for which peers may be sent an effect. It must change nothing.
// With RoomConfig.Saving, set it in set-up.
func (e *EffectType[T]) Visible(r *Room, rule func(viewer *Peer, effect T) bool) {
	r.core.RefuseLateRule()
	r.core.Part(e.decl).(*world.Effect).Visible = func(p *world.Peer, effect proto.Value) bool {
		return rule == nil || rule(asPeer(p), *(*T)(effect))
	}
}

// Emit shows an effect. If T has pos fields, it goes only to peers with that place
// in view, and from a rule only to those that can see the rule's entity.
//
// It is safe in a rule: the predicting client shows it once, however often it
// replays the tick, and passes over the server's effect that is most like it.
//
// That one is of the same type and entity, from 3 ticks before the prediction to 2 s after, or
// from the same press however late it runs. Effects that differ in a bool, a string or an integer
// under 16 are never copies. So a rule may emit a hit marker on the server alone, beside a
// predicted bang of the same type.
func (e *EffectType[T]) Emit(w World, effect T) {
	in := w.scope()
	store(in.side.Effect(e.decl), effect)
	in.side.Emit(e.decl, in.inStep)
}

// EmitTo shows an effect to one peer, wherever it is.
func (e *EffectType[T]) EmitTo(p *Peer, effect T) {
	room := p.Room().core
	store(room.Effect(e.decl), effect)
	room.EmitTo(p.peer(), e.decl)
}
