package membership_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/membership"
)

// Two of three members go on without the third.
func Example() {
	view := membership.View{Number: 1, Size: 3}
	for i := range view.Size {
		view.Seats[i] = membership.Seat{Holder: drive.ID(i + 1), Since: 1}
	}
	a, b := membership.New(1, 0, view), membership.New(2, 0, view)
	step := func(n *membership.Node, peer drive.ID, theirs membership.Status) {
		wish := n.Status().View
		wish.Seats[2].State = membership.Vacant
		n.Step(&membership.Input{Retry: time.Second, Wish: wish, Peers: []membership.Peer{{ID: peer, Status: &theirs, Heard: true}}})
	}
	for a.Status().View.Number == 1 {
		step(a, 2, *b.Status())
		step(b, 1, *a.Status())
	}
	fmt.Println(a.Status().View == b.Status().View, a.Status().View.SeatOf(3))
	// Output: true -1
}

func TestTheCastingVoteGoesOnceToACallThatNobodyAnswers(t *testing.T) {
	arbiter := membership.Arbiter{ID: 1}
	var now time.Duration
	// holderAfter keeps a roll call going for a time.
	holderAfter := func(d time.Duration, call membership.Call, answered bool) drive.ID {
		var notice membership.Notice
		for end := now + d; now < end; now += 100 * time.Millisecond {
			notice, _ = arbiter.Receive(now, membership.Request{Call: call, Patience: time.Millisecond})
			if answered {
				arbiter.Receive(now, membership.Request{Call: call, Objection: true})
			}
		}
		return notice.Holder
	}
	for _, c := range []struct {
		what     string
		lasts    time.Duration
		call     membership.Call
		answered bool
		want     drive.ID
	}{
		{"an impatient call", membership.LeastPatience, membership.Call{View: 5, Caller: 3}, false, 0},
		{"a call that is answered", time.Minute, membership.Call{View: 5, Caller: 1}, true, 0},
		{"one that is not", time.Second, membership.Call{View: 5, Caller: 1}, false, 1},
		{"another in that view", time.Minute, membership.Call{View: 5, Caller: 2}, false, 1},
		{"one in an earlier view", time.Minute, membership.Call{View: 4, Caller: 2}, false, 1},
		{"one in another group", time.Second, membership.Call{Group: 1, View: 5, Caller: 2}, false, 2},
		{"one in a later view", time.Second, membership.Call{View: 6, Caller: 2}, false, 2},
	} {
		if got := holderAfter(c.lasts, c.call, c.answered); got != c.want {
			t.Errorf("after %s the holder is %d, want %d", c.what, got, c.want)
		}
	}
}
