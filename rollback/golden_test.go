package rollback_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/rollback"
)

var newGolden = flag.String("new-golden", "", "write a golden replay of this release to a file")

type (
	diceState struct {
		Totals [2]int32
		Rand   fixed.Rand
	}
	diceInput struct {
		Stake int8 `wire:"range=-5..5"`
		Roll  bool `wire:"button"`
	}
)

// dice is the golden replays' game, so its rules must never change.
var dice = rollback.Game[diceState, diceInput]{
	Name: "dice 1", TickRate: 10,
	Init: func(s *diceState, m rollback.Match) { s.Rand = fixed.Rand(m.Seed) },
	Step: func(s *diceState, f *rollback.Frame[diceInput]) {
		for i, in := range f.Inputs {
			if !f.Present(i) {
				s.Totals[i]--
			}
			if in.Roll {
				s.Totals[i] += int32(in.Stake) * int32(1+s.Rand.IntN(6))
			}
		}
	},
}

func recordDice(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	var now time.Duration
	s, err := rollback.New(dice, rollback.Config{Record: file, Offline: &rollback.Offline{Seed: 7, Clock: func() time.Duration { return now }}})
	for n := 0; err == nil && n < 250; n, now = n+1, now+time.Second/10 {
		err = s.Update(diceInput{int8(n%11 - 5), n%3 == 0}, diceInput{int8(n / 50), n%7 < 2})
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	return s.Close()
}

func TestTheGoldenReplayPlaysToTheSameHash(t *testing.T) {
	if *newGolden != "" {
		if err := recordDice(*newGolden); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string][2]uint64{
		"match-v1": {249, 0x5b3c5aae415e36de},
		// One player leaves and rejoins, and then the recording one is dropped and loads a state.
		"rejoin-v1": {250, 0xff44b43e3f06fd3b},
	} {
		file, err := os.ReadFile("testdata/" + name + ".replay")
		if err != nil {
			t.Fatal(err)
		}
		recording, err := replay.NewReader(bytes.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		if frames, hash, err := rollback.Verify(dice, recording); err != nil || [2]uint64{frames, hash} != want {
			t.Errorf("%s: %d frames gave the hash %#x, and %v", name, frames, hash, err)
		}
	}
}
