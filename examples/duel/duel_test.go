package duel

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/rollback"
)

func bots(seed uint64) func(*State, int, uint64) Input {
	all := [MaxPlayers]*Bot{NewBot(seed), NewBot(seed + 10), NewBot(seed + 20), NewBot(seed + 30)}
	return func(s *State, player int, _ uint64) Input { return all[player].Input(s, player) }
}

// offline returns a session with every player local, and a function that plays a tick.
func offline(game rollback.Game[State, Input], config rollback.Config) (*rollback.Session[State, Input], func(...Input)) {
	var now time.Duration
	config.Offline = &rollback.Offline{Clock: func() time.Duration { return now }}
	session, err := rollback.New(game, config)
	if err != nil {
		panic(err)
	}
	return session, func(inputs ...Input) {
		now += time.Second / 60
		if err := session.Update(inputs...); err != nil {
			panic(err)
		}
	}
}

func Example() {
	session, tick := offline(Game(), rollback.Config{})
	bot := NewBot(1)
	for session.State().Victory == 0 {
		tick(Input{}, bot.Input(session.State(), 1))
	}
	fmt.Println("the winner is player", session.State().Winner)
	// Output: the winner is player 1
}

func TestStepIsDeterministic(t *testing.T) {
	for _, input := range []func(*State, int, uint64) Input{nil, bots(1)} {
		if err := rollback.SyncTest(Game(), rollback.SyncConfig[State, Input]{Match: rollback.Match{Players: 4}, Input: input}); err != nil {
			t.Error(err)
		}
	}
}

func TestBotsHaveARealFight(t *testing.T) {
	for _, players := range []int{2, 4} {
		session, tick := offline(Game(), rollback.Config{Players: players})
		input, inputs := bots(3), make([]Input, players)
		effects, moves, damage, cheap := map[int]int{}, map[int]int{}, 0, 0
		session.OnEffect(func(e rollback.Effect) {
			switch effects[e.Kind]++; e.Kind {
			case EffectSwing:
				moves[e.Value]++
			case EffectKnockout:
				lost := int(session.State().Fighters[e.Player].Damage)
				if damage += lost; lost < 30 {
					cheap++
				}
			}
		})
		for range 10 * 60 * 60 {
			for player := range inputs {
				inputs[player] = input(session.State(), player, 0)
			}
			tick(inputs...)
		}
		knockouts, rounds := effects[EffectKnockout], effects[EffectVictory]
		mean := damage / max(knockouts, 1)
		t.Logf("%d bots, 10 minutes: %d rounds, %d knockouts at a mean damage of %d, %d under 30; effects %v, moves %v",
			players, rounds, knockouts, mean, cheap, effects, moves)
		if rounds < 3 || mean < 60 || mean > 160 || cheap > knockouts/8 || len(effects) <= EffectVictory || len(moves) < 11 {
			t.Fail()
		}
	}
}

// recovers plays a drop, a jump and a dodge from the ledge, with a freeze of 4 ticks.
func recovers(mode bridge.Mode, dodgeAt, freezeAt int) bool {
	game := Game()
	game.Init = func(s *State, match rollback.Match) {
		Init(s, match)
		f := &s.Fighters[0]
		s.Countdown, f.Grounded, f.Position = 0, false, fixed.Vec2{X: LedgeX + 6*one, Y: -10 * one}
	}
	session, tick := offline(game, rollback.Config{Delay: new(0), Bridge: &bridge.Config{Mode: mode}})
	for i := range 140 {
		var in Input
		switch i {
		case 20, 21:
			in.StickY = -StickMax
		case 23, 24:
			in.Buttons = Jump
		case dodgeAt, dodgeAt + 1:
			in = Input{Buttons: Dodge, StickX: -StickMax}
		}
		if i == freezeAt {
			session.Freeze(4)
		}
		tick(in, Input{})
	}
	f := session.State().Fighters[0]
	return f.Recoveries == 1 && f.Stocks == Stocks
}

func TestTheLedgeRecoveryNeedsItsRhythmAndTheBridgeKeepsIt(t *testing.T) {
	const dodgeAt, never = 28, -1
	if !recovers(bridge.Off, dodgeAt, never) || recovers(bridge.Off, dodgeAt-3, never) {
		t.Fatal("the recovery should work on time, and fail three frames early")
	}
	for freezeAt := 15; freezeAt <= dodgeAt; freezeAt++ {
		if !recovers(bridge.Settle, dodgeAt, freezeAt) {
			t.Errorf("a freeze at tick %d spoiled it, with the bridge on", freezeAt)
		}
		if freezeAt >= 21 && recovers(bridge.Off, dodgeAt, freezeAt) {
			t.Errorf("a freeze at tick %d did no harm, with the bridge off", freezeAt)
		}
	}
}

func TestTwoJabsTrade(t *testing.T) {
	var s State
	Init(&s, rollback.Match{Players: 2})
	s.Countdown = 0
	for i := range 2 {
		s.Fighters[i].Position.X /= 10
	}
	for range 6 {
		Step(&s, &Frame{Inputs: []Input{{Buttons: Attack}, {Buttons: Attack}}})
	}
	if a, b := s.Fighters[0], s.Fighters[1]; a.Damage != 4 || b.Damage != 4 || a.Launch.X != -b.Launch.X {
		t.Errorf("got %+v and %+v", a, b)
	}
}
