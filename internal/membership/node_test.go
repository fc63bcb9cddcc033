package membership

import (
	"testing"
	"time"
)

// group steps its nodes together, so that each round is one trip.
type group struct {
	nodes []*Node
	now   time.Duration
}

func newGroup(size int) *group {
	g, view := new(group), newExplorer(size, "").firstView()
	for i := range size {
		g.nodes = append(g.nodes, New(idOf(i), 0, view))
	}
	return g
}

// round has each node wish a seat idle, or none for -1, and hear all the others.
func (g *group) round(wishes ...int) (moved int) {
	g.now += 50 * time.Millisecond
	var peers []Peer
	for _, n := range g.nodes {
		peers = append(peers, Peer{ID: n.self, Status: new(n.status), Heard: true})
	}
	for i, n := range g.nodes {
		in := Input{Now: g.now, Retry: 300 * time.Millisecond, Wish: n.status.View}
		for j, p := range peers {
			if j != i {
				in.Peers = append(in.Peers, p)
			}
		}
		if seat := wishes[i]; seat >= 0 {
			in.Wish.Seats[seat].State = Idle
		}
		if n.status.View.Number == 1 {
			n.Step(&in)
		}
		if n.status.View.Number > 1 {
			moved++
		}
	}
	return moved
}

// trips repeats a round until a quorum has the next view, and counts those after the first.
func (g *group) trips(wishes ...int) (trips int) {
	for trips < 20 && 2*g.round(wishes...) <= len(g.nodes) {
		trips++
	}
	return trips
}

func TestAVoteTakesThreeTrips(t *testing.T) {
	if trips := newGroup(5).trips(4, 4, 4, 4, -1); trips != 3 {
		t.Errorf("it took %d", trips)
	}
}

func TestABallotLeftToTheSuspectCostsNoTrip(t *testing.T) {
	g := newGroup(5)
	g.round(-1, 2, -1, -1, -1)
	g.round(-1, -1, -1, -1, -1)
	if trips := g.trips(-1, 0, 0, 0, 0); trips != 3 {
		t.Errorf("it took %d", trips)
	}
}

func TestAnOwnerThatIsLateKeepsItsBallot(t *testing.T) {
	g := newGroup(5)
	g.round(-1, 4, 4, 4, -1)
	if trips := 1 + g.trips(4, 4, 4, 4, -1); trips != 3 {
		t.Errorf("it took %d", trips)
	}
}

func TestAnOwnerThatDissentsIsPassedOver(t *testing.T) {
	if trips := newGroup(5).trips(-1, 4, 4, 4, -1); trips > 8 {
		t.Errorf("it took %d", trips)
	}
}

func TestNewcomersNeverOutnumberThoseWhoStay(t *testing.T) {
	for staying, want := range map[int]int{1: 2, 2: 4, 3: 5} {
		all := newExplorer(5, "").firstView()
		view := all
		for seat := staying; seat < view.Size; seat++ {
			view.Seats[seat].State = Idle
		}
		n := New(idOf(0), 0, view)
		n.wish(all)
		var in Input
		for i := 1; i < staying; i++ {
			in.Peers = append(in.Peers, Peer{ID: idOf(i), Status: &Status{View: view, Wish: all}, Heard: true})
		}
		votes := n.count(&in)
		if got := n.proposal(&votes, false).members().count(); got != want {
			t.Errorf("%d members propose a view of %d, want %d", staying, got, want)
		}
	}
}

// The suspect never wished its own removal, and the only other witness has gone.
func TestAProposalOutlivesABackerThatLeaves(t *testing.T) {
	g := newGroup(3)
	g.round(2, 2, -1)
	g.round(2, -1, -1)
	if g.nodes[0].status.Accepted == 0 || g.nodes[1].status.Accepted != 0 {
		t.Fatal("the proposal is not the first node's alone")
	}
	will := Peer{ID: idOf(1), Status: new(g.nodes[1].status), Left: true}
	a, b := g.nodes[0], g.nodes[2]
	for range 20 {
		g.now += 50 * time.Millisecond
		for _, pair := range [][2]*Node{{a, b}, {b, a}} {
			n, other := pair[0], pair[1]
			in := Input{Now: g.now, Retry: 300 * time.Millisecond, Wish: n.status.View}
			in.Wish.Seats[1].State = Vacant
			in.Peers = []Peer{will, {ID: other.self, Status: new(other.status), Heard: true}}
			n.Step(&in)
		}
	}
	if a.status.View.Number == 1 || b.status.View.Number == 1 {
		t.Errorf("they are in views %d and %d", a.status.View.Number, b.status.View.Number)
	}
}

func TestAnArbiterDoesNotChangeAheadOfAnAdmission(t *testing.T) {
	wish := newExplorer(5, "").firstView()
	view := wish
	view.Seats[4].State = Idle
	wish.Arbiter++
	n := New(idOf(0), 0, view)
	n.wish(wish)
	var in Input
	for i, theirs := range []View{wish, wish, view} {
		in.Peers = append(in.Peers, Peer{ID: idOf(1 + i), Status: &Status{View: view, Wish: theirs}, Heard: true})
	}
	votes := n.count(&in)
	if next := n.proposal(&votes, false); next != nil {
		t.Errorf("it proposes %+v", *next)
	}
}

func TestOneWhoWishesASuccessorProposesTheVacancyThatAnotherWishes(t *testing.T) {
	view := newExplorer(4, "").firstView()
	view.Seats[3].State = Idle
	admission, vacancy := view, view
	admission.Seats[3] = Seat{Holder: idOf(4), Since: 1}
	vacancy.Seats[3].State = Vacant
	n := New(idOf(0), 0, view)
	n.wish(admission)
	var in Input
	for i, theirs := range []View{admission, vacancy} {
		in.Peers = append(in.Peers, Peer{ID: idOf(1 + i), Status: &Status{View: view, Wish: theirs}, Heard: true})
	}
	votes := n.count(&in)
	if next := n.proposal(&votes, false); next == nil || next.Seats[3] != (Seat{Holder: idOf(3), State: Vacant, Since: 2}) {
		t.Errorf("it proposes %+v", next)
	}
}
