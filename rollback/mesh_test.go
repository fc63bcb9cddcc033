package rollback

import (
	"crypto/sha256"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/netsim"
)

const (
	tick      = time.Second / 60
	reference = "rtt=100ms,jitter=10ms,loss=5%"
)

// network is a mesh in virtual time, in which a test can cut any one direction.
type network struct {
	t       testing.TB
	spec    string
	seed    uint64
	now     time.Duration
	ports   []*port
	arbiter membership.Arbiter
}

// port is one node's drive.Mesh, and the loop that calls its Update.
type port struct {
	net    *network
	id     drive.ID
	key    string
	will   []byte
	inbox  []*netsim.Link // by sender
	events []timedEvent
	muted  map[drive.ID]bool // its packets to these vanish
	// These are as muted, but for the link or for statuses alone.
	linkMuted, statusMuted drive.ID
	tamper                 func(packet []byte) []byte

	update      func()
	period, due time.Duration
	drift       float64
	stopped     bool
	founder     bool // besides the first
	sent        int
}

type timedEvent struct {
	due time.Duration
	drive.Event
}

func newNetwork(t testing.TB, spec string) *network {
	return &network{t: t, spec: spec, seed: 1, arbiter: membership.Arbiter{ID: 1}}
}

func (n *network) attach(session drive.Holder[drive.Peer], key string, update func()) *port {
	p := &port{net: n, key: key, id: drive.ID(len(n.ports) + 1), muted: map[drive.ID]bool{}, update: update, period: tick}
	p.due = n.now + time.Duration(p.id)*3*time.Millisecond
	pipe := func(from, to *port) *netsim.Link {
		return netsim.NewLink(netsim.MustParse(n.spec), netsim.Config{Seed: n.seed<<20 + uint64(from.id)<<10 + uint64(to.id)})
	}
	for _, other := range n.ports {
		p.inbox, other.inbox = append(p.inbox, pipe(other, p)), append(other.inbox, pipe(p, other))
		if !other.stopped {
			p.tell(0, drive.Event{Kind: drive.Opened, From: other.id, Who: drive.Who{Player: other.key}})
			other.tell(0, drive.Event{Kind: drive.Opened, From: p.id, Who: drive.Who{Player: key}})
		}
	}
	p.inbox = append(p.inbox, pipe(p, p))
	n.ports = append(n.ports, p)
	drive.Core(session).Attach(p)
	return p
}

func (n *network) run(d time.Duration) {
	for end := n.now + d; ; {
		next := slices.MinFunc(n.ports, func(a, b *port) int { return int(a.due - b.due) })
		if next.due > end {
			n.now = end
			return
		}
		n.now = next.due
		if next.due += next.period; !next.stopped {
			next.update()
		}
	}
}

func (n *network) until(limit time.Duration, what string, done func() bool) time.Duration {
	n.t.Helper()
	start := n.now
	for !done() {
		if n.now-start > limit {
			n.t.Fatalf("waited %v for %s", limit, what)
		}
		n.run(tick / 4)
	}
	return n.now - start
}

func (p *port) tell(after time.Duration, event drive.Event) {
	event.At = p.Now() + after
	p.events = append(p.events, timedEvent{p.net.now + after, event})
}

// kill stops a node, whose goodbye reaches the others after a time.
func (p *port) kill(noticed time.Duration) {
	p.stopped = true
	for _, other := range p.net.ports {
		if other != p {
			other.tell(noticed, drive.Event{Kind: drive.Closed, From: p.id, Payload: p.will, Goodbye: drive.Goodbye{Reason: drive.Left}})
		}
	}
}

func (p *port) pause(d time.Duration) { p.due += d }

func (p *port) Now() time.Duration {
	return p.net.now + time.Duration(float64(p.net.now)*p.drift)
}
func (p *port) Self() drive.ID                    { return p.id }
func (p *port) Founder() bool                     { return p.id == 1 || p.founder }
func (p *port) Seed() uint64                      { return p.net.seed + uint64(p.id-1) }
func (p *port) Path(drive.ID) string              { return "direct" }
func (p *port) First() bool                       { return p.id == 1 }
func (p *port) Key() string                       { return p.key }
func (p *port) Unanswered(drive.ID) time.Duration { return 0 }
func (p *port) Arbiter() uint64                   { return p.net.arbiter.ID }
func (p *port) NoRelay() bool                     { return false }
func (p *port) Close()                            { p.kill(50 * time.Millisecond) }

func (p *port) Vouch(digest [32]byte) [16]byte {
	sum := sha256.Sum256(append(digest[:], p.key...))
	return [16]byte(sum[:])
}

func (p *port) SetWill(will []byte) bool {
	p.will = slices.Clone(will)
	return true
}

func (p *port) Ask(packet []byte) {
	request, _ := membership.ReadRequest(packet)
	if notice, ok := p.net.arbiter.Receive(p.net.now, request); ok {
		for _, other := range p.net.ports {
			if !other.stopped {
				other.tell(20*time.Millisecond, drive.Event{Payload: notice.Append(nil)})
			}
		}
	}
}

func (p *port) Poll() (drive.Event, bool) {
	for i, event := range p.events {
		if event.due <= p.net.now {
			p.events = slices.Delete(p.events, i, i+1)
			return event.Event, true
		}
	}
	for from, pipe := range p.inbox {
		if packet, at, ok := pipe.Pop(p.net.now); ok {
			return drive.Event{From: drive.ID(from + 1), At: p.Now() - (p.net.now - at), Payload: packet}, true
		}
	}
	return drive.Event{}, false
}

func (p *port) Send(to drive.ID, payload []byte) {
	if len(payload) > drive.MaxPayload {
		p.net.t.Fatalf("a packet has %d bytes", len(payload))
	}
	if p.sent += len(payload); p.tamper != nil {
		payload = p.tamper(payload)
	}
	if to == p.linkMuted && payload[0] != statusPacket || to == p.statusMuted && payload[0] == statusPacket {
		return
	}
	if other := p.net.ports[to-1]; !p.muted[to] && !other.stopped {
		other.inbox[p.id-1].Push(p.net.now, payload)
	}
}
