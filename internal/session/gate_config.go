package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
)

// Defaults of a GateConfig.
const (
	DefaultMaxSessions    = 10_000
	DefaultMaxRooms       = 2_000
	DefaultHandshakeRate  = 200
	DefaultEmptyRoomGrace = 5 * time.Second
)

// Socket is where a gate's packets go. It must be comparable.
type Socket interface {
	// Transport is a name such as "udp".
	Transport() string
	// WriteTo sends a packet and does not keep it. Rooms call it concurrently.
	WriteTo(packet []byte, to Remote)
	// Hangup says that the gate has finished with a connection's far end.
	Hangup(Remote)
}

// Remote is the far end of a connection.
type Remote struct {
	Socket Socket
	// Addr is the IP address, where there is one.
	Addr netip.AddrPort
	// Peer is a number of the driver's, such as a stream's.
	Peer uint64
}

func (r Remote) unmapped() Remote {
	r.Addr = netip.AddrPortFrom(r.Addr.Addr().Unmap(), r.Addr.Port())
	return r
}

// GateConfig sets up a Gate. Now and Launch are required.
type GateConfig struct {
	// Now is the driver's monotonic clock. Wall serves only to expire tokens.
	Now  func() time.Duration
	Wall func() time.Time
	Rand io.Reader
	Log  *slog.Logger

	Keys       token.Keys
	ProtocolID uint64
	// Audience holds the Audience of each advertised endpoint. If it is empty, a
	// token for any server with the same key is accepted.
	Audience []netip.AddrPort
	Decoder  token.Decoder

	// Open makes a room on demand, during that room's first Step. An error
	// refuses its clients, with NoSuchRoom unless it holds another reason.
	Open func(name string) (drive.Room, error)
	// Launch starts calling a room's Step, and returns a way to have it called
	// before the time that it asked for.
	Launch func(*Room) (wake func())
	// Go runs a room's slow work. By default that happens on the spot.
	Go func(work func(context.Context))
	// Store, if set, keeps the rooms that can be saved. GoStore runs each write, by default on the spot,
	// though a handover needs it to return first.
	Store   save.Store
	GoStore func(write func())
	// Seed, if set, replaces the random seed of each room.
	Seed func(room string) uint64

	MaxSessions, MaxRooms int
	// HandshakeRate is how many handshakes one IPv4 address or IPv6 /64 may start
	// in a second. It may save up two seconds' worth, and loopback gets ten times
	// as much. Negative means any number.
	HandshakeRate int
	// EmptyRoomGrace is how long a room made on demand outlives its last session.
	EmptyRoomGrace time.Duration
	Timeout        time.Duration
}

func (c GateConfig) withDefaults() GateConfig {
	if c.Wall == nil {
		c.Wall = time.Now
	}
	if c.Rand == nil {
		c.Rand = rand.Reader
	}
	if c.Decoder == nil {
		c.Decoder = token.Decode
	}
	if c.Go == nil {
		c.Go = func(work func(context.Context)) { work(context.Background()) }
	}
	if c.GoStore == nil {
		c.GoStore = func(write func()) { write() }
	}
	c.Log = cmp.Or(c.Log, slog.Default())
	c.ProtocolID = cmp.Or(c.ProtocolID, token.DefaultProtocolID)
	c.MaxSessions = cmp.Or(c.MaxSessions, DefaultMaxSessions)
	c.MaxRooms = cmp.Or(c.MaxRooms, DefaultMaxRooms)
	c.HandshakeRate = cmp.Or(c.HandshakeRate, DefaultHandshakeRate)
	c.EmptyRoomGrace = cmp.Or(c.EmptyRoomGrace, DefaultEmptyRoomGrace)
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	return c
}

// Stats describes a Gate.
type Stats struct {
	// Connections, Sessions and Rooms exist now. Away is part of Sessions.
	Connections, Sessions, Away, Rooms int
	// Handshakes counts those completed, and Denied the requests that met the
	// limit on connections.
	Handshakes, Denied uint64
	// Opened counts sessions, and Refused the clients turned away before any
	// room saw them.
	Opened, Refused uint64
	// Resumed counts moves to a new connection, and Timeouts the times that a
	// session went away.
	Resumed, Timeouts, Transfers uint64
	RoomPanics                   uint64
	// JobsCancelled counts slow work that outlasted its room.
	JobsCancelled uint64
	// HelloTimeouts counts connections that never asked for a session, and TokensForgotten
	// the used tokens that left the record before they expired.
	HelloTimeouts, TokensForgotten uint64
	// Traffic covers every datagram, whoever sent it.
	drive.Traffic
	Dropped Drops
}
