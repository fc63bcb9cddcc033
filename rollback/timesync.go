package rollback

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/wire"
)

// Time sync. Each side measures its lead: its own position when a packet arrives,
// less the sender's position in that packet. Both leads include the trip, so half
// their difference is how far one side is really ahead. The side that is ahead slows
// its frames by a few percent. It never jumps, so motion stays smooth.
//
// A position counts half of the input delay, since a delay spares the other side's
// rollbacks and not one's own. Equal positions then give equal rollbacks.
const (
	positionBits = 12
	leadBits     = 10
	perFrame     = 8 // units of a position or a lead on the wire
	noLead       = -1 << (leadBits - 1)

	syncEvery     = 6 // packets
	leadSmoothing = 0.33
	// tolerance is the offset, in frames, that is left alone. Without it, noise would
	// have each side slow down for the other.
	tolerance    = 0.2
	offsetGain   = 0.03
	driftGain    = 0.0004
	maxSlowdown  = 0.2
	syncLifetime = time.Second
)

// syncState is what one peer's packets have said about time, in frames.
type syncState struct {
	heard, mutual   bool
	at              time.Duration
	position        float64 // theirs, when they sent the packet that arrived at at
	lead, theirLead float64
	countdown       int
}

func (y *syncState) offset() float64 { return (y.lead - y.theirLead) / 2 }

func (s *session) position() float64 {
	delay := int64(MaxDelay)
	for _, c := range s.local {
		delay = min(delay, s.delayOf(c))
	}
	return float64(s.timeline.frame) + s.pacer.fraction(s.timeline.interval) + float64(delay)/2
}

func (s *session) writeSync(w *wire.Writer, y *syncState) {
	y.countdown--
	due := y.countdown <= 0 && s.pacer.moving() && !s.arriving()
	if w.WriteBool(due); !due {
		return
	}
	y.countdown = syncEvery
	lead := int64(noLead)
	if y.heard {
		lead = min(max(int64(math.Round(y.lead*perFrame)), noLead+1), -noLead-1)
	}
	w.WriteBits(uint64(math.Round(s.position()*perFrame)), positionBits)
	w.WriteBits(uint64(lead), leadBits)
}

func (s *session) readSync(r *wire.Reader, y *syncState, at time.Duration) {
	if !r.ReadBool() {
		return
	}
	position, theirLead := r.ReadBits(positionBits), signExtend(r.ReadBits(leadBits), leadBits)
	since := float64(at-s.now) / float64(s.timeline.interval)
	arriving := s.arriving()
	if r.Err() != nil || !arriving && (!s.pacer.moving() || math.Abs(since) > maxCatchUp) {
		return
	}
	mine := s.position() + since
	lead := float64(signExtend(uint64(math.Round(mine*perFrame))-position, positionBits)) / perFrame
	if y.at, y.position = at, mine-lead; arriving {
		return
	}
	if y.heard {
		lead = y.lead + (lead-y.lead)*leadSmoothing
	}
	y.heard, y.lead = true, lead
	y.mutual, y.theirLead = theirLead != noLead, float64(theirLead)/perFrame
}

func signExtend(v uint64, bits int) int64 { return int64(v<<(64-bits)) >> (64 - bits) }

// pace returns how much game time passes in some real time.
func (s *session) pace(elapsed time.Duration, arriving bool) time.Duration {
	if arriving {
		return elapsed + min(s.behind(elapsed), elapsed*time.Duration(s.config.CatchUp-1))
	}
	p := &s.pacer
	excess := s.advantage() - tolerance - s.noise()
	if !p.blocked {
		// The drift term learns a lasting difference in speed, such as a slow clock.
		frames := float64(elapsed) / float64(s.timeline.interval)
		p.drift = min(max(p.drift+driftGain*frames*min(max(excess, -1), 1), 0), maxSlowdown)
	}
	p.slowdown = min(max(p.drift+offsetGain*excess, 0), maxSlowdown)
	return elapsed - time.Duration(float64(elapsed)*p.slowdown)
}

// advantage is how many frames this node is ahead of the slowest player.
func (s *session) advantage() float64 {
	most, found := 0.0, false
	for _, p := range s.peers {
		if y := &p.sync; p.seat >= 0 && y.mutual && s.now-y.at < syncLifetime && (!found || y.offset() > most) {
			most, found = y.offset(), true
		}
	}
	return most
}

// noise is about how much jitter alone adds to the largest of several offsets. If that
// were taken for an advantage, even the slowest player would slow down.
func (s *session) noise() float64 {
	var jitter time.Duration
	others := 0.0
	for _, p := range s.peers {
		if p.seat >= 0 {
			jitter, others = max(jitter, p.link.Stats().Jitter), others+1
		}
	}
	return float64(jitter) / float64(s.timeline.interval) * math.Sqrt(math.Log(max(others, 1))) / 3
}

// behind is how far this node, on its way in, will trail the players after elapsed.
func (s *session) behind(elapsed time.Duration) time.Duration {
	for _, p := range s.peers {
		if y := &p.sync; p.seat >= 0 && y.at != 0 {
			gap := time.Duration((y.position - s.position()) * float64(s.timeline.interval))
			return max(gap+s.now-y.at+p.link.Stats().RTT/2-elapsed, 0)
		}
	}
	return 0
}
