package clock

import (
	"encoding/binary"
	"errors"
	"math"
	"time"
)

const (
	maxSegments  = 64
	segmentBytes = 24
	// A client draws the recent past, so old segments are kept for a while.
	segmentLife = 2 * time.Second
	maxRate     = 1 << 16
	maxTick     = 1 << 48
	// epsilon absorbs the rounding of a tick's due time to nanoseconds.
	epsilon = 1e-4
)

// Timeline maps the server's clock to ticks. It is a few straight segments, so a
// change of speed can be announced before it happens and followed exactly.
type Timeline struct{ segments []segment }

type segment struct {
	from time.Duration
	tick float64
	rate float64 // ticks a second; zero is a pause
}

// Set makes the timeline pass through tick at the given time and go on at rate
// ticks a second. It replaces whatever was planned from then on.
func (t *Timeline) Set(from time.Duration, tick, rate float64) {
	for n := len(t.segments); n > 0 && t.segments[n-1].from >= from; n-- {
		t.segments = t.segments[:n-1]
	}
	if len(t.segments) == maxSegments {
		t.segments = append(t.segments[:0], t.segments[1:]...)
	}
	t.segments = append(t.segments, segment{from, tick, rate})
}

// Trim forgets the segments that ended long before now.
func (t *Timeline) Trim(now time.Duration) {
	for len(t.segments) > 1 && t.segments[1].from < now-segmentLife {
		t.segments = append(t.segments[:0], t.segments[1:]...)
	}
}

// Straight reports that no change of speed is recent or planned.
func (t *Timeline) Straight() bool { return len(t.segments) == 1 }

// Delay makes each tick of a Straight timeline come later.
func (t *Timeline) Delay(d time.Duration) { t.segments[0].from += d }

// Full reports whether planning two more segments would push out a live one.
func (t *Timeline) Full() bool { return len(t.segments) > maxSegments-2 }

// End is when the last planned change happens.
func (t *Timeline) End() time.Duration { return t.segments[len(t.segments)-1].from }

func (t *Timeline) segmentAt(at time.Duration) segment {
	for i := len(t.segments) - 1; i > 0; i-- {
		if t.segments[i].from <= at {
			return t.segments[i]
		}
	}
	return t.segments[0]
}

// Position is the tick, with its fraction, at a time.
func (t *Timeline) Position(at time.Duration) float64 {
	s := t.segmentAt(at)
	return min(max(s.tick+float64((at-s.from).Seconds()*s.rate), 0), maxTick)
}

// Rate is how many ticks a second pass at a time.
func (t *Timeline) Rate(at time.Duration) float64 { return t.segmentAt(at).rate }

// Whole is the newest tick that is due at a position.
func Whole(position float64) uint64 { return uint64(position + epsilon) }

// Due is when a tick runs. It is not ok for one beyond a pause.
func (t *Timeline) Due(tick uint64) (at time.Duration, ok bool) {
	want := float64(tick)
	for i := len(t.segments) - 1; i >= 0; i-- {
		s := t.segments[i]
		if s.tick+epsilon >= want && i > 0 {
			continue
		}
		if s.rate == 0 {
			return 0, false
		}
		at = s.from + time.Duration(math.Ceil((want-s.tick)/s.rate*float64(time.Second)))
		if i+1 < len(t.segments) {
			at = min(at, t.segments[i+1].from)
		}
		return at, true
	}
	return 0, false
}

// Append appends the timeline's wire form.
func (t *Timeline) Append(b []byte) []byte {
	for _, s := range t.segments {
		b = binary.LittleEndian.AppendUint64(b, uint64(s.from))
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(s.tick))
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(s.rate))
	}
	return b
}

var errTimeline = errors.New("malformed timeline")

// Parse replaces the timeline with what Append wrote. An error leaves it as it was.
func (t *Timeline) Parse(b []byte) error {
	if len(b) == 0 || len(b)%segmentBytes != 0 || len(b) > maxSegments*segmentBytes {
		return errTimeline
	}
	var parsed [maxSegments]segment
	n := len(b) / segmentBytes
	for i := range n {
		field := func(k int) uint64 { return binary.LittleEndian.Uint64(b[i*segmentBytes+8*k:]) }
		s := segment{time.Duration(field(0)), math.Float64frombits(field(1)), math.Float64frombits(field(2))}
		inRange := s.tick >= 0 && s.tick <= maxTick && s.rate >= 0 && s.rate <= maxRate // false for NaN
		if !inRange || (i > 0 && s.from <= parsed[i-1].from) {
			return errTimeline
		}
		parsed[i] = s
	}
	t.segments = append(t.segments[:0], parsed[:n]...)
	return nil
}
