package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire/rollback"
)

// Rollback is the collector of one rollback session. The zero value is ready to use.
type Rollback struct {
	mu    sync.Mutex
	stats rollback.Stats
}

// Observe takes the session's figures. Call it from the game's loop, with
// session.Stats(), as often as they should be fresh.
func (m *Rollback) Observe(stats rollback.Stats) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stats = stats
}

// Describe implements prometheus.Collector.
func (m *Rollback) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(m, out) }

// Collect implements prometheus.Collector.
func (m *Rollback) Collect(out chan<- prometheus.Metric) {
	m.mu.Lock()
	s := m.stats
	m.mu.Unlock()
	emit := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(namespace+"_rollback_"+name, help, nil, nil), kind, value)
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	emit(counter, "frames_total", "Frames run.", float64(s.Frame))
	emit(counter, "rollbacks_total", "Rollbacks.", float64(s.Rollbacks))
	emit(counter, "replayed_frames_total", "Frames that rollbacks ran again.", float64(s.Replayed))
	emit(counter, "stalled_frames_total", "Frames on which the game waited.", float64(s.Stalled))
	emit(counter, "desyncs_total", "Desyncs reported.", float64(s.Desyncs))
	emit(gauge, "depth_frames", "How far the last rollback went back.", float64(s.LastDepth))
	emit(gauge, "advantage_frames", "How far this node is ahead of the slowest player.", s.Advantage)
	emit(gauge, "input_delay_frames", "The first local player's input delay.", float64(s.Delay))
	emit(gauge, "bridge_delay_frames", "The delay that the Lag Bridge is carrying.", float64(s.Bridge.Delay))
	emit(gauge, "round_trip_seconds", "The longest round trip to a player.", s.RTT.Seconds())
}
