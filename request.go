package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// RequestType is the handle on a question Q that the server answers with an A.
type RequestType[Q, A any] struct{ decl *proto.Decl }

// Request declares a command to the server that has a typed reply or an error.
func Request[Q, A any](g *Game, name string, opts ...Option) *RequestType[Q, A] {
	return &RequestType[Q, A]{g.declare(proto.KindRequest, name, opts, reflect.TypeFor[Q](), reflect.TypeFor[A]())}
}

// Handle sets the server's handler. The text of its error goes to the player.
func (t *RequestType[Q, A]) Handle(r *Room, handle func(from *Peer, question Q) (A, error)) {
	t.HandleLater(r, func(from *Peer, question Q, reply func(A, error)) { reply(handle(from, question)) })
}

// HandleLater sets a handler that may answer on a later tick, as after [Go]. Call
// reply on the room's goroutine; only the first call counts.
func (t *RequestType[Q, A]) HandleLater(r *Room, handle func(from *Peer, question Q, reply func(A, error))) {
	answerWith(r, t.decl, handle)
}

// Call asks the server. The outcome comes to done exactly once, in a later Update:
// the reply, [ErrRejected], [ErrNoReply], or why it could not be sent.
func (t *RequestType[Q, A]) Call(c *Client, question Q, done func(A, error)) {
	request := c.core.Part(t.decl).(*client.Request)
	store(request.Scratch, question)
	request.Call(func(value proto.Value, err error) {
		answer, _ := load[A](value)
		done(answer, err)
	})
}

func answerWith[Q, A any](r *Room, d *proto.Decl, handle func(*Peer, Q, func(A, error))) {
	exchange := r.core.Part(d).(*world.Exchange)
	if exchange.Handler = nil; handle != nil {
		exchange.Handler = func(from *world.Peer, question proto.Value, reply func(proto.Value, error)) {
			handle(asPeer(from), *(*Q)(question), func(answer A, err error) { reply(proto.Value(&answer), err) })
		}
	}
}
