// Package medley draws small games at random, for package faults to play. They are no
// fun, but between them they use nearly every feature in many settings, and each checks
// what only a game can know. It is what `tickwire sim faults` runs.
//
// Half of the rooms have Saving. Their own checks are of:
//
//   - Presses: pulses and taps, through long frames, loss and pauses.
//   - Attachments: a child is drawn only with its parent, and in its place on it once any glide is
//     over.
//   - Wholeness: state of up to 200 KB is never cut or mixed, each command that Send accepted is
//     handled, no infinity arrives, and 40 predicted entities starve no others. Through a restore,
//     each reliable message is handled once or is reported as undone.
//   - Order: a message finds the state of its tick, a level is drawn with its own entities, and a
//     predicted bang and a server's marker are each heard once.
//   - Durability: a purchase is charged under one key, only once it is durable, and is confirmed
//     once.
//   - Ownership: a command finds the write before it, an entity keeps its speed as it changes
//     hands, and health is no correction.
package medley

import (
	"math/rand/v2"

	"github.com/tickwire/tickwire/sim/faults"
)

// Games returns the games: mostly rooms, and also rollback and lockstep matches.
func Games() faults.Game {
	return faults.Draw(func(run *faults.Run) faults.Game {
		if run.Rand().IntN(3) == 0 {
			return drawMatch(run)
		}
		return drawRoom(run)
	})
}

// Matches returns only the rollback and lockstep matches.
func Matches() faults.Game { return faults.Draw(drawMatch) }

// Rooms returns only the rooms.
func Rooms() faults.Game { return faults.Draw(drawRoom) }

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// often reports true about perSecond times in a second, when it is asked rate times.
func often(rng *rand.Rand, perSecond, rate float64) bool { return rng.Float64()*rate < perSecond }

// drawTickRate favours low rates, at which an hour of faults costs least.
func drawTickRate(rng *rand.Rand) int {
	switch n := rng.IntN(100); {
	case n == 0:
		return pick(rng, 120, 128)
	case n < 6:
		return 60
	case n < 30:
		return pick(rng, 15, 20, 20, 30)
	}
	return pick(rng, 5, 8, 10, 10)
}
