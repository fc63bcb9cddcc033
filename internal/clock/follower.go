package clock

import "time"

const (
	// Under 5%, a change of speed does not show.
	gentleSlew = 0.04
	urgentSlew = 0.25
	// An error past urgentError costs inputs or frames, which shows more than speed does.
	urgentError = 80 * time.Millisecond
	// JumpError is the error past which a Follower stops easing and jumps.
	JumpError = 500 * time.Millisecond
	// easeTime is the time constant with which small errors decay.
	easeTime = 250 * time.Millisecond
)

// Follower is a clock that runs a little fast or slow until it is a wanted offset
// from the local one.
type Follower struct {
	offset, last time.Duration
	started      bool
	urgent       bool
}

// Follow moves toward the target offset, and returns the followed time and whether
// it had to jump. The first call starts on the target and is no jump.
func (f *Follower) Follow(now, target time.Duration) (followed time.Duration, jumped bool) {
	elapsed := now - f.last
	f.last = now
	gap := target - f.offset
	if !f.started || gap.Abs() > JumpError {
		jumped = f.started
		f.started, f.urgent, f.offset = true, false, target
		return now + target, jumped
	}
	f.urgent = gap.Abs() > urgentError || (f.urgent && gap.Abs() > urgentError/4)
	limit := time.Duration(gentleSlew * float64(elapsed))
	if f.urgent {
		limit = time.Duration(urgentSlew * float64(elapsed))
	}
	step := time.Duration(float64(gap) * min(float64(elapsed)/float64(easeTime), 1))
	f.offset += min(max(step, -limit), limit)
	return now + f.offset, false
}

// Offset is how far the followed clock is from the local one.
func (f *Follower) Offset() time.Duration { return f.offset }
