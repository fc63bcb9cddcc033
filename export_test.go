package tickwire

import (
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/wire"
)

// These let a test play a modified client or server.

func forge(c *Client) client.Forger { return client.Forger{Client: c.core} }

// ForgeMessage sends any bytes as a message of the named type.
func ForgeMessage(c *Client, name string, write func(*wire.Writer)) error {
	var w wire.Writer
	write(&w)
	return forge(c).Message(name, w.Bytes())
}

// ForgeRoles makes the client believe that it has roles, seats and a peer's id.
func ForgeRoles(c *Client, roles uint32, seats int, id PeerID) {
	c.core.Roles, c.core.Seats, c.core.ID = roles, seats, id
}

// ForgeView makes the next input claim to have been made while drawing a tick.
func ForgeView(c *Client, tick uint64) {
	forge(c).View(func(v *snapshot.View) { v.Tick, v.Fraction = tick, 0 })
}

// ForgeParts makes the next input claim that the newest packets had not arrived.
func ForgeParts(c *Client, unseen uint16) {
	forge(c).View(func(v *snapshot.View) { v.Sequence -= unseen })
}

func ForgeTicks(c *Client, n int)           { forge(c).Ticks(n) }
func ForgeEarlyInputs(c *Client, n int)     { forge(c).EarlyInputs(n) }
func ForgePressTick(c *Client, tick uint64) { forge(c).PressTick(tick) }
func ForgeTool(c *Client)                   { forge(c).BeTool() }
func ForgeState(c *Client, state []byte)    { forge(c).Packet(state, 0, nil) }

// ForgePacket sends a packet with any state, and any message on any channel.
func ForgePacket(c *Client, state []byte, channel int, message []byte) {
	forge(c).Packet(state[:min(len(state), 1000)], channel, &message)
}

// ForgeServerPacket is ForgePacket for a modified server's newest connection.
func ForgeServerPacket(r *Room, state []byte, channel int, message []byte) {
	if conns := r.core.Conns; len(conns) > 0 {
		c := conns[len(conns)-1]
		_ = c.Link.Send(channel%proto.ChannelCount, message)
		r.core.Host.Send(c.Session, c.Link.Packet(r.core.Now, nil, state[:min(len(state), 1000)]))
	}
}

// ForgeWorldSeed changes a room's public seed, and not its secret one.
func ForgeWorldSeed(r *Room, seed uint64) { r.core.Seed = seed }

// ForgeInputTags makes a client code its inputs by other tags.
func ForgeInputTags[T any](c *Client, in *InputType[T], tags ...wire.Option) error {
	layout, err := schema.Compile(reflect.TypeFor[T](), tags...)
	forge(c).InputLayout(in.decl, layout)
	return err
}

// ForgeWrite sends any value for the first field of an entity, among the commands of lane 0.
func ForgeWrite(c *Client, name string, id ID, number uint64, value func(*wire.Writer)) error {
	var w wire.Writer
	var list proto.FieldList
	proto.WriteHeader{ID: id, Number: number}.Write(&w)
	list.Write(&w, proto.WrittenField{Base: 1 << 40})
	value(&w)
	list.End(&w)
	return forge(c).Ordered(name, w.Bytes())
}

// ForgeNoLimits makes the client send without regard to the room's rates.
func ForgeNoLimits(c *Client) {
	c.core.Quota = proto.Quota{ByType: make([]guard.Limiter, len(c.core.Quota.ByType))}
}

// ForgeClaims sends any figures and corrections, asked for or not.
func ForgeClaims(c *Client, figures ClientClaims, corrections ...Correction) {
	_ = c.core.PostDebug(proto.AppendDebug(nil, proto.OpClaims, &proto.ClaimsMessage{Figures: figures, Corrections: corrections}))
}

// These look inside a room, and fail loudly if a field is renamed.

func inside(v any, path ...string) reflect.Value {
	at := reflect.ValueOf(v)
	for _, name := range path {
		at = reflect.Indirect(at).FieldByName(name)
	}
	return at
}

// PendingSwitches is how many changes of control a room looks at on each tick.
func PendingSwitches(r *Room) int { return inside(r.core, "switching").Len() }

// Touched counts the entities that the room will examine after its next tick.
func Touched(r *Room) int { return inside(r.core, "touched").Len() }

// Watched reports whether the room is doing any work for a watcher.
func Watched(r *Room) bool {
	return slices.ContainsFunc(r.core.Conns, func(c *server.Conn) bool { return !inside(c.Observed, "probe").IsNil() })
}

// RunDebugHooks does all that a tick does for the debugger's sake, if every client sent
// a command, broke a rule and was sent a message on it.
//
//go:noinline
func RunDebugHooks(r *Room) {
	hooks := r.core.Debugger
	hooks.Advanced()
	hooks.Spent(0)
	for _, c := range r.core.Conns {
		hooks.Message(c, true, proto.FirstTypeID, 1)
		hooks.Message(c, false, proto.FirstTypeID, 1)
		hooks.Command(c.Peer, r.core.Game.Decls[0], nil, "")
		hooks.Violation(c.Peer, guard.Violation{}, guard.Ignore)
	}
}

const (
	OrderedChannel = proto.ChannelOrdered
	ReadyMessage   = proto.MessageReady
	SetupKey       = world.SetupKey
)

// WelcomeMessage is what the room would say to a client of its own build.
func WelcomeMessage(r *Room, tool bool) []byte {
	m, catalogue := proto.Welcome{ID: 1, TickRate: r.TickRate(), Game: r.core.Game.Name}, r.core.Game.Catalogue()
	if tool {
		m.Types = proto.Describe(catalogue)
	} else {
		m.Seats, m.Taken, m.Quota = 1, slices.Repeat([]bool{true}, len(catalogue)), proto.NewQuota(300, catalogue)
	}
	var w wire.Writer
	m.Write(&w)
	return append([]byte{proto.MessageWelcome}, w.Bytes()...)
}
