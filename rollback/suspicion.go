package rollback

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
)

// This file decides what a member wishes. A wish changes nothing until a quorum shares it, so
// no timer here bears on agreement.

const (
	// lately is the silence after which a peer is no longer heard.
	lately = 400 * time.Millisecond
	// longestStall covers a segment that TCP loses twice on a slow link.
	longestStall = 1500 * time.Millisecond
	// regroupTime is how long the first to meet after an outage of all wait for the rest.
	regroupTime = 2 * time.Second
	// successorWait is the silence after which a process gives way to a new one with its key.
	successorWait = time.Second

	// A member is late once it has held up the game for lateAfter, less frameAllowance for
	// each input that it has sent meanwhile. So a trickle of inputs is no escape.
	lateAfter      = 500 * time.Millisecond
	frameAllowance = 250 * time.Millisecond
	// A member lags by the time that it holds up the game, less the time that its inputs let run. So
	// it gains on that above half speed. A round trip of up to slowestLink excuses a lower one.
	slowestLink = 500 * time.Millisecond
	// waitsBorne is how many of the longest waits a match may fall behind by, before it ends.
	waitsBorne = 3
	// shortestSilence is the least that idles a player, however long the vote takes.
	shortestSilence = 300 * time.Millisecond
	// lossAllowance is the time that a vote has to send again what is lost.
	lossAllowance = 150 * time.Millisecond
	// idleMargin is how much longer than MaxStall a member that is heard may hold up the game.
	idleMargin = time.Second

	// A seat that keeps dropping out waits twice as long each time before it is let back in.
	freeDrops     = 3
	maxProbation  = 16 * time.Second
	dropForgotten = 20 * time.Second
)

var (
	errCutOff  = drive.Goodbye{Reason: drive.TimedOut, Text: "the other players cannot be reached, and may have played on; join again with a new session"}
	errTooSlow = drive.Goodbye{Reason: drive.TimedOut, Text: "another player has long held the match under half speed; a longer Config.InputTimeout bears more"}
)

// conduct is how one seat has kept up, whichever process held it.
type conduct struct {
	have  int64         // its inputs, when last looked at
	stall time.Duration // how long it has been holding up the game
	late  bool
	lag   time.Duration // see slowestLink
	// debt is how long it has been late, less the time that it has since played. Being idle
	// adds to that only for one that withheld inputs while it was heard.
	debt     time.Duration
	withheld bool
	idle     time.Duration // how long it has been, and free to come back

	drops       int
	steady      time.Duration // of play since drops last fell
	barredUntil time.Duration
}

func (s *session) seatChanged(seat int, wasActive bool) {
	c := &s.members.conduct[seat]
	c.lag = min(c.lag, 3*s.config.InputTimeout/2) // so that it has a chance if it comes back
	// A slow vote makes a silence stall the game for as long as withholding does.
	c.withheld = wasActive && c.stall >= s.silentStall() && s.hears(s.holder(seat))
	c.stall = 0
	c.idle = 0
	if !wasActive {
		return
	}
	c.steady = 0
	c.drops = min(c.drops+1, 2*freeDrops+2)
	if c.drops > freeDrops {
		c.barredUntil = s.now + min(time.Second<<(c.drops-freeDrops-1), maxProbation)
	}
}

func (c *conduct) playedFor(elapsed time.Duration) {
	c.debt = max(c.debt-elapsed, 0)
	c.steady += elapsed
	if c.steady >= dropForgotten {
		c.steady = 0
		c.drops = max(c.drops-1, 0)
	}
}

func (s *session) hears(p *peer) bool {
	return p != nil && p.contact == connected && s.now-p.heardAt < max(lately, 3*s.timeline.interval)
}

// inTouch is a more patient hears, for admissions. One needs the claim and every member's wish to
// stand at once, which they seldom would if each stall of a stream withdrew them.
func (s *session) inTouch(p *peer) bool {
	return s.hears(p) || p != nil && p.contact == connected && s.now-p.heardAt < longestStall
}

// roundTrip is the longest to a member that is heard.
func (s *session) roundTrip() (longest time.Duration) {
	for _, p := range s.peers {
		if s.members.view.SeatOf(p.id) >= 0 && s.hears(p) {
			longest = max(longest, p.link.Stats().RTT)
		}
	}
	return min(longest, time.Second)
}

