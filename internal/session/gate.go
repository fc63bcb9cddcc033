package session

import (
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

const (
	sweepInterval  = 50 * time.Millisecond
	expiryInterval = time.Second
)

// Gate is the server's door: it authenticates clients, routes each to the room
// that its token names, and holds its session while it is away.
//
// Its lock is taken before a session's or an inbox's, and a room that sends takes
// only the session's.
type Gate struct {
	cfg GateConfig

	mu       sync.Mutex
	now      time.Duration
	verifier *secure.Verifier
	listener *secure.Listener[Remote]
	limiter  limiter

	// The slices give a repeatable order, and shed their dead at each sweep.
	conns    []*conn
	sessions []*session
	rooms    []*Room
	// finishing holds the stopped rooms whose slow work is still running.
	finishing []*Room

	byRemote  map[Remote]*conn
	clientIDs map[uint64]bool
	byHandle  map[uint64]*session
	byOrigin  map[origin]*session
	byName    map[string]*Room
	players   map[string]int // sessions, by player
	departed  farewells
	retired   []uint64 // handles, oldest first
	// parked has the sessions that another process is to have, and expected those that this one is.
	parked      map[uint64]*parking
	expected    map[uint64]*expectation
	warnUnsaved sync.Once

	// giver and taker are set while the whole server is moving.
	handovers []tender
	giver     *Giver
	taker     *Taker
	// given has the rooms that have moved away, and until when that is remembered.
	given   map[string]time.Duration
	gaveAll bool
	// joiningUntil is when the last new player who may be on the way here has arrived.
	joiningUntil time.Duration

	lastID                drive.ID
	shaped                atomic.Int32 // sessions behind a simulated network
	draining              bool
	workTime              time.Duration
	nextSweep, nextExpiry time.Duration
	stats                 Stats
	// output replaces the socket while a room's own call is being served, so
	// that a goodbye follows the packets that the room has batched.
	output          func(packet []byte, to Remote)
	packet, message []byte
}

// NewGate returns a gate with no rooms.
func NewGate(cfg GateConfig) *Gate {
	cfg = cfg.withDefaults()
	g := &Gate{
		cfg:      cfg,
		workTime: drive.WorkTime,
		verifier: secure.NewVerifier(cfg.ProtocolID, cfg.Rand),
		listener: secure.NewListener[Remote](cfg.ProtocolID, cfg.Rand),
		limiter:  newLimiter(cfg.HandshakeRate),
		byRemote: map[Remote]*conn{}, clientIDs: map[uint64]bool{}, players: map[string]int{},
		parked: map[uint64]*parking{}, expected: map[uint64]*expectation{}, given: map[string]time.Duration{},
		byHandle: map[uint64]*session{}, byOrigin: map[origin]*session{}, byName: map[string]*Room{},
		packet: make([]byte, 0, secure.MaxPacket), message: make([]byte, 0, secure.MaxPayload),
	}
	g.SetKeys(cfg.Keys)
	g.SetAudience(cfg.Audience)
	return g
}

// lock takes the gate and brings its time up to date.
func (g *Gate) lock() {
	g.mu.Lock()
	g.now = max(g.now, g.cfg.Now())
}

func (g *Gate) unix() uint64 { return uint64(max(0, g.cfg.Wall().Unix())) }

// SetKeys replaces the keys for new tokens. No session depends on them.
func (g *Gate) SetKeys(keys token.Keys) {
	g.lock()
	defer g.mu.Unlock()
	g.verifier.SetKeys(rawKeys(keys)...)
}

// SetOwnKeys replaces the keys that no other gate has. Their tokens need not be for its audience.
func (g *Gate) SetOwnKeys(keys token.Keys) {
	g.lock()
	defer g.mu.Unlock()
	g.verifier.SetOwnKeys(rawKeys(keys)...)
}

func rawKeys(keys token.Keys) (raw []secure.Key) {
	for _, key := range keys {
		if key != (token.Key{}) {
			raw = append(raw, key)
		}
	}
	return raw
}

// SetAudience replaces GateConfig.Audience.
func (g *Gate) SetAudience(audience []netip.AddrPort) {
	g.lock()
	defer g.mu.Unlock()
	g.verifier.Audience = slices.Clone(audience)
}

// Receive takes a datagram that arrived at a given time. It spoils the bytes.
func (g *Gate) Receive(at time.Duration, from Remote, packet []byte) {
	from = from.unmapped()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now = max(g.now, at)
	countReceived(&g.stats.Traffic, packet)
	c := g.byRemote[from]
	var err error
	switch kind := secure.KindOf(packet); {
	case kind > secure.Disconnect:
		err = secure.ErrMalformed
	case kind == secure.Request:
		err = g.request(from, c, packet)
	case kind == secure.Response && g.listener.Awaits(from):
		err = g.accept(from, c, packet)
	case c == nil && g.listener.Hold(from, packet):
	case c == nil:
		err = secure.ErrStray
	case c.session != nil && c.session.delayArrival(g.now, packet):
	default:
		err = g.open(at, c, packet)
	}
	g.stats.Dropped.count(err)
}

// Hangup reports that a stream has closed. Its session can still be resumed.
func (g *Gate) Hangup(from Remote) {
	from = from.unmapped()
	g.lock()
	defer g.mu.Unlock()
	g.listener.Abandon(from)
	if c := g.byRemote[from]; c != nil {
		g.forget(c)
	}
}

// Advance does what is due, and returns when to call it again.
func (g *Gate) Advance() (wake time.Duration) {
	g.lock()
	defer g.mu.Unlock()
	if g.Shaping() {
		for _, s := range g.sessions {
			g.releaseDelayed(s)
		}
	}
	if g.now >= g.nextSweep {
		g.nextSweep = g.now + sweepInterval
		g.sweep()
	}
	if g.Shaping() {
		return min(g.nextSweep, g.now+shapeInterval)
	}
	return g.nextSweep
}

func (g *Gate) sweep() {
	for _, s := range g.sessions {
		g.tendSession(s)
	}
	for _, c := range g.conns {
		g.tendConn(c)
	}
	for _, r := range g.rooms {
		g.tendRoom(r)
	}
	g.tendHandovers()
	g.finishing = slices.DeleteFunc(g.finishing, g.finishWork)
	g.sessions = slices.DeleteFunc(g.sessions, func(s *session) bool { return s.ended })
	g.conns = slices.DeleteFunc(g.conns, func(c *conn) bool { return c.gone })
	if g.now >= g.nextExpiry {
		g.nextExpiry = g.now + expiryInterval
		g.listener.Expire(g.now, g.unix())
		g.limiter.expire(g.now)
		g.departed.expire(g.now)
		g.expireParked()
		maps.DeleteFunc(g.given, func(_ string, until time.Duration) bool { return until <= g.now })
	}
}

// Drain refuses new sessions from now on. Those that exist can still resume.
func (g *Gate) Drain() {
	g.lock()
	defer g.mu.Unlock()
	g.draining = true
}

// Shutdown drains the gate and stops every room, giving each client the text.
// A stored room is saved instead, for the next process. The driver should carry on until Idle.
func (g *Gate) Shutdown(text string) {
	g.lock()
	defer g.mu.Unlock()
	g.draining = true
	for _, h := range g.handovers {
		h.callOff(errStopping)
	}
	for _, r := range g.rooms {
		g.retireAs(r, interrupted, drive.Goodbye{Reason: drive.Shutdown, Text: text})
	}
}

// Unstored counts the sessions whose rooms would end with this process.
func (g *Gate) Unstored() (sessions int) {
	g.lock()
	defer g.mu.Unlock()
	for _, r := range g.rooms {
		if r.journal == nil {
			sessions += r.members
		}
	}
	return sessions
}

// Idle reports that every room has stopped, and no slow work or goodbye is still under way.
func (g *Gate) Idle() bool {
	g.lock()
	defer g.mu.Unlock()
	return len(g.rooms)+len(g.finishing)+len(g.handovers) == 0 && !slices.ContainsFunc(g.conns, func(c *conn) bool { return !c.gone && c.goodbye != nil })
}

// Stats returns the counters. It visits every session.
func (g *Gate) Stats() Stats {
	g.lock()
	defer g.mu.Unlock()
	stats := g.stats
	stats.TokensForgotten = g.listener.Forgotten
	stats.Connections, stats.Sessions, stats.Rooms = len(g.byRemote), len(g.byHandle), len(g.byName)
	for _, s := range g.sessions {
		if s.ended {
			continue
		}
		if s.away {
			stats.Away++
		}
		s.addSent(&stats.Traffic)
	}
	return stats
}
