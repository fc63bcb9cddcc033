package guard_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/guard"
)

// A client that claims twice the top speed is held to it, warned and kicked.
func Example() {
	const interval = 50 * time.Millisecond
	mover := guard.NewMover(guard.MoveRules{Speed: 10}, guard.Vec{})
	var strikes guard.Strikes
	for now := interval; ; now += interval {
		claim := mover.Position()
		claim[0]++
		move := mover.CheckTimed(now, interval, claim)
		if !move.Violated {
			continue
		}
		action := strikes.Add(now, move.Violation)
		if action != guard.Ignore {
			fmt.Printf("%v: %v for %v\n", now, action, move.Violation)
		}
		if action == guard.Kick {
			break
		}
	}
	// Output:
	// 1.55s: warn for speed (1, limit 0.55)
	// 5.55s: kick for speed (1, limit 0.55)
}

func ExampleLimiter() {
	chat := guard.Limiter{Rate: guard.Rate{PerSecond: 1, Burst: 2}}
	fmt.Println(chat.Allow(0), chat.Allow(0), chat.Allow(0), chat.Allow(time.Second))
	// Output: true true false true
}
