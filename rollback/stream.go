package rollback

import (
	"math/bits"
	"time"

	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/wire"
)

const (
	// resendAfter is the longest gap between packets to a player, for slow tick rates.
	resendAfter = 30 * time.Millisecond
	// framingBits is more than the sync fields, or the numbers before one run, can take.
	framingBits = 96
	sentRing    = 256
)

// stream carries this node's inputs to one player. Each packet holds every input that
// has not been acknowledged, so no packet waits for another.
type stream struct {
	acked [MaxPlayers]int64 // by local player: the peer has the inputs before this
	// based says that the peer has the input just before acked, to code against.
	based    [MaxPlayers]bool
	sent     []sentPacket
	lastSent time.Duration
	newest   uint64 // the sequence of the peer's newest packet with inputs, or its first after a report
}

type sentPacket struct {
	sequence uint64
	ends     [MaxPlayers]int64 // 0 where the packet had none
}

// exchanging reports whether the frames from which this node and a peer play are decided.
func (s *session) exchanging(p *peer) bool {
	return s.playing(p) && s.members.settled > 0 && s.members.decided(p.seat)
}

// caughtUpTo reports whether a peer's word from some view is of the seats that it and this node
// hold now. What it said before either was last dropped may be of frames that never ran.
func (s *session) caughtUpTo(p *peer, view uint64) bool {
	seats := &s.members.view.Seats
	return s.playing(p) && view >= max(seats[p.seat].Since, seats[s.members.seat].Since)
}

func (s *session) inputsDue(p *peer) bool {
	if !s.exchanging(p) {
		return false
	}
	gap := resendAfter
	if !s.pacer.moving() {
		gap = min(gap, s.timeline.interval)
	}
	return s.pacer.fresh || s.now-p.stream.lastSent >= gap
}

func (s *session) takeAcks(p *peer) {
	for m := &p.stream; ; {
		sequence, acked, ok := p.link.Fate()
		if !ok {
			return
		}
		if !acked || m.sent == nil || m.sent[sequence%sentRing].sequence != sequence {
			continue
		}
		for i, end := range m.sent[sequence%sentRing].ends {
			if end > m.acked[i] {
				m.acked[i], m.based[i] = end, true
			}
		}
	}
}

func (s *session) writeInputs(p *peer) []byte {
	t, m, w, run := &s.timeline, &p.stream, &s.inputBits, &s.section
	record := sentPacket{sequence: p.link.NextSequence()}
	share := (8*link.MaxState-framingBits)/len(s.local) - framingBits
	w.Reset()
	s.writeSync(w, &p.sync)
	for i, c := range s.local {
		track := &t.tracks[c.player]
		if m.acked[i] < t.oldest() {
			m.acked[i], m.based[i] = t.oldest(), false
		}
		start, base := m.acked[i], t.inputs.zero
		short := m.based[i] && start > t.oldest()
		if run.Reset(); short {
			base = track.at(start - 1).input
		}
		count := t.writeRun(run, track, base, start, track.have, share)
		if start+count < track.have {
			// The short form promises to reach the newest input.
			run.Reset()
			short, count = false, t.writeRun(run, track, t.inputs.zero, start, track.have, share)
		}
		writeRunHeader(w, short, start, count)
		if w.WriteStream(run); count > 0 {
			record.ends[i] = start + count
		} else if start < track.have && s.caughtUpTo(p, s.statusOf(p).settled) {
			t.inputs.Encode(s.compose(largeInputMessage, int64(i), start), track.at(start).input)
			s.post(p, controlChannel)
			m.acked[i], m.based[i] = start+1, false
		}
	}
	m.sent[record.sequence%sentRing], m.lastSent = record, s.now
	s.stats.InputPackets++
	s.stats.InputBytes += uint64(len(w.Bytes()))
	return w.Bytes()
}

// A run's header starts with 4 bits: its count, or one of these.
const (
	countFollows = 14
	longForm     = 15
)

func writeRunHeader(w *wire.Writer, short bool, start, count int64) {
	if !short {
		w.WriteBits(longForm, 4)
		writeNumbers(w, start, count)
		return
	}
	if w.WriteBits(uint64(min(count, countFollows)), 4); count >= countFollows {
		writeNumbers(w, count-countFollows)
	}
	w.WriteBits(uint64(start), bits.Len64(uint64(count)))
}

// readRunHeader reads from the sender's newest packet. A short run in that starts at or
// before have, the first input that it has not brought, and reaches it, so low bits place it.
func readRunHeader(r *wire.Reader, have int64) (short bool, start, count int64) {
	switch count = int64(r.ReadBits(4)); count {
	case longForm:
		return false, r.ReadUpTo(maxFrame), r.ReadUpTo(ringSize)
	case countFollows:
		count += r.ReadUpTo(ringSize)
	}
	size := bits.Len64(uint64(count))
	return true, have - (have-int64(r.ReadBits(size)))&(1<<size-1), count
}

// readInputs reports whether the packet may be acknowledged.
func (s *session) readInputs(p *peer, at time.Duration, in link.Incoming) bool {
	if in.Sequence < p.stream.newest || !s.exchanging(p) || !s.caughtUpTo(p, s.reported(p)) {
		return false
	}
	p.stream.newest = in.Sequence
	t, r := &s.timeline, &s.in
	r.Reset(in.State)
	s.readSync(r, &p.sync, at)
	whole := true
	tracks := s.tracksOf(p.seat)
	for i := range tracks {
		track, base := &tracks[i], t.inputs.zero
		short, start, count := readRunHeader(r, track.direct)
		if short && start <= t.oldest() {
			return false
		} else if short {
			base = track.at(start - 1).input
		}
		whole = t.readRun(r, track, base, start, count) && whole
	}
	if r.Err() != nil {
		s.stats.Malformed++
	}
	return whole && r.Err() == nil
}

func (s *session) readLargeInput(p *peer, r *wire.Reader) {
	t := &s.timeline
	local, frame := int(r.ReadUpTo(MaxPlayers-1)), r.ReadUpTo(maxFrame)
	if t.inputs.Decode(r, t.decoded) != nil || !s.exchanging(p) || !s.caughtUpTo(p, s.briefedIn(p)) {
		return
	}
	if tracks := s.tracksOf(p.seat); local < len(tracks) && frame == tracks[local].have && frame < t.newest() {
		t.put(&tracks[local], t.decoded)
	}
}
