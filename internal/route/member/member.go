// Package member puts the cores on a route.Node: a rollback session through
// drive.Mesh, a client through drive.Line, and a room through drive.Host. Real and
// virtual drivers share it.
//
// Its types lock themselves, because the game and the socket call them from
// different goroutines. They start none, and read only the clock that they are given.
package member

import (
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/route"
)

// Network is what a driver does for a Member. All but Now run under the
// member's lock, so they must not block or call it.
type Network interface {
	Now() time.Duration
	Transmit(to route.Addr, datagram []byte)
	// Redial is as for route.Driver.
	Redial(stream route.Addr)
	// Wake asks for an Advance soon.
	Wake()
}

// Member is a node together with the events that wait for its core.
type Member struct {
	net     Network
	founder bool
	seed    uint64
	// A mesh's events wait in inbox, and a star's go to star.
	inbox mailbox
	star  *star

	mu   sync.Mutex
	node *route.Node
	wake time.Duration
	err  error
}

// New returns a member, which a driver then feeds through Receive and Advance.
func New(cfg route.Config, net Network) *Member {
	// The match's seed is no secret, so it must tell nothing of the node's.
	var seed [8]byte
	random := rand.NewChaCha8(cfg.Seed)
	_, _ = random.Read(seed[:])
	_, _ = random.Read(cfg.Seed[:])
	m := &Member{net: net, founder: cfg.Founder, seed: binary.BigEndian.Uint64(seed[:])}
	m.node = route.New(net.Now(), cfg, (*output)(m))
	if cfg.Star {
		m.star = newStar(m)
	}
	return m
}

type output Member

func (o *output) Transmit(to route.Addr, datagram []byte) { o.net.Transmit(to, datagram) }

func (o *output) Redial(stream route.Addr) { o.net.Redial(stream) }

func (o *output) Deliver(ev drive.Event) {
	if ev.Kind == drive.Closed && ev.From == 0 {
		o.err = ev.Goodbye
	}
	if o.star != nil {
		o.star.deliver(ev)
	} else {
		o.inbox.push(ev)
	}
}

// With runs f on the node, for what Member has no method for.
func (m *Member) With(f func(now time.Duration, node *route.Node)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.net.Now()
	f(now, m.node)
	m.settle(now)
}

// settle runs what has come due at once, which also keeps a hidden tab going on
// arriving packets alone.
func (m *Member) settle(now time.Duration) {
	if wake := m.advance(now); wake < m.wake || m.node.Done() {
		m.wake = wake
		m.net.Wake()
	}
}

func (m *Member) advance(now time.Duration) (wake time.Duration) {
	wake = m.node.Advance(now)
	if m.star == nil {
		return wake
	}
	if now >= m.star.wake {
		m.star.advance(now)
		wake = m.node.Advance(now)
	}
	return min(wake, m.star.wake)
}

// mailbox returns the one that the node's events now go to.
func (m *Member) mailbox() *mailbox {
	switch s := m.star; {
	case s != nil && s.room != nil:
		return &s.room.inbox
	case s != nil && s.own != nil:
		return &s.own.inbox
	}
	return &m.inbox
}

// Receive takes one datagram, which it does not keep.
func (m *Member) Receive(from route.Addr, datagram []byte) {
	m.With(func(now time.Duration, node *route.Node) { node.Receive(now, from, datagram) })
}

// Advance does what is due. It returns when it next wants to run, or that the node
// has finished and its sockets can close.
func (m *Member) Advance() (wake time.Duration, alive bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.net.Now()
	if m.mailbox().neglected() {
		m.node.Fail(now, drive.Goodbye{Reason: drive.TimedOut, Text: "the game stopped calling Update"})
	}
	m.wake = m.advance(now)
	return m.wake, !m.node.Done()
}

// Err returns why the whole mesh ended, unless that was by Close. For a host it may also
// be trouble with its relay, which can pass.
func (m *Member) Err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(m.err, m.node.Trouble(m.net.Now()))
}

// Dropped counts the packets that the core was too slow to take.
func (m *Member) Dropped() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.mailbox().lost()
}

// Now implements drive.Mesh.
func (m *Member) Now() time.Duration { return m.net.Now() }

// Self implements drive.Mesh.
func (m *Member) Self() drive.ID { return m.node.Self() }

// Key implements drive.Mesh.
func (m *Member) Key() string { return m.node.Player() }

// Vouch implements drive.Mesh.
func (m *Member) Vouch(digest [32]byte) [16]byte { return m.node.Vouch(digest) }

// Founder implements drive.Mesh.
func (m *Member) Founder() bool { return m.founder }

// First implements drive.Mesh.
func (m *Member) First() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.node.First()
}

// Seed implements drive.Mesh.
func (m *Member) Seed() uint64 { return m.seed }

// Poll implements drive.Mesh.
func (m *Member) Poll() (drive.Event, bool) { return m.inbox.pop() }

// Send implements drive.Mesh.
func (m *Member) Send(to drive.ID, payload []byte) {
	m.With(func(now time.Duration, node *route.Node) { node.Send(now, to, payload) })
}

// Path implements drive.Mesh.
func (m *Member) Path(to drive.ID) string { return m.peer(to).Path }

// Unanswered implements drive.Mesh.
func (m *Member) Unanswered(by drive.ID) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.node.Unanswered(m.net.Now(), by)
}

func (m *Member) peer(id drive.ID) route.PeerStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.node.Peer(id)
}

// Arbiter implements drive.Mesh.
func (m *Member) Arbiter() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.node.Arbiter()
}

// NoRelay implements drive.Mesh.
func (m *Member) NoRelay() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.node.NoRelay()
}

// Ask implements drive.Mesh.
func (m *Member) Ask(request []byte) {
	m.With(func(now time.Duration, node *route.Node) { node.Ask(now, request) })
}

// SetWill implements drive.Mesh.
func (m *Member) SetWill(will []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.node.SetWill(will)
}

// Close implements drive.Mesh.
func (m *Member) Close() {
	m.With(func(now time.Duration, node *route.Node) {
		if m.star != nil {
			m.star.leave()
		} else {
			node.Close(now, drive.Goodbye{Reason: drive.Left})
		}
	})
}
