package sim

import (
	"cmp"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/token"
)

const defaultFrameRate = 60

// GameClient is a *tickwire.Client that has not been connected.
type GameClient interface {
	drive.Holder[drive.Client]
	Update()
}

// ClientConfig describes one simulated player. The zero value is an honest one
// at 60 frames a second, on UDP.
type ClientConfig struct {
	// Player, Room, Roles and Data go in the token. Player is "player1", "player2"
	// and so on by default.
	Player, Room string
	Roles        token.Role
	Data         []byte

	// Frame runs just before each Update, and Draw just after. As with a real
	// Dial, none of the three runs until the room has admitted the player.
	Frame, Draw func()
	// FrameRate is frames a second, by the client's clock.
	FrameRate float64
	// Drift is how much faster the client's clock runs than the server's: 0.01 is
	// 1% fast. It must be above -1.
	Drift float64
	// WallOffset is how wrong Client.Wall is.
	WallOffset time.Duration

	// Net replaces the world's network for this client.
	Net netsim.Spec
	// Paths are the endpoints in the client's grant, by default UDP4. Packets on
	// Blocked paths vanish, and dialling an Unroutable one fails at once.
	Paths, Blocked, Unroutable Path
	// Grant, if set, is asked for grants in place of World.Grant.
	Grant func() (token.Grant, error)
	// Resume is the resume token of an earlier client, whose place this one takes.
	Resume []byte

	// Tap sees each decrypted payload that the client sends or reads.
	Tap func(direction netsim.Direction, payload []byte)
	// Tamper plays a modified client. It gets each payload before encryption, and
	// returns what to send in its place, or nil to send nothing.
	Tamper func(payload []byte) []byte
	// Filter sees each encrypted datagram as it is sent, and drops it by returning
	// false. None of these three may keep the bytes, and Filter may not call the
	// world's or a client's methods, other than Now.
	Filter func(Datagram) bool
}

// Client is one simulated process, and the network that it sits on.
type Client struct {
	world  *World
	cfg    ClientConfig
	game   GameClient
	core   drive.Client
	dialer *session.Dialer
	network

	// origin is the client's clock at the world's time zero.
	origin                  time.Duration
	frameTimer, dialerTimer timer
	firstFrame              time.Duration
	frames                  int64

	frozenUntil, hiddenUntil, suspendedUntil time.Duration
	admitted, dead                           bool
	err                                      error
}

// Join starts a client, which connects as the world runs.
func (w *World) Join(game GameClient, cfg ClientConfig) *Client {
	if game == nil || reflect.ValueOf(game).IsNil() {
		panic("sim: Join got a nil client; check the error from tickwire.NewClient")
	}
	if !(cfg.FrameRate >= 0 && cfg.FrameRate <= 1e6 && cfg.Drift > -1) {
		panic("sim: a client's FrameRate must be from 0 to a million, and its Drift above -1")
	}
	cfg.Player = cmp.Or(cfg.Player, "player"+strconv.Itoa(len(w.clients)+1))
	cfg.FrameRate, cfg.Paths = cmp.Or(cfg.FrameRate, defaultFrameRate), cmp.Or(cfg.Paths, UDP4)
	if cfg.Net.IsZero() {
		cfg.Net = w.cfg.Net
	}
	c := &Client{world: w, cfg: cfg, game: game, core: drive.Core(game)}
	w.clients = append(w.clients, c)
	// Clocks and frames line up with the server's no more than real ones do.
	c.origin = time.Second + time.Duration(w.chance.Int64N(int64(time.Hour)))
	c.firstFrame = c.Now() + time.Duration(w.chance.Float64()*float64(time.Second)/cfg.FrameRate)
	c.startNetwork()
	c.dialer = session.NewDialer(session.DialerConfig{Now: c.Now, Network: dialling{c}, Rand: w.entropy, Resume: cfg.Resume})
	c.core.Attach(tappedLine{c.dialer, c})
	c.dialerTimer.run, c.frameTimer.run = c.runDialer, c.runFrame
	w.clock.set(&c.dialerTimer, w.Now())
	w.clock.set(&c.frameTimer, c.WorldTime(c.firstFrame))
	return c
}

// Feed returns a tickwire.BroadcastConfig.Connect, whose connections are clients of this world. Their
// role is broadcaster, unless cfg gives another.
func (w *World) Feed(cfg ClientConfig) func(tickwire.ClientConfig) (*tickwire.Client, error) {
	cfg.Roles = cmp.Or(cfg.Roles, token.Broadcaster)
	return func(config tickwire.ClientConfig) (*tickwire.Client, error) {
		client, err := tickwire.NewClient(nil, config)
		if err == nil {
			w.Join(client, cfg)
		}
		return client, err
	}
}

