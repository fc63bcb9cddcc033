package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire/host"
)

// Server returns the collector of a server's Stats, for Handler or for a registry of
// your own.
func Server(server *host.Server) prometheus.Collector {
	return collector(func(s sampler) {
		stats := server.Stats()
		draining := 0
		if stats.Draining {
			draining = 1
		}
		s.gauge("draining", "1 once the server refuses new players.", draining, nil)
		s.gauge("rooms", "Rooms that are open.", len(stats.Rooms), nil)
		s.gauge("sessions", "Clients that hold a place in a room.", stats.Sessions, nil)
		s.gauge("sessions_away", "Sessions that are silent, and held for their client's return.", stats.Away, nil)
		s.counter("handshakes", "Handshakes completed.", stats.Handshakes, nil)
		s.counter("sessions_opened", "Sessions begun.", stats.Opened, nil)
		s.counter("sessions_refused", "Clients turned away before any room saw them.", stats.Refused, nil)
		s.counter("http_connections_evicted", "HTTP connections closed to make room for newer ones.", stats.Evicted, nil)
		s.counter("http_answers_stalled", "HTTP answers that a client did not read in time.", stats.Stalled, nil)
		s.counter("hello_timeouts", "Connections that finished a handshake and asked for no session.", stats.HelloTimeouts, nil)
		s.counter("tokens_forgotten", "Used tokens that left a full record before they expired.", stats.TokensForgotten, nil)
		s.counter("sessions_resumed", "Moves of a session to a new connection.", stats.Resumes, nil)
		s.counter("session_timeouts", "Times that a session went silent.", stats.Timeouts, nil)
		s.counter("session_transfers", "Players handed to another room.", stats.Transfers, nil)
		s.counter("room_panics", "Rooms ended by a panic.", stats.RoomPanics, nil)
		s.counter("room_steps", "Times that a room ran, about once a tick.", stats.Steps, nil)
		s.counter("room_overruns", "Steps that took longer than a tick.", stats.Overruns, nil)
		s(prometheus.CounterValue, "room_busy_seconds_total", "Time spent in steps.", stats.Busy.Seconds(), nil)

		d := stats.Dropped
		for cause, count := range map[string]uint64{
			"malformed": d.Malformed, "forged": d.Forged, "replayed": d.Replayed, "stray": d.Stray,
			"token_expired": d.Expired, "token_elsewhere": d.Elsewhere, "token_spent": d.Spent,
			"rate_limited": d.Limited, "inbox_full": d.Overflowed,
		} {
			s.counter("dropped_packets", "Datagrams thrown away, by cause.", count, prometheus.Labels{"cause": cause})
		}
		for _, t := range stats.Transports {
			sampleTransport(s, t)
		}
	})
}

func sampleTransport(s sampler, t host.TransportStats) {
	name := prometheus.Labels{"transport": t.Name}
	s.counter("received_packets", "Datagrams received.", t.PacketsReceived, name)
	s.counter("received_bytes", "Bytes of datagrams received.", t.BytesReceived, name)
	s.counter("sent_packets", "Datagrams sent.", t.PacketsSent, name)
	s.counter("sent_bytes", "Bytes of datagrams sent.", t.BytesSent, name)
	s.counter("read_errors", "Reads that failed.", t.ReadErrors, name)
	s.counter("write_errors", "Datagrams that could not be written.", t.WriteErrors, name)
	s.gauge("connections", "Open connections, for transports that have them.", t.Connections, name)
	s.counter("connections_refused", "Connections turned away for a limit or their origin.", t.Refused, name)
	s.counter("connections_expired", "Connections closed as idle.", t.Expired, name)
	s.counter("connections_malformed", "Connections closed for a message that is no datagram.", t.Malformed, name)
	s.counter("connection_dropped_packets", "Datagrams lost to a connection's full queue or rate limit.", t.Dropped, name)
}
