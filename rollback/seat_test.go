package rollback_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim"
)

func TestPlayersWithOneNameKeepTheirOwnSeats(t *testing.T) {
	for seed, label := range []string{"", "", "Player", "Player"} {
		b := emptyTable(t, uint64(seed), rollback.Config{Players: 4}, sim.MatchConfig{})
		b.label = &label
		for _, who := range []string{"A", "B", "C", "D"} {
			b.players = append(b.players, b.join(who, false))
		}
		b.Run(4 * time.Second)
		seats := func() (all []int) {
			for _, p := range b.players {
				all = append(all, p.Player(0))
			}
			return all
		}
		before := seats()
		first, second := b.players[2], b.players[3]
		if first.Player(0) < second.Player(0) {
			first, second = second, first
		}
		first.peer.Suspend(8 * time.Second)
		second.peer.Suspend(15 * time.Second)
		b.Run(20 * time.Second)
		if after := seats(); !slices.Equal(before, after) || len(b.players[0].story) != 4 {
			t.Errorf("named %q, the seats went from %v to %v, and one saw %q", label, before, after, b.players[0].story)
		}
	}
}

func TestANameDoesNotTakeASeat(t *testing.T) {
	for _, players := range []int{2, 3} {
		b := newTable(t, 1, tugOfWar, rollback.Config{Players: players}, sim.MatchConfig{})
		b.label = new("B")
		thief := b.join("somebody else", false)
		b.cut(8*time.Second, b.players[1])
		b.Run(6 * time.Second)
		b.together("1 lost, 1 back", b.players...)
		if !errors.Is(thief.Err(), rollback.ErrFull) || thief.Confirmed() > 0 {
			t.Errorf("the other has %v, at frame %d", thief.Err(), thief.Confirmed())
		}
	}
}

func TestAnIdentityRejoinsUnderANewName(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{})
	_ = b.players[1].Close()
	b.label = new("Bea")
	b.players[1] = b.join("B", false)
	b.Run(4 * time.Second)
	b.together("1 left, 1 back", b.players...)
	if name := b.players[0].Players(nil)[1].Name; name != "Bea" {
		t.Errorf("it is shown as %q", name)
	}
}

// As with two tabs of one browser.
func TestTwoPlayersMayShareAnIdentity(t *testing.T) {
	b := emptyTable(t, 1, rollback.Config{Players: 2}, sim.MatchConfig{})
	b.players = []*player{b.join("A", false), b.join("A", false)}
	b.Run(4 * time.Second)
	for _, seat := range []int{1, 0} {
		b.players[seat].peer.Kill()
		b.players[seat] = b.join("A", false)
		b.Run(5 * time.Second)
		if p := b.players[seat]; p.Status() != rollback.Playing || p.Player(0) != seat {
			t.Errorf("the new process for seat %d is %v in seat %d", seat, p.Status(), p.Player(0))
		}
	}
}

// One tab is offline while the other starts again.
func TestARestartDoesNotTakeTheSeatOfAnotherWithItsIdentity(t *testing.T) {
	leave, crash := func(p *player) { _ = p.Close() }, func(p *player) { p.peer.Kill() }
	for name, c := range map[string]struct {
		stop          func(*player)
		before, after time.Duration // from the stop to the other's outage, or from that to the stop
	}{
		"a goodbye in the outage": {leave, 0, 7 * time.Second},
		"a crash in the outage":   {crash, 0, 7 * time.Second},
		"a crash before it":       {crash, 2 * time.Second, 0},
	} {
		for sleeps := range 2 {
			b, tabs := twoTabs(t)
			sleeper, other := tabs[sleeps], tabs[1-sleeps]
			want := [2]int{sleeper.Player(0), other.Player(0)}
			if c.before > 0 {
				c.stop(other)
				b.Run(c.before)
			}
			sleeper.peer.Suspend(12 * time.Second)
			if c.after > 0 {
				b.Run(c.after)
				c.stop(other)
			}
			b.Run(500 * time.Millisecond)
			other = b.join("T", false)
			b.Run(16*time.Second - c.after)
			if got := [2]int{sleeper.Player(0), other.Player(0)}; got != want {
				t.Errorf("after %s the seats went from %v to %v", name, want, got)
			}
		}
	}
}

