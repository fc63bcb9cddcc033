package rollback

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/wire"
)

// A view says who plays, and the flush decides from which frame.
//
// A member that moves to a view closes the tracks of the seats that changed, and reports them
// to the other members. With every member's report it has the longest of each, and nothing can
// be added: the view is settled, and the change holds from there. Members' tracks are thus
// always prefixes of each other, and no member takes back a frame that it has confirmed.
//
// A frame is agreed when all members have confirmed it. Each later view has one of those
// members, or one that has settled with them, or else the match ends. So that frame stands.

// maxLead is the most frames by which closing a track extends it past the session's frame.
const maxLead = keptBehind / 2

// report is a member's latest. Its tails are the inputs that this node may lack.
type report struct {
	briefing
	// history says that the member has all that was ever agreed.
	history bool
	// final says that it has settled the view, so that its tails stand for every member's.
	final bool
	bounds
	tails []byte
}

// briefing names the view that a report is of.
type briefing struct{ match, view uint64 }

// bounds hold for every true tail in a view. Each is zero where a member cannot say.
type bounds struct {
	// reach has, by seat, the most frames that a track can have, and fillFrom a frame from which
	// it has only filler.
	reach, fillFrom [MaxPlayers]int64
}

// tailLimit is what to believe of one member's tail.
type tailLimit struct {
	end int64
	// present reads an absence as the zero input.
	present bool
	// From fillFrom on, each frame reads as the filler if there is one, and each input as zero.
	fillFrom int64
	filler   filler
}

var noLimit = tailLimit{end: noFrame, fillFrom: noFrame}

// hasHistory is true for the first members, and for a later one once it has settled a view.
func (m *members) hasHistory(seat int, settled uint64) bool {
	since := m.view.Seats[seat].Since
	return since == 1 || since <= settled
}

// closeTracks stops filling a seat's tracks. They first get enough to last through the flush,
// and for a newcomer to catch up, so that nobody waits.
func (s *session) closeTracks(seat int) {
	t := &s.timeline
	lead := int64((2*s.roundTrip()+300*time.Millisecond)/t.interval) + 1
	tracks := s.tracksOf(seat)
	for i := range tracks {
		t.fill(&tracks[i], t.frame+min(lead, maxLead))
		tracks[i].filler = noFiller
	}
}

// admits reports whether the view itself gave a seat its holder. All of its members then held
// the view before, and the others had settled that.
func (m *members) admits(seat int) bool {
	return m.active(seat) && m.view.Number > 1 && m.view.Seats[seat].Since == m.view.Number
}

// bounds returns what this node knows of every member's tracks of the seats that it has closed.
// Until it settles, such a track holds back its own inputs, and they hold back the others' frames.
func (s *session) bounds() (b bounds) {
	m := &s.members
	for i := range m.roster {
		if m.settled == 0 || m.decided(i) {
			continue
		}
		own := max(s.inputsOf(m.seat), s.inputsOf(i)+m.lead)
		b.reach[i] = own + MaxWindow + maxLead
		switch p := s.holder(i); {
		case m.admits(i) || !m.wasActive[i] && m.view.Number == m.settled+1:
			for _, track := range s.tracksOf(i) {
				b.fillFrom[i] = max(b.fillFrom[i], track.have)
			}
		// It has had no other holder since, as an admission waits for every member to settle.
		case m.wasActive[i] && s.reported(p) >= m.view.Seats[m.seat].Since:
			b.fillFrom[i] = own + p.lead
		default:
			b.fillFrom[i] = own + maxPlayerLead
		}
	}
	return b
}

// limitOn returns the limit on one member's tails of a seat. It is the loosest of the other members'
// bounds, so that all change a false tail alike, and a false bound changes no true tail.
func (s *session) limitOn(from *peer, seat int) tailLimit {
	m := &s.members
	limit := tailLimit{end: m.bounds.reach[seat], fillFrom: m.bounds.fillFrom[seat]}
	for _, p := range s.peers {
		if p != from && s.hasReported(p) {
			limit.end = max(limit.end, p.report.reach[seat])
			limit.fillFrom = max(limit.fillFrom, p.report.fillFrom[seat])
		}
	}
	if limit.end == 0 || from.seat == seat {
		return noLimit
	}
	limit.present = m.settled > 0 && m.wasActive[seat] && m.view.Seats[seat].State == membership.Idle
	if m.admits(seat) && m.previous.Seats[seat].State == membership.Vacant {
		limit.filler = absentFiller
	} else if m.admits(seat) {
		limit.filler = idleFiller
	}
	return limit
}

