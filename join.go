package tickwire

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/wire"
)

// JoinType is the handle on the conversation with which a player joins.
type JoinType[Q, A any] struct {
	decl     *declaration
	question *wire.Codec[Q]
}

// Join declares what a client says as it joins, Q, and the welcome that it gets, A.
// A game has at most one.
func Join[Q, A any](g *Game, name string, opts ...Option) *JoinType[Q, A] {
	taken := slices.ContainsFunc(g.decls, func(d *declaration) bool { return d.kind == kindJoin })
	d := g.declare(kindJoin, name, opts)
	if taken {
		d.fail(errors.New("a game has at most one Join"))
	}
	question, answer := compileExchange[Q, A](d)
	d.newServer = func(r *Room) any {
		server := &serverJoin[Q, A]{exchange: newServerExchange(r, d, question, answer)}
		r.joining = server
		return server
	}
	d.newClient = func(c *Client) any {
		client := &clientJoin[A]{coder: coder[A]{codec: answer}}
		c.joining = client
		return client
	}
	return &JoinType[Q, A]{d, question}
}

// Handle sets the handler that admits a peer with a welcome, or refuses it with an
// error whose text goes to the player. The peer has not joined yet: spawn its
// entities in [Room.OnJoin].
func (j *JoinType[Q, A]) Handle(r *Room, handle func(p *Peer, question Q) (A, error)) {
	j.HandleLater(r, func(p *Peer, question Q, reply func(A, error)) { reply(handle(p, question)) })
}

// HandleLater sets a handler that may answer on a later tick, as after [Go]. Call
// reply on the room's goroutine; only the first call counts.
func (j *JoinType[Q, A]) HandleLater(r *Room, handle func(p *Peer, question Q, reply func(A, error))) {
	part[*serverJoin[Q, A]](&r.slots, j.decl).handler = handle
}

// Question is what a client says as it joins. The zero Question is Q's zero value.
type Question struct {
	decl *declaration
	body []byte
	err  error
}

// Ask returns the question for [ClientConfig].Join.
func (j *JoinType[Q, A]) Ask(question Q) Question {
	var w wire.Writer
	var err error
	if j.question != nil {
		err = (&coder[Q]{codec: j.question}).encode(&w, question, new(uint64))
	}
	return Question{j.decl, w.Bytes(), err}
}

// Welcome returns the server's answer, once the client is admitted.
func (j *JoinType[Q, A]) Welcome(c *Client) A {
	return part[*clientJoin[A]](&c.slots, j.decl).welcome
}

// Asked returns what a peer said as it joined.
func (j *JoinType[Q, A]) Asked(p *Peer) Q {
	question, _ := part[*serverJoin[Q, A]](&p.room.slots, j.decl).parse(p.question)
	return question
}

type serverJoin[Q, A any] struct {
	exchange[Q, A]
	handler func(*Peer, Q, func(A, error))
}

func (s *serverJoin[Q, A]) parse(body []byte) (question Q, err error) {
	if len(body) == 0 {
		return question, nil
	}
	var r wire.Reader
	r.Reset(body)
	return s.question.decode(&r)
}

// consider passes a peer's question to the game, which decides now or later.
func (s *serverJoin[Q, A]) consider(p *Peer) {
	question, err := s.parse(p.question)
	if err != nil || s.handler == nil {
		p.decide(nil, err)
		return
	}
	s.handler(p, question, func(answer A, refusal error) {
		p.room.fence.Check()
		var w wire.Writer
		if err := s.answer.encode(&w, answer, &p.room.stats.Clamped); err != nil && refusal == nil {
			refusal = fmt.Errorf("the server's welcome: %w", err)
		}
		p.decide(w.Bytes(), refusal)
	})
}

type clientJoin[A any] struct {
	coder[A]
	welcome A
}

func (j *clientJoin[A]) accept(body []byte) (err error) {
	if j.welcome = *new(A); len(body) > 0 {
		var r wire.Reader
		r.Reset(body)
		j.welcome, err = j.decode(&r)
	}
	return err
}
