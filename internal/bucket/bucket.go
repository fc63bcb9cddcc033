// Package bucket is a token bucket for pure cores: it has no clock and no lock.
package bucket

import "time"

// Rate is how fast a bucket refills, and how much it holds. The zero value is no limit.
type Rate struct{ PerSecond, Burst float64 }

// Bucket is full at first. It does not keep its Rate, so a table of them stays small.
type Bucket struct {
	spent   float64
	at      time.Duration
	started bool
}

// Take removes n tokens if there are that many. A negative n gives tokens back.
func (b *Bucket) Take(now time.Duration, rate Rate, n float64) bool {
	if !(rate.PerSecond > 0) {
		return true
	}
	b.refill(now, rate)
	// Times are whole nanoseconds, so a sender exactly at the rate can seem a hair early.
	if room := rate.Burst - b.spent + float64(rate.PerSecond*2e-9); !(n <= room) {
		return false
	}
	b.spent = max(b.spent+n, 0)
	return true
}

// Full reports whether a new bucket would do as well as this one.
func (b *Bucket) Full(now time.Duration, rate Rate) bool {
	b.refill(now, rate)
	return b.spent == 0
}

// refill ignores a time that is earlier than one already seen.
func (b *Bucket) refill(now time.Duration, rate Rate) {
	if !b.started {
		*b = Bucket{at: now, started: true}
	} else if now > b.at {
		b.spent = max(b.spent-float64((now-b.at).Seconds()*rate.PerSecond), 0)
		b.at = now
	}
}
