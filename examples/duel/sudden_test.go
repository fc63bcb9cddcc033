package duel

import (
	"testing"

	"github.com/tickwire/tickwire/rollback"
)

// Tests on real sockets play this in real time, so it must end soon whatever the seed.
func TestSuddenDeathEndsWithOneKnockout(t *testing.T) {
	game, longest := SuddenDeath(), 0
	for seed := range uint64(300) {
		var s State
		game.Init(&s, rollback.Match{Players: 2, Seed: seed})
		a, b, frames := NewBot(2*seed), NewBot(2*seed+1), 0
		for ; s.Victory == 0 && frames < 10_000; frames++ {
			game.Step(&s, &Frame{Inputs: []Input{a.Input(&s, 0), b.Input(&s, 1)}})
		}
		if since, over := s.SinceVictory(); since != 0 || !over || s.Fighters[0].Stocks+s.Fighters[1].Stocks > 1 {
			t.Fatalf("seed %d: after %d frames, %+v", seed, frames, s)
		}
		longest = max(longest, frames)
	}
	if t.Log("the longest took", longest, "frames"); longest > 30*60 {
		t.Error("that is over half a minute")
	}
}
