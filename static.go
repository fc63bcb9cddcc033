package tickwire

import (
	"fmt"

	"github.com/tickwire/tickwire/wire"
)

// StaticType is the handle on data that rarely changes.
type StaticType[T any] struct {
	decl  *declaration
	codec *wire.Codec[T]
}

// Static declares data such as a room's map, which may be large. Each client gets it
// whole and reliably, before it is admitted and again after each Set. A change appears
// on the same frame as the spawns, despawns and teleports of its tick.
func Static[T any](g *Game, name string, opts ...Option) *StaticType[T] {
	d := g.declare(kindStatic, name, opts)
	s := &StaticType[T]{d, compile[T](d, d.tags)}
	d.newServer = func(r *Room) any {
		server := &serverStatic[T]{typ: &StaticType[T]{d, asRecorded(r, s.codec, d.tags)}}
		server.publish()
		r.statics = append(r.statics, &server.encodedStatic)
		return server
	}
	d.newClient = func(*Client) any { return &clientStatic[T]{codec: s.codec} }
	return s
}

// Get returns the data. Treat it as read-only.
func (s *StaticType[T]) Get(w World) *T {
	in := w.scope()
	if in.room != nil {
		return &part[*serverStatic[T]](&in.room.slots, s.decl).value
	}
	return &part[*clientStatic[T]](&in.client.slots, s.decl).value
}

// Set replaces the room's data with a copy of value, quantised as clients will see
// it. It fails, changing nothing, if a field is out of range or the whole is over
// [MaxMessage].
func (s *StaticType[T]) Set(r *Room, value T) error {
	server := part[*serverStatic[T]](&r.slots, s.decl)
	next := serverStatic[T]{typ: server.typ}
	s.codec.Copy(&next.value, &value)
	if clamped := next.publish(); clamped > 0 {
		where := s.codec.Diff(&value, &next.value, false)
		return fmt.Errorf("tickwire: %v: %d values do not fit their tags, as in %v; widen range= or max=", s.decl, clamped, where[:min(len(where), 1)])
	}
	if s.decl.shared() && len(next.body) > MaxMessage {
		return fmt.Errorf("tickwire: %v takes %d bytes, over %d; split it into several: %w", s.decl, len(next.body), MaxMessage, ErrTooLarge)
	}
	next.version, next.changed = server.version+1, true
	*server = next
	r.staticsChanged = true
	r.world.RaiseBarrier()
	return nil
}

// OnChange adds a handler for the data's arrival, and for each change.
func (s *StaticType[T]) OnChange(c *Client, handle func(*T)) {
	client := part[*clientStatic[T]](&c.slots, s.decl)
	client.handlers = append(client.handlers, handle)
}

// encodedStatic is what connections need of a static.
type encodedStatic struct {
	decl    *declaration
	version int
	body    []byte
	hash    uint64
	names   []uint64 // the IDs in it
	changed bool     // since the last commit
}

type serverStatic[T any] struct {
	encodedStatic
	typ   *StaticType[T]
	value T
}

func (s *serverStatic[T]) publish() (clamped int) {
	codec := s.typ.codec
	clamped = codec.Quantize(&s.value)
	var sent, exact wire.Writer
	codec.Encode(&sent, &s.value)
	codec.EncodeExact(&exact, &s.value)
	s.encodedStatic = encodedStatic{decl: s.typ.decl, version: 1, body: sent.Bytes(), hash: hashBytes(0, exact.Bytes())}
	s.names = codec.AppendHeld(nil, &s.value, idType, false)
	return clamped
}

// anyClientStatic is a clientStatic, seen without its type.
type anyClientStatic interface {
	apply()
	announce()
}

type clientStatic[T any] struct {
	codec    *wire.Codec[T]
	value    T
	next     *T // arrived, and not yet in effect
	changed  bool
	handlers []func(*T)
}

func (s *clientStatic[T]) receive(body *wire.Reader) error {
	var next T
	if err := s.codec.Decode(body, &next); err != nil {
		return err
	}
	s.next = &next
	return nil
}

func (s *clientStatic[T]) apply() {
	if s.next != nil {
		s.value, s.next, s.changed = *s.next, nil, true
	}
}

// announce runs the handlers. It is apart from apply, which also runs while
// dialling, before the game could have added any.
func (s *clientStatic[T]) announce() {
	if s.changed {
		s.changed = false
		for _, handle := range s.handlers {
			handle(&s.value)
		}
	}
}
