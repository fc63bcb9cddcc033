package rollback

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/membership"
)

// A stranger offers a returning player the real seed, names and vouchers, with its own key in the
// other seat, and answers before the real member.
func TestAStrangerCannotPassOffItsMatchAsTheRealOne(t *testing.T) {
	for _, fromStart := range []bool{false, true} {
		n := newNetwork(t, "rtt=40ms")
		nodes := startRace(n, 2, Config{})
		member := nodes[0]
		n.run(time.Second)
		nodes[1].kill(0)
		n.run(time.Second)

		stranger, back := joinRace(n, Config{Name: "stranger"}), joinRace(n, Config{Name: "B"})
		stranger.founder = true
		stranger.muted[member.id], member.muted[stranger.id] = true, true
		stranger.timeline.initial = func(Match) any {
			b := new(board)
			b.Runners[1].Taps = -1000000
			return b
		}
		seats := slices.Clone(member.members.roster)
		seats[0].key, seats[0].node = stranger.Session.key, stranger.id
		view := seats.firstView(1)
		if fromStart {
			view.Seats[1].Holder = back.id
		} else {
			view.Number = 2
			view.Seats[1].State, view.Seats[1].Since = membership.Vacant, 2
		}
		stranger.adopt(&offer{match: member.match, roster: seats, view: view})
		stranger.members.vouchers[1] = member.members.vouchers[1]
		member.muted[back.id] = true
		n.run(500 * time.Millisecond)
		member.muted[back.id] = false
		n.run(5 * time.Second)

		if fromStart {
			if !errors.Is(back.Err(), errTwoMatches) {
				t.Errorf("offered a new match, it is %v, with %v", back.Status(), back.Err())
			}
		} else if back.Status() != Playing || back.members.id != member.members.id || back.State().Runners[1].Taps < 0 {
			t.Errorf("it is %v with %d taps: %v", back.Status(), back.State().Runners[1].Taps, back.Err())
		}
	}
}

func TestAPlayerWhoMissedTheStartGetsItsSeat(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 3, Config{ManualStart: true})
	n.run(time.Second)
	nodes[2].kill(time.Second)
	if err := nodes[0].Start(); err != nil {
		t.Fatal(err)
	}
	n.run(2 * time.Second)
	back := joinRace(n, Config{Name: "C"})
	n.run(5 * time.Second)
	agree(t, nodes[0].Confirmed()-30, nodes[0], nodes[1], back)
	if back.Player(0) != 2 {
		t.Errorf("it is player %d", back.Player(0))
	}
}
