// Command hashes prints two hashes that must be the same on every processor.
package main

import (
	"fmt"

	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/rollback"
)

func main() {
	fmt.Printf("arithmetic %016x\nduel %016x\n", arithmetic(), longDuel())
}

// fold hashes a state into the hash of all before it.
func fold[S any](hash uint64, state *S) uint64 {
	next, err := rollback.Hash(state)
	if err != nil {
		panic(err)
	}
	return hash*1099511628211 ^ next
}

// arithmetic feeds each result into the next step, so one wrong bit changes them all.
// Its state has padding and an int, which the hash must not show.
func arithmetic() (hash uint64) {
	var s struct {
		Odd   bool
		X     fixed.Num
		Small int8
		Steps int
		Rand  fixed.Rand
	}
	for s.Steps = range 100_000 {
		y := fixed.Num(s.Rand.Uint64()) >> (20 + s.Rand.IntN(30))
		sum := s.X.MulAdd(y, fixed.Sin(y))
		s.X += fixed.Atan2(sum.Abs().Sqrt(), s.X.Div(y)) + fixed.Cos(sum)
		s.X %= 1000 * fixed.One
		s.Odd, s.Small = s.X&1 == 1, s.Small+int8(sum)
		if s.Steps%100 == 99 {
			hash = fold(hash, &s)
		}
	}
	return hash
}

// longDuel is ten minutes between four bots.
func longDuel() (hash uint64) {
	var s duel.State
	duel.Init(&s, rollback.Match{Seed: 1, Players: 4})
	bots := []*duel.Bot{duel.NewBot(1), duel.NewBot(2), duel.NewBot(3), duel.NewBot(4)}
	inputs := make([]duel.Input, len(bots))
	for frame := range uint64(36_000) {
		for player, bot := range bots {
			inputs[player] = bot.Input(&s, player)
		}
		if duel.Step(&s, &duel.Frame{Number: frame, Inputs: inputs}); frame%60 == 59 {
			hash = fold(hash, &s)
		}
	}
	return hash
}
