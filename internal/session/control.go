package session

import (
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
)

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
}

func (h hello) append(b []byte) []byte {
	b = le.AppendUint32(le.AppendUint64(append(b, kindHello), h.process), h.move)
	if h.fresh {
		return append(b, 1)
	}
	return append(b, 0)
}

func parseHello(b []byte) (hello, bool) {
	if len(b) < 14 {
		return hello{}, false
	}
	return hello{process: le.Uint64(b[1:]), move: le.Uint32(b[9:]), fresh: b[13]&1 != 0}, true
}

// welcome is the state of a session, repeated until its revision is acknowledged.
type welcome struct {
	revision uint32
	// stay counts the transfers from room to room.
	stay uint32
	// restores counts the processes that have taken the session from another.
	restores uint32
	window   time.Duration
	ticket   secure.Ticket
}

func (w *welcome) append(b []byte) []byte {
	b = le.AppendUint32(le.AppendUint32(append(b, kindWelcome), w.revision), w.stay)
	b = le.AppendUint32(b, uint32(min(w.window.Milliseconds(), math.MaxUint32)))
	b = append(le.AppendUint64(b, w.ticket.Handle), w.ticket.Key[:]...)
	return le.AppendUint32(b, w.restores)
}

func parseWelcome(b []byte) (welcome, bool) {
	if len(b) < 57 {
		return welcome{}, false
	}
	return welcome{
		revision: le.Uint32(b[1:]), stay: le.Uint32(b[5:]), restores: le.Uint32(b[53:]),
		window: time.Duration(le.Uint32(b[9:])) * time.Millisecond,
		ticket: secure.Ticket{Handle: le.Uint64(b[13:]), Key: secure.Key(b[21:])},
	}, true
}

func appendAck(b []byte, revision uint32) []byte {
	return le.AppendUint32(append(b, kindAck), revision)
}

func parseAck(b []byte) (revision uint32, ok bool) {
	if len(b) < 5 {
		return 0, false
	}
	return le.Uint32(b[1:]), true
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
