package membership

import "slices"

// maxWished is how many of its wishes in one view a node remembers.
const maxWished = 32

func (n *Node) wish(wish View) {
	if wish == n.status.Wish {
		return
	}
	n.status.Wish = wish
	n.status.against |= n.status.View.demotedIn(&wish)
	if !slices.Contains(n.wished, wish) {
		n.wished = append(n.wished[max(len(n.wished)-maxWished+1, 0):], wish)
	}
}

// backs reports whether a wish for a seat supports a change to it. One that would vacate the
// seat would also idle it, and one that would give it to another would also vacate it.
func (wish Seat) backs(change Seat) bool {
	if wish.Holder != change.Holder {
		return wish.Holder != 0 && change.State == Vacant
	}
	return wish.State == change.State || wish.State == Vacant && change.State == Idle
}

// proposal returns the next view, with those of the node's wishes that enough members share,
// or nil if there are none.
func (n *Node) proposal(t *tally, casting bool) *View {
	s := &n.status
	if s.Wish == s.View {
		return nil
	}
	next := s.View
	next.Number++
	changed := false
	// The same quorum must wish every removal, so that the removed have no say in each other's.
	backers := t.members
	for seat := range next.Size {
		wish := s.Wish.Seats[seat]
		if wish.Holder != next.Seats[seat].Holder {
			wish = t.vacating(seat, wish)
		}
		for _, change := range [...]Seat{wish, {Holder: wish.Holder, State: Idle}} {
			agreed := backers & t.backers(seat, change)
			last := next.members() == only(seat)
			if change.State > next.Seats[seat].State && wish.backs(change) && !last && t.quorum(agreed, t.left, casting) {
				change.Since = next.Number
				next.Seats[seat] = change
				backers = agreed
				changed = true
			}
		}
	}
	staying := next.members()
	// Newcomers may fail or be unable to reach each other, so they must not outnumber those who stay.
	room := staying.count()
	for seat := range next.Size {
		change := s.Wish.Seats[seat]
		agreed := t.backers(seat, change)
		if room > 0 && change.State == Active && !t.members.has(seat) && agreed&staying == staying && t.quorum(agreed, t.left, casting) {
			change.Since = next.Number
			next.Seats[seat] = change
			changed = true
			room--
		}
	}
	agreed := t.those(func(vote *Status) bool { return vote != &blank && vote.Wish.Arbiter == s.Wish.Arbiter })
	// The arbiter that it wishes may suit only the seats that it wishes. Alone, such a change
	// would be undone by the next view, and so on for ever.
	premature := !changed && s.Wish.Seats != s.View.Seats
	if s.Wish.Arbiter != next.Arbiter && !premature && t.quorum(agreed, t.left, casting) {
		next.Arbiter = s.Wish.Arbiter
		changed = true
	}
	if !changed {
		return nil
	}
	return new(next)
}

// vacating returns a member's wish to vacate a seat, or else the wish to give it to a newcomer. That
// member holds up the admission, and would otherwise have to wait for a ballot of its own.
func (t *tally) vacating(seat int, admission Seat) Seat {
	for _, vote := range t.votes {
		if vote == nil {
			continue
		}
		if wish := vote.Wish.Seats[seat]; wish.State == Vacant && wish.Holder == t.view.Seats[seat].Holder {
			return wish
		}
	}
	return admission
}

func (t *tally) backers(seat int, change Seat) set {
	return t.those(func(vote *Status) bool { return vote.Wish.Seats[seat].backs(change) })
}

// everWished reports whether the node has wished each change in a proposal, at some time in
// this view. It may have changed its mind since, but the proposer could not know.
func (n *Node) everWished(next *View) bool {
	view := &n.status.View
	for seat, change := range next.Seats {
		if change != view.Seats[seat] && !slices.ContainsFunc(n.wished, func(wish View) bool { return wish.Seats[seat].backs(change) }) {
			return false
		}
	}
	return next.Arbiter == view.Arbiter || slices.ContainsFunc(n.wished, func(wish View) bool { return wish.Arbiter == next.Arbiter })
}
