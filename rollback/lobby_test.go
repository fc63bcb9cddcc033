package rollback

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/replay"
)

func listed(p *racer) string {
	var names []string
	for _, info := range p.Players(nil) {
		names = append(names, fmt.Sprint(info.Name, map[bool]string{true: "*"}[info.Local]))
	}
	return strings.Join(names, " ")
}

func TestALobbyStartsWithThoseWhoCame(t *testing.T) {
	game := race
	game.Init = func(b *board, m Match) { b.Mix = hashOf([]byte(m.Setup)) }
	n, saved := newNetwork(t, reference), strings.Repeat("\x00\xff", MaxSetup/2)
	var file bytes.Buffer
	founder := join(n, game, Config{Players: 4, Name: "Zoe", Setup: "desert"}, restless(1))
	n.run(time.Second)
	if founder.Start() == nil {
		t.Error("one player started a match")
	}
	bo, gone := join(n, game, Config{Name: "Bo", Setup: "ignored", Record: &file}, restless(2)), join(n, game, Config{Name: "Al"}, restless(3))
	n.run(time.Second)
	if got := listed(bo); got != "Zoe Al Bo*" || bo.Match() != (Match{Players: 4, Setup: "desert"}) || founder.Stats().Spectators != 0 {
		t.Errorf("a guest lists %q, for %+v", got, bo.Match())
	}
	gone.kill(0)
	n.run(time.Second)
	if bo.Start() == nil || bo.SetSetup("") == nil || founder.SetSetup(saved+"!") == nil {
		t.Error("a guest acted as the founder, or a set-up was too long")
	}
	if err := errors.Join(founder.SetSetup(saved), founder.Start()); err != nil {
		t.Fatal(err)
	}
	n.run(5 * time.Second)
	watcher := join(n, game, Config{Spectator: true}, nil)
	n.run(6 * time.Second)
	agree(t, founder.Confirmed()-60, founder, bo, watcher)
	if m := watcher.Match(); m.Players != 2 || m.Setup != saved || listed(bo) != "Zoe Bo*" || founder.Start() == nil {
		t.Errorf("the match has %d players, %q, and a set-up of %d bytes", m.Players, listed(bo), len(m.Setup))
	}
	_ = bo.Session.Close()
	if recording, err := replay.NewReader(&file); err != nil || recording.Header().Setup != saved {
		t.Errorf("the replay lacks the set-up: %v", err)
	}
}

func TestAManualStartHoldsAFullLobby(t *testing.T) {
	n := newNetwork(t, reference)
	nodes := startRace(n, 2, Config{ManualStart: true})
	if n.run(30 * time.Second); nodes[1].Status() != Waiting {
		t.Fatalf("the guest is %v", nodes[1].Status())
	}
	if err := nodes[0].Start(); err != nil {
		t.Fatal(err)
	}
	n.run(2 * time.Second)
	agree(t, 30, nodes...)
}

func TestLockstepIsTheGamesChoice(t *testing.T) {
	game := race
	game.Lockstep = true
	if _, err := New(game, Config{Window: new(1)}); err == nil {
		t.Error("a lockstep game took a window")
	}
	n := newNetwork(t, reference)
	a, other := join(n, game, Config{}, restless(1)), joinRace(n, Config{})
	n.run(time.Second)
	b := join(n, game, Config{}, restless(2))
	n.run(5 * time.Second)
	agree(t, 100, a, b)
	if err := other.Err(); !errors.Is(err, ErrVersionMismatch) || !strings.Contains(err.Error(), "Lockstep") || b.Stats().Rollbacks > 0 {
		t.Errorf("a rollback build got %v, and a lockstep one rolled back %d times", err, b.Stats().Rollbacks)
	}
}

func TestAGuestWaitsForAFounderWhoseGameIsStillLoading(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	founder := joinRace(n, Config{Players: 2})
	founder.pause(40 * time.Second)
	guest := joinRace(n, Config{Players: 2})
	n.run(45 * time.Second)
	if guest.Status() != Playing {
		t.Errorf("the guest is %v: %v", guest.Status(), guest.Err())
	}
}

func TestGuestsWhoKeepComingDoNotKeepALobbyWithNoFounder(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	founder := joinRace(n, Config{Players: 8})
	first := joinRace(n, Config{})
	n.run(time.Second)
	_ = founder.Session.Close()
	for range 3 {
		n.run(8 * time.Second)
		joinRace(n, Config{})
	}
	if !errors.Is(first.Err(), ErrEnded) {
		t.Errorf("24 s after the founder left, it is %v: %v", first.Status(), first.Err())
	}
}
