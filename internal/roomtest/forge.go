package roomtest

import (
	"reflect"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/inspect"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/internal/snapshot"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/wire"
)

func clientCore(c *tickwire.Client) *client.Client {
	return (*client.Client)(inside(c, "core").UnsafePointer())
}

func roomCore(r *tickwire.Room) *server.Room {
	return (*server.Room)(inside(r, "core").UnsafePointer())
}

func forge(c *tickwire.Client) client.Forger { return client.Forger{Client: clientCore(c)} }

// ForgeMessage sends any bytes as a message of the named type.
func ForgeMessage(c *tickwire.Client, name string, write func(*wire.Writer)) error {
	var w wire.Writer
	write(&w)
	return forge(c).Message(name, w.Bytes())
}

// ForgeRoles makes the client believe that it has roles, seats and a peer's id.
func ForgeRoles(c *tickwire.Client, roles uint32, seats int, id tickwire.PeerID) {
	clientCore(c).Roles, clientCore(c).Seats, clientCore(c).ID = roles, seats, id
}

// ForgeView makes the next input claim to have been made while drawing a tick.
func ForgeView(c *tickwire.Client, tick uint64) {
	forge(c).View(func(v *snapshot.View) { v.Tick, v.Fraction = tick, 0 })
}

// ForgeParts makes the next input claim that the newest packets had not arrived.
func ForgeParts(c *tickwire.Client, unseen uint16) {
	forge(c).View(func(v *snapshot.View) { v.Sequence -= unseen })
}

// ForgeTicks runs ticks that are not due.
func ForgeTicks(c *tickwire.Client, n int) { forge(c).Ticks(n) }

// ForgeEarlyInputs sends inputs for ticks ahead.
func ForgeEarlyInputs(c *tickwire.Client, n int) { forge(c).EarlyInputs(n) }

// ForgePressTick makes the waiting presses claim a tick.
func ForgePressTick(c *tickwire.Client, tick uint64) { forge(c).PressTick(tick) }

// ForgeTool makes a player act as a tool.
func ForgeTool(c *tickwire.Client) { forge(c).BeTool() }

// ForgeState sends any bytes in place of inputs.
func ForgeState(c *tickwire.Client, state []byte) { forge(c).Packet(state, 0, nil) }

// ForgePacket sends a packet with any state, and any message on any channel.
func ForgePacket(c *tickwire.Client, state []byte, channel int, message []byte) {
	forge(c).Packet(state[:min(len(state), 1000)], channel, &message)
}

// ForgeServerPacket is ForgePacket for a modified server's newest connection.
func ForgeServerPacket(r *tickwire.Room, state []byte, channel int, message []byte) {
	if conns := roomCore(r).Conns; len(conns) > 0 {
		c := conns[len(conns)-1]
		_ = c.Link.Send(channel%proto.ChannelCount, message)
		roomCore(r).Host.Send(c.Session, c.Link.Packet(roomCore(r).Now, nil, state[:min(len(state), 1000)]))
	}
}

// WithholdTimeline keeps a room's latest timeline from its clients, as a crowded link may for seconds.
func WithholdTimeline(r *tickwire.Room) {
	for _, c := range roomCore(r).Conns {
		*(*int)(inside(c, "timelineVersion").Addr().UnsafePointer()) = int(inside(roomCore(r), "timelineVersion").Int())
	}
}

// RoomClock is the time of a room's last step.
func RoomClock(r *tickwire.Room) time.Duration { return roomCore(r).Now }

// ForgeWorldSeed changes a room's public seed, and not its secret one.
func ForgeWorldSeed(r *tickwire.Room, seed uint64) { roomCore(r).Seed = seed }

// ForgeInputTags makes a client code its inputs by other tags.
func ForgeInputTags[T any](c *tickwire.Client, in *tickwire.InputType[T], tags ...wire.Option) error {
	layout, err := schema.Compile(reflect.TypeFor[T](), tags...)
	forge(c).InputLayout((*proto.Decl)(inside(in, "decl").UnsafePointer()), layout)
	return err
}

