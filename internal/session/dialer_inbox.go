package session

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

const (
	// inboxPackets is the most payloads that wait for a client's loop.
	inboxPackets = 512
	// inboxNotices is the most other events. They cannot be dropped, so one more
	// ends the session.
	inboxNotices = 4096
)

type waitingPacket struct {
	at      time.Duration
	payload []byte
}

type waitingNotice struct {
	drive.Event
	after uint64 // how many packets came before it
}

// dialerInbox holds a client's events in order. It has only as many buffers as
// have ever waited at once.
type dialerInbox struct {
	ring          []waitingPacket // its length is a power of two
	pushed, taken uint64
	notices       []waitingNotice
	free          [][]byte
	lent          []byte
}

func (in *dialerInbox) slot(n uint64) *waitingPacket { return &in.ring[n&uint64(len(in.ring)-1)] }

// pushPacket reports whether it had to drop the oldest.
func (in *dialerInbox) pushPacket(at time.Duration, payload []byte) (dropped bool) {
	switch waiting := int(in.pushed - in.taken); waiting {
	case inboxPackets:
		in.free, dropped = append(in.free, in.slot(in.taken).payload), true
		in.taken++
	case len(in.ring):
		old := *in
		in.ring = make([]waitingPacket, max(16, 2*waiting))
		for n := in.taken; n < in.pushed; n++ {
			*in.slot(n) = *old.slot(n)
		}
	}
	var buffer []byte
	if last := len(in.free) - 1; last >= 0 {
		buffer, in.free = in.free[last], in.free[:last]
	} else {
		buffer = make([]byte, drive.MaxPayload)
	}
	*in.slot(in.pushed) = waitingPacket{at, append(buffer[:0], payload...)}
	in.pushed++
	return dropped
}

func (in *dialerInbox) pushNotice(ev drive.Event) {
	in.notices = append(in.notices, waitingNotice{ev, in.pushed})
}

func (in *dialerInbox) pop() (drive.Event, bool) {
	if in.lent != nil {
		in.free, in.lent = append(in.free, in.lent), nil
	}
	if len(in.notices) > 0 && in.notices[0].after <= in.taken {
		ev := in.notices[0].Event
		in.notices = in.notices[1:]
		return ev, true
	}
	if in.taken == in.pushed {
		return drive.Event{}, false
	}
	p := in.slot(in.taken)
	in.taken++
	in.lent = p.payload
	return drive.Event{Kind: drive.Packet, From: serverID, At: p.at, Payload: p.payload}, true
}