func TestTwoCrashedPlayersOfOneIdentityBothReturn(t *testing.T) {
	b, tabs := twoTabs(t)
	for _, p := range tabs {
		p.peer.Kill()
		b.Run(2 * time.Second)
	}
	back := []*player{b.join("T", false), b.join("T", false)}
	b.Run(34 * time.Second)
	for i, p := range back {
		if p.Status() != rollback.Playing {
			t.Errorf("tab %d is %v: %v", i, p.Status(), p.Err())
		}
	}
}

// A third process of the identity looks like a restart, and is given the seat.
func TestAProcessNeverMovesToAnotherSeat(t *testing.T) {
	b, tabs := twoTabs(t)
	tabs[0].peer.Suspend(8 * time.Second)
	b.Run(2 * time.Second)
	b.join("T", false)
	b.Run(4 * time.Second)
	_ = tabs[1].Close()
	b.Run(6 * time.Second)
	if seat := tabs[0].Player(0); seat >= 0 {
		t.Errorf("it now controls player %d", seat)
	}
}

// twoTabs starts a match of four with no names, in which two have the identity T.
func twoTabs(t *testing.T) (*table, []*player) {
	b := emptyTable(t, 1, rollback.Config{Players: 4}, sim.MatchConfig{})
	b.label = new("")
	for _, who := range []string{"A", "B", "T", "T"} {
		b.players = append(b.players, b.join(who, false))
	}
	b.Run(4 * time.Second)
	return b, b.players[2:]
}

// longestFreeze runs for a time, and returns the longest that any of some players drew no new frame.
func (b *table) longestFreeze(d time.Duration, players ...*player) (longest time.Duration) {
	frames, since := make([]uint64, len(players)), make([]time.Duration, len(players))
	for end := b.Now() + d; b.Now() < end; b.Run(5 * time.Millisecond) {
		for i, p := range players {
			if p.Frame() != frames[i] {
				frames[i] = p.Frame()
				since[i] = b.Now()
			}
			longest = max(longest, b.Now()-since[i])
		}
	}
	return longest
}

func TestScenarioASilentPlayerIsIdleUntilTheTimeout(t *testing.T) {
	for _, net := range []string{"lan", "rtt=100ms,jitter=10ms,loss=5%", "rtt=200ms,jitter=20ms,loss=5%", "rtt=300ms,jitter=20ms,loss=5%"} {
		worst := time.Duration(0)
		for seed := range uint64(6) {
			players := 3 + int(seed%2)
			b := newTable(t, seed, tugOfWar, rollback.Config{Players: players}, sim.MatchConfig{Net: netsim.MustParse(net), NoRelay: seed >= 4})
			b.Run(2 * time.Second)      // until the guests have met, which the start does not wait for
			victim := int(seed) % 2 * 3 // with no relay it is the listener, and then another
			others := slices.Delete(slices.Clone(b.players), victim, victim+1)
			var idleFrames int
			others[0].OnConfirm(func(frame *rollback.Frame[Hands], _ uint64) {
				if others[0].Players(nil)[victim].Idle && frame.Present(victim) && !frame.Inputs[victim].Pull {
					idleFrames++
				}
			})
			b.players[victim].peer.Kill()
			worst = max(worst, b.longestFreeze(4500*time.Millisecond, others...))
			if others[0].story != nil || idleFrames < 180 {
				t.Errorf("before the timeout one saw %q, and %d idle frames", others[0].story, idleFrames)
			}
			worst = max(worst, b.longestFreeze(2*time.Second, others...))
			b.together(fmt.Sprint(victim, " lost"), others...)
		}
		if t.Logf("%s: frozen for %v at most", net, worst); worst > time.Second {
			t.Fail()
		}
	}
}

