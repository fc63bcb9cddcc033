package link

import "time"

// Rates are in bytes a second.
const (
	initialRate = 640_000
	minRate     = 1_000
	maxRate     = 16_000_000

	// A verdict needs samples over this long, and this many, or more on a noisy path.
	verdictSpan    = 80 * time.Millisecond
	verdictSamples = 4
	// drainTime is how soon a cut aims to empty the queue.
	drainTime = 400 * time.Millisecond

	firstGrowth = 4   // percent, in the first round after a cut
	maxGrowth   = 100 // percent

	lossSamples   = 64 // packets' worth in one verdict on loss
	heavyLoss     = 25 // percent above the path's own
	maxRandomLoss = 60 // percent
)

// sample is the newest packet in an ack.
type sample struct {
	rtt       time.Duration
	sent      time.Duration
	total     int64 // bytes sent up to it
	delivered int64 // bytes acknowledged up to it
	size      int
}

func (s sample) arrived() time.Duration { return s.sent + s.rtt }

// deliveryRate is how fast bytes arrived between two samples.
func deliveryRate(from, to sample) int64 {
	return perSecond(to.delivered-from.delivered, to.arrived()-from.arrived())
}

func perSecond(bytes int64, d time.Duration) int64 {
	return bytes * 1e6 / max(d.Microseconds(), 1000)
}

// controller picks the sending rate. Jitter and random loss leave some round
// trips short, but a queue lengthens them all, so only an unbroken run of long
// ones is congestion. The rate then falls below what the path delivered during
// that run. If sending less does not shorten the round trip, the path itself has
// grown longer, and the cut is undone.
type controller struct {
	rate      int64
	limited   bool // the rate held something back in this round
	delivered int64
	last      sample
	cuts      uint64

	// A round of growth ends once packets sent at its rate have been timed.
	roundTotal int64  // bytes sent when it began
	round      sample // the first packet sent after that
	growth     int64

	run      sample // the first in the run of long round trips
	runCount int
	runLeast time.Duration

	episode
	lossWatch
	baseWatch
	early earlyCuts
}

// episode lasts from a cut until the queue is gone.
type episode struct {
	draining   bool
	rateBefore int64
	capacity   int64
	// cutTotal is the bytes sent at the first cut. Only later packets show its effect.
	cutTotal int64
	level    time.Duration // the round trip that the cut should shorten
	strikes  int
}

// lossWatch catches a bottleneck with too short a queue to show as delay.
type lossWatch struct {
	since    sample
	own      int64 // percent of loss that the path has at any rate
	suspect  int   // consecutive verdicts of heavy loss
	lossRate int64 // the rate before the cut on trial
	lossSeen int64
	policed  int64 // the last rate that cured heavy loss
}

func newController() controller { return controller{rate: initialRate, growth: maxGrowth / 2} }

func (c *controller) add(s sample, rtt *roundTrip) {
	s.delivered = c.delivered
	if c.last.total == 0 || s.arrived()-c.last.arrived() > rtt.ceiling()+maxAckWait {
		// A silence says nothing about the rate.
		c.round, c.since, c.suspect = sample{}, s, 0
	}
	c.last = s
	c.watchBase(s, rtt)
	c.reviewEarlyCuts(rtt)
	if c.round.total == 0 && s.total > c.roundTotal {
		c.round = s
	}
	onWire := time.Duration(s.size) * time.Second / time.Duration(max(c.rate, c.capacity, 10_000))
	switch {
	case s.rtt <= rtt.ceiling()+onWire:
		c.runCount = 0
		if c.draining && s.total <= c.cutTotal {
			// The delay went before the cut could act, so the rate was not its cause.
			c.rate, c.episode = c.rateBefore, episode{}
		}
	case c.runCount == 0:
		c.run, c.runCount, c.runLeast = s, 1, s.rtt
	default:
		c.runCount++
		c.runLeast = min(c.runLeast, s.rtt)
	}
}

