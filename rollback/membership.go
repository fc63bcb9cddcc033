package rollback

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/wire"
)

// membership is how players agree who plays which frames, with no leader to lose.
//
// Whoever finds a node gone stops taking its inputs, and reports the new roster to
// all, with the inputs of that node that it holds. A report is believed, so it makes
// the others do the same. Once a node has reports of its own roster from everyone in
// it, no more such inputs can turn up, and the player's last frame is the last that
// anyone had. So no confirmed input is ever taken back. Another loss meanwhile
// changes the roster again, which starts a new round.
//
// The lowest player's node lets a player back in, from a frame for which it has not
// sent its own input. It holds that input back until all have the new roster, so
// nobody can confirm the frame without knowing.
type membership struct {
	seats    roster // nil until the match starts
	seated   bool   // this node is in the roster
	entering bool   // and has yet to hear that from everyone
	settled  bool
	changed  bool  // since this node last reported
	unfed    uint8 // the players who were in when this node took its seat, until their inputs come
	holdAt   int64 // the first frame for which local inputs are held back

	voters       []*peer       // see quorum.go
	stalled      time.Duration // while most of them were heard
	patientUntil time.Duration
}

// reconsider applies the reports that are credible, and acts on the result.
func (s *Session[S, I]) reconsider() {
	m := &s.members
	for again := true; again && s.err == nil; {
		again = false
		for _, p := range s.peers {
			if p.report.seats != nil && !p.report.applied && s.credible(p) {
				s.apply(p)
				again = true
			}
		}
		if m.seated && m.changed {
			s.announce()
			again = true
		}
		if !again && s.forgotten() {
			s.withdraw()
			again = true
		}
	}
	if m.seated && !m.settled && s.unheard() == 0 {
		s.settle()
	}
	s.noteOutcasts()
}

func (s *Session[S, I]) apply(p *peer) {
	m, t, theirs := &s.members, &s.timeline, p.report.seats
	if !m.seated || s.drops(theirs) {
		// If that gives this node a seat, the report's inputs are taken on the next pass.
		s.adoptRoster(p.report.match, theirs)
		p.report.applied = !m.seated
		return
	}
	p.report.applied = true
	for player, seat := range theirs {
		mine := &m.seats[player]
		switch {
		case seat.epoch == mine.epoch && !seat.live():
			mine.why = min(mine.why, seat.why)
		case seat.epoch <= mine.epoch:
		case mine.live() && seat.epoch == mine.epoch+1:
			mine.epoch, mine.why, m.changed = seat.epoch, seat.why, true
		case mine.live() || seat.node == s.mesh.Self() || m.seats.first(seat.node) >= 0 && !s.arrivesWith(seat) ||
			seat.from < t.confirmed || seat.from >= t.newest():
			s.shun(p)
			return
		default:
			s.admit(player, seat)
		}
	}
	if !s.takeTails(p) {
		s.shun(p)
	}
}

// arrivesWith reports whether a seat is another of those given to its node at once.
func (s *Session[S, I]) arrivesWith(seat seat) bool {
	return s.members.seats[s.members.seats.first(seat.node)].from == seat.from
}

// drops reports whether a roster has taken a seat from this node.
func (s *Session[S, I]) drops(theirs roster) bool {
	return slices.ContainsFunc(s.local, func(c *controller[I]) bool {
		// Two sponsors may each have given out one epoch; see withdraw.go.
		mine, other := s.members.seats[c.player], theirs[c.player]
		return other.epoch > mine.epoch || other.epoch == mine.epoch && (other.node != mine.node || other.from != mine.from)
	})
}

