package udp

import "time"

const (
	// shortRest is how long a busy reader lets datagrams gather. It rests for up to longRest
	// while its owner says when it needs them, which is more than a tick at 60 Hz.
	shortRest, longRest = time.Millisecond, 20 * time.Millisecond
	// A reader rests between these rates, in datagrams a second. Below them a rest saves
	// little. Above them batches fill anyway, and a rest could overrun the buffer.
	longRestRate, shortRestRate, floodRate = 400, 4_000, 100_000
	rateWindow                             = 50 * time.Millisecond

	// The kernel charges a buffer for a datagram's whole allocation, which can be a page.
	// bufferShare leaves as much again for bursts.
	bufferShare = 8 << 10
	// maxGathered keeps the wait for CatchUp to about a millisecond.
	maxGathered = 512
)

// pace decides how long a reader rests.
type pace struct {
	gathered float64 // the most datagrams that a long rest should leave waiting
	rate     float64
	since    time.Duration
	count    int
}

func newPace(bufferBytes int) pace {
	return pace{gathered: float64(min(bufferBytes/bufferShare, maxGathered))}
}

// rest is zero if each datagram should be read as it comes.
func (p *pace) rest(now time.Duration, prompted bool) time.Duration {
	if elapsed := now - p.since; elapsed >= rateWindow {
		p.rate = float64(p.count) / elapsed.Seconds()
		p.since, p.count = now, 0
	}
	switch {
	case p.rate >= floodRate:
		return 0
	case prompted && p.rate >= longRestRate:
		return min(max(time.Duration(p.gathered/p.rate*float64(time.Second)), shortRest), longRest)
	case p.rate >= shortRestRate:
		return shortRest
	}
	return 0
}
