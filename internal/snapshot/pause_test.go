package snapshot

import (
	"math/rand/v2"
	"testing"
)

func TestAPartsTickIsKnownInWhateverOrderPausesAreHeardOf(t *testing.T) {
	type part struct{ gameTick, pausedOn, amended uint64 }
	rng := rand.New(rand.NewPCG(1, 1))
	var parts []part
	for last := (part{gameTick: 1}); len(parts) < 40; parts = append(parts, last) {
		if rng.IntN(2) == 0 {
			last.pausedOn, last.amended = last.gameTick, last.amended+1
		} else {
			last.gameTick++
		}
	}
	for range 100 {
		rng.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		var known pauses
		for n, arrived := range parts {
			known.note(arrived.pausedOn, arrived.amended)
			for _, p := range parts[:n+1] {
				if got := known.gameTick(p.gameTick + p.amended); got != p.gameTick {
					t.Fatalf("%+v is taken for tick %d, by %v", p, got, known)
				}
			}
		}
	}
}
