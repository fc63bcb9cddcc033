package membership

// Single-decree Paxos, with statuses for messages. A promise that reaches another member is
// the request for its promise, and an accepted value is the request to accept it.

// Ballot is a round times MaxSeats, plus the seat of its owner. Zero is none.
type Ballot uint64

// maxLeap is how far one step raises a promise, so that nobody can use up the ballots.
const maxLeap = 1024 * MaxSeats

func (b Ballot) owner() int { return int(b % MaxSeats) }

func (n *Node) startBallot(seat int) {
	round := n.status.Promised/MaxSeats + 1
	n.status.Promised = round*MaxSeats + Ballot(seat)
}

// followed leaves out the members that this node wishes out, which could otherwise put off
// their removal for ever.
func (n *Node) followed(t *tally) set { return n.status.Wish.members() | t.left | only(t.self) }

// promise follows the highest ballot.
func (n *Node) promise(t *tally) {
	s := &n.status
	followed := n.followed(t)
	limit := s.Promised + maxLeap
	for seat, vote := range t.votes {
		if vote != nil && followed.has(seat) {
			s.Promised = max(s.Promised, min(vote.Promised, limit))
		}
	}
}

func (n *Node) accept(t *tally) {
	s := &n.status
	followed := n.followed(t)
	for seat, vote := range t.votes {
		if vote != nil && followed.has(seat) && vote.Accepted == s.Promised && s.Accepted < s.Promised {
			s.Accepted = vote.Accepted
			s.Value = vote.Value
		}
	}
}

// propose gives a value to the node's own ballot, once a quorum has promised it. If any of
// them has accepted one, that may have been chosen, and so it stands in place of the proposal.
// A nil proposal changes only the view's number.
func (n *Node) propose(t *tally, proposal *View) {
	s := &n.status
	if s.Promised.owner() != t.self || s.Accepted == s.Promised {
		return
	}
	promised := t.those(func(vote *Status) bool { return vote.Promised == s.Promised })
	left := t.leftBy(s.Promised)
	if !t.quorum(promised, left, t.casting) {
		return
	}
	if followed := promised & n.followed(t); t.quorum(followed, left, t.casting) {
		promised = followed
	}
	latest := &blank
	for seat, vote := range t.votes {
		if (promised | left).has(seat) && vote.Accepted > latest.Accepted {
			latest = vote
		}
	}
	switch {
	case latest.Accepted != 0:
		s.Value = latest.Value
	case proposal != nil:
		s.Value = *proposal
	default:
		s.Value = s.View
		s.Value.Number++
	}
	s.Accepted = s.Promised
}

// leftBy returns the leavers that promised nothing after a ballot, and so never will.
func (t *tally) leftBy(ballot Ballot) set {
	return t.left & t.those(func(vote *Status) bool { return vote.Promised <= ballot })
}

// chosen returns the value that a quorum has accepted in one ballot, if there is one.
func (t *tally) chosen() *View {
	for _, vote := range t.votes {
		if vote == nil || vote.Accepted == 0 {
			continue
		}
		accepted := t.those(func(other *Status) bool { return other.Accepted == vote.Accepted && other.Value == vote.Value })
		if t.quorum(accepted, t.leftBy(vote.Accepted)&^accepted, t.casting) {
			return &vote.Value
		}
	}
	return nil
}
