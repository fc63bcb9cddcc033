package server

import (
	"math"
	"time"
)

const (
	// A room reaches its phase by putting its ticks off, a little at a time. Clients need no
	// notice, as one delay is within the margin that they keep.
	maxPhaseDelay   = time.Millisecond
	phaseDelayEvery = 250 * time.Millisecond
	phaseTolerance  = 20 * time.Microsecond
)

// Align implements drive.Phased.
func (c Core) Align(phase float64) {
	r := c.r
	if r.Now < r.alignAt || r.Scale != 1 || r.closed || !r.timeline.Straight() {
		return
	}
	r.alignAt = r.Now + phaseDelayEvery
	ticks := r.timeline.Position(r.Now) - r.Now.Seconds()*float64(r.Config.TickRate) + phase
	early := time.Duration((ticks - math.Floor(ticks)) * float64(r.Interval()))
	if early > phaseTolerance && early < r.Interval()-phaseTolerance {
		r.timeline.Delay(min(early, maxPhaseDelay))
		r.timelineVersion++
	}
}
