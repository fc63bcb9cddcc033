package session

import (
	"maps"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/internal/bucket"
)

const (
	limiterBurst   = 2 * time.Second
	limiterSources = 1 << 16
	// loopbackShare allows for load tests, and for a proxy on the same machine.
	loopbackShare = 10
)

// limiter paces handshakes by source. Only authentic tokens are charged, so
// spoofed junk cannot use up another address's share.
type limiter struct {
	rate    bucket.Rate
	sources map[Remote]bucket.Bucket
}

func newLimiter(perSecond int) limiter {
	rate := bucket.Rate{PerSecond: float64(perSecond), Burst: float64(perSecond) * limiterBurst.Seconds()}
	return limiter{rate, map[Remote]bucket.Bucket{}}
}

func (l *limiter) allow(now time.Duration, from Remote) bool {
	if l.rate.PerSecond <= 0 {
		return true
	}
	source, cost := sourceOf(from), 1.0
	if from.Addr.Addr().IsLoopback() {
		cost /= loopbackShare
	}
	b, known := l.sources[source]
	if !known && len(l.sources) >= limiterSources || !b.Take(now, l.rate, cost) {
		return false
	}
	l.sources[source] = b
	return true
}

// sourceOf drops what one machine can vary at will: its transport, its port, and
// the lower half of an IPv6 address.
func sourceOf(from Remote) Remote {
	ip := from.Addr.Addr()
	if !ip.IsValid() {
		return from
	}
	if ip.Is6() {
		ip = netip.PrefixFrom(ip, 64).Masked().Addr()
	}
	return Remote{Addr: netip.AddrPortFrom(ip, 0)}
}

func (l *limiter) expire(now time.Duration) {
	maps.DeleteFunc(l.sources, func(_ Remote, b bucket.Bucket) bool { return b.Full(now, l.rate) })
}