func TestAnIdlePlayerLosesNoOrder(t *testing.T) {
	type orders struct {
		Numbers []uint16 `wire:"max=8"`
	}
	type log struct{ Last, Wrong uint16 }
	game := rollback.Game[log, orders]{Step: func(l *log, frame *rollback.Frame[orders]) {
		for _, number := range frame.Inputs[2].Numbers {
			if number != l.Last+1 {
				l.Wrong++
			}
			l.Last = number
		}
	}}
	b := emptyTable(t, 1, rollback.Config{}, sim.MatchConfig{})
	var sessions []*rollback.Session[log, orders]
	var given uint16
	for _, name := range []string{"A", "B", "C"} {
		s, err := rollback.New(game, rollback.Config{Players: 3, Name: name})
		if err != nil {
			t.Fatal(err)
		}
		sessions = append(sessions, s)
		b.Match.Join(s, sim.PeerConfig{Frame: func() {
			var in orders
			if s.Player(0) == 2 && b.Now() < 15*time.Second {
				given++
				in.Numbers = []uint16{given}
			}
			_ = s.Update(in)
		}})
	}
	for range 3 {
		b.Run(4 * time.Second)
		b.cut(1500*time.Millisecond, &player{peer: b.Peers()[2]})
	}
	b.Run(6 * time.Second)
	if got, idled := *sessions[0].State(), sessions[2].Stats().Dropped; got != (log{Last: given}) || idled != 3 {
		t.Errorf("it gave %d orders and was idled %d times, and the others ran %+v", given, idled, got)
	}
}

// Each still has the relay's answers, so each could take the other for the one that failed.
func TestTwoWhoLoseOnlyEachOtherDoNotBothPlayOn(t *testing.T) {
	for name, lost := range map[string]func(datagram []byte, direct bool) bool{
		"the relay forwards nothing": func(datagram []byte, direct bool) bool { return direct || datagram[0] == frame.KindForward },
		"only probes pass": func(datagram []byte, direct bool) bool {
			// A probe or its echo has 6 or 7 bytes in it, and 21 around them.
			size := len(datagram) - 21
			if datagram[0] == frame.KindForward {
				size -= frame.ForwardHeader
			}
			return (direct || datagram[0] == frame.KindForward) && size != 6 && size != 7
		},
	} {
		for _, heals := range []bool{true, false} {
			broken := false
			b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{
				Filter: func(from, to *sim.Peer, datagram []byte) bool {
					return !broken || !lost(datagram, from != nil && to != nil)
				},
			})
			broken = true
			b.Run(15 * time.Second)
			broken = !heals
			if b.Run(5 * time.Second); heals {
				b.together("", b.players...)
				continue
			}
			b.Run(30 * time.Second)
			if a, c := b.players[0], b.players[1]; a.Err() == nil && c.Err() == nil || a.story != nil && c.story != nil {
				t.Errorf("%s: they have %v and %v, and saw %q and %q", name, a.Err(), c.Err(), a.story, c.story)
			}
		}
	}
}

func TestARestartedRelayBreaksNoTieUntilBothHaveTakenIt(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{})
	a, c := b.players[0], b.players[1]
	b.RestartRelays()
	b.Run(5 * time.Second)
	// The first goes on by the new relay's word. That relay then forgets it, and only the other finds it.
	b.SetLink(a.peer, c.peer, dead)
	b.SetRelayLink(c.peer, 0, dead)
	b.Run(8 * time.Second)
	b.RestartRelays()
	b.SetRelayLink(a.peer, 0, dead)
	b.SetRelayLink(c.peer, 0, lossy)
	b.Run(25 * time.Second)
	if !slices.Equal(a.story, []string{"1 lost"}) || c.story != nil || !errors.Is(c.Err(), rollback.ErrTimeout) {
		t.Errorf("one saw %q, and the other %q, with %v", a.story, c.story, c.Err())
	}
}

