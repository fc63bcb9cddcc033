package rollback_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

// While the last player sleeps, every node that it knows gives way to a new process.
func TestASleeperJoinsTheSuccessorsOfThoseItKnew(t *testing.T) {
	for _, c := range []struct {
		name        string
		firstLeaves time.Duration // before the sleep, or else in it
		lastReturns time.Duration // from the waking
		setup       int
	}{
		{name: "both are back", lastReturns: -3 * time.Second},
		{name: "a long set-up delays their reports", lastReturns: -3 * time.Second, setup: rollback.MaxSetup},
		{name: "one took a seat that it knew as empty", firstLeaves: time.Second, lastReturns: -3 * time.Second},
		{name: "and the other has no seat yet", firstLeaves: time.Second, lastReturns: -200 * time.Millisecond},
	} {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(c.name, " ", seed), func(t *testing.T) {
				b := newTable(t, seed, tugOfWar, rollback.Config{Players: 3, Setup: string(make([]byte, c.setup))}, sim.MatchConfig{})
				sleeper := b.players[2]
				b.RunUntil(time.Minute, func() bool { return sleeper.Confirmed() > 60 })
				if c.firstLeaves > 0 {
					_ = b.players[0].Close()
					b.Run(c.firstLeaves)
				}
				waking := b.Now() + 18*time.Second
				sleeper.peer.Suspend(18 * time.Second)
				b.Run(6 * time.Second)
				_ = b.players[0].Close()
				b.players[0] = b.join("A", false)
				if !b.RunUntil(8*time.Second, func() bool { return b.players[0].Status() == rollback.Playing }) {
					t.Fatal("the first did not rejoin")
				}
				b.Run(time.Second / 2)
				_ = b.players[1].Close()
				b.Run(waking + c.lastReturns - b.Now())
				b.players[1] = b.join("B", false)
				b.Run(16 * time.Second)

				b.together(strings.Join(b.players[0].story, ", "), b.players...)
				if slices.Contains(sleeper.story, "1 lost") || !slices.Contains(b.players[0].story, "2 back") {
					t.Errorf("the sleeper saw %q, and the first %q", sleeper.story, b.players[0].story)
				}
			})
		}
	}
}

// The goodbye may be all that a stopped game still finds in its queue.
func TestAStoppedPlayerDoesNotWinWhenTheWinnersQuit(t *testing.T) {
	for _, players := range []int{2, 3} {
		deaf := false
		var last *player
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: players}, sim.MatchConfig{
			Filter: func(_, to *sim.Peer, _ []byte) bool { return !deaf || to != last.peer },
		})
		last = b.players[players-1]
		last.peer.Freeze(14 * time.Second)
		b.Run(9 * time.Second)
		deaf = true
		b.RunUntil(3*time.Second, func() bool { return b.players[0].story != nil })
		b.Run(300 * time.Millisecond)
		for _, winner := range b.players[:players-1] {
			_ = winner.Close()
		}
		b.Run(200 * time.Millisecond)
		deaf = false
		b.Run(8 * time.Second)
		if !errors.Is(last.Err(), rollback.ErrTimeout) || last.story != nil || b.players[0].story == nil {
			t.Errorf("the last of %d has %v and saw %q, and the first %q", players, last.Err(), last.story, b.players[0].story)
		}
	}
}

