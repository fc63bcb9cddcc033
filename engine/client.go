package engine

import (
	"encoding/json"
	"errors"
	"reflect"
	"time"
	"unsafe"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/boundary"
	core "github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/predict"
	"github.com/tickwire/tickwire/token"
)

// client is one player's view of a room. On each frame, set the inputs, update it, and draw.
type client struct {
	*tickwire.Client
	core   *core.Client
	setNet func(spec string) error
	seats  int
}

// grantSource says where a client gets its grant, which is its permission to join. Set one of
// Grant, BinaryGrant, Backend and DevServer.
type grantSource struct {
	// Grant is one that the game already has, in JSON.
	Grant string
	// BinaryGrant is one in binary, or a bare netcode connect token.
	BinaryGrant []byte
	// Backend is the URL of the studio's own service, which answers an empty POST with a grant.
	Backend string
	// Headers are sent to Backend, such as an Authorization.
	Headers map[string]string
	// DevServer is a development server's "host:port", or its http or https URL. In a browser,
	// setting nothing at all means the server that the page came from.
	DevServer string
	// Room is the room to ask DevServer for.
	Room string
	// Player is the name to ask DevServer for. The default is a new guest.
	Player string
	// Roles are those to ask DevServer for. The default is a player's.
	Roles token.Role
}

func (s *grantSource) source() (host.Source, error) {
	dev := host.Dev{Addr: s.DevServer, Room: s.Room, Player: s.Player, Roles: s.Roles}
	switch granted, backed := s.Grant != "" || s.BinaryGrant != nil, s.Backend != ""; {
	case s.Grant != "" && s.BinaryGrant != nil || granted && backed || (granted || backed) && dev != host.Dev{}:
		return nil, errors.New("tickwire: a source of grants takes only one of a grant, a back end and a development server")
	case granted:
		grant, err := host.ParseGrant(append(s.BinaryGrant, s.Grant...))
		return host.Granted(grant), err
	case backed:
		return host.Backend{URL: s.Backend, Header: s.Headers}, nil
	}
	return dev, nil
}

// question stands for a pointer to the game's own question, if it has a Join.
type question unsafe.Pointer

// joining is what any client is set up with.
type joining struct {
	// Join is what to say on joining.
	Join question
	// Seats is how many players share this connection. The default is 1.
	Seats int32
	// Build numbers this build of the game, for the room's OldestBuild.
	Build uint
	// ManualLoad holds back the join, and all replication, until Loaded is called.
	ManualLoad bool
	// EaseTime is how long a correction takes to fade. The default is 100 ms, and zero snaps.
	EaseTime *time.Duration
	// SnapOver is the size of a correction that snaps. The default is no limit.
	SnapOver float64
}

func (j *joining) config(game *tickwire.Game) tickwire.ClientConfig {
	ease := predict.DefaultEase()
	ease.SnapOver = j.SnapOver
	if j.EaseTime != nil {
		ease.Time = *j.EaseTime
	}
	config := tickwire.ClientConfig{Seats: int(j.Seats), Build: uint64(j.Build), ManualLoad: j.ManualLoad, Ease: &ease}
	if j.Join != nil {
		*inside[proto.Question](&config.Join) = joinOf(game).Ask(proto.Value(j.Join))
	}
	return config
}

// clientOptions sets up a client. Every field has a default.
type clientOptions struct {
	joining
	// Resume is the resume token of a client in an earlier process, whose session this one takes
	// over if it can. A browser does this by itself after a reload.
	Resume []byte
	// Net puts a simulated network, such as "rtt=100ms,loss=5%", before the client.
	Net string
	// Only, unless it is empty, names the transports to try, such as "websocket".
	Only []string
	// ConnectTimeout bounds the first connection.
	ConnectTimeout time.Duration
	// Timeout is the silence after which the client reconnects.
	Timeout time.Duration
}

func declarations(game *tickwire.Game) *proto.Game { return *inside[*proto.Game](game) }

func joinOf(game *tickwire.Game) *proto.Decl {
	for _, d := range declarations(game).Catalogue() {
		if d.Kind == proto.KindJoin {
			return d
		}
	}
	return nil
}

// Client is the part that plays a game's rooms.
func Client(game *tickwire.Game) Part {
	return Part{func(l *Library) {
		if game == nil {
			l.err = errors.New("the game is nil once its package has initialised; make it with tickwire.NewGame there")
			return
		}
		if l.err = declarations(game).Use(); l.err == nil {
			l.game = game
			l.core.Game = game.Name()
			l.addClient()
		}
	}}
}

