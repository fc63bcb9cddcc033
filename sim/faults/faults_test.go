package faults_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/guard"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/sim/faults"
)

// spoiled is the shop, with something done to each peer a second after it joins.
func spoiled(spoil func(*faults.Run, *tickwire.Peer)) faults.Game {
	return faults.Room{Game: Game, NewRoom: func(run *faults.Run, config tickwire.RoomConfig) (*tickwire.Room, error) {
		room, err := newShop(config)
		room.OnJoin(func(p *tickwire.Peer) { room.After(time.Second, func() { spoil(run, p) }) })
		return room, err
	}}
}

func TestAFaultyGameBreaksItsInvariant(t *testing.T) {
	steps := int32(0)
	for name, c := range map[string]struct {
		game faults.Game
		want faults.Invariant
	}{
		"its own check": {spoiled(func(run *faults.Run, _ *tickwire.Peer) { run.Failf("no") }), faults.Own},
		"a last check":  {spoiled(func(run *faults.Run, _ *tickwire.Peer) { run.AtEnd(func() { run.Failf("no") }) }), faults.Own},
		"no room":       {faults.Room{Game: Game}, faults.Own},
		"a kick":        {spoiled(func(_ *faults.Run, p *tickwire.Peer) { p.Kick("") }), faults.Fairness},
		"a report":      {spoiled(func(_ *faults.Run, p *tickwire.Peer) { p.Report(guard.Violation{}) }), faults.Fairness},
		"a panic":       {spoiled(func(*faults.Run, *tickwire.Peer) { panic("no") }), faults.NoPanic},
		"endless timers": {spoiled(func(_ *faults.Run, p *tickwire.Peer) {
			p.Room().Every(0, func() {
				for range 10 {
					p.Room().After(time.Hour, func() {})
				}
			})
		}), faults.Memory},
		"state outside the state": {faults.Match[Rope, bool]{Game: rollback.Game[Rope, bool]{
			Step: func(rope *Rope, _ *rollback.Frame[bool]) { steps++; rope.Knot = steps },
		}}, faults.Agreement},
	} {
		report := faults.Hunt(t.Context(), c.game, faults.Config{Length: 40 * time.Second})
		if len(report.Failures) != 1 || report.Failures[0].Invariant != c.want {
			t.Errorf("%s: got %v, want a failure of %s", name, report.Failures, c.want)
		}
	}
}

type recordedTest struct {
	*testing.T
	errors []string
	logs   int
}

func (r *recordedTest) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func (r *recordedTest) Logf(string, ...any) { r.logs++ }

func TestAFailureSaysHowToRepeatIt(t *testing.T) {
	t.Setenv("TICKWIRE_SEED", "")
	t.Setenv("TICKWIRE_HOURS", "")
	game := spoiled(func(run *faults.Run, _ *tickwire.Peer) {
		if run.Seed() == 12 {
			run.Failf("unlucky")
		}
	})
	config := faults.Config{Seed: 10, Connected: 5 * time.Minute, Length: 15 * time.Second}
	hunt, repeat := &recordedTest{T: t}, &recordedTest{T: t}
	if report := faults.Test(hunt, game, config); report.Runs <= 3 || len(hunt.errors) != 1 {
		t.Fatalf("%d runs gave %q", report.Runs, hunt.errors)
	}
	if text := hunt.errors[0]; !strings.Contains(text, "TICKWIRE_SEED=12 go test -C ") || !strings.HasSuffix(text, "-run '^"+t.Name()+"$'") {
		t.Errorf("the failure is %q", text)
	}
	t.Setenv("TICKWIRE_SEED", "12")
	if report := faults.Test(repeat, game, config); report.Runs != 1 || repeat.logs == 0 || fmt.Sprint(repeat.errors) != fmt.Sprint(hunt.errors) {
		t.Errorf("%d runs logged %d lines and gave %q, want %q", report.Runs, repeat.logs, repeat.errors, hunt.errors)
	}
}

// A MaxStall excuses the seat that a hiccup costs, and no more than that.
func TestAMaxStallDoesNotHideAFault(t *testing.T) {
	for name, c := range map[string]struct {
		players, frozen int
		until           time.Duration
	}{
		"a drop in a match of two":  {2, 1, 35 * time.Second},
		"two minutes with no frame": {3, 3, 130 * time.Second},
	} {
		game := faults.Match[Rope, bool]{
			Game:    rollback.Game[Rope, bool]{TickRate: 10, MaxStall: time.Second, Step: func(*Rope, *rollback.Frame[bool]) {}},
			Players: c.players,
			Play: func(run *faults.Run, session *rollback.Session[Rope, bool]) func() bool {
				return func() bool {
					if now := run.Now(); now > 8*time.Second && now < c.until && session.Match().Players == c.players && session.Player(0) < c.frozen {
						session.Freeze(5)
					}
					return false
				}
			},
		}
		// Most seeds have a fault of their own that explains it.
		var failures []*faults.Failure
		for seed := uint64(0); seed < 40 && failures == nil; seed++ {
			failures = faults.Hunt(t.Context(), game, faults.Config{Seed: seed, Length: c.until}).Failures
		}
		if t.Log(name, failures); failures == nil || failures[0].Invariant != faults.Fairness {
			t.Errorf("%s: got %v, want a failure of fairness", name, failures)
		}
	}
}

func TestALongFreezeFailsWhateverTheLink(t *testing.T) {
	game := faults.Match[Rope, bool]{
		Game:    rollback.Game[Rope, bool]{TickRate: 20, Step: func(*Rope, *rollback.Frame[bool]) {}},
		Players: 4,
		Play: func(_ *faults.Run, session *rollback.Session[Rope, bool]) func() bool {
			var idle bool
			return func() bool {
				before := idle
				idle = slices.ContainsFunc(session.Players(nil), func(p rollback.PlayerInfo) bool { return p.Idle && !p.Local })
				if idle && !before {
					session.Freeze(20)
				}
				return false
			}
		},
	}
	missing := map[bool]bool{true: true, false: true} // by whether the link has loss
	for seed := uint64(0); seed < 200 && len(missing) > 0; seed++ {
		var log strings.Builder
		config := faults.Config{Seed: seed, Length: 20 * time.Second, Log: slog.New(slog.NewTextHandler(&log, nil))}
		failures := faults.Hunt(t.Context(), game, config).Failures
		if failures != nil && strings.Contains(failures[0].Detail, "froze another") && !strings.Contains(log.String(), "new link") {
			t.Log(failures[0])
			delete(missing, !strings.Contains(log.String(), "loss=0%") && strings.Contains(log.String(), "loss="))
		}
	}
	if len(missing) > 0 {
		t.Errorf("no freeze failed where loss is %v", missing)
	}
}
