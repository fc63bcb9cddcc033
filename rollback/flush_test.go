package rollback

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/membership"
)

// A cheat makes up ten seconds of inputs, or of absences, for a player who has a hiccup.
func TestAForgedTailIsCutAlikeByAll(t *testing.T) {
	forgery := pad{X: 77, Tap: true}
	for _, c := range []struct {
		players int
		input   *pad
	}{{3, &forgery}, {3, nil}, {4, &forgery}, {4, nil}} {
		t.Run(fmt.Sprint(c.players, c.input), func(t *testing.T) {
			n := newNetwork(t, "rtt=40ms")
			nodes := startRace(n, c.players, Config{})
			n.run(time.Second)
			liar, victim, honest := nodes[0], nodes[1], nodes[2:]
			forged := 0
			honest[0].OnConfirm(func(f *Frame[pad], _ uint64) {
				if f.Inputs[1] == forgery {
					forged++
				}
			})
			victim.pause(1500 * time.Millisecond)
			n.until(time.Second, "the stall", func() bool { return liar.pacer.blocked })
			for range 600 {
				liar.timeline.put(&liar.timeline.tracks[1], value(c.input))
			}
			// It has told its lie, and a state from it would be a second one.
			n.until(time.Second, "the flush", func() bool { return honest[0].members.settled > 1 })
			n.run(100 * time.Millisecond)
			_ = liar.Session.Close()
			n.run(14 * time.Second)

			t.Log(forged)
			if most := 2 * (8 + usualDelay + 1); forged > most {
				t.Errorf("%d forged inputs ran, want at most %d", forged, most)
			}
			if changes := honest[0].changes; len(changes) != 1 || changes[0][0] != '0' {
				t.Errorf("an honest player saw %q, want only the liar's leave", changes)
			}
			// The liar ran its own absences.
			for _, p := range honest {
				if len(p.desyncs) == 1 && p.desyncs[0].Player == 0 {
					p.desyncs = nil
				}
			}
			agree(t, 700, nodes[1:]...)
		})
	}
}

// A cheat makes up the first inputs, or absences, of a player who comes back.
func TestAForgedTailGivesAReturningPlayerOnlyFiller(t *testing.T) {
	forgery := pad{X: 77, Tap: true}
	for _, c := range []struct {
		away    time.Duration
		input   *pad
		changes int // a leave and a return, or neither
	}{{2 * time.Second, &forgery, 0}, {2 * time.Second, nil, 0}, {12 * time.Second, &forgery, 2}} {
		t.Run(fmt.Sprint(c.away, c.input), func(t *testing.T) {
			n := newNetwork(t, "rtt=40ms")
			nodes := startRace(n, 3, Config{})
			n.run(time.Second)
			liar, victim, honest := nodes[0], nodes[1], nodes[2]
			forged := 0
			for _, p := range nodes[1:] {
				p.OnConfirm(func(f *Frame[pad], _ uint64) {
					if f.Inputs[1] == forgery {
						forged++
					}
				})
			}
			victim.pause(c.away)
			n.run(c.away - 100*time.Millisecond)
			// It tells the truth of the frames that the others have already filled.
			line := &liar.timeline
			line.fill(&line.tracks[1], line.frame+maxLead)
			for range 500 {
				line.put(&line.tracks[1], value(c.input))
			}
			n.until(3*time.Second, "the return", func() bool { return victim.Stats().Dropped > 0 && victim.members.settled > 0 })
			n.run(100 * time.Millisecond)
			_ = liar.Session.Close()
			n.run(14 * time.Second)

			if forged > 0 || len(honest.changes) != c.changes+1 {
				t.Errorf("%d forged inputs ran, and an honest player saw %q", forged, honest.changes)
			}
			agree(t, honest.Confirmed()-30, victim, honest)
		})
	}
}

// On the link, a lost report or a lost message ahead of it would cost a round trip.
func TestAFlushDoesNotWaitForTheLink(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 3, Config{})
	n.run(time.Second)
	nodes[2].pause(time.Minute)
	n.run(300 * time.Millisecond)
	nodes[0].linkMuted, nodes[1].linkMuted = nodes[1].id, nodes[0].id
	n.until(700*time.Millisecond, "the flush", func() bool { return nodes[0].members.settled == 2 && nodes[1].members.settled == 2 })
	nodes[0].linkMuted, nodes[1].linkMuted = 0, 0
	n.run(2 * time.Second)
	agree(t, 120, nodes[:2]...)
}

// The others wait for a returning player, who must not wait for a report that the link has lost.
func TestAReturnDoesNotWaitForTheLinksReports(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 3, Config{})
	n.run(time.Second)
	back := nodes[2]
	back.pause(1500 * time.Millisecond)
	n.until(3*time.Second, "the claim", func() bool { return back.status.claim > 0 })
	var report []byte
	nodes[0].tamper = func(packet []byte) []byte {
		if report == nil {
			report = nodes[0].peerOf(back.id).gossip.report
		}
		if report != nil && packet[0] != statusPacket && bytes.Contains(packet, report) {
			return packet[:1]
		}
		return packet
	}
	n.until(time.Second, "the return", func() bool { return back.Status() == Playing })
	n.run(time.Second)
	if played := back.timeline.confirmed - back.members.from; played < 30 {
		t.Errorf("it has confirmed %d frames with its own inputs", played)
	}
	if back.briefedIn(back.peerOf(nodes[0].id)) == back.members.view.Number {
		t.Error("the report came on the link, so nothing was tested")
	}
	nodes[0].tamper = nil
	n.run(10 * time.Second)
	agree(t, 600, nodes...)
}

func TestAMemberJoinsAWishOnlyAgainstOneThatItDoesNotHear(t *testing.T) {
	for _, silent := range []bool{true, false} {
		n := newNetwork(t, "rtt=10ms")
		nodes := startRace(n, 3, Config{})
		n.run(time.Second)
		nodes[1].after(func() {
			early := nodes[1].status
			early.Wish.Seats[2].State = membership.Idle
			nodes[1].pretend(early)
		})
		if silent {
			nodes[2].pause(time.Minute)
		}
		n.run(shortestSilence + 3*tick)
		if own := nodes[0].status; (own.Wish.Seats[2].State == membership.Idle) != silent {
			t.Errorf("when the silence is %v it wishes %+v", silent, own.Wish.Seats[2])
		}
	}
}

// Each loss would cost a whole frame, were a status sent only once in each.
func TestScenarioSlowGamesOnALossyLinkGoOnWithinASecond(t *testing.T) {
	game := race
	game.TickRate = 15
	for seed := range uint64(40) {
		n := newNetwork(t, "rtt=40ms,jitter=10ms,loss=15%")
		n.seed = seed + 1
		var nodes []*racer
		for i := range 6 {
			nodes = append(nodes, join(n, game, Config{Players: 6, Name: fmt.Sprint(i), Window: new(0)}, restless(uint64(i))))
			nodes[i].period = 125 * time.Millisecond
		}
		n.run(4 * time.Second)
		nodes[5].pause(time.Minute)
		n.until(time.Second+nodes[5].period, "the flush", func() bool {
			return !slices.ContainsFunc(nodes[:5], func(p *racer) bool { return p.members.active(5) || !p.members.decided(5) })
		})
	}
}