// Player is the name in the client's token.
func (c *Client) Player() string { return c.cfg.Player }

// Now is the client's monotonic clock.
func (c *Client) Now() time.Duration {
	now := c.world.Now()
	return c.origin + now + time.Duration(float64(now)*c.cfg.Drift)
}

// WorldTime converts a reading of the client's clock to the world's.
func (c *Client) WorldTime(local time.Duration) time.Duration {
	return time.Duration(math.Ceil(float64(local-c.origin) / (1 + c.cfg.Drift)))
}

// Wall is the client's wall clock, for a game that wants one. Tickwire does not.
func (c *Client) Wall() time.Time { return c.world.Wall().Add(c.cfg.WallOffset) }

// Admitted reports whether the room has let the player in.
func (c *Client) Admitted() bool { return c.admitted }

// Err is why the player never will be admitted: what a real Dial would return.
func (c *Client) Err() error { return c.err }

// Transport names what carries the session, such as "udp".
func (c *Client) Transport() string { return c.dialer.Transport() }

// Freeze stops the game's loop for d, as on a loading screen. The connection lives.
func (c *Client) Freeze(d time.Duration) { c.frozenUntil = c.world.Now() + d }

// Hide is Freeze in a background tab: timers fire once a second, and packets
// still arrive.
func (c *Client) Hide(d time.Duration) { c.hiddenUntil = c.world.Now() + d }

// Suspend stops the whole process for d, as when a laptop sleeps. Datagrams for
// it are lost.
func (c *Client) Suspend(d time.Duration) { c.suspendedUntil = c.world.Now() + d }

// Kill ends the process without a goodbye. It returns the token with which a new
// client can take its place, or nil if it had no session.
func (c *Client) Kill() (resume []byte) {
	resume = c.dialer.ResumeToken()
	c.dead = true
	c.world.clock.cancel(&c.frameTimer)
	c.world.clock.cancel(&c.dialerTimer)
	c.dialer.Close()
	return resume
}

// Send seals and sends a payload that the game did not write.
func (c *Client) Send(payload []byte) { c.dialer.Send(payload) }

func (c *Client) runDialer() {
	now := c.world.Now()
	next := c.suspendedUntil
	if now >= next {
		wake, alive := c.dialer.Advance()
		if !alive {
			return
		}
		next = max(c.WorldTime(wake), min(now+time.Second, c.hiddenUntil))
	}
	c.world.clock.set(&c.dialerTimer, next)
}

func (c *Client) runFrame() {
	c.frames++
	next := c.firstFrame + time.Duration(float64(c.frames)*float64(time.Second)/c.cfg.FrameRate)
	c.world.clock.set(&c.frameTimer, c.WorldTime(next))
	if c.world.Now() < max(c.frozenUntil, c.hiddenUntil, c.suspendedUntil) {
		return
	}
	if !c.admitted {
		if c.admitted, c.err = c.core.Join(); c.err != nil {
			c.world.clock.cancel(&c.frameTimer)
			c.dialer.Close()
		}
		if !c.admitted {
			return
		}
	}
	if c.cfg.Frame != nil {
		c.cfg.Frame()
	}
	c.game.Update()
	if c.cfg.Draw != nil {
		c.cfg.Draw()
	}
}

// tappedLine is the line that a client's core gets.
type tappedLine struct {
	*session.Dialer
	client *Client
}

func (l tappedLine) Linger(step func() (done bool)) {
	l.client.world.linger(&l.client.dead, step, l.Close)
}

// linger calls step until it is done, and then end, unless the process dies first.
func (w *World) linger(dead *bool, step func() (done bool), end func()) {
	switch {
	case *dead:
	case step():
		end()
	default:
		w.At(w.Now()+5*time.Millisecond, func() { w.linger(dead, step, end) })
	}
}

func (l tappedLine) Send(payload []byte) {
	cfg := &l.client.cfg
	if cfg.Tamper != nil {
		if payload = cfg.Tamper(payload); payload == nil {
			return
		}
	}
	if cfg.Tap != nil {
		cfg.Tap(netsim.Up, payload)
	}
	l.Dialer.Send(payload)
}

func (l tappedLine) Poll() (drive.Event, bool) {
	ev, ok := l.Dialer.Poll()
	if tap := l.client.cfg.Tap; ok && tap != nil && ev.Kind == drive.Packet {
		tap(netsim.Down, ev.Payload)
	}
	return ev, ok
}
