package rollback

import (
	"time"

	"github.com/tickwire/tickwire/internal/membership"
)

// members is who is in the match. Package membership agrees on that, as numbered views. The
// session tells it what to wish (suspicion.go), carries its statuses (status.go), and turns
// each view into frames (flush.go).
type members struct {
	id     uint64 // of the match
	roster roster // nil until a match is known
	node   *membership.Node
	input  membership.Input
	view   membership.View
	viewAt time.Duration
	// previous is the view that this node held before.
	previous membership.View

	vouchers  [MaxPlayers]voucher // by seat
	adoptedAt time.Duration       // when this node took up the match
	lastHeld  int                 // one more than the seat that this process has held, or zero

	seat    int    // this node's, while it is a member, or else -1
	settled uint64 // the last view that it has flushed since it became one
	from    int64  // its first frame with an input since then
	// behind is set when the others no longer hold the inputs that it needs to catch up.
	behind bool
	// wasActive is, by seat, as in the view that it last settled.
	wasActive [MaxPlayers]bool
	// flushedTo is, by player, the frame from which the last change holds.
	flushedTo [MaxPlayers]int64

	// lead is the most that this node's inputs may run ahead of the others'. Every member knows it.
	lead   int64
	bounds bounds // as it reported them in this view
	// agreedThere is what a member has called agreed, when this node lacked word from another.
	agreedThere int64

	forwarding [MaxPlayers]forwarding // by seat
	conduct    [MaxPlayers]conduct    // by seat
	quorate    time.Duration          // how long it has heard at least half of the members
	stuck      time.Duration          // how long some member has been late, less the time that none has
}

func (m *members) seated() bool { return m.seat >= 0 }

// decided reports whether the frame of a seat's last change is known.
func (m *members) decided(seat int) bool { return m.view.Seats[seat].Since <= m.settled }

func (m *members) active(seat int) bool { return m.view.Seats[seat].State == membership.Active }

// holder returns the peer that has a seat or last had it, if this node knows that peer.
func (s *session) holder(seat int) *peer {
	m := &s.members
	if p := s.peerOf(m.view.Seats[seat].Holder); p != nil && p.key == m.roster[seat].key {
		return p
	}
	return nil
}

// tracksOf returns the tracks of a seat's players.
func (s *session) tracksOf(seat int) []track {
	own := &s.members.roster[seat]
	return s.timeline.tracks[own.first : own.first+own.count]
}

func (s *session) adopt(o *offer) {
	id := o.id()
	s.match = o.match
	s.watcher = watcher{}
	s.members = members{id: id, roster: o.roster, adoptedAt: s.now, seat: -1, node: membership.New(s.mesh.Self(), uint32(id), o.view)}
	s.members.lead = s.wantedLead()
	s.vouch(o)
	s.install(o.view)
}

// vote takes this node's part in choosing views, and acts on those that are chosen.
func (s *session) vote(elapsed time.Duration) {
	m := &s.members
	if !s.started() {
		return
	}
	s.judge(elapsed)
	for moved := true; moved && s.err == nil; {
		s.observe()
		moved = m.node.Step(&m.input)
		s.publish()
		if moved && s.err == nil {
			s.install(m.node.Status().View)
		}
	}
	if request, ok := m.node.Request(s.now); ok {
		s.ask(s.arbiterNode(), request)
	}
}

func (s *session) observe() {
	m := &s.members
	in := &m.input
	in.Now = s.now
	in.Wish = m.view
	if m.view.SeatOf(s.mesh.Self()) >= 0 {
		s.wish(&in.Wish)
		in.Wish.Arbiter = s.arbiterFor(&in.Wish)
	}
	// A member must not be able to stall the game with a stream of needless views.
	in.Abstain = in.Wish == m.view && (m.settled < m.view.Number || s.now-m.viewAt < regroupTime)
	// A ballot takes four trips, and each waits for a frame.
	in.Retry = 2*s.roundTrip() + 100*time.Millisecond + min(8*s.timeline.interval, 400*time.Millisecond)
	in.Peers = in.Peers[:0]
	for _, p := range s.peers {
		if m.roster.has(p.key) {
			in.Peers = append(in.Peers, membership.Peer{ID: p.id, Status: &s.statusOf(p).Status, Heard: s.hears(p), Left: p.contact == left})
		}
	}
}

