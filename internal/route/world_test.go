package route_test

import (
	"encoding/binary"
	"errors"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

const (
	direct, relayed = "direct", "relayed"
	ms              = time.Millisecond
	frameTime       = time.Second / 60
)

// chatter stands in for a game: each frame it sends every peer a numbered payload.
type chatter struct {
	drive.Handle[drive.Peer]
	*sim.Peer
	t      testing.TB
	mesh   drive.Mesh
	buffer []byte
	quiet  bool
	others []*other
	failed error
}

// other is what a chatter knows of one peer.
type other struct {
	id           drive.ID
	sent         uint32
	got          int
	seen         [1 << 10]uint64
	last, silent time.Duration // when it was last heard, and its longest silence
	closed       error
}

type match struct {
	*sim.World
	*sim.Match
	t testing.TB
}

func newMatch(t testing.TB, seed uint64, spec string, cfg sim.MatchConfig) match {
	w := sim.Test(t, sim.Config{Seed: seed, Net: netsim.MustParse(spec)})
	return match{w, w.NewMatch(cfg), t}
}

func (m match) join(cfg sim.PeerConfig) *chatter {
	c := &chatter{t: m.t, buffer: make([]byte, 15)}
	c.Handle, cfg.Frame = drive.Hold[drive.Peer](c), c.frame
	c.Peer = m.Match.Join(c, cfg)
	return c
}

func (m match) behind(kind netsim.NATKind) sim.PeerConfig {
	return sim.PeerConfig{Router: m.NewRouter(sim.RouterConfig{Kind: kind})}
}

// await fails unless every pair is on this path within the limit.
func (m match) await(limit time.Duration, path string, peers ...*chatter) {
	m.t.Helper()
	var got string
	if !m.RunUntil(limit, func() bool {
		for _, a := range peers {
			for _, b := range peers {
				if got = a.Path(b.Peer); a != b && got != path {
					return false
				}
			}
		}
		return true
	}) {
		m.t.Fatalf("at %v a path is %q, want %q (%v)", m.Now(), got, path, peers[len(peers)-1].Err())
	}
}

// drain stops the chatter and returns how many payloads never arrived.
func (m match) drain(a, b *chatter) (lost int) {
	a.quiet, b.quiet = true, true
	m.Run(time.Second)
	a.quiet, b.quiet = false, false
	return int(a.of(b).sent+b.of(a).sent) - a.of(b).got - b.of(a).got
}

func (c *chatter) Attach(mesh drive.Mesh) { c.mesh = mesh }

func (c *chatter) of(peer *chatter) *other { return c.find(peer.mesh.Self()) }

func (c *chatter) find(id drive.ID) *other {
	for _, o := range c.others {
		if o.id == id {
			return o
		}
	}
	return nil
}

func (c *chatter) frame() {
	for ev, ok := c.mesh.Poll(); ok; ev, ok = c.mesh.Poll() {
		c.handle(ev)
	}
	for _, o := range c.others {
		if o.closed == nil && !c.quiet {
			binary.BigEndian.PutUint32(c.buffer, o.sent)
			o.sent++
			c.mesh.Send(o.id, c.buffer)
		}
	}
}

// handle holds every test to the promises of drive.Mesh.
func (c *chatter) handle(ev drive.Event) {
	o := c.find(ev.From)
	switch {
	case ev.Kind == drive.Closed && ev.From == 0:
		c.failed = ev.Goodbye
	case ev.Kind == drive.Opened && o == nil:
		c.others = append(c.others, &other{id: ev.From, last: ev.At})
	case ev.Kind == drive.Opened && errors.Is(o.closed, drive.TimedOut):
		o.closed = nil
	case o == nil || o.closed != nil:
		c.t.Errorf("event %d outside a session", ev.Kind)
	case ev.Kind == drive.Closed:
		o.closed = ev.Goodbye
	case ev.Kind == drive.Packet:
		n := binary.BigEndian.Uint32(ev.Payload)
		if o.seen[n/64]>>(n%64)&1 != 0 {
			c.t.Errorf("payload %d came twice", n)
		}
		o.seen[n/64] |= 1 << (n % 64)
		o.got++
		o.last, o.silent = ev.At, max(o.silent, ev.At-o.last)
	default:
		c.t.Errorf("unexpected event %d", ev.Kind)
	}
}

// seeds is how many runs a test makes, which is fewer under the race detector's -short.
func seeds(full uint64) uint64 {
	if testing.Short() {
		return 2
	}
	return full
}