// awaits reports whether this node is held up by a member. One that is held up by a third has
// sent inputs past the third's, and so is not blamed.
func (s *session) awaits(seat int) bool {
	m := &s.members
	if !m.seated() || seat == m.seat || !m.active(seat) {
		return false
	}
	if s.unreported(seat) {
		return true
	}
	if !s.pacer.blocked || !m.decided(seat) {
		return false
	}
	first := s.timeline.known()
	for i := range m.roster {
		if i != m.seat && m.forwarding[i].wanted {
			first = min(first, s.delivered(i))
		}
	}
	return s.delivered(seat) == first
}

// inputsOf returns the first frame for which an input of a seat is missing.
func (s *session) inputsOf(seat int) int64 {
	have := int64(noFrame)
	for _, track := range s.tracksOf(seat) {
		have = min(have, track.have)
	}
	return have
}

// judge keeps the time that each seat has cost, and ends a session that can no longer go on.
func (s *session) judge(elapsed time.Duration) {
	m := &s.members
	if !m.seated() {
		return
	}
	counted, heard, lost := s.attendance()
	var late, reachable bool
	for i := range m.roster {
		if i == m.seat {
			continue
		}
		s.judgeSeat(i, elapsed, counted, heard)
		if s.counts(i) && m.conduct[i].late {
			late = true
			reachable = reachable || s.mesh.Unanswered(m.view.Seats[i].Holder) < regroupTime
		}
	}
	m.quorate += elapsed
	if 2*heard < counted {
		m.quorate = 0
	}
	// The mesh bounds an outage. This bounds a wait for members who are there, and whom no quorum will drop.
	limit := s.longestWait()
	if !late {
		m.stuck = max(m.stuck-elapsed, 0)
	} else if reachable || m.stuck < limit/2 {
		m.stuck += elapsed
	}
	if 2*lost >= counted || m.stuck > limit {
		s.fail(errCutOff)
	}
}

func (s *session) longestWait() time.Duration { return 2*s.config.InputTimeout + s.config.ResumeWindow }

// counts reports whether a seat's holder is a member that has not said goodbye.
func (s *session) counts(seat int) bool {
	p := s.holder(seat)
	return s.members.active(seat) && (p == nil || p.contact != left)
}

// attendance returns how many members count, this node among them, and how many of those it
// hears and has lost for good.
func (s *session) attendance() (counted, heard, lost int) {
	for i := range s.members.roster {
		if !s.counts(i) {
			continue
		}
		counted++
		if p := s.holder(i); i == s.members.seat || s.hears(p) {
			heard++
		} else if p != nil && p.contact == timedOut && p.closedFor > regroupTime {
			lost++
		}
	}
	return counted, heard, lost
}

// judgePace ends a match that stays under half speed, whoever is to blame. In a tie no quorum
// will drop a member who trickles inputs, or who comes and goes.
func (s *session) judgePace(elapsed time.Duration, frames int64) {
	p, ran := &s.pacer, time.Duration(frames)
	// One outage, however long, is the mesh's to judge.
	if p.blocked && p.stalled < s.longestWait() {
		p.overdue += max(elapsed-ran*s.timeline.interval, 0)
	}
	if p.overdue > 0 {
		p.overdue = max(p.overdue-ran*s.timeForFrame(), 0)
	}
	if p.overdue > waitsBorne*s.longestWait() {
		s.fail(errTooSlow)
	}
}

func (s *session) judgeSeat(seat int, elapsed time.Duration, counted, heard int) {
	m, t, p := &s.members, &s.timeline, s.holder(seat)
	c := &m.conduct[seat]
	have, awaited := s.delivered(seat), s.awaits(seat)
	var gained, held time.Duration // the one in frames
	if m.active(seat) && !s.unreported(seat) {
		gained = time.Duration(max(have-c.have, 0))
	}
	c.have = have
	change := -elapsed
	if awaited && (m.quorate > 0 || !s.hears(p)) {
		change = elapsed
	}
	c.stall = min(max(c.stall+change-gained*(frameAllowance+t.interval), 0), t.maxStall+idleMargin+lateAfter)
	// Without a majority, a silence may be this node's own fault.
	if awaited && m.quorate > 0 && (2*heard > counted || s.hears(p)) {
		held = elapsed
	}
	if c.lag+held > 0 {
		c.lag = min(max(c.lag+held-gained*s.timeForFrame(), 0), 3*s.config.InputTimeout)
	}
	backlog := t.confirmed - s.confirmedBy(seat)
	if awaited && c.stall > lateAfter || m.active(seat) && backlog > keptBehind/2 {
		m.forwarding[seat].lack(s.now + askEvery)
	}
	// Without its hashes nothing is agreed, and nobody can come back.
	unconfirmed := m.active(seat) && p != nil && min(backlog, t.confirmed-m.agreedThere) > int64(keptBehind/2+2*t.tickRate)
	c.late = c.stall > lateAfter || unconfirmed
	switch state := m.view.Seats[seat].State; {
	case state == membership.Vacant:
	case state == membership.Active && !c.late:
		c.playedFor(elapsed)
	case s.now < c.barredUntil:
	case m.quorate == 0 || p != nil && p.contact != connected:
	case state == membership.Idle && !c.withheld:
		// Coming back takes it and every member.
		if heard == counted && (p == nil || s.hears(p)) {
			c.idle += elapsed
		}
	default:
		c.debt = min(c.debt+elapsed, 2*s.config.InputTimeout)
	}
}

