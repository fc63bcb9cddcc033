package client

import (
	"math"
	"time"

	"github.com/tickwire/tickwire/internal/clock"
	"github.com/tickwire/tickwire/internal/proto"
)

const (
	// A client runs far enough ahead that an input misses its tick with at most
	// missRisk, and draws far enough behind that it extrapolates with proto.ExtrapolationRisk.
	missRisk       = 0.0005
	maxInputSpares = 6
	// maxSpareTime caps what waiting for spare packets may add at a low tick rate.
	maxSpareTime = 150 * time.Millisecond

	// safety covers the rounding of reports to milliseconds.
	safety = 2 * time.Millisecond
	// Until it has settledSamples, an estimate of transit is padded by caution.
	settledSamples = 32
	caution        = 25 * time.Millisecond
	// Each missed input adds to the lead, up to maxPenalty, which then wears off. That
	// answers what the estimates cannot see, such as losses in bursts.
	maxPenalty  = 60 * time.Millisecond
	penaltyLife = 4 * time.Second
	// maxFrame is the longest frame that is planned for. A longer one is a hitch.
	maxFrame = 125 * time.Millisecond
)

// pacing decides how far ahead of the server a client ticks, and how far behind it draws.
type pacing struct {
	sync          clock.Sync
	timeline      clock.Timeline
	snapshotEvery uint64
	up, down      clock.Transit
	ahead, behind clock.Follower

	pings    [16]ping
	lastPing uint8
	// pingUp is the last ping's transit, which no error in the timeline affects.
	pingUp time.Duration

	frame, lastFrame time.Duration
	penalty          time.Duration
	missed           uint8
	sampledTick      uint64
	sampledAt        time.Duration
}

type ping struct {
	number  uint8
	sent    time.Duration
	waiting bool
}

func (p *pacing) ready() bool { return p.snapshotEvery != 0 && p.sync.Ready() }

// mayHurry reports whether an extra ping leaves room for the usual ones. On a long link, more would be
// forgotten before their answers came.
func (p *pacing) mayHurry() bool { return int(p.lastPing) < len(p.pings)/2 }

func (p *pacing) startPing(now time.Duration) uint8 {
	p.lastPing++
	p.pings[int(p.lastPing)%len(p.pings)] = ping{p.lastPing, now, true}
	return p.lastPing
}

func (p *pacing) finishPing(at time.Duration, f *proto.Feedback) {
	asked := &p.pings[int(f.Ping)%len(p.pings)]
	if asked.waiting && asked.number == f.Ping {
		asked.waiting = false
		p.sync.Add(asked.sent, f.Arrived, f.Answered, at)
		p.pingUp = f.Arrived - asked.sent
		p.up.Add(p.pingUp)
		p.down.Add(at - f.Answered)
	}
}

func (p *pacing) setTimeline(body []byte) error {
	believed, scheduled := p.timeline.Due(p.sampledTick)
	if err := p.timeline.Parse(body); err != nil {
		return err
	}
	due, ok := p.timeline.Due(p.sampledTick)
	overdue := scheduled && (!ok || due-believed > clock.MaxSpread)
	// While news of a delay was held up, inputs seemed quicker than they were. A lead that
	// rests on them can be too short to send any input, which leaves only pings to mend it.
	if overdue && p.ready() && p.pingUp > p.up.Slow() {
		p.up = clock.Transit{}
		p.up.Add(p.pingUp)
	}
	return nil
}

func (p *pacing) noteSnapshot(at time.Duration, tick uint64) {
	// A queue that empties in a burst is one event, not a verdict on the link.
	const burst = time.Millisecond
	if !p.ready() || tick == p.sampledTick || at-p.sampledAt < burst {
		return
	}
	p.sampledTick, p.sampledAt = tick, at
	if due, ok := p.timeline.Due(tick); ok && p.timeline.Rate(at+p.sync.Offset()) > 0 {
		p.down.Add(at - due)
	}
}

// noteFrame keeps a frame time that most frames beat: it rises quickly and falls slowly.
func (p *pacing) noteFrame(now time.Duration) {
	elapsed := now - p.lastFrame
	first := p.lastFrame == 0
	p.lastFrame = now
	switch {
	case first:
	case p.frame == 0:
		p.frame = min(elapsed, maxFrame)
	case elapsed > p.frame:
		p.frame += (min(elapsed, maxFrame) - p.frame) / 4
	default:
		p.frame -= (p.frame - elapsed) / 32
	}
	p.penalty -= time.Duration(float64(p.penalty) * min(float64(elapsed)/float64(penaltyLife), 1))
}

