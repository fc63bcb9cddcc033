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
	answerNow(r, t.decl, handle)
}

// HandleLater sets a handler that may answer on a later tick, as after [Go]. Call
// reply on the room's goroutine; only the first call counts. It panics in a room
// with RoomConfig.Saving, which needs HandleDeferred.
func (t *RequestType[Q, A]) HandleLater(r *Room, handle func(from *Peer, question Q, reply func(A, error))) {
	answerLater(r, t.decl, handle)
}

// HandleDeferred is HandleLater with a reply that can be saved.
func (t *RequestType[Q, A]) HandleDeferred(r *Room, handle func(from *Peer, question Q, reply Reply[A])) {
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

// Reply is the means to answer one request or join. It is plain data, so an event, a job's
// input or registered state can hold it.
type Reply[A any] struct {
	to      *Peer
	name    string
	number  uint64
	reloads int
}

// Send gives the answer, or an error whose text goes to the player. Only the first counts.
func (r Reply[A]) Send(answer A, err error) {
	w := r.to.live().World
	if d := w.Game.Named(r.name); d != nil && d.Answer != nil && d.Answer.Type() == reflect.TypeFor[A]() { // a later build may lack it
		w.Part(d).(*world.Exchange).Answer(world.Call{From: r.to.peer(), Number: r.number, Reloads: r.reloads}, proto.Value(&answer), err)
	}
}

func answerWith[Q, A any](r *Room, d *proto.Decl, handle func(*Peer, Q, Reply[A])) {
	exchange := r.core.Part(d).(*world.Exchange)
	if exchange.Handler = nil; handle != nil {
		exchange.Handler = func(call world.Call, question proto.Value) {
			from := asPeer(call.From)
			handle(from, *(*Q)(question), Reply[A]{from, d.Name, call.Number, call.Reloads})
		}
	}
}

func answerNow[Q, A any](r *Room, d *proto.Decl, handle func(*Peer, Q) (A, error)) {
	answerWith(r, d, func(from *Peer, question Q, reply Reply[A]) { reply.Send(handle(from, question)) })
}

func answerLater[Q, A any](r *Room, d *proto.Decl, handle func(*Peer, Q, func(A, error))) {
	if handle == nil {
		answerWith[Q, A](r, d, nil)
		return
	}
	r.live().RefuseClosure("the reply function of HandleLater", "use HandleDeferred")
	answerWith(r, d, func(from *Peer, question Q, reply Reply[A]) {
		answered := false
		handle(from, question, func(answer A, err error) {
			if !answered {
				answered = true
				reply.Send(answer, err)
			}
		})
	})
}