// lagging reports whether to warn a peer. It may only be short of a third's inputs, and then asks for them.
func (s *session) lagging(p *peer) bool {
	return s.playing(p) && s.members.conduct[p.seat].lag > s.config.InputTimeout/2
}

// timeForFrame is what each frame may take on this node's slowest link, with its window and delay.
func (s *session) timeForFrame() time.Duration {
	ahead := time.Duration(int64(*s.config.Window) + s.delayOf(s.local[0]) + 1)
	return max(min((min(s.roundTrip(), slowestLink)+100*time.Millisecond)/ahead, frameAllowance), s.timeline.interval)
}

// wish changes a copy of the view to what this member wants.
func (s *session) wish(wish *membership.View) {
	m := &s.members
	own := wish.SeatOf(s.mesh.Self())
	if s.resigns() {
		wish.Seats[own].State = membership.Vacant
		wish.Seats[own].Reason = drive.TimedOut
		return
	}
	// Dropping the last members that have the match's history would end it.
	if !s.historyIsHeard() {
		return
	}
	for i := range m.roster {
		seat := &wish.Seats[i]
		if i == own {
			continue
		}
		if p := s.claimant(i); p != nil && !s.awaitsCompany(i) {
			*seat = membership.Seat{Holder: p.id, Since: seat.Since}
		} else if why := s.whyToVacate(i); why != 0 {
			seat.State = membership.Vacant
			seat.Reason = why
		} else if m.active(i) && s.shouldIdle(i) {
			seat.State = membership.Idle
		}
	}
}

// resigns reports whether this member knows that it cannot play, and so votes itself out.
// In a tie the others could not do that without it.
func (s *session) resigns() bool {
	m := &s.members
	if !m.seated() || m.behind {
		return true
	}
	return s.pacer.frozen > 0 && slices.ContainsFunc(s.peers, func(p *peer) bool {
		theirs := s.statusOf(p)
		return p.seat >= 0 && theirs.View.Number == m.view.Number && theirs.Wish.Seats[m.seat].State == membership.Vacant
	})
}

// historyIsHeard is also true if all who had the history have left, so that the flush can say so.
func (s *session) historyIsHeard() bool {
	m := &s.members
	if m.hasHistory(m.seat, m.settled) {
		return true
	}
	allLeft := true
	for i := range m.roster {
		if p := s.holder(i); i != m.seat && m.active(i) {
			if s.hears(p) && m.hasHistory(i, s.statusOf(p).settled) {
				return true
			}
			allLeft = allLeft && p != nil && p.contact == left
		}
	}
	return allLeft
}

// whyToVacate returns zero if the seat's holder should keep it.
func (s *session) whyToVacate(seat int) drive.Reason {
	m, p := &s.members, s.holder(seat)
	c := &m.conduct[seat]
	switch {
	case m.view.Seats[seat].State == membership.Vacant:
		return 0
	case c.debt >= 2*s.config.InputTimeout && (c.late || c.withheld), max(c.idle, c.lag) >= 2*s.config.InputTimeout:
		return drive.TimedOut
	case p == nil:
		return 0
	case p.gone():
		return p.why
	}
	silence := s.now - p.heardAt
	theirs := s.statusOf(p)
	resigned := m.active(seat) && theirs.View.Number == m.view.Number && theirs.Wish.Seats[seat].State == membership.Vacant
	expired := m.quorate >= regroupTime && (p.contact == away || silence >= s.config.InputTimeout)
	replaced := m.active(seat) && silence >= successorWait && s.superseded(p, 0)
	if resigned || expired || replaced {
		return drive.TimedOut
	}
	return 0
}

