package tickwire

import (
	"slices"

	"github.com/tickwire/tickwire/wire"
)

const (
	// maxWaitingEffects bounds the effects that a client holds for their moment.
	maxWaitingEffects = 1024
	// An effect this many seconds late, as after a hidden tab, is not worth showing.
	staleEffectSeconds = 2
	// predictedEffects is how many of its own effects a client remembers, so as not
	// to show the server's copy too, which may be effectSlack ticks off.
	predictedEffects = 256
	effectSlack      = 3
)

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
// replays the tick, and passes over the server's copy.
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
		c.effects.predict(e.decl, &c.step, c.outgoing.Bytes())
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
	err := part[*serverEffect[T]](&r.slots, e.decl).append(w, effect, &r.stats.Clamped)
	if to.conn.table.has(e.decl) && (err != nil || to.send(e.decl, w.Bytes()) != nil) {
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

// effectQueue holds a client's effects until their moment is drawn.
type effectQueue struct {
	waiting   []waitingEffect
	predicted []effectKey
	dropped   uint64
}

type waitingEffect struct {
	decl *declaration
	tick uint64 // zero for a predicted one, which does not wait
	body []byte
}

type effectKey struct {
	decl   *declaration
	tick   uint64
	source uint16
}

func (q *effectQueue) predict(d *declaration, s *Step, body []byte) {
	if len(q.predicted) == predictedEffects {
		q.predicted = slices.Delete(q.predicted, 0, predictedEffects/4)
	}
	q.predicted = append(q.predicted, effectKey{d, s.Tick, effectSource(s.id)})
	q.add(d, 0, body)
}

// receive takes an effect from the server. Its header is whole bytes, so the value
// can be kept encoded.
func (q *effectQueue) receive(d *declaration, near uint64, message []byte, r *wire.Reader) error {
	tick, header := expandTick(r.ReadBits(tickBits), near), 3
	if r.ReadBool() {
		source := uint16(r.ReadBits(15))
		header++
		shown := slices.IndexFunc(q.predicted, func(key effectKey) bool {
			return key.decl == d && key.source == source && max(key.tick, tick)-min(key.tick, tick) <= effectSlack
		})
		if shown >= 0 {
			q.predicted = slices.Delete(q.predicted, shown, shown+1)
			return nil
		}
	}
	if len(message) < header {
		return errMalformed
	}
	q.add(d, max(tick, 1), message[header:])
	return nil
}

func (q *effectQueue) add(d *declaration, tick uint64, body []byte) {
	if len(q.waiting) == maxWaitingEffects || len(body) > maxEffectBytes {
		q.dropped++
		return
	}
	slot := extend(&q.waiting)
	slot.decl, slot.tick, slot.body = d, tick, append(slot.body[:0], body...)
	for i := len(q.waiting) - 1; i > 0 && q.waiting[i-1].tick > tick; i-- {
		q.waiting[i-1], q.waiting[i] = q.waiting[i], q.waiting[i-1]
	}
}

// maxEffectBytes bounds one encoded effect.
const maxEffectBytes = 8 << 10

// showEffects runs the handlers of the effects whose moment has come.
func (c *Client) showEffects() {
	q, shown := &c.effects, 0
	for ; shown < len(q.waiting) && float64(q.waiting[shown].tick) <= c.drawnTick; shown++ {
		effect := q.waiting[shown]
		if effect.tick != 0 && c.drawnTick-float64(effect.tick) > float64(staleEffectSeconds*c.tickRate) {
			q.dropped++
			continue
		}
		c.reader.Reset(effect.body)
		if part[clientInbox](&c.slots, effect.decl).receive(&c.reader) != nil {
			c.stats.Malformed++
		}
	}
	// Swapping keeps every slot's buffer for later effects.
	for i := shown; i < len(q.waiting); i++ {
		q.waiting[i-shown], q.waiting[i] = q.waiting[i], q.waiting[i-shown]
	}
	q.waiting = q.waiting[:len(q.waiting)-shown]
}
