package server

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

// Interval is the length of a tick.
func (r *Room) Interval() time.Duration { return time.Second / time.Duration(r.Config.TickRate) }

// mostTicksIn is for allowances that players need in real time, however fast the room runs.
func (r *Room) mostTicksIn(d time.Duration) uint64 {
	return uint64(d.Seconds() * r.fastestScale * float64(r.Config.TickRate))
}

// SetTimeScale slows ticks at once, and speeds them up after notice to the clients.
func (r *Room) SetTimeScale(scale float64) {
	if r.Scale == 0 && !(scale > 0) {
		return // planning the pause again would cancel the steps that are waiting
	}
	if r.Scale = 0; scale > 0 {
		r.Scale = min(max(scale, minTimeScale), maxTimeScale)
		r.fastestScale = max(r.fastestScale, r.Scale)
	}
	if r.Host == nil || r.Playback != nil || r.closed {
		return
	}
	if r.Scale*float64(r.Config.TickRate) <= r.timeline.Rate(r.Now) {
		r.plan(r.Now, float64(r.Tick), r.Scale)
		if r.Tick == r.Config.FirstTick {
			r.StepOnce() // clients need one tick's snapshot to start from
		}
		return
	}
	from := max(r.Now+r.notice(), r.timeline.End())
	r.plan(from, r.timeline.Position(from), r.Scale)
}

// StepOnce runs one tick of a paused room, after about a round trip. It reports
// false if the room is not paused, or has too many steps waiting.
func (r *Room) StepOnce() bool {
	if r.Scale != 0 || r.closed {
		return false
	}
	if r.Host == nil || r.Playback != nil {
		return r.Playback != nil
	}
	// Refusing with no step waiting would leave the caller's changes unsent.
	if r.timeline.Full() && r.timeline.End() > r.Now {
		return false
	}
	from := max(r.Now+r.notice(), r.timeline.End())
	tick := float64(clock.Whole(r.timeline.Position(from)))
	r.plan(from, tick, 1)
	r.plan(from+r.Interval(), tick+1, 0)
	return true
}

func (r *Room) plan(from time.Duration, tick, scale float64) {
	r.timeline.Set(from, tick, scale*float64(r.Config.TickRate))
	r.timelineVersion++
}

func (r *Room) notice() time.Duration {
	var notice time.Duration
	for _, conn := range r.Conns {
		if conn.Phase == Playing && !conn.Away && !conn.Tool {
			stats := conn.Link.Stats()
			notice = max(notice, stats.RTT+2*stats.Jitter+noticeSlack)
		}
	}
	return min(notice, maxNotice)
}