// ForgeWrite sends any value for the first field of an entity, among the commands of lane 0.
func ForgeWrite(c *tickwire.Client, name string, id tickwire.ID, number uint64, value func(*wire.Writer)) error {
	var w wire.Writer
	var list proto.FieldList
	proto.WriteHeader{ID: id, Number: number}.Write(&w)
	list.Write(&w, proto.WrittenField{Base: 1 << 40})
	value(&w)
	list.End(&w)
	return forge(c).Ordered(name, w.Bytes())
}

// ForgeNoLimits makes the client send without regard to the room's rates.
func ForgeNoLimits(c *tickwire.Client) {
	clientCore(c).Quota = proto.Quota{ByType: make([]guard.Limiter, len(clientCore(c).Quota.ByType))}
}

// ForgeClaims sends any figures and corrections, asked for or not.
func ForgeClaims(c *tickwire.Client, figures tickwire.ClientClaims, corrections ...tickwire.Correction) {
	_ = clientCore(c).PostDebug(proto.AppendDebug(nil, proto.OpClaims, &proto.ClaimsMessage{Figures: figures, Corrections: corrections}))
}

// inside follows unexported fields. Using its result panics if one was renamed.
func inside(v any, path ...string) reflect.Value {
	at := reflect.ValueOf(v)
	for _, name := range path {
		at = reflect.Indirect(at).FieldByName(name)
	}
	return at
}

// PendingSwitches is how many changes of control a room looks at on each tick.
func PendingSwitches(r *tickwire.Room) int { return inside(roomCore(r), "switching").Len() }

// Touched counts the entities that the room will examine after its next tick.
func Touched(r *tickwire.Room) int { return inside(roomCore(r), "touched").Len() }

// Watched reports whether the room is doing any work for a watcher.
func Watched(r *tickwire.Room) bool {
	return slices.ContainsFunc(roomCore(r).Conns, func(c *server.Conn) bool { return !inside(c.Observed, "probe").IsNil() })
}

// RunDebugHooks does all that a tick does for the debugger's sake, if every client sent
// a command, broke a rule and was sent a message on it.
//
//go:noinline
func RunDebugHooks(r *tickwire.Room) {
	hooks := roomCore(r).Debugger
	hooks.Advanced()
	hooks.Spent(0)
	for _, c := range roomCore(r).Conns {
		hooks.Message(c, true, proto.FirstTypeID, 1)
		hooks.Message(c, false, proto.FirstTypeID, 1)
		hooks.Command(c.Peer, roomCore(r).Game.Decls[0], nil, "")
		hooks.Violation(c.Peer, guard.Violation{}, guard.Ignore)
	}
}

// The numbers that a forged packet needs.
const (
	OrderedChannel = proto.ChannelOrdered
	ReadyMessage   = proto.MessageReady
	SetupKey       = world.SetupKey
)

// WelcomeMessage is what the room would say to a client of its own build.
func WelcomeMessage(r *tickwire.Room, tool bool) []byte {
	m, catalogue := proto.Welcome{ID: 1, TickRate: r.TickRate(), Game: roomCore(r).Game.Name}, roomCore(r).Game.Catalogue()
	if tool {
		m.Types = proto.Describe(catalogue)
	} else {
		m.Seats, m.Taken, m.Quota = 1, slices.Repeat([]bool{true}, len(catalogue)), proto.NewQuota(300, catalogue)
	}
	var w wire.Writer
	m.Write(&w)
	return append([]byte{proto.MessageWelcome}, w.Bytes()...)
}

// TapMessages passes on the body of each message that a client sends or takes.
func TapMessages(c *tickwire.Client, tap func(body []byte)) {
	clientCore(c).Core().TapMessages(func(m inspect.Message) { tap(m.Body) })
}
