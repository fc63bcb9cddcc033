package guard

import "time"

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

	spent   float64
	last    moment
	refused uint64
}

// Allow reports whether one more event fits the rate, and counts it if so.
func (l *Limiter) Allow(now time.Duration) bool { return l.AllowN(now, 1) }

// AllowN is Allow for an event that costs n, such as a message of n bytes. One
// that costs more than the burst is never allowed.
func (l *Limiter) AllowN(now time.Duration, n float64) bool {
	if !(l.Rate.PerSecond > 0) {
		return true
	}
	if passed := l.last.advance(now); passed > 0 {
		l.spent = max(l.spent-float64(passed.Seconds()*l.Rate.PerSecond), 0)
	}
	// Times are whole nanoseconds, so a sender exactly at the rate can seem a
	// hair early.
	room := orDefault(l.Rate.Burst, max(l.Rate.PerSecond, 1)) - l.spent + float64(l.Rate.PerSecond*2e-9)
	if !(n >= 0 && n <= room) {
		l.refused++
		return false
	}
	l.spent += n
	return true
}

// Refused counts the events that were not allowed.
func (l *Limiter) Refused() uint64 { return l.refused }

// advance moves m forward to now and returns by how much. A time that is
// earlier than one already seen moves nothing.
func (m *moment) advance(now time.Duration) (passed time.Duration) {
	if m.set {
		if passed = now - m.at; passed <= 0 {
			return 0
		}
	}
	*m = moment{now, true}
	return passed
}
