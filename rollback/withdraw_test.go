package rollback_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

func TestASeatThatOnlyItsLostSponsorKnewOfIsAskedForAgain(t *testing.T) {
	for name, c := range map[string]struct {
		config rollback.Config
		// deaf has the newcomer hear neither the relay nor one of the players, for a time.
		deaf bool
	}{
		"once all have reported":       {config: rollback.Config{Players: 3, InputTimeout: time.Minute}},
		"when the wait is over":        {config: rollback.Config{Players: 5}, deaf: true},
		"before the sponsor times out": {config: rollback.Config{Players: 3, InputTimeout: 2 * time.Second}},
		"before it times out, of four": {config: rollback.Config{Players: 4, InputTimeout: 2 * time.Second}},
	} {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				pass := func(_, _ *sim.Peer) bool { return true }
				b := newTable(t, seed, tugOfWar, c.config, sim.MatchConfig{
					Filter: func(from, to *sim.Peer, _ []byte) bool { return pass(from, to) },
				})
				last := len(b.players) - 1
				sponsor, others := b.players[0], b.players[1:last]
				_ = b.players[last].Close()
				b.Run(2 * time.Second)

				back := b.join(string(rune('A'+last)), false)
				b.await("the state", func() bool { return back.Status() == rollback.Watching })
				pass = func(from, to *sim.Peer) bool { return from != sponsor.peer || to == back.peer }
				b.await("a seat", func() bool { return back.Player(0) >= 0 })
				sponsor.peer.Kill()
				b.Run(2 * time.Second)
				pass = func(from, to *sim.Peer) bool {
					return !c.deaf || to != back.peer || from != nil && from != others[0].peer
				}
				b.Run(17 * time.Second) // it loses that player after 5 s, and then waits 10
				pass = func(_, _ *sim.Peer) bool { return true }
				b.Run(8 * time.Second)

				b.together(fmt.Sprintf("%d left, 0 lost, %[1]d back", last), others[0], back)
				if back.Status() != rollback.Playing || back.Stats().Dropped != 1 {
					t.Errorf("it is %v, having given up %d seats, and saw %q", back.Status(), back.Stats().Dropped, back.story)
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
	for leaveAfter := time.Duration(0); leaveAfter < 1500*time.Millisecond; leaveAfter += 100 * time.Millisecond {
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{})
		last := b.players[0]
		_ = b.players[1].Close()
		b.Run(2 * time.Second)
		back := b.join("B", false)
		leftAt := uint64(math.MaxUint64)
		back.OnLeave(func(_ int, frame uint64, _ error) { leftAt = frame })
		b.await("a seat", func() bool { return back.Player(0) >= 0 })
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
