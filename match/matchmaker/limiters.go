package matchmaker

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// bucketsPerGeneration bounds a table of rates to twice this many keys.
	bucketsPerGeneration = 100_000
	streamsPerCaller     = 4
)

type limiters struct {
	players, addresses, guests buckets
	streams                    streamCounts
}

func (l *limiters) init(limits Limits) {
	l.players.set(limits.PlayerRate, 5)
	l.addresses.set(limits.AddressRate, 5)
	l.guests.set(limits.GuestRate, 150)
	l.streams.limit, l.streams.open = limits.Streams, map[string]int{}
}

// buckets limits a rate for each key. When it fills, it forgets the keys that
// have not been used for a whole generation, rather than refuse newcomers.
type buckets struct {
	rate  rate.Limit
	burst int

	mu         sync.Mutex
	young, old map[string]*rate.Limiter
}

func (b *buckets) set(perSecond, burstSeconds float64) {
	b.rate, b.burst = rate.Limit(perSecond), int(min(max(1, perSecond*burstSeconds), 1<<30))
	b.young = map[string]*rate.Limiter{}
}

func (b *buckets) allow(key string, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	bucket := b.young[key]
	if bucket == nil {
		if bucket = b.old[key]; bucket == nil {
			bucket = rate.NewLimiter(b.rate, b.burst)
		}
		if len(b.young) >= bucketsPerGeneration {
			b.young, b.old = map[string]*rate.Limiter{}, b.young
		}
		b.young[key] = bucket
	}
	return bucket.AllowN(now, 1)
}

type streamCounts struct {
	mu           sync.Mutex
	open         map[string]int
	total, limit int
}

func (s *streamCounts) acquire(topic string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.total >= s.limit || s.open[topic] >= streamsPerCaller {
		return false
	}
	s.total++
	s.open[topic]++
	return true
}

func (s *streamCounts) release(topic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	if s.open[topic]--; s.open[topic] == 0 {
		delete(s.open, topic)
	}
}

func (s *streamCounts) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

// clientAddress names where a request came from. It believes X-Forwarded-For only
// as far back as trusted proxies wrote it, and counts an IPv6 /64 as one address.
func clientAddress(r *http.Request, trusted []netip.Prefix) string {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return r.RemoteAddr
	}
	addr := peer.Addr().Unmap().WithZone("")
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		hop = strings.TrimSpace(hop)
		earlier, err := netip.ParseAddr(hop)
		if withPort, portErr := netip.ParseAddrPort(hop); portErr == nil {
			earlier, err = withPort.Addr(), nil
		}
		if err != nil || !slices.ContainsFunc(trusted, func(p netip.Prefix) bool { return p.Contains(addr) }) {
			break
		}
		addr = earlier.Unmap().WithZone("")
	}
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}
