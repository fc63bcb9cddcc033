package link

import (
	"encoding/binary"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

const (
	// Sending stops when more than stallBytes have gone unanswered for stallWait
	// longer than an ack should take. Probes then go out until one is answered.
	stallBytes = 3000
	stallWait  = 100 * time.Millisecond
	minProbe   = 200 * time.Millisecond
	maxProbe   = time.Second

	// openingBytes is the messages allowed in flight before anything is known of
	// the path. Each byte delivered adds one.
	openingBytes = 24 << 10

	// Early repeats are on for repeatMemory after a loss. One may share a packet
	// after repeatGap, and gets its own after repeatAlone.
	repeatMemory = 5 * time.Second
	repeatGap    = 3 * time.Millisecond
	repeatAlone  = 20 * time.Millisecond

	typicalHeader = 8
)

func (l *Link) stalled() bool {
	h := &l.history
	return h.waitingSince != never && h.total-h.headTotal > stallBytes &&
		l.now-h.waitingSince > l.rtt.ceiling()+2*l.rtt.ackWait+stallWait
}

func (l *Link) probeInterval() time.Duration {
	return min(max((l.now-l.heardAt)/32, minProbe), maxProbe)
}

// Allowance is the bytes of state that may go out now, in all packets together.
// It leaves waiting messages their share.
func (l *Link) Allowance(now time.Duration) int {
	l.pacer.askedAt = now
	l.advance(now)
	if l.stalled() {
		return 0
	}
	var scratch [maxFixedHeader + maxRuns]byte
	header, _ := l.appendHeader(scratch[:0], maxRuns)
	perPacket := max(len(header), typicalHeader) + l.cfg.Overhead
	credit := l.pacer.stateCredit()
	// Owners do not fill each packet to the brim, so allow for more of them.
	packets := 1 + credit/(MaxState*3/4)
	return max(credit-packets*perPacket, 0)
}

// messageCredit is how large a packet, overhead included, messages may make now.
func (l *Link) messageCredit() int {
	p := &l.pacer
	credit := min(p.messageCredit(), int(min(openingBytes+l.control.delivered, maxRate))-l.history.frameFlight)
	if l.stalled() {
		credit = 0
	}
	// A trickle always gets through, as the owner's state alone may use up the rate.
	if idle := l.now - p.framedAt; idle >= l.probeInterval() {
		trickle := chunkPacket + l.cfg.Overhead
		if p.budgeted() >= 0 || idle < maxProbe {
			trickle = min(trickle, p.budgeted())
		}
		credit = max(credit, trickle)
	}
	return credit
}

// Pending reports whether messages or acks want another packet now.
func (l *Link) Pending(now time.Duration) bool {
	l.advance(now)
	bare := l.received.wantsPacket(l.now) || l.wantsProbe()
	c, n, ok := l.nextChunk(repeatAlone)
	if !bare && !ok {
		return false
	}
	var scratch [maxFixedHeader + maxRuns]byte
	header, _ := l.appendHeader(scratch[:0], l.runLimit(0))
	size := len(header) + l.cfg.Overhead
	if bare && size+1 <= l.pacer.budgeted() {
		return true
	}
	return ok && l.roomFor(c, n) <= min(l.messageCredit()-size, drive.MaxPayload-len(header))-1
}

func (l *Link) wantsProbe() bool {
	return l.stalled() && l.now-l.history.elicitedAt >= l.probeInterval()
}

// runLimit is how many bytes of runs a packet with this much state has room for.
func (l *Link) runLimit(state int) int {
	room := min(drive.MaxPayload, l.pacer.depth-l.cfg.Overhead) - maxFixedHeader
	if state == 0 && l.out.waiting > 0 {
		room -= 2 + maxFrameHeader + chunkSize
	}
	return min(max(room-state, minRuns), maxRuns)
}

func (l *Link) appendHeader(dst []byte, runLimit int) (out []byte, complete bool) {
	var runs [maxRuns]byte
	h := header{sequence: l.NextSequence()}
	h.far = l.history.head == 0 || h.sequence-l.history.head > shortReach
	complete = l.received.describe(&h, l.now, runs[:0:runLimit])
	h.short = h.hasAck && !h.far && !l.received.head.far
	return h.append(dst), complete
}

// Packet appends one packet to dst: acks, the state, and the messages that fit
// and that pacing allows. The state is sent whatever Allowance said. More than
// MaxState of it is a bug in the caller, and panics.
func (l *Link) Packet(now time.Duration, dst, state []byte) []byte {
	if len(state) > MaxState {
		panic("link: state is larger than MaxState")
	}
	l.advance(now)
	start, runLimit := len(dst), l.runLimit(len(state))
	dst, complete := l.appendHeader(dst, runLimit)
	body := len(dst)
	p := sentPacket{at: l.now, firstSpan: uint32(l.history.spans.end)}

	dst = append(binary.AppendUvarint(dst, uint64(len(state))), state...)
	frames := len(dst)
	credit := l.messageCredit() - l.cfg.Overhead
	if len(state) > 0 {
		// The state is paid for apart from the messages' own share.
		credit = max(credit, min(credit+frames-start, l.pacer.available()-l.cfg.Overhead))
		if l.now-l.pacer.framedAt >= l.probeInterval() && l.pacer.budgetRate == 0 {
			credit = max(credit, len(state)+chunkPacket)
		}
	}
	dst = l.appendFrames(dst, start+drive.MaxPayload, start+credit)
	p.frameBytes = uint16(len(dst) - frames)
	p.spans = uint16(uint32(l.history.spans.end) - p.firstSpan)
	probe := len(state) == 0 && l.wantsProbe()
	if p.wantsAck = true; p.frameBytes > 0 || probe {
		markFrames(dst[start:])
	} else {
		dst = append(dst[:body], state...)
		p.wantsAck = len(state) > 0
	}

	// When state crowded the acks out, they stay owed and get a packet of their own.
	if r := &l.received; complete || runLimit >= l.runLimit(0) {
		p.told, r.owed, r.sentAt = r.head.sequence, 0, l.now
	}
	size := len(dst) - start
	p.size = uint16(size + l.cfg.Overhead)
	l.record(p)
	l.pacer.charge(int(p.size), len(state), int(p.frameBytes))
	l.control.limited = l.control.limited || l.pacer.pathLimited()
	l.stats.Sent.add(size, len(state), int(p.frameBytes))
	return dst
}

// nextChunk returns the chunk whose turn it is. Channels take turns, and early
// repeats of at least the given age go only when nothing else waits.
func (l *Link) nextChunk(repeatAge time.Duration) (c *channel, n uint64, ok bool) {
	o := &l.out
	for range o.active {
		o.turn %= len(o.active)
		c = o.active[o.turn]
		if n, ok = c.due(); ok {
			return c, n, true
		}
		o.turn++
	}
	for _, c = range o.active {
		for c.seek(&c.repeatFrom, repeatable) {
			k := c.chunks.at(c.repeatFrom)
			if age := l.now - k.at; age > l.rtt.smoothed {
				k.state = inFlight // its ack is about due, so a repeat would gain little
			} else if age >= repeatAge {
				return c, c.repeatFrom, true
			} else {
				break
			}
		}
	}
	return nil, 0, false
}

// roomFor is the space that a packet needs before chunk n goes in. An unreliable
// message that can fit one packet waits to do so, since any lost part loses it all.
func (l *Link) roomFor(c *channel, n uint64) int {
	k := c.chunks.at(n)
	alone := maxFrameHeader + int(k.size)
	if c.mode.reliable() || !k.part.first() {
		return alone
	}
	most := min(drive.MaxPayload, l.pacer.depth/2) - (chunkPacket - chunkSize)
	whole := alone
	for !k.part.last() && whole <= most {
		n++
		k = c.chunks.at(n)
		whole += 2 + int(k.size)
	}
	if whole > most || l.now-l.pacer.framedAt >= minProbe && l.now-k.at >= minProbe {
		return alone
	}
	return whole
}

// appendFrames adds chunks while dst stays within both the packet's end and the
// credit. A chunk that does not fit keeps its turn, so small ones cannot starve it.
func (l *Link) appendFrames(dst []byte, end, credit int) []byte {
	var prev frame
	for turnBytes := 0; ; {
		c, n, ok := l.nextChunk(repeatGap)
		if !ok || len(dst)+l.roomFor(c, n) > min(end, credit) {
			if prev.valid {
				l.pacer.framedAt = l.now
			}
			return dst
		}
		k := c.chunks.at(n)
		f := frame{valid: true, channel: c.index, part: k.part, numbered: k.part != 0 || c.mode.reliable(), number: n}
		before := len(dst)
		a, b := c.data.view(uint64(k.offset), int(k.size))
		dst = append(append(f.append(dst, prev, int(k.size)), a...), b...)
		c.stats.BytesSent += uint64(len(dst) - before)
		together := !c.mode.reliable() && !k.part.last() && turnBytes < 3*chunkSize
		l.noteSent(c, n, prev)
		if prev.channel != f.channel {
			turnBytes = 0
		}
		if turnBytes += len(dst) - before; turnBytes >= chunkSize && !together {
			l.out.turn++
			turnBytes = 0
		}
		prev = f
	}
}

// noteSent records that chunk n is in the packet being written, after frame prev.
func (l *Link) noteSent(c *channel, n uint64, prev frame) {
	k, h := c.chunks.at(n), &l.history
	next := inFlight
	if k.part == 0 && k.size <= repeatSize && l.now-h.lossAt < repeatMemory && !l.control.draining {
		next = repeatable
	}
	switch k.state {
	case unsent:
		c.fresh++
	case missing:
		l.stats.Resends++
	default:
		l.stats.Repeats++
		next = inFlight
	}
	if !c.mode.reliable() {
		if k.part != 0 {
			c.longAt = l.now
		}
		l.out.setState(k, done)
		l.out.release(c)
		return
	}
	l.out.setState(k, next)
	k.at, k.packet = l.now, l.NextSequence()
	if next == repeatable {
		c.repeatFrom = min(c.repeatFrom, n)
	}
	if prev.valid && prev.channel == c.index && prev.number+1 == n {
		h.spans.at(h.spans.end-1).count++
	} else {
		h.spans.push(span{first: n, count: 1, channel: c.index})
	}
}
