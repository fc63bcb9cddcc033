// Package duel is a small platform fighter for 2 to 4 players, written in fixed-point
// numbers for rollback. Hits add damage, damage makes knockback stronger, and a
// fighter knocked out of the arena loses a stock.
//
// The package holds the rules and a bot. It draws nothing and knows no network.
package duel

import (
	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/rollback"
)

// Name is the game's name, in sessions and in replays.
const Name = "duel"

// The rules of a round.
const (
	MaxPlayers = 4
	Stocks     = 4

	countdownFrames = 120
	victoryFrames   = 240
)

// NoWinner is State.Winner while a round is on, and after a draw.
const NoWinner = -1

// The kinds of effect that Step emits. An effect's Player is the one it happens to.
const (
	EffectJump     = iota
	EffectLand     // Value is 1 for a landing out of a dodge
	EffectSwing    // Value is the Move
	EffectHit      // Value is the damage
	EffectBlock    // Value is the damage
	EffectDodge    // on the ground or in the air
	EffectLedge    // a ledge was caught
	EffectRecovery // a clean drop, jump and dodge from the ledge
	EffectKnockout
	EffectGo      // the countdown is over
	EffectVictory // Player is the winner, or NoWinner
)

// Frame is what Step is given.
type Frame = rollback.Frame[Input]

// State is the whole game.
type State struct {
	Fighters [MaxPlayers]Fighter
	Players  uint8
	// Countdown is the frames left before the round starts, and Victory those left
	// of the pause after it.
	Countdown, Victory uint16
	Winner             int8
	Rand               fixed.Rand
}

// Game returns the duel, for rollback.New.
func Game() rollback.Game[State, Input] {
	return rollback.Game[State, Input]{Name: Name, Init: Init, Step: Step, Lengthen: lengthen}
}

// lengthen keeps a bridge's window open after a jump, for the dodge that often follows.
func lengthen(before, poll *Input) int {
	if poll.Buttons&^before.Buttons&Jump != 0 {
		return 6
	}
	return 0
}

// Init sets up the first round. Players beyond the fourth have no fighter.
//
//tickwire:deterministic
func Init(s *State, match rollback.Match) {
	*s = State{Players: uint8(min(match.Players, MaxPlayers)), Rand: fixed.Rand(match.Seed)}
	s.startRound()
}

func (s *State) startRound() {
	starts := [MaxPlayers]int{-50, 50, -18, 18}
	side := 1 - 2*s.Rand.IntN(2)
	for player := range s.fighters() {
		f, x := &s.Fighters[player], fixed.Int(side*starts[player])
		*f = Fighter{
			Position: fixed.Vec2{X: x}, Facing: int8(-x.Sign()), Grounded: true, AirJump: true,
			Stocks: Stocks, Shield: MaxShield, Wins: f.Wins, Recoveries: f.Recoveries, Last: f.Last,
		}
	}
	s.Countdown, s.Winner = countdownFrames, NoWinner
}

func (s *State) fighters() []Fighter { return s.Fighters[:min(s.Players, MaxPlayers)] }

// Step plays one frame.
//
//tickwire:deterministic
func Step(s *State, frame *Frame) { s.step(frame, false) }

// FirstRules returns the duel of the first release, to verify its recordings. A fighter whose
// player left was taken off the stage there, and came back healed.
func FirstRules() rollback.Game[State, Input] {
	game := Game()
	game.Step = func(s *State, frame *Frame) { s.step(frame, true) }
	return game
}

// step leaves the fighter of a player who has left on the stage, so that leaving saves it from nothing.
func (s *State) step(frame *Frame, removeAway bool) {
	for player := range min(len(s.fighters()), len(frame.Inputs)) {
		f, in := &s.Fighters[player], frame.Inputs[player]
		t := turn{f, s, frame, player, readControls(in, f.Last)}
		f.Last = in
		f.Away = !frame.Present(player)
		if f.Away && removeAway {
			f.Shot = Shot{}
			f.begin(Out, 30)
		} else if s.Countdown == 0 {
			t.play()
		}
	}
	s.fight(frame)
	s.judge(frame)
}

// judge starts and ends rounds.
func (s *State) judge(frame *Frame) {
	switch {
	case s.Countdown > 0:
		if s.Countdown--; s.Countdown == 0 {
			frame.Emit(EffectGo, 0, 0)
		}
	case s.Victory > 0:
		if s.Victory--; s.Victory == 0 {
			s.startRound()
		}
	default:
		present, standing, winner := 0, 0, NoWinner
		for player, f := range s.fighters() {
			if f.Away {
				continue
			}
			if present++; f.Stocks > 0 {
				standing, winner = standing+1, player
			}
		}
		// A player left alone may practise until the others are back.
		if standing > 1 || standing == present {
			return
		}
		if s.Victory, s.Winner = victoryFrames, int8(winner); winner != NoWinner {
			s.Fighters[winner].Wins++
		}
		frame.Emit(EffectVictory, winner, 0)
	}
}
