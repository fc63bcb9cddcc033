package tickwire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

// maxCalls is how many requests a client may have unanswered.
const maxCalls = 256

// RequestType is the handle on a question Q that the server answers with an A.
type RequestType[Q, A any] struct{ decl *declaration }

// Request declares a command to the server that has a typed reply or an error.
func Request[Q, A any](g *Game, name string, opts ...Option) *RequestType[Q, A] {
	d := g.declare(kindRequest, name, opts)
	question, answer := compileExchange[Q, A](d)
	d.newServer = func(r *Room) any {
		return &serverRequest[Q, A]{room: r, decl: d, exchange: newServerExchange(r, d, question, answer)}
	}
	d.newClient = func(c *Client) any {
		return &clientRequest[Q, A]{client: c, exchange: newExchange(question, answer)}
	}
	return &RequestType[Q, A]{d}
}

// Handle sets the server's handler. The text of its error goes to the player.
func (t *RequestType[Q, A]) Handle(r *Room, handle func(from *Peer, question Q) (A, error)) {
	t.HandleLater(r, func(from *Peer, question Q, reply func(A, error)) { reply(handle(from, question)) })
}

// HandleLater sets a handler that may answer on a later tick, as after [Go]. Call
// reply on the room's goroutine; only the first call counts.
func (t *RequestType[Q, A]) HandleLater(r *Room, handle func(from *Peer, question Q, reply func(A, error))) {
	part[*serverRequest[Q, A]](&r.slots, t.decl).handler = handle
}

// Call asks the server. The outcome comes to done exactly once, in a later Update:
// the reply, [ErrRejected], [ErrNoReply], or why it could not be sent.
func (t *RequestType[Q, A]) Call(c *Client, question Q, done func(A, error)) {
	state := part[*clientRequest[Q, A]](&c.slots, t.decl)
	c.lastCall++
	c.outgoing.Reset()
	c.outgoing.WriteUvarint(c.lastCall)
	err := state.question.append(&c.outgoing, question, &c.stats.Clamped)
	if err == nil && len(c.calls) >= maxCalls {
		err = ErrQueueFull
	}
	if err == nil {
		err = c.sendMessage(t.decl, c.outgoing.Bytes())
	}
	pending := call{number: c.lastCall, decl: t.decl, err: t.decl.sendError(err)}
	pending.finish = func(body *wire.Reader, err error) {
		var answer A
		if err == nil {
			answer, err = state.answer.decode(body)
		}
		done(answer, err)
	}
	if err == nil {
		pending.deadline = c.line.Now() + t.decl.timeout
	}
	c.calls = append(c.calls, pending)
}

type exchange[Q, A any] struct {
	question coder[Q]
	answer   coder[A]
}

func newExchange[Q, A any](question *wire.Codec[Q], answer *wire.Codec[A]) exchange[Q, A] {
	return exchange[Q, A]{coder[Q]{codec: question}, coder[A]{codec: answer}}
}

func compileExchange[Q, A any](d *declaration) (*wire.Codec[Q], *wire.Codec[A]) {
	compile[Q](d, d.tags)
	return compileForClients[Q](d), compile[A](d, nil)
}

func newServerExchange[Q, A any](r *Room, d *declaration, question *wire.Codec[Q], answer *wire.Codec[A]) exchange[Q, A] {
	x := newExchange(asRecorded(r, question, d.tags), asRecorded(r, answer, nil))
	x.answer.log = r.newClampLog(d)
	return x
}

type serverRequest[Q, A any] struct {
	exchange[Q, A]
	room    *Room
	decl    *declaration
	handler func(*Peer, Q, func(A, error))
}

func (s *serverRequest[Q, A]) receive(from *Peer, body *wire.Reader) error {
	number := body.ReadUvarint()
	question, err := s.question.decode(body)
	if err != nil {
		return err
	}
	// A reloaded client numbers its calls afresh, and must not get this answer.
	process, answered := from.process, false
	reply := func(answer A, err error) {
		s.room.fence.Check()
		if !answered && from.process == process {
			answered = true
			s.reply(from, number, answer, err)
		}
	}
	if s.handler == nil {
		reply(*new(A), errors.New("this room does not handle "+s.decl.name))
		return nil
	}
	s.handler(from, question, reply)
	return nil
}

func (s *serverRequest[Q, A]) reply(to *Peer, number uint64, answer A, failure error) {
	w := &s.room.outgoing
	w.Reset()
	w.WriteUvarint(number)
	if w.WriteBool(failure == nil); failure != nil {
		s.answer.names = s.answer.names[:0]
		w.WriteString(clipText(failure.Error(), drive.MaxGoodbyeText))
	} else if err := s.answer.append(w, answer, &s.room.stats.Clamped); err != nil {
		s.reply(to, number, answer, fmt.Errorf("the server's reply: %w", err))
		return
	}
	// Any other error means that the client has gone, which fails its calls.
	if err := to.send(s.decl, w.Bytes(), s.answer.names); errors.Is(err, ErrTooLarge) && failure == nil {
		s.reply(to, number, answer, fmt.Errorf("the server's reply: %w", err))
	}
}

// clipText cuts text to at most limit bytes of valid UTF-8.
func clipText(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// call is a request that a client is waiting on.
type call struct {
	number   uint64
	decl     *declaration
	deadline time.Duration
	err      error
	finish   func(body *wire.Reader, err error)
}

type clientRequest[Q, A any] struct {
	exchange[Q, A]
	client *Client
}

func (r *clientRequest[Q, A]) receive(body *wire.Reader) error {
	c, number := r.client, body.ReadUvarint()
	var failure error
	if !body.ReadBool() {
		failure = rejection(body.ReadString(drive.MaxGoodbyeText))
	}
	i := slices.IndexFunc(c.calls, func(pending call) bool { return pending.number == number })
	if body.Err() != nil || i < 0 {
		return body.Err()
	}
	finish := c.calls[i].finish
	c.calls = slices.Delete(c.calls, i, i+1)
	finish(body, failure)
	return nil
}

// expireCalls finishes the calls that failed or ran out of time. Those that their
// handlers make wait for the next Update, so that retrying cannot loop.
func (c *Client) expireCalls() {
	newest := c.lastCall
	for i := 0; i < len(c.calls); {
		if c.away {
			// The request may yet be carried out, behind a backlog as long as the outage.
			c.calls[i].deadline = c.now + c.calls[i].decl.timeout + (c.now - c.awayAt)
		}
		pending := c.calls[i]
		if pending.err == nil && c.now >= pending.deadline {
			pending.err = pending.decl.replyError(ErrNoReply)
		}
		if pending.err == nil || pending.number > newest {
			i++
			continue
		}
		c.calls = slices.Delete(c.calls, i, i+1)
		pending.finish(nil, pending.err)
	}
}

// failCalls marks every waiting call as one that will get no reply.
func (c *Client) failCalls(why error) {
	for i := range c.calls {
		if c.calls[i].err == nil {
			c.calls[i].err = c.calls[i].decl.replyError(why)
		}
	}
}

// replyError is for a request that was sent, and so may have been carried out.
func (d *declaration) replyError(err error) error {
	return fmt.Errorf("tickwire: awaiting the reply to %v: %w", d, err)
}