// shouldIdle applies Game.MaxStall.
func (s *session) shouldIdle(seat int) bool {
	m, t := &s.members, &s.timeline
	if t.maxStall == 0 || t.frame == 0 {
		return false
	}
	present := 0
	for _, other := range m.view.Seats[:m.view.Size] {
		if other.State != membership.Vacant {
			present++
		}
	}
	if present < 3 {
		return false
	}
	// One that is heard may be waiting for a third, which must be idled first.
	if s.awaits(seat) && m.conduct[seat].stall >= t.maxStall+idleMargin {
		return true
	}
	p := s.holder(seat)
	if p == nil {
		return false
	}
	silence := min(s.now-p.heardAt, m.quorate)
	if silence < max(min(t.maxStall, shortestSilence), 3*t.interval) {
		return false
	}
	// A member with slower links starts sooner, and cannot go on alone.
	return silence >= t.maxStall-s.timeToIdle() && !s.onItsWay(seat) || s.wishedOut(seat)
}

// onItsWay reports whether the game still runs on the filler that covers an admission. Until then
// the newcomer's silence holds up nobody, and on a slow link it may not even know of its seat.
func (s *session) onItsWay(seat int) bool {
	m := &s.members
	filled := s.inputsOf(seat)
	if m.decided(seat) {
		filled = m.flushedTo[m.roster[seat].first]
	}
	return m.admits(seat) && s.timeline.frame < filled && s.pacer.stalled < shortestSilence
}

// timeToIdle allows for five trips: the wish, the proposal, its acceptance, the reports, and an
// input that waited for those. Each then waits for an Update, which may come every other frame.
func (s *session) timeToIdle() time.Duration {
	return 5*(s.roundTrip()/2+2*s.timeline.interval) + lossAllowance
}

// silentStall is longer than a silent member holds up the game, with the vote that idles it.
func (s *session) silentStall() time.Duration {
	return s.timeline.maxStall + idleMargin/2 + min(2*s.roundTrip(), idleMargin)
}

// wishedOut reports whether a member that is heard wishes to go on without a seat's holder.
func (s *session) wishedOut(seat int) bool {
	return slices.ContainsFunc(s.peers, func(p *peer) bool {
		theirs := s.statusOf(p)
		return p.seat >= 0 && s.hears(p) && theirs.View.Number == s.members.view.Number && theirs.Wish.Seats[seat].State != membership.Active
	})
}

// claimant returns the peer to admit to a seat, if one is ready.
func (s *session) claimant(seat int) (best *peer) {
	m := &s.members
	if m.active(seat) || m.settled != m.view.Number || s.now < m.conduct[seat].barredUntil {
		return nil
	}
	last := s.holder(seat)
	for _, p := range s.peers {
		theirs := s.statusOf(p)
		switch {
		case theirs.claim != seat+1 || theirs.View.Number != m.view.Number || p.seat >= 0 || !s.inTouch(p):
		case p.key != m.roster[seat].key || p.wants != m.roster[seat].count:
		case p != last && s.hears(last):
		case theirs.confirmed < s.timeline.confirmed-keptBehind/2:
		case best == nil || p.id < best.id:
			best = p
		}
	}
	return best
}

// awaitsCompany reports whether a seat that keeps dropping out waits for another such, which is
// on its way back. Otherwise they would come back by turns, and never meet.
func (s *session) awaitsCompany(seat int) bool {
	m := &s.members
	if !m.fitful(seat) || m.conduct[seat].idle >= s.config.InputTimeout {
		return false
	}
	for i := range m.roster {
		if m.fitful(i) && s.inTouch(s.holder(i)) && s.claimant(i) == nil {
			return true
		}
	}
	return false
}

// fitful reports whether a seat is idle after a silence, and not for the first time lately.
func (m *members) fitful(seat int) bool {
	c := &m.conduct[seat]
	return m.view.Seats[seat].State == membership.Idle && !c.withheld && c.drops > 1
}

// superseded reports whether a peer has not answered since another with its key came, at
// least some time ago. That is a restart, whereas two that both answer are two players.
func (s *session) superseded(old *peer, atLeast time.Duration) bool {
	return slices.ContainsFunc(s.peers, func(p *peer) bool {
		age := s.now - p.greetedAt
		return p.key == old.key && p.present() && p.wants > 0 && p.greetedAt > old.greetedAt &&
			age >= atLeast && s.mesh.Unanswered(old.id) > age
	})
}
