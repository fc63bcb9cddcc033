package guard

import (
	"time"

	"github.com/tickwire/tickwire/internal/bucket"
)

// Rate is a limit on how often something happens. The zero value is no limit.
type Rate struct {
	PerSecond float64
	// Burst is how many may come at once after a quiet spell. The default is
	// one second's worth, and at least 1.
	Burst float64
}

// Limiter is a token bucket that starts full. Its Rate may be changed at any
// time.
type Limiter struct {
	Rate Rate

	bucket  bucket.Bucket
	refused uint64
}

// Allow reports whether one more event fits the rate, and counts it if so.
func (l *Limiter) Allow(now time.Duration) bool { return l.AllowN(now, 1) }

// AllowN is Allow for an event that costs n, such as a message of n bytes. One
// that costs more than the burst is never allowed.
func (l *Limiter) AllowN(now time.Duration, n float64) bool {
	rate := bucket.Rate{PerSecond: l.Rate.PerSecond, Burst: orDefault(l.Rate.Burst, max(l.Rate.PerSecond, 1))}
	if n < 0 && rate.PerSecond > 0 || !l.bucket.Take(now, rate, n) {
		l.refused++
		return false
	}
	return true
}

// Refused counts the events that were not allowed.
func (l *Limiter) Refused() uint64 { return l.refused }
