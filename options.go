package tickwire

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/wire"
)

// Option adjusts a declaration. One that does not suit its declaration is an error
// from NewRoom and NewClient.
type Option interface{ apply(*proto.Decl) error }

type option struct {
	name  string
	suits []proto.Kind // nil for any
	set   func(*proto.Options) error
}

func (o option) apply(d *proto.Decl) error {
	if o.suits != nil && !slices.Contains(o.suits, d.Kind) {
		return fmt.Errorf("option %s is for %v declarations only", o.name, o.suits)
	}
	if err := o.set(&d.Options); err != nil {
		return fmt.Errorf("option %s: %w", o.name, err)
	}
	return nil
}

func simpleOption(name string, set func(*proto.Options), suits ...proto.Kind) Option {
	return option{name, suits, func(o *proto.Options) error { set(o); return nil }}
}

// Optional lets builds play together that lack this declaration, or whose fields cannot be
// matched by name. Between them it is not sent, and both sides are told; see [Mismatch].
func Optional() Option {
	return simpleOption("Optional", func(o *proto.Options) { o.Optional = true })
}

// Tag sets a field's wire tag in code, for ranges that are computed or for types
// from other libraries. The path is like "Pos.X". On a Request or a Join it applies
// to the question.
func Tag(path, tag string) Option {
	return simpleOption("Tag", func(o *proto.Options) { o.Tags = append(o.Tags, wire.Tag(path, tag)) })
}

// Priority weighs an entity type against others when a budget cannot carry them
// all. The default is 1.
func Priority(weight float64) Option {
	return option{"Priority", []proto.Kind{proto.KindEntity, proto.KindSingle}, func(o *proto.Options) error {
		if o.Priority = weight; !(weight > 0) {
			return errors.New("the weight must be above 0")
		}
		return nil
	}}
}

// AlwaysVisible exempts an entity type from the view radius.
func AlwaysVisible() Option {
	return simpleOption("AlwaysVisible", func(o *proto.Options) { o.AlwaysVisible = true }, proto.KindEntity)
}

// Predicted makes every client predict all entities of the type that it can see,
// together with its own: a ball that players push, for example.
func Predicted() Option {
	return simpleOption("Predicted", func(o *proto.Options) { o.Predicted = true }, proto.KindEntity, proto.KindSingle)
}

// OwnerWritten lets an entity's owner set its state with [EntityType.Write].
// An owner writes a collection whole, so its elements may have no field tagged owner or server.
func OwnerWritten() Option {
	return simpleOption("OwnerWritten", func(o *proto.Options) { o.OwnerWritten = true }, proto.KindEntity)
}

// ServerOnly keeps state on the server. It is recorded and hashed, and never sent.
func ServerOnly() Option {
	return simpleOption("ServerOnly", func(o *proto.Options) { o.ServerOnly = true }, proto.KindEntity, proto.KindSingle, proto.KindStatic, proto.KindGrid)
}

// ToServer makes a command one that only clients send.
func ToServer() Option {
	return simpleOption("ToServer", func(o *proto.Options) { o.ToClients = false }, proto.KindCommand)
}

// ToClients makes a command one that only the server sends.
func ToClients() Option {
	return simpleOption("ToClients", func(o *proto.Options) { o.ToServer = false }, proto.KindCommand)
}

// Require names the roles that may send a command or request: any one of them will
// do. The default is token.Player.
func Require(anyOf token.Role) Option {
	return simpleOption("Require", func(o *proto.Options) { o.Roles = anyOf }, proto.KindCommand, proto.KindRequest)
}

// RateLimit holds each client to perSecond of a command or request, after a burst. One over
// the limit fails in Send or Call with [ErrRateLimited]. A bunch that the network made waits
// on the server, and is handled at that rate; unreliable commands are dropped instead.
func RateLimit(perSecond float64, burst int) Option {
	return option{"RateLimit", []proto.Kind{proto.KindCommand, proto.KindRequest}, func(o *proto.Options) error {
		if o.Rate, o.Burst = perSecond, burst; !(perSecond > 0) || burst < 1 {
			return errors.New("the rate must be above 0 and the burst at least 1")
		}
		return nil
	}}
}

// Timeout is how long a client waits for a request's reply. The default is 10 s.
// It starts again after the client has been Reconnecting.
func Timeout(d time.Duration) Option {
	return option{"Timeout", []proto.Kind{proto.KindRequest}, func(o *proto.Options) error {
		if o.Timeout = d; d <= 0 {
			return errors.New("the time must be above 0")
		}
		return nil
	}}
}

// Lane gives ReliableOrdered commands an order of their own, from 1 to 15, so that
// a large download does not hold up the rest. The default is lane 0.
func Lane(n int) Option {
	return option{"Lane", []proto.Kind{proto.KindCommand, proto.KindRequest}, func(o *proto.Options) error {
		if n < 0 || n > proto.Lanes {
			return fmt.Errorf("lanes run from 0 to %d", proto.Lanes)
		}
		o.Lane = n
		return nil
	}}
}

// Channel is an Option that says how a command is delivered.
type Channel uint8

// The ways to deliver a command. None holds up another.
const (
	// ReliableOrdered, the default, arrives exactly once, and in order with the
	// sender's other ordered commands and requests on the same Lane.
	ReliableOrdered = Channel(proto.ReliableOrdered)
	// ReliableUnordered arrives exactly once, as soon as it can.
	ReliableUnordered = Channel(proto.ReliableUnordered)
	// UnreliableSequenced may be lost, and is dropped if a newer one of its type
	// has arrived.
	UnreliableSequenced = Channel(proto.UnreliableSequenced)
	// Unreliable may be lost or arrive out of order, but never twice.
	Unreliable = Channel(proto.Unreliable)
)

func (c Channel) apply(d *proto.Decl) error {
	if d.Kind != proto.KindCommand {
		return errors.New("only a command can choose its channel")
	}
	if c > Unreliable {
		return fmt.Errorf("there is no channel %d", c)
	}
	d.Mode = proto.Mode(c)
	return nil
}