// A player who wakes just as it is dropped confirms frames with inputs that came too late.
func TestAgreedNeverPassesAFrameThatTheOthersRanDifferently(t *testing.T) {
	differed := 0
	for freeze := 1900 * time.Millisecond; freeze < 2400*time.Millisecond; freeze += 20 * time.Millisecond {
		game := tugOfWar
		game.Lockstep, game.TickRate = true, 10
		b := newTable(t, 1, game, rollback.Config{Players: 2, InputTimeout: 2 * time.Second}, sim.MatchConfig{})
		hashes := [2]map[uint64]uint64{{}, {}}
		for i, p := range b.players {
			p.OnConfirm(func(frame *rollback.Frame[Hands], hash uint64) { hashes[i][frame.Number] = hash })
		}
		late := b.players[1]
		late.peer.Freeze(freeze)
		b.RunUntil(freeze+2*time.Second, func() bool { return late.Stats().Dropped > 0 })
		agreed, confirmed := late.Agreed(), late.Confirmed()
		mine := maps.Clone(hashes[1])
		b.Run(2 * time.Second)
		for frame, hash := range mine {
			if theirs, ok := hashes[0][frame]; ok && hash != theirs {
				if differed++; frame < agreed {
					t.Errorf("after %v, frame %d differs, with %d agreed and %d confirmed", freeze, frame, agreed, confirmed)
				}
			}
		}
	}
	if differed == 0 {
		t.Error("no freeze ended at the right moment")
	}
}

// A player who is not heard runs as far as the others' inputs reach. The state that it loads
// on its return can be older than that.
func TestARecordingOutlivesAStepBack(t *testing.T) {
	var mute *sim.Peer
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2, Delay: new(50)}, sim.MatchConfig{
		Filter: func(from, _ *sim.Peer, _ []byte) bool { return mute == nil || from != mute },
	})
	var file bytes.Buffer
	_ = b.players[1].Close()
	b.config.Record = &file
	late := b.join("B", false)
	b.Run(5 * time.Second)
	next, steppedBack := late.Confirmed(), false
	late.OnConfirm(func(frame *rollback.Frame[Hands], _ uint64) {
		next, steppedBack = frame.Number+1, steppedBack || frame.Number < next
	})
	mute = late.peer
	b.RunUntil(10*time.Second, func() bool { return slices.Contains(b.players[0].story, "1 lost") })
	mute = nil
	b.players[0].Freeze(120)
	b.Run(6 * time.Second)
	if err := late.Close(); err != nil || !steppedBack {
		t.Fatalf("stepped back: %v; %v", steppedBack, err)
	}
	recording, err := replay.NewReader(bytes.NewReader(file.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	playback, err := rollback.NewPlayback(tugOfWar, recording)
	for err == nil {
		err = playback.Step()
	}
	if !errors.Is(err, io.EOF) || playback.Frame() != late.Confirmed() {
		t.Errorf("the recording ends at %d of %d frames: %v", playback.Frame(), late.Confirmed(), err)
	}
}

// One player's packets come in fits and starts, from each of the others in turn.
func TestAPlayerCannotDropOneWithTheVoteOfAnotherThatItHasDropped(t *testing.T) {
	game := tugOfWar
	game.MaxStall = 300 * time.Millisecond
	var fitful, heard *sim.Peer
	b := newTable(t, 1, game, rollback.Config{Players: 3}, sim.MatchConfig{
		Filter: func(from, to *sim.Peer, _ []byte) bool {
			return fitful == nil || from != fitful && (to != fitful || from == heard)
		},
	})
	fitful = b.players[0].peer
	// The others stand still, so that it is the first to lose patience.
	b.players[1].Freeze(120)
	b.players[2].Freeze(120)
	for _, p := range b.players[1:] {
		heard = p.peer
		b.Run(time.Second)
	}
	if story := b.players[0].story; story != nil {
		t.Errorf("it played on alone, and saw %q", story)
	}
}

// The roster no longer names a dropped node once another has its seat.
func TestAStoppedPlayerDoesNotWinAfterItsSeatIsTaken(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{})
	winner, old := b.players[0], b.players[1]
	old.peer.Suspend(8 * time.Second)
	heir := b.join("B", false)
	b.Run(7800 * time.Millisecond)
	if heir.Status() != rollback.Playing {
		t.Fatal("the seat was not taken")
	}
	_, _ = winner.Close(), heir.Close()
	b.Run(12 * time.Second)
	if !errors.Is(old.Err(), rollback.ErrTimeout) || old.story != nil {
		t.Errorf("it has %v, and saw %q", old.Err(), old.story)
	}
}

