package session

import (
	"time"

	"github.com/tickwire/tickwire/netsim"
)

const (
	shapeInterval = 2 * time.Millisecond
	shapeBytes    = 1 << 20
)

// shape is a simulated network in front of one real session. The session's lock
// guards it.
type shape struct {
	upSpec, downSpec netsim.Spec
	seed             uint64
	start, now       time.Duration
	up, down         *netsim.Link
}

// reset drops the packets under way, which were sealed for another connection.
func (s *shape) reset() {
	cfg := netsim.Config{Seed: s.seed, Start: s.start, MaxBytes: shapeBytes}
	s.up = netsim.NewLink(s.upSpec, cfg)
	cfg.Direction = netsim.Down
	s.down = netsim.NewLink(s.downSpec, cfg)
}

// advance keeps time from going backwards between the room and the gate.
func (s *shape) advance(now time.Duration) time.Duration {
	s.now = max(s.now, now)
	return s.now
}

// dark reports a blackout, which a new connection must not get around.
func (s *shape) dark(now time.Duration) bool {
	return s != nil && (s.upSpec.Dark(now-s.start) || s.downSpec.Dark(now-s.start))
}

// Shaping reports whether any session is behind a simulated network. It takes no lock.
func (g *Gate) Shaping() bool { return g.shaped.Load() > 0 }

func (g *Gate) setShape(s *session, up, down netsim.Spec) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shape != nil {
		s.shape = nil
		g.shaped.Add(-1)
	}
	if !up.IsZero() || !down.IsZero() {
		s.shape = &shape{upSpec: up, downSpec: down, seed: randomID(g.cfg.Rand), start: g.now, now: g.now}
		s.shape.reset()
		g.shaped.Add(1)
	}
}

// delayArrival takes a packet into the session's simulated uplink, if it has one.
func (o *outlet) delayArrival(now time.Duration, packet []byte) bool {
	if o.shape == nil {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.shape.up.Push(o.shape.advance(now), packet)
	return true
}

func (g *Gate) releaseDelayed(s *session) {
	for s.shape != nil && s.conn != nil {
		s.mu.Lock()
		now := s.shape.advance(g.now)
		for packet, _, ok := s.shape.down.Pop(now); ok; packet, _, ok = s.shape.down.Pop(now) {
			g.write(packet, s.conn.remote)
		}
		packet, at, ok := s.shape.up.Pop(now)
		s.mu.Unlock()
		if !ok {
			return
		}
		g.stats.Dropped.count(g.open(at, s.conn, packet))
	}
}