func (s *session) sendReport(p *peer) {
	m, t := &s.members, &s.timeline
	theirs := s.statusOf(p)
	since := m.view.Seats[p.seat].Since
	settled, start := theirs.settled, p.confirmed
	if settled < since {
		settled, start = 0, 0
		// A status from before its claim may count frames that it has since discarded.
		if theirs.View.Number+1 >= since {
			start = theirs.confirmed
		}
	}
	s.section.Reset()
	for i, seat := range m.roster {
		undecided := m.view.Seats[i].Since > settled
		s.section.WriteBool(undecided)
		for player := seat.first; undecided && player < seat.first+seat.count; player++ {
			s.section.WriteBits(uint64(s.whyLeft[player]), 8)
			end := t.tracks[player].have
			if m.admits(i) && m.decided(i) && i != m.seat {
				end = m.flushedTo[player] // the newcomer's own inputs would read as filler
			}
			t.writeTail(&s.section, &t.tracks[player], max(start, t.oldest()), end)
		}
	}
	w := s.compose(reportMessage, int64(m.view.Number))
	w.WriteBits(m.id, 64)
	w.WriteUvarint(p.link.NextSequence())
	w.WriteBool(m.hasHistory(m.seat, m.settled))
	w.WriteBool(m.settled == m.view.Number)
	if m.settled == m.view.Number {
		p.finalReport = m.settled
	}
	writeNumbers(w, max(s.status.lead, m.lead))
	for i := range MaxPlayers {
		writeNumbers(w, m.bounds.reach[i], m.bounds.fillFrom[i])
	}
	w.WriteBytes(s.section.Bytes())
	p.gossip.report = slices.Clone(w.Bytes()[1:])
	s.post(p, controlChannel)
}

// readBriefing reads a report from the link. The messages after it are of the sender's stay in that view.
func (s *session) readBriefing(p *peer, r *wire.Reader) {
	if got := readReport(p, r); r.Err() == nil {
		p.briefed = got.briefing
		// At once, so that the large inputs which follow it are taken.
		s.takeReport(p, got)
	}
}

func readReport(p *peer, r *wire.Reader) (got report) {
	got.view = r.ReadUvarint()
	got.match = r.ReadBits(64)
	// Packets from before a report may have the inputs of an earlier stay.
	p.stream.newest = max(p.stream.newest, r.ReadUvarint())
	got.history = r.ReadBool()
	got.final = r.ReadBool()
	p.lead = max(p.lead, r.ReadUpTo(maxPlayerLead))
	for i := range MaxPlayers {
		got.reach[i] = r.ReadUpTo(maxFrame)
		got.fillFrom[i] = r.ReadUpTo(maxFrame)
	}
	got.tails = r.ReadBytes(nil, messageRoom)
	return got
}

// takeReport keeps a report, unless a later one has overtaken it.
func (s *session) takeReport(p *peer, got report) {
	if held := &p.report; got.match != held.match || got.view > held.view || got.view == held.view && got.final {
		*held = got
	}
	s.takeOffers()
	s.settle()
}

// briefedIn is as reported, for the reports that came in order on the link.
func (s *session) briefedIn(p *peer) uint64 {
	if p.briefed.match != s.members.id {
		return 0
	}
	return p.briefed.view
}

// reported returns the view of a peer's latest report in this match, or zero.
func (s *session) reported(p *peer) uint64 {
	if p == nil || p.report.match != s.members.id {
		return 0
	}
	return p.report.view
}

func (s *session) hasReported(p *peer) bool {
	return p.seat >= 0 && s.reported(p) == s.members.view.Number
}

// unreported reports whether the flush waits for a seat's holder.
func (s *session) unreported(seat int) bool {
	m := &s.members
	if m.settled == m.view.Number || seat == m.seat || !m.active(seat) {
		return false
	}
	return s.reported(s.holder(seat)) != m.view.Number
}

