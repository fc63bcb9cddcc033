package session

import (
	"net/netip"
	"time"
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
	cost time.Duration
	// paid holds, for each source, the time by which it will have no debt.
	paid map[Remote]time.Duration
}

func newLimiter(perSecond int) limiter {
	return limiter{cost: time.Second / time.Duration(perSecond), paid: map[Remote]time.Duration{}}
}

func (l *limiter) allow(now time.Duration, from Remote) bool {
	if l.cost <= 0 {
		return true
	}
	source := sourceOf(from)
	paid, known := l.paid[source]
	cost := l.cost
	if from.Addr.Addr().IsLoopback() {
		cost /= loopbackShare
	}
	paid = max(paid, now) + cost
	if paid-now > limiterBurst || !known && len(l.paid) >= limiterSources {
		return false
	}
	l.paid[source] = paid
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
	for source, paid := range l.paid {
		if paid <= now {
			delete(l.paid, source)
		}
	}
}
