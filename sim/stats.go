package sim

import (
	"time"

	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/session"
)

// ServerStats counts a server's sessions, handshakes and dropped datagrams.
type ServerStats struct {
	// Connections, Sessions and Rooms exist now. Away is part of Sessions.
	Connections, Sessions, Away, Rooms int
	// Handshakes counts those completed, and Denied the requests that met the limit on
	// connections.
	Handshakes, Denied uint64
	// Opened counts sessions, and Refused the clients turned away before any room saw them.
	Opened, Refused uint64
	// Resumes counts moves to a new connection, and Timeouts sessions going away.
	Resumes, Timeouts, Transfers uint64
	RoomPanics                   uint64
	// These count every datagram, whoever sent it.
	PacketsSent, PacketsReceived, BytesSent, BytesReceived uint64
	Dropped                                                Drops
}

// ServerStats returns the server's counters.
func (w *World) ServerStats() ServerStats {
	s := w.gate.Stats()
	return ServerStats{
		Connections: s.Connections, Sessions: s.Sessions, Away: s.Away, Rooms: s.Rooms,
		Handshakes: s.Handshakes, Denied: s.Denied, Opened: s.Opened, Refused: s.Refused,
		Resumes: s.Resumed, Timeouts: s.Timeouts, Transfers: s.Transfers, RoomPanics: s.RoomPanics,
		PacketsSent: s.PacketsSent, PacketsReceived: s.PacketsReceived, BytesSent: s.BytesSent, BytesReceived: s.BytesReceived,
		Dropped: Drops(s.Dropped),
	}
}

// ClientStats counts a client's attempts, resumes and dropped datagrams.
type ClientStats struct {
	// Attempts counts the paths dialled, and Resumes the moves to a new one.
	Attempts, Resumes uint64
	// Timeouts counts the times that the session went away.
	Timeouts uint64
	// Unsendable counts payloads, as from Send or Tamper, that no client could have sent.
	Unsendable uint64
	Dropped    Drops
}

// Stats returns the counters of the client's connection.
func (c *Client) Stats() ClientStats {
	s := c.dialer.Stats()
	return ClientStats{Attempts: s.Attempts, Resumes: s.Resumes, Timeouts: s.Timeouts, Unsendable: s.Unsendable, Dropped: Drops(s.Dropped)}
}

// Drops counts the datagrams that were thrown away, by cause, as host.Drops does.
type Drops struct {
	Malformed, Forged, Replayed, Stray uint64
	Expired, Elsewhere, Spent          uint64
	Limited, Overflowed                uint64
}

// Total adds up the causes.
func (d Drops) Total() uint64 { return session.Drops(d).Total() }

// PeerStats counts a peer's datagrams, and the game's bytes by the path they took.
type PeerStats struct {
	// These count whole datagrams.
	PacketsSent, PacketsReceived, BytesSent, BytesReceived uint64
	LargestDatagram                                        int
	// DirectBytes and RelayedBytes count the game's own bytes sent, by their path.
	DirectBytes, RelayedBytes uint64
	PathChanges               uint64
	// Rejected counts datagrams that were malformed or forged, Duplicates those that came
	// twice, and Unsent the payloads that were empty, too large or for nobody.
	Rejected, Duplicates, Unsent uint64
}

// Stats returns the counters of the peer's connections.
func (p *Peer) Stats() PeerStats {
	var s route.Stats
	p.member.With(func(_ time.Duration, node *route.Node) { s = node.Stats() })
	return PeerStats{
		PacketsSent: s.PacketsSent, PacketsReceived: s.PacketsReceived, BytesSent: s.BytesSent, BytesReceived: s.BytesReceived,
		LargestDatagram: s.LargestDatagram, DirectBytes: s.DirectBytes, RelayedBytes: s.RelayedBytes, PathChanges: s.PathChanges,
		Rejected: s.Rejected, Duplicates: s.Duplicates, Unsent: s.Unsent,
	}
}