// settle ends the flush, once every member has reported, or one has settled.
func (s *session) settle() {
	m, t := &s.members, &s.timeline
	if !m.seated() || m.settled == m.view.Number || m.behind {
		return
	}
	final := slices.ContainsFunc(s.peers, func(p *peer) bool { return s.hasReported(p) && p.report.final })
	for i := range m.roster {
		if !final && s.unreported(i) {
			return
		}
	}
	if !m.hasHistory(m.seat, m.settled) && !slices.ContainsFunc(s.peers, func(p *peer) bool { return s.hasReported(p) && p.report.history }) {
		s.fail(errNoPlayers)
		return
	}
	if !s.takeTails() {
		return
	}
	for i, seat := range m.roster {
		for player := seat.first; !m.decided(i) && player < seat.first+seat.count; player++ {
			track := &t.tracks[player]
			switch now := m.view.Seats[i]; now.State {
			case membership.Idle:
				track.filler = idleFiller
			case membership.Vacant:
				track.filler = absentFiller
				s.whyLeft[player] = now.Reason
			case membership.Active:
			}
			t.fill(track, t.frame)
			m.flushedTo[player] = track.have
		}
		m.wasActive[i] = m.active(i)
	}
	if m.settled == 0 {
		s.beginPlay()
	}
	m.settled = m.view.Number
}

// beginPlay follows the first view that this node settles as a member.
func (s *session) beginPlay() {
	m, t := &s.members, &s.timeline
	s.pacer = pacer{tickTime: t.interval / 2, frameTime: t.interval / 2}
	for i, c := range s.local {
		m.from = t.tracks[c.player].have
		for _, p := range s.peers {
			p.stream.acked[i] = m.from
		}
	}
}

// takeTails extends each closed track to the longest that a member has, and reports whether it could.
func (s *session) takeTails() (whole bool) {
	// One member's tail may begin past this node's track, and another's fill the gap.
	for range s.members.roster {
		whole = true
		for _, p := range s.peers {
			if !s.hasReported(p) {
				continue
			}
			var r wire.Reader
			r.Reset(p.report.tails)
			whole = s.readTails(p, &r) && whole
			if r.Err() != nil {
				s.stats.Malformed++
				s.disconnect(p)
				return false
			}
		}
		if whole {
			return true
		}
	}
	// One that has settled before lacks nothing that a truthful member has let go.
	s.members.behind = s.members.settled == 0
	return !s.members.behind
}

func (s *session) readTails(p *peer, r *wire.Reader) (whole bool) {
	m, t := &s.members, &s.timeline
	whole = true
	for i, seat := range m.roster {
		included := r.ReadBool()
		for player := seat.first; included && player < seat.first+seat.count; player++ {
			why := drive.Reason(r.ReadBits(8))
			var track *track
			if !m.decided(i) {
				track = &t.tracks[player]
			}
			if track != nil && why != 0 {
				s.whyLeft[player] = why
			}
			_, end := t.readTail(r, track, s.limitOn(p, i))
			whole = whole && (track == nil || track.have >= end)
		}
	}
	return whole
}

// writeTail writes a track between two frames: its inputs, and which of them are absences.
func (t *timeline) writeTail(w *wire.Writer, track *track, start, end int64) {
	start = min(start, end)
	writeNumbers(w, start, end-start)
	base := t.inputs.zero
	for frame := start; frame < end; frame++ {
		e := track.at(frame)
		w.WriteBool(e.present)
		if e.present {
			t.inputs.EncodeDelta(w, base, e.input)
			base = e.input
		}
	}
}

// readTail returns the frames that a tail spans, up to its limit. With a nil track it only skips.
func (t *timeline) readTail(r *wire.Reader, track *track, limit tailLimit) (start, end int64) {
	start = r.ReadUpTo(maxFrame)
	end = start + r.ReadUpTo(ringSize)
	t.inputs.Copy(t.decoded, t.inputs.zero)
	for frame := start; frame < end && r.Err() == nil; frame++ {
		var input value
		if r.ReadBool() {
			input = t.decoded
			r.Fail(t.inputs.DecodeDelta(r, input, input))
		}
		switch filled := frame >= limit.fillFrom; {
		case filled && limit.filler == absentFiller:
			input = nil
		case filled && (input != nil || limit.filler == idleFiller), input == nil && limit.present:
			input = t.inputs.zero
		}
		if r.Err() == nil && track != nil && frame == track.have && frame < min(t.newest(), limit.end) {
			t.put(track, input)
		}
	}
	return start, min(end, limit.end)
}
