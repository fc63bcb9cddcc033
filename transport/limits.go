package transport

import "time"

// Limits bounds a listener that holds a connection for each client. A zero field
// means its default.
type Limits struct {
	// Connections is the most at once: 16,384. Negative refuses them all.
	Connections int
	// Strangers is the most from one IPv4 address or IPv6 /64 that have not been
	// written to yet: 128. A game server only answers the holder of a token.
	Strangers int
	// PerAddress is the most from one such address, written to or not. There is none by
	// default, as a whole campus may share one. It is for a server that answers anyone.
	PerAddress int
	// PacketsPerSecond is the most that one connection may send: 2,000.
	PacketsPerSecond int
	// Idle closes a connection after one to two such periods with no write: 30 s.
	Idle time.Duration
}

// Counters is what such a listener reports.
type Counters struct {
	Connections int
	// Refused counts connections turned away for a limit or for their origin.
	Refused uint64
	// Expired counts connections closed as idle, or for opening no session in time.
	Expired uint64
	// Malformed counts connections closed for a message that is text, or too large.
	Malformed uint64
	// Dropped counts datagrams lost to a full queue or to the rate limit.
	Dropped uint64
}
