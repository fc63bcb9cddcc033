package membership

import "time"

const (
	askEvery = 100 * time.Millisecond
	// mostPatience lets the other side reach the arbiter again after an outage of both.
	mostPatience = 3 * time.Second
	// arbiterLost is how long a node in doubt waits for the arbiter's word.
	arbiterLost = 2 * time.Second
)

// tie is a member's dealings with the arbiter in one view.
type tie struct {
	// side is the members on the node's side while that is exactly half, as it has been since a time.
	side  set
	since time.Duration
	// asking is set while requests are wanted. They claim the casting vote if patience is set.
	asking   bool
	patience time.Duration
	askAt    time.Duration

	claimed bool // at any time
	casting bool

	doubting  bool
	openUntil time.Duration // the node takes it that nobody has the casting vote until then
	closed    bool          // another has it, or the arbiter is no longer the view's
}

// stillOpen reports whether no other member has the casting vote, and has the arbiter asked about it.
func (t *tie) stillOpen(now time.Duration) bool {
	t.doubting = true
	if t.openUntil == 0 {
		t.openUntil = now + arbiterLost
	}
	return !t.closed && (t.casting || now < t.openUntil)
}

// tendTie has the first member of a tied side start the arbiter's roll call, and claim the
// casting vote once its side wishes something with it.
func (n *Node) tendTie(now time.Duration, t *tally) {
	tie := &n.tie
	if tie.side == 0 {
		tie.since = now
	}
	tie.side, tie.patience = 0, 0
	if t.tied() && t.side.has(t.self) {
		tie.side = t.side
	}
	first := tie.side != 0 && tie.side.below(t.self) == 0
	if first && (n.status.Accepted != 0 || n.proposal(t, true) != nil) {
		tie.patience = min(max((now-tie.since)/2, LeastPatience), mostPatience)
	}
	if !tie.doubting {
		tie.openUntil = 0
	}
	tie.asking = (first || tie.doubting) && !tie.casting && !tie.closed
}

// Request returns what to send to the arbiter after a Step, if anything.
func (n *Node) Request(now time.Duration) (Request, bool) {
	tie := &n.tie
	if !tie.asking || now < tie.askAt {
		return Request{}, false
	}
	tie.askAt = now + askEvery
	tie.claimed = tie.claimed || tie.patience > 0
	return Request{Call: Call{n.group, n.status.View.Number, n.self}, Patience: tie.patience}, true
}

// Notice takes the arbiter's word, and returns any answer to its roll call.
func (n *Node) Notice(now time.Duration, notice Notice) (Request, bool) {
	view, tie := &n.status.View, &n.tie
	if notice.Group != n.group || notice.View < view.Number || view.SeatOf(n.self) < 0 {
		return Request{}, false
	}
	switch {
	case notice.View > view.Number:
	case notice.Arbiter != view.Arbiter || notice.Holder != 0 && notice.Holder != n.self:
		tie.closed = true
	case notice.Holder == n.self:
		tie.casting = true
	case tie.doubting:
		tie.openUntil = now + arbiterLost
	}
	if notice.Holder != 0 || n.supports(notice.Call) {
		return Request{}, false
	}
	return Request{Call: notice.Call, Objection: true}, true
}

// supports reports whether a roll call is this node's or its side's. The arbiter cannot tell who
// made a call, so each member answers those that were made in its name by another.
func (n *Node) supports(call Call) bool {
	if call.Caller == n.self {
		return n.tie.asking && call.View == n.status.View.Number
	}
	seat := n.status.View.SeatOf(call.Caller)
	return seat >= 0 && n.tie.side.has(seat)
}
