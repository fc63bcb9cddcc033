package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire/relay"
)

// Relay returns the collector of a relay's Stats.
func Relay(r *relay.Relay) prometheus.Collector {
	return collector(func(s sampler) {
		stats := r.Stats()
		s.gauge("relay_rooms", "Rooms that have a peer.", stats.Rooms, nil)
		s.gauge("relay_peers", "Peers that have joined a room.", stats.Peers, nil)
		s.counter("relay_joins", "Peers admitted.", stats.Joins, nil)
		s.counter("relay_moves", "Times that a peer changed address or transport.", stats.Moves, nil)
		s.counter("relay_expired", "Peers dropped for silence.", stats.Expired, nil)
		s.counter("relay_forwarded_packets", "Datagrams forwarded.", stats.Packets, nil)
		s.counter("relay_forwarded_bytes", "Bytes of datagrams forwarded.", stats.Bytes, nil)
		s.counter("relay_http_connections_evicted", "HTTP connections closed to make room for newer ones.", stats.Evicted, nil)
		s.counter("relay_http_answers_stalled", "HTTP answers that a client did not read in time.", stats.Stalled, nil)
		t := stats.Transports
		s.gauge("relay_connections", "Open WebSocket and WebTransport connections.", t.Connections, nil)
		s.counter("relay_connections_refused", "Connections turned away for a limit or their origin.", t.Refused, nil)
		s.counter("relay_connections_expired", "Connections closed as idle.", t.Expired, nil)
		s.counter("relay_connections_malformed", "Connections closed for a message that is no datagram.", t.Malformed, nil)
		s.counter("relay_connection_dropped_packets", "Datagrams lost to a connection's full queue or rate limit.", t.Dropped, nil)
		for cause, count := range map[string]uint64{
			"bad_ticket": stats.BadTickets, "expired_ticket": stats.ExpiredTickets, "no_room": stats.NoRoom, "limit": stats.OverLimit,
		} {
			s.counter("relay_refused", "Requests to join that were refused, by cause.", count, prometheus.Labels{"cause": cause})
		}
		for cause, count := range map[string]uint64{
			"malformed": stats.Malformed, "unproven": stats.Unproven, "no_recipient": stats.NoRecipient, "byte_limit": stats.OverByteLimit,
		} {
			s.counter("relay_dropped_packets", "Datagrams thrown away, by cause.", count, prometheus.Labels{"cause": cause})
		}
	})
}
