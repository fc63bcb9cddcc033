package duel

import "github.com/tickwire/tickwire/rollback"

const suddenDamage = 300

// SuddenDeath returns the duel with one stock each and so much damage that one good
// hit ends a round. It has a name of its own, so it cannot be mixed with Game.
func SuddenDeath() rollback.Game[State, Input] {
	game := Game()
	game.Name, game.Step = Name+" (sudden death)", stepSuddenDeath
	return game
}

//tickwire:deterministic
func stepSuddenDeath(s *State, frame *Frame) {
	if Step(s, frame); s.Countdown > 0 {
		for player := range s.fighters() {
			s.Fighters[player].Stocks, s.Fighters[player].Damage = 1, suddenDamage
		}
	}
}

// SinceVictory returns how many frames have followed the one that decided the round,
// and false while a round is on.
func (s *State) SinceVictory() (frames uint64, over bool) {
	return uint64(victoryFrames - s.Victory), s.Victory > 0
}