func TestAnInvitationOutlivesItsHostsRestart(t *testing.T) {
	stops := map[string]func(*player){"a goodbye": func(p *player) { _ = p.Close() }, "a crash": func(p *player) { p.peer.Kill() }}
	for how, stop := range stops {
		restart := func(b *table, seat int) {
			stop(b.players[seat])
			b.Run(500 * time.Millisecond)
			b.create = true
			b.players[seat] = b.join(string(rune('A'+seat)), false)
		}
		t.Run("in the lobby, after "+how, func(t *testing.T) {
			b := emptyTable(t, 1, rollback.Config{Players: 3}, sim.MatchConfig{Relays: 2})
			b.players = []*player{b.join("A", false), b.join("B", false)}
			b.Run(3 * time.Second)
			restart(b, 0)
			b.Run(3 * time.Second)
			restart(b, 1)
			b.Run(2 * time.Second)
			b.create = false
			b.players = append(b.players, b.join("C", false))
			b.Run(3 * time.Second)
			b.together("", b.players...)
		})
		for _, gap := range []time.Duration{0, 300 * time.Millisecond, 700 * time.Millisecond, 3 * time.Second} {
			t.Run(fmt.Sprint("both in a match, ", gap, " apart, after ", how), func(t *testing.T) {
				b := newTable(t, 1, tugOfWar, rollback.Config{Players: 2}, sim.MatchConfig{})
				restart(b, 0)
				b.Run(gap)
				restart(b, 1)
				b.Run(7 * time.Second)
				// One that had begun to rejoin the old match is told that it is over.
				if b.players[0].Err() != nil {
					restart(b, 0)
					b.Run(4 * time.Second)
				}
				for i, p := range b.players {
					if infos := p.Players(nil); p.Status() != rollback.Playing || !infos[0].Connected || !infos[1].Connected {
						t.Errorf("player %d is %v with %+v: %v", i, p.Status(), infos, p.Err())
					}
				}
			})
		}
	}
}

func TestAGuestWhoCallsCreateJoinsTheHostsLobby(t *testing.T) {
	for seed := range uint64(4) {
		b := emptyTable(t, seed, rollback.Config{Setup: "the host's map"}, sim.MatchConfig{})
		host := b.join("Z", false)
		b.Run(2 * time.Second)
		b.create = true
		b.config.Setup = "another"
		guest := b.join("A", false)
		b.Run(3 * time.Second)
		b.together("", host, guest)
		if host.Player(0) != 0 || guest.Match().Setup != "the host's map" {
			t.Errorf("the host is player %d, on %q", host.Player(0), guest.Match().Setup)
		}
	}
}

func TestARecordingHoldsOnlyFramesThatTheOthersRan(t *testing.T) {
	var mute *sim.Peer
	var file bytes.Buffer
	b := emptyTable(t, 1, rollback.Config{Players: 3, Delay: new(20)}, sim.MatchConfig{
		Filter: func(from, _ *sim.Peer, _ []byte) bool { return mute == nil || from != mute },
	})
	b.players = []*player{b.join("A", false), b.join("B", false)}
	b.config.Record = &file
	unheard := b.join("C", false)
	ran := map[uint64]uint64{}
	b.players[0].OnConfirm(func(frame *rollback.Frame[Hands], hash uint64) { ran[frame.Number+1] = hash })
	b.Run(4 * time.Second)
	// It goes on confirming frames, with inputs of its own that the others never get.
	mute = unheard.peer
	b.Run(2 * time.Second)
	mute = nil
	b.Run(4 * time.Second)
	_ = unheard.Close()
	b.Run(time.Second)
	recording, err := replay.NewReader(bytes.NewReader(file.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	playback, err := rollback.NewPlayback(tugOfWar, recording)
	for err == nil {
		if hash, ok := ran[playback.Frame()]; ok && hash != playback.Hash() {
			t.Fatalf("the state before frame %d is not the others'", playback.Frame())
		}
		err = playback.Step()
	}
	if !errors.Is(err, io.EOF) || unheard.Stats().Dropped != 1 || playback.Frame() != unheard.Confirmed() {
		t.Errorf("it was dropped %d times, and its recording ends at %d: %v", unheard.Stats().Dropped, playback.Frame(), err)
	}
}

// The first is parted from the second for longer than the ResumeWindow, and never from the rest.
func TestScenarioTwoWhoLostEachOtherForLongMeetAgain(t *testing.T) {
	parted := false
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 4, InputTimeout: time.Minute}, sim.MatchConfig{
		Filter: func(_, _ *sim.Peer, datagram []byte) bool { return !parted || datagram[0] != frame.KindForward },
	})
	b.SetLink(b.players[0].peer, b.players[1].peer, dead)
	parted = true
	b.Run(30 * time.Second)
	parted = false
	b.Run(8 * time.Second)
	b.together("", b.players[2], b.players[0], b.players[1])
	for i, p := range b.players {
		if p.Status() != rollback.Playing {
			t.Errorf("player %d is %v", i, p.Status())
		}
	}
}

