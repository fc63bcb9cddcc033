package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
)

// Rooms is the collector of what happens inside rooms, summed over all that were added.
// Figures of single clients go into histograms, once for each second of game time.
type Rooms struct {
	all                       []prometheus.Collector
	peers, entities           prometheus.Gauge
	tick, rtt, jitter, margin prometheus.Observer
	lossDown, lossUp, queued  prometheus.Observer
	ofRoom                    []total[tickwire.RoomStats]
	ofPeer                    []total[tickwire.PeerStats]
	watched                   watched
}

// total is a counter, and where to read it.
type total[S any] struct {
	prometheus.Counter
	read func(*S) uint64
}

func addTotals[S any](totals []total[S], now, was *S) {
	for _, t := range totals {
		// A client's counts start again when it reloads.
		if now, was := t.read(now), t.read(was); now > was {
			t.Add(float64(now - was))
		}
	}
}

func (m *Rooms) gauge(name, help string) prometheus.Gauge {
	g := prometheus.NewGauge(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help})
	m.all = append(m.all, g)
	return g
}

func (m *Rooms) counter(name, help string) prometheus.Counter {
	c := prometheus.NewCounter(prometheus.CounterOpts{Namespace: namespace, Name: name + "_total", Help: help})
	m.all = append(m.all, c)
	return c
}

func (m *Rooms) histogram(name, help string, buckets ...float64) prometheus.Observer {
	h := prometheus.NewHistogram(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets})
	m.all = append(m.all, h)
	return h
}

// NewRooms returns a collector with no rooms.
func NewRooms() *Rooms {
	m := &Rooms{}
	gauge, counter, histogram := m.gauge, m.counter, m.histogram
	m.watched = m.newWatched()
	m.peers, m.entities = gauge("room_peers", "Peers that have joined a room."), gauge("room_entities", "Live entities.")
	m.tick = histogram("room_tick_duration_seconds", "How long a tick took, sending included.", prometheus.ExponentialBuckets(0.000125, 2, 11)...)
	m.rtt = histogram("client_round_trip_seconds", "Clients' round trips.", .01, .025, .05, .075, .1, .15, .2, .3, .5, 1)
	m.jitter = histogram("client_jitter_seconds", "Clients' jitter.", .001, .0025, .005, .01, .025, .05, .1)
	m.margin = histogram("client_input_margin_seconds", "How long before their ticks inputs arrived.", 0, .005, .01, .025, .05, .1, .25)
	m.lossDown = histogram("client_down_loss_ratio", "The share of recent packets lost towards a client.", 0, .01, .02, .05, .1, .2, .5)
	m.lossUp = histogram("client_up_loss_ratio", "The share of recent packets lost from a client.", 0, .01, .02, .05, .1, .2, .5)
	m.queued = histogram("client_queued_bytes", "Messages waiting to be sent to a client, or acknowledged.", prometheus.ExponentialBuckets(256, 4, 7)...)
	type room = tickwire.RoomStats
	m.ofRoom = []total[room]{
		{counter("room_ticks", "Ticks run."), func(s *room) uint64 { return s.Ticks }},
		{counter("room_ticks_slipped", "Ticks by which game time fell back."), func(s *room) uint64 { return s.TicksSlipped }},
		{counter("room_inputs", "Players' inputs that came in time."), func(s *room) uint64 { return s.Inputs }},
		{counter("room_inputs_missed", "Players' inputs that had to be guessed."), func(s *room) uint64 { return s.InputsMissed }},
		{counter("room_commands", "Commands handled."), func(s *room) uint64 { return s.Commands }},
		{counter("room_commands_dropped", "Commands forbidden or over their rate."), func(s *room) uint64 { return s.CommandsDropped }},
		{counter("room_jobs_refused", "Calls of Go that met a full queue."), func(s *room) uint64 { return s.JobsRefused }},
		{counter("room_events_dropped", "Events past the limit for one handler."), func(s *room) uint64 { return s.EventsDropped }},
		{counter("room_rewinds", "Lag-compensated looks at the past."), func(s *room) uint64 { return s.Rewinds }},
		{counter("room_views_clamped", "Inputs that claimed an implausible view."), func(s *room) uint64 { return s.ViewsClamped }},
		{counter("room_values_clamped", "Values out of range or NaN."), func(s *room) uint64 { return s.Clamped }},
		{counter("room_malformed", "Inputs and messages that could not be read."), func(s *room) uint64 { return s.Malformed }},
		{counter("room_violations", "Violations reported."), func(s *room) uint64 { return s.Violations }},
		{counter("room_refusals", "Clients that a room turned away."), func(s *room) uint64 { return s.Refused }},
	}
	type peer = tickwire.PeerStats
	m.ofPeer = []total[peer]{
		{counter("room_snapshots", "Snapshots sent."), func(s *peer) uint64 { return s.Snapshots }},
		{counter("room_snapshots_skipped", "Snapshots that a budget or congestion left no room for."), func(s *peer) uint64 { return s.SnapshotsSkipped }},
		{counter("room_resends", "Pieces of reliable messages sent again."), func(s *peer) uint64 { return s.Resends }},
	}
	return m
}

