package rollback

import (
	"cmp"
	"math"
	"time"
)

// usualDelay is the longest automatic delay where the window covers the trip.
const usualDelay = 3

// pacer turns elapsed time into ticks and frames. Ticks follow the clock, and each
// has a poll. Frames follow a clock that stops in a stall and slows for time sync.
type pacer struct {
	tickTime, frameTime time.Duration // since the last of each
	frozen              time.Duration // left of a Freeze
	blocked             bool          // a frame is due, and cannot run
	stalled             time.Duration // since a frame last could
	overdue             time.Duration // spent blocked, less the time that frames have let run
	fresh               bool          // an input has not been sent yet

	drift, slowdown float64 // see timesync.go
	autoDelay       int
	lowerSince      time.Duration // since when a lower automatic delay would have done
}

func (p *pacer) fraction(interval time.Duration) float64 {
	return min(float64(p.frameTime)/float64(interval), 1)
}

func (p *pacer) moving() bool { return !p.blocked && p.frozen == 0 }

// play is a player's Update.
func (s *session) play(elapsed time.Duration) {
	t, p := &s.timeline, &s.pacer
	if depth := t.repair(); depth > 0 {
		s.stats.Rollbacks++
		s.stats.Replayed += uint64(depth)
		s.stats.Depths[depth]++
		s.stats.LastDepth = depth
	}
	s.chooseDelay()
	arriving := s.arriving()

	p.tickTime += elapsed
	ticks := int(p.tickTime / t.interval)
	p.tickTime %= t.interval
	for _, c := range s.local {
		if c.owed += ticks; arriving {
			c.seat(c.player)
		}
	}

	from := t.frame
	held := min(elapsed, p.frozen)
	p.frozen -= held
	if held == 0 || held < elapsed {
		s.runFrames(s.pace(elapsed-held, arriving))
	}
	if p.blocked {
		p.stalled += elapsed
	}
	s.judgePace(elapsed, t.frame-from)
	if (p.blocked || held > 0) && !arriving {
		s.stats.Stalled += uint64(ticks)
	}
	for _, c := range s.local {
		c.hold()
	}
}

// arriving reports whether this node has a seat from a frame that is still to come.
func (s *session) arriving() bool {
	return s.timeline.frame+s.delayOf(s.local[0]) < s.members.from
}

func (s *session) runFrames(elapsed time.Duration) {
	t, p := &s.timeline, &s.pacer
	if p.blocked {
		// Time lost in a stall is not made up. Resuming in mid-interval keeps a
		// display that runs at the tick rate away from the frames' edges.
		elapsed = min(elapsed, t.interval) / 2
	}
	for p.frameTime += elapsed; p.frameTime >= t.interval && s.err == nil; p.frameTime -= t.interval {
		// Inputs go out before the wait, or two peers in lockstep would each wait for the other.
		p.blocked = !s.commitInputs() || t.frame >= t.known()+int64(*s.config.Window)
		if p.blocked {
			p.frameTime = t.interval
			return
		}
		t.step()
		p.stalled = 0
	}
}

// commitInputs makes final the local inputs up to each player's delay, and reports
// whether the next frame has them all.
func (s *session) commitInputs() (ready bool) {
	t := &s.timeline
	ready = true
	for _, c := range s.local {
		track := &t.tracks[c.player]
		last := t.frame + s.delayOf(c)
		// A longer delay leaves a gap, in which the player holds still.
		for track.have < last {
			t.inputs.repeat(t.decoded, t.inputs.zero)
			if track.have > t.origin {
				t.inputs.repeat(t.decoded, track.at(track.have-1).input)
			}
			t.put(track, t.decoded)
		}
		if c.shrinking = track.have > last && !s.pacer.blocked; track.have == last {
			input, waited := c.next()
			s.stats.Clamped += uint64(t.inputs.asReceived(t.decoded, input))
			t.put(track, t.decoded)
			s.pacer.fresh = true
			for _, handle := range s.hooks.input {
				handle(c.player, uint64(last), waited)
			}
		}
		ready = ready && track.have > t.frame
	}
	return ready
}

// maxPlayerLead is the most frames by which any player's inputs run ahead of another's.
const maxPlayerLead = MaxWindow + MaxDelay + 1

// wantedLead is how far ahead this node's window and delays would take its inputs. The others
// use it to bound a false tail, of which there is none between two.
func (s *session) wantedLead() int64 {
	if len(s.members.roster) < 3 {
		return maxPlayerLead
	}
	delay := int64(usualDelay)
	for _, c := range s.local {
		delay = max(delay, s.wantedDelay(c))
	}
	return int64(*s.config.Window) + delay + 1
}

func (s *session) delayOf(c *controller) int64 {
	return min(s.wantedDelay(c), cmp.Or(s.members.lead, maxPlayerLead)-int64(*s.config.Window)-1)
}

func (s *session) wantedDelay(c *controller) int64 {
	if c.delay == AutoDelay {
		return int64(s.pacer.autoDelay)
	}
	return int64(c.delay)
}

// chooseDelay hides about a third of the trip behind delay, up to 3 frames, and more
// only where the window could not cover the rest. It is slow to come down, because
// each change disturbs the player's timing.
func (s *session) chooseDelay() {
	const resend, calm = 40 * time.Millisecond, 5 * time.Second
	var trip time.Duration
	for _, p := range s.peers {
		if p.seat >= 0 {
			stats := p.link.Stats()
			trip = max(trip, stats.RTT/2+stats.Jitter+resend)
		}
	}
	need := int(math.Ceil(float64(trip) / float64(s.timeline.interval)))
	want := min(max(need-*s.config.Window, min(need/3, usualDelay)), MaxDelay)
	if p := &s.pacer; want >= p.autoDelay || s.now-p.lowerSince > calm {
		p.autoDelay, p.lowerSince = want, s.now
	}
}
