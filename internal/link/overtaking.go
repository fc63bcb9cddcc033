package link

import (
	"math"
	"time"
)

// overtaking measures what the smoothed round trip leaves out. That is sampled from the newest
// ack of the newest packet, which under jitter are the quick ones. Senders want it so, but
// a person expects the mean over all packets, as ping gives. It is only reported.
type overtaking struct {
	// out and back are the delays beyond the sampled ones, in each direction.
	out, back extraDelay
	// ackedAt is when the last ack came that was not overtaken.
	ackedAt time.Duration
	// sentAt outlasts the history, as an overtaken ack names a packet that has been forgotten.
	// It has the low bits of each time in microseconds.
	sentAt [32]uint32
}

// extraDelay has the mean of some delays, and the mean step from one to the next.
type extraDelay struct{ mean, step, last time.Duration }

func (e *extraDelay) add(delay time.Duration) {
	const weight = 32
	e.mean += (delay - e.mean) / weight
	e.step += ((delay - e.last).Abs() - e.step) / weight
	e.last = delay
}

// jitter adds the extra delays' variation to that of the samples. They add as independent errors do.
func (o *overtaking) jitter(sampled time.Duration) time.Duration {
	own, out, back := float64(sampled), float64(o.out.step), float64(o.back.step)
	return time.Duration(math.Sqrt(float64(own*own) + float64(out*out) + float64(back*back)))
}

// notePacket takes a packet that has just been acknowledged, by an ack whose own round trip was
// sample. One that the ack before should have covered arrived at some time between the two.
func (o *overtaking) notePacket(at, sent, sample time.Duration, overtaken bool) {
	arrived := o.ackedAt
	if overtaken {
		arrived += min(at-o.ackedAt, sample) / 2
	}
	o.out.add(max(arrived-sent-sample, 0))
}

// timeOvertakenAck takes the round trip of an ack that is otherwise of no use.
func (l *Link) timeOvertakenAck(at time.Duration, hd *header) {
	h, o := &l.history, &l.history.overtaking
	var sent time.Duration
	switch {
	case hd.ack > h.head || hd.ack < h.first:
		return
	case h.packets.Has(hd.ack):
		sent = h.packets.At(hd.ack).at
	case h.packets.Start-hd.ack <= uint64(len(o.sentAt)):
		sent = at - time.Duration(int32(uint32(at.Microseconds())-o.sentAt[hd.ack%uint64(len(o.sentAt))]))*time.Microsecond
	default:
		return
	}
	o.back.add(max(at-sent-hd.delay, 0) - l.rtt.smoothed)
}
