package sim

import (
	"cmp"
	"math"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/internal/route/member"
	"github.com/tickwire/tickwire/invite"
)

// PeerSession is any *rollback.Session that has not been connected.
type PeerSession = drive.Holder[drive.Peer]

// PeerConfig describes one machine of a Match. The zero value has a public address.
type PeerConfig struct {
	// Frame is the game's loop, which calls a session's Update. It may be nil, if the
	// test makes those calls between Runs. A client's Update follows it unasked, and
	// then Draw, if that is set.
	Frame, Draw func()
	// FrameRate is frames a second by the peer's clock, 60 by default.
	FrameRate float64
	// Drift is how much faster that clock runs than the world's: 0.01 is 1% fast.
	Drift float64

	// Router puts the peer behind a NAT.
	Router *Router
	// RelayOnly never tries a direct path. Browser also has no UDP, only a WebSocket.
	RelayOnly, Browser bool
	// Identity is as in peer.Config. A new peer needs an old one's to take its seat.
	Identity invite.Identity
	// Create makes a later peer create the match if it finds none, as the first does. With
	// NoRelay it takes over the listener's address, so the listener must have ended.
	Create bool
	// Data and Resume are for a player of a hosted room, as in peer.Config.
	Data, Resume []byte
	// ByAddress makes a room's host answer at its own address as well as through the relay,
	// and makes a guest dial that address.
	ByAddress bool
	// Migration lets a hosted room outlive its host. Set it there, and on each guest that may take over.
	Migration Migration
}

// Peer is one simulated process in a Match.
type Peer struct {
	match  *Match
	index  int
	cfg    PeerConfig
	member *member.Member
	hosting

	addr        netip.AddrPort
	seed        uint64
	traffic     Traffic
	dials       int
	streamDelay time.Duration

	origin   time.Duration // its clock at the world's time zero
	netTimer timer

	frozenUntil, hiddenUntil, suspendedUntil time.Duration
	blocked, dead                            bool
}

// Join starts a peer for a rollback session. The first to join makes the match. To
// rejoin after Kill, join with a new session and the same Identity.
func (m *Match) Join(session PeerSession, cfg PeerConfig) *Peer {
	p := m.start(cfg, route.Config{Founder: len(m.peers) == 0 || cfg.Create, Spectator: drive.Spectates(session), Linger: drive.Linger(session)})
	drive.Core(session).Attach(p.member)
	if cfg.Frame != nil {
		p.loop(func() { cfg.Frame(); p.draw() })
	}
	return p
}

func (p *Peer) draw() {
	if p.cfg.Draw != nil {
		p.cfg.Draw()
	}
}

func (m *Match) start(cfg PeerConfig, node route.Config) *Peer {
	identity, err := member.ParseResume(cfg.Resume)
	if err != nil || !(cfg.FrameRate >= 0 && cfg.FrameRate <= 1e6 && cfg.Drift > -1) {
		panic("sim: a peer's FrameRate must be from 0 to a million, its Drift above -1, and its Resume a hosted room's")
	}
	w := m.world
	p := &Peer{match: m, index: len(m.peers), cfg: cfg, seed: w.chance.Uint64()}
	p.origin, p.addr = time.Second+time.Duration(w.chance.Int64N(int64(time.Hour))), p.newAddr()
	p.netTimer.run = p.runNetwork
	m.peers = append(m.peers, p)
	if m.listener == nil {
		m.listener = p
	} else if m.cfg.NoRelay && cfg.Create {
		p.addr, m.listener.addr = m.listener.addr, p.addr
		m.listener = p
	}

	node.Keys, node.Identity, node.Data, node.Timeout = frame.Derive(m.code.String()), cmp.Or(identity, cfg.Identity), cfg.Data, m.cfg.Timeout
	node.Listen, node.Dial = m.cfg.NoRelay && p == m.listener, m.dials(p)
	node.Door = cfg.ByAddress && node.Star && node.Founder && !node.Listen && cfg.Migration.Open == nil
	node.RelayOnly, node.Local = cfg.RelayOnly || cfg.Browser, []netip.AddrPort{p.addr}
	_, _ = w.entropy.Read(node.Seed[:])
	p.member = member.New(node, wiring{p})
	w.clock.set(&p.netTimer, w.Now())
	if !node.Listen {
		// Later, so that the caller can shape this peer's links first.
		w.At(w.Now(), func() {
			p.member.With(func(now time.Duration, node *route.Node) { node.Start(now, m.endpoints(p)) })
		})
	}
	return p
}

func (p *Peer) newAddr() netip.AddrPort {
	if p.cfg.Router != nil {
		return p.match.newAddr(privateNet)
	}
	return p.match.newAddr(publicNet)
}

