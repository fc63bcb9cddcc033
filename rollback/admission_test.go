package rollback_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

// One player is lost at each moment of the vote on a newcomer, having told only that newcomer.
func TestAPlayerIsLostAsAnotherIsAdmitted(t *testing.T) {
	for _, players := range []int{3, 4} {
		for after := time.Duration(0); after < 500*time.Millisecond; after += 70 * time.Millisecond {
			t.Run(fmt.Sprint(players, " ", after), func(t *testing.T) {
				pass := func(_, _ *sim.Peer) bool { return true }
				b := newTable(t, 1, tugOfWar, rollback.Config{Players: players}, sim.MatchConfig{
					Filter: func(from, to *sim.Peer, _ []byte) bool { return pass(from, to) },
				})
				last := players - 1
				_ = b.players[last].Close()
				b.Run(2 * time.Second)
				back := b.join(string(rune('A'+last)), false)
				b.await("the state", func() bool { return back.Status() == rollback.Watching })
				b.Run(after)
				pass = func(from, to *sim.Peer) bool { return from != b.players[0].peer || to == back.peer }
				b.Run(300 * time.Millisecond)
				b.players[0].peer.Kill()
				b.Run(7 * time.Second)

				stayer := b.players[1]
				b.together(strings.Join(stayer.story, ", "), stayer, back)
				if back.Status() != rollback.Playing || len(stayer.story) != 3 || !slices.Contains(stayer.story, "0 lost") {
					t.Errorf("it is %v, and another saw %q", back.Status(), stayer.story)
				}
			})
		}
	}
}

func (b *table) await(what string, done func() bool) {
	b.t.Helper()
	for deadline := b.Now() + 10*time.Second; !done(); b.Run(time.Millisecond) {
		if b.Now() > deadline {
			b.t.Fatalf("%s never came", what)
		}
	}
}

// Until a returning player's seat starts, the others call frames agreed without it.
func TestAReturningPlayerNeverRewritesWhatTheLastOneAgreed(t *testing.T) {
	ended, playedOn := 0, 0
	for leaveAfter := time.Duration(0); leaveAfter < 1200*time.Millisecond; leaveAfter += 60 * time.Millisecond {
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{})
		last := b.players[0]
		_ = b.players[1].Close()
		b.Run(2 * time.Second)
		back := b.join("B", false)
		leftAt := uint64(math.MaxUint64)
		back.OnLeave(func(_ int, frame uint64, _ error) { leftAt = frame })
		b.await("the state", func() bool { return back.Status() == rollback.Watching })
		b.Run(leaveAfter)
		agreed := last.Agreed()
		_ = last.Close()
		switch b.Run(8 * time.Second); {
		case leftAt < agreed:
			t.Errorf("after %v, it plays on alone from frame %d, and the other had %d agreed", leaveAfter, leftAt, agreed)
		case errors.Is(back.Err(), rollback.ErrEnded):
			ended++
		case back.Err() == nil:
			playedOn++
		default:
			t.Errorf("after %v: %v", leaveAfter, back.Err())
		}
	}
	if ended == 0 || playedOn == 0 {
		t.Errorf("it ended %d times and played on %d; want some of each", ended, playedOn)
	}
}
