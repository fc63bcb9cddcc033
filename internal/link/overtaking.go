package link

import "time"

// overtaking measures what the smoothed round trip leaves out. That is sampled from the newest
// ack of the newest packet, which under jitter are the quick ones. Senders want it so, but
// a person expects the mean over all packets, as ping gives. It is only reported.
type overtaking struct {
	// out and back are the mean delays beyond the sampled ones, in each direction.
	out, back time.Duration
	// ackedAt is when the last ack came that was not overtaken.
	ackedAt time.Duration
	// sentAt outlasts the history, as an overtaken ack names a packet that has been forgotten.
	// It has the low bits of each time in microseconds.
	sentAt [32]uint32
}

const overtakingWeight = 32

// notePacket takes a packet that has just been acknowledged, by an ack whose own round trip was
// sample. One that the ack before should have covered arrived at some time between the two.
func (o *overtaking) notePacket(at, sent, sample time.Duration, overtaken bool) {
	arrived := o.ackedAt
	if overtaken {
		arrived += min(at-o.ackedAt, sample) / 2
	}
	o.out += (max(arrived-sent-sample, 0) - o.out) / overtakingWeight
}

func (o *overtaking) noteAck(extra time.Duration) { o.back += (extra - o.back) / overtakingWeight }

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
	o.noteAck(max(at-sent-hd.delay, 0) - l.rtt.smoothed)
}
