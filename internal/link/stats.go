package link

import "time"

// Stats is a link's estimates and counters.
type Stats struct {
	// RTT is the smoothed round trip and MinRTT the path's shortest. Both leave out
	// the time that the peer held an ack, and are zero until the first one.
	RTT, MinRTT time.Duration
	// MeanRTT and MeanJitter also count the packets that were overtaken, so they are the ones to show.
	MeanRTT, MeanJitter time.Duration
	// Outage is how long a packet has waited for its ack, once that is long overdue. The
	// other estimates are then from before. Silent says that nothing is heard either.
	Outage time.Duration
	Silent bool
	// Jitter is the mean change from one round trip to the next.
	Jitter time.Duration
	// LossOut and LossIn are the shares lost of the last few hundred packets, from 0 to 1.
	LossOut, LossIn float64
	// Rate is the bytes a second that congestion control and the budget allow.
	Rate int
	// Stalled reports that acks are overdue, so only probes and forced state go out.
	Stalled bool
	// QueuedBytes is what counts against Config.QueueBytes. HeldBytes is received
	// data that waits for its missing parts, or for Next.
	QueuedBytes, HeldBytes int

	Sent, Received Traffic

	PacketsLost uint64 // sent with state or messages, and not acknowledged in time
	Resends     uint64 // chunks sent again after a loss
	Repeats     uint64 // chunks sent again early, in case of one
	Backoffs    uint64 // times that congestion lowered the rate

	TooLarge, QueueFull   uint64 // errors from Send
	Malformed, Duplicates uint64 // errors from Receive
	Expired               uint64 // unreliable messages that waited too long to be sent
	Dropped               uint64 // unreliable messages received out of sequence, or with no room
	Oversized             uint64 // messages received over MaxMessage, and discarded
	Refused               uint64 // packets left unacknowledged for want of room
	FatesDropped          uint64 // reports that Fate was not called in time for
}

// Traffic counts one direction. Bytes is the sum of the three after it, and leaves
// out Config.Overhead.
type Traffic struct {
	Packets, Bytes                        uint64
	HeaderBytes, StateBytes, MessageBytes uint64
}

func (t *Traffic) add(size, state, frames int) {
	t.Packets++
	t.Bytes += uint64(size)
	t.HeaderBytes += uint64(size - state - frames)
	t.StateBytes += uint64(state)
	t.MessageBytes += uint64(frames)
}

// ChannelStats counts one channel. Its bytes include framing and resends, and sum
// over all channels to Traffic.MessageBytes.
type ChannelStats struct {
	MessagesSent, MessagesReceived uint64
	BytesSent, BytesReceived       uint64
	QueuedBytes                    int
}

// outageWait is how far past its timeout an ack must be to suggest an outage.
const outageWait = 500 * time.Millisecond

// Stats returns the current figures.
func (l *Link) Stats() Stats {
	s := l.stats
	if l.rtt.samples > 0 {
		s.RTT, s.MinRTT, s.Jitter = l.rtt.smoothed, l.rtt.base, l.rtt.jitter
		o := &l.history.overtaking
		s.MeanRTT = s.RTT + max(o.out.mean+o.back.mean, 0)
		s.MeanJitter = o.jitter(s.Jitter)
	}
	if since := l.history.waitingSince; since != never && l.now-since > l.rtt.timeout()+outageWait {
		s.Outage, s.Silent = l.now-since, l.now-l.heardAt > outageWait
	}
	s.LossOut, s.LossIn = l.history.loss.share(), l.received.loss.share()
	s.Rate = l.Rate()
	s.Stalled, s.Backoffs = l.stalled(), l.control.cuts
	s.QueuedBytes, s.HeldBytes = l.out.queued, l.in.held[0]+l.in.held[1]+l.in.backlog()
	s.Dropped, s.Oversized = l.in.dropped, l.in.oversized
	return s
}

// ChannelStats returns the figures of one channel.
func (l *Link) ChannelStats(channel int) ChannelStats {
	c := l.used(channel)
	if c == nil {
		return ChannelStats{}
	}
	s := c.stats
	s.QueuedBytes = c.queued
	return s
}
