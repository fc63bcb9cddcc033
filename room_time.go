package tickwire

import (
	"time"

	"github.com/tickwire/tickwire/internal/clock"
)

const (
	minTimeScale = 1.0 / 64
	maxTimeScale = 8
	// Clients get a round trip and noticeSlack to learn that time will speed up.
	noticeSlack = 100 * time.Millisecond
	maxNotice   = 600 * time.Millisecond
)

func (r *Room) interval() time.Duration { return time.Second / time.Duration(r.config.TickRate) }

// mostTicksIn is for allowances that players need in real time, however fast the room runs.
func (r *Room) mostTicksIn(d time.Duration) uint64 {
	return uint64(d.Seconds() * r.fastestScale * float64(r.config.TickRate))
}

// TimeScale returns the scale last set: 1 by default, and 0 in a pause.
func (r *Room) TimeScale() float64 {
	r.fence.Check()
	return r.scale
}

// SetTimeScale changes how fast ticks run, and with them all movement and timers.
// Zero pauses; any other scale is kept between 1/64 and 8. Commands are still
// handled in a pause, and what they change reaches clients at once.
//
// Slowing down takes effect at once. Speeding up waits about a round trip, so that
// clients' inputs keep arriving in time and nobody is corrected.
func (r *Room) SetTimeScale(scale float64) {
	r.fence.Check()
	if r.scale == 0 && !(scale > 0) {
		return // planning the pause again would cancel the steps that are waiting
	}
	if r.scale = 0; scale > 0 {
		r.scale = min(max(scale, minTimeScale), maxTimeScale)
		r.fastestScale = max(r.fastestScale, r.scale)
	}
	if r.host == nil || r.closed {
		return
	}
	if r.scale*float64(r.config.TickRate) <= r.timeline.Rate(r.now) {
		r.plan(r.now, float64(r.tick), r.scale)
		if r.tick == r.config.FirstTick {
			r.StepOnce() // clients need one tick's snapshot to start from
		}
		return
	}
	from := max(r.now+r.notice(), r.timeline.End())
	r.plan(from, r.timeline.Position(from), r.scale)
}

// StepOnce runs one tick of a paused room, after about a round trip. It reports
// false if the room is not paused, or has too many steps waiting.
func (r *Room) StepOnce() bool {
	r.fence.Check()
	if r.scale != 0 || r.closed {
		return false
	}
	if r.host == nil {
		return r.playback != nil
	}
	// Refusing with no step waiting would leave the caller's changes unsent.
	if r.timeline.Full() && r.timeline.End() > r.now {
		return false
	}
	from := max(r.now+r.notice(), r.timeline.End())
	tick := float64(clock.Whole(r.timeline.Position(from)))
	r.plan(from, tick, 1)
	r.plan(from+r.interval(), tick+1, 0)
	return true
}

func (r *Room) plan(from time.Duration, tick, scale float64) {
	r.timeline.Set(from, tick, scale*float64(r.config.TickRate))
	r.timelineVersion++
}

func (r *Room) notice() time.Duration {
	var notice time.Duration
	for _, conn := range r.conns {
		if conn.stage == connPlaying && !conn.away && !conn.tool {
			stats := conn.link.Stats()
			notice = max(notice, stats.RTT+2*stats.Jitter+noticeSlack)
		}
	}
	return min(notice, maxNotice)
}
