package netsim

import (
	"cmp"
	"math/rand/v2"
	"time"
)

const (
	defaultQueue    = 200 * time.Millisecond
	defaultMaxBytes = 8 << 20
	// packetCost is charged against MaxBytes for each packet, so that empty ones count.
	packetCost = 64
)

// Config places a Link. The zero value is an uplink that starts at time 0.
type Config struct {
	Direction Direction
	// Seed picks the random choices. The two directions differ for one seed.
	Seed uint64
	// Start is the time from which the spec's phases, blackouts and traces count.
	Start time.Duration
	// Stream makes the link behave as TCP does under a WebSocket. Nothing is lost,
	// repeated or reordered: a packet that would be lost is sent again later, and
	// holds up all behind it.
	Stream bool
	// MaxBytes bounds what the link holds, 8 MiB by default. More is dropped.
	MaxBytes int
}

// Stats counts the packets of a Link.
type Stats struct {
	Pushed, Delivered uint64
	// Lost counts random loss and blackouts; Congested, packets that would have
	// waited too long at the bottleneck; TooLarge, those over the MTU; and
	// Overflowed, those past MaxBytes.
	Lost, Congested, TooLarge, Overflowed uint64
	Duplicated, Reordered                 uint64
	// Resent counts the retransmissions of a stream.
	Resent uint64
}

// Link carries packets in one direction. It is not safe for concurrent use, and
// allocates nothing once it has held its largest load.
type Link struct {
	spec   Spec
	cfg    Config
	random *rand.Rand
	flight flight
	stats  Stats

	losing  bool // inside a run of losses
	neck    bottleneck
	lastDue time.Duration // of a stream's newest packet
}

// NewLink returns an empty link.
func NewLink(spec Spec, cfg Config) *Link {
	cfg.MaxBytes = cmp.Or(cfg.MaxBytes, defaultMaxBytes)
	cfg.Direction &= 1
	source := rand.NewPCG(cfg.Seed, uint64(cfg.Direction)+1)
	return &Link{spec: spec, cfg: cfg, random: rand.New(source)}
}

// NewPair returns the two directions of one link. It ignores cfg.Direction.
func NewPair(spec Spec, cfg Config) (up, down *Link) {
	cfg.Direction = Up
	up = NewLink(spec, cfg)
	cfg.Direction = Down
	return up, NewLink(spec, cfg)
}

// SetSpec changes the network, with the new spec's times counted from now.
// Packets under way arrive as they would have, except that those which a stream
// has yet to send again meet the new network. So ask Next again afterwards.
func (l *Link) SetSpec(now time.Duration, spec Spec) {
	l.spec, l.cfg.Start, l.neck = spec, now, bottleneck{}
	if l.cfg.Stream {
		l.replan(now)
	}
}

// Push sends a copy of a packet, and reports whether it will arrive. Times must
// not go backwards.
func (l *Link) Push(now time.Duration, packet []byte) bool {
	l.stats.Pushed++
	now = max(now-l.cfg.Start, 0)
	s := l.spec.at(now)
	switch {
	case !l.hasRoom(packet):
		l.stats.Overflowed++
	case l.cfg.Stream:
		l.pushStream(now, s, packet)
		return true
	case s.MTU > 0 && len(packet) > s.MTU:
		l.stats.TooLarge++
	case l.spec.Dark(now):
		l.stats.Lost++
	default:
		return l.pushDatagram(now, s, packet)
	}
	return false
}

func (l *Link) hasRoom(packet []byte) bool {
	return l.flight.bytes+len(packet)+(l.Len()+1)*packetCost <= l.cfg.MaxBytes
}

func (l *Link) pushDatagram(now time.Duration, s *Settings, packet []byte) bool {
	neck := l.neck
	start, out := neck.pass(l.spec, l.cfg.Direction, now, len(packet))
	limit := s.Queue
	if limit == 0 && s.Rate > 0 && s.Traces[l.cfg.Direction] == nil {
		limit = defaultQueue
	}
	if limit > 0 && start-now > limit {
		l.stats.Congested++
		return false
	}
	l.neck = neck
	if l.lose(s) {
		l.stats.Lost++
		return false
	}
	due := out + l.delay(s)
	if l.chance(s.Reorder) {
		l.stats.Reordered++
		due += l.between(10*time.Millisecond, 50*time.Millisecond)
	}
	l.flight.add(l.cfg.Start+due, packet, segment{})
	if l.chance(s.Dup) && l.hasRoom(packet) {
		l.stats.Duplicated++
		l.flight.add(l.cfg.Start+out+l.delay(s), packet, segment{})
	}
	return true
}

// lose draws from a two-state chain whose bad state has the spec's share and
// mean length.
func (l *Link) lose(s *Settings) bool {
	if s.Burst == 0 || s.Loss == 0 || s.Loss == 1 {
		l.losing = l.chance(s.Loss)
		return l.losing
	}
	odds := s.Loss / (1 - s.Loss)
	length := max(s.Burst, odds) // shorter runs could not add up to the share
	if l.losing {
		l.losing = !l.chance(1 / length)
	} else {
		l.losing = l.chance(odds / length)
	}
	return l.losing
}

func (l *Link) chance(p float64) bool { return p > 0 && l.random.Float64() < p }

func (l *Link) between(low, high time.Duration) time.Duration {
	if low == high {
		return low
	}
	return low + time.Duration(l.random.Int64N(int64(high-low)+1))
}

func (l *Link) delay(s *Settings) time.Duration {
	return max(0, s.RTT/2+l.between(-s.Jitter, s.Jitter))
}

// Next returns when the next packet arrives, if one is under way.
func (l *Link) Next() (due time.Duration, ok bool) {
	if l.Len() == 0 {
		return 0, false
	}
	return l.flight.heap[0].due, true
}

// Pop returns the next packet that has arrived by now, and when it did. The
// packet is valid until the next Pop.
func (l *Link) Pop(now time.Duration) (packet []byte, at time.Duration, ok bool) {
	if at, ok = l.Next(); !ok || at > now {
		return nil, 0, false
	}
	l.stats.Delivered++
	return l.flight.take(), at, true
}

// Len is the number of packets under way.
func (l *Link) Len() int { return len(l.flight.heap) }

// Bytes is the size of the packets under way.
func (l *Link) Bytes() int { return l.flight.bytes }

// Stats returns the counters.
func (l *Link) Stats() Stats { return l.stats }

// bottleneck is a queue that is served at a rate, by a trace, or both.
type bottleneck struct {
	free   time.Duration // when the last packet in the queue has left
	cursor cursor
}

// pass queues a packet and returns when its wait ends and when it has left. The
// capacity is that of the moment it is served, so lifting a cap drains the queue.
func (b *bottleneck) pass(spec Spec, dir Direction, now time.Duration, size int) (start, out time.Duration) {
	start = max(now, b.free)
	s := spec.at(start)
	if trace := s.Traces[dir]; trace != nil {
		start = b.cursor.carry(trace, start, size)
	}
	b.free = start
	if s.Rate > 0 {
		b.free += time.Duration(size) * 8 * time.Second / time.Duration(s.Rate)
	}
	return start, b.free
}
