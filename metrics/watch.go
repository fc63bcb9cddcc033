package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire"
)

// watched is the figures that a room gathers only while it is watched.
type watched struct {
	offset, lead, delay prometheus.Observer
	claims              []total[tickwire.ClientClaims]
	bytes               *prometheus.CounterVec
}

func (m *Rooms) newWatched() watched {
	type claims = tickwire.ClientClaims
	delays := []float64{.025, .05, .075, .1, .15, .2, .3, .5}
	bytes := prometheus.NewCounterVec(prometheus.CounterOpts{
		Namespace: namespace, Name: "room_traffic_bytes_total", Help: "Where the bytes of watched rooms went.",
	}, []string{"direction", "group", "name", "field"})
	m.all = append(m.all, bytes)
	return watched{
		bytes:  bytes,
		offset: m.histogram("client_claimed_clock_change_seconds", "How far clients say that their clock offset moved between reports.", .001, .005, .025, .1),
		lead:   m.histogram("client_claimed_input_lead_seconds", "How far ahead of the server clients say that they tick.", delays...),
		delay:  m.histogram("client_claimed_interpolation_delay_seconds", "How far behind the server clients say that they draw.", delays...),
		claims: []total[claims]{
			{m.counter("client_claimed_frames", "Frames that clients say they drew."), func(c *claims) uint64 { return c.Frames }},
			{m.counter("client_claimed_extrapolated_frames", "Those beyond the newest snapshot."), func(c *claims) uint64 { return c.Extrapolated }},
			{m.counter("client_claimed_corrections", "Corrections that clients say they made."), func(c *claims) uint64 { return c.Corrections }},
			{m.counter("client_claimed_resyncs", "Jumps of their tick that clients say they made."), func(c *claims) uint64 { return c.Resyncs }},
		},
	}
}

// Watch adds what a room gathers only for a watcher: its clients' claims and, if bytes
// is set, where its bytes go. That costs tick time, and a modified client can claim
// anything, so use it on a sample of rooms. Call it beside Add.
func (m *Rooms) Watch(room *tickwire.Room, bytes bool) {
	last := map[tickwire.PeerID]tickwire.ClientClaims{}
	room.OnLeave(func(p *tickwire.Peer, _ error) { delete(last, p.ID()) })
	room.Watch(func(report *tickwire.DebugReport) {
		for i := range report.Peers {
			p := &report.Peers[i]
			if was := last[p.ID]; p.Claims.At != was.At && room.Peer(p.ID) != nil {
				m.watched.observe(&p.Claims, &was)
				last[p.ID] = p.Claims
			}
		}
		for _, count := range report.Bytes {
			direction := "down"
			if count.Up {
				direction = "up"
			}
			m.watched.bytes.WithLabelValues(direction, count.Group, count.Name, count.Field).Add(max(count.Bytes, 0))
		}
	}).SetQuery(tickwire.DebugQuery{Bytes: bytes})
}

func (w *watched) observe(now, was *tickwire.ClientClaims) {
	addTotals(w.claims, now, was)
	w.lead.Observe(now.InputLead.Seconds())
	w.delay.Observe(now.InterpolationDelay.Seconds())
	// Each client's clock has its own origin, so only a change of offset means anything.
	if was.At != 0 {
		w.offset.Observe((now.ClockOffset - was.ClockOffset).Abs().Seconds())
	}
}
