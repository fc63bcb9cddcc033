package faults

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickwire/tickwire/rollback"
)

// This file is what a match must keep to.

// history is what any node has said of one match. A run has another if faults end the first.
type history struct {
	agreed    []uint64                 // the mark of each frame, or zero
	confirmed uint64                   // the most frames that a node has confirmed
	absent    uint64                   // on the last of those
	places    [rollback.MaxPlayers]int // by player: one more than the place that has the seat
}

func (m *matchRun[S, I]) historyOf(n *node[S, I]) *history {
	seed := n.session.Match().Seed
	if m.histories[seed] == nil {
		m.histories[seed] = new(history)
		m.run.Count("matches")
	}
	return m.histories[seed]
}

func (m *matchRun[S, I]) confirm(n *node[S, I], frame *rollback.Frame[I], hash uint64) {
	run := m.run
	if n.history == nil {
		n.history = m.historyOf(n)
	}
	if frame.Number != n.next {
		// Only a node that loads another's state may jump.
		if !n.watched {
			run.fail(Agreement, "%s confirmed frame %d after %d", n.name, frame.Number, n.next-1)
		}
		n.first = frame.Number
	}
	if frame.Number == n.first {
		n.checked = frame.Number
	}
	// A state need not show who is absent.
	n.marks[frame.Number%keptMarks] = (hash ^ frame.Absent<<1) | 1
	n.next = frame.Number + 1
	n.confirmedAt = run.Now()
	n.watched = n.session.Status() != rollback.Playing
	m.frames++
	if n.next%(1<<16) == 0 {
		run.report.Faults["frame wrap"]++
	}
	if h := n.history; n.next > h.confirmed {
		h.confirmed = n.next
		for player := range frame.Inputs {
			gone := (frame.Absent&^h.absent)>>player&1 == 1
			if place := h.places[player] - 1; gone && place >= 0 && !m.places[place].mayLoseSeat(run.Now()) {
				run.fail(Fairness, "%s went on without node%d at frame %d, and no fault explains it", n.name, place, frame.Number)
			}
		}
		h.absent = frame.Absent
	}
}

// checkAgreed holds a node to every frame that any has called agreed, even if the two are apart.
func (m *matchRun[S, I]) checkAgreed(n *node[S, I]) {
	h := n.history
	if n.first == n.next {
		return // it has confirmed nothing since it was dropped
	}
	for ; n.checked < min(n.session.Agreed(), n.next); n.checked++ {
		for uint64(len(h.agreed)) <= n.checked {
			h.agreed = append(h.agreed, 0)
			m.agreedAt = m.run.Now()
		}
		if n.next-n.checked > keptMarks {
			continue
		}
		mark := n.marks[n.checked%keptMarks]
		if known := h.agreed[n.checked]; known != 0 && known != mark {
			m.run.fail(Agreement, "%s calls frame %d agreed, and another node had a different state after it", n.name, n.checked)
		}
		h.agreed[n.checked] = mark
	}
}

// checkSeat holds each identity to the player that it first had.
func (m *matchRun[S, I]) checkSeat(n *node[S, I]) {
	player := n.session.Player(0)
	if player < 0 || player == n.player {
		return
	}
	n.player = player
	h := m.historyOf(n)
	if owner := h.places[player] - 1; owner >= 0 && owner != n.place {
		m.run.fail(Agreement, "%s has the seat of node%d", n.name, owner)
	}
	h.places[player] = n.place + 1
}

// together reports whether two nodes each count the other as playing with it.
func together[S, I any](a, b *node[S, I]) bool {
	return a != nil && b != nil && a != b && a.history == b.history && a.waitsFor(b) && b.waitsFor(a)
}

func (n *node[S, I]) waitsFor(other *node[S, I]) bool {
	seat := other.session.Player(0)
	return other.playing() && seat >= 0 && seat < len(n.seats) && n.seats[seat].Connected && !n.seats[seat].Idle
}

func (n *node[S, I]) playing() bool { return n != nil && n.session.Status() == rollback.Playing }

// company counts the nodes that play with one.
func (m *matchRun[S, I]) company(n *node[S, I]) (others int) {
	for _, other := range m.nodes {
		if together(n, other) {
			others++
		}
	}
	return others
}

func (m *matchRun[S, I]) poll() {
	run, now := m.run, m.run.Now()
	for _, n := range m.nodes {
		if n != nil {
			n.seats = n.session.Players(n.seats[:0])
			m.watchStream(n)
		}
	}
	m.missListener()
	for place := range m.places {
		// A match that stands still cannot yet act on a fault.
		if p := &m.places[place]; p.mayLoseSeat(now) && now-m.agreedAt > time.Second {
			p.cutUntil = max(p.cutUntil, now)
		}
	}
	for i, n := range m.nodes {
		if n == nil {
			continue
		}
		if n.session.Err() != nil {
			m.checkEnding(n)
			m.restart(n.place, run.dice.between(0, 2*time.Second))
			continue
		}
		if (n.spectator || m.company(n) > 0) && now >= n.stoppedUntil && now-n.confirmedAt <= time.Second && n.next > 0 {
			run.report.Connected += pollEvery
		}
		if m.orphaned(n) || n.playing() && !m.quorate(n) {
			n.strandedAt = now
			m.strandedAt = now
		}
		for _, other := range m.nodes[:i] {
			if together(n, other) {
				m.compare(n, other)
			}
		}
	}
	m.polls++
	if m.polls%censusPolls == 0 {
		m.audit()
	}
	m.checkWhole()
}

