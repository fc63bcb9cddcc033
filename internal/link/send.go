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

	// openingBytes is what one channel may have in flight before anything is known of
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
	l.pacer.ask(now)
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
	credit := p.messageCredit()
	if l.stalled() {
		credit = 0
	} else if p.stateIsOverdue() && l.now-p.framedAt < 2*maxProbe {
		return 0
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
	if l.copyIsDue() {
		return true
	}
	bare := l.received.wantsPacket(l.now, l.pacer.ackGap()) || l.wantsProbe()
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

// wantsProbe reports that only an answer can end a stall or settle overdue chunks, and
// that nothing has asked for one lately.
func (l *Link) wantsProbe() bool {
	h := &l.history
	if l.stalled() {
		return l.now-h.elicitedAt >= l.probeInterval()
	}
	return h.doubted < h.open && l.now-h.elicitedAt > l.rtt.timeout()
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
	h, complete := l.received.describe(l.now, runs[:0:runLimit])
	h.sequence = l.NextSequence()
	h.far = l.history.head == 0 || h.sequence-l.history.head > shortReach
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
	if len(state) == 0 && l.copyIsDue() {
		return l.appendCopy(dst)
	}
	start, runLimit := len(dst), l.runLimit(len(state))
	dst, complete := l.appendHeader(dst, runLimit)
	body := len(dst)
	p := sentPacket{at: l.now, firstSpan: uint32(l.history.spans.End)}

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
	frameBytes := len(dst) - frames
	p.spans = uint16(uint32(l.history.spans.End) - p.firstSpan)
	probe := len(state) == 0 && l.wantsProbe()
	if p.wantsAck = true; frameBytes > 0 || probe {
		markFrames(dst[start:])
	} else {
		dst = append(dst[:body], state...)
		p.wantsAck = len(state) > 0
	}

	// When state crowded the acks out, they stay owed and get a packet of their own.
	if r := &l.received; complete || runLimit >= l.runLimit(0) {
		p.told, r.owed, r.urgent, r.sentAt = r.head.sequence, 0, false, l.now
	}
	if frameBytes > 0 {
		l.copies.keep(l.now, dst[start:])
	}
	size := len(dst) - start
	p.size = uint16(size + l.cfg.Overhead)
	l.record(p)
	l.pacer.charge(int(p.size), len(state), frameBytes)
	l.control.limited = l.control.limited || l.pacer.pathLimited()
	l.stats.Sent.add(size, len(state), frameBytes)
	return dst
}
