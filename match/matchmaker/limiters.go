package matchmaker

import (
	"cmp"
	"crypto/sha256"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/tickwire/tickwire/internal/bucket"
	"github.com/tickwire/tickwire/internal/origin"
)

const (
	// generation bounds a table of rates or logins to twice this many keys.
	generation       = 100_000
	streamsPerCaller = 4
)

type limiters struct {
	players, addresses, guests buckets
	logins                     knownLogins
	streams                    streamCounts
}

func (l *limiters) init(limits Limits) {
	l.players.set(limits.PlayerRate, 5)
	l.addresses.set(limits.AddressRate, 5)
	l.guests.set(limits.GuestRate, 150)
	l.streams.limit, l.streams.open = limits.Streams, map[string]int{}
}

// recent is a map that, when it fills, forgets the keys that have not been put
// for a whole generation, rather than refuse newcomers.
type recent[K comparable, V any] struct{ young, old map[K]V }

func (r *recent[K, V]) get(key K) (value V, ok bool) {
	if value, ok = r.young[key]; !ok {
		value, ok = r.old[key]
	}
	return value, ok
}

func (r *recent[K, V]) put(key K, value V) {
	if r.young == nil || len(r.young) >= generation {
		r.young, r.old = map[K]V{}, r.young
	}
	r.young[key] = value
}

// buckets limits a rate for each key.
type buckets struct {
	rate bucket.Rate

	mu    sync.Mutex
	epoch time.Time
	byKey recent[string, bucket.Bucket]
}

func (b *buckets) set(perSecond, burstSeconds float64) {
	b.rate.PerSecond = min(perSecond, 1<<30)
	b.rate.Burst = max(1, b.rate.PerSecond*burstSeconds)
}

func (b *buckets) allow(key string, now time.Time) bool { return b.charge(key, now, 1) }

func (b *buckets) refund(key string, now time.Time) { b.charge(key, now, -1) }

func (b *buckets) charge(key string, now time.Time, cost float64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.epoch = cmp.Or(b.epoch, now)
	tokens, _ := b.byKey.get(key)
	allowed := tokens.Take(now.Sub(b.epoch), b.rate, cost)
	b.byKey.put(key, tokens)
	return allowed
}

// knownLogins remembers whose each login proved to be. That chooses the rate to
// charge before the login is verified again, and never lets anyone in.
type knownLogins struct {
	mu      sync.Mutex
	players recent[[sha256.Size]byte, string]
}

// owner returns "" for a login that is new, or was last refused.
func (k *knownLogins) owner(login [sha256.Size]byte) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	player, _ := k.players.get(login)
	return player
}

func (k *knownLogins) note(login [sha256.Size]byte, player string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.players.put(login, player)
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

// clientAddress names where a request came from, and counts an IPv6 /64 as one address.
func clientAddress(r *http.Request, trusted []netip.Prefix) string {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return r.RemoteAddr
	}
	addr := origin.Client(peer.Addr(), r.Header.Values("X-Forwarded-For"), trusted)
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}