// compare checks the newest frame that both nodes have confirmed.
func (m *matchRun[S, I]) compare(a, b *node[S, I]) {
	next := min(a.next, b.next)
	if next <= max(a.first, b.first) || max(a.next, b.next)-next >= keptMarks {
		return
	}
	if at := (next - 1) % keptMarks; a.marks[at] != b.marks[at] {
		m.run.fail(Agreement, "%s and %s confirmed different states after frame %d", a.name, b.name, next-1)
	}
}

// orphaned reports whether others went on without a node, and were lost before it heard. They
// may have agreed frames that it lacks, so it must not go on.
func (m *matchRun[S, I]) orphaned(n *node[S, I]) bool {
	var outvoted, reachable bool
	for _, other := range m.nodes {
		if other != n && other.playing() && other.history == n.history && !other.waitsFor(n) {
			outvoted = true
			reachable = reachable || m.fit(other.place)
		}
	}
	n.outvoted = n.playing() && m.company(n) == 0 && (n.outvoted || outvoted)
	return n.outvoted && !reachable
}

// quorate reports whether enough of those that a node waits for are fit to go on with it.
func (m *matchRun[S, I]) quorate(n *node[S, I]) bool {
	members, fit := 0, 0
	// With no relay, the first idle player breaks a tie, or else the listener.
	arbiter := -1
	for player, seat := range n.seats {
		place := m.historyOf(n).places[player] - 1
		switch {
		case !seat.Connected:
		case !seat.Idle:
			members++
			if m.fit(place) && m.nodes[place].playing() {
				fit++
			}
		case arbiter < 0 && m.noRelay:
			arbiter = player
		}
	}
	switch {
	case 2*fit != members:
		return 2*fit > members
	case arbiter >= 0:
		return m.fit(m.historyOf(n).places[arbiter] - 1)
	}
	return !m.arbiterLost && (!m.noRelay || m.fit(0))
}

func (m *matchRun[S, I]) fit(place int) bool {
	return place >= 0 && m.nodes[place] != nil && !m.places[place].mayLoseSeat(m.run.Now())
}

// checkEnding allows a session to end only by its own faults, or with its match.
func (m *matchRun[S, I]) checkEnding(n *node[S, I]) {
	run, now := m.run, m.run.Now()
	run.trace("node ended", "node", n.name, "reason", n.session.Err())
	run.Count("failed sessions")
	lately := func(at time.Duration) bool { return at > 0 && now-at < patience }
	switch {
	case now < m.places[n.place].cutUntil+m.grace(n):
	case lately(n.strandedAt):
	case !n.played && (lately(m.strandedAt) || lately(m.lostAt)):
	default:
		run.fail(Fairness, "%s ended without cause: %v", n.name, n.session.Err())
	}
}

// grace is how long after a node's outage it may still end. One that is out of the match waits
// a while for a member that the outage parted it from for good.
func (m *matchRun[S, I]) grace(n *node[S, I]) time.Duration {
	if n.played {
		return recovery
	}
	return recovery + 2*patience
}

// checkWhole wants everyone playing together, soon after the last fault.
func (m *matchRun[S, I]) checkWhole() {
	now := m.run.Now()
	if !slices.ContainsFunc(m.nodes, (*node[S, I]).playing) {
		m.lostAt = now
	}
	err := m.whole()
	if err == nil {
		m.wholeAt = now
		m.arbiterLost = m.arbiterLost && now < m.faultsUntil+recovery
	} else if now > max(m.faultsUntil, m.wholeAt)+healing {
		m.run.fail(Fairness, "long after any fault, %v", err)
	}
	// On a link with loss, a player can fall silent by chance.
	if m.lossyAt > 0 && now < m.lossyAt+patience || now < m.faultsUntil+patience {
		return
	}
	if err != nil && m.wholeAt == now-pollEvery {
		m.run.fail(Fairness, "with no fault and no loss, %v", err)
	}
}

// whole reports a node that is not in the match with all the others, or is stuck.
func (m *matchRun[S, I]) whole() error {
	for place, n := range m.nodes {
		switch {
		case n == nil:
			return fmt.Errorf("node%d is not running", place)
		case !n.spectator && m.company(n) != m.players-1:
			return fmt.Errorf("%s is %v with %d of %d others", n.name, n.session.Status(), m.company(n), m.players-1)
		case n.next == 0 || m.run.Now()-n.confirmedAt > timeout:
			return fmt.Errorf("%s is %v, and has confirmed no frame since %v", n.name, n.session.Status(), n.confirmedAt)
		case n.next-n.checked > keptMarks/2:
			return fmt.Errorf("%s has confirmed %d frames, and only %d are agreed", n.name, n.next, n.checked)
		}
	}
	return nil
}

func (m *matchRun[S, I]) audit() {
	for _, n := range m.nodes {
		if n == nil {
			continue
		}
		if err := m.run.census.take(n.session); err != nil {
			m.run.fail(Memory, "in %s, %v", n.name, err)
		}
		if stats := n.session.Stats(); stats.Malformed > 0 {
			m.run.fail(Fairness, "%s took %d honest packets or messages as malformed", n.name, stats.Malformed)
		}
	}
}
