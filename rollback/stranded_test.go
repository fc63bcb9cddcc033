package rollback

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// C's last inputs reach A and not B, so to A it is B who is furthest behind.
func TestAPlayerWhoOnlyWaitsIsNotDropped(t *testing.T) {
	n := newNetwork(t, "rtt=200ms")
	nodes := startRace(n, 3, Config{Window: new(0), Delay: new(0), InputTimeout: 2 * time.Second})
	a, b, c := nodes[0], nodes[1], nodes[2]
	b.config.InputTimeout += 200 * time.Millisecond // as if its first word of that were lost
	n.run(2 * time.Second)
	c.muted[b.id] = true
	n.run(500 * time.Millisecond)
	c.stopped = true
	n.run(8 * time.Second)
	agree(t, a.Confirmed()-2, a, b)
	if b.Stats().Dropped > 0 || len(a.changes) != 1 {
		t.Errorf("B was dropped %d times, and A saw %q", b.Stats().Dropped, a.changes)
	}
}

func TestASpectatorSleepsThroughItsSourceLeavingAndReturning(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 2, Config{InputTimeout: time.Second})
	watcher := joinRace(n, Config{Spectator: true})
	n.run(2 * time.Second)
	watcher.pause(6 * time.Second)
	nodes[watcher.watcher.source-1].pause(2 * time.Second)
	n.run(12 * time.Second)
	agree(t, nodes[0].Confirmed()-60, append(nodes, watcher)...)
}

func TestADroppedPlayerAsksAPeerThatHasNotHeard(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 5, Config{})
	late, paused := nodes[0], nodes[4] // the ID of the one makes the other its source
	n.run(2 * time.Second)
	paused.pause(1200 * time.Millisecond)
	for _, p := range nodes[1:4] {
		p.muted[late.id] = true
	}
	n.run(1500 * time.Millisecond)
	for _, p := range nodes {
		clear(p.muted)
	}
	n.run(8 * time.Second)
	if paused.Status() != Playing || paused.Stats().Dropped != 1 {
		t.Fatalf("it is %v after %d drops", paused.Status(), paused.Stats().Dropped)
	}
	agree(t, late.Confirmed()-30, nodes...)
}

func TestSpectatorsCannotCrowdOutAReturningPlayer(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 2, Config{MaxSpectators: 2})
	n.run(time.Second)
	nodes[1].kill(0)
	var crowd []*racer
	for range 10 {
		crowd = append(crowd, joinRace(n, Config{Spectator: true}))
		n.run(200 * time.Millisecond)
	}
	back := joinRace(n, Config{Name: "B"})
	n.run(3 * time.Second)
	agree(t, nodes[0].Confirmed()-60, nodes[0], back, crowd[0], crowd[1])
	if i := slices.IndexFunc(crowd[2:], func(p *racer) bool { return !errors.Is(p.Err(), ErrFull) }); i >= 0 {
		t.Errorf("a spectator past the limit is %v, with %v", crowd[2+i].Status(), crowd[2+i].Err())
	}
}

// As when a game restarts after a crash, and uses the invitation that it had.
func TestAFounderThatFindsItsMatchRunningRejoins(t *testing.T) {
	n := newNetwork(t, reference)
	nodes := startRace(n, 2, Config{})
	n.run(2 * time.Second)
	nodes[0].kill(0)
	n.run(time.Second)
	back := joinRace(n, Config{Name: "A"})
	back.founder = true
	n.run(4 * time.Second)
	agree(t, nodes[1].Confirmed()-30, nodes[1], back)
	if back.Player(0) != 0 {
		t.Errorf("it is player %d", back.Player(0))
	}
}

// One member would let the new process in, and the other still has its seat on probation.
func TestACrashedPlayerLeavesAtTheTimeoutWhileItsSuccessorWaits(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 3, Config{InputTimeout: 4 * time.Second})
	n.run(time.Second)
	nodes[0].members.conduct[2].drops = 2 * freeDrops
	nodes[2].stopped = true
	back := joinRace(n, Config{Name: "C"})
	n.run(5 * time.Second)
	if len(nodes[0].changes) != 1 {
		t.Errorf("after the timeout one saw %q", nodes[0].changes)
	}
	n.until(5*time.Second, "the return", func() bool { return back.Status() == Playing })
}

// A request to watch that crossed the player's admission is served once it is dropped again.
func TestAFeedTellsAPlayerNothingOfWhatIsAgreed(t *testing.T) {
	n := newNetwork(t, "rtt=20ms")
	nodes := startRace(n, 3, Config{Delay: new(12)})
	n.run(time.Second)
	dropped := nodes[2]
	dropped.compose(watchMessage, 0, dropped.timeline.confirmed).WriteBool(true)
	dropped.spray(false, dropped.out.Bytes())
	n.run(100 * time.Millisecond)
	for _, p := range nodes[:2] {
		dropped.muted[p.id], p.statusMuted = true, dropped.id
	}
	n.run(2 * time.Second)
	if idleFrom := uint64(nodes[0].members.flushedTo[2]); dropped.Confirmed() <= idleFrom || dropped.Agreed() > idleFrom {
		t.Errorf("idle from frame %d, it has confirmed %d and calls %d agreed", idleFrom, dropped.Confirmed(), dropped.Agreed())
	}
}

