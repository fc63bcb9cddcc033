package link

import "time"

const (
	// assumedRTT stands in until the first ack.
	assumedRTT    = 200 * time.Millisecond
	maxAckWait    = 250 * time.Millisecond
	maxReordering = 60 * time.Millisecond
	// noiseSamples is how many round trips the noise is a mean of.
	noiseSamples = 48
)

// roundTrip estimates the path's delay. No figure but ackWait includes the time
// that the peer held an ack.
type roundTrip struct {
	samples          int
	latest, smoothed time.Duration
	// base is the round trip with empty queues.
	base time.Duration
	// jitter is the mean step between samples.
	jitter time.Duration
	// noise is jitter as judged by samples that stand above both their neighbours,
	// which a queue that fills or empties does not produce.
	noise time.Duration
	step  time.Duration // the last change
	// ackWait is a recent peak of how long a packet waits at the peer for its ack.
	ackWait time.Duration
	slack   time.Duration // for reordering beyond what jitter explains
}

func newRoundTrip() roundTrip {
	return roundTrip{latest: assumedRTT, smoothed: assumedRTT, base: assumedRTT, ackWait: messageAckWait}
}

func (r *roundTrip) add(rtt, ackWait time.Duration, queued bool) {
	if r.samples == 0 {
		r.latest, r.smoothed, r.base = rtt, rtt, rtt
	}
	r.samples = min(r.samples+1, noiseSamples)
	weight := time.Duration(r.samples)
	step := rtt - r.latest
	r.jitter += (step.Abs() - r.jitter) / min(weight, 16)
	// The cap keeps one spike, as from a stall, from hiding congestion for long.
	peak := min(max(-step, 0), max(r.step, 0), 4*r.noise+20*time.Millisecond)
	swing := 4 * peak
	if r.samples < noiseSamples && !queued {
		// Peaks are too rare to go by at first, and with no queue to empty a fall is jitter too.
		swing = max(swing, 2*min(-step, rtt))
	}
	r.noise += (swing - r.noise) / weight
	r.step = step
	r.smoothed += (rtt - r.smoothed) / min(weight, 8)
	r.latest, r.base = rtt, min(r.base, rtt)
	r.ackWait = max(min(ackWait, maxAckWait), r.ackWait-r.ackWait/32)
	r.slack -= r.slack / 512
}

// reordering is how far a packet may be overtaken before it counts as lost.
func (r *roundTrip) reordering() time.Duration {
	return 2*time.Millisecond + 5*r.jitter/2 + r.slack
}

func (r *roundTrip) widenReordering() { r.slack = min(r.slack+8*time.Millisecond, maxReordering) }

// timeout is how long a packet may go unacknowledged before it counts as lost.
func (r *roundTrip) timeout() time.Duration {
	return max(r.smoothed, r.latest) + 3*r.jitter + max(r.ackWait, messageAckWait) + r.slack + 10*time.Millisecond
}

// ceiling is the longest round trip that does not suggest a queue.
func (r *roundTrip) ceiling() time.Duration { return r.base + 3*r.noise + 20*time.Millisecond }
