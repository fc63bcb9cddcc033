package host

import (
	"slices"
	"strings"
	"time"

	"github.com/tickwire/tickwire/transport"
)

// Stats describes a server. Counts of type uint64 only ever grow.
type Stats struct {
	// Sessions is how many clients hold a place, and Away how many of those are silent.
	Sessions, Away int
	Draining       bool
	// Opened counts sessions, and Refused the clients turned away before any room saw them.
	Opened, Refused uint64
	// Resumes counts moves to a new connection, and Timeouts sessions going away.
	Handshakes, Resumes, Timeouts, Transfers uint64
	RoomPanics                               uint64
	// HelloTimeouts counts connections that finished a handshake and then asked for no session.
	HelloTimeouts uint64
	// TokensForgotten counts used tokens that left a full record early, and so could be used again.
	TokensForgotten uint64
	// Evicted counts HTTP connections that were closed to make room for newer ones, and
	// Stalled the HTTP answers that a client did not read in time.
	Evicted, Stalled uint64
	// Work covers all rooms, those that have ended too.
	Work
	Dropped Drops
	// Transports has an entry for each name, in order.
	Transports []TransportStats
	// Rooms is in order of name.
	Rooms []RoomStats
}

// Work is what rooms have cost.
type Work struct {
	// Steps counts the times that a room ran, which is about once a tick, and Overruns
	// those that took longer than a tick. Busy is the time spent in them.
	Steps, Overruns uint64
	Busy            time.Duration
}

func (w *Work) add(room RoomStats) {
	w.Steps, w.Overruns, w.Busy = w.Steps+room.Steps, w.Overruns+room.Overruns, w.Busy+room.Busy
}

// RoomStats describes one room.
type RoomStats struct {
	Name     string
	Sessions int
	Tick     uint64
	Work
}

// Drops counts the datagrams that the server threw away, by cause.
type Drops struct {
	// Malformed ones have an impossible form, and Forged ones fail authentication.
	Malformed, Forged uint64
	// Replayed ones were seen before, and Stray ones belong to no connection.
	Replayed, Stray uint64
	// These carry a token that is too old, is for another server, or has been used.
	Expired, Elsewhere, Spent uint64
	// Limited ones are over a handshake limit, and Overflowed ones met a full room's inbox.
	Limited, Overflowed uint64
}

// TransportStats describes all of a server's transports of one name.
type TransportStats struct {
	Name                           string
	PacketsReceived, BytesReceived uint64
	// What is sent includes the datagrams that then failed.
	PacketsSent, BytesSent uint64
	// WriteErrors counts datagrams, each of which is treated as lost.
	ReadErrors, WriteErrors uint64
	// Counters is for transports that hold a connection for each client.
	transport.Counters
}

// Stats returns the server's figures. It does not wait for any room.
func (s *Server) Stats() Stats {
	gate := s.gate.Stats()
	stats := Stats{
		Sessions: gate.Sessions, Away: gate.Away, Draining: s.draining.Load(),
		Opened: gate.Opened, Refused: gate.Refused + gate.Denied, Handshakes: gate.Handshakes,
		Resumes: gate.Resumed, Timeouts: gate.Timeouts, Transfers: gate.Transfers,
		RoomPanics: gate.RoomPanics, HelloTimeouts: gate.HelloTimeouts, TokensForgotten: gate.TokensForgotten,
		Dropped: Drops(gate.Dropped),
	}
	s.web.addTo(&stats)
	var running []*runner
	s.mu.Lock()
	stats.Work = s.retired
	for _, r := range s.runners {
		running = append(running, r)
	}
	s.mu.Unlock()
	for _, r := range running {
		room := r.stats()
		stats.Rooms = append(stats.Rooms, room)
		stats.add(room)
	}
	slices.SortFunc(stats.Rooms, func(a, b RoomStats) int { return strings.Compare(a.Name, b.Name) })
	for _, k := range *s.sockets.Load() {
		i, found := slices.BinarySearchFunc(stats.Transports, k.Transport(), func(t TransportStats, name string) int {
			return strings.Compare(t.Name, name)
		})
		if !found {
			stats.Transports = slices.Insert(stats.Transports, i, TransportStats{Name: k.Transport()})
		}
		k.addTo(&stats.Transports[i])
	}
	return stats
}

func (r *runner) stats() RoomStats {
	room := r.room.Stats()
	return RoomStats{r.room.Name(), room.Sessions, r.tick.Load(), Work{room.Steps, room.Overruns, room.Busy}}
}

func (k *socket) addTo(t *TransportStats) {
	t.PacketsReceived += k.packetsIn.Load()
	t.BytesReceived += k.bytesIn.Load()
	t.PacketsSent += k.packetsOut.Load()
	t.BytesSent += k.bytesOut.Load()
	t.ReadErrors += k.readErrors.Load()
	t.WriteErrors += k.writeErrors.Load()
	if counted, ok := k.bare.(interface{ Counters() transport.Counters }); ok {
		c := counted.Counters()
		t.Connections += c.Connections
		t.Refused += c.Refused
		t.Expired += c.Expired
		t.Malformed += c.Malformed
		t.Dropped += c.Dropped
	}
}
