package world

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
)

// receiver is a world's part of a declaration that clients send.
type receiver interface {
	receive(from *Peer, body *schema.Reader) error
}

func (w *World) newEncoder(d *proto.Decl, layout *schema.Layout) proto.Encoder {
	return proto.NewEncoder(d, layout, &w.Stats.Clamped, w.clampLog(d))
}

// Effect is a world's part of an effect. Who is sent one is the server's business.
type Effect struct {
	proto.Encoder
	Visible func(viewer *Peer, effect proto.Value) bool
}

// Command is a world's part of a command. It sends the value in Scratch.
type Command struct {
	proto.Encoder
	Handlers []func(from *Peer, message proto.Value)
	world    *World
	decoder  proto.Decoder
}

func (w *World) newCommand(d *proto.Decl) *Command {
	return &Command{Encoder: w.newEncoder(d, d.Layout), world: w, decoder: proto.NewDecoder(w.asRecorded(d.FromClient, d.Tags))}
}

func (c *Command) receive(from *Peer, body *schema.Reader) error {
	return c.decoder.Decode(body, func(message proto.Value) {
		for _, handle := range c.Handlers {
			handle(from, message)
		}
	})
}

func (c *Command) encode() error {
	if !c.Decl.ToClients {
		c.Layout.Zero(c.Scratch)
		return fmt.Errorf("%w: it is declared ToServer", proto.ErrForbidden)
	}
	return c.Flush(&c.world.outgoing)
}

// SendTo queues the message for one peer.
func (c *Command) SendTo(p *Peer) error {
	w, err := c.world, c.encode()
	if err == nil {
		err = w.send(p, c.Decl, w.outgoing.Bytes(), c.Refs)
	}
	if err == nil {
		c.replayed(p)
	}
	return c.Decl.SendError(err)
}

func (c *Command) replayed(to *Peer) {
	if w := c.world; w.Playback != nil {
		w.outbox.Replayed(to, Message{Decl: c.Decl, Body: w.outgoing.Bytes(), Names: c.Refs})
	}
}

// Broadcast queues it for every joined peer whose build has the type.
func (c *Command) Broadcast() error {
	if err := c.encode(); err != nil {
		return c.Decl.SendError(err)
	}
	w := c.world
	var failures []error
	for p := range w.Peers {
		if err := w.send(p, c.Decl, w.outgoing.Bytes(), c.Refs); err != nil && !errors.Is(err, proto.ErrUnsupported) {
			failures = append(failures, fmt.Errorf("peer %d: %w", p.ID, err))
		}
	}
	c.replayed(nil)
	return c.Decl.SendError(errors.Join(failures...))
}

// Exchange is a world's part of a request or of the join.
type Exchange struct {
	// Handler answers through Answer, now or later.
	Handler  func(call Call, question proto.Value)
	world    *World
	question *schema.Layout
	answer   proto.Encoder
}

// Call names a question that a peer has asked. It is plain data but for the peer.
type Call struct {
	From    *Peer
	Number  uint64
	Reloads int
}

func (w *World) newExchange(d *proto.Decl) *Exchange {
	return &Exchange{world: w, question: w.asRecorded(d.FromClient, d.Tags), answer: w.newEncoder(d, w.asRecorded(d.Answer, nil))}
}

// Asked returns what a peer said as it joined, which is the zero value if it said nothing.
func (x *Exchange) Asked(p *Peer) (question proto.Value, err error) {
	if question = x.question.New(); len(p.Question) > 0 {
		var r schema.Reader
		r.Reset(p.Question)
		err = x.question.Decode(&r, question)
	}
	return question, err
}

// consider passes a joining peer's question to the game, which decides now or later.
func (x *Exchange) consider(p *Peer) {
	question, err := x.Asked(p)
	if err != nil || x.Handler == nil {
		p.decide(nil, err)
		return
	}
	x.Handler(Call{From: p}, question)
}

// Answer replies to a call. Its peer, or else its client, ignores all but the first.
func (x *Exchange) Answer(call Call, answer proto.Value, failure error) {
	if x.answer.Decl.Kind == proto.KindJoin {
		var w schema.Writer
		if err := x.answer.Append(&w, answer); err != nil && failure == nil {
			failure = fmt.Errorf("the server's welcome: %w", err)
		}
		call.From.decide(w.Bytes(), failure)
	} else if call.From.reloads == call.Reloads { // a reloaded client numbers its calls afresh
		x.reply(call.From, call.Number, answer, failure)
	}
}

func (x *Exchange) receive(from *Peer, body *schema.Reader) error {
	number, question := body.ReadUvarint(), x.question.New()
	if err := x.question.Decode(body, question); err != nil {
		return err
	}
	if x.Handler == nil {
		x.reply(from, number, nil, errors.New("this room does not handle "+x.answer.Decl.Name))
		return nil
	}
	x.Handler(Call{from, number, from.reloads}, question)
	return nil
}

func (x *Exchange) reply(to *Peer, number uint64, answer proto.Value, failure error) {
	w := &x.world.outgoing
	w.Reset()
	w.WriteUvarint(number)
	var names []uint64
	if w.WriteBool(failure == nil); failure != nil {
		w.WriteString(proto.ClipText(failure.Error(), drive.MaxGoodbyeText))
	} else if err := x.answer.Append(w, answer); err != nil {
		x.reply(to, number, nil, fmt.Errorf("the server's reply: %w", err))
		return
	} else {
		names = x.answer.Refs
	}
	_ = x.world.send(to, x.answer.Decl, w.Bytes(), names) // a client that has gone fails its own calls
}