// adoptRoster replaces the roster of a node that is not playing, or no longer is.
func (s *Session[S, I]) adoptRoster(match Match, seats roster) {
	m, t := &s.members, &s.timeline
	starting, dropped := m.seats == nil, m.seated
	for player, old := range m.seats {
		// The players start their wait again, and a wait for a seat must outlast theirs.
		if seats[player].epoch > old.epoch {
			s.watcher.unseated = 0
		}
	}
	s.match, *m = match, membership{seats: slices.Clone(seats), holdAt: noFrame}
	if dropped {
		s.stepDown()
		return
	}
	var mine []int
	for player, seat := range seats {
		if seat.heldBy(s.mesh.Self()) {
			mine = append(mine, player)
		}
	}
	if len(mine) == 0 || len(mine) != len(s.local) {
		return
	}
	switch own := seats[mine[0]]; {
	case own.epoch == 0 && !s.watcher.loaded && (starting || t.tracks == nil):
		s.load(t.initial(match), 0, 0)
	case !s.watcher.loaded || own.from < t.known():
		return
	}
	for _, seat := range seats {
		if seat.from >= t.newest() || seat.heldBy(s.mesh.Self()) && seat.from != seats[mine[0]].from {
			return
		}
	}
	for player, seat := range seats {
		if t.putAbsent(&t.tracks[player], seat.from); seat.live() {
			m.unfed |= 1 << player
		}
	}
	for i, player := range mine {
		s.local[i].seat(player)
	}
	m.seated, m.entering, m.changed = true, true, true
	s.watcher.source = 0
	s.pacer = pacer{tickTime: t.interval / 2, frameTime: t.interval / 2}
	for _, p := range s.peers {
		s.meet(p)
	}
}

// stepDown makes a watcher of a node that the others have gone on without. Its last
// frames may not be theirs, so it needs their state.
func (s *Session[S, I]) stepDown() {
	for _, c := range s.local {
		c.seat(-1)
		// Those that it had sent may be lost, and later ones must not run without them.
		c.orders.count = 0
	}
	for _, p := range s.peers {
		p.playing, p.feed = false, feed{}
	}
	s.watcher = watcher{}
	s.stats.Dropped++
}

// meet starts the exchange with a peer, if it has a seat.
func (s *Session[S, I]) meet(p *peer) {
	seats := s.members.seats
	player := seats.first(p.id)
	if p.playing = player >= 0; !p.playing {
		return
	}
	if m := &s.members; !slices.Contains(m.voters, p) && len(m.voters) < maxVoters {
		m.voters = append(m.voters, p)
	}
	p.confirmed, p.sync, p.feed, p.lagged = seats[player].since, syncState{}, feed{}, false
	p.audit = audit{sent: max(p.confirmed, s.timeline.oldest())}
	p.stream = stream{newest: p.stream.newest, sent: make([]sentPacket, sentRing)}
	for i, c := range s.local {
		p.stream.acked[i] = max(p.confirmed, seats[c.player].from)
	}
}

func (s *Session[S, I]) admit(player int, seat seat) {
	s.members.seats[player], s.members.changed = seat, true
	s.timeline.reopen(&s.timeline.tracks[player], seat.from)
	if p := s.peerOf(seat.node); p != nil {
		s.meet(p)
	}
}

// lose notes that a node will not be heard from again.
func (s *Session[S, I]) lose(node drive.ID, why drive.Reason) {
	copy(s.departed[1:], s.departed[:])
	s.departed[0] = node
	s.unseat(node, why)
}

func (s *Session[S, I]) unseat(node drive.ID, why drive.Reason) {
	m := &s.members
	for player := range m.seats {
		if m.seated && m.seats[player].heldBy(node) && node != s.mesh.Self() {
			m.seats[player].epoch++
			m.seats[player].why, m.changed = why, true
		}
	}
	if p := s.peerOf(node); p != nil {
		p.playing = false
	}
}

func (s *Session[S, I]) announce() {
	m := &s.members
	for _, seat := range m.seats {
		if p := s.peerOf(seat.node); p != nil && p.broken || slices.Contains(s.departed[:], seat.node) {
			s.unseat(seat.node, drive.TimedOut)
		}
	}
	// The others get a whole wait to answer, however long this node has waited for input.
	m.changed, m.settled, s.pacer.waited = false, false, 0
	for _, p := range s.peers {
		p.playing = p.playing && m.seats.first(p.id) >= 0
		s.sendReport(p)
	}
}

// unheard returns a bit for each player whose node has not reported this roster.
func (s *Session[S, I]) unheard() uint8 { return s.unheardOf(s.members.seats) }

