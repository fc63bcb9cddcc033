package session

import (
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
)

// outlet is the part of a session that its room shares with the gate. The gate
// changes the first four fields under both locks, so it can read them under its own.
type outlet struct {
	mu   sync.Mutex
	conn *conn
	// tenure changes when the client or the room does. A room's packets are
	// dropped until it has handled the event that says so.
	tenure  uint32
	away    bool
	shape   *shape
	traffic drive.Traffic
}

// sealPayload returns a room's packet and where it goes, or nil if nowhere yet.
func (o *outlet) sealPayload(dst []byte, now time.Duration, tenure uint32, payload []byte) ([]byte, Remote) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.conn == nil || o.away || tenure != o.tenure {
		return nil, Remote{}
	}
	return o.seal(dst, now, secure.Payload, payload)
}

func (o *outlet) sealControl(dst []byte, now time.Duration, kind secure.Kind, body []byte) ([]byte, Remote) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seal(dst, now, kind, body)
}

func (o *outlet) seal(dst []byte, now time.Duration, kind secure.Kind, body []byte) ([]byte, Remote) {
	packet := o.conn.sealer.Seal(dst, kind, body)
	o.conn.sent = max(o.conn.sent, now)
	countSent(&o.traffic, packet)
	if o.shape != nil {
		o.shape.down.Push(o.shape.advance(now), packet)
		return nil, Remote{}
	}
	return packet, o.conn.remote
}

func (o *outlet) lastSent() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.conn.sent
}

func (o *outlet) setAway(away bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.away = away
}

func (o *outlet) endTenure() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tenure++
}

func (o *outlet) addSent(total *drive.Traffic) {
	o.mu.Lock()
	defer o.mu.Unlock()
	total.PacketsSent += o.traffic.PacketsSent
	total.BytesSent += o.traffic.BytesSent
}

// attach puts a session on a connection, or on none, and returns the one before.
func (s *session) attach(c *conn) (old *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old = s.conn; old != nil {
		old.session = nil
	}
	if s.conn, s.floor = c, 0; c != nil {
		c.session, c.user = s, nil
	}
	if s.shape != nil {
		s.shape.reset()
	}
	return old
}

func (o *outlet) countArrival(packet []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	countReceived(&o.traffic, packet)
}
