package clock

import (
	"math"
	"slices"
	"time"
)

const (
	transitSamples = 128
	// MaxSpread caps how much of a link's jitter is waited for. Beyond it a stall
	// is better met by guessing than by delaying everything.
	MaxSpread = 200 * time.Millisecond
	// A run of samples this long, all far below the median, means that a queue has
	// drained or the path has changed, and that the older samples mislead.
	recoveryRun = 16
	recoveryGap = 50 * time.Millisecond
)

// Transit learns how long packets take in one direction. A sample is arrival minus
// departure, each by its own end's clock, so the clocks' offset is part of the
// answer and an error in Sync cannot make anything late.
type Transit struct {
	samples      [transitSamples]time.Duration
	count, fast  int
	median, slow time.Duration
	usual        time.Duration
}

// Add takes one packet's transit.
func (t *Transit) Add(sample time.Duration) {
	if t.fast++; t.count == 0 || sample > t.median-recoveryGap {
		t.fast = 0
	}
	t.samples[t.count%transitSamples] = sample
	t.count++
	if t.fast == recoveryRun {
		var recent [recoveryRun]time.Duration
		for i := range recent {
			recent[i] = t.samples[(t.count-recoveryRun+i)%transitSamples]
		}
		t.count, t.fast = copy(t.samples[:], recent[:]), 0
	}
	// Sorting is the cost here, so it waits unless the sample is news.
	if t.count <= recoveryRun || t.count%32 == 0 || (sample > t.slow && t.count%2 == 0) {
		t.rank()
	}
}

func (t *Transit) rank() {
	sorted := t.samples
	n := min(t.count, transitSamples)
	slices.Sort(sorted[:n])
	t.median = sorted[n/2]
	t.usual = min(sorted[n*85/100], t.median+MaxSpread)
	// A few dozen samples miss the tail, so reach a little past the slowest of them.
	spread := sorted[n*98/100] - t.median
	t.slow = t.median + min(spread+spread/4, MaxSpread)
}

// Samples is how many packets the estimate rests on.
func (t *Transit) Samples() int { return min(t.count, transitSamples) }

// Usual is a transit that most packets beat.
func (t *Transit) Usual() time.Duration { return t.usual }

// Slow is a transit that nearly every packet beats.
func (t *Transit) Slow() time.Duration { return t.slow }

// Spares is how many further packets to wait for, up to most, so that the chance
// of losing them all, with the first, is under risk.
func Spares(loss, risk float64, most int) int {
	if loss <= risk {
		return 0
	}
	if loss >= 1 {
		return most
	}
	return min(int(math.Ceil(math.Log(risk)/math.Log(loss)))-1, most)
}
