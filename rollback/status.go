package rollback

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
)

const (
	// statusPacket is the first byte of a status. It travels beside the link, since only the
	// newest matters and it must never wait behind a state.
	statusPacket = 0xE0

	heartbeatEvery = 100 * time.Millisecond
	// repeatEvery is how often news is sent until it is echoed, and maxCopies the most in one Update.
	repeatEvery = 15 * time.Millisecond
	maxCopies   = 8
	// A status is repeated slowly to a peer that has been silent this long.
	quickRepeatsFor = time.Second
	slowRepeat      = 250 * time.Millisecond
	// With more messages than this waiting on a link, statuses tell how far a member has confirmed.
	hashBacklog = 15
	// reportFraming is more than the bytes of a report's length.
	reportFraming = 4
)

// status is what a node says of itself. A goodbye carries the last one, as its will.
type status struct {
	match uint64 // the match's id, or zero for a node with no say in one
	membership.Status
	settled uint64
	// claim is one more than the seat that the node is ready to take in its view, or zero.
	claim int
	// lead is the longest that the node has wanted. It uses that once every member has heard.
	lead int64
	// These change too often to count as news. They are zero while the node needs a state.
	confirmed, agreed int64
}

// gossip is the exchange of statuses with one peer.
type gossip struct {
	theirs status
	serial uint64 // of theirs
	echoed uint64 // the newest of this node's that the peer has
	warn   bool   // the peer lags
	owed   bool   // the peer waits for an echo
	sent   uint64 // the serial last sent
	// report is this node's latest for the peer. On the link a loss holds it up for a round trip,
	// so it also goes with each status until the peer has one.
	report []byte
}

var noStatus status

// statusOf returns a peer's status in this node's match.
func (s *session) statusOf(p *peer) *status {
	if p.gossip.theirs.match != s.members.id {
		return &noStatus
	}
	return &p.gossip.theirs
}

// publish makes any change in this node's status its will, before any peer or frame can
// depend on that change.
func (s *session) publish() {
	m, own := &s.members, &s.status
	if len(s.local) == 0 || s.stranger() {
		return
	}
	claim := s.claim() + 1
	lead := max(own.lead, m.lead, s.wantedLead())
	if own.match == m.id && own.settled == m.settled && own.claim == claim && own.lead == lead && own.Status == *m.node.Status() {
		if m.lead < lead && m.settled == m.view.Number && s.echoedByAll() {
			m.lead = lead
		}
		return
	}
	*own = status{match: m.id, Status: *m.node.Status(), settled: m.settled, claim: claim, lead: lead}
	s.serial++
	s.setWill()
}

func (s *session) echoedByAll() bool {
	for i := range s.members.roster {
		if p := s.holder(i); i != s.members.seat && s.members.active(i) && (p == nil || p.gossip.echoed < s.serial) {
			return false
		}
	}
	return true
}

func (s *session) setWill() {
	if !s.mesh.SetWill(s.writeStatus(&gossip{})) {
		s.fail(ErrLeft)
	}
}

func (s *session) writeStatus(g *gossip) []byte {
	w, own := s.compose(statusPacket, int64(s.serial), int64(g.serial)), &s.status
	w.WriteBool(g.echoed != s.serial)
	w.WriteBool(g.warn)
	w.WriteBool(own.match != 0)
	if own.match != 0 {
		own.confirmed, own.agreed = 0, 0
		if s.members.seated() || s.watcher.loaded {
			own.confirmed, own.agreed = s.timeline.confirmed, s.lastAgreed
		}
		w.WriteBits(own.match, 64)
		writeNumbers(w, int64(own.settled), int64(own.claim), own.lead, own.confirmed, own.confirmed-own.agreed)
		own.Write(w)
	}
	var report []byte
	if len(w.Bytes())+len(g.report)+reportFraming <= drive.MaxPayload {
		report = g.report
	}
	w.WriteBytes(report)
	return w.Bytes()
}

// readStatus reports whether the packet was one.
func (s *session) readStatus(p *peer, packet []byte) bool {
	r, g := &s.in, &p.gossip
	r.Reset(packet)
	kind := r.ReadBits(8)
	serial := r.ReadUvarint()
	echoed := r.ReadUvarint()
	asks := r.ReadBool()
	warned := r.ReadBool()
	var got status
	if r.ReadBool() {
		got.match = r.ReadBits(64)
		got.settled = r.ReadUvarint()
		got.claim = int(r.ReadUpTo(MaxPlayers))
		got.lead = r.ReadUpTo(maxPlayerLead)
		got.confirmed = r.ReadUpTo(maxFrame)
		got.agreed = got.confirmed - r.ReadUpTo(got.confirmed)
		got.Status = membership.ReadStatus(r)
	}
	carried := r.ReadBytes(nil, drive.MaxPayload)
	if kind != statusPacket || r.Err() != nil {
		return false
	}
	if serial >= g.serial {
		g.theirs = got
		g.serial = serial
	}
	if got.match == s.members.id && got.View.Number == s.members.view.Number && s.caughtUpTo(p, got.settled) {
		p.confirmed = max(p.confirmed, got.confirmed)
		if m := &s.members; slices.ContainsFunc(m.forwarding[:], func(f forwarding) bool { return s.now < f.lacksUntil }) {
			m.agreedThere = max(m.agreedThere, got.agreed)
		}
	}
	if warned && s.playing(p) {
		for seat := range s.members.roster {
			s.members.forwarding[seat].lack(s.now + forwardFor)
		}
	}
	p.lead = max(p.lead, got.lead)
	g.echoed = max(g.echoed, echoed)
	g.owed = g.owed || asks
	if len(carried) == 0 || serial < g.serial || !p.greeted {
		return true
	}
	r.Reset(carried)
	report := readReport(p, r)
	if r.Err() != nil {
		return false
	}
	s.takeReport(p, report)
	return true
}

// sendStatus repeats news until it is echoed. Between players it also fills any silence.
func (s *session) sendStatus(p *peer, elapsed time.Duration) {
	g := &p.gossip
	g.warn = s.lagging(p)
	if g.echoed == s.serial {
		g.report = nil
	}
	gap := s.now - p.sentAt
	var due bool
	switch {
	case g.owed || g.sent != s.serial:
		due = true
	case s.now-p.heardAt > quickRepeatsFor:
		due = (g.echoed != s.serial || s.fellow(p)) && s.now-p.statusAt >= slowRepeat
	case g.echoed != s.serial:
		due = s.now-p.statusAt >= repeatEvery
	case s.playing(p):
		due = gap >= resendAfter || (g.warn || p.link.Unacked() > hashBacklog) && s.now-p.statusAt >= slowRepeat
	default:
		due = s.fellow(p) && s.now-p.statusAt >= heartbeatEvery
	}
	if !due {
		return
	}
	g.owed = false
	g.sent = s.serial
	p.statusAt = s.now
	p.sentAt = s.now
	// A game with long frames sends a frame's repeats together, or each loss would cost it a frame.
	copies := time.Duration(1)
	if g.echoed != s.serial && s.playing(p) && s.hears(p) {
		copies = min(max(elapsed/repeatEvery, 1), maxCopies)
	}
	packet := s.writeStatus(g)
	for range copies {
		s.mesh.Send(p.id, packet)
	}
}

// fellow reports whether a peer and this node both own seats.
func (s *session) fellow(p *peer) bool {
	return s.status.match != 0 && p.wants > 0 && s.members.roster.has(p.key)
}
