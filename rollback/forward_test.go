package rollback

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/membership"
	"github.com/tickwire/tickwire/wire"
)

// accuse adds a cheat's vote to any that is cast against the first seat.
func accuse(cheat *racer) {
	cheat.members.conduct[0] = conduct{have: noFrame, stall: time.Hour, debt: time.Hour, withheld: true}
	lie := cheat.status
	lie.Wish.Seats[0].State = membership.Vacant
	cheat.pretend(lie)
}

func undisturbed(t *testing.T, nodes ...*racer) {
	t.Helper()
	for _, p := range nodes {
		if p.Stats().Dropped > 0 || p.Err() != nil {
			t.Errorf("node %d was dropped %d times, and has %v", p.id, p.Stats().Dropped, p.Err())
		}
	}
}

func TestWithholdingFromOnePlayerHarmsOnlyTheCheat(t *testing.T) {
	for _, c := range []struct {
		players                 int
		lockstep, silent, signs bool
	}{
		{3, false, false, true}, {3, false, true, true}, {3, false, false, false}, {3, false, true, false},
		{4, false, false, true}, {4, true, false, true}, {4, true, false, false},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			n, game := newNetwork(t, "rtt=40ms"), race
			game.Lockstep = c.lockstep
			var nodes []*racer
			for i := range c.players {
				config := Config{Players: c.players, Name: fmt.Sprint(i), InputTimeout: 2 * time.Second, ResumeWindow: time.Second}
				nodes = append(nodes, join(n, game, config, restless(uint64(i))))
			}
			n.run(time.Second)
			victim, cheat, honest := nodes[0], nodes[c.players-1], nodes[:c.players-1]
			cheat.config.ResumeWindow = time.Hour
			cheat.linkMuted, cheat.muted[victim.id] = victim.id, c.silent
			cheat.after(func() {
				accuse(cheat)
				if !c.signs {
					cheat.members.forwarding[cheat.members.seat].signedAt = cheat.now + time.Hour
				}
			})
			n.run(8 * time.Second)
			from := victim.Agreed()
			n.run(4 * time.Second)
			undisturbed(t, honest...)
			agree(t, from+100, honest...)
			if gone := victim.changes != nil; gone == c.signs || victim.Agreed() < from+100 {
				t.Errorf("the victim saw %q, and agreed %d frames in 4 s", victim.changes, victim.Agreed()-from)
			}
		})
	}
}

func TestAWithheldReportStrandsNobody(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 4, Config{})
	n.run(time.Second)
	nodes[2].linkMuted = nodes[0].id
	_ = nodes[3].Session.Close()
	n.run(5 * time.Second)
	undisturbed(t, nodes[:3]...)
	agree(t, 250, nodes[:3]...)
}

func TestAskingForInputsIsNoExcuseForWithholding(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 3, Config{InputTimeout: 2 * time.Second})
	n.run(3 * time.Second)
	cheat := nodes[2]
	cheat.after(func() {
		cheat.withhold()
		accuse(cheat)
		cheat.spray(false, cheat.compose(lackMessage, 0, 0).Bytes())
	})
	n.run(8 * time.Second)
	undisturbed(t, nodes[:2]...)
	if changes := nodes[1].changes; len(changes) == 0 || !strings.HasPrefix(changes[0], "2 left") {
		t.Errorf("an honest player saw %q", changes)
	}
}

func TestForwardedInputsCannotBeForged(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 3, Config{})
	n.run(time.Second)
	paused, honest, cheat := nodes[0], nodes[1], nodes[2]
	paused.pause(500 * time.Millisecond)
	n.run(300 * time.Millisecond)
	have := honest.inputsOf(0)
	// Only the last has the right key, to show that nothing else is amiss.
	for i, key := range []ed25519.PrivateKey{cheat.signingKey, paused.signingKey} {
		var body wire.Writer
		body.WriteBits(cheat.members.id, 64)
		writeNumbers(&body, 0, 1)
		cheat.timeline.writeTail(&body, &cheat.timeline.tracks[0], have, have+5)
		cheat.compose(signedMessage, 0).WriteBytes(append(ed25519.Sign(key, body.Bytes()), body.Bytes()...))
		cheat.spray(false, cheat.out.Bytes())
		n.run(80 * time.Millisecond)
		if taken := honest.inputsOf(0) - have; taken != int64(5*i) {
			t.Errorf("with key %d it took %d inputs", i, taken)
		}
	}
}

