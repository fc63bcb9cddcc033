package tickwire

import "github.com/tickwire/tickwire/wire"

// EffectType is the handle on a one-off happening that clients show.
type EffectType[T any] struct {
	decl  *declaration
	codec *wire.Codec[T]
}

// Effect declares a happening such as an explosion. A client gets each once, on the
// frame that draws its tick, or at once if its own prediction emitted it.
func Effect[T any](g *Game, name string, opts ...Option) *EffectType[T] {
	d := g.declare(kindEffect, name, opts)
	e := &EffectType[T]{d, compile[T](d, d.tags)}
	d.newServer = func(r *Room) any {
		return &serverEffect[T]{coder: coder[T]{codec: e.codec, clamps: true, log: r.newClampLog(d)}}
	}
	d.newClient = func(*Client) any { return &clientCommand[T]{coder: coder[T]{codec: e.codec, clamps: true}} }
	return e
}

// Receive adds a handler on a client.
func (e *EffectType[T]) Receive(c *Client, handle func(T)) {
	state := part[*clientCommand[T]](&c.slots, e.decl)
	state.handlers = append(state.handlers, handle)
}

// Visible sets a rule for which peers may be sent an effect. It must change nothing.
func (e *EffectType[T]) Visible(r *Room, rule func(viewer *Peer, effect T) bool) {
	part[*serverEffect[T]](&r.slots, e.decl).visible = rule
}

// Emit shows an effect. If T has pos fields, it goes only to peers with that place
// in view, and from a rule only to those that can see the rule's entity.
//
// It is safe in a rule: the predicting client shows it once, however often it
// replays the tick, and passes over the server's effect that is most like it.
func (e *EffectType[T]) Emit(w World, effect T) {
	in := w.scope()
	if in.room == nil {
		if in.step != nil && !in.step.replaying {
			e.predict(in.client, effect)
		}
		return
	}
	var source *entity
	if in.step != nil {
		source = in.room.stepping
	}
	server := part[*serverEffect[T]](&in.room.slots, e.decl)
	server.located = effect
	place, placed := e.codec.Position(&server.located)
	for p := range in.room.Peers() {
		switch {
		case !p.watching(), placed && !p.inView(place), source != nil && !p.witnesses(source):
		case server.visible == nil || server.visible(p, effect):
			e.send(p, source, effect)
		}
	}
}

func (e *EffectType[T]) predict(c *Client, effect T) {
	if part[*clientCommand[T]](&c.slots, e.decl).encode(&c.outgoing, effect, &c.stats.Clamped) == nil {
		c.predictEffect(e.decl, c.outgoing.Bytes())
	}
}

// EmitTo shows an effect to one peer, wherever it is.
func (e *EffectType[T]) EmitTo(p *Peer, effect T) {
	if p.watching() {
		e.send(p, nil, effect)
	}
}

func (e *EffectType[T]) send(to *Peer, source *entity, effect T) {
	r := to.room
	w := &r.outgoing
	w.Reset()
	w.WriteBits(r.tick, tickBits)
	predicted := source != nil && predicts(to.id, source.decl, &source.meta)
	if w.WriteBool(predicted); predicted {
		w.WriteBits(uint64(effectSource(source.id)), 15)
	} else {
		w.WriteBits(0, 7)
	}
	server := part[*serverEffect[T]](&r.slots, e.decl)
	err := server.append(w, effect, &r.stats.Clamped)
	if to.conn.table.has(e.decl) && (err != nil || to.send(e.decl, w.Bytes(), server.names) != nil) {
		r.stats.EffectsDropped++
	}
}

// effectSource tells apart the few entities that one client predicts.
func effectSource(id ID) uint16 { return uint16(mix(uint64(id)) >> 49) }

type serverEffect[T any] struct {
	coder[T]
	located T
	visible func(*Peer, T) bool
}
