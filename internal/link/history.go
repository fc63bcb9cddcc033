package link

import (
	"time"

	"github.com/tickwire/tickwire/internal/ring"
)

const (
	maxHistory = 2048
	maxFates   = 2 * maxHistory
	// lateAckWait is how long, beyond two round trips, an overtaken packet is
	// remembered in case it was only late.
	lateAckWait = 300 * time.Millisecond
	// A path is clean once it has delivered this many packets and lost none lately.
	cleanPackets = 8
)

type outcome uint8

const (
	unknown outcome = iota
	acked
	overtaken // lost, going by the acks of later packets
	timedOut  // lost, going by silence
	// overdue is timedOut on a clean path, where silence more likely means a slow or
	// stalled peer. The packet's chunks wait for the ack of a later one.
	overdue
)

type sentPacket struct {
	at        time.Duration
	total     int64  // bytes sent up to and including this packet
	told      uint64 // the peer learns the fate of its packets up to this one
	size      uint16 // with the driver's overhead
	spans     uint16 // how many of history.spans are this packet's
	firstSpan uint32 // the low bits of the first one's number
	outcome   outcome
	wantsAck  bool
}

// span is consecutive reliable chunks that one packet carried.
type span struct {
	first   uint64
	count   uint16
	channel uint8
}

// history holds the sent packets whose acks may still come.
type history struct {
	packets ring.Ring[sentPacket]
	spans   ring.Ring[span]
	fates   ring.Ring[uint64] // sequence<<1 | acked
	first   uint64
	open    uint64 // the oldest packet of unknown outcome
	doubted uint64 // the oldest that is overdue, or else open

	head      uint64 // the newest acknowledged
	headTotal int64
	headAt    time.Duration // when its ack came
	// reported is when a packet would have had to leave to arrive just as the
	// newest ack was written.
	reported time.Duration
	// waitingSince is when the oldest packet past head that wants an ack left.
	waitingSince time.Duration

	total      int64
	elicitedAt time.Duration
	lossAt     time.Duration
	loss       lossMeter
	overtaking overtaking
}

func newHistory(first uint64) history {
	h := history{first: first, open: first, doubted: first, waitingSince: never, elicitedAt: never, lossAt: never}
	h.packets.Restart(first)
	return h
}

func (h *history) trim() {
	ring.Trim(&h.packets.Queue)
	ring.Trim(&h.spans.Queue)
	ring.Trim(&h.fates.Queue)
}

func (l *Link) record(p sentPacket) {
	h := &l.history
	if h.packets.Len() == maxHistory {
		switch h.packets.Front().outcome {
		case unknown:
			l.settle(h.packets.Start, timedOut)
		case overdue:
			l.settleChunks(h.packets.Start, timedOut)
		}
		h.forgetOldest()
	}
	h.total += int64(p.size)
	p.total = h.total
	if p.wantsAck {
		h.elicitedAt = p.at
		if h.waitingSince == never {
			h.waitingSince = p.at
		}
	}
	h.packets.Push(p)
}

func (h *history) forgetOldest() {
	h.overtaking.sentAt[h.packets.Start%uint64(len(h.overtaking.sentAt))] = uint32(h.packets.Front().at.Microseconds())
	h.spans.Start += uint64(h.packets.Front().spans)
	h.packets.Start++
	h.open, h.doubted = max(h.open, h.packets.Start), max(h.doubted, h.packets.Start)
}

// retell notes that a packet came late, after acks that called it missing.
func (h *history) retell(late uint64) {
	for n := h.packets.End; n > h.packets.Start; n-- {
		p := h.packets.At(n - 1)
		if p.told != 0 && p.told < late {
			return
		}
		p.told = min(p.told, late-1)
	}
}

