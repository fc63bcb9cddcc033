package session

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
)

var le = binary.LittleEndian

// The first bytes of control messages, which travel as netcode payloads. A reader
// ignores unknown kinds and trailing bytes, so later versions can add both.
const (
	kindHello = drive.ControlByte + iota
	kindWelcome
	kindAck
	kindGoodbye
	kindUnheard
	kindMoved
)

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// hello asks that this connection carry the client's session. A client may race
// several handshakes, but greets on one at a time.
type hello struct {
	// process is drawn at random by each dialer.
	process uint64
	// move counts the connections that the process has greeted on, so that a
	// late hello cannot move the session back.
	move uint32
	// fresh is set until the process has been welcomed once.
	fresh bool
	// standby asks for the session only if it has been restored, and has had no connection since.
	standby bool
}

func (h hello) append(b []byte) []byte {
	b = le.AppendUint32(le.AppendUint64(append(b, kindHello), h.process), h.move)
	return append(b, flag(h.fresh)|flag(h.standby)<<1)
}

func parseHello(b []byte) (hello, bool) {
	if len(b) < 14 {
		return hello{}, false
	}
	return hello{process: le.Uint64(b[1:]), move: le.Uint32(b[9:]), fresh: b[13]&1 != 0, standby: b[13]&2 != 0}, true
}

// welcome is the state of a session, repeated until its revision is acknowledged.
type welcome struct {
	revision uint32
	// stay counts the transfers from room to room.
	stay uint32
	// restored is drawn at random each time that a process takes the session from another.
	restored uint32
	window   time.Duration
	ticket   secure.Ticket
	// restorable says that the room is stored, and next is the destination that it may move to.
	restorable bool
	next       []byte
}

func (w *welcome) append(b []byte) []byte {
	b = le.AppendUint32(le.AppendUint32(append(b, kindWelcome), w.revision), w.stay)
	b = le.AppendUint32(b, uint32(min(w.window.Milliseconds(), math.MaxUint32)))
	b = append(le.AppendUint64(b, w.ticket.Handle), w.ticket.Key[:]...)
	return append(append(le.AppendUint32(b, w.restored), flag(w.restorable)), w.next...)
}

func parseWelcome(b []byte) (welcome, bool) {
	if len(b) < 58 {
		return welcome{}, false
	}
	return welcome{
		revision: le.Uint32(b[1:]), stay: le.Uint32(b[5:]), restored: le.Uint32(b[53:]),
		restorable: b[57]&1 != 0, next: bytes.Clone(b[58:]),
		window: time.Duration(le.Uint32(b[9:])) * time.Millisecond,
		ticket: secure.Ticket{Handle: le.Uint64(b[13:]), Key: secure.Key(b[21:])},
	}, true
}

// ack answers a welcome.
type ack struct {
	revision uint32
	// standingBy says that the client has a connection to that welcome's destination.
	standingBy bool
}

func (a ack) append(b []byte) []byte {
	b = le.AppendUint32(append(b, kindAck), a.revision)
	if a.standingBy {
		return append(b, 1)
	}
	return b
}

func parseAck(b []byte) (ack, bool) {
	if len(b) < 5 {
		return ack{}, false
	}
	return ack{le.Uint32(b[1:]), len(b) > 5 && b[5]&1 != 0}, true
}

func appendGoodbye(b []byte, why drive.Goodbye) []byte {
	text := goodbyeText(why.Text)
	return append(le.AppendUint16(append(b, kindGoodbye, byte(why.Reason)), uint16(len(text))), text...)
}

func parseGoodbye(b []byte) (drive.Goodbye, bool) {
	if len(b) < 4 || int(le.Uint16(b[2:])) > len(b)-4 {
		return drive.Goodbye{}, false
	}
	return drive.Goodbye{Reason: drive.Reason(b[1]), Text: goodbyeText(string(b[4:][:le.Uint16(b[2:])]))}, true
}

// goodbyeText cuts text to the limit, leaving no part of a character.
func goodbyeText(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), drive.MaxGoodbyeText)], "")
}
