package link

import "time"

const (
	// The shortest round trip is taken over at least baseSpan and baseSamples.
	baseSpan    = 3 * time.Second
	baseSamples = 16
	// A cut shortens a queue by more than leastDrained from one span to the next.
	leastDrained = 100 * time.Millisecond
)

// baseWatch notices that the path has grown longer, where it is too noisy for single runs of round
// trips to show that. Each run would otherwise be taken for a queue, for ever.
type baseWatch struct {
	spanStart   time.Duration
	spanSamples int
	least       time.Duration
	// undrained is the least of the last span, if a cut was in force at its end.
	undrained time.Duration
}

func (c *controller) watchBase(s sample, rtt *roundTrip) {
	w := &c.baseWatch
	if w.spanSamples == 0 {
		w.spanStart, w.least = s.arrived(), s.rtt
	}
	w.least = min(w.least, s.rtt)
	w.spanSamples++
	if w.spanSamples < baseSamples || s.arrived()-w.spanStart < baseSpan {
		return
	}
	aboveBase := w.least > (rtt.base+rtt.ceiling())/2
	noQueue := w.least <= rtt.ceiling() || w.undrained != 0 && (w.least-w.undrained).Abs() < leastDrained
	w.spanSamples, w.undrained = 0, 0
	if aboveBase && noQueue {
		rtt.base = w.least
		c.rate, c.episode = max(c.rate, c.rateBefore), episode{}
	} else if c.draining && aboveBase {
		w.undrained = w.least
	}
}
