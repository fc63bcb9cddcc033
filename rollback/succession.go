package rollback

import "slices"

// A new process under a silent player's name means one of two things. Either that player
// has restarted and wants its seat, or the match went on without this node and has
// already given it one.

// replaced reports whether a node has fallen silent, and another waits for its seat.
// Having no name identifies it only once it has timed out, in a match of two.
func (s *Session[S, I]) replaced(old *peer) bool {
	if s.mesh.Silence(old.id) < lately || old.name == "" && (!old.away || len(s.members.voters) > 1) {
		return false
	}
	heard := func(p *peer) bool { return !p.playing && !p.broken && p.wants > 0 && s.mesh.Silence(p.id) < lately }
	if slices.ContainsFunc(s.peers, func(p *peer) bool { return p.reportDue && heard(p) }) {
		return false
	}
	// A node that was itself cut off first leaves time to meet whoever played on.
	patient := old.away && !old.anchored
	return slices.ContainsFunc(s.peers, func(p *peer) bool {
		return p.name == old.name && p.wants == old.wants && heard(p) && p.report.seats.first(p.id) < 0 &&
			(!patient || s.now-p.greetedAt >= regroupTime)
	})
}

// succeeds reports whether a stranger's report is of a later match than this node knows,
// in which the stranger has taken over a seat under its name. Nobody who could vouch for it
// may be left, so a node that has lost touch with the players takes its word.
func (s *Session[S, I]) succeeds(p *peer) bool {
	m, theirs := &s.members, p.report.seats
	player := theirs.first(p.id)
	if player < 0 || p.wants == 0 || m.seated && !s.drops(theirs) {
		return false
	}
	silent := func(seat seat) bool {
		return seat.node != s.mesh.Self() && (s.peerOf(seat.node) == nil || s.mesh.Silence(seat.node) >= lately)
	}
	old := m.seats[player]
	return theirs[player].epoch > old.epoch && p.name == old.name && (!old.live() || silent(old)) &&
		slices.ContainsFunc(m.seats, func(seat seat) bool { return seat.live() && silent(seat) })
}
