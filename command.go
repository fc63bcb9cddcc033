package tickwire

import (
	"reflect"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
)

// CommandType is the handle on one type of message.
type CommandType[T any] struct{ decl *proto.Decl }

// Command declares a message. By default it is ReliableOrdered, goes both ways, and
// needs the player role; see [Channel], [ToServer], [ToClients] and [Require].
func Command[T any](g *Game, name string, opts ...Option) *CommandType[T] {
	return &CommandType[T]{g.declare(proto.KindCommand, name, opts, reflect.TypeFor[T]())}
}

// Handle adds a handler on the server. Commands wait for the start of the next tick,
// and then run in an order that does not depend on how packets interleaved.
func (c *CommandType[T]) Handle(r *Room, handle func(from *Peer, message T)) {
	command := r.core.Part(c.decl).(*world.Command)
	command.Handlers = append(command.Handlers, func(p *world.Peer, message proto.Value) { handle(asPeer(p), *(*T)(message)) })
}

// Receive adds a handler on a client.
func (c *CommandType[T]) Receive(on *Client, handle func(message T)) {
	on.receive(c.decl, withValue(handle))
}

// Send queues a message for the server, to leave with the next Update. It never
// blocks. Its errors include [ErrRateLimited], [ErrQueueFull], [ErrForbidden], [ErrOutOfRange], and
// [ErrTooLarge] for a string or slice over its max tag, or over 1,024 with no such tag,
// or a message over [MaxMessage].
func (c *CommandType[T]) Send(from *Client, message T) error {
	command := from.messages(c.decl)
	store(command.Scratch, message)
	return command.Send()
}

// SendTo queues a message for one peer, with the errors of Send, though a field with no
// max tag may have any length. A peer that is away gets reliable messages when it is
// back. Sending to a bot does nothing.
func (c *CommandType[T]) SendTo(p *Peer, message T) error {
	return c.load(p.Room(), message).SendTo(p.peer())
}

// Broadcast queues a message for every joined peer whose build has the type. One
// peer's full queue does not keep it from the others; the error names each that
// missed it.
func (c *CommandType[T]) Broadcast(r *Room, message T) error { return c.load(r, message).Broadcast() }

func (c *CommandType[T]) load(r *Room, message T) *world.Command {
	command := r.core.Part(c.decl).(*world.Command)
	store(command.Scratch, message)
	return command
}
