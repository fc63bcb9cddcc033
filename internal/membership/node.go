package membership

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// Status is all that a node tells the others. Send it whenever it changes.
type Status struct {
	View View
	// Wish is View with the changes that the node wants.
	Wish View
	// Promised and Accepted are its ballots for the next view. Value is what it accepted.
	Promised, Accepted Ballot
	Value              View
	// against has each seat that it has wished to idle or vacate, at any time in this view.
	against set
}

// Peer is what a node knows of another that has, or may be given, a seat.
type Peer struct {
	ID drive.ID
	// Status is its newest, or the zero value.
	Status *Status
	// Heard says that its packets are arriving.
	Heard bool
	// Left says that it has said goodbye, and that Status is the last it ever had.
	Left bool
}

// Input is what a node observes.
type Input struct {
	Now time.Duration
	// Retry is how long a ballot may take: a few round trips.
	Retry time.Duration
	// Wish is the node's View with the changes that it wants. It may leave Since alone.
	Wish  View
	Peers []Peer
	// Abstain makes a member follow the views that others choose, and cast no new vote.
	Abstain bool
}

// Node is one process's part in a group. One that is no member only follows the views.
type Node struct {
	self  drive.ID
	group uint32

	// The rest starts afresh with each view.
	status   Status
	wished   []View
	proposer proposer
	tie      tie
}

// proposer times a node's ballots.
type proposer struct {
	attempts int
	waiting  bool // for a ballot to finish, as it has been since a time
	since    time.Duration
}

// New returns a node that holds a view. The group tells apart those that share an arbiter.
func New(self drive.ID, group uint32, view View) *Node {
	return &Node{self: self, group: group, status: Status{View: view, Wish: view}}
}

// Status returns the node's own, which the next Step may change.
func (n *Node) Status() *Status { return &n.status }

// Step acts on what the node now observes, and reports whether it has moved to a later view.
// If so, call it again with a Wish for that view.
func (n *Node) Step(in *Input) (moved bool) {
	t := n.count(in)
	next := n.laterView(in, &t)
	if next == nil && t.self >= 0 {
		next = n.vote(in, &t)
	}
	if next == nil {
		return false
	}
	*n = *New(n.self, n.group, *next)
	return true
}

// vote is a member's step. It returns the next view once that is chosen.
func (n *Node) vote(in *Input, t *tally) *View {
	newWish := in.Wish != n.status.Wish
	n.wish(in.Wish)
	if chosen := t.chosen(); chosen != nil {
		return chosen
	}
	if in.Abstain {
		n.tendTie(in.Now, t)
		return nil
	}
	n.discountDoubtful(in.Now, t)
	promised := n.status.Promised
	n.promise(t)
	n.accept(t)

	proposal := n.proposal(t, t.casting)
	// A claim may have won the casting vote unheard, and only a new view frees that.
	needed := proposal != nil || n.status.Accepted != 0 || n.tie.claimed && !t.tied()
	// An earlier wish may have left a ballot to the very member that this one is against.
	unled := n.status.Promised == 0 || newWish && !t.side.has(n.status.Promised.owner())
	if unled && t.side.has(t.self) && (needed || n.status.Wish != n.status.View) {
		// A promise needs no request. Sent with the wish, it saves a round trip.
		n.startBallot(t.side.first())
	}
	if n.ballotDue(in, t, needed, n.status.Promised != promised) {
		n.startBallot(t.self)
	}
	if needed {
		n.propose(t, proposal)
	}
	n.tendTie(in.Now, t)
	return t.chosen()
}

// ballotDue reports whether to start a ballot. Any member may, but they take turns, so that
// one gets to finish.
func (n *Node) ballotDue(in *Input, t *tally, needed, overtaken bool) bool {
	s, p := &n.status, &n.proposer
	if !p.waiting || overtaken {
		p.since = in.Now
	}
	p.waiting = needed
	switch owner := s.Promised.owner(); {
	case !t.side.has(t.self):
		return false
	case !needed:
		return false
	case p.attempts == 0 && !t.side.has(owner):
	// An owner that wishes nothing may only be a little later than the rest.
	case p.attempts == 0 && owner != t.self && !t.wishing(owner) && in.Now-p.since >= in.Retry/2:
	case in.Now-p.since < in.Retry*time.Duration(1+t.side.below(t.self)+min(p.attempts, 4)):
		return false
	}
	p.attempts++
	p.since = in.Now
	return true
}
