// Package drive is the seam between the pure cores (rooms, clients and rollback
// sessions) and the drivers that give them time and packets, real or virtual.
//
// A core sees a session: an authenticated pipe for unreliable datagrams that
// outlives any one address, transport or handshake. Every time here is a reading
// of the driver's monotonic clock.
package drive

import "time"

// MaxPayload is the largest payload that a core may send, on every path.
const MaxPayload = 1140

// ControlByte is the lowest first byte that a core's payload may not have.
// Drivers use the values from here up for their own messages.
const ControlByte = 0xF0

// ID names the far end: a session on a server, or a node in a mesh. It is never
// zero and never reused.
type ID uint64

// Kind says what an Event reports.
type Kind uint8

// The kinds of Event.
const (
	// Packet carries one authenticated payload. It is never a duplicate.
	Packet Kind = iota
	// Opened starts a session. On a Line it comes again when the server hands
	// the player to another room, and no older packet follows it.
	Opened
	// Away reports a timeout. The session is held for the resume window.
	Away
	// Back reports that the session moved to a new connection, or that an away
	// session was heard from again. It need not follow an Away.
	Back
	// Closed ends a session. It is the last event of that session.
	Closed
	// Call asks a room to run Event.Func on its own goroutine.
	Call
)

// Event is something that a driver tells a core.
type Event struct {
	Kind Kind
	From ID
	// At is when the driver saw it, which may be well before the core does.
	At time.Duration
	// Payload is set for Packet, and is valid until the next event. For a Closed in a mesh it
	// is the node's will, if it said goodbye.
	Payload []byte
	// Who is set for Opened and Back on a server, and for Opened in a mesh.
	Who Who
	// Fresh marks a Back whose client is a new process, as after a page reload.
	// No packet of the old process follows it.
	Fresh bool
	// Transferred marks an Opened on a server whose client comes from another room.
	Transferred bool
	// Restored marks an Opened on a Line whose room goes on in another process.
	Restored bool
	// Goodbye is set for Closed.
	Goodbye Goodbye
	// Func is set for Call.
	Func func()
}

// Who is what a token proved about a client, and how the client arrived.
type Who struct {
	Player    string
	Roles     uint32
	Data      []byte
	Transport string
	Addr      string
}