// The direct packets come late and out of step with what was forwarded.
func TestTwoWhoLoseEachOtherPlayOnThroughAThird(t *testing.T) {
	n := newNetwork(t, "rtt=100ms,jitter=30ms,loss=5%,reorder=10%")
	nodes := startRace(n, 3, Config{})
	n.run(2 * time.Second)
	for i := range 12 {
		nodes[0].muted[nodes[1].id], nodes[1].muted[nodes[0].id] = i%2 == 0, i%4 == 0
		n.run(time.Duration(1+i%3) * time.Second)
	}
	undisturbed(t, nodes...)
	agree(t, 1100, nodes...)
}

func TestNobodyHoldsAMatchUnderHalfSpeed(t *testing.T) {
	atRate := func(rate time.Duration) func(*racer) {
		return func(slow *racer) {
			due := slow.net.now
			slow.after(func() {
				if slow.withhold(); slow.net.now >= due {
					due += time.Second / rate
					slow.pacer.frameTime = tick
				}
			})
		}
	}
	// No one silence is long enough to cost the seat, and the play between makes up for being late.
	inBursts := func(play time.Duration) func(*racer) {
		return func(slow *racer) {
			const silence = 1200 * time.Millisecond
			due := slow.net.now
			slow.after(func() {
				if slow.net.now >= due {
					slow.pause(silence)
					due = slow.net.now + silence + play
				}
			})
		}
	}
	for _, c := range []struct {
		name            string
		slowDown        func(*racer)
		lockstep, borne bool
	}{
		{"5 frames a second", atRate(5), false, false},
		{"20 frames a second", atRate(20), false, false},
		{"40 frames a second", atRate(40), false, true},
		{"short bursts", inBursts(300 * time.Millisecond), true, false},
		{"long bursts", inBursts(2 * time.Second), true, true},
	} {
		for players := 2; players <= 3; players++ {
			t.Run(fmt.Sprint(c.name, " among ", players), func(t *testing.T) {
				n, game := newNetwork(t, "rtt=40ms"), race
				game.Lockstep = c.lockstep
				var nodes []*racer
				for i := range players {
					config := Config{Players: players, Name: fmt.Sprint(i), InputTimeout: 2 * time.Second, ResumeWindow: time.Second}
					nodes = append(nodes, join(n, game, config, restless(uint64(i))))
				}
				n.run(time.Second)
				honest := nodes[:players-1]
				c.slowDown(nodes[players-1])
				if players == 2 {
					n.run(time.Minute)
					if err := honest[0].Err(); (err == nil) != c.borne || err != nil && !errors.Is(err, ErrTimeout) {
						t.Errorf("after %d frames it has %v", honest[0].Frame(), err)
					}
					return
				}
				n.run(20 * time.Second)
				undisturbed(t, honest...)
				if dropped := slices.ContainsFunc(honest[0].changes, func(s string) bool { return strings.HasPrefix(s, "2 left") }); dropped == c.borne {
					t.Errorf("the others saw %q", honest[0].changes)
				}
			})
		}
	}
}

func TestASlowLinkIsNoLag(t *testing.T) {
	n := newNetwork(t, "rtt=200ms,jitter=10ms,loss=5%")
	nodes := startRace(n, 3, Config{Window: new(0), Delay: new(0), InputTimeout: 2 * time.Second})
	n.run(40 * time.Second)
	undisturbed(t, nodes...)
}

func TestALongerDelayWaitsUntilTheOthersKnowOfIt(t *testing.T) {
	n := newNetwork(t, "rtt=100ms")
	nodes := startRace(n, 3, Config{Delay: new(2)})
	n.run(time.Second)
	_ = nodes[0].SetDelay(0, 30)
	n.until(200*time.Millisecond, "the delay", func() bool { return nodes[0].Stats().Delay == 30 })
	for _, other := range nodes[1:] {
		if lead := other.peerOf(nodes[0].id).lead; lead != 8+30+1 {
			t.Errorf("node %d has its lead as %d", other.id, lead)
		}
	}
}

// No one wait is long enough to ask about, but together they would make the victim lag.
func TestTricklingToOnePlayerDoesNotMakeItLag(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 3, Config{InputTimeout: 2 * time.Second, Window: new(2), Delay: new(0)})
	n.run(time.Second)
	victim, cheat := nodes[0], nodes[2]
	*cheat.config.Window = 0
	cheat.after(func() {
		accuse(cheat)
		cheat.config.ResumeWindow = time.Hour
		if cheat.linkMuted = victim.id; n.now%(450*time.Millisecond) < tick {
			cheat.linkMuted = 0
		}
	})
	n.run(20 * time.Second)
	undisturbed(t, nodes[:2]...)
}