func (c *Client) takeFeedback(at time.Duration, sequence uint64, f *proto.Feedback) {
	p := &c.pace
	if f.HasPong {
		p.finishPing(at, f)
	}
	c.noteEnded(f.Ended)
	if !p.ready() || c.tick == 0 {
		return
	}
	c.presses.done = min(max(c.presses.done, f.PressesDone), c.presses.stamped.Latest())
	if f.HasMargin && f.Margin > time.Second {
		// A long delay has ended. So far ahead, the notes may not reach back to the tick
		// that was measured, and then only pings can correct the lead.
		p.sync.Hurry()
	}
	tick := proto.ExpandTick(uint64(f.InputTick), c.tick)
	measured := tick + uint64(int8(f.MarginTick-uint8(tick)))
	if note := c.note(measured); f.HasMargin && note != nil && note.sends == 1 {
		if due, ok := p.timeline.Due(measured); ok {
			c.stats.InputMargin = f.Margin
			p.up.Add(due - f.Margin - note.sent)
		}
	}
	if sequence < c.uplink.feedbackSequence {
		return
	}
	c.uplink.feedbackSequence = sequence
	if f.HasInput && tick <= c.tick {
		c.uplink.acked = tick
	}
	if f.Missed != p.missed {
		p.missed, c.missedAt = f.Missed, undated
		p.penalty = min(p.penalty+c.interval()/2, maxPenalty)
	}
}

// undated is missedAt until a snapshot says how far the server had got.
const undated = math.MaxUint64

// dateMisses takes the ticks of a new snapshot and of the one before. The count of misses
// wraps, so it cannot vouch for a long gap between them.
func (c *Client) dateMisses(before, tick uint64) {
	unsure := before != 0 && tick-before >= max(proto.MissedModulus, 2*c.pace.snapshotEvery)
	if c.missedAt == undated || unsure {
		c.missedAt = tick
	}
}

// missedLately reports whether a guess may explain what this reconciliation changed. An
// entity's state can come a snapshot after the news of the guess.
func (c *Client) missedLately() bool {
	return c.missedAt != 0 && c.settledBefore-min(c.settledBefore, c.pace.snapshotEvery) <= c.missedAt
}

// positionAt is the timeline's, unless snapshots have come of ticks that are beyond that. News of
// a pause's end can be seconds behind them, and until it comes they are the only clock.
func (c *Client) positionAt(serverTime time.Duration) float64 {
	timeline, newest := &c.pace.timeline, float64(c.receiver.Newest())
	if timeline.Position(c.ServerClock()+clock.JumpError) < newest {
		return max(timeline.Position(serverTime), newest)
	}
	return timeline.Position(serverTime)
}

func (c *Client) interval() time.Duration { return time.Second / time.Duration(c.TickRate) }

func padding(t *clock.Transit) time.Duration {
	if t.Samples() < settledSamples {
		return caution
	}
	return 0
}

// leadOffset is what to add to the local clock to get the server's time of the tick
// that should be run now.
func (c *Client) leadOffset(loss float64) time.Duration {
	p := &c.pace
	frame := p.frame
	if frame == 0 {
		frame = time.Second / 60
	}
	// A tick waits up to a frame to be run. With no loss nothing may be late. With
	// loss the last spare packet is seldom needed, so it need only usually be in time.
	lead := p.up.Slow() + frame + safety
	if spares := clock.Spares(loss, missRisk, maxInputSpares); spares > 0 {
		waiting := min(time.Duration(spares)*max(c.interval(), frame), maxSpareTime)
		lead = max(lead, p.up.Usual()+waiting+frame*3/4)
	}
	return lead + padding(&p.up) + p.penalty
}

// viewOffset is what to add to the local clock to get the server's time of the moment
// that should be drawn now.
func (c *Client) viewOffset(loss float64) time.Duration {
	p := &c.pace
	gap := time.Duration(p.snapshotEvery) * c.interval()
	if scale := c.TimeScale(); scale > 0 {
		gap = time.Duration(float64(gap) / scale)
	}
	delay := p.down.Slow() + gap + safety
	if spares := clock.Spares(loss, proto.ExtrapolationRisk, proto.MaxViewSpares); spares > 0 {
		delay = max(delay, p.down.Usual()+gap+min(time.Duration(spares)*gap, maxSpareTime)+safety)
	}
	return -max(delay+padding(&p.down), p.down.Usual()+c.Interpolation)
}

// seek chooses the moment at which others are drawn on this frame.
func (c *Client) seek(loss float64) {
	followed, _ := c.pace.behind.Follow(c.now, c.viewOffset(loss))
	newest := float64(c.receiver.Newest())
	position := c.positionAt(followed)
	// The drawn moment never goes back. So it stops short of ticks that the server may
	// turn out not to have run, as when it has stalled.
	if position = min(position, newest+float64(c.TickRate)/4); c.noInterpolation {
		position = newest
	}
	if c.watch.on && c.drawnTick == 0 {
		position = newest // it holds its first snapshot, sooner than draw the nothing before that
	}
	if c.seekEnd(position) {
		return
	}
	whole, fraction := math.Modf(position + 1.0/512)
	view := c.receiver.Seek(uint64(whole), uint8(fraction*256))
	if c.drawnTick = float64(view.Tick) + float64(view.Fraction)/256; c.drawnTick > newest {
		c.stats.Extrapolated++
	}
}