// install moves to a view, which need not be the next.
func (s *session) install(view membership.View) {
	m := &s.members
	old := m.view
	m.previous = old
	m.view = view
	m.viewAt = s.now
	if m.seated() && view.Seats[m.seat] != old.Seats[m.seat] {
		s.stepDown()
	}
	entered := !m.seated() && s.enter()
	if !m.seated() {
		s.followView()
	}
	for _, p := range s.peers {
		p.seat = -1
		p.gossip.report = nil
	}
	for i := range m.roster {
		if view.Seats[i].Holder == s.mesh.Self() {
			m.lastHeld = i + 1
		}
		changed := view.Seats[i] != old.Seats[i]
		if changed {
			m.forwarding[i] = forwarding{}
			s.seatChanged(i, old.Size > 0 && old.Seats[i].State == membership.Active)
		}
		if changed && m.seated() {
			s.closeTracks(i)
		} else if changed && m.roster[i].key == s.key {
			// It may have been admitted and dropped unawares, which ends its feed. So it asks again.
			s.watcher.source = 0
		}
		if p := s.holder(i); p != nil && m.active(i) {
			p.seat = i
			if changed || entered {
				s.meet(p)
			}
		}
	}
	if m.seated() {
		m.bounds = s.bounds()
		for _, p := range s.peers {
			s.brief(p)
		}
		s.settle()
	}
}

// enter takes up the seat that the view gives this node, if any.
func (s *session) enter() bool {
	m, t := &s.members, &s.timeline
	seat := m.view.SeatOf(s.mesh.Self())
	switch {
	case seat < 0 || m.roster[seat].key != s.key || m.roster[seat].count != len(s.local):
		return false
	case t.tracks == nil && m.view.Seats[seat].Since == 1:
		s.load(t.initial(s.match), 0, 0)
	case !s.watcher.loaded:
		return false
	}
	m.seat = seat
	for i, c := range s.local {
		c.seat(m.roster[seat].first + i)
	}
	s.watcher = watcher{loaded: s.watcher.loaded}
	return true
}

// stepDown makes a watcher of a node that the others have gone on without. Its last
// frames may not be theirs, so it needs their state.
func (s *session) stepDown() {
	m, t := &s.members, &s.timeline
	for _, c := range s.local {
		track := &t.tracks[c.player]
		for frame := max(s.lastAgreed, t.oldest()); frame < track.have; frame++ {
			c.orders.recall(frame, track.at(frame).input)
		}
	}
	for _, p := range s.peers {
		p.feed = feed{}
	}
	m.seat = -1
	m.settled = 0
	m.behind = false
	m.stuck = 0
	m.agreedThere = 0
	s.watcher = watcher{droppedIn: m.view.Number}
	s.stats.Dropped++
}

// playing reports whether a peer and this node are both members.
func (s *session) playing(p *peer) bool { return p.seat >= 0 && s.members.seated() }

// meet starts afresh with a member, because it or this node has just become one.
func (s *session) meet(p *peer) {
	m, t := &s.members, &s.timeline
	if !m.seated() {
		return
	}
	p.confirmed = s.lastAgreed
	p.sync = syncState{}
	p.audit = audit{sent: s.lastAgreed}
	if p.feed.view < m.view.Seats[p.seat].Since {
		p.feed = feed{}
	}
	// The report that follows has the inputs before these.
	p.stream = stream{newest: p.stream.newest, sent: make([]sentPacket, sentRing)}
	for i, c := range s.local {
		p.stream.acked[i] = t.tracks[c.player].have
	}
}

// brief tells a peer what it needs from a member.
func (s *session) brief(p *peer) {
	s.sendOffer(p)
	if p.seat >= 0 {
		s.sendReport(p)
	}
}

func (s *session) confirmedBy(seat int) int64 {
	if p := s.holder(seat); p != nil {
		return p.confirmed
	}
	return 0
}

// agreed returns the first frame that some member may not have confirmed.
func (s *session) agreed() int64 {
	m := &s.members
	agreed := s.timeline.confirmed
	if m.settled == 0 {
		// A watcher runs only agreed frames.
		if !s.watcher.loaded {
			return 0
		}
		return agreed
	}
	for i := range m.roster {
		if i != m.seat && m.active(i) {
			agreed = min(agreed, max(s.confirmedBy(i), m.agreedThere))
		}
	}
	return agreed
}
