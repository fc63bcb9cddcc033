package link

import "time"

// earlyCuts remembers why a new link's rate was cut. Its noise takes a while to measure, and until
// then jitter can pass for a queue. To wait before cutting would flood a slow path.
type earlyCuts struct {
	// rate is the one before them, and level the longest round trip that a whole run of theirs stayed above.
	rate  int64
	level time.Duration
}

func (e *earlyCuts) note(rate int64, level time.Duration) {
	e.rate, e.level = max(e.rate, rate), max(e.level, level)
}

// reviewEarlyCuts undoes them once it is known that noise explains them all.
func (c *controller) reviewEarlyCuts(rtt *roundTrip) {
	switch {
	case rtt.samples == noiseSamples:
		c.early = earlyCuts{}
	case c.early.rate > 0 && c.early.level <= rtt.ceiling():
		c.rate, c.episode = max(c.rate, c.early.rate), episode{}
		c.early = earlyCuts{}
	}
}

// explainsFalls reports that a queue may be why a new link's round trip falls: one is being
// drained, or has doubled it.
func (c *controller) explainsFalls(rtt *roundTrip) bool {
	return c.draining || c.early.level > 2*rtt.base
}
