package tickwire

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/wire"
)

// Option adjusts a declaration. One that does not suit its declaration is an error
// from NewRoom and NewClient.
type Option interface{ apply(*declaration) error }

type options struct {
	tags                []wire.Option
	optional            bool
	priority            float64
	alwaysVisible       bool
	predicted           bool
	ownerWritten        bool
	serverOnly          bool
	mode                Channel
	lane                int
	toServer, toClients bool
	roles               token.Role
	rate                float64
	burst               int
	timeout             time.Duration
}

func defaultOptions() options {
	return options{priority: 1, toServer: true, toClients: true, roles: token.Player, timeout: 10 * time.Second}
}

type option struct {
	name  string
	suits []kind // nil for any
	set   func(*options) error
}

func (o option) apply(d *declaration) error {
	if o.suits != nil && !slices.Contains(o.suits, d.kind) {
		return fmt.Errorf("option %s is for %v declarations only", o.name, o.suits)
	}
	if err := o.set(&d.options); err != nil {
		return fmt.Errorf("option %s: %w", o.name, err)
	}
	return nil
}

func simpleOption(name string, set func(*options), suits ...kind) Option {
	return option{name, suits, func(o *options) error { set(o); return nil }}
}

// Optional lets builds that lack this declaration, or have another version of it,
// play together. Between them it is not sent, and both sides are told; see [Mismatch].
func Optional() Option {
	return simpleOption("Optional", func(o *options) { o.optional = true })
}

// Tag sets a field's wire tag in code, for ranges that are computed or for types
// from other libraries. The path is like "Pos.X". On a Request or a Join it applies
// to the question.
func Tag(path, tag string) Option {
	return simpleOption("Tag", func(o *options) { o.tags = append(o.tags, wire.Tag(path, tag)) })
}

// Priority weighs an entity type against others when a budget cannot carry them
// all. The default is 1.
func Priority(weight float64) Option {
	return option{"Priority", []kind{kindEntity, kindSingle}, func(o *options) error {
		if o.priority = weight; !(weight > 0) {
			return errors.New("the weight must be above 0")
		}
		return nil
	}}
}

// AlwaysVisible exempts an entity type from the view radius.
func AlwaysVisible() Option {
	return simpleOption("AlwaysVisible", func(o *options) { o.alwaysVisible = true }, kindEntity)
}

// Predicted makes every client predict all entities of the type that it can see,
// together with its own: a ball that players push, for example.
func Predicted() Option {
	return simpleOption("Predicted", func(o *options) { o.predicted = true }, kindEntity, kindSingle)
}

// OwnerWritten lets an entity's owner set its state with [EntityType.Write].
func OwnerWritten() Option {
	return simpleOption("OwnerWritten", func(o *options) { o.ownerWritten = true }, kindEntity)
}

// ServerOnly keeps state on the server. It is recorded and hashed, and never sent.
func ServerOnly() Option {
	return simpleOption("ServerOnly", func(o *options) { o.serverOnly = true }, kindEntity, kindSingle, kindStatic)
}

// ToServer makes a command one that only clients send.
func ToServer() Option {
	return simpleOption("ToServer", func(o *options) { o.toClients = false }, kindCommand)
}

// ToClients makes a command one that only the server sends.
func ToClients() Option {
	return simpleOption("ToClients", func(o *options) { o.toServer = false }, kindCommand)
}

// Require names the roles that may send a command or request: any one of them will
// do. The default is token.Player.
func Require(anyOf token.Role) Option {
	return simpleOption("Require", func(o *options) { o.roles = anyOf }, kindCommand, kindRequest)
}

// RateLimit holds each client to perSecond of a command or request, after a burst. One over
// the limit fails in Send or Call with [ErrRateLimited]. A bunch that the network made waits
// on the server, and is handled at that rate; unreliable commands are dropped instead.
func RateLimit(perSecond float64, burst int) Option {
	return option{"RateLimit", []kind{kindCommand, kindRequest}, func(o *options) error {
		if o.rate, o.burst = perSecond, burst; !(perSecond > 0) || burst < 1 {
			return errors.New("the rate must be above 0 and the burst at least 1")
		}
		return nil
	}}
}

// Timeout is how long a client waits for a request's reply. The default is 10 s.
// It starts again after the client has been Reconnecting.
func Timeout(d time.Duration) Option {
	return option{"Timeout", []kind{kindRequest}, func(o *options) error {
		if o.timeout = d; d <= 0 {
			return errors.New("the time must be above 0")
		}
		return nil
	}}
}

// Lane gives ReliableOrdered commands an order of their own, from 1 to 15, so that
// a large download does not hold up the rest. The default is lane 0.
func Lane(n int) Option {
	return option{"Lane", []kind{kindCommand, kindRequest}, func(o *options) error {
		if n < 0 || n > lanes {
			return fmt.Errorf("lanes run from 0 to %d", lanes)
		}
		o.lane = n
		return nil
	}}
}