// Add counts a room until it closes. Call it while setting the room up, as in
// host.Config.Open. It is safe for concurrent use.
func (m *Rooms) Add(room *tickwire.Room) {
	var was tickwire.RoomStats
	peers := map[tickwire.PeerID]*tickwire.PeerStats{}
	var scratch tickwire.PeerStats
	var now tickwire.RoomStats
	settle := func() {
		addTotals(m.ofRoom, &now, &was)
		m.peers.Add(float64(now.Peers - was.Peers))
		m.entities.Add(float64(now.Entities - was.Entities))
		was = now
	}
	room.OnLeave(func(p *tickwire.Peer, _ error) { delete(peers, p.ID()) })
	room.OnTick(func(*tickwire.Step) {
		if now = room.Stats(); now.Ticks > 1 {
			m.tick.Observe(now.TickTime.Seconds())
		}
		if now.Ticks%uint64(room.TickRate()) != 0 {
			return
		}
		settle()
		for p := range room.Peers() {
			if p.Bot() || p.Away() {
				continue
			}
			if peers[p.ID()] == nil {
				peers[p.ID()] = new(tickwire.PeerStats)
			}
			scratch = p.Stats()
			m.observe(&scratch, peers[p.ID()])
			*peers[p.ID()] = scratch
		}
	})
	vacate := func() {
		now.Peers, now.Entities = 0, 0
		settle()
	}
	room.OnClose(func() {
		now = room.Stats()
		vacate()
	})
	drive.Swap[drive.Room](room, stopWatcher{drive.Core[drive.Room](room), vacate})
}

// stopWatcher hears of a room's end even after a panic, when no close handler runs.
type stopWatcher struct {
	drive.Room
	stopped func()
}

func (w stopWatcher) Stop(now time.Duration, why drive.Goodbye) error {
	defer w.stopped()
	return w.Room.Stop(now, why)
}

func (m *Rooms) observe(now, was *tickwire.PeerStats) {
	addTotals(m.ofPeer, now, was)
	m.rtt.Observe(now.RTT.Seconds())
	m.jitter.Observe(now.Jitter.Seconds())
	m.lossDown.Observe(now.LossOut)
	m.lossUp.Observe(now.LossIn)
	m.queued.Observe(float64(now.QueuedBytes))
	if now.Inputs > 0 {
		m.margin.Observe(now.InputMargin.Seconds())
	}
}

// Describe implements prometheus.Collector.
func (m *Rooms) Describe(out chan<- *prometheus.Desc) {
	for _, c := range m.all {
		c.Describe(out)
	}
}

// Collect implements prometheus.Collector. It waits for no room.
func (m *Rooms) Collect(out chan<- prometheus.Metric) {
	for _, c := range m.all {
		c.Collect(out)
	}
}
