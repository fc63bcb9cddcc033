package link

import (
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
)

// Incoming is a received packet.
type Incoming struct {
	Sequence uint64
	// State is the peer's state, which may be empty. It is part of the packet's bytes.
	State []byte
}

// Receive takes a packet that arrived at a given time. Its messages go to Next.
// After an error, only a counter has changed.
func (l *Link) Receive(at time.Duration, packet []byte) (Incoming, error) {
	var h header
	state, frames, err := l.parse(&h, packet)
	if err != nil {
		return Incoming{}, err
	}
	l.heardAt = max(l.heardAt, at)
	l.stats.Received.add(len(packet), len(state), len(frames))
	newest := h.sequence > l.received.newest
	if h.sequence < l.received.head.sequence {
		l.history.retell(h.sequence)
	}
	l.received.add(arrival{h.sequence, at, h.far})
	// An overtaken packet's acks say nothing new, and may be too old to expand.
	if newest && h.hasAck {
		l.takeAcks(at, &h)
	} else if h.hasAck {
		l.timeOvertakenAck(at, &h)
	}
	if !l.takeFrames(h.sequence, frames) {
		l.stats.Refused++
		l.received.disown(h.sequence)
	}
	if h.frames || len(state) > 0 {
		l.received.owed++
		// Held chunks may be waiting for a resend, which waits for this ack. State that is
		// smaller than a packet's overhead cannot shrink by what an early ack costs.
		l.received.urgent = l.received.urgent || len(state) > l.cfg.Overhead || l.in.held[1] > 0
	}
	return Incoming{h.sequence, state}, nil
}

// Disown withholds the ack of the packet that Receive just returned, because its
// state could not be used. Its messages are still delivered.
func (l *Link) Disown(sequence uint64) { l.received.disown(sequence) }

// parse checks a whole packet before any of it takes effect.
func (l *Link) parse(h *header, packet []byte) (state, frames []byte, err error) {
	r := cursor.Cursor{Rest: packet}
	r.Check(len(packet) <= drive.MaxPayload)
	h.read(&r)
	if state = r.Rest; h.frames {
		state = r.Bytes(r.UvarintUpTo(MaxState))
		frames = r.Rest
		for f := (frame{}); len(r.Rest) > 0; {
			f.read(&r, l.cfg.Channels)
		}
	}
	if h.short {
		r.Check(l.received.newest > 0)
		h.sequence = expand(h.sequence, l.received.newest+shortReach, shortBits)
		h.ack = expand(h.ack, l.history.head+shortReach, shortBits)
		r.Check(h.sequence > 0 && h.sequence < sequenceLimit)
	}
	if h.hasAck && h.sequence > l.received.newest {
		r.Check(h.ack >= max(l.history.head, l.history.first) && h.ack < l.NextSequence())
	}
	switch {
	case r.Failed:
		l.stats.Malformed++
		return nil, nil, ErrMalformed
	case !l.received.isNew(h.sequence):
		l.stats.Duplicates++
		return nil, nil, ErrDuplicate
	}
	return state, frames, nil
}

// takeFrames reports whether there was room for every reliable chunk.
func (l *Link) takeFrames(sequence uint64, frames []byte) (kept bool) {
	kept = true
	var f frame
	for r := (cursor.Cursor{Rest: frames}); len(r.Rest) > 0; {
		left := len(r.Rest)
		data := f.read(&r, l.cfg.Channels)
		c := l.channel(int(f.channel))
		c.stats.BytesReceived += uint64(left - len(r.Rest))
		if c.mode.reliable() {
			kept = l.in.takeReliable(c, f, data) && kept
		} else {
			// Unreliable chunks leave in order, so their place in the packets orders them.
			l.in.takeUnreliable(c, f, data, sequence<<11|uint64(len(frames)-left))
		}
	}
	return kept
}