// A stalled stream can hide its admission from a player for longer than the silence that idles one.
func TestANewcomerIsNotIdledWhileItsFillerLasts(t *testing.T) {
	for _, silence := range []time.Duration{700 * time.Millisecond, time.Minute} {
		n := newNetwork(t, "rtt=300ms")
		nodes := startRace(n, 3, Config{})
		stayer, back := nodes[0], nodes[2]
		n.run(2 * time.Second)
		back.pause(1500 * time.Millisecond)
		n.until(5*time.Second, "the admission", func() bool { return stayer.members.admits(2) })
		stalled := stayer.Stats().Stalled
		back.pause(silence)
		n.run(4 * time.Second)
		if kept := stayer.members.view.Number == 3; kept != (silence < time.Second) {
			t.Errorf("after a silence of %v the match is in view %d", silence, stayer.members.view.Number)
		}
		if stalled = stayer.Stats().Stalled - stalled; stalled > 60 {
			t.Errorf("a silence of %v stalled another for %d frames", silence, stalled)
		}
	}
}

func TestASnapshotDoesNotWaitForTheFeedsAcks(t *testing.T) {
	n := newNetwork(t, "rtt=400ms")
	nodes := startRace(n, 2, Config{})
	spectator := joinRace(n, Config{Spectator: true})
	n.run(4 * time.Second)
	spectator.watcher.overrun = true
	spectator.askForFeed(spectator.peerOf(spectator.watcher.source))
	n.run(750 * time.Millisecond)
	if spectator.watcher.overrun {
		t.Error("it has no state after nearly two round trips")
	}
	n.run(3 * time.Second)
	agree(t, nodes[0].Confirmed()-120, append(nodes, spectator)...)
}

// Streams stall at different times, so the members never hear a player at the same moment.
func TestAPlayerWhoIsHeardInBurstsIsAdmitted(t *testing.T) {
	n := newNetwork(t, "rtt=20ms")
	nodes := startRace(n, 3, Config{})
	back := nodes[2]
	n.run(2 * time.Second)
	back.muted[nodes[0].id], back.muted[nodes[1].id] = true, true
	n.until(2*time.Second, "the drop", func() bool { return back.Stats().Dropped == 1 })
	for turn := range 10 {
		hearer := nodes[turn%2]
		back.muted[hearer.id] = false
		n.run(100 * time.Millisecond)
		back.muted[hearer.id] = true
		n.run(500 * time.Millisecond)
	}
	if back.Stats().Dropped == 1 && back.Status() != Playing {
		t.Errorf("it is still %v", back.Status())
	}
}

func TestPlayersWhoKeepDroppingOutComeBackTogether(t *testing.T) {
	for name, mishap := range map[string]func(a, b *racer){
		"none":             func(_, _ *racer) {},
		"they cannot meet": func(a, b *racer) { a.muted[b.id], b.muted[a.id] = true, true },
		"one crashes":      func(_, b *racer) { b.stopped = true },
	} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t, reference)
			nodes := startRace(n, 4, Config{})
			stayer := &nodes[0].members
			n.run(time.Second)
			for _, p := range nodes {
				p.members.conduct[2].drops = 4 * freeDrops
				p.members.conduct[3].drops = 4 * freeDrops
			}
			for _, p := range nodes[2:] {
				p.pause(1500 * time.Millisecond)
				n.run(6 * time.Second)
			}
			n.until(maxProbation, "an admission", func() bool { return stayer.active(2) || stayer.active(3) })
			if !stayer.admits(2) || !stayer.admits(3) {
				t.Fatal("one came back alone")
			}
			mishap(nodes[2], nodes[3])
			from := nodes[0].Confirmed()
			n.run(8 * time.Second)
			agree(t, from+200, slices.DeleteFunc(nodes, func(p *racer) bool { return p.stopped })...)
		})
	}
}

// The sleeper's mesh has timed the other out, who then misses a roll call by chance.
func TestAPlayerWhoWakesGivesTheOtherTimeToBeHeard(t *testing.T) {
	n := newNetwork(t, "rtt=20ms")
	nodes := startRace(n, 2, Config{})
	sleeper, other := nodes[0], nodes[1]
	n.run(3 * time.Second)
	other.muted[sleeper.id] = true
	sleeper.pause(6 * time.Second)
	sleeper.tell(5*time.Second, drive.Event{Kind: drive.Away, From: other.id})
	n.run(5900 * time.Millisecond)
	other.pause(time.Second)
	n.run(time.Second)
	other.muted[sleeper.id] = false
	sleeper.tell(0, drive.Event{Kind: drive.Back, From: other.id})
	n.run(3 * time.Second)
	if len(sleeper.changes) > 0 {
		t.Errorf("it saw %q", sleeper.changes)
	}
}
