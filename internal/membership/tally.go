package membership

// tally is the members of a node's view, as it knows them in one step.
type tally struct {
	view *View
	self int // its seat, or -1
	// votes has the status of each member that is not known to have passed this view.
	votes   [MaxSeats]*Status
	members set
	left    set // those that have said goodbye
	heard   set // this node and those that it hears, while they are still in this view
	side    set // the heard that it wishes to keep
	casting bool
}

// blank is the vote of a member that has yet to reach the view.
var blank Status

func (n *Node) count(in *Input) tally {
	view := &n.status.View
	t := tally{view: view, self: view.SeatOf(n.self), members: view.members(), casting: n.tie.casting}
	if t.self < 0 {
		return t
	}
	t.votes[t.self] = &n.status
	t.heard = only(t.self)
	for _, p := range in.Peers {
		seat := view.SeatOf(p.ID)
		switch {
		case seat < 0:
			continue
		case p.Status.View.Number < view.Number:
			t.votes[seat] = &blank
		case p.Status.View == *view:
			t.votes[seat] = p.Status
		default:
			continue
		}
		if p.Left {
			t.left |= only(seat)
		} else if p.Heard {
			t.heard |= only(seat)
		}
	}
	t.side = t.heard & in.Wish.members()
	return t
}

// those returns the members whose votes pass a test.
func (t *tally) those(test func(*Status) bool) (found set) {
	for seat, vote := range t.votes[:t.view.Size] {
		if vote != nil && test(vote) {
			found |= only(seat)
		}
	}
	return found
}

// margin is positive if some members are more than half of those who count, and zero if half.
func (t *tally) margin(some, uncounted set) int {
	return 2*(some&^uncounted).count() - (t.members &^ uncounted).count()
}

// quorum reports whether some members suffice, if this node has the casting vote or not.
//
// Any two quorums share a member, even if they leave different leavers uncounted, provided
// that the later one reads its leavers' last votes and has none of the earlier one's. If they
// shared none, each would be smaller than the other.
func (t *tally) quorum(some, uncounted set, casting bool) bool {
	margin := t.margin(some, uncounted)
	return margin > 0 || margin == 0 && casting && some.has(t.self)
}

func (t *tally) tied() bool { return t.margin(t.side, t.left) == 0 }

func (t *tally) wishing(seat int) bool { return t.votes[seat].Wish != t.votes[seat].View }
