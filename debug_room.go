package tickwire

import (
	"slices"
	"time"
)

const (
	reportInterval = 250 * time.Millisecond
	// askInterval is short enough that a lease outlasts several lost asks.
	askInterval = 500 * time.Millisecond
	// A tool with this much unacknowledged is sent no more, and after toolPatience the
	// room stops looking on its behalf.
	maxToolBacklog = 32 << 10
	maxToolReports = 8 // for each watch
	toolPatience   = 5 * time.Second

	maxReportedPeers = 1024
	maxReportedRooms = 256
)

// observer is a room's state while it is watched. The methods that the rest of the room
// calls do nothing on a nil one, which is all that an unwatched room pays.
type observer struct {
	room     *Room
	watchers []*watcher
	sampled  time.Duration
	ledger   *ledgerLayout
	encoded  []byte
}

// watcher is the room's end of a Watch, with what has gathered since its last report.
type watcher struct {
	*Watch
	// tool is nil for a Watch on the server itself. A reload gives a tool another link,
	// which has no watches.
	tool     *connection
	toolFrom time.Duration
	reported time.Duration
	due      bool

	busy, slowest time.Duration
	steps         int
	events        eventLog
	bytes         byteTally
}

// probe is what a watched room keeps for one client.
type probe struct {
	asked  time.Duration
	claims ClientClaims
	shots  []pendingShot
	meter  *byteMeter // only while someone wants its bytes
}

func (r *Room) addWatcher(w *watcher) {
	if r.observer == nil {
		r.observer = &observer{room: r, sampled: r.now}
	}
	w.reported = r.now
	r.observer.watchers = append(r.observer.watchers, w)
}

func (w *watcher) over() bool {
	return w.closed || w.tool != nil && (w.tool.stage == connClosed || w.tool.since != w.toolFrom)
}

func (w *watcher) keepingUp() bool {
	c := w.tool
	return c == nil || !c.away && c.link.Unacked() < maxToolReports*len(c.watches) && c.link.ChannelStats(channelDebug).QueuedBytes < maxToolBacklog
}

// stalled watchers gather nothing.
func (w *watcher) stalled(now time.Duration) bool { return now-w.reported > toolPatience }

func (o *observer) noteSpent(d time.Duration) {
	if o == nil {
		return
	}
	for _, w := range o.watchers {
		w.busy, w.slowest, w.steps = w.busy+d, max(w.slowest, d), w.steps+1
	}
}

// observe runs after the beats of each Advance.
func (o *observer) observe() {
	if o != nil && o.room.now-o.sampled >= reportInterval-o.room.interval()/2 {
		o.sample()
	}
}

func (o *observer) sample() {
	r := o.room
	o.watchers = slices.DeleteFunc(o.watchers, (*watcher).over)
	o.tallyBytes(r.now - o.sampled)
	o.sampled = r.now
	// This is settled first, so that one of a tool's watches cannot starve the next.
	for _, w := range o.watchers {
		w.due = w.keepingUp()
	}
	looking := false
	for _, w := range o.watchers {
		if w.due && !w.closed {
			o.deliver(w)
		}
		looking = looking || !w.stalled(r.now)
	}
	for _, c := range r.conns {
		if c.stage == connPlaying && !c.tool {
			o.attend(c, looking)
		}
	}
	if len(o.watchers) == 0 {
		r.observer = nil
	}
}

// attend keeps a client's claims coming, or lets them lapse.
func (o *observer) attend(c *connection, looking bool) {
	now := o.room.now
	if !looking {
		c.viewer.Measure(false)
		c.probe = nil
		return
	}
	if c.probe == nil {
		c.probe = &probe{asked: now - askInterval}
	}
	if now-c.probe.asked > askInterval-reportInterval/2 && !c.away {
		// Unreliable, so that it is never among the lost messages that the game is told of.
		_ = c.post(channelUnreliable, messageDebug, []byte{debugAsk})
		c.probe.asked = now
	}
	o.meter(c)
	o.expireShots(c)
}

func (o *observer) deliver(w *watcher) {
	r := o.room
	m := watchReport{w.number, DebugReport{
		Room: r.Name(), At: r.now, Tick: r.tick, TimeScale: r.scale, Controls: r.config.DebugControls, Stats: r.Stats(),
		MeanTick: w.busy / time.Duration(max(w.steps, 1)), LongestTick: w.slowest,
		Events: w.events.list, EventsDropped: w.events.dropped,
	}}
	report := &m.Report
	report.Rooms = r.host.Rooms()
	slices.Sort(report.Rooms)
	report.Rooms = report.Rooms[:min(len(report.Rooms), maxReportedRooms)]
	report.Peers = make([]PeerReport, 0, min(report.Stats.Peers, maxReportedPeers+1))
	for p := range r.Peers() {
		if len(report.Peers) < maxReportedPeers || p.id == w.query.Peer {
			report.Peers = append(report.Peers, p.debugReport())
		}
	}
	report.Bytes, report.BytesSpan = o.takeBytes(w)
	r.inspect(w.query, report)
	w.reported, w.busy, w.slowest, w.steps, w.events = r.now, 0, 0, 0, eventLog{}
	if w.tool == nil {
		w.handle(report)
		return
	}
	for o.encoded = appendDebug(o.encoded[:0], debugReport, &m); len(o.encoded) > MaxMessage; {
		// Only long specs on many peers, or a game of very many fields, come to this.
		report.EventsDropped += uint64(len(report.Events))
		report.Peers, report.Bytes, report.Events = report.Peers[:len(report.Peers)/2], report.Bytes[:len(report.Bytes)/2], nil
		o.encoded = appendDebug(o.encoded[:0], debugReport, &m)
	}
	_ = w.tool.post(channelDebug, messageDebug, o.encoded) // a full queue costs the tool a report
}

func (p *Peer) debugReport() PeerReport {
	report := PeerReport{ID: p.id, Player: p.player, Bot: p.bot, Away: p.away, Stats: p.Stats()}
	if c := p.conn; c != nil {
		report.Up, report.Down = c.shape.up, c.shape.down
		if c.probe != nil {
			report.Claims = c.probe.claims
		}
	}
	return report
}