// settle records a packet's outcome, and passes it on to its chunks and the owner.
func (l *Link) settle(n uint64, o outcome) {
	h := &l.history
	l.settleChunks(n, o)
	if h.fates.Len() == maxFates {
		h.fates.Start++
		l.stats.FatesDropped++
	}
	h.fates.Push(n<<1 | uint64(flag(o == acked, 1)))
}

func (l *Link) settleChunks(n uint64, o outcome) {
	h := &l.history
	p := h.packets.At(n)
	if p.outcome = o; o == overdue {
		return
	}
	for i := range p.spans {
		s := h.spans.At(uint64(p.firstSpan + uint32(i)))
		l.out.settle(l.channels[s.channel], *s, n, o == acked)
	}
}

// takeAcks applies the acks of the newest packet from the peer.
func (l *Link) takeAcks(at time.Duration, hd *header) {
	h := &l.history
	oldest := at
	roundTrip := l.rtt.latest
	if h.packets.Has(hd.ack) {
		roundTrip = max(at-h.packets.At(hd.ack).at-hd.delay, 0)
	}
	h.loss.expect(hd.ack - max(h.head, h.first-1))
	hd.acked(h.packets.Start, func(n uint64) {
		p := h.packets.At(n)
		if p.outcome == acked {
			return
		}
		if p.outcome == overtaken {
			l.rtt.widenReordering()
		}
		if p.outcome != unknown && p.wantsAck {
			l.stats.PacketsLost--
		}
		if p.wantsAck && n > h.head {
			oldest = p.at
		}
		h.loss.arrive()
		if h.head != 0 {
			h.overtaking.notePacket(at, p.at, roundTrip, n < h.head)
		}
		l.control.delivered += int64(p.size)
		l.received.floor = max(l.received.floor, p.told)
		l.settle(n, acked)
	})
	h.overtaking.ackedAt = at
	h.overtaking.back.add(0)
	if h.packets.Has(hd.ack) {
		p := h.packets.At(hd.ack)
		h.reported = p.at + hd.delay
		if hd.ack > h.head {
			h.headTotal = p.total
			l.rtt.add(roundTrip, min(h.reported-oldest, at-h.headAt), l.control.explainsFalls(&l.rtt))
			h.headAt = at
			l.control.add(sample{rtt: roundTrip, sent: p.at, total: p.total, size: int(p.size)}, &l.rtt)
		}
	}
	if hd.ack > h.head {
		h.moveHead(hd.ack)
	}
}

func (h *history) moveHead(n uint64) {
	h.head, h.waitingSince = n, never
	for n = max(n+1, h.packets.Start); n < h.packets.End; n++ {
		if p := h.packets.At(n); p.wantsAck {
			h.waitingSince = p.at
			return
		}
	}
}

func (l *Link) detectLoss() {
	h := &l.history
	for timeout := l.rtt.timeout(); h.open < h.packets.End; h.open++ {
		p := h.packets.At(h.open)
		if p.outcome != unknown {
			continue
		}
		o := timedOut
		if h.open < h.head && h.reported-p.at > l.rtt.reordering() {
			o = overtaken
		} else if l.now-p.at <= timeout {
			break
		} else if p.spans > 0 && h.loss.clean() {
			o = overdue
		}
		if p.wantsAck {
			l.stats.PacketsLost++
		}
		l.settle(h.open, o)
	}
	for ; h.doubted < h.open; h.doubted++ {
		if p := h.packets.At(h.doubted); p.outcome == overdue {
			// A peer that disowns every later packet acks none of them, but is still heard.
			if h.doubted > h.head && l.heardAt-p.at <= 2*l.rtt.timeout() {
				break
			}
			l.settleChunks(h.doubted, timedOut)
		}
	}
	for h.packets.Start < h.open && h.packets.Start < h.head {
		if p := h.packets.Front(); p.outcome != acked {
			if l.now-p.at < 2*l.rtt.smoothed+lateAckWait {
				h.lossAt = max(h.lossAt, p.at)
				break
			}
		}
		h.forgetOldest()
	}
}
