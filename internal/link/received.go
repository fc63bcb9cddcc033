package link

import "time"

const (
	// receiveWindow is how far behind the newest a packet may arrive.
	receiveWindow = 1024
	// An ack gets a packet of its own when none has left for this long, or when
	// ackBatch packets wait for one. State is coded against what was acknowledged,
	// so its acks are the more urgent.
	stateAckWait   = 15 * time.Millisecond
	messageAckWait = 50 * time.Millisecond
	ackBatch       = 6
)

type bitWindow [receiveWindow / 64]uint64

func (w *bitWindow) has(n uint64) bool { return w[n%receiveWindow/64]>>(n%64)&1 != 0 }
func (w *bitWindow) set(n uint64)      { w[n%receiveWindow/64] |= 1 << (n % 64) }
func (w *bitWindow) unset(n uint64)    { w[n%receiveWindow/64] &^= 1 << (n % 64) }

// arrival is a received packet, as an ack names it.
type arrival struct {
	sequence uint64
	at       time.Duration
	far      bool
}

// received remembers which packets arrived, and writes the acks for them. Each
// ack repeats everything that the peer is not yet known to have heard, so it
// covers any rate of sending and any run of lost acks.
type received struct {
	newest     uint64
	seen, kept bitWindow // arrived; and not disowned
	head       arrival   // the newest kept
	before     arrival   // head before the last arrival, for disown
	floor      uint64    // the peer knows the fate of all up to this
	owed       int
	urgent     bool
	sentAt     time.Duration
	loss       lossMeter
}

func (r *received) isNew(n uint64) bool {
	return n > r.newest || r.newest-n < receiveWindow && !r.seen.has(n)
}

func (r *received) add(a arrival) {
	n := a.sequence
	if r.newest == 0 {
		r.newest, r.floor = n-1, n-1
	}
	if n > r.newest {
		r.loss.expect(n - r.newest)
		for i := range min(n-r.newest, receiveWindow) {
			r.seen.unset(n - i)
			r.kept.unset(n - i)
		}
		r.newest = n
	}
	r.loss.arrive()
	r.seen.set(n)
	r.kept.set(n)
	r.floor = min(r.floor, n-1)
	r.before = r.head
	if n > r.head.sequence {
		r.head = a
	}
}

func (r *received) disown(n uint64) {
	if n > r.newest || r.newest-n >= receiveWindow {
		return
	}
	if n == r.head.sequence {
		if r.before.sequence == n {
			return // too late: another packet has arrived since
		}
		r.head = r.before
	}
	r.kept.unset(n)
}

// wantsPacket reports whether acks need a packet of their own, at most one in each gap.
func (r *received) wantsPacket(now, gap time.Duration) bool {
	idle := now - r.sentAt
	return r.owed > 0 && idle >= gap && (r.owed >= ackBatch || idle >= messageAckWait || r.urgent && idle >= stateAckWait)
}

// describe returns a header with the ack filled in, using at most cap(runs) bytes
// of runs, and reports whether that was enough.
func (r *received) describe(now time.Duration, runs []byte) (h header, complete bool) {
	if r.head.sequence == 0 {
		return h, true
	}
	h.hasAck, h.ack, h.delay = true, r.head.sequence, now-r.head.at
	low := max(r.floor, r.newest-min(r.newest, receiveWindow))
	n := h.ack - 1
	count := func(kept bool, most int) (c int) {
		for ; c < most && n > low && r.kept.has(n) == kept; n-- {
			c++
		}
		return c
	}
	for n > low && len(runs) < cap(runs) {
		arrived := count(true, runCount)
		switch {
		case len(runs) == 0 && n <= low && arrived < shortRun:
			h.clean = arrived
			return h, true
		case arrived == 0:
			runs = append(runs, runMore|runMissing|byte(count(false, runCount+1)-1))
		default:
			runs = append(runs, runMore|byte(arrived))
			if arrived < runCount {
				count(false, 1)
			}
		}
	}
	if len(runs) > 0 {
		runs[len(runs)-1] &^= runMore
	}
	h.runs = runs
	return h, n <= low
}

// lossMeter estimates loss over the last few hundred packets.
type lossMeter struct{ expected, arrived int }

const lossMemory = 512

func (m *lossMeter) expect(count uint64) {
	if m.expected >= lossMemory {
		m.expected, m.arrived = m.expected/2, m.expected/2-max(m.expected-m.arrived, 0)/2
	}
	m.expected += int(min(count, lossMemory))
}

func (m *lossMeter) arrive() { m.arrived++ }

func (m *lossMeter) clean() bool { return m.arrived >= max(m.expected, cleanPackets) }

func (m *lossMeter) share() float64 {
	return float64(max(m.expected-m.arrived, 0)) / float64(max(m.expected, 1))
}
