// Package clock keeps a client's idea of time in step with its server's.
//
// Sync reads the server's clock, a Timeline says which tick falls when, a Transit
// learns how long packets take, and a Follower moves toward the result without a
// visible change of speed.
package clock

import (
	"slices"
	"time"
)

const (
	syncSamples = 9
	// The first exchanges come quickly, so that the median means something soon.
	syncEagerInterval  = 100 * time.Millisecond
	syncSteadyInterval = time.Second
	// calmQueue is the most that an exchange takes over the quickest, if it has met no queue.
	calmQueue = 100 * time.Millisecond
)

// Sync estimates the server's clock from four-timestamp exchanges.
type Sync struct {
	offsets  [syncSamples]time.Duration
	count    int
	offset   time.Duration
	asked    time.Duration
	hasAsked bool
	hurried  bool

	// queues is what each exchange took over leastTrip, and calm the offset of the last that met none.
	queues          [syncSamples]time.Duration
	leastTrip, calm time.Duration
}

// Due reports whether it is time to start an exchange, and if so notes it.
func (s *Sync) Due(now time.Duration) bool {
	interval := syncSteadyInterval
	if s.count < syncSamples || s.hurried {
		interval = syncEagerInterval
	}
	if s.hasAsked && now-s.asked < interval {
		return false
	}
	s.asked, s.hasAsked, s.hurried = now, true, false
	return true
}

// Hurry brings the next exchange forward, for when the last ones are known to mislead.
func (s *Sync) Hurry() { s.hurried = true }

// Add takes one exchange: sent and returned by the client's clock, arrived and
// answered by the server's. It ignores one that took negative time.
func (s *Sync) Add(sent, arrived, answered, returned time.Duration) {
	trip := (returned - sent) - (answered - arrived)
	if returned < sent || answered < arrived || trip < -time.Millisecond {
		return
	}
	offset := (arrived - sent) - trip/2
	if s.count == 0 || trip < s.leastTrip {
		s.leastTrip = trip
	}
	s.queues[s.count%syncSamples] = trip - s.leastTrip
	if trip-s.leastTrip <= calmQueue {
		s.calm = offset
	}
	s.offsets[s.count%syncSamples] = offset
	s.count++
	s.offset = median(s.offsets, s.count)
}

// Ready reports whether any exchange has finished.
func (s *Sync) Ready() bool { return s.count > 0 }

// Offset is what to add to the client's clock to get the server's.
func (s *Sync) Offset() time.Duration { return s.offset }

// Doubt is how much greater than Offset the recent exchanges allow the true offset to be.
// They disagree where delays are uneven, as on a stream that loses packets.
func (s *Sync) Doubt() time.Duration {
	const most = 250 * time.Millisecond
	if s.count == 0 {
		return 0
	}
	n := min(s.count, syncSamples)
	spread := min(slices.Max(s.offsets[:n])-s.offset, most)
	// A standing queue on the way back lowers them all, by up to half its length.
	lowered := min(s.calm-s.offset, slices.Max(s.queues[:n])/2)
	return max(spread, lowered)
}

func median(samples [syncSamples]time.Duration, count int) time.Duration {
	n := min(count, syncSamples)
	slices.Sort(samples[:n])
	low, high := samples[(n-1)/2], samples[n/2]
	return low + (high-low)/2
}