// judge acts on the samples so far, given the bytes sent so far.
func (c *controller) judge(rtt *roundTrip, total int64) {
	span := c.last.arrived() - c.run.arrived()
	samples := verdictSamples + int(min(rtt.noise/(8*time.Millisecond), 8))
	steep := c.last.rtt-c.run.rtt > 4*rtt.noise+verdictSpan/4
	switch {
	case c.runCount >= samples && span >= verdictSpan, steep && c.runCount >= 3 && span >= verdictSpan/2:
		c.drain(rtt, total)
		c.run, c.runCount, c.runLeast = c.last, 1, c.last.rtt
	case c.runCount > 0:
	case c.draining:
		c.draining = false
		c.setRate(min(c.rateBefore, max(c.rate, c.capacity*15/16)))
		c.startRound(total, firstGrowth)
	case c.round.total > 0 && c.last.sent-c.round.sent >= verdictSpan/2:
		c.grow(rtt, total)
	}
	c.watchLoss(rtt, total)
}

func (c *controller) setRate(rate int64) { c.rate = min(max(rate, minRate), maxRate) }

func (c *controller) startRound(total, growth int64) {
	c.roundTotal, c.round, c.growth, c.limited = total, sample{}, min(growth, maxGrowth), false
}

func (c *controller) grow(rtt *roundTrip, total int64) {
	if c.rate < 2*c.policed {
		c.growth = min(c.growth, 2*firstGrowth)
	}
	step := max(c.rate*c.growth/100, minRate/4)
	switch {
	case c.last.rtt-c.round.rtt > 2*rtt.noise+5*time.Millisecond:
		// A queue may be forming.
		c.startRound(total, max(c.growth/2, firstGrowth))
	case c.limited:
		// Stay within reach of what the path has been seen to carry.
		c.setRate(max(c.rate, min(c.rate+step, 3*deliveryRate(c.round, c.last))))
		c.startRound(total, 2*c.growth)
	default:
		c.setRate(max(c.rate, min(c.rate+max(step, c.rate/8), initialRate)))
		c.startRound(total, c.growth)
	}
}

func (c *controller) drain(rtt *roundTrip, total int64) {
	if !c.draining {
		c.episode = episode{draining: true, rateBefore: c.rate, cutTotal: total}
		c.cuts++
	}
	c.early.note(c.rateBefore, c.runLeast)
	tolerance := 5*time.Millisecond + rtt.noise
	steady := (c.last.rtt - c.run.rtt).Abs() <= tolerance+rtt.noise
	if c.run.total > c.cutTotal {
		if (c.runLeast - c.level).Abs() > tolerance {
			c.level, c.strikes = c.runLeast, 0
		} else if c.strikes++; c.strikes == 3 {
			rtt.base, c.rate = c.runLeast, c.rateBefore
			c.episode = episode{}
			return
		}
	} else if steady && c.capacity > 0 {
		c.level = c.runLeast
		return
	}
	c.capacity = deliveryRate(c.run, c.last)
	keep := int64(85)
	if !steady {
		keep = min(max(100-int64(100*(c.last.rtt-rtt.base)/drainTime), 50), keep)
	}
	c.setRate(min(c.rateBefore, c.capacity*keep/100))
}

func (c *controller) watchLoss(rtt *roundTrip, total int64) {
	from, to := c.since, c.last
	sent := to.total - from.total
	if sent < lossSamples*int64(max(to.size, from.size, chunkSize)) || to.sent-from.sent < 2*verdictSpan+8*rtt.noise {
		return
	}
	c.since = to
	loss := 100 - 100*(to.delivered-from.delivered)/sent
	switch {
	case c.lossRate > 0 && from.total <= c.cutTotal:
	case c.lossRate > 0:
		if loss > c.lossSeen*3/4 && loss <= maxRandomLoss {
			c.own = loss
			c.setRate(max(c.rate, c.lossRate))
		} else {
			c.policed = c.rate
		}
		c.lossRate = 0
	case loss < c.own+heavyLoss:
		c.suspect = 0
		// Loss may creep up with the rate, so only a modest share is taken on trust.
		if loss < c.own || !c.limited && c.policed == 0 {
			c.own += (min(loss, max(c.own, heavyLoss)) - c.own) / 3
		}
	case c.suspect == 0 && c.rate >= 2*c.policed:
		c.suspect++
	default:
		c.suspect, c.lossRate, c.lossSeen, c.cutTotal = 0, c.rate, loss, total
		c.setRate(min(c.rate, deliveryRate(from, to)))
		c.startRound(total, firstGrowth)
		c.cuts++
		c.early = earlyCuts{}
	}
}
