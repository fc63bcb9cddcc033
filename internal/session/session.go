// Package session turns netcode connections into the sessions of package drive,
// which outlive any one address or transport. A Gate and its Rooms are the
// server's side, and a Dialer is the client's.
//
// Real and virtual drivers run this same code. It starts no goroutine and owns no
// socket or clock, and each type does its own locking. A driver's callbacks run
// under those locks, so they must neither block nor call back in.
package session

import (
	"errors"
	"io"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
)

// DefaultTimeout is the silence after which a session is away.
const DefaultTimeout = 5 * time.Second

const (
	// repeatInterval spaces the repeats of anything that awaits an answer.
	repeatInterval = 100 * time.Millisecond
	// keepAliveInterval is short so that a second of silence means trouble, and
	// not two unlucky packets.
	keepAliveInterval = 200 * time.Millisecond
	// disconnectRepeats is how many times the unacknowledged last packet is sent.
	disconnectRepeats = 5
)

// Drops counts the datagrams that were thrown away, by cause.
type Drops struct {
	// Malformed ones have an impossible type, size or content.
	Malformed uint64
	// Forged ones fail authentication: damaged, or sealed with an unknown key.
	Forged uint64
	// Replayed ones were seen before, or are too old to tell.
	Replayed uint64
	// Stray ones belong to no connection, or came at the wrong stage of one.
	Stray uint64
	// Expired, Elsewhere and Spent are requests whose token is too old, is for
	// another server or protocol id, or has been used.
	Expired, Elsewhere, Spent uint64
	// Limited ones are requests over a handshake limit.
	Limited uint64
	// Overflowed ones are payloads for which an inbox had no room.
	Overflowed uint64
}

func (d *Drops) count(err error) {
	switch {
	case err == nil:
	case errors.Is(err, secure.ErrForged):
		d.Forged++
	case errors.Is(err, secure.ErrReplayed):
		d.Replayed++
	case errors.Is(err, secure.ErrStray):
		d.Stray++
	case errors.Is(err, secure.ErrExpired):
		d.Expired++
	case errors.Is(err, secure.ErrElsewhere):
		d.Elsewhere++
	case errors.Is(err, secure.ErrSpent):
		d.Spent++
	case errors.Is(err, secure.ErrLimited):
		d.Limited++
	default:
		d.Malformed++
	}
}

// Total is the sum over every cause.
func (d Drops) Total() uint64 {
	return d.Malformed + d.Forged + d.Replayed + d.Stray + d.Expired + d.Elsewhere + d.Spent + d.Limited + d.Overflowed
}

// isPayload reports whether a core may send these bytes.
func isPayload(b []byte) bool {
	return len(b) > 0 && len(b) <= drive.MaxPayload && b[0] < drive.ControlByte
}

func countSent(t *drive.Traffic, packet []byte) {
	t.PacketsSent++
	t.BytesSent += uint64(len(packet))
}

func countReceived(t *drive.Traffic, packet []byte) {
	t.PacketsReceived++
	t.BytesReceived += uint64(len(packet))
}

// randomID is never zero.
func randomID(entropy io.Reader) uint64 {
	var b [8]byte
	secure.Fill(entropy, b[:])
	return max(1, le.Uint64(b[:]))
}

// goodbyeFor keeps the reason inside err, and otherwise uses the fallback.
func goodbyeFor(err error, fallback drive.Goodbye) drive.Goodbye {
	if goodbye, ok := errors.AsType[drive.Goodbye](err); ok {
		return goodbye
	}
	if reason, ok := errors.AsType[drive.Reason](err); ok {
		return drive.Goodbye{Reason: reason}
	}
	return fallback
}
