package membership

import "time"

// A node ignores a status that it doubts, as if that had been lost, so doubt never harms
// agreement. Nor does it stop honest members. Whatever they propose or choose was wished by a
// quorum, so those who doubt it are never one.

// laterView returns a view past the node's own that it believes, if a peer has one.
func (n *Node) laterView(in *Input, t *tally) *View {
	s := &n.status
	var best *View
	most := 0
	for _, p := range in.Peers {
		view := &p.Status.View
		if view.Number <= s.View.Number || view.Size != s.View.Size {
			continue
		}
		if *view == s.Value {
			return view
		}
		witnesses := 0
		for _, other := range in.Peers {
			if other.Status.View == *view {
				witnesses++
			}
		}
		if witnesses > most {
			best = view
			most = witnesses
		}
	}
	n.tie.doubting = false
	if best == nil || t.self >= 0 && n.prevail(in.Now, t, t.heard, best) {
		return nil
	}
	return best
}

// discountDoubtful forgets the votes for values that the node never wished.
func (n *Node) discountDoubtful(now time.Duration, t *tally) {
	for seat, vote := range t.votes {
		if vote == nil || vote.Accepted == 0 || vote.Value == n.status.Value || n.everWished(&vote.Value) {
			continue
		}
		doubters := t.heard &^ t.those(func(other *Status) bool { return other.Value == vote.Value })
		if n.prevail(now, t, doubters, &vote.Value) {
			t.votes[seat] = nil
			t.left &^= only(seat)
			t.side &^= only(seat)
		}
	}
}

// prevail reports whether no quorum can have wished a view without any of some members.
func (n *Node) prevail(now time.Duration, t *tally, doubters set, next *View) bool {
	// A leaver that wished the same removals may have been of that quorum.
	demoted := t.view.demotedIn(next)
	backers := t.those(func(vote *Status) bool { return demoted != 0 && demoted&^vote.against == 0 })
	margin := t.margin(doubters, t.left&^backers)
	return margin > 0 || margin == 0 && n.tie.stillOpen(now)
}