// Its claim is granted as its game stops, and it is idle again before it has heard of that.
func TestScenarioAPlayerSleepsThroughItsAdmission(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 3}, sim.MatchConfig{})
	sleeper := b.players[2]
	b.cut(1500*time.Millisecond, sleeper)
	b.await("the admission", func() bool { return !b.players[0].Players(nil)[2].Idle })
	sleeper.peer.Freeze(7 * time.Second)
	b.Run(12 * time.Second)
	b.together("", b.players...)
	if sleeper.Status() != rollback.Playing || sleeper.Stats().Dropped != 1 {
		t.Errorf("it is %v, and knows of %d drops", sleeper.Status(), sleeper.Stats().Dropped)
	}
}

// Loss can stall a browser's stream for longer than the timeout, and then release all that it held.
func TestScenarioAStalledStreamDrains(t *testing.T) {
	b := emptyTable(t, 1, rollback.Config{Players: 3}, sim.MatchConfig{})
	b.players = []*player{b.join("A", false), b.join("B", false)}
	b.browser = true
	b.players = append(b.players, b.join("C", false))
	b.Run(4 * time.Second)
	b.SetRelayLink(b.players[2].peer, 0, netsim.MustParse("rtt=12s"))
	b.Run(7 * time.Second)
	b.SetNet(lossy)
	b.Run(15 * time.Second)
	b.together("2 lost, 2 back", b.players...)
}

func TestScenarioAPlayerIsDroppedEachTimeAsItComesBack(t *testing.T) {
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 3}, sim.MatchConfig{})
	flaky := b.players[2]
	for range 3 {
		b.cut(1500*time.Millisecond, flaky)
		b.await("the drop", func() bool { return flaky.Status() != rollback.Playing })
		b.await("the admission", func() bool { return !b.players[0].Players(nil)[2].Idle })
	}
	b.Run(time.Second)
	b.together("", b.players...)
}

// A player who is not heard confirms frames with inputs that the others never get.
func TestScenarioASpectatorPassesADroppedPlayerWhoHasYetToHear(t *testing.T) {
	var mute *sim.Peer
	b := newTable(t, 1, tugOfWar, rollback.Config{Players: 3, Delay: new(10)}, sim.MatchConfig{
		Filter: func(from, _ *sim.Peer, _ []byte) bool { return mute == nil || from != mute },
	})
	var ran [3]map[uint64]uint64
	fan := b.join("S", true)
	for i, p := range []*player{b.players[0], b.players[2], fan} {
		ran[i] = map[uint64]uint64{}
		p.OnConfirm(func(frame *rollback.Frame[Hands], hash uint64) { ran[i][frame.Number] = hash })
	}
	b.Run(2 * time.Second)
	b.await("a pull", func() bool { return b.players[2].Frame()%14 == 0 })
	mute = b.players[2].peer
	b.Run(4 * time.Second)
	var differing [3]int
	for i := range ran {
		for frame, hash := range ran[i] {
			if theirs, ok := ran[0][frame]; ok && theirs != hash {
				differing[i]++
			}
		}
	}
	if differing[1] == 0 || differing[2] > 0 || fan.Confirmed() < b.players[2].Confirmed()+60 {
		t.Errorf("frames that differ: %v; the spectator is at %d", differing, fan.Confirmed())
	}
}