// A game grants what lies between the last Agreed and this one.
func TestAgreedNeverFalls(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 3}, sim.MatchConfig{})
	var last [3]uint64
	b.Every(5*time.Millisecond, func() {
		for i, p := range b.players {
			if p.Agreed() < last[i] || p.Agreed() > p.Confirmed() {
				t.Errorf("player %d went from %d agreed to %d, with %d confirmed", i, last[i], p.Agreed(), p.Confirmed())
			}
			last[i] = p.Agreed()
		}
	})
	b.cut(8*time.Second, b.players[2])
	b.Run(6 * time.Second)
	b.together("2 lost, 2 back", b.players...)
}

// While all wait for a hidden tab, another player kills the game. Whether that is noticed
// before the InputTimeout or after it must not decide the match.
func TestTheRestOutliveAFrozenGameAndACrash(t *testing.T) {
	for _, players := range []int{3, 4} {
		for _, crashAfter := range []time.Duration{2 * time.Second, 7 * time.Second, 9500 * time.Millisecond} {
			b := newTable(t, 1, tugOfWar, rollback.Config{Players: players}, sim.MatchConfig{})
			b.players[players-1].peer.Freeze(time.Hour)
			b.Run(crashAfter)
			b.players[players-2].peer.Kill()
			b.Run(35 * time.Second)
			for i, p := range b.players[:players-2] {
				if p.Err() != nil || len(p.story) != 2 {
					t.Errorf("after a crash at %v, player %d of %d saw %q, and has %v", crashAfter, i, players, p.story, p.Err())
				}
			}
		}
	}
}

// The time spent waiting for a hidden tab is no wait for the others to answer a new roster.
func TestALeaverAsAWaitEndsCostsNobodyElseASeat(t *testing.T) {
	const wait = 2 * time.Second
	for leaveAfter := wait - 400*time.Millisecond; leaveAfter < wait+400*time.Millisecond; leaveAfter += 50 * time.Millisecond {
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: 5, InputTimeout: wait}, sim.MatchConfig{})
		b.players[4].peer.Freeze(time.Hour)
		b.Run(leaveAfter)
		_ = b.players[3].Close()
		b.Run(4 * wait)
		for i, p := range b.players[:3] {
			if p.Err() != nil || p.Stats().Dropped > 0 || len(p.story) != 2 {
				t.Errorf("after a leaver at %v, player %d saw %q, and has %v", leaveAfter, i, p.story, p.Err())
			}
		}
	}
}

func TestANewcomerOutwaitsAWaitThatStartsAgain(t *testing.T) {
	for _, name := range []string{"D", "E"} { // for an empty seat, and for the frozen player's
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: 5}, sim.MatchConfig{})
		if name == "D" {
			_ = b.players[3].Close()
			b.Run(2 * time.Second)
		}
		b.players[4].peer.Freeze(time.Hour)
		b.Run(time.Second)
		back := b.join(name, false)
		b.Run(7 * time.Second)
		_ = b.players[2].Close()
		b.Run(25 * time.Second)
		if back.Status() != rollback.Playing {
			t.Errorf("%s is %v: %v; player 0 saw %q", name, back.Status(), back.Err(), b.players[0].story)
		}
	}
}

func TestAFitfulSpectatorDoesNotKeepAFrozenPlayerSeated(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 3}, sim.MatchConfig{})
	fan := b.join("S", true)
	b.Run(2 * time.Second)
	b.players[2].peer.Freeze(time.Hour)
	for range 15 {
		fan.peer.Suspend(6 * time.Second)
		b.Run(8 * time.Second)
	}
	if a := b.players[0]; len(a.story) != 1 {
		t.Errorf("after 2 minutes player 0 is at frame %d, saw %q, and has %v; the spectator has %v", a.Confirmed(), a.story, a.Err(), fan.Err())
	}
}
