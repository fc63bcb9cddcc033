package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// JoinType is the handle on the conversation with which a player joins.
type JoinType[Q, A any] struct{ decl *proto.Decl }

// Join declares what a client says as it joins, Q, and the welcome that it gets, A.
// A game has at most one.
func Join[Q, A any](g *Game, name string, opts ...Option) *JoinType[Q, A] {
	return &JoinType[Q, A]{g.declare(proto.KindJoin, name, opts, reflect.TypeFor[Q](), reflect.TypeFor[A]())}
}

// Handle sets the handler that admits a peer with a welcome, or refuses it with an
// error whose text goes to the player. The peer has not joined yet: spawn its
// entities in [Room.OnJoin].
func (j *JoinType[Q, A]) Handle(r *Room, handle func(p *Peer, question Q) (A, error)) {
	answerNow(r, j.decl, handle)
}

// HandleLater sets a handler that may answer on a later tick, as after [Go]. Call
// reply on the room's goroutine; only the first call counts. It panics in a room
// with RoomConfig.Saving, which needs HandleDeferred.
func (j *JoinType[Q, A]) HandleLater(r *Room, handle func(p *Peer, question Q, reply func(A, error))) {
	answerLater(r, j.decl, handle)
}

// HandleDeferred is HandleLater with a reply that can be saved.
func (j *JoinType[Q, A]) HandleDeferred(r *Room, handle func(p *Peer, question Q, reply Reply[A])) {
	answerWith(r, j.decl, handle)
}

// Question is what a client says as it joins. The zero Question is Q's zero value.
type Question struct{ core proto.Question }

// Ask returns the question for [ClientConfig].Join.
func (j *JoinType[Q, A]) Ask(question Q) Question {
	return Question{j.decl.Ask(proto.Value(&question))}
}

// Welcome returns the server's answer, once the client is admitted.
func (j *JoinType[Q, A]) Welcome(c *Client) A {
	return *(*A)(c.core.Part(j.decl).(*client.Join).Welcome)
}

// Asked returns what a peer said as it joined.
func (j *JoinType[Q, A]) Asked(p *Peer) Q {
	question, _ := p.peer().World.Part(j.decl).(*world.Exchange).Asked(p.peer()) // a malformed one was refused
	return *(*Q)(question)
}
