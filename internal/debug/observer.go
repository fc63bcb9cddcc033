package debug

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/server"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/report"
)

const (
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

// observer is a room's state while it is watched.
type observer struct {
	room     *Debugger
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
	tool     *conn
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
	claims report.ClientClaims
	shots  []pendingShot
	meter  *byteMeter // only while someone wants its bytes
}

func (r *Debugger) addWatcher(w *watcher) {
	if r.observer == nil {
		r.observer = &observer{room: r, sampled: r.Now}
	}
	w.reported = r.Now
	r.observer.watchers = append(r.observer.watchers, w)
}

func (w *watcher) over() bool {
	return w.closed || w.tool != nil && (w.tool.Phase == server.Closed || w.tool.Since != w.toolFrom)
}

func (w *watcher) keepingUp() bool {
	c := w.tool
	return c == nil || !c.Away && c.Link.Unacked() < maxToolReports*len(c.watches) && c.Link.ChannelStats(proto.ChannelDebug).QueuedBytes < maxToolBacklog
}

// stalled watchers gather nothing.
func (w *watcher) stalled(now time.Duration) bool { return now-w.reported > toolPatience }

func (o *observer) sample() {
	r := o.room
	o.watchers = slices.DeleteFunc(o.watchers, (*watcher).over)
	o.tallyBytes(r.Now - o.sampled)
	o.sampled = r.Now
	// This is settled first, so that one of a tool's watches cannot starve the next.
	for _, w := range o.watchers {
		w.due = w.keepingUp()
	}
	looking := false
	for _, w := range o.watchers {
		if w.due && !w.closed {
			o.deliver(w)
		}
		looking = looking || !w.stalled(r.Now)
	}
	for _, c := range r.conns {
		if c.Phase == server.Playing && !c.Tool {
			o.attend(c, looking)
		}
	}
	if len(o.watchers) == 0 {
		r.observer = nil
	}
}

// attend keeps a client's claims coming, or lets them lapse.
func (o *observer) attend(c *conn, looking bool) {
	now := o.room.Now
	if !looking {
		c.Viewer.Measure(false)
		c.probe = nil
		return
	}
	if c.probe == nil {
		c.probe = &probe{asked: now - askInterval}
	}
	if now-c.probe.asked > askInterval-proto.ReportInterval/2 && !c.Away {
		// Unreliable, so that it is never among the lost messages that the game is told of.
		_ = c.Post(proto.ChannelUnreliable, proto.MessageDebug, []byte{proto.OpAsk})
		c.probe.asked = now
	}
	o.meter(c)
	o.expireShots(c)
}

func (o *observer) deliver(w *watcher) {
	r := o.room
	m := watchReport{w.number, report.Debug{
		Room: r.Name(), Query: w.query, At: r.Now, Tick: r.Tick, TimeScale: r.Scale, Controls: r.Config.DebugControls, Stats: r.CurrentStats(),
		MeanTick: w.busy / time.Duration(max(w.steps, 1)), LongestTick: w.slowest,
		Events: w.events.list, EventsDropped: w.events.dropped,
	}}
	out := &m.Report
	out.Rooms = r.Host.Rooms()
	slices.Sort(out.Rooms)
	out.Rooms = out.Rooms[:min(len(out.Rooms), maxReportedRooms)]
	out.Peers = make([]report.PeerReport, 0, min(out.Stats.Peers, maxReportedPeers+1))
	for p := range r.Peers {
		if len(out.Peers) < maxReportedPeers || p.ID == w.query.Peer {
			out.Peers = append(out.Peers, r.describe(p, p.ID == w.query.Peer))
		}
	}
	out.Bytes, out.BytesSpan = o.takeBytes(w)
	r.inspect(w.query, out)
	w.reported, w.busy, w.slowest, w.steps, w.events = r.Now, 0, 0, 0, eventLog{}
	if w.tool == nil {
		w.handle(out)
		return
	}
	for o.encoded = proto.AppendDebug(o.encoded[:0], proto.OpReport, &m); len(o.encoded) > proto.MaxMessage; {
		// Only long specs on many peers, or a game of very many fields, come to this.
		out.EventsDropped += uint64(len(out.Events))
		out.Peers, out.Bytes, out.Events = out.Peers[:len(out.Peers)/2], out.Bytes[:len(out.Bytes)/2], nil
		o.encoded = proto.AppendDebug(o.encoded[:0], proto.OpReport, &m)
	}
	_ = w.tool.Post(proto.ChannelDebug, proto.MessageDebug, o.encoded) // a full queue costs the tool a report
}

const maxReportedDifferences = 16

func (r *Debugger) describe(p *world.Peer, queried bool) report.PeerReport {
	out := report.PeerReport{ID: p.ID, Player: p.Player, Bot: p.Bot, Away: p.Away, Stats: r.Player(p).Stats()}
	if c := connOf(p); c != nil {
		out.Up, out.Down = c.shape.up, c.shape.down
		out.Differing = len(c.Differences())
		if queried {
			out.Differences = slices.Clone(c.Differences()[:min(out.Differing, maxReportedDifferences)])
		}
		if c.probe != nil {
			out.Claims = c.probe.claims
		}
	}
	return out
}
