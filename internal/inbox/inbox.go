// Package inbox holds the events that wait for a core.
package inbox

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/ring"
)

type packet struct {
	from    drive.ID
	at      time.Duration
	payload []byte
}

type notice struct {
	drive.Event
	after uint64 // how many packets came before it
}

// Queue keeps events in order. Packets can be dropped, and the other events, called
// notices, cannot. It has only as many buffers as have ever waited at once. The zero
// value is empty, and it is not safe for concurrent use.
type Queue struct {
	packets ring.Ring[packet]
	notices []notice
	free    [][]byte
	lent    []byte
}

// PushPacket copies a payload in. If limit packets wait already it drops the oldest,
// and reports that.
func (q *Queue) PushPacket(from drive.ID, at time.Duration, payload []byte, limit int) (dropped bool) {
	dropped = q.packets.Len() == limit
	if dropped {
		q.free = append(q.free, q.packets.Pop().payload)
	}
	var buffer []byte
	if last := len(q.free) - 1; last >= 0 {
		buffer, q.free = q.free[last], q.free[:last]
	} else {
		buffer = make([]byte, drive.MaxPayload)
	}
	q.packets.Push(packet{from, at, append(buffer[:0], payload...)})
	return dropped
}

// PushNotice adds an event that is not a packet.
func (q *Queue) PushNotice(ev drive.Event) { q.notices = append(q.notices, notice{ev, q.packets.End}) }

// Notices returns how many wait, which it is for the caller to bound.
func (q *Queue) Notices() int { return len(q.notices) }

// Pop returns the oldest event. Its payload is valid until the next Pop.
func (q *Queue) Pop() (drive.Event, bool) {
	if q.lent != nil {
		q.free, q.lent = append(q.free, q.lent), nil
	}
	if len(q.notices) > 0 && q.notices[0].after <= q.packets.Start {
		ev := q.notices[0].Event
		q.notices = q.notices[1:]
		return ev, true
	}
	if q.packets.Len() == 0 {
		return drive.Event{}, false
	}
	p := q.packets.Pop()
	q.lent = p.payload
	return drive.Event{Kind: drive.Packet, From: p.from, At: p.at, Payload: p.payload}, true
}