// Now is the peer's monotonic clock.
func (p *Peer) Now() time.Duration {
	now := p.match.world.Now()
	return p.origin + now + time.Duration(float64(now)*p.cfg.Drift)
}

// setTimer runs t when the peer's clock reads local, or as soon after as it can.
func (p *Peer) setTimer(t *timer, local time.Duration) {
	w := p.match.world
	wait := math.Ceil(float64(min(local-p.Now(), time.Hour)) / (1 + p.cfg.Drift))
	w.clock.set(t, p.throttled(w.Now()+time.Duration(wait)))
}

func (p *Peer) throttled(at time.Duration) time.Duration {
	return max(at, min(p.match.world.Now()+time.Second, p.hiddenUntil), p.suspendedUntil)
}

// asleep reports whether t must not run now, and sets it again if it ever may.
func (p *Peer) asleep(t *timer) bool {
	suspended := p.match.world.Now() < p.suspendedUntil
	if suspended && !p.dead {
		p.match.world.clock.set(t, p.suspendedUntil)
	}
	return suspended || p.dead
}

func (p *Peer) runNetwork() {
	if p.asleep(&p.netTimer) {
		return
	}
	if wake, alive := p.member.Advance(); alive {
		p.setTimer(&p.netTimer, wake)
	}
}

// loop calls frame at the peer's frame rate, from a random phase.
func (p *Peer) loop(frame func()) {
	w := p.match.world
	period := float64(time.Second) / cmp.Or(p.cfg.FrameRate, defaultFrameRate) / (1 + p.cfg.Drift)
	next := float64(w.Now()) + w.chance.Float64()*period
	t := new(timer)
	t.run = func() {
		if p.dead {
			return
		}
		next += period
		w.clock.set(t, time.Duration(next))
		if w.Now() >= max(p.frozenUntil, p.hiddenUntil, p.suspendedUntil) {
			frame()
		}
	}
	w.clock.set(t, time.Duration(next))
}

// Freeze stops the game's loop for d, as on a loading screen. The connections live.
func (p *Peer) Freeze(d time.Duration) { p.frozenUntil = p.match.world.Now() + d }

// Hide is Freeze in a background tab: timers fire once a second, and packets still
// arrive.
func (p *Peer) Hide(d time.Duration) { p.hiddenUntil = p.match.world.Now() + d }

// Suspend stops the whole process for d. Datagrams for it are lost.
func (p *Peer) Suspend(d time.Duration) { p.suspendedUntil = p.match.world.Now() + d }

// Kill ends the process without a goodbye. It returns the token with which a new
// client of a hosted room can take its place.
func (p *Peer) Kill() (resume []byte) {
	p.dead = true
	return p.member.ResumeToken()
}

// Close leaves the match with a goodbye. A host stops its room, or with a Migration hands it over.
func (p *Peer) Close() {
	if p.room == nil || p.standby != nil {
		p.member.Close()
	} else {
		p.room.Shutdown()
	}
	p.runRoom()
}

// BlockUDP makes the peer's datagrams vanish, or stop vanishing. WebSockets still work.
func (p *Peer) BlockUDP(blocked bool) { p.blocked = blocked }

// ChangeAddress gives the peer a new address, as when a phone leaves Wi-Fi. Nothing
// tells it so, and packets for the old one are lost.
func (p *Peer) ChangeAddress() { p.addr = p.newAddr() }

// Err is why the peer could not reach the match, or lost it. For a room's host it is why
// its relay cannot be reached just now.
func (p *Peer) Err() error { return p.member.Err() }

// Player is the name that a hosted room gives the peer, as its Peer.Player.
func (p *Peer) Player() (name string) {
	p.member.With(func(_ time.Duration, node *route.Node) { name = node.Player() })
	return name
}

// Path is how the peer reaches another: "direct", "relayed", or "" for not at all.
func (p *Peer) Path(to *Peer) string { return p.member.Path(to.member.Self()) }

// Relay returns which relay the peer has joined, and whether by "udp" or "websocket".
// The transport is empty until it has.
func (p *Peer) Relay() (index int, transport string) {
	p.member.With(func(_ time.Duration, node *route.Node) {
		if relay, through, ok := node.Joined(); ok {
			index, transport = relay, "udp"
			if through.Conn != 0 && !p.match.cfg.NoRelay {
				transport = "websocket"
			}
		}
	})
	return index, transport
}

// Traffic counts the datagrams that the peer sent, as Up, and that reached it, as
// Down, since it joined or since ResetTraffic. Plaintext is not counted.
func (p *Peer) Traffic() Traffic { return p.traffic }

// ResetTraffic starts the counts again, as after a warm-up.
func (p *Peer) ResetTraffic() { p.traffic, p.streamDelay = Traffic{}, 0 }