func (l *Library) addClient() {
	c := l.addClass("Client", func(o *boundary.Object) { o.Value.(*client).Client.Close() }, "engine.client", "engine.clients", "tickwire.Client", "tickwire.JoinType")
	c.types.Replace(reflect.TypeFor[question](), nil)
	for _, d := range declarations(l.game).Catalogue() {
		c.addDeclaration(d)
	}
	constructor(c, "Connect", clients{l.game}.Connect)
	update(c, (*client).Update)
	query(c, "Ready", (*client).Ready)
	action(c, "Close", (*client).Close)
	action(c, "Loaded", func(c *client, _ *none) error { c.Loaded(); return nil })
	property(c, "Status", (*client).Status)
	property(c, "Error", (*client).Error)
	property(c, "ID", (*client).ID)
	property(c, "Roles", (*client).Roles)
	property(c, "TickRate", func(c *client) int32 { return int32(c.TickRate()) })
	property(c, "WorldSeed", (*client).WorldSeed)
	property(c, "Mismatches", (*client).Mismatches)
	property(c, "Tick", func(c *client) uint { return uint(c.Tick()) })
	property(c, "SnapshotTick", func(c *client) uint { return uint(c.SnapshotTick()) })
	property(c, "DrawnTick", (*client).DrawnTick)
	property(c, "ServerClock", (*client).ServerClock)
	property(c, "TimeScale", (*client).TimeScale)
	property(c, "ResumeToken", (*client).ResumeToken)
	property(c, "Stats", (*client).Stats)
	query(c, "Until", func(c *client, p *struct{ Tick uint64 }) (time.Duration, error) { return c.Until(p.Tick), nil })
	action(c, "SetPrediction", func(c *client, p *struct{ On bool }) error { c.SetPrediction(p.On); return nil })
	action(c, "SetInterpolation", func(c *client, p *struct{ On bool }) error { c.SetInterpolation(p.On); return nil })
	action(c, "SetNet", (*client).SetNet)
	c.addReplayControls()

	event(c, "Correction", (*client).OnCorrection).Lazy = true
	event(c, "Resync", func(c *client, queue func(none)) { c.OnResync(func() { queue(none{}) }) })
	event(c, "Warning", (*client).OnWarning)
	event(c, "Lost", func(c *client, queue func(lostMessages)) {
		c.OnLost(func(name string, count int) { queue(lostMessages{name, int32(count)}) })
	})
	event(c, "Restore", func(c *client, queue func(restore)) {
		c.OnRestore(func(r tickwire.Restore) { queue(newRestore(r)) })
	})
}

// restore describes how a room went on from a restart or a handover.
type restore struct {
	// Tick is the last tick from before that still stands.
	Tick uint
	// WentBack says that the room crashed, and any ticks after that one were undone.
	WentBack bool
	// Undone has the reliable messages that were undone with those ticks: first the client's own,
	// and then those that it received. The rest of its own arrive by themselves.
	Undone []undoneMessage
}

// undoneMessage is a command, a request or a reply that a restored room never handled or never sent.
type undoneMessage struct {
	// Name is that of its declaration.
	Name       string
	FromClient bool
	// Value is the command, the question or the answer, in JSON with the Go names of its fields.
	// It is null for a reply that was an error.
	Value string
}

func newRestore(r tickwire.Restore) restore {
	all := restore{Tick: uint(r.Tick), WentBack: r.WentBack}
	for _, u := range r.Undone {
		value, err := json.Marshal(u.Value)
		if err != nil { // such as a number that is not finite
			value = []byte("null")
		}
		all.Undone = append(all.Undone, undoneMessage{u.Name, u.FromClient, string(value)})
	}
	return all
}

// lostMessages counts the commands or effects of one type that were lost.
type lostMessages struct {
	Name  string
	Count int32
}

type connectParams struct {
	Source  grantSource
	Options clientOptions
}

// clients makes them.
type clients struct{ game *tickwire.Game }

// Connect joins a room on a server.
func (l clients) Connect(p *connectParams) (*client, error) {
	source, err := p.Source.source()
	if err != nil {
		return nil, err
	}
	o := &p.Options
	dialer := &host.Dialer{Client: o.config(l.game), Resume: o.Resume, Net: o.Net, Only: o.Only, ConnectTimeout: o.ConnectTimeout, Timeout: o.Timeout}
	public, err := dialer.Connect(l.game, source)
	if err != nil {
		return nil, err
	}
	return o.newClient(public, dialer.SetNet), nil
}

func (j *joining) newClient(public *tickwire.Client, setNet func(string) error) *client {
	return &client{public, *inside[*core.Client](public), setNet, max(int(j.Seats), 1)}
}

// Update takes in what has arrived, runs the ticks that are due, reports the events and sends.
// Call it once a frame, after setting the inputs and before drawing. It never blocks.
func (c *client) Update(*none) error {
	c.Client.Update()
	return nil
}

// Ready advances the join, and reports whether the room has admitted the player. It fails if the
// client has closed. Unlike Update it reports no event, so none is missed for want of a handler.
func (c *client) Ready(*none) (bool, error) { return drive.Core[drive.Client](c.Client).Join() }

// Close says goodbye. Outside a browser, it first waits up to 10 s for any reliable messages
// that are on their way, and fails if it gives up on them.
func (c *client) Close(*none) error {
	if c.Err() != nil {
		return nil
	}
	if c.Client.Close(); errors.Is(c.Err(), tickwire.ErrUndelivered) {
		return c.Err()
	}
	return nil
}

// Error returns why the client is closed, if it is.
func (c *client) Error() error { return c.Err() }

// SetNet changes the simulated network, such as "rtt=100ms,loss=5%". An empty one takes it off.
func (c *client) SetNet(p *struct{ Spec string }) error { return c.setNet(p.Spec) }
