package client

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// maxCalls is how many requests a client may have unanswered.
const maxCalls = 256

// Request is a client's part of a request. Call sends the value in Scratch.
type Request struct {
	proto.Encoder
	client *Client
	answer proto.Decoder
}

// Call asks the server. done gets the outcome in a later Update, and no answer with an error.
func (r *Request) Call(done func(answer proto.Value, err error)) {
	defer r.Layout.Zero(r.Scratch)
	c := r.client
	c.lastCall++
	c.outgoing.Reset()
	c.outgoing.WriteUvarint(c.lastCall)
	err := r.Append(&c.outgoing, r.Scratch)
	if err == nil && len(c.calls) >= maxCalls {
		err = proto.ErrQueueFull
	}
	if err == nil {
		err = c.sendMessage(&r.Encoder, c.lastCall, c.outgoing.Bytes())
	}
	pending := call{number: c.lastCall, decl: r.Decl, err: r.Decl.SendError(err), done: done}
	if err == nil {
		pending.deadline = c.line.Now() + r.Decl.Timeout
	}
	c.calls = append(c.calls, pending)
}

func (r *Request) usePatch(p *patch) { r.Converter, r.answer.Converter = p.converters() }

func (r *Request) receive(body *schema.Reader) error {
	c, number := r.client, body.ReadUvarint()
	var failure error
	if !body.ReadBool() {
		failure = proto.Rejection(body.ReadString(drive.MaxGoodbyeText))
	}
	if body.Err() != nil || c.findCall(r.Decl, number) < 0 {
		return body.Err()
	}
	if size := body.Remaining() / 8; failure == nil {
		failure = r.answer.Decode(body, func(answer proto.Value) {
			c.handOver(keptMessage{decl: r.Decl, layout: r.Decl.Answer, value: answer, size: size, call: number})
		})
	}
	if c.noteUnfit(r.Decl, failure) {
		failure = fmt.Errorf("tickwire: the reply to %v: %w", r.Decl, failure)
	}
	if failure != nil {
		c.handOver(keptMessage{decl: r.Decl, call: number, failure: failure})
	}
	return nil
}

func (c *Client) findCall(d *proto.Decl, number uint64) int {
	return slices.IndexFunc(c.calls, func(pending call) bool { return pending.number == number && pending.decl == d })
}

// call is a request that a client is waiting on.
type call struct {
	number   uint64
	decl     *proto.Decl
	deadline time.Duration
	err      error
	done     func(answer proto.Value, err error)
}

// expireCalls finishes the calls that failed or ran out of time. Those that their
// handlers make wait for the next Update, so that retrying cannot loop.
func (c *Client) expireCalls() {
	newest := c.lastCall
	for i := 0; i < len(c.calls); {
		if c.away {
			// The request may yet be carried out, behind a backlog as long as the outage.
			c.calls[i].deadline = c.now + c.calls[i].decl.Timeout + (c.now - c.awayAt)
		}
		pending := c.calls[i]
		if pending.err == nil && c.now >= pending.deadline {
			pending.err = pending.replyError(proto.ErrNoReply)
		}
		if pending.err == nil || pending.number > newest {
			i++
			continue
		}
		c.calls = slices.Delete(c.calls, i, i+1)
		pending.done(nil, pending.err)
	}
}

// failCalls marks every waiting call as one that will get no reply.
func (c *Client) failCalls(why error) {
	for i := range c.calls {
		if c.calls[i].err == nil {
			c.calls[i].err = c.calls[i].replyError(why)
		}
	}
}

// replyError is for a request that was sent, and so may have been carried out.
func (c *call) replyError(err error) error {
	return fmt.Errorf("tickwire: awaiting the reply to %v: %w", c.decl, err)
}
