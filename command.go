package tickwire

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/wire"
)

// CommandType is the handle on one type of message.
type CommandType[T any] struct {
	decl  *declaration
	codec *wire.Codec[T]
}

// Command declares a message. By default it is ReliableOrdered, goes both ways, and
// needs the player role; see [Channel], [ToServer], [ToClients] and [Require].
func Command[T any](g *Game, name string, opts ...Option) *CommandType[T] {
	d := g.declare(kindCommand, name, opts)
	c := &CommandType[T]{d, compile[T](d, d.tags)}
	fromClients := compileForClients[T](d)
	d.newServer = func(r *Room) any {
		server := &serverCommand[T]{coder: coder[T]{codec: c.codec, log: r.newClampLog(d)}}
		server.incoming.codec = asRecorded(r, fromClients, d.tags)
		return server
	}
	d.newClient = func(*Client) any {
		return &clientCommand[T]{coder: coder[T]{codec: c.codec}, outgoing: coder[T]{codec: fromClients}}
	}
	return c
}

// Handle adds a handler on the server. Commands wait for the start of the next tick,
// and then run in an order that does not depend on how packets interleaved.
func (c *CommandType[T]) Handle(r *Room, handle func(from *Peer, message T)) {
	server := part[*serverCommand[T]](&r.slots, c.decl)
	server.handlers = append(server.handlers, handle)
}

// Receive adds a handler on a client.
func (c *CommandType[T]) Receive(client *Client, handle func(message T)) {
	state := part[*clientCommand[T]](&client.slots, c.decl)
	state.handlers = append(state.handlers, handle)
}

// Send queues a message for the server, to leave with the next Update. It never
// blocks. Its errors include [ErrRateLimited], [ErrQueueFull], [ErrForbidden], [ErrOutOfRange], and
// [ErrTooLarge] for a string or slice over its max tag, or over 1,024 with no such tag,
// or a message over [MaxMessage].
func (c *CommandType[T]) Send(client *Client, message T) error {
	if !c.decl.toServer {
		return c.decl.sendError(fmt.Errorf("%w: it is declared ToClients", ErrForbidden))
	}
	state := part[*clientCommand[T]](&client.slots, c.decl)
	if err := state.outgoing.encode(&client.outgoing, message, &client.stats.Clamped); err != nil {
		return c.decl.sendError(err)
	}
	return c.decl.sendError(client.sendMessage(c.decl, client.outgoing.Bytes()))
}

// SendTo queues a message for one peer, with the errors of Send, though a field with no
// max tag may have any length. A peer that is away gets reliable messages when it is
// back. Sending to a bot does nothing.
func (c *CommandType[T]) SendTo(p *Peer, message T) error {
	names, err := c.prepare(p.room, message)
	if err != nil {
		return err
	}
	return c.decl.sendError(p.send(c.decl, p.room.outgoing.Bytes(), names))
}

// Broadcast queues a message for every joined peer whose build has the type. One
// peer's full queue does not keep it from the others; the error names each that
// missed it.
func (c *CommandType[T]) Broadcast(r *Room, message T) error {
	names, err := c.prepare(r, message)
	if err != nil {
		return err
	}
	var failures []error
	for p := range r.Peers() {
		if err := p.send(c.decl, r.outgoing.Bytes(), names); err != nil && !errors.Is(err, ErrUnsupported) {
			failures = append(failures, fmt.Errorf("peer %d: %w", p.id, err))
		}
	}
	return c.decl.sendError(errors.Join(failures...))
}

// prepare encodes a message into r.outgoing, and returns the IDs in it.
func (c *CommandType[T]) prepare(r *Room, message T) (names []uint64, err error) {
	if !c.decl.toClients {
		return nil, c.decl.sendError(fmt.Errorf("%w: it is declared ToServer", ErrForbidden))
	}
	server := part[*serverCommand[T]](&r.slots, c.decl)
	err = server.encode(&r.outgoing, message, &r.stats.Clamped)
	return server.names, c.decl.sendError(err)
}

func (d *declaration) sendError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("tickwire: sending %v: %w", d, err)
}

// serverInbox is the server's part of a declaration that clients send.
type serverInbox interface {
	receive(from *Peer, body *wire.Reader) error
}

// clientInbox is a client's part of a declaration that the server sends.
type clientInbox interface{ receive(body *wire.Reader) error }

type serverCommand[T any] struct {
	coder[T]
	incoming coder[T]
	handlers []func(*Peer, T)
}

func (c *serverCommand[T]) receive(from *Peer, body *wire.Reader) error {
	message, err := c.incoming.decode(body)
	if err != nil {
		return err
	}
	for _, handle := range c.handlers {
		handle(from, message)
	}
	return nil
}

type clientCommand[T any] struct {
	coder[T]
	outgoing coder[T]
	handlers []func(T)
}

func (c *clientCommand[T]) receive(body *wire.Reader) error {
	message, err := c.decode(body)
	if err != nil {
		return err
	}
	for _, handle := range c.handlers {
		handle(message)
	}
	return nil
}