func (s *Session[S, I]) unheardOf(seats roster) (players uint8) {
	for player, theirs := range seats {
		if !theirs.live() || theirs.node == s.mesh.Self() {
			continue
		}
		p := s.peerOf(theirs.node)
		if p == nil || !p.report.applied || !slices.EqualFunc(p.report.seats, seats, func(a, b seat) bool { return a.epoch == b.epoch }) {
			players |= 1 << player
		}
	}
	return players
}

func (s *Session[S, I]) settle() {
	if err := s.bereft(); err != nil {
		s.fail(err)
		return
	}
	m := &s.members
	m.settled, m.entering, m.holdAt, s.pacer.waited = true, false, noFrame, 0
	m.voters = slices.DeleteFunc(m.voters, func(p *peer) bool { return m.seats.first(p.id) < 0 })
	for player, seat := range m.seats {
		if !seat.live() {
			s.whyLeft[player] = seat.why
			s.timeline.vacate(&s.timeline.tracks[player])
		}
	}
}

// agreed returns the first frame that some player may not have confirmed.
func (s *Session[S, I]) agreed() int64 {
	agreed := s.timeline.confirmed
	for _, seat := range s.members.seats {
		if !s.members.seated || !seat.live() || seat.node == s.mesh.Self() {
			continue
		}
		if p := s.peerOf(seat.node); p != nil {
			agreed = min(agreed, p.confirmed)
		} else {
			agreed = min(agreed, seat.since)
		}
	}
	return agreed
}

// dropLaggards goes on without the players that this node has waited too long for.
// One whose packets still come is most likely waiting for a third, so it gets time to
// drop that one first.
func (s *Session[S, I]) dropLaggards(elapsed time.Duration) {
	m, t := &s.members, &s.timeline
	if m.changed || !s.pacer.blocked && !m.entering {
		return
	}
	if s.pacer.waited += elapsed; !s.audible(unheardLimit) {
		s.pacer.waited = 0
	}
	if s.pacer.waited < s.config.InputTimeout {
		return
	}
	recently := min(s.config.InputTimeout, lately)
	if !s.hearing(recently) {
		s.pacer.waited = 0
		return
	}
	if !s.audible(s.pacer.waited) {
		return
	}
	if s.unvouched() {
		s.withdraw()
		return
	}
	unheard, known, patient := s.unheard(), t.known(), s.pacer.waited < 2*s.config.InputTimeout
	quorate := s.quorate(recently)
	for player, seat := range m.seats {
		silent := s.mesh.Silence(seat.node) >= recently
		if silent && !quorate {
			continue
		}
		p := s.peerOf(seat.node)
		spared := patient && p != nil && s.now-p.stream.heard < s.config.InputTimeout/2
		if seat.live() && (unheard>>player&1 == 1 || m.settled && t.tracks[player].have == known && !spared) {
			if s.unseat(seat.node, drive.TimedOut); p != nil {
				p.lagged = !silent
			}
		}
	}
	if !patient {
		s.pacer.waited = 0
	}
}

// readClaim considers a watcher's request for its old seats. It will ask again.
func (s *Session[S, I]) readClaim(p *peer, r *wire.Reader) {
	m, t := &s.members, &s.timeline
	since := readNumber(r, maxFrame)
	if r.Err() != nil || !m.seated || !m.settled || m.changed || m.seats.sponsor() != s.mesh.Self() ||
		m.seats.first(p.id) >= 0 || since > t.confirmed || since < t.confirmed-keptBehind/2 {
		return
	}
	for player, seat := range m.seats {
		// Everyone must be past each earlier change, since a roster tells only of the last.
		if since < seat.since || !seat.live() && min(since, s.agreed()) <= max(t.tracks[player].end, seat.from) {
			return
		}
	}
	free := m.seats.vacancies(p.name, p.wants)
	if free == nil {
		return
	}
	// Leave the newcomer time to hear of this and to catch up, so that nobody waits.
	lead := 3*p.link.Stats().RTT + 500*time.Millisecond
	from := t.frame + min(int64(lead/t.interval), keptBehind/2) + 1
	for _, c := range s.local {
		from = max(from, t.tracks[c.player].have)
	}
	for _, player := range free {
		s.admit(player, seat{epoch: m.seats[player].epoch + 1, node: p.id, name: p.name, from: from, since: since})
	}
	m.holdAt = from
	s.reconsider()
}
